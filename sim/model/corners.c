#include "sim/model/corners.h"

#include "sim/model/cut_cell.h"
#include "sim/model/polygon.h"
#include "sim/model/ray_cast.h"

#define MARGIN 1e-3  // cells from an outline, at which what lies beside it is looked up

typedef struct {
  ws_caster caster;
  const ws_scene *scenes;
  int scene_count;
  double spacing;
  int last_shape;  // that was asked whether it shades a receiver
  bool last_shades;
  ws_all_corners found;
} finder;

// ---- One corner

// A point within a few cells of the shape counts as in its shade.
static bool shades_a_receiver(finder *self, int shape) {
  if (shape == self->last_shape) return self->last_shades;
  const ws_box box =
      ws_widened(self->caster.builder->outlines->at[shape].bounds, 3.0 * self->spacing);
  self->last_shape = shape;
  self->last_shades = false;
  for (const ws_scene *scene = self->scenes; scene < self->scenes + self->scene_count; scene++) {
    for (int pair = 0; pair < scene->emitter_count * scene->listener_count; pair++) {
      const ws_interval part =
          ws_part_within(&box, scene->emitter[pair / scene->listener_count].center,
                         scene->listener[pair % scene->listener_count]);
      self->last_shades |= part.low <= part.high;
    }
  }
  return self->last_shades;
}

// What juts out lies between the two sides, which are unit vectors.
typedef struct {
  ws_point at, side[2];
} corner;

// A bend of under 45 degrees is no corner.
static bool counts(const ws_builder *builder, corner one) {
  for (int axis = 0; axis < 2; axis++) {
    const double node = ws_coordinate(one.at, axis) / builder->spacing[axis];
    if (!(node > 0.0 && node < builder->size[axis] - 1)) return false;
  }
  return -ws_dot(one.side[0], one.side[1]) <= fabs(ws_cross(one.side[0], one.side[1]));
}

// Of what juts out, and of the fluid between that and the next obstacle.
typedef struct {
  double thickness, gap;
} widths;

static void add_corner(finder *self, corner one, ws_obstacle kind, int shape, widths measured) {
  const double cosine = ws_dot(one.side[0], one.side[1]);
  const double sine = fabs(ws_cross(one.side[0], one.side[1]));
  ws_corners *all = &self->found.of[kind][shades_a_receiver(self, shape)];
  if (!all->exist) *all = (ws_corners){true, INFINITY, INFINITY, 1.0};
  all->thickness = WS_MIN(all->thickness, measured.thickness);
  all->gap = WS_MIN(all->gap, measured.gap);
  if (sine < cosine) all->wedge = WS_MIN(all->wedge, sine / cosine);
}

// To the fluid around it, a much heavier one is rigid and a much lighter one is free.
static ws_obstacle acts_as(const ws_segment *part, const ws_segment *around) {
  if (around->obstacle) return WS_OBSTACLE_NONE;
  if (part->obstacle) return part->obstacle;
  const double ratio = part->property[WS_DENSITY] / around->property[WS_DENSITY];
  if (ws_contrast_share(WS_MAX(ratio, 1.0 / ratio)) == 0.0) return WS_OBSTACLE_NONE;
  return ratio > 1.0 ? WS_OBSTACLE_RIGID : WS_OBSTACLE_FREE;
}

// How far a line stays within what juts out, or else out of it, up to a length that counts as wide.
static double width_along(finder *self, ws_point from, ws_point direction, const ws_segment *around,
                          bool within) {
  const double wide = 8.0 * self->spacing;
  for (double width = 0.0; self->caster.work > 0;) {
    const ws_point at = ws_point_along(from, direction, width);
    const ws_segment part = ws_cast(&self->caster, at, direction, wide - width);
    if (!acts_as(&part, around) == within) return width;
    if (part.crossed == WS_BACKGROUND) break;
    width += part.length;
  }
  return wide;
}

