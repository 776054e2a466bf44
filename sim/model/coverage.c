// A box is cut into strips at each height where an outline turns, enters or leaves. A few lines
// along x stand for each strip, and on a line the crossings of the outlines are exact.
#include "sim/model/coverage.h"

#include "sim/model/shapes.h"

enum {
  MOST_STRIPS = 1024,  // of a box with one shape; with more it has fewer, down to the next
  FEWEST_STRIPS = 4,
  MOST_CROSSINGS = 128,  // of a line; one with more is sampled at so many points:
  CROWDED_SAMPLES = 16,
};

static double middle_of(ws_interval interval) {
  return 0.5 * (interval.low + interval.high);
}

static const ws_outline *outline_at(const ws_shape_stack *stack, int depth) {
  return &stack->outlines->at[stack->above[depth]];
}

// Past the last node of a periodic axis, a shape that wraps continues as it is at that node.
static ws_box as_seen_by(const ws_builder *builder, const ws_outline *outline, ws_box box) {
  for (int a = 0; a < 2; a++) {
    if (!outline->wraps[a]) continue;
    const double last = (builder->size[a] - 1.0 - 2.0 * WS_SNAP) * builder->spacing[a];
    box.along[a] = (ws_interval){WS_MIN(box.along[a].low, last), WS_MIN(box.along[a].high, last)};
  }
  return box;
}

// ---- Lines along x

typedef struct {
  double x;
  int depth;  // of the shape in its stack
} crossing;

typedef struct {
  ws_box extent;  // of no height
  int depth;      // of the shape that is being traced
  bool starts_inside;
  int count;  // may be more than fit
  crossing at[MOST_CROSSINGS];
} scanline;

static void add_crossing(scanline *line, double x) {
  if (x <= line->extent.along[0].low) {
    line->starts_inside = !line->starts_inside;
  } else if (x < line->extent.along[0].high && line->count++ < MOST_CROSSINGS) {
    int place = line->count - 1;
    for (; place > 0 && line->at[place - 1].x > x; place--) line->at[place] = line->at[place - 1];
    line->at[place] = (crossing){x, line->depth};
  }
}

static void cross_edge(ws_point from, ws_point to, void *context) {
  scanline *line = context;
  const double y = line->extent.along[1].low;
  if ((from.y > y) != (to.y > y)) add_crossing(line, ws_crossing(from, to, 0, y));
}

// Adds the outline's crossings, and returns whether the line starts inside it.
static bool trace(const ws_outline *outline, ws_box extent, scanline *line) {
  const double y = extent.along[1].low;
  if (y < outline->bounds.along[1].low || y >= outline->bounds.along[1].high) return false;
  line->extent = extent;
  line->starts_inside = false;
  if (outline->kind == WS_SHAPE_POLYGON) {
    ws_each_edge(outline, &extent, cross_edge, line);
    return line->starts_inside;
  }
  ws_interval inside = outline->bounds.along[0];
  if (outline->kind == WS_SHAPE_CIRCLE) {
    const ws_point center = outline->shape->center;
    const double half = ws_half_chord(outline->shape->radius, y - center.y);
    inside = (ws_interval){center.x - half, center.x + half};
  }
  add_crossing(line, inside.low);
  add_crossing(line, inside.high);
  return line->starts_inside;
}

static bool contains(const ws_outline *outline, double x, double y) {
  scanline line;
  line.count = 0;
  return trace(outline, (ws_box){{{x, x}, {y, y}}}, &line);
}

// ---- Stacks

typedef enum { MISSES, COVERS, CUTS } relation;

static relation relate_mask(const ws_builder *builder, const ws_spec_shape *mask, ws_rect nodes) {
  const int y = nodes.y % builder->size[1];
  int covered = 0;
  for (int x = nodes.x; x < nodes.x + nodes.width; x++) {
    covered += ws_mask_covers(builder, mask, x % builder->size[0], y);
  }
  return covered == 0 ? MISSES : covered == nodes.width ? COVERS : CUTS;
}

static relation relate_rectangle(const ws_box *rectangle, const ws_box *box) {
  for (int a = 0; a < 2; a++) {
    const ws_interval sides = rectangle->along[a];
    if (sides.low > box->along[a].low || sides.high < box->along[a].high) return CUTS;
  }
  return COVERS;
}

