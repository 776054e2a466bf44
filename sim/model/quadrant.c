#include "sim/model/quadrant.h"

#include "sim/model/maps.h"
#include "sim/model/shapes.h"

// ---- sets of samples ----

bool ws_samples_keep(ws_samples *samples, const ws_samples *kept) {
  uint64_t left = 0;
  for (int w = 0; w < WS_SAMPLE_WORDS; w++) left |= samples->all[w] &= kept->all[w];
  return left != 0;
}

bool ws_samples_remove(ws_samples *samples, const ws_samples *removed) {
  uint64_t left = 0;
  for (int w = 0; w < WS_SAMPLE_WORDS; w++) left |= samples->all[w] &= ~removed->all[w];
  return left != 0;
}

void ws_samples_add(ws_samples *samples, const ws_samples *added) {
  for (int w = 0; w < WS_SAMPLE_WORDS; w++) samples->all[w] |= added->all[w];
}

static int count_bits(uint64_t word) {
  return word == 0 ? 0 : word == UINT64_MAX ? 64 : __builtin_popcountll(word);
}

double ws_line_share(const uint64_t line[WS_WORDS]) {
  int count = 0;
  for (int w = 0; w < WS_WORDS; w++) count += count_bits(line[w]);
  return (double)count / WS_LINE_BITS;
}

// Lines that cross an outline measure the area well, and lines that run along it do not. So each
// direction counts by the square of the number of its lines that are partly covered.
double ws_area_share(const ws_samples *samples) {
  double area[2] = {0}, crossed[2] = {0};
  for (int axis = 0; axis < 2; axis++) {
    for (int line = 0; line < WS_LINES; line++) {
      const double share = ws_line_share(samples->word[axis][line]);
      area[axis] += ws_line_weight(line) * share;
      crossed[axis] += share > 0.0 && share < 1.0;
    }
    crossed[axis] *= crossed[axis];
  }
  if (crossed[0] + crossed[1] == 0.0) return ws_line_share(samples->word[0][WS_LINES / 2]);
  return (crossed[0] * area[0] + crossed[1] * area[1]) / (crossed[0] + crossed[1]);
}

double ws_share_before(const uint64_t line[WS_WORDS]) {
  for (int w = 0; w < WS_WORDS; w++) {
    if (line[w]) return (64.0 * w + __builtin_ctzll(line[w])) / WS_LINE_BITS;
  }
  return INFINITY;
}

double ws_share_after(const uint64_t line[WS_WORDS]) {
  for (int w = 0; w < WS_WORDS; w++) {
    const uint64_t word = line[WS_WORDS - 1 - w];
    if (word) return (64.0 * w + __builtin_clzll(word)) / WS_LINE_BITS;
  }
  return INFINITY;
}

// ---- the samples that one shape covers ----

typedef struct {
  ws_ray ray[2];
  ws_box window;  // the quadrant, with room for the slack
  double slack;
  double reach[2];             // how far past its outline the shape covers samples, along each axis
  ws_samples covered, inside;  // the second by the even-odd rule
} tracing;

static double line_position(const tracing *trace, int axis, int line) {
  const ws_ray across = trace->ray[1 - axis];
  return across.origin + across.extent * ((double)line / WS_WORDS);
}

static uint64_t bits_from(int first) {
  return first <= 0 ? UINT64_MAX : first >= 64 ? 0 : UINT64_MAX << first;
}

// The bits of a line whose middles lie in `span`.
static void find_bits(ws_ray ray, ws_interval span, uint64_t bits[WS_WORDS]) {
  int first = 0, end = span.low <= ray.origin && ray.origin <= span.high ? WS_LINE_BITS : 0;
  if (ray.extent != 0.0) {
    const double scale = WS_LINE_BITS / ray.extent;
    const ws_interval at =
        ws_between((span.low - ray.origin) * scale, (span.high - ray.origin) * scale);
    first = (int)(WS_MIN(WS_MAX(at.low, 0.0), WS_LINE_BITS) + 0.5);
    end = (int)(WS_MIN(WS_MAX(at.high, 0.0), WS_LINE_BITS) + 0.5);
  }
  for (int w = 0; w < WS_WORDS; w++) bits[w] = bits_from(first - 64 * w) & ~bits_from(end - 64 * w);
}

static void cover_span(tracing *trace, int axis, int line, ws_interval span) {
  const double reach = trace->reach[axis];
  uint64_t bits[WS_WORDS];
  find_bits(trace->ray[axis], (ws_interval){span.low - reach, span.high + reach}, bits);
  for (int w = 0; w < WS_WORDS; w++) trace->covered.word[axis][line][w] |= bits[w];
}

static bool line_is_within(const tracing *trace, int axis, int line, ws_interval span) {
  const double position = line_position(trace, axis, line);
  return position >= span.low - trace->slack && position <= span.high + trace->slack;
}

static void turn_inside_out(uint64_t line[WS_WORDS], const uint64_t bits[WS_WORDS]) {
  for (int w = 0; w < WS_WORDS; w++) line[w] ^= bits[w];
}

