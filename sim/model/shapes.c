#include "sim/model/shapes.h"

#include "sim/model/outline.h"

enum { INSIDE = 1, ON_OUTLINE = 2 };

// The nodes of a patch.
typedef struct {
  const ws_builder *builder;
  const ws_line *line;
  double slack;  // in metres
  uint8_t *covered;
} node_block;

static double y_of(const node_block *nodes, int j) {
  return nodes->line[1].node[j] * nodes->builder->spacing[1];
}

static uint8_t *row_of(const node_block *nodes, int j) {
  return nodes->covered + (ptrdiff_t)j * nodes->line[0].count;
}

static bool row_is_within(const node_block *nodes, int j, ws_interval span) {
  return y_of(nodes, j) >= span.low - nodes->slack && y_of(nodes, j) <= span.high + nodes->slack;
}

static void cover_span(const node_block *nodes, int j, ws_interval span, uint8_t flag) {
  const double dx = nodes->builder->spacing[0];
  const double first = (span.low - nodes->slack) / dx, last = (span.high + nodes->slack) / dx;
  const ws_line *line = &nodes->line[0];
  uint8_t *row = row_of(nodes, j);
  for (int i = 0; i < line->count; i++) {
    if (line->node[i] >= first && line->node[i] <= last) row[i] |= flag;
  }
}

static void cover_rectangle(const node_block *nodes, const ws_box *box) {
  for (int j = 0; j < nodes->line[1].count; j++) {
    if (row_is_within(nodes, j, box->along[1])) cover_span(nodes, j, box->along[0], INSIDE);
  }
}

static void cover_circle(const node_block *nodes, ws_point center, double radius) {
  for (int j = 0; j < nodes->line[1].count; j++) {
    const double away = fabs(y_of(nodes, j) - center.y);
    if (away > radius + nodes->slack) continue;
    const double half = ws_half_chord(radius, away);
    cover_span(nodes, j, (ws_interval){center.x - half, center.x + half}, INSIDE);
  }
}

// By the even-odd rule, an edge turns the nodes on its left from outside to inside, or back.
static void cover_edge(ws_point from, ws_point to, void *context) {
  const node_block *nodes = context;
  const ws_line *line = &nodes->line[0];
  for (int j = 0; j < nodes->line[1].count; j++) {
    if (!row_is_within(nodes, j, ws_between(from.y, to.y))) continue;
    const double y = y_of(nodes, j), x = from.y == to.y ? from.x : ws_crossing(from, to, 0, y);
    const bool is_level = fabs(to.y - from.y) <= nodes->slack;
    cover_span(nodes, j, is_level ? ws_between(from.x, to.x) : ws_between(x, x), ON_OUTLINE);
    if ((from.y > y) == (to.y > y)) continue;
    const double node = x / nodes->builder->spacing[0];
    uint8_t *row = row_of(nodes, j);
    for (int i = 0; i < line->count; i++) row[i] ^= line->node[i] < node ? INSIDE : 0;
  }
}

static void cover_mask(const node_block *nodes, const ws_spec_shape *shape) {
  for (int j = 0; j < nodes->line[1].count; j++) {
    uint8_t *row = row_of(nodes, j);
    for (int i = 0; i < nodes->line[0].count; i++) {
      row[i] =
          ws_mask_covers(nodes->builder, shape, nodes->line[0].node[i], nodes->line[1].node[j]);
    }
  }
}

ws_box ws_surroundings(const ws_builder *builder, const ws_line *line) {
  ws_box box;
  for (int axis = 0; axis < 2; axis++) {
    int low = INT32_MAX, high = 0;
    for (int i = 0; i < line[axis].count; i++) {
      low = WS_MIN(low, line[axis].node[i]);
      high = WS_MAX(high, line[axis].node[i]);
    }
    // Half of the cell of a periodic axis's first node lies past the last node.
    if (low == 0 && builder->axis[axis].edge[0] == WS_EDGE_PERIODIC) high = builder->size[axis];
    box.along[axis] =
        ws_between((low - 1) * builder->spacing[axis], (high + 1) * builder->spacing[axis]);
  }
  return box;
}

bool ws_shape_cover(const ws_builder *builder, const ws_outline *outline, const ws_line *line,
                    uint8_t *covered) {
  const ws_spec_shape *shape = outline->shape;
  const int cells = line[0].count * line[1].count;
  memset(covered, 0, (size_t)cells);
  node_block nodes = {builder, line, ws_outline_slack(builder), covered};
  if (outline->kind == WS_SHAPE_RECTANGLE) cover_rectangle(&nodes, &outline->bounds);
  if (outline->kind == WS_SHAPE_CIRCLE) cover_circle(&nodes, shape->center, shape->radius);
  if (outline->kind == WS_SHAPE_MASK) cover_mask(&nodes, shape);
  if (outline->kind == WS_SHAPE_POLYGON) {
    const ws_box window = ws_surroundings(builder, line);
    ws_each_edge(outline, &window, cover_edge, &nodes);
    for (int cell = 0; cell < cells; cell++) covered[cell] = covered[cell] != 0;
  }
  return memchr(covered, 1, (size_t)cells) != NULL;
}
