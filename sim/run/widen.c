#include "sim/run/widen.h"

void ws_widen_band(const ws_model *model, const ws_result_band *own, ws_lattice wanted,
                   ws_array *wide) {
  const size_t size = wide->type;
  char *to = memset(wide->data, 0, ws_array_bytes(wide));
  for (int shot = 0; shot < ws_shots(&model->problem); shot++) {
    const int first_column = ws_model_first_column(model, shot);
    for (int j = 0; j < wanted.height; j++) {
      const int64_t row = shot * own->shot_pitch + (wanted.y + j * wanted.stride) * own->pitch;
      for (int i = 0; i < wanted.width; i++, to += size) {
        const int x = wanted.x + i * wanted.stride - first_column;
        if (x >= 0 && x < model->nx) memcpy(to, (const char *)own->corner + (row + x) * size, size);
      }
    }
  }
}