// Along each side, and along its continuation past the corner. A gap of 0 means that something
// adjoins the corner.
static widths widths_at(finder *self, corner one, const ws_segment *around) {
  const double margin = MARGIN * self->spacing;
  widths least = {INFINITY, INFINITY};
  for (int s = 0; s < 2; s++) {
    const ws_point beside = ws_point_along(one.at, one.side[!s], margin);
    const ws_point away = {-one.side[s].x, -one.side[s].y};
    const double thickness = width_along(self, ws_point_along(beside, one.side[s], 0.01 * margin),
                                         one.side[s], around, true);
    const double gap = width_along(self, ws_point_along(beside, away, margin), away, around, false);
    least = (widths){WS_MIN(least.thickness, thickness), WS_MIN(least.gap, gap)};
  }
  return least;
}

// ---- The corners of one outline

static ws_segment look_at(finder *self, ws_point point) {
  return ws_cast(&self->caster, point, (ws_point){1.0, 0.0}, 0.0);
}

static void add_vertex(finder *self, int shape, corner one, double shorter_side) {
  const double margin = MARGIN * self->spacing;
  const ws_point inward = ws_point_sum(one.side[0], one.side[1]);
  const ws_segment jut =
      look_at(self, ws_point_along(one.at, inward, WS_MIN(margin, 0.25 * shorter_side)));
  const ws_segment around = look_at(self, ws_point_along(one.at, inward, -margin));
  const ws_obstacle kind = acts_as(&jut, &around);
  if (!kind) return;
  widths measured = widths_at(self, one, &around);
  if (measured.gap == 0.0) return;
  if (!jut.obstacle) measured.gap = INFINITY;
  self->found.has_light_corner |= !jut.obstacle && kind == WS_OBSTACLE_FREE;
  add_corner(self, one, kind, jut.obstacle ? jut.shape : shape, measured);
}

// When the work has run out, every vertex is taken to jut out. Free corners are the worse kind.
static void assume_vertex(finder *self, int shape, corner one, double shorter_side) {
  const ws_obstacle own = self->caster.builder->spec->medium.shapes[shape].obstacle;
  add_corner(self, one, own ? own : WS_OBSTACLE_FREE, shape, (widths){shorter_side, INFINITY});
}

// ---- Corners where two outlines meet

// An edge of a fluid carves a corner out of the obstacle that it meets. Where a free edge meets a
// rigid one, the field is that around a free corner of twice the angle.
static void add_junction(finder *self, corner one, ws_obstacle edge, const ws_segment *met,
                         const ws_segment *fluid) {
  const double cosine = ws_dot(one.side[0], one.side[1]);
  if (edge) {
    if (edge == met->obstacle || cosine <= 0.0) return;
    one.side[1] =
        ws_point_along((ws_point){-one.side[0].x, -one.side[0].y}, one.side[1], 2.0 * cosine);
  }
  if (!counts(self->caster.builder, one)) return;
  const widths measured = edge ? (widths){INFINITY, INFINITY} : widths_at(self, one, fluid);
  if (measured.gap > 0.0)
    add_corner(self, one, edge ? WS_OBSTACLE_FREE : met->obstacle, met->shape, measured);
}

// Follows an edge a little to its right if `turning` is 1, or else to its left, and past its ends.
// So a door that is flush with its wall counts, and an edge that only ends on an obstacle does not.
// It meets only the first `among` shapes.
static void follow_edge(finder *self, ws_obstacle kind, ws_point from, ws_point to, double turning,
                        int among) {
  const int all = self->caster.shapes;
  self->caster.shapes = among;
  const double margin = MARGIN * self->spacing;
  const double whole = ws_distance(from, to) + 2.0 * margin;
  const ws_point ahead = ws_direction(from, to), back = {-ahead.x, -ahead.y};
  const ws_point outward = {turning * ahead.y, -turning * ahead.x};
  ws_point at = ws_point_along(ws_point_along(from, back, margin), outward, margin);
  ws_segment before = ws_cast(&self->caster, at, ahead, whole);
  for (double done = 0.0; before.crossed != WS_BACKGROUND && self->caster.work > 0;) {
    done += before.length;
    at = ws_point_along(at, ahead, before.length);
    const ws_segment after = ws_cast(&self->caster, at, ahead, whole - done);
    const bool enters = after.obstacle != WS_OBSTACLE_NONE;
    if (enters == !before.obstacle && (enters ? whole - done : done) > 2.0 * margin) {
      const double sign = copysign(1.0, ws_cross(before.normal, outward));
      const ws_point other = {-sign * before.normal.y, sign * before.normal.x};
      const ws_point on_edge = ws_point_along(at, other, -margin / ws_dot(other, outward));
      const corner one = {kind ? at : on_edge, {enters ? ahead : back, other}};
      self->caster.shapes = all;
      add_junction(self, one, kind, enters ? &after : &before, enters ? &before : &after);
      self->caster.shapes = among;
    }
    before = after;
  }
  self->caster.shapes = all;
}