static relation relate_circle(const ws_spec_shape *circle, const ws_box *box) {
  double nearest = 0.0, farthest = 0.0;
  for (int a = 0; a < 2; a++) {
    const double before = box->along[a].low - ws_coordinate(circle->center, a);
    const double after = ws_coordinate(circle->center, a) - box->along[a].high;
    const double near = WS_MAX(WS_MAX(before, after), 0.0), far = WS_MIN(before, after);
    nearest += near * near;
    farthest += far * far;
  }
  return sqrt(nearest) >= circle->radius    ? MISSES
         : sqrt(farthest) <= circle->radius ? COVERS
                                            : CUTS;
}

typedef struct {
  const ws_box *box;
  bool is_met;
} edge_search;

static void meet_edge(ws_point from, ws_point to, void *context) {
  edge_search *search = context;
  if (search->is_met) return;
  const ws_interval part = ws_part_within(search->box, from, to);
  search->is_met = part.low <= part.high;
}

static relation relate_polygon(const ws_outline *polygon, const ws_box *box) {
  edge_search search = {box, false};
  ws_each_edge(polygon, box, meet_edge, &search);
  if (search.is_met) return CUTS;
  return contains(polygon, middle_of(box->along[0]), middle_of(box->along[1])) ? COVERS : MISSES;
}

static relation relate(const ws_builder *builder, const ws_outline *outline, const ws_box *box,
                       ws_rect nodes) {
  const ws_box seen = as_seen_by(builder, outline, *box);
  if (!ws_boxes_overlap(&outline->bounds, &seen)) return MISSES;
  switch (outline->kind) {
  case WS_SHAPE_MASK:
    return relate_mask(builder, outline->shape, nodes);
  case WS_SHAPE_CIRCLE:
    return relate_circle(outline->shape, &seen);
  case WS_SHAPE_POLYGON:
    return relate_polygon(outline, &seen);
  default:
    return relate_rectangle(&outline->bounds, &seen);
  }
}

ws_shape_stack ws_stack_within(const ws_shape_stack *outer, const ws_box *box, ws_rect nodes,
                               int16_t *room) {
  ws_shape_stack inner = {outer->builder, outer->outlines, outer->base, 0, room};
  for (int depth = 0; depth < outer->count; depth++) {
    const relation found = relate(outer->builder, outline_at(outer, depth), box, nodes);
    if (found == CUTS) room[inner.count++] = outer->above[depth];
    if (found != COVERS) continue;
    inner.base = outer->above[depth];
    break;
  }
  return inner;
}

// ---- Spans

typedef struct {
  const ws_shape_stack *stack;
  ws_span_visitor *visit;
  void *context;
} span_walk;

static int top_shape(const ws_shape_stack *stack, const bool *is_inside) {
  const bool *top = memchr(is_inside, true, (size_t)stack->count);
  return top ? stack->above[top - is_inside] : stack->base;
}

static void trace_stack(const ws_shape_stack *stack, ws_box extent, scanline *line,
                        bool *is_inside) {
  line->count = 0;
  for (line->depth = 0; line->depth < stack->count; line->depth++) {
    const ws_outline *outline = outline_at(stack, line->depth);
    is_inside[line->depth] = trace(outline, as_seen_by(stack->builder, outline, extent), line);
  }
}

static void sample_line(const span_walk *walk, ws_interval x, double y, double height) {
  const ws_shape_stack *stack = walk->stack;
  const double step = (x.high - x.low) / CROWDED_SAMPLES;
  for (int sample = 0; sample < CROWDED_SAMPLES; sample++) {
    const ws_interval span = {x.low + sample * step, x.low + (sample + 1) * step};
    const ws_box point = {{{middle_of(span), middle_of(span)}, {y, y}}};
    int shape = stack->base;
    for (int depth = 0; depth < stack->count && shape == stack->base; depth++) {
      const ws_outline *outline = outline_at(stack, depth);
      const ws_box seen = as_seen_by(stack->builder, outline, point);
      if (contains(outline, seen.along[0].low, seen.along[1].low)) shape = stack->above[depth];
    }
    walk->visit(shape, span, y, height, walk->context);
  }
}

