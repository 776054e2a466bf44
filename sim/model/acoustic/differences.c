// Sums here pair terms from opposite ends, so that a mirror image has the same bits. Loops run
// across the ends of rows; what they compute within WS_MATERIAL_REACH of the edges is never read.
#include "sim/model/acoustic/differences.h"

#include "kernels/acoustic/fields.h"
#include "sim/model/acoustic/cut_cells.h"

// part[k - 1][m - 1][i] is what the m-th difference that starts i nodes before a pair adds to the
// magnitude of w_k.
typedef struct {
  double part[WS_MAX_RADIUS][WS_MAX_RADIUS][WS_MAX_RADIUS];
} difference_parts;

static double choose(int n, int k) {
  double ways = 1.0;
  for (int i = 0; i < k; i++) ways = ways * (n - i) / (i + 1);
  return ways;
}

static difference_parts split_stencil(const ws_problem *problem) {
  difference_parts parts = {0};
  double factor[WS_MAX_RADIUS + 1];
  for (int k = problem->radius; k >= 1; k--) {
    factor[k] = fabs(ws_second_derivative_weight(problem, k));
    for (int m = k + 1; m <= problem->radius; m++) factor[k] -= factor[m] * choose(2 * m, m + k);
    for (int m = k; m <= problem->radius; m++) {
      for (int i = 0; i <= m - k; i++) {
        parts.part[k - 1][m - 1][i] = factor[m] * (choose(m, i) * choose(m, i + k));
      }
    }
  }
  return parts;
}

// scale[m - 1][i] is that of the m-th difference that starts i nodes before the pair.
static double pair_scale(const difference_parts *parts, int radius, int k,
                         double scale[WS_MAX_RADIUS][WS_MAX_RADIUS]) {
  double sum = 0.0, whole = 0.0;
  for (int m = k; m <= radius; m++) {
    for (int i = 0; 2 * i <= m - k; i++) {
      const double part = parts->part[k - 1][m - 1][i] * (2 * i == m - k ? 0.5 : 1.0);
      sum += part * (scale[m - 1][i] + scale[m - 1][m - k - i]);
      whole += part * 2.0;
    }
  }
  return sum / whole;
}

bool ws_may_have_soft_nodes(const ws_builder *builder) {
  const ws_interval density = builder->density;
  return builder->spec->medium.subcell && ws_contrast_share(density.high / density.low) > 0.0;
}

// From 0 to 1: how much softer than both its ends the softest node within a span of m faces is.
static double softness(const double *modulus, int m, ptrdiff_t stride) {
  double inside = INFINITY;
  for (int n = 1; n < m; n++) {
    if (modulus[n * stride] > 0.0) inside = WS_MIN(inside, modulus[n * stride]);
  }
  return ws_contrast_share(WS_MIN(modulus[0], modulus[m * stride]) / inside);
}

// Adds to `covered` the nodes that begin a pair within a span that has a soft node.
static bool flag_near_soft_nodes(ws_acoustic_patch *patch, int radius, int stride) {
  const int end = ws_patch_cells(&patch->sampled) - radius * stride;
  bool any = false;
  for (int cell = 0; cell < end; cell++) {
    for (int m = 2; m <= radius; m++) {
      if (softness(patch->modulus + cell, m, stride) == 0.0) continue;
      for (int n = 0; n < m; n++) patch->sampled.covered[cell + n * stride] = 1;
      any = true;
    }
  }
  return any;
}

void ws_scale_differences(const ws_builder *builder, ws_acoustic_patch *patch, int axis,
                          const double *aperture) {
  const int stride = axis == 0 ? 1 : patch->sampled.line[0].count;
  const int radius = builder->model->problem.radius, margin = radius * stride;
  ws_flag_near_cuts(&patch->sampled, radius);
  const bool has_soft =
      ws_may_have_soft_nodes(builder) && flag_near_soft_nodes(patch, radius, stride);
  if (!aperture && !has_soft) return;
  const difference_parts parts = split_stencil(&builder->model->problem);
  for (int cell = margin; cell < ws_patch_cells(&patch->sampled) - margin; cell++) {
    if (!patch->sampled.covered[cell]) continue;
    double scale[WS_MAX_RADIUS][WS_MAX_RADIUS];
    for (int i = 0; i < radius; i++) {
      const int first = cell - i * stride;
      double least = aperture ? INFINITY : 1.0;
      for (int m = 1; m <= radius; m++) {
        if (aperture) least = WS_MIN(least, aperture[first + (m - 1) * stride]);
        scale[m - 1][i] =
            has_soft ? least * (1.0 - softness(patch->modulus + first, m, stride)) : least;
      }
    }
    for (int k = 1; k <= radius; k++) {
      patch->coupling[axis][k - 1][cell] *= pair_scale(&parts, radius, k, scale);
    }
  }
}