// ---- Shapes and sides

// As far as it is near the grid.
static void follow_shape_edge(finder *self, int shape, ws_point from, ws_point to, double turning) {
  const ws_builder *builder = self->caster.builder;
  const ws_box grid = {{{0.0, ws_extent(builder, 0)}, {0.0, ws_extent(builder, 1)}}};
  const ws_box near = ws_widened(grid, self->spacing);
  const ws_interval part = ws_part_within(&near, from, to);
  const ws_point way = ws_point_along(to, from, -1.0);
  const ws_point first = ws_point_along(from, way, part.low),
                 last = ws_point_along(from, way, part.high);
  if (!(part.low < part.high) || ws_squared_distance(first, last) == 0.0) return;
  follow_edge(self, builder->spec->medium.shapes[shape].obstacle, first, last, turning, shape);
}

static void add_shape(finder *self, int index) {
  const ws_builder *builder = self->caster.builder;
  const ws_outline *outline = &builder->outlines->at[index];
  const ws_obstacle kind = outline->shape->obstacle;
  const bool meets = (outline->follows[WS_OBSTACLE_RIGID] && kind != WS_OBSTACLE_RIGID) ||
                     (outline->follows[WS_OBSTACLE_FREE] && kind != WS_OBSTACLE_FREE);
  const bool is_strong = ws_contrast_share(builder->density.high / builder->density.low) > 0.0;
  if (outline->kind == WS_SHAPE_MASK || !(kind || meets || is_strong)) return;
  ws_polygon shape;
  ws_make_polygon(builder, outline, &shape);
  const ws_point *at = shape.corners.at;
  const int64_t count = shape.corners.count;
  for (int64_t c = 0; c < count; c++) {
    const ws_point after = at[(c + 1) % count];
    if (ws_squared_distance(at[c], after) == 0.0) continue;
    int64_t back = c + count - 1;
    while (ws_squared_distance(at[back % count], at[c]) == 0.0) back--;
    const ws_point before = at[back % count];
    const corner one = {at[c], {ws_direction(at[c], before), ws_direction(at[c], after)}};
    const double shorter = WS_MIN(ws_distance(at[c], before), ws_distance(at[c], after));
    const bool has_work = self->caster.work > 0;
    if (counts(builder, one)) (has_work ? add_vertex : assume_vertex)(self, index, one, shorter);
    if (meets && has_work) follow_shape_edge(self, index, at[c], after, shape.turning);
  }
}

static void add_side(finder *self, int axis, int end) {
  const ws_builder *builder = self->caster.builder;
  const ws_edge edge = builder->axis[axis].edge[end];
  if (edge == WS_EDGE_PERIODIC || ws_reflectivity(builder, axis, end) == 0.0 ||
      builder->size[!axis] == 1)
    return;
  const ws_point to = {ws_extent(builder, 0) * (axis || end),
                       ws_extent(builder, 1) * (!axis || end)};
  const ws_point from = {axis ? 0.0 : to.x, axis ? to.y : 0.0};
  follow_edge(self, edge == WS_EDGE_ODD ? WS_OBSTACLE_FREE : WS_OBSTACLE_RIGID, from, to,
              axis == end ? 1.0 : -1.0, self->caster.shapes);
}

ws_all_corners ws_find_corners(const ws_builder *builder, const ws_scene *scenes, int count) {
  finder self = {ws_new_caster(builder), scenes, count,
                 WS_MIN(builder->spacing[0], builder->spacing[1]), .last_shape = WS_BACKGROUND};
  for (int side = 0; side < 4 && builder->model->has_obstacles; side++)
    add_side(&self, side / 2, side % 2);
  for (int s = 0; s < builder->spec->medium.shape_count; s++) add_shape(&self, s);
  return self.found;
}
