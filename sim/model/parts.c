#include "sim/model/parts.h"

enum { MIDDLE = WS_WORDS, LAST = WS_LATTICE - 1 };

// The points at which the lines cross. Arrays are indexed by the axis along which a line runs and
// by the line, and have one bit for each point on it.
typedef struct {
  unsigned open[2][WS_LATTICE];    // outside obstacles
  unsigned joined[2][WS_LATTICE];  // to the next point
  unsigned own[2][WS_LATTICE];
} lattice;

// The lattice's index of a quadrant's line.
static int place_of(int end, int line) {
  return end ? MIDDLE + line : MIDDLE - line;
}

static void set_point(unsigned points[2][WS_LATTICE], int axis, int line, int point) {
  points[axis][line] |= 1U << point;
  points[1 - axis][point] |= 1U << line;
}

static void read_quadrant(const ws_samples *rigid, const int end[2], lattice *grid) {
  for (int axis = 0; axis < 2; axis++) {
    for (int l = 0; l < WS_LINES; l++) {
      const int line = place_of(end[1 - axis], l);
      for (int w = 0; w < WS_WORDS; w++) {
        const uint64_t word = rigid->word[axis][l][w];
        const int inner = place_of(end[axis], w), outer = place_of(end[axis], w + 1);
        if (word) grid->joined[axis][line] &= ~(1U << WS_MIN(inner, outer));
        if (!(word & 1)) set_point(grid->open, axis, line, inner);
        if (!(word >> 63)) set_point(grid->open, axis, line, outer);
      }
    }
  }
}

static void flood(lattice *grid, int x, int y) {
  set_point(grid->own, 0, y, x);
  for (bool grew = true; grew;) {
    grew = false;
    for (int n = 0; n < 2 * WS_LATTICE; n++) {
      const int axis = n / WS_LATTICE, line = n % WS_LATTICE;
      const unsigned joined = grid->joined[axis][line];
      for (;;) {
        const unsigned own = grid->own[axis][line];
        const unsigned fresh = ((own & joined) << 1 | (own >> 1 & joined)) & ~own;
        if (!fresh) break;
        set_point(grid->own, axis, line, __builtin_ctz(fresh));
        grew = true;
      }
    }
  }
}

// Returns whether there are other parts than the node's.
static bool find_own_points(lattice *grid) {
  const bool node_is_open = grid->open[0][MIDDLE] >> MIDDLE & 1;
  int y = 0;
  while (y < LAST && !grid->open[0][y]) y++;
  if (!grid->open[0][y]) return false;
  flood(grid, node_is_open ? MIDDLE : __builtin_ctz(grid->open[0][y]), node_is_open ? MIDDLE : y);
  const bool is_divided = memcmp(grid->own, grid->open, sizeof grid->own) != 0;
  if (is_divided && !node_is_open) memset(grid->own, 0, sizeof grid->own);
  return is_divided;
}

// Each word keeps the bits that run unbroken from one of the node's points.
static void keep_own(const lattice *grid, const ws_samples *rigid, const int end[2],
                     ws_samples *own) {
  for (int axis = 0; axis < 2; axis++) {
    for (int l = 0; l < WS_LINES; l++) {
      const unsigned points = grid->own[axis][place_of(end[1 - axis], l)];
      for (int w = 0; w < WS_WORDS; w++) {
        const uint64_t word = rigid->word[axis][l][w];
        const uint64_t from_inner = ~word & (word - 1);
        const uint64_t from_outer = word ? ~(UINT64_MAX >> __builtin_clzll(word)) : UINT64_MAX;
        own->word[axis][l][w] &= (points >> place_of(end[axis], w) & 1 ? from_inner : 0) |
                                 (points >> place_of(end[axis], w + 1) & 1 ? from_outer : 0);
      }
    }
  }
}

// A line is in shadow if it is broken between two of the node's points. A break on both sides of
// the middle is shared between them.
static void find_shadows(const lattice *grid, int axis, ws_parts *parts) {
  for (int line = 0; line < WS_LATTICE; line++) {
    const unsigned own = grid->own[axis][line];
    if (!own) continue;
    const unsigned between = (1U << (31 - __builtin_clz(own))) - (1U << __builtin_ctz(own));
    const unsigned breaks = between & ~grid->joined[axis][line];
    const bool at_end[2] = {breaks % (1U << MIDDLE) != 0, breaks >> MIDDLE != 0};
    const double width = (line % LAST == 0 ? 0.5 : 1.0) / LAST;
    for (int end = 0; end < 2; end++) {
      if (at_end[end]) parts->side[axis][end].shadow += at_end[1 - end] ? 0.5 * width : width;
    }
  }
}

void ws_find_parts(const ws_samples *rigid, ws_parts *parts) {
  lattice grid = {0};
  for (int n = 0; n < 2 * WS_LATTICE; n++) grid.joined[n % 2][n / 2] = (1U << LAST) - 1;
  for (int q = 0; q < 4; q++) read_quadrant(&rigid[q], (int[]){q / 2, q % 2}, &grid);
  parts->is_divided = find_own_points(&grid);
  for (int q = 0; q < 4; q++) {
    ws_samples *own = &parts->own[q / 2][q % 2];
    memset(own, 0xff, sizeof *own);
    ws_samples_remove(own, &rigid[q]);
    if (parts->is_divided) keep_own(&grid, &rigid[q], (int[]){q / 2, q % 2}, own);
  }
  for (int axis = 0; axis < 2; axis++) {
    for (int end = 0; end < 2; end++) {
      const unsigned own = grid.own[1 - axis][end ? LAST : 0];
      parts->side[axis][end].own = own;
      parts->side[axis][end].other = grid.open[1 - axis][end ? LAST : 0] & ~own;
      parts->side[axis][end].shadow = 0.0;
    }
    find_shadows(&grid, axis, parts);
  }
}