// By the even-odd rule, an edge turns what lies before it from outside to inside, or back.
static void trace_edge_along(tracing *trace, int axis, ws_point from, ws_point to) {
  const ws_interval along = ws_between(ws_coordinate(from, axis), ws_coordinate(to, axis));
  const ws_interval across = ws_between(ws_coordinate(from, 1 - axis), ws_coordinate(to, 1 - axis));
  const ws_interval window = trace->window.along[axis];
  if (along.high < window.low || !ws_overlap(across, trace->window.along[1 - axis])) return;
  for (int line = 0; line < WS_LINES; line++) {
    if (!line_is_within(trace, axis, line, across)) continue;
    const double position = line_position(trace, axis, line);
    uint64_t before[WS_WORDS];
    memset(before, 0xff, sizeof before);
    if (along.low <= window.high) {
      const double at =
          across.low == across.high ? along.low : ws_crossing(from, to, axis, position);
      const bool is_parallel = across.high - across.low <= trace->slack;
      cover_span(trace, axis, line, is_parallel ? along : (ws_interval){at, at});
      find_bits(trace->ray[axis], (ws_interval){-INFINITY, at}, before);
    }
    if (position >= across.low && position < across.high)
      turn_inside_out(trace->inside.word[axis][line], before);
  }
}

static void trace_edge(ws_point from, ws_point to, void *trace) {
  trace_edge_along(trace, 0, from, to);
  trace_edge_along(trace, 1, from, to);
}

// Both kinds are convex, so they hold a box if they hold its corners.
static bool holds_window(const tracing *trace, const ws_outline *outline) {
  double squared = 0.0;
  for (int axis = 0; axis < 2; axis++) {
    const ws_interval window = trace->window.along[axis], bounds = outline->bounds.along[axis];
    if (window.low < bounds.low || window.high > bounds.high) return false;
    const double middle = ws_coordinate(outline->shape->center, axis);
    const double farthest = WS_MAX(middle - window.low, window.high - middle);
    squared += farthest * farthest;
  }
  return outline->kind == WS_SHAPE_RECTANGLE ||
         squared <= outline->shape->radius * outline->shape->radius;
}

static void trace_circle_or_rectangle(tracing *trace, const ws_outline *outline) {
  const ws_spec_shape *shape = outline->shape;
  for (int axis = 0; axis < 2; axis++) {
    for (int line = 0; line < WS_LINES; line++) {
      if (!line_is_within(trace, axis, line, outline->bounds.along[1 - axis])) continue;
      ws_interval span = outline->bounds.along[axis];
      if (outline->kind == WS_SHAPE_CIRCLE) {
        const double away =
            line_position(trace, axis, line) - ws_coordinate(shape->center, 1 - axis);
        const double half = ws_half_chord(shape->radius, fabs(away));
        const double middle = ws_coordinate(shape->center, axis);
        span = (ws_interval){middle - half, middle + half};
      }
      cover_span(trace, axis, line, span);
    }
  }
}

// ---- pieces ----

typedef struct {
  const ws_builder *builder;
  const ws_medium_patch *patch;
  const ws_quadrant *quadrant;
  int node[2];
  ws_piece_visitor *visit;
  void *context;
} splitting;

// An obstacle reaches half a sample further, so that it has one however thin it is. A door must
// clear all of those, even if it is only as thick as its wall.
static double reach_of(const ws_outline *outline, ws_ray ray, double slack) {
  const double half_sample = 0.5 * fabs(ray.extent) / WS_LINE_BITS;
  if (outline->shape->obstacle) return slack + half_sample;
  const bool may_be_door =
      outline->follows[WS_OBSTACLE_RIGID] || outline->follows[WS_OBSTACLE_FREE];
  return may_be_door ? 1.5 * slack + half_sample : slack;
}

// Returns false, and may leave `covered` unset, if the shape is clearly elsewhere.
static bool trace_shape(const splitting *split, const ws_outline *outline, ws_samples *covered) {
  const ws_builder *builder = split->builder;
  if (outline->kind == WS_SHAPE_MASK) {
    memset(covered, 0xff, sizeof *covered);
    return ws_mask_covers(builder, outline->shape, split->node[0], split->node[1]);
  }
  tracing trace;
  trace.slack = ws_outline_slack(builder);
  for (int axis = 0; axis < 2; axis++) {
    ws_ray ray = split->quadrant->ray[axis];
    const double last = (builder->size[axis] - 1) * builder->spacing[axis];
    if (outline->wraps[axis] && ray.origin + 0.5 * ray.extent > last) ray = (ws_ray){last, 0.0};
    trace.window.along[axis] = ws_between(ray.origin, ray.origin + ray.extent);
    trace.window.along[axis].low -= 2.0 * trace.slack;
    trace.window.along[axis].high += 2.0 * trace.slack;
    if (!ws_overlap(trace.window.along[axis], outline->bounds.along[axis])) return false;
    trace.ray[axis] = ray;
    trace.reach[axis] = reach_of(outline, ray, trace.slack);
  }
  trace.covered = trace.inside = (ws_samples){0};
  if (outline->kind == WS_SHAPE_POLYGON) {
    ws_each_edge(outline, &trace.window, trace_edge, &trace);
    ws_samples_add(&trace.covered, &trace.inside);
  } else if (holds_window(&trace, outline)) {
    memset(&trace.covered, 0xff, sizeof trace.covered);
  } else {
    trace_circle_or_rectangle(&trace, outline);
  }
  *covered = trace.covered;
  return true;
}

