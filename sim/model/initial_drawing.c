// The drawing is read a row of cells at a time. A cell has either one value, or masses at its Gauss
// points that have the same moments as its contents. The smoothing spreads those to the nodes,
// first along the row and then across it. Each image of the grid in its sides adds its own part.
#include "sim/model/initial_drawing.h"

#include "sim/model/coverage.h"
#include "sim/model/initial_mirrors.h"
#include "sim/model/smoothing.h"

enum {
  POINTS = WS_GAUSS_POINTS,
  // A row is read in runs that start at multiples of their length, and are halved where an outline
  // passes. So the same tests decide about a cell, whichever nodes are wanted.
  HALVINGS = 5,
  RUN = 1 << HALVINGS,
};

// Cells or nodes along an axis, ends included.
typedef struct {
  int first, last;
} range;

// The wanted nodes along one axis, as they lie in one image of the grid.
typedef struct {
  const ws_smoothing_kernel *kernel;
  int64_t first, step;
  int count;
  double sign;
  ws_interval extent;  // of the drawing, in cells
  range cells;         // that reach any of the nodes
} image;

typedef struct {
  const ws_builder *builder;
  ws_lattice nodes;  // that are wanted
  image along[2];
  double *values;
  ws_bad_pressure bad;
  ws_mirror_map mirrors;
  ws_medium_patch *for_mirrors;  // scratch space to map those, until the first row needs them
  bool is_out_of_memory;
  // The row that is being read, spread along x: its even cells, and each row of the others' masses.
  int row;
  double even[WS_PATCH_SIDE], uneven[POINTS][WS_PATCH_SIDE];
  range even_nodes, uneven_nodes;  // where those may not be zero
  int16_t nearby[WS_MAX_SHAPES], in_row[WS_MAX_SHAPES], in_run[HALVINGS + 1][WS_MAX_SHAPES];
} painter;

static const range no_nodes = {INT32_MAX, -1};

// ---- Images

// Between periodic sides the drawing ends with the half of node 0's cell that lies past the last
// node. A mirror cuts its edge's cell in half.
ws_interval ws_drawing_extent(const ws_builder *builder, int axis) {
  const ws_edge *edge = builder->axis[axis].edge;
  if (edge[0] == WS_EDGE_PERIODIC) return (ws_interval){0.0, builder->size[axis]};
  return (ws_interval){edge[0] == WS_EDGE_VOID ? -0.5 : 0.0,
                       builder->size[axis] - (edge[1] == WS_EDGE_VOID ? 0.5 : 1.0)};
}

static int period_of(const ws_builder *builder, int a) {
  return builder->size[a] - (builder->axis[a].edge[0] != WS_EDGE_PERIODIC);
}

// The images that reach the nodes, or touch what does. Image 0 is the grid itself.
static range images_reaching(const ws_builder *builder, int a, const image *nodes) {
  const int64_t reach = nodes->kernel->reach, period = period_of(builder, a);
  const int64_t last = nodes->first + (nodes->count - 1) * nodes->step;
  range images = {(int)ws_divide_down(nodes->first - reach - 1, period),
                  (int)ws_divide_down(last + reach, period)};
  const ws_edge *edge = builder->axis[a].edge;
  const int lowest = edge[0] == WS_EDGE_VOID ? 0 : edge[1] == WS_EDGE_VOID ? -1 : INT32_MIN;
  const int highest = edge[1] == WS_EDGE_VOID ? 0 : edge[0] == WS_EDGE_VOID ? 1 : INT32_MAX;
  return (range){WS_MIN(WS_MAX(images.first, lowest), highest),
                 WS_MIN(WS_MAX(images.last, lowest), highest)};
}

