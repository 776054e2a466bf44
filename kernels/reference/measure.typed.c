// Surveys a state on the host, a cell at a time.
#include "kernels/host/float_mode.h"
#include "kernels/host/host.h"
#include "kernels/host/sums.h"

static void measure_field(const ws_layout *layout, const char *state, int field,
                          ws_state_sums *sums) {
  ws_field_sums found = {0};
  const ws_field_layout *place = &layout->field[field];
#pragma omp for collapse(2) nowait
  for (int shot = 0; shot < layout->shots; shot++) {
    for (int y = place->own_begin; y < place->own_end; y++) {
      for (int x = 0; x < place->width; x++)
        ws_measure_cell(layout, state, field, shot, x, y, &found);
    }
  }
#pragma omp critical(ws_state_sums)
  ws_add_field_sums(sums, field, &found);
}

static void measure_energy(const ws_layout *layout, const char *state, ws_state_sums *sums) {
  const ws_weights weights = ws_weights_of(&layout->stencil);
  double energy = 0;
  const ws_field_layout *p = &layout->field[WS_P];
#pragma omp for collapse(2) nowait
  for (int shot = 0; shot < layout->shots; shot++) {
    for (int y = p->own_begin; y < p->own_end; y++) {
      for (int x = 0; x < p->width; x++) {
        energy += ws_node_energy(layout, &weights, layout->radius,
                                 state + shot * layout->shot_bytes, x, y);
      }
    }
  }
#pragma omp atomic
  sums->energy += energy;
}

void WS_TYPED(ws_reference_measure)(const ws_layout *layout, const char *state, bool energy,
                                    ws_state_sums *sums, int threads) {
#pragma omp parallel num_threads(threads)
  {
    const unsigned mode = ws_enter_float_mode(layout->precision);
    for (int f = 0; f < WS_FIELDS; f++) {
      if (layout->field[f].width > 0) measure_field(layout, state, f, sums);
    }
    if (energy) measure_energy(layout, state, sums);
    ws_leave_float_mode(mode);
  }
}