// ---- The derivative

// For spans of m faces from each entry of a line, at [m - 2].
typedef struct {
  double *const *softness, *const *change;
} soft_spans;

// The entries of a line that have the least modulus of some. Each stands for a different node.
typedef struct {
  double modulus;
  int count, entry[WS_MAX_RADIUS];
} softest;

static softest find_softest(const ws_line_chain *line, const double *modulus, int first, int last,
                            int stride) {
  softest found = {.modulus = INFINITY};
  for (int t = first; t <= last; t += stride) {
    if (modulus[t] < found.modulus) found = (softest){.modulus = modulus[t]};
    bool is_new = modulus[t] == found.modulus;
    for (int n = 0; n < found.count; n++) is_new &= line->node[found.entry[n]] != line->node[t];
    if (is_new) found.entry[found.count++] = t;
  }
  return found;
}

// Equal moduli share the factor, which for two is what a central difference finds.
static void chain_softest(bool transposed, double *effect, double factor, const softest *cause,
                          double *change) {
  for (int n = 0; n < cause->count; n++) {
    ws_chain(transposed, effect, factor / cause->count, &change[cause->entry[n]]);
  }
}

static bool is_partly_soft(double softness) {
  return softness > 0.0 && softness < 1.0;
}

// Of ws_contrast_share, which is piecewise linear, by the logarithm of the ratio.
static double contrast_slope(double ratio) {
  const double step = 1e-6 * ratio;
  return (ws_contrast_share(ratio + step) - ws_contrast_share(ratio - step)) / 2e-6;
}

static void chain_spans(const ws_line_chain *line, int radius, soft_spans spans,
                        const double *modulus, double *change) {
  for (int m = 2; m <= radius; m++) {
    for (int t = 0; t < line->count - m; t++) {
      if (!is_partly_soft(spans.softness[m - 2][t])) continue;
      const softest ends = find_softest(line, modulus, t, t + m, m);
      const softest inside = find_softest(line, modulus, t + 1, t + m - 1, 1);
      const double slope = contrast_slope(ends.modulus / inside.modulus);
      chain_softest(line->transposed, &spans.change[m - 2][t], slope, &ends, change);
      chain_softest(line->transposed, &spans.change[m - 2][t], -slope, &inside, change);
    }
  }
}

// Chains the couplings at entry t to the spans that hold their pairs.
static void chain_pairs(const ws_line_chain *line, int radius, soft_spans spans,
                        const difference_parts *parts, int t) {
  for (int k = 1; k <= radius; k++) {
    double kept = k == 1 ? parts->part[0][0][0] : 0.0;
    for (int m = WS_MAX(k, 2); m <= radius; m++) {
      for (int i = 0; i <= m - k; i++) {
        kept += parts->part[k - 1][m - 1][i] * (1.0 - spans.softness[m - 2][t - i]);
      }
    }
    for (int m = WS_MAX(k, 2); m <= radius; m++) {
      for (int i = 0; i <= m - k; i++) {
        if (!is_partly_soft(spans.softness[m - 2][t - i])) continue;
        ws_chain(line->transposed, &line->plane_change[ws_coupling(line->axis, k - 1)][t],
                 -parts->part[k - 1][m - 1][i] / kept, &spans.change[m - 2][t - i]);
      }
    }
  }
}

void ws_chain_differences(const ws_builder *builder, const ws_line_chain *line,
                          const double *modulus, double *modulus_change, double *const *work) {
  const int radius = builder->model->problem.radius;
  const soft_spans spans = {work, work + WS_MAX_RADIUS - 1};
  bool any = false;
  for (int m = 2; m <= radius; m++) {
    for (int t = 0; t < line->count - m; t++) {
      spans.softness[m - 2][t] = softness(modulus + t, m, 1);
      spans.change[m - 2][t] = 0.0;
      any |= is_partly_soft(spans.softness[m - 2][t]);
    }
  }
  if (!any) return;
  const difference_parts parts = split_stencil(&builder->model->problem);
  if (!line->transposed) chain_spans(line, radius, spans, modulus, modulus_change);
  for (int t = WS_MAX_RADIUS; t < line->count - WS_MAX_RADIUS; t++) {
    chain_pairs(line, radius, spans, &parts, t);
  }
  if (line->transposed) chain_spans(line, radius, spans, modulus, modulus_change);
}