static image image_of(const ws_builder *builder, int a, image nodes, int index) {
  const ws_edge *edge = builder->axis[a].edge;
  const int64_t period = period_of(builder, a);
  nodes.first -= index * period;
  if (edge[0] != WS_EDGE_PERIODIC && index % 2 != 0) {
    nodes.first = period - nodes.first;
    nodes.step = -nodes.step;
  }
  nodes.sign = 1.0;
  for (int side = 0; side < abs(index); side++) {
    if (edge[(side + (index > 0)) % 2] == WS_EDGE_ODD) nodes.sign = -nodes.sign;
  }
  nodes.extent = ws_drawing_extent(builder, a);
  const int64_t last = nodes.first + (nodes.count - 1) * nodes.step, reach = nodes.kernel->reach;
  nodes.cells = (range){(int)WS_MAX(WS_MIN(nodes.first, last) - reach, 0),
                        (int)WS_MIN(WS_MAX(nodes.first, last) + reach, (int64_t)nodes.extent.high)};
  return nodes;
}

// The wanted nodes that a cell reaches.
static range nodes_near(const image *nodes, int cell) {
  const int64_t ahead = nodes->step > 0 ? cell - nodes->first : nodes->first - cell;
  const int64_t reach = nodes->kernel->reach, step = llabs(nodes->step);
  return (range){(int)WS_MAX(-ws_divide_down(reach - ahead, step), 0),
                 (int)WS_MIN(ws_divide_down(ahead + reach, step), nodes->count - 1)};
}

static int64_t tap_of(const image *nodes, int node, int cell) {
  return nodes->first + node * nodes->step - cell + nodes->kernel->reach;
}

static int direction_of(const image *nodes) {
  return nodes->step > 0 ? 1 : -1;
}

// Where the image puts a cell, counting from the first wanted node.
static int place_of(const image *nodes, int cell) {
  return (int)(cell - nodes->first) * direction_of(nodes);
}

// Along an axis, through the place `x` of the row that is being read.
static ws_stretch stretch_at(const painter *self, int axis, int x) {
  return ws_stretch_at(&self->mirrors, axis, x, place_of(&self->along[1], self->row),
                       self->along[axis].kernel->reach);
}

// The part of the drawing that some cells hold.
static ws_box box_of(const painter *self, range columns, range rows) {
  ws_box box;
  for (int a = 0; a < 2; a++) {
    const range cells = a == 0 ? columns : rows;
    const ws_interval extent = self->along[a].extent;
    box.along[a] = (ws_interval){WS_MAX(cells.first - 0.5, extent.low) * self->builder->spacing[a],
                                 WS_MIN(cells.last + 0.5, extent.high) * self->builder->spacing[a]};
  }
  return box;
}

// ---- The contents of cells

static const ws_spec_map *map_of(const ws_spec *spec, int shape) {
  return shape == WS_BACKGROUND ? &spec->initial.pressure : &spec->initial.shapes[shape].pressure;
}

// What a shape's map, or the background's, holds for cells of the row.
static void read_map(painter *self, int shape, range cells, double *values) {
  const ws_builder *builder = self->builder;
  const ws_spec_map *map = map_of(builder->spec, shape);
  const int count = cells.last - cells.first + 1;
  if (map->kind == WS_MAP_ABSENT || map->kind == WS_MAP_CONSTANT) {
    for (int i = 0; i < count; i++) values[i] = map->value;
    return;
  }
  ws_line line[2] = {{.count = count}, {1, {self->row % builder->size[1]}}};
  for (int i = 0; i < count; i++) line[0].node[i] = (cells.first + i) % builder->size[0];
  ws_map_fill(builder, map, line, values);
  for (int i = 0; i < count && !self->bad.map; i++) {
    if (isfinite(values[i])) continue;
    const ws_origin group = shape == WS_BACKGROUND ? builder->spec->initial.origin
                                                   : builder->spec->initial.shapes[shape].origin;
    self->bad = (ws_bad_pressure){map, group, {.x = line[0].node[i], .y = line[1].node[0]}};
  }
}

// Sums over a cell of the pressure times powers of y and x, in cells from its node.
typedef struct {
  painter *painter;
  int cell;
  int shape;  // the last whose pressure was read
  double pressure;
  double moment[POINTS][POINTS];
} cell_moments;

