#include "sim/model/acoustic/load.h"

// A node's share of a pair, which is the coupling itself for r = 1. Its capacity is the load that
// keeps the uniform time step, or 0 if it is held at zero. Where the coupling is above one node's
// capacity, the other takes on as much of the excess as is within its own.
static inline double share_of(double coupling, double capacity, double other) {
  if (other == 0.0) return 0.5 * coupling;
  const double less = WS_MIN(capacity, other), more = WS_MAX(capacity, other);
  if (!(less < coupling && coupling < more)) return coupling;
  const double r = WS_MAX(2.0 * less / coupling - 1.0, coupling / (2.0 * more - coupling));
  return 0.5 * coupling * (1.0 + (capacity < other ? r : 1.0 / r));
}

void ws_find_loads(const ws_builder *builder, ws_acoustic_patch *patch) {
  const ws_problem *problem = &builder->model->problem;
  const int width = patch->sampled.line[0].count, cells = ws_patch_cells(&patch->sampled);
  const int margin = problem->radius * width;
  const double fastest = builder->speed.high * builder->speed.high;
  double *capacity = patch->work, total = 0.0;
  for (int cell = 0; cell < cells; cell++) {
    capacity[cell] = patch->modulus[cell] > 0.0 ? fastest / patch->modulus[cell] : 0.0;
    patch->load[cell] = 0.0;
  }
  for (int k = 1; k <= problem->radius; k += 2) {
    total += 2.0 * (1.0 + problem->aspect) * ws_second_derivative_weight(problem, k);
  }
  for (int k = 1; k <= problem->radius; k += 2) {
    for (int axis = 0; axis < 2; axis++) {
      const double weight =
          ws_second_derivative_weight(problem, k) / total * (axis ? problem->aspect : 1.0);
      const double *coupling = patch->coupling[axis][k - 1];
      const int away = axis == 0 ? k : k * width;
      for (int cell = margin; cell < cells - margin; cell++) {
        patch->load[cell] +=
            weight * (share_of(coupling[cell], capacity[cell], capacity[cell + away]) +
                      share_of(coupling[cell - away], capacity[cell], capacity[cell - away]));
      }
    }
  }
}