// A map need not make sense where another shape covers it, so its value comes from the nearest
// nodes that show it. Returns 0 if none of those around the cell does, and else their number.
static int read_nearby(const splitting *split, ws_property property, int shape, double *value) {
  const ws_medium_patch *patch = split->patch;
  const int row = patch->line[0].count;
  // Opposite neighbours are added first, so that a mirror image has the same bits.
  const int rings[3][2] = {{0, 0}, {1, row}, {row + 1, row - 1}};
  for (int ring = 0; ring < 3; ring++) {
    double sum[2] = {0};
    int count = 0;
    for (int n = 0; n < 4; n++) {
      const int cell = split->quadrant->cell + (n % 2 ? 1 : -1) * rings[ring][n / 2];
      if (patch->obstacle[cell] || patch->shape_of[property][cell] != shape) continue;
      sum[n / 2] += patch->property[property][cell];
      count++;
    }
    if (count == 0) continue;
    *value = (sum[0] + sum[1]) / count;
    return count;
  }
  return 0;
}

static void emit(const splitting *split, ws_piece *piece, const int shape_of[WS_PROPERTIES]) {
  const ws_builder *builder = split->builder;
  for (int property = 0; property < WS_PROPERTIES && !piece->obstacle; property++) {
    if (!builder->model->has_property[property]) continue;
    const ws_spec_map map = ws_map_of(builder, shape_of[property], property);
    double *value = &piece->property[property];
    const bool is_shown = read_nearby(split, property, shape_of[property], value) > 0;
    piece->is_thin |= !is_shown;
    if (map.kind == WS_MAP_CONSTANT) *value = map.value;
    if (map.kind == WS_MAP_CONSTANT || is_shown) continue;
    const ws_line line[2] = {{1, {split->node[0]}}, {1, {split->node[1]}}};
    ws_map_fill(builder, &map, line, value);
    if (!ws_is_valid(property, *value)) return;
  }
  split->visit(piece, split->context);
}

// Sets in `shape_of` the properties that a shape sets and no later one has. Returns whether any.
static bool take_properties(const ws_spec_shape *shape, int index, int shape_of[WS_PROPERTIES]) {
  bool any = false;
  for (int property = 0; property < WS_PROPERTIES; property++) {
    if (shape_of[property] != WS_BACKGROUND) continue;
    if (shape->property[property].kind == WS_MAP_ABSENT) continue;
    shape_of[property] = index;
    any = true;
  }
  return any;
}

// Divides `rest` among the first `count` of the patch's shapes, from the last down.
// NOLINTNEXTLINE(misc-no-recursion): each level settles a property
static void divide(const splitting *split, ws_piece rest, const int shape_of[WS_PROPERTIES],
                   int count) {
  for (int n = count - 1; n >= 0; n--) {
    const int index = split->patch->nearby[n];
    const ws_outline *outline = &split->builder->outlines->at[index];
    ws_samples covered;
    int taken[WS_PROPERTIES];
    memcpy(taken, shape_of, sizeof taken);
    const bool is_last = rest.shape == WS_BACKGROUND;
    if (!is_last && !take_properties(outline->shape, index, taken)) continue;
    if (!trace_shape(split, outline, &covered)) continue;
    if (!ws_samples_keep(&covered, &rest.samples)) continue;
    ws_piece part = {covered, is_last ? index : rest.shape, .obstacle = outline->shape->obstacle};
    take_properties(outline->shape, index, taken);
    divide(split, part, taken, part.obstacle ? 0 : n);
    if (!ws_samples_remove(&rest.samples, &covered)) return;
  }
  emit(split, &rest, shape_of);
}

void ws_each_piece(const ws_builder *builder, const ws_medium_patch *patch,
                   const ws_quadrant *quadrant, ws_piece_visitor *visit, void *context) {
  const int width = patch->line[0].count;
  const int x = patch->line[0].node[quadrant->cell % width];
  const int y = patch->line[1].node[quadrant->cell / width];
  ws_piece all = {.shape = WS_BACKGROUND};
  memset(&all.samples, 0xff, sizeof all.samples);
  int shape_of[WS_PROPERTIES];
  for (int property = 0; property < WS_PROPERTIES; property++) shape_of[property] = WS_BACKGROUND;
  divide(&(splitting){builder, patch, quadrant, {x, y}, visit, context}, all, shape_of,
         patch->nearby_count);
}
