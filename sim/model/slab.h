// Which rows of the grid a rank has. Rows count along the whole y axis, PML included, unless a
// comment says otherwise. A single rank owns them all, and has no ghosts.
#pragma once

#include "sim/model/model.h"
#include "sim/model/ranks.h"

typedef struct {
  ws_axis whole;
  ws_rows own;
  int ghost[2];  // above and below; 0 where there is no cut
} ws_slab;

// Axis `a` of the whole grid, around `size` nodes of the user's, without its damping.
ws_axis ws_whole_axis(const ws_spec *spec, int a, int size);

// Refuses a grid that has too few rows for the ranks.
wavesim_status ws_slab_cut(const ws_spec *spec, const ws_physics *physics, const ws_ranks *ranks,
                           ws_slab *slab, wavesim_error *error);

// The user's rows of the medium that the rank needs, and `more` on either side. With periodic sides
// they may wrap round.
ws_rows ws_slab_band(const ws_slab *slab, int more);

// The user's rows that it owns.
ws_rows ws_slab_user_rows(const ws_slab *slab);

// The slab's own y axis, and where that lies in the whole.
void ws_slab_describe(const ws_slab *slab, ws_problem *problem);

// The row at the slab's y = 0. With periodic sides it is negative for the first slab.
static inline int ws_slab_origin(const ws_slab *slab) {
  return slab->own.first - slab->ghost[0];
}

static inline bool ws_slab_owns(const ws_slab *slab, int row) {
  return row >= slab->own.first && row < slab->own.first + slab->own.count;
}

// How far `row` is from the nearest that the slab owns, by the shorter way if periodic.
int ws_slab_distance(const ws_slab *slab, int row);

// Each y at which the slab has `row`, the nearest to its own first. Returns how many: in a small
// periodic grid a row can be a ghost at both ends.
int ws_slab_images(const ws_slab *slab, int row, int y[2]);
