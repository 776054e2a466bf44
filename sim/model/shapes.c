#include "sim/model/shapes.h"

// One row of a patch, in metres.
typedef struct {
  const ws_line *line;
  int node_y;
  double dx, y, slack;
  const ws_array *mask;
  uint8_t *covered;
} patch_row;

static void cover_span(const patch_row *row, double from, double to) {
  const double first = (from - row->slack) / row->dx, last = (to + row->slack) / row->dx;
  for (int i = 0; i < row->line->count; i++) {
    row->covered[i] |= row->line->node[i] >= first && row->line->node[i] <= last;
  }
}

static bool row_is_within(const patch_row *row, double top, double bottom) {
  return row->y >= top - row->slack && row->y <= bottom + row->slack;
}

static void cover_layer(const ws_spec_shape *shape, const patch_row *row) {
  memset(row->covered, row_is_within(row, shape->top, shape->bottom), (size_t)row->line->count);
}

static void cover_rectangle(const ws_spec_shape *shape, const patch_row *row) {
  if (row_is_within(row, shape->from.y, shape->to.y)) cover_span(row, shape->from.x, shape->to.x);
}

static void cover_circle(const ws_spec_shape *shape, const patch_row *row) {
  const double away = fabs(row->y - shape->center.y);
  if (away > shape->radius + row->slack) return;
  const double half = sqrt(WS_MAX(0.0, (shape->radius - away) * (shape->radius + away)));
  cover_span(row, shape->center.x - half, shape->center.x + half);
}

static double crossing(ws_point from, ws_point to, double y) {
  const double along = (y - from.y) / (to.y - from.y);
  return from.x + (to.x - from.x) * WS_MIN(WS_MAX(along, 0.0), 1.0);
}

// The inside by the even-odd rule, and then the outline.
static void cover_polygon(const ws_spec_shape *shape, const patch_row *row) {
  const ws_points corners = shape->points;
  for (int64_t c = 0, before = corners.count - 1; c < corners.count; before = c++) {
    const ws_point from = corners.at[before], to = corners.at[c];
    if ((from.y > row->y) == (to.y > row->y)) continue;
    const double node = crossing(from, to, row->y) / row->dx;
    for (int i = 0; i < row->line->count; i++) row->covered[i] ^= row->line->node[i] < node;
  }
  for (int64_t c = 0, before = corners.count - 1; c < corners.count; before = c++) {
    const ws_point from = corners.at[before], to = corners.at[c];
    if (!row_is_within(row, WS_MIN(from.y, to.y), WS_MAX(from.y, to.y))) continue;
    if (fabs(to.y - from.y) <= row->slack) {
      cover_span(row, WS_MIN(from.x, to.x), WS_MAX(from.x, to.x));
    } else {
      cover_span(row, crossing(from, to, row->y), crossing(from, to, row->y));
    }
  }
}

static void cover_mask(const ws_spec_shape *shape, const patch_row *row) {
  const int64_t start = ws_array_row_start(row->mask, row->node_y);
  for (int i = 0; i < row->line->count; i++) {
    row->covered[i] = (ws_array_get(row->mask, start + row->line->node[i]) != 0.0) != shape->invert;
  }
}

// A quick test that a circle or rectangle covers none of the nodes, for media with many small ones.
static bool is_far(const ws_builder *builder, const ws_spec_shape *shape, const ws_line *lines) {
  if (shape->kind != WS_SHAPE_CIRCLE && shape->kind != WS_SHAPE_RECTANGLE) return false;
  const bool round = shape->kind == WS_SHAPE_CIRCLE;
  const ws_point from = round ? shape->center : shape->from, to = round ? shape->center : shape->to;
  const ws_interval span[2] = {{from.x, to.x}, {from.y, to.y}};
  for (int axis = 0; axis < 2; axis++) {
    const double spacing = builder->spacing[axis], reach = (round ? shape->radius : 0.0) + spacing;
    const double first = (span[axis].low - reach) / spacing;
    const double last = (span[axis].high + reach) / spacing;
    const ws_line *line = &lines[axis];
    bool near = false;
    for (int i = 0; i < line->count; i++) near |= line->node[i] >= first && line->node[i] <= last;
    if (!near) return true;
  }
  return false;
}

bool ws_shape_cover(const ws_builder *builder, const ws_spec_shape *shape, const ws_line *line,
                    uint8_t *covered) {
  static void (*const cover[])(const ws_spec_shape *, const patch_row *) = {
      [WS_SHAPE_LAYER] = cover_layer,   [WS_SHAPE_RECTANGLE] = cover_rectangle,
      [WS_SHAPE_CIRCLE] = cover_circle, [WS_SHAPE_POLYGON] = cover_polygon,
      [WS_SHAPE_MASK] = cover_mask,
  };
  if (is_far(builder, shape, line)) return false;
  const size_t cells = (size_t)line[0].count * line[1].count;
  memset(covered, 0, cells);
  patch_row row = {
      .line = &line[0],
      .dx = builder->spacing[0],
      .slack = WS_SNAP * WS_MIN(builder->spacing[0], builder->spacing[1]),
      .mask = shape->kind == WS_SHAPE_MASK ? builder->spec->arrays[shape->array].values : NULL,
      .covered = covered,
  };
  for (int j = 0; j < line[1].count; j++, row.covered += row.line->count) {
    row.node_y = line[1].node[j];
    row.y = row.node_y * builder->spacing[1];
    cover[shape->kind](shape, &row);
  }
  return memchr(covered, 1, cells) != NULL;
}
