#include "kernels/reference/measure.h"

#include "kernels/host/float_mode.h"
#include "kernels/host/sums.h"
#include "kernels/reference/subgrid.h"

void WS_TYPED(ws_reference_measure)(const ws_layout *layout, const char *state, bool energy,
                                    ws_state_sums *sums) {
  ws_row_energy *row_energy = layout->physics->reference[WS_BITS == 64]->row_energy;
  const unsigned mode = ws_enter_float_mode(layout->precision);
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field_layout *place = &layout->field[f];
    ws_field_sums found = {0};
    for (int shot = 0; shot < layout->shots; shot++) {
      for (int y = place->own_begin; y < place->own_end; y++) {
        for (int x = 0; x < place->width; x++) {
          ws_measure_cell(layout, state, f, shot, x, y, &found);
        }
        if (energy && f == WS_PRIMARY) sums->energy += row_energy(layout, state, shot, y);
      }
    }
    ws_add_field_sums(sums, f, &found);
  }
  ws_leave_float_mode(mode);
}
