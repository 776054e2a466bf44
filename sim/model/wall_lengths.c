#include "sim/model/wall_lengths.h"

#include "sim/model/parts.h"
#include "sim/model/shapes.h"
#include "sim/model/staircase.h"
#include "sim/model/subcell.h"

enum { INSET = WS_MATERIAL_REACH - 1, LAST_BIT = WS_LINE_BITS - 1 };
_Static_assert(INSET >= WS_STAIRCASE_REACH + 1 && INSET >= WS_CUT_REACH + 1,
               "the halo is wide enough");

// Rounds a term so that sums are exact, and so do not depend on the order of their terms.
static double summable(double term) {
  return rint(term * 0x1p40) * 0x1p-40;
}

// ---- The slant of an outline

// Where a line along `axis` enters an obstacle.
typedef struct {
  int axis;
  double along, across;
  double miss, cosine;  // of the nearest edge so far: its distance along the line, and its slant
  double slack;
} crossing;

static void try_edge(ws_point from, ws_point to, void *context) {
  crossing *at = context;
  const ws_interval across =
      ws_between(ws_coordinate(from, 1 - at->axis), ws_coordinate(to, 1 - at->axis));
  if (across.high - across.low <= at->slack) return;
  if (!ws_overlap(across, (ws_interval){at->across - at->slack, at->across + at->slack})) return;
  const double miss = fabs(ws_crossing(from, to, at->axis, at->across) - at->along);
  const double cosine = (across.high - across.low) / ws_distance(from, to);
  if (miss > at->miss || (miss == at->miss && cosine <= at->cosine)) return;
  at->miss = miss;
  at->cosine = cosine;
}

// The cosine between the line and the outline's normal. Where no outline passes, a periodic seam
// has cut the shape off squarely.
static double cosine_at(const ws_builder *builder, const ws_outline *outline, int axis,
                        double along, double across) {
  const double near = builder->spacing[axis] / WS_LINE_BITS;  // two samples
  crossing at = {axis, along, across, near, 1.0, ws_outline_slack(builder)};
  if (outline->kind == WS_SHAPE_POLYGON) {
    ws_box window;
    window.along[axis] = (ws_interval){along - near, along + near};
    window.along[1 - axis] = (ws_interval){across - at.slack, across + at.slack};
    ws_each_edge(outline, &window, try_edge, &at);
  } else if (outline->kind == WS_SHAPE_CIRCLE) {
    const ws_spec_shape *circle = outline->shape;
    const double half =
        ws_half_chord(circle->radius, fabs(across - ws_coordinate(circle->center, 1 - axis)));
    if (fabs(fabs(along - ws_coordinate(circle->center, axis)) - half) < near)
      at.cosine = half / circle->radius;
  }
  return at.cosine;
}

// ---- The samples of a quadrant

typedef struct {
  ws_ray ray[2];
  ws_samples fluid, rigid;
  int16_t shape[2][WS_LINES][WS_LINE_BITS];  // set only where a piece begins or ends on a line
} traced_quadrant;

// The bits of one word of a line whose next sample, or previous one, is in `line`.
static uint64_t before_any(const uint64_t line[WS_WORDS], int w) {
  return line[w] >> 1 | (w + 1 < WS_WORDS ? line[w + 1] << 63 : 0);
}

static uint64_t after_any(const uint64_t line[WS_WORDS], int w) {
  return line[w] << 1 | (w > 0 ? line[w - 1] >> 63 : 0);
}

static void note_piece(const ws_piece *piece, void *context) {
  traced_quadrant *traced = context;
  if (piece->obstacle == WS_OBSTACLE_FREE) return;
  ws_samples_add(piece->obstacle ? &traced->rigid : &traced->fluid, &piece->samples);
  for (int n = 0; n < 2 * WS_LINES; n++) {
    const uint64_t *line = piece->samples.word[n % 2][n / 2];
    for (int w = 0; w < WS_WORDS; w++) {
      uint64_t ends = line[w] & ~(before_any(line, w) & after_any(line, w));
      for (; ends; ends &= ends - 1) {
        traced->shape[n % 2][n / 2][64 * w + __builtin_ctzll(ends)] = (int16_t)piece->shape;
      }
    }
  }
}

