#include "sim/model/smoothing.h"

#include "kernels/portable_math.h"
#include "kernels/problem.h"

// In cells, by the stencil's radius. At these widths the wave from a point, which is the hardest to
// carry, is wrong by about 2% after 200 cells.
static const double automatic_width[WS_MAX_RADIUS + 1] = {[1] = 10.0, 3.5, 2.5, 2.0};

static double spacing_of(const ws_spec *spec, int axis) {
  return axis == 0 ? spec->grid.dx : spec->grid.dy;
}

double ws_smoothing_width(const ws_spec *spec, int axis) {
  const ws_spec_smoothing smoothing = spec->initial.smoothing;
  if (smoothing.kind == WS_SMOOTHING_GIVEN) return ws_coordinate(smoothing.width, axis);
  const bool is_on = smoothing.kind == WS_SMOOTHING_ON ||
                     (smoothing.kind == WS_SMOOTHING_AUTO && spec->initial.shape_count > 0);
  return is_on ? automatic_width[spec->scheme.order / 2] * spacing_of(spec, axis) : 0.0;
}

static double width_in_cells(const ws_spec *spec, int axis) {
  return WS_MIN(ws_smoothing_width(spec, axis) / spacing_of(spec, axis), WS_WIDEST_SMOOTHING);
}

int ws_smoothing_reach(const ws_spec *spec, int axis) {
  return (int)ceil(WS_SMOOTHING_CUTOFF * width_in_cells(spec, axis) - WS_SNAP);
}

// Past four widths lies 3e-5 of a Gaussian.
int ws_smoothing_margin(const ws_spec *spec, int axis) {
  return (int)ceil(4.0 * width_in_cells(spec, axis) - WS_SNAP);
}

// The bell is 1 at the nearest node, so that a narrow one does not vanish between the nodes.
static void share_point(double point, double width, int reach, double *shares) {
  double total = 0.0;
  for (int node = -reach; node <= reach; node++) {
    const double exponent = node == 0 ? 0.0 : node * (point - 0.5 * node) / (width * width);
    total += shares[reach + node] = ws_exp(exponent);
  }
  for (int tap = 0; tap <= 2 * reach; tap++) shares[tap] /= total;
}

void ws_make_smoothing_kernel(const ws_spec *spec, int axis, ws_smoothing_kernel *kernel) {
  *kernel = (ws_smoothing_kernel){.reach = ws_smoothing_reach(spec, axis)};
  for (int g = 0; g < WS_GAUSS_POINTS; g++) {
    share_point(ws_gauss_point[g], width_in_cells(spec, axis), kernel->reach, kernel->of_point[g]);
    for (int tap = 0; tap <= 2 * kernel->reach; tap++) {
      kernel->of_cell[tap] += ws_gauss_weight[g] * kernel->of_point[g][tap];
    }
  }
}
