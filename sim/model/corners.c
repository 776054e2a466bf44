#include "sim/model/corners.h"

#include "sim/model/cut_cell.h"
#include "sim/model/ray_cast.h"

#define MARGIN 1e-3  // cells from an outline, at which what lies beside it is looked up

enum { CIRCLE_CORNERS = 128 };

typedef struct {
  ws_caster caster;
  const ws_scene *scenes;
  int scene_count;
  double spacing;
  int last_shape;  // that was asked whether it shades a receiver
  bool last_shades;
  ws_all_corners found;
} finder;

// ---- Outlines as polygons

typedef struct {
  ws_points corners;
  double turning;  // 1 if the inside is on the left of each edge, else -1
  ws_point made[CIRCLE_CORNERS];
} polygon;

// A circle of a few cells is as rough to the grid as a square.
static void make_polygon(const ws_builder *builder, const ws_outline *outline, polygon *shape) {
  shape->corners = outline->shape->points;
  shape->turning = 1.0;
  if (outline->kind == WS_SHAPE_POLYGON) {
    shape->turning = copysign(1.0, ws_signed_area(shape->corners));
    return;
  }
  const bool is_round = outline->kind == WS_SHAPE_CIRCLE;
  const bool is_smooth = is_round && outline->shape->radius > 3.0 * builder->spacing[0];
  shape->corners = (ws_points){.count = is_smooth ? CIRCLE_CORNERS : 4, .at = shape->made};
  const ws_interval x = outline->bounds.along[0], y = outline->bounds.along[1];
  const double far = ws_extent(builder, 0) + ws_extent(builder, 1);  // a layer is endless
  for (int c = 0; c < shape->corners.count; c++) {
    ws_point unit;
    ws_turn((double)c / (double)shape->corners.count, &unit.x, &unit.y);
    shape->made[c] = is_round ? ws_point_along(outline->shape->center, unit, outline->shape->radius)
                              : (ws_point){c % 3 ? WS_MIN(x.high, far) : WS_MAX(x.low, -far),
                                           c / 2 ? WS_MIN(y.high, far) : WS_MAX(y.low, -far)};
  }
}

// ---- One corner

static bool crosses(const ws_box *box, ws_point from, ws_point to) {
  ws_interval part = {0.0, 1.0};  // of the way
  for (int axis = 0; axis < 2; axis++) {
    const double start = ws_coordinate(from, axis), way = ws_coordinate(to, axis) - start;
    const ws_interval sides = box->along[axis];
    if (way == 0.0 && !ws_overlap(sides, (ws_interval){start, start})) return false;
    if (way == 0.0) continue;
    const ws_interval inside = ws_between((sides.low - start) / way, (sides.high - start) / way);
    part = (ws_interval){WS_MAX(part.low, inside.low), WS_MIN(part.high, inside.high)};
  }
  return part.low <= part.high;
}