// `end` says which quadrant, along each axis.
static void trace(const ws_builder *builder, const ws_medium_patch *patch, int cell,
                  const int end[2], traced_quadrant *traced) {
  const int index[2] = {cell % patch->line[0].count, cell / patch->line[0].count};
  for (int axis = 0; axis < 2; axis++) {
    traced->ray[axis] = ws_half_of(builder, axis, patch->first[axis] + index[axis], end[axis]);
  }
  traced->fluid = traced->rigid = (ws_samples){0};
  if (ws_cut_of(patch, cell)) {
    const ws_quadrant quadrant = {{traced->ray[0], traced->ray[1]}, cell};
    ws_each_piece(builder, patch, &quadrant, note_piece, traced);
    return;
  }
  ws_piece whole = {.shape = patch->top_shape[cell], .obstacle = patch->obstacle[cell]};
  memset(&whole.samples, 0xff, sizeof whole.samples);
  note_piece(&whole, traced);
}

// ---- The walls in a cell

// Admittance times length, in units of the smaller spacing per cell. It is indexed by the axis and
// the end of the cell that the walls face.
typedef struct {
  double facing[2][2];
} wall_sums;

typedef struct {
  const ws_builder *builder;
  const ws_medium_patch *patch;
  int cell;
  traced_quadrant quadrant[2][2];  // as in ws_parts
  ws_parts parts;
  wall_sums own, other;  // in the node's part of the cell, and in the rest
  double own_length;     // in cells
} cell_walls;

// A sample of fluid.
typedef struct {
  int end[2];  // of its quadrant
  int axis, line, bit;
} sample;

static bool is_staircase(const ws_builder *builder, int shape) {
  return builder->outlines->at[shape].kind == WS_SHAPE_MASK || !builder->spec->medium.subcell;
}

// For a wall of `shape` that lies across `axis`, with a length in cells.
static double wall_term(const ws_builder *builder, int shape, int axis, double length) {
  const double unit = WS_MIN(builder->spacing[0], builder->spacing[1]) / builder->spacing[axis];
  return summable(builder->outlines->at[shape].admittance * length * unit);
}

// Of the line's width. An absorbing layer continues the outlines at its edge squarely.
static double share_of_width(const cell_walls *walls, sample at, int shape, int toward) {
  const ws_builder *builder = walls->builder;
  if (is_staircase(builder, shape))
    return ws_staircase_share(builder, walls->patch, walls->cell, at.axis, toward);
  const ws_ray *ray = walls->quadrant[at.end[0]][at.end[1]].ray;
  const ws_ray along = ray[at.axis], across = ray[1 - at.axis];
  if (across.extent == 0.0) return 1.0;
  return cosine_at(builder, &builder->outlines->at[shape], at.axis,
                   along.origin + along.extent * ((at.bit + 0.5) / WS_LINE_BITS),
                   across.origin + across.extent * ((double)at.line / WS_WORDS));
}

// Adds the wall between a sample and the next toward one end of its axis, if that is rigid. The
// later of their two shapes has its outline there.
static void add_wall(cell_walls *walls, sample at, int toward, const traced_quadrant *next,
                     int next_bit) {
  const traced_quadrant *here = &walls->quadrant[at.end[0]][at.end[1]];
  if (!ws_line_has(here->fluid.word[at.axis][at.line], at.bit) ||
      !ws_line_has(next->rigid.word[at.axis][at.line], next_bit))
    return;
  const int obstacle = next->shape[at.axis][at.line][next_bit];
  const int later = WS_MAX(obstacle, here->shape[at.axis][at.line][at.bit]);
  const double length = 0.5 * ws_line_weight(at.line) * share_of_width(walls, at, later, toward);
  const bool is_own =
      ws_line_has(walls->parts.own[at.end[0]][at.end[1]].word[at.axis][at.line], at.bit);
  (is_own ? &walls->own : &walls->other)->facing[at.axis][1 - toward] +=
      wall_term(walls->builder, obstacle, at.axis, length);
  if (is_own) walls->own_length += summable(length);
}