static void add_span(int shape, ws_interval x, double y, double height, void *context) {
  cell_moments *sums = context;
  if (shape != sums->shape) {
    read_map(sums->painter, shape, (range){sums->cell, sums->cell}, &sums->pressure);
    sums->shape = shape;
  }
  if (sums->pressure == 0.0) return;
  const double *spacing = sums->painter->builder->spacing;
  const double left = x.low / spacing[0] - sums->cell, right = x.high / spacing[0] - sums->cell;
  const double down = y / spacing[1] - sums->painter->row;
  double left_power = left, right_power = right;
  for (int i = 0; i < POINTS; i++) {
    double term = sums->pressure * (height / spacing[1]) * (right_power - left_power) / (i + 1);
    for (int j = 0; j < POINTS; j++) {
      sums->moment[j][i] += term;
      term *= down;
    }
    left_power *= left;
    right_power *= right;
  }
}

// The mass at a Gauss point, from the moments along one axis. It integrates the cubic that is 1 at
// that point and 0 at the others.
static double mass_at(int point, const double moment[POINTS]) {
  const double own = ws_gauss_point[point], other = ws_gauss_point[point ^ 1];
  const double sum = moment[3] + own * moment[2] - other * other * (moment[1] + own * moment[0]);
  return sum / (2.0 * own * (own * own - other * other));
}

// ---- Smoothing

static void include(range *all, range more) {
  *all = (range){WS_MIN(all->first, more.first), WS_MAX(all->last, more.last)};
}

static double share_among_obstacles(const image *nodes, const ws_stretch *stretch,
                                    const double *shares, int node) {
  const int place = (int)(node * llabs(nodes->step)), reach = nodes->kernel->reach;
  if (place < stretch->first || place > stretch->last) return 0.0;
  return ws_mirrored_share(stretch, place, shares + reach, direction_of(nodes), reach);
}

static void spread_along(const painter *self, int cell, const double *shares, double mass,
                         double *row, range *touched) {
  if (mass == 0.0) return;
  const image *nodes = &self->along[0];
  const range near = nodes_near(nodes, cell);
  include(touched, near);
  if (!self->mirrors.nodes) {
    for (int i = near.first; i <= near.last; i++) row[i] += mass * shares[tap_of(nodes, i, cell)];
    return;
  }
  const ws_stretch stretch = stretch_at(self, 0, place_of(nodes, cell));
  for (int i = near.first; i <= near.last; i++) {
    row[i] += mass * share_among_obstacles(nodes, &stretch, shares, i);
  }
}

static void spread_across(painter *self, const double *shares, double *row, range touched) {
  if (touched.first > touched.last) return;
  const image *across = &self->along[0], *down = &self->along[1];
  const range near = nodes_near(down, self->row);
  const double sign = across->sign * down->sign;
  for (int j = near.first; j <= near.last && !self->mirrors.nodes; j++) {
    const double share = sign * shares[tap_of(down, j, self->row)];
    double *values = self->values + (ptrdiff_t)j * across->count;
    for (int i = touched.first; i <= touched.last; i++) values[i] += share * row[i];
  }
  for (int i = touched.first; i <= touched.last && self->mirrors.nodes; i++) {
    const ws_stretch stretch = stretch_at(self, 1, (int)(i * llabs(across->step)));
    for (int j = near.first; j <= near.last; j++) {
      const double share = sign * share_among_obstacles(down, &stretch, shares, j);
      self->values[(ptrdiff_t)j * across->count + i] += share * row[i];
    }
  }
  for (int i = touched.first; i <= touched.last; i++) row[i] = 0.0;
}

static void paint_even_cells(painter *self, int shape, range cells) {
  const image *nodes = &self->along[0];
  double values[RUN];
  read_map(self, shape, cells, values);
  for (int cell = cells.first; cell <= cells.last; cell++) {
    spread_along(self, cell, nodes->kernel->of_cell, values[cell - cells.first], self->even,
                 &self->even_nodes);
  }
}