// A point within a few cells of the shape counts as in its shade.
static bool shades_a_receiver(finder *self, int shape) {
  if (shape == self->last_shape) return self->last_shades;
  const ws_box box =
      ws_widened(self->caster.builder->outlines->at[shape].bounds, 3.0 * self->spacing);
  self->last_shape = shape;
  self->last_shades = false;
  for (const ws_scene *scene = self->scenes; scene < self->scenes + self->scene_count; scene++) {
    for (int r = 0; r < scene->listener_count; r++) {
      self->last_shades |= crosses(&box, scene->emitter[0].center, scene->listener[r]);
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

static void add_corner(finder *self, corner one, ws_obstacle kind, int shape, double thickness) {
  const double cosine = ws_dot(one.side[0], one.side[1]);
  const double sine = fabs(ws_cross(one.side[0], one.side[1]));
  const double wedge = sine < cosine ? sine / cosine : 1.0;
  ws_corners *all = &self->found.of[kind][shades_a_receiver(self, shape)];
  *all = (ws_corners){true, all->exist ? WS_MIN(all->thickness, thickness) : thickness,
                      all->exist ? WS_MIN(all->wedge, wedge) : wedge};
}

// To the fluid around it, a much heavier one is rigid and a much lighter one is free.
static ws_obstacle acts_as(const ws_segment *part, const ws_segment *around) {
  if (around->obstacle) return WS_OBSTACLE_NONE;
  if (part->obstacle) return part->obstacle;
  const double ratio = part->property[WS_DENSITY] / around->property[WS_DENSITY];
  if (ws_contrast_share(WS_MAX(ratio, 1.0 / ratio)) == 0.0) return WS_OBSTACLE_NONE;
  return ratio > 1.0 ? WS_OBSTACLE_RIGID : WS_OBSTACLE_FREE;
}

// How far a line stays within what juts out, up to a depth at which that counts as thick.
static double depth_along(finder *self, ws_point from, ws_point direction,
                          const ws_segment *around) {
  const double thick = 8.0 * self->spacing;
  for (double depth = 0.0; self->caster.work > 0;) {
    const ws_point at = ws_point_along(from, direction, depth);
    const ws_segment part = ws_cast(&self->caster, at, direction, thick - depth);
    if (!acts_as(&part, around)) return depth;
    if (part.crossed == WS_BACKGROUND) break;
    depth += part.length;
  }
  return thick;
}

static double thickness_at(finder *self, corner one, const ws_segment *around) {
  double thickness = INFINITY;
  for (int s = 0; s < 2; s++) {
    const ws_point inside = ws_point_along(one.at, one.side[!s], MARGIN * self->spacing);
    thickness = WS_MIN(thickness, depth_along(self, inside, one.side[s], around));
  }
  return thickness;
}

// ---- The corners of one outline

static void add_vertex(finder *self, int shape, ws_point before, ws_point at, ws_point after) {
  const corner one = {at, {ws_direction(at, before), ws_direction(at, after)}};
  if (!counts(self->caster.builder, one)) return;
  const double shorter =
      sqrt(WS_MIN(ws_squared_distance(at, before), ws_squared_distance(at, after)));
  const double away = WS_MIN(MARGIN * self->spacing, 0.25 * shorter);
  const ws_point inward = ws_point_sum(one.side[0], one.side[1]);
  const ws_segment jut = ws_cast(&self->caster, ws_point_along(at, inward, away), one.side[0], 0.0);
  const ws_segment around =
      ws_cast(&self->caster, ws_point_along(at, inward, -MARGIN * self->spacing), one.side[0], 0.0);
  const ws_obstacle kind = acts_as(&jut, &around);
  if (!kind) return;
  add_corner(self, one, kind, jut.obstacle ? jut.shape : shape, thickness_at(self, one, &around));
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
  add_corner(self, one, edge ? WS_OBSTACLE_FREE : met->obstacle, met->shape,
             edge ? INFINITY : thickness_at(self, one, fluid));
}

// Follows an edge a little to its right if `turning` is 1, or else to its left, and past its ends.
// So a door that is flush with its wall counts, and an edge that only ends on an obstacle does not.
static void follow_edge(finder *self, ws_obstacle kind, ws_point from, ws_point to,
                        double turning) {
  const double margin = MARGIN * self->spacing;
  const double whole = sqrt(ws_squared_distance(from, to)) + 2.0 * margin;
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
      const corner one = {
          at, {enters ? ahead : back, {-sign * before.normal.y, sign * before.normal.x}}};
      add_junction(self, one, kind, enters ? &after : &before, enters ? &before : &after);
    }
    before = after;
  }
}

// ---- Shapes and sides

static void add_shape(finder *self, int index) {
  const ws_builder *builder = self->caster.builder;
  const ws_outline *outline = &builder->outlines->at[index];
  if (outline->kind == WS_SHAPE_MASK) return;
  polygon shape;
  make_polygon(builder, outline, &shape);
  const ws_point *at = shape.corners.at;
  const int64_t count = shape.corners.count;
  for (int64_t c = 0; c < count && self->caster.work > 0; c++) {
    const ws_point after = at[(c + 1) % count];
    if (ws_squared_distance(at[c], after) == 0.0) continue;
    int64_t before = c + count - 1;
    while (ws_squared_distance(at[before % count], at[c]) == 0.0) before--;
    add_vertex(self, index, at[before % count], at[c], after);
    if (!outline->follows_obstacle) continue;
    self->caster.shapes = index;
    follow_edge(self, outline->shape->obstacle, at[c], after, shape.turning);
    self->caster.shapes = (int)builder->spec->medium.shape_count;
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
              axis == end ? 1.0 : -1.0);
}

ws_all_corners ws_find_corners(const ws_builder *builder, const ws_scene *scenes, int count) {
  finder self = {ws_new_caster(builder), scenes, count,
                 WS_MIN(builder->spacing[0], builder->spacing[1]), .last_shape = WS_BACKGROUND};
  for (int side = 0; side < 4 && builder->model->has_obstacles; side++)
    add_side(&self, side / 2, side % 2);
  for (int s = 0; s < builder->spec->medium.shape_count; s++) add_shape(&self, s);
  return self.found;
}