// Bits count outward from the node.
static void add_walls_within(cell_walls *walls, sample at) {
  const traced_quadrant *here = &walls->quadrant[at.end[0]][at.end[1]];
  const uint64_t *rigid = here->rigid.word[at.axis][at.line];
  for (int w = 0; w < WS_WORDS; w++) {
    uint64_t beside = ~rigid[w] & (before_any(rigid, w) | after_any(rigid, w));
    for (; beside; beside &= beside - 1) {
      at.bit = 64 * w + __builtin_ctzll(beside);
      if (at.bit < LAST_BIT) add_wall(walls, at, at.end[at.axis], here, at.bit + 1);
      if (at.bit > 0) add_wall(walls, at, 1 - at.end[at.axis], here, at.bit - 1);
    }
  }
}

// Each line also meets the cell's other quadrant at its first bit, and the next cell's at its last.
static void add_walls_along(cell_walls *walls, int x_end, int y_end, int axis) {
  sample at = {{x_end, y_end}, .axis = axis};
  const int end = at.end[axis], opposite[2] = {x_end ^ (axis == 0), y_end ^ (axis == 1)};
  traced_quadrant beyond;
  trace(walls->builder, walls->patch, walls->cell + ws_stride_of(walls->patch, axis, end), opposite,
        &beyond);
  for (at.line = 0; at.line < WS_LINES; at.line++) {
    add_walls_within(walls, at);
    at.bit = 0;
    add_wall(walls, at, 1 - end, &walls->quadrant[opposite[0]][opposite[1]], 0);
    at.bit = LAST_BIT;
    add_wall(walls, at, end, &beyond, LAST_BIT);
  }
}

static void find_walls(cell_walls *walls) {
  ws_samples rigid[4];
  for (int q = 0; q < 4; q++) {
    traced_quadrant *quadrant = &walls->quadrant[q / 2][q % 2];
    trace(walls->builder, walls->patch, walls->cell, (int[]){q / 2, q % 2}, quadrant);
    rigid[q] = quadrant->rigid;
  }
  if (ws_cut_of(walls->patch, walls->cell)) {
    ws_find_parts(rigid, &walls->parts);
  } else {
    memset(walls->parts.own, 0xff, sizeof walls->parts.own);
  }
  walls->own = walls->other = (wall_sums){0};
  walls->own_length = 0.0;
  for (int n = 0; n < 8; n++) add_walls_along(walls, n / 4, n / 2 % 2, n % 2);
}

// ---- From cells to nodes

static double total_of(const wall_sums *sums) {
  return (sums->facing[0][0] + sums->facing[0][1]) + (sums->facing[1][0] + sums->facing[1][1]);
}

// Gives a share of some walls to the neighbours that stand for the fluid before them: mostly to
// those that they face. Returns how much that is.
static double hand_over(const cell_walls *walls, bool are_own, double share, double *sums) {
  const wall_sums *given = are_own ? &walls->own : &walls->other;
  const double total = total_of(given);
  wall_sums claim = {0};
  for (int h = 0; h < 4; h++) {
    const int axis = h / 2, end = h % 2;
    const unsigned open =
        are_own ? walls->parts.side[axis][end].own : walls->parts.side[axis][end].other;
    if (open & ws_kept_beyond(walls->patch, axis, end, walls->cell))
      claim.facing[axis][end] = given->facing[axis][end] + 1e-3 * total;
  }
  const double claimed = total_of(&claim);
  if (claimed == 0.0) return 0.0;
  for (int h = 0; h < 4; h++) {
    sums[walls->cell + ws_stride_of(walls->patch, h / 2, h % 2)] +=
        summable(share * total * (claim.facing[h / 2][h % 2] / claimed));
  }
  return share * total;
}