static void paint_uneven_cell(painter *self, const ws_shape_stack *stack, const ws_box *box,
                              int cell) {
  const image *nodes = &self->along[0];
  cell_moments sums = {self, cell, .shape = WS_MAX_SHAPES};
  ws_each_span(stack, box, add_span, &sums);
  for (int x = 0; x < POINTS; x++) {
    double column[POINTS];
    for (int j = 0; j < POINTS; j++) column[j] = mass_at(x, sums.moment[j]);
    for (int y = 0; y < POINTS; y++) {
      spread_along(self, cell, nodes->kernel->of_point[x], mass_at(y, column), self->uneven[y],
                   &self->uneven_nodes);
    }
  }
}

// The part of a cell that no obstacle parts from its node, in cells from the node. Returns its
// area.
static double find_open_part(const painter *self, int cell, ws_box *part) {
  double area = 1.0;
  for (int a = 0; a < 2; a++) {
    const ws_interval inside = stretch_at(self, a, place_of(&self->along[0], cell)).inside;
    const double direction = direction_of(&self->along[a]);
    part->along[a] = ws_between(direction * inside.low, direction * inside.high);
    area *= inside.high - inside.low;
  }
  return area;
}

// A cell that an obstacle cuts counts as filled with the mean of its open part. Returns false for
// any other cell.
static bool paint_cut_cell(painter *self, const ws_shape_stack *stack, ws_box box, int cell) {
  ws_box part;
  const double area = self->mirrors.nodes ? find_open_part(self, cell, &part) : 1.0;
  if (area == 1.0) return false;
  for (int a = 0; a < 2; a++) {
    const double node = a == 0 ? cell : self->row, spacing = self->builder->spacing[a];
    box.along[a].low = WS_MAX(box.along[a].low, (node + part.along[a].low) * spacing);
    box.along[a].high = WS_MIN(box.along[a].high, (node + part.along[a].high) * spacing);
    if (box.along[a].low >= box.along[a].high) return true;
  }
  cell_moments sums = {self, cell, .shape = WS_MAX_SHAPES};
  ws_each_span(stack, &box, add_span, &sums);
  spread_along(self, cell, self->along[0].kernel->of_cell, sums.moment[0][0] / area, self->even,
               &self->even_nodes);
  return true;
}

static bool are_whole(const image *nodes, range cells) {
  return cells.first - 0.5 >= nodes->extent.low && cells.last + 0.5 <= nodes->extent.high;
}

// NOLINTNEXTLINE(misc-no-recursion): HALVINGS deep
static void paint_run(painter *self, const ws_shape_stack *outer, int first, int halvings) {
  const image *nodes = &self->along[0];
  const int length = 1 << halvings;
  const range run = {first, WS_MIN(first + length - 1, (int)nodes->extent.high)};
  const range wanted = {WS_MAX(run.first, nodes->cells.first), WS_MIN(run.last, nodes->cells.last)};
  if (wanted.first > wanted.last) return;
  const range row = {self->row, self->row};
  const ws_box box = box_of(self, run, row);
  const ws_rect cells = {first, self->row, run.last - first + 1, 1};
  const ws_shape_stack stack = ws_stack_within(outer, &box, cells, self->in_run[halvings]);
  if (stack.count == 0 && are_whole(nodes, run) && are_whole(&self->along[1], row)) {
    paint_even_cells(self, stack.base, wanted);
  } else if (halvings == 0) {
    if (!paint_cut_cell(self, &stack, box, first)) paint_uneven_cell(self, &stack, &box, first);
  } else {
    paint_run(self, &stack, first, halvings - 1);
    paint_run(self, &stack, first + length / 2, halvings - 1);
  }
}

