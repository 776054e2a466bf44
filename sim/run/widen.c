#include "sim/run/widen.h"

// The number of the lattice's columns that lie before column x of the grid.
static int columns_before(ws_lattice wanted, int x) {
  return (int)WS_MIN(ws_divide_up(WS_MAX(x - wanted.x, 0), wanted.stride), wanted.width);
}

void ws_widen_band(const ws_model *model, const ws_result_band *own, ws_lattice wanted,
                   ws_array *wide) {
  const size_t size = wide->type;
  char *to = memset(wide->data, 0, ws_array_bytes(wide));
  for (int shot = 0; shot < ws_shots(&model->problem); shot++) {
    const int left = ws_model_first_column(model, shot);
    const int first = columns_before(wanted, left), end = columns_before(wanted, left + model->nx);
    for (int j = 0; j < wanted.height; j++, to += wanted.width * size) {
      const int64_t row = shot * own->shot_pitch + (wanted.y + j * wanted.stride) * own->pitch;
      for (int i = first; i < end; i++) {
        const int x = wanted.x + i * wanted.stride - left;
        memcpy(to + i * size, (const char *)own->corner + (row + x) * size, size);
      }
    }
  }
}
