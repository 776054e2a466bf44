#include "sim/model/slab.h"

#include "sim/model/sampling.h"
#include "sim/model/smoothing.h"

// The rows of the medium that a rank needs beyond its own. Above: for its ghost rows, the points
// that touch those, and the margin that mirrors the bottom. Below: also for the rest of the last
// tile that starts in its rows.
enum { BAND_ABOVE = 64, BAND_BELOW = WS_TILE_SIDE + WS_PATCH_HALO };
_Static_assert(BAND_ABOVE >= WS_GHOST_ROWS + 3 * WS_SINC_REACH &&
                   BAND_ABOVE >= WS_MARGIN + WS_MAX_RADIUS + WS_MATERIAL_REACH &&
                   BAND_BELOW >= BAND_ABOVE,
               "a band holds all that its slab is built from");
_Static_assert((int)WS_SINC_REACH <= WS_FRINGE_ROWS, "receivers read only the fringe");

ws_axis ws_whole_axis(const ws_spec *spec, int a, int size) {
  static const ws_edge edge_of[] = {
      [WS_SIDE_ABSORBING] = WS_EDGE_VOID, [WS_SIDE_FREE] = WS_EDGE_ODD,
      [WS_SIDE_RIGID] = WS_EDGE_EVEN,     [WS_SIDE_PERIODIC] = WS_EDGE_PERIODIC,
      [WS_SIDE_WALL] = WS_EDGE_EVEN,
  };
  const int undamped = WS_MAX((int)spec->scheme.order / 2, ws_smoothing_margin(spec, a));
  const int layer = (int)spec->boundary.width + undamped;
  ws_axis axis = {.size = size};
  for (int end = 0; end < 2; end++) {
    axis.edge[end] = edge_of[spec->boundary.side[a][end].kind];
    axis.pml[end] = axis.edge[end] == WS_EDGE_VOID ? layer : 0;
    axis.size += axis.pml[end];
  }
  return axis;
}

static bool is_periodic(const ws_slab *slab) {
  return slab->whole.edge[0] == WS_EDGE_PERIODIC;
}

// The slabs are equal, except that each has at least `least` rows outside the PML.
static int first_row_of(const ws_axis *whole, int rank, int ranks, int least) {
  if (rank == 0 || rank == ranks) return rank == 0 ? 0 : whole->size;
  const int even = (int)((int64_t)whole->size * rank / ranks);
  const int lowest = whole->pml[0] + rank * least;
  const int highest = whole->size - whole->pml[1] - (ranks - rank) * least;
  return WS_MIN(WS_MAX(even, lowest), highest);
}

wavesim_status ws_slab_cut(const ws_spec *spec, const ws_physics *physics, const ws_ranks *ranks,
                           ws_slab *slab, wavesim_error *error) {
  const int ny = (int)WS_MIN(spec->grid.ny, 1 << 30);
  const ws_axis whole = ws_whole_axis(spec, 1, ny);
  *slab = (ws_slab){.whole = whole, .own = {0, whole.size}};
  if (ranks->size <= 1) return WAVESIM_OK;
  const int ghost = WS_MIN(WS_GHOST_ROWS, ny / ranks->size);
  const ws_problem scheme = {.physics = physics, .radius = (int)spec->scheme.order / 2};
  const int least = ws_reach(&scheme) + WS_FRINGE_ROWS;
  if (ghost < least) {
    return WS_REJECT(error, spec->grid.origin, "ny",
                     "%d rows are too few for %d ranks, each of which needs %d; use at most %d", ny,
                     ranks->size, least, WS_MAX(1, ny / least));
  }
  slab->own.first = first_row_of(&whole, ranks->rank, ranks->size, ghost);
  slab->own.count = first_row_of(&whole, ranks->rank + 1, ranks->size, ghost) - slab->own.first;
  slab->ghost[0] = is_periodic(slab) || ranks->rank > 0 ? ghost : 0;
  slab->ghost[1] = is_periodic(slab) || ranks->rank < ranks->size - 1 ? ghost : 0;
  return WAVESIM_OK;
}

static int user_size(const ws_slab *slab) {
  return slab->whole.size - slab->whole.pml[0] - slab->whole.pml[1];
}

static ws_rows user_rows_within(const ws_slab *slab, int above, int below) {
  const int first = slab->own.first - slab->whole.pml[0];
  const int top = WS_MAX(0, first - above);
  return (ws_rows){top, WS_MIN(user_size(slab), first + slab->own.count + below) - top};
}

ws_rows ws_slab_user_rows(const ws_slab *slab) {
  return user_rows_within(slab, 0, 0);
}

ws_rows ws_slab_band(const ws_slab *slab, int more) {
  const int above = BAND_ABOVE + more, below = BAND_BELOW + more;
  if (!is_periodic(slab)) return user_rows_within(slab, above, below);
  const int size = slab->whole.size, count = above + slab->own.count + below;
  if (count >= size) return (ws_rows){0, size};
  return (ws_rows){(slab->own.first - above + size) % size, count};
}

void ws_slab_describe(const ws_slab *slab, ws_problem *problem) {
  const ws_axis *whole = &slab->whole;
  ws_axis *axis = &problem->axis[1];
  *axis = *whole;
  if (slab->own.count == whole->size) return;
  problem->whole = (ws_whole){slab->own.first, whole->size, {whole->pml[0], whole->pml[1]}};
  axis->size = slab->ghost[0] + slab->own.count + slab->ghost[1];
  for (int end = 0; end < 2; end++) {
    axis->ghost[end] = slab->ghost[end];
    if (axis->ghost[end] == 0) continue;
    axis->edge[end] = WS_EDGE_CUT;
    axis->pml[end] = 0;
  }
}

// How far a row of another slab lies above this slab's rows, and how far below; INT32_MAX if it
// does not lie that way.
static void find_gaps(const ws_slab *slab, int row, int gap[2]) {
  gap[0] = slab->own.first - row;
  gap[1] = row - (slab->own.first + slab->own.count - 1);
  for (int end = 0; end < 2; end++) {
    if (gap[end] < 0) gap[end] = is_periodic(slab) ? gap[end] + slab->whole.size : INT32_MAX;
  }
}

int ws_slab_distance(const ws_slab *slab, int row) {
  if (ws_slab_owns(slab, row)) return 0;
  int gap[2];
  find_gaps(slab, row, gap);
  return WS_MIN(gap[0], gap[1]);
}

int ws_slab_images(const ws_slab *slab, int row, int y[2]) {
  y[0] = row - ws_slab_origin(slab);
  if (ws_slab_owns(slab, row)) return 1;
  int gap[2], count = 0;
  find_gaps(slab, row, gap);
  const int last = slab->ghost[0] + slab->own.count - 1, nearer = gap[1] < gap[0];
  for (int k = 0; k < 2; k++) {
    const int end = k ^ nearer;
    if (gap[end] > slab->ghost[end]) continue;
    y[count++] = end == 0 ? slab->ghost[0] - gap[0] : last + gap[1];
  }
  return count;
}