// The shapes of a stack whose bounds come within a cell of the wanted cells in some rows.
static ws_shape_stack shapes_near(const painter *self, ws_shape_stack stack, range rows,
                                  int16_t *room) {
  const range columns = self->along[0].cells;
  const ws_box box = box_of(self, (range){columns.first - 1, columns.last + 1},
                            (range){rows.first - 1, rows.last + 1});
  int count = 0;
  for (int depth = 0; depth < stack.count; depth++) {
    const int16_t shape = stack.above[depth];
    if (ws_boxes_overlap(&stack.outlines->at[shape].bounds, &box)) room[count++] = shape;
  }
  return (ws_shape_stack){stack.builder, stack.outlines, stack.base, count, room};
}

static void paint_row(painter *self, ws_shape_stack nearby) {
  const ws_shape_stack stack =
      shapes_near(self, nearby, (range){self->row, self->row}, self->in_row);
  if (stack.count == 0 && self->builder->spec->initial.pressure.kind == WS_MAP_ABSENT) return;
  if (self->for_mirrors) {
    self->is_out_of_memory =
        !ws_map_mirrors(self->builder, self->nodes, self->for_mirrors, &self->mirrors);
    self->for_mirrors = NULL;
  }
  const range cells = self->along[0].cells;
  self->even_nodes = self->uneven_nodes = no_nodes;
  for (int first = cells.first / RUN * RUN; first <= cells.last; first += RUN) {
    paint_run(self, &stack, first, HALVINGS);
  }
  const ws_smoothing_kernel *kernel = self->along[1].kernel;
  spread_across(self, kernel->of_cell, self->even, self->even_nodes);
  for (int y = 0; y < POINTS; y++) {
    spread_across(self, kernel->of_point[y], self->uneven[y], self->uneven_nodes);
  }
}

static void paint_image(painter *self) {
  const ws_builder *builder = self->builder;
  const int count = (int)builder->spec->initial.shape_count;
  for (int depth = 0; depth < count; depth++) self->nearby[depth] = (int16_t)(count - 1 - depth);
  const ws_shape_stack all = {builder, builder->initial_outlines, WS_BACKGROUND, count,
                              self->nearby};
  const range rows = self->along[1].cells;
  const ws_shape_stack nearby = shapes_near(self, all, rows, self->nearby);
  for (self->row = rows.first; self->row <= rows.last; self->row++) paint_row(self, nearby);
}

static void paint(painter *self) {
  const ws_builder *builder = self->builder;
  const ws_lattice nodes = self->nodes;
  ws_smoothing_kernel kernel[2];
  for (int a = 0; a < 2; a++) ws_make_smoothing_kernel(builder->spec, a, &kernel[a]);
  const image x = {&kernel[0], nodes.x, nodes.stride, .count = nodes.width};
  const image y = {&kernel[1], nodes.y, nodes.stride, .count = nodes.height};
  const range across = images_reaching(builder, 0, &x), down = images_reaching(builder, 1, &y);
  memset(self->values, 0, (size_t)nodes.width * nodes.height * sizeof *self->values);
  for (int j = down.first; j <= down.last; j++) {
    for (int i = across.first; i <= across.last; i++) {
      self->along[0] = image_of(builder, 0, x, i);
      self->along[1] = image_of(builder, 1, y, j);
      paint_image(self);
    }
  }
}

ws_bad_pressure ws_paint_initial(const ws_builder *builder, ws_lattice nodes, double *values) {
  painter self = {builder, nodes, .values = values};
  paint(&self);
  return self.bad;
}

bool ws_paint_initial_among_obstacles(const ws_builder *builder, ws_lattice nodes,
                                      ws_medium_patch *patch, double *values) {
  const bool spreads =
      ws_smoothing_reach(builder->spec, 0) + ws_smoothing_reach(builder->spec, 1) > 0;
  painter self = {builder, nodes, .values = values};
  if (builder->model->has_obstacles && spreads) self.for_mirrors = patch;
  paint(&self);
  free(self.mirrors.nodes);
  return !self.is_out_of_memory;
}