static void walk_line(const span_walk *walk, ws_interval x, double y, double height) {
  scanline line;
  bool is_inside[WS_MAX_SHAPES];
  trace_stack(walk->stack, (ws_box){{x, {y, y}}}, &line, is_inside);
  if (line.count > MOST_CROSSINGS) {
    sample_line(walk, x, y, height);
    return;
  }
  for (int c = 0; c <= line.count; c++) {
    const ws_interval span = {c > 0 ? line.at[c - 1].x : x.low,
                              c < line.count ? line.at[c].x : x.high};
    if (span.high > span.low) {
      walk->visit(top_shape(walk->stack, is_inside), span, y, height, walk->context);
    }
    if (c < line.count) is_inside[line.at[c].depth] = !is_inside[line.at[c].depth];
  }
}

// Finds the height nearest to a strip's middle at which an outline turns, enters or leaves it.
typedef struct {
  ws_interval strip;
  ws_box seen;  // by the outline
  double best;  // INFINITY for none
} cut_search;

static void offer_cut(cut_search *search, double y) {
  const double middle = middle_of(search->strip);
  if (y <= search->strip.low || y >= search->strip.high) return;
  if (fabs(y - middle) < fabs(search->best - middle)) search->best = y;
}

// It takes the ends from the edge's whole run across the box, so that every strip finds the same.
static void offer_edge(ws_point from, ws_point to, void *context) {
  cut_search *search = context;
  const ws_box column = {{search->seen.along[0], {-INFINITY, INFINITY}}};
  const ws_interval part = ws_part_within(&column, from, to);
  if (part.low > part.high) return;
  offer_cut(search, from.y + part.low * (to.y - from.y));
  offer_cut(search, part.high == 1.0 ? to.y : from.y + part.high * (to.y - from.y));
}

// Strips get thinner toward the top and the bottom, where the chord grows as a square root.
static void offer_circle(cut_search *search, ws_point center, double radius) {
  const double heights[] = {ws_half_chord(radius, search->seen.along[0].low - center.x),
                            ws_half_chord(radius, search->seen.along[0].high - center.x),
                            0.75 * radius,
                            0.9375 * radius,
                            0.984375 * radius,
                            radius};
  for (size_t h = 0; h < WS_COUNT(heights); h++) {
    offer_cut(search, center.y - heights[h]);
    offer_cut(search, center.y + heights[h]);
  }
}

static double find_cut(const ws_shape_stack *stack, const ws_box *strip) {
  cut_search search = {.strip = strip->along[1], .best = INFINITY};
  for (int depth = 0; depth < stack->count; depth++) {
    const ws_outline *outline = outline_at(stack, depth);
    search.seen = as_seen_by(stack->builder, outline, *strip);
    if (outline->kind == WS_SHAPE_POLYGON) {
      ws_each_edge(outline, &search.seen, offer_edge, &search);
    } else if (outline->kind == WS_SHAPE_CIRCLE) {
      offer_circle(&search, outline->shape->center, outline->shape->radius);
    } else {
      offer_cut(&search, outline->bounds.along[1].low);
      offer_cut(&search, outline->bounds.along[1].high);
    }
  }
  return search.best;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of MOST_STRIPS
static void walk_strip(const span_walk *walk, ws_interval x, ws_interval y, int most_strips) {
  const double cut = most_strips > 1 ? find_cut(walk->stack, &(ws_box){{x, y}}) : INFINITY;
  if (isfinite(cut)) {
    walk_strip(walk, x, (ws_interval){y.low, cut}, most_strips / 2);
    walk_strip(walk, x, (ws_interval){cut, y.high}, most_strips / 2);
    return;
  }
  const double height = y.high - y.low;
  for (int g = 0; g < WS_GAUSS_POINTS; g++) {
    walk_line(walk, x, middle_of(y) + ws_gauss_point[g] * height, ws_gauss_weight[g] * height);
  }
}

void ws_each_span(const ws_shape_stack *stack, const ws_box *box, ws_span_visitor *visit,
                  void *context) {
  const int most_strips = WS_MAX(MOST_STRIPS / WS_MAX(stack->count, 1), FEWEST_STRIPS);
  walk_strip(&(span_walk){stack, visit, context}, box->along[0], box->along[1], most_strips);
}
