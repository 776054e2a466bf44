#include "sim/model/unresolved.h"

#include "sim/model/subcell.h"

#define NARROW_GAP 1.6  // cells

static double open_share(const ws_medium_patch *patch, int cell) {
  const ws_cut_cell *cut = ws_cut_of(patch, cell);
  return patch->obstacle[cell] == WS_OBSTACLE_RIGID ? 0.0 : cut ? cut->volume : 1.0;
}

// A room's corner is as narrow, but it is a dead end.
static bool is_in_narrow_gap(const ws_medium_patch *patch, int cell, int across, int along) {
  const double before = open_share(patch, cell - across), after = open_share(patch, cell + across);
  const double own = open_share(patch, cell);
  return own > 0.0 && WS_MAX(before, after) < 0.5 && before + own + after < NARROW_GAP &&
         WS_MIN(open_share(patch, cell - along), open_share(patch, cell + along)) > 0.4;
}

static double modulus_at(const ws_builder *builder, const ws_medium_patch *patch, int cell) {
  const double speed = patch->property[WS_SPEED][cell];
  return patch->obstacle[cell] ? 0.0 : ws_density_at(builder, patch, cell) * speed * speed;
}

// A film has stiffer medium on both sides. The softer of those stands for the medium around it.
static double film_at(const ws_builder *builder, const ws_medium_patch *patch, int cell) {
  int host = cell;
  for (int n = 0; n < 4; n++) {
    const int away = 2 * ((n / 3 - 1) * patch->line[0].count + n % 3 - 1);
    const bool is_softer =
        modulus_at(builder, patch, cell + away) < modulus_at(builder, patch, cell - away);
    const int side = is_softer ? cell + away : cell - away;
    if (modulus_at(builder, patch, side) > modulus_at(builder, patch, host)) host = side;
  }
  const double speed = patch->property[WS_SPEED][host];
  const double cells = modulus_at(builder, patch, host) / modulus_at(builder, patch, cell) - 1.0;
  return cells * WS_MAX(builder->spacing[0], builder->spacing[1]) / (speed * speed);
}

ws_unresolved ws_find_unresolved(const ws_builder *builder, const ws_medium_patch *patch) {
  const int width = patch->line[0].count;
  ws_unresolved found = {0};
  for (int j = 2; j < patch->line[1].count - 2; j++) {
    for (int cell = j * width + 2; cell < (j + 1) * width - 2; cell++) {
      if (patch->obstacle[cell]) continue;
      found.has_narrow_gap |=
          is_in_narrow_gap(patch, cell, 1, width) || is_in_narrow_gap(patch, cell, width, 1);
      const ws_cut_cell *cut = ws_cut_of(patch, cell);
      if (!cut || !cut->has_thin_piece) continue;
      found.softest_film = WS_MAX(found.softest_film, film_at(builder, patch, cell));
    }
  }
  return found;
}