// A node that stands for less than half a cell lies behind its wall, and the flow into the wall
// would pass too long a link, which ws_face_after may also have narrowed. With this share of the
// wall at the node and the rest at its neighbours, that flow has the right mass.
static double share_at_node(const cell_walls *walls, const ws_cut_cell *cut) {
  if (cut->obstacle == WS_OBSTACLE_RIGID) return 0.0;
  const double volume = ws_volume_of(walls->patch, walls->cell);
  const double width = WS_MIN(2.0 * sqrt(volume) / WS_MAX(walls->own_length, 1e-9), 1.0);
  return volume >= 0.5 ? 1.0 : sqrt((0.5 + volume) * width);
}

static void share_out(const cell_walls *walls, double *sums) {
  const ws_cut_cell *cut = ws_cut_of(walls->patch, walls->cell);
  double kept = total_of(&walls->own);
  if (cut) {
    kept -= hand_over(walls, true, 1.0 - share_at_node(walls, cut), sums);
    hand_over(walls, false, 1.0, sums);
  }
  sums[walls->cell] += summable(kept);
}

static bool has_rigid_part(const ws_medium_patch *patch, int cell) {
  const ws_cut_cell *cut = ws_cut_of(patch, cell);
  return cut ? cut->has_obstacle[WS_OBSTACLE_RIGID] : patch->obstacle[cell] == WS_OBSTACLE_RIGID;
}

static bool may_have_walls(const ws_medium_patch *patch, int cell) {
  const int row = patch->line[0].count;
  if (patch->obstacle[cell] && !ws_cut_of(patch, cell)) return false;
  return has_rigid_part(patch, cell) || has_rigid_part(patch, cell - 1) ||
         has_rigid_part(patch, cell + 1) || has_rigid_part(patch, cell - row) ||
         has_rigid_part(patch, cell + row);
}

static bool is_among_whole_cells(const ws_medium_patch *patch, int cell) {
  const int row = patch->line[0].count;
  return !ws_cut_of(patch, cell) && !ws_cut_of(patch, cell - 1) && !ws_cut_of(patch, cell + 1) &&
         !ws_cut_of(patch, cell - row) && !ws_cut_of(patch, cell + row);
}

// The walls of such a cell are whole faces, so it needs no samples.
static double total_of_faces(const ws_builder *builder, const ws_medium_patch *patch, int cell) {
  double sum = 0.0;
  for (int h = 0; h < 4; h++) {
    const int axis = h / 2, end = h % 2, next = cell + ws_stride_of(patch, axis, end);
    if (patch->obstacle[next] != WS_OBSTACLE_RIGID) continue;
    const int obstacle = patch->top_shape[next], later = WS_MAX(obstacle, patch->top_shape[cell]);
    const double length =
        is_staircase(builder, later) ? ws_staircase_share(builder, patch, cell, axis, end) : 1.0;
    sum += wall_term(builder, obstacle, axis, length);
  }
  return sum;
}

void ws_measure_walls(const ws_builder *builder, const ws_medium_patch *patch, double *admittance) {
  const int width = patch->line[0].count, cells = ws_patch_cells(patch);
  memset(admittance, 0, (size_t)cells * sizeof *admittance);
  cell_walls walls = {.builder = builder, .patch = patch};
  for (int j = INSET; j < patch->line[1].count - INSET; j++) {
    for (walls.cell = j * width + INSET; walls.cell < (j + 1) * width - INSET; walls.cell++) {
      if (!may_have_walls(patch, walls.cell)) continue;
      if (is_among_whole_cells(patch, walls.cell)) {
        admittance[walls.cell] += total_of_faces(builder, patch, walls.cell);
        continue;
      }
      find_walls(&walls);
      share_out(&walls, admittance);
    }
  }
  const double scale = 0.5 / WS_MIN(builder->spacing[0], builder->spacing[1]);
  for (int cell = 0; cell < cells; cell++) admittance[cell] *= scale;
}
