#include "sim/model/flux.h"

#include "sim/model/subcell.h"

// Faces are numbered by the node before them, from the last node that is not past the point. Lines
// run along the axis, and are numbered like the vicinity's slots.
enum {
  REACH = WS_SINC_REACH + WS_VICINITY_HALO - WS_CUT_REACH - 2
};  // of the faces that are known

static double ramp(double value, double from, double to) {
  return WS_MIN(WS_MAX((value - from) / (to - from), 0.0), 1.0);
}

// It is 0 if an obstacle touches the face.
static double density_of(const ws_builder *builder, const ws_slope_site *site, int line, int face) {
  const int width = site->patch->line[0].count, step = site->axis == 0 ? 1 : width;
  const int slot = WS_SPAN_BEFORE + WS_MIN(WS_MAX(face, -REACH), REACH);
  const int cell = (WS_VICINITY_HALO + slot) * step + (WS_VICINITY_HALO + line) * (width / step);
  if (site->patch->obstacle[cell] || site->patch->obstacle[cell + step]) return 0.0;
  const ws_face found = ws_face_after(builder, site->patch, site->axis, cell);
  return found.aperture == 1.0 ? found.density : 0.0;
}

// ---- Where the fluxes serve

// Between faces and lines, at offsets from the point in cells.
static double density_near(const ws_builder *builder, const ws_slope_site *site, double along,
                           double across) {
  along += site->vicinity->fraction[site->axis] - 0.5;
  across += site->vicinity->fraction[!site->axis] + WS_SPAN_BEFORE;
  const int face = (int)floor(along), line = (int)floor(across);
  double sum = 0.0;
  for (int corner = 0; corner < 4; corner++) {
    const int f = face + corner % 2, l = line + corner / 2;
    sum += (1.0 - fabs(along - f)) * (1.0 - fabs(across - l)) * density_of(builder, site, l, f);
  }
  return sum;
}

// The range of densities on the lines that count. It begins at 0 if they meet an obstacle.
static ws_interval densities_around(const ws_builder *builder, const ws_slope_site *site) {
  ws_interval range = {INFINITY, 0.0};
  for (int line = 0; line < WS_SPAN; line++) {
    for (int face = -REACH; face <= REACH && site->across[line] != 0.0; face++) {
      const double density = density_of(builder, site, line, face);
      ws_widen(&range, (ws_interval){density, density});
    }
  }
  return range;
}

// In cells; INFINITY unless the side at that end absorbs in part.
static double way_to_wall(const ws_builder *builder, const ws_slope_site *site, int end) {
  const ws_spec_side *side = &builder->spec->boundary.side[site->axis][end];
  const int size = builder->axis[site->axis].size;
  if (side->kind != WS_SIDE_WALL || side->absorption == 0.0 || size < WS_SPAN) return INFINITY;
  const double position = site->before + site->vicinity->fraction[site->axis];
  return end ? size - 1 - position : position;
}

// The velocity slips along an outline, so fluxes cannot be interpolated across one that runs with
// the axis. At a strong contrast the nodes stand for other volumes than their cells.
static double share_of_fluxes(const ws_builder *builder, const ws_slope_site *site) {
  const ws_interval range = densities_around(builder, site);
  if (range.low == 0.0) return 0.0;
  const double along =
      fabs(density_near(builder, site, 0.5, 0.0) - density_near(builder, site, -0.5, 0.0));
  const double across =
      fabs(density_near(builder, site, 0.0, 0.5) - density_near(builder, site, 0.0, -0.5));
  const double wall = WS_MIN(way_to_wall(builder, site, 0), way_to_wall(builder, site, 1));
  const double at_wall = ramp(wall, 1.5, 1.0) * ramp(across / range.low, 0.15, 0.05);
  const double at_outline = along == 0.0 ? 0.0
                                         : ramp(along / (range.high - range.low), 0.15, 0.35) *
                                               ramp(across / along, 0.5, 0.25);
  return WS_MAX(at_wall, at_outline) * (1.0 - ws_contrast_share(range.high / range.low));
}

// ---- The weights

// The flux is the sum of the flows between all pairs of nodes that the stencil joins across the
// face.
static void add_face(const ws_builder *builder, const ws_slope_site *site, int face, double factor,
                     ws_flux_weights *fluxes) {
  const ws_problem *problem = &builder->model->problem;
  const int step = site->axis == 0 ? 1 : WS_SPAN;
  double *weight = fluxes->face[fluxes->count].weight;
  fluxes->face[fluxes->count++].shift = face;
  memset(weight, 0, WS_SPAN_NODES * sizeof *weight);
  for (int line = 0; line < WS_SPAN; line++) {
    const int middle = WS_SPAN_BEFORE * step + line * (WS_SPAN / step);
    for (int k = 1; k <= problem->radius && site->across[line] != 0.0; k++) {
      for (int first = 1 - k; first <= 0; first++) {
        double mass = 0.0;
        for (int f = first; f < first + k; f++) mass += density_of(builder, site, line, face + f);
        const double flow = factor * site->across[line] * site->vicinity->density / mass * k *
                            ws_second_derivative_weight(problem, k);
        weight[middle + (first + k) * step] += flow;
        weight[middle + first * step] -= flow;
      }
    }
  }
}

// A wall's own flux is no sum of pressures, so it is extrapolated by a cubic.
static void extrapolate(const ws_builder *builder, const ws_slope_site *site, int nearest, int end,
                        ws_flux_weights *fluxes) {
  const double way = way_to_wall(builder, site, end);
  for (int f = 0; f < WS_MOST_FACES; f++) {
    double factor = 1.0;
    for (int other = 0; other < WS_MOST_FACES; other++) {
      if (other != f) factor *= (way - 0.5 - other) / (f - other);
    }
    add_face(builder, site, end ? nearest - 1 - f : nearest + f, factor, fluxes);
  }
}

double ws_weigh_fluxes(const ws_builder *builder, const ws_slope_site *site,
                       ws_flux_weights *fluxes) {
  const double share = share_of_fluxes(builder, site);
  fluxes->count = 0;
  if (share == 0.0) return 0.0;
  const int nearest = site->vicinity->fraction[site->axis] > 0.5;
  for (int end = 0; end < 2; end++) {
    if (way_to_wall(builder, site, end) > 0.5 ||
        site->before + nearest != end * (builder->axis[site->axis].size - 1)) {
      continue;
    }
    extrapolate(builder, site, nearest, end, fluxes);
    return share;
  }
  const double passed = site->vicinity->compliance_before[site->axis];
  add_face(builder, site, nearest - 1, 1.0 - passed, fluxes);
  add_face(builder, site, nearest, passed, fluxes);
  return share;
}
