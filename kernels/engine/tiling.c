#include "kernels/engine/tiling.h"

#include <stdlib.h>

typedef struct {
  int begin, end;
} range;

static range own_nodes(const ws_axis *axis) {
  return (range){axis->ghost[0], axis->size - axis->ghost[1]};
}

// The nodes that spans cover: the problem's own, and any ghost rows that its receivers read.
static range stepped_nodes(const ws_problem *problem, int a) {
  const range own = own_nodes(&problem->axis[a]);
  const ws_nodes *read = &problem->receivers.nodes;
  if (a == 0 || !ws_is_slab(problem) || read->count == 0) return own;
  return (range){WS_MIN(own.begin, read->at[0].y),
                 WS_MAX(own.end, read->at[read->count - 1].y + 1)};
}

int ws_halo_rows(const ws_problem *problem, int steps) {
  if (!ws_is_slab(problem)) return 0;
  const range own = own_nodes(&problem->axis[1]), stepped = stepped_nodes(problem, 1);
  return WS_MAX(own.begin - stepped.begin, stepped.end - own.end) + steps * ws_reach(problem);
}

static bool is_mirror(ws_edge edge) {
  return edge == WS_EDGE_ODD || edge == WS_EDGE_EVEN;
}

int ws_max_pass_steps(const ws_problem *problem, const ws_engine_options *options) {
  const int reach = ws_reach(problem);
  int steps = WS_MAX_HALO / reach;
  if (options->max_steps > 0) steps = WS_MIN(steps, options->max_steps);
  // The mirror image of a PML is loaded without its memory fields, so a pass may read it but not
  // step it.
  for (int a = 0; a < 2; a++) {
    const ws_axis *axis = &problem->axis[a];
    for (int end = 0; end < 2; end++) {
      if (axis->edge[end] != WS_EDGE_VOID || !is_mirror(axis->edge[!end])) continue;
      steps = WS_MIN(steps, 1 + (ws_region_size(axis, WS_REGION_USER) - 1) / reach);
    }
  }
  if (!ws_is_slab(problem)) return steps;
  const int *ghost = problem->axis[1].ghost;
  const int rows = WS_MIN(WS_MAX(ghost[0], ghost[1]), WS_GHOST_ROWS);
  return WS_MIN(steps, (rows - ws_halo_rows(problem, 0)) / reach);
}

// The span that owns [begin, end). Past a void edge it needs only one step's reach of zeros.
static ws_span span_of(const ws_problem *problem, const ws_shape *shape, int a, int begin,
                       int end) {
  const ws_axis *axis = &problem->axis[a];
  const int reach = ws_reach(problem), halo = reach * shape->steps;
  const int align = a == 0 ? shape->align : 1;
  const int below = axis->edge[0] == WS_EDGE_VOID ? WS_MIN(halo, begin + reach) : halo;
  const int above = axis->edge[1] == WS_EDGE_VOID ? WS_MIN(halo, axis->size - end + reach) : halo;
  ws_span span = {
      begin, end, begin - (int)ws_round_up(below, align), (int)ws_round_up(end + above, align),
      0,     0};
  const int edge = a == 0 ? shape->edge_columns : 0;
  const int low = WS_MAX(axis->pml[0], edge), high = WS_MAX(axis->pml[1], edge);
  span.has_pml =
      (low > 0 && span.load_begin < low) || (high > 0 && span.load_end > axis->size - high);
  return span;
}

// Where a span from `begin` must end at the latest: at the end of the axis, or where a slab's
// boundary rows meet its interior.
static int span_limit(const ws_problem *problem, const ws_shape *shape, int a, int begin) {
  const ws_axis *axis = &problem->axis[a];
  const range own = own_nodes(axis);
  const range interior = {own.begin + shape->boundary_rows, own.end - shape->boundary_rows};
  if (shape->boundary_rows > 0 && interior.begin < interior.end) {
    if (axis->edge[0] == WS_EDGE_CUT && begin < interior.begin) return interior.begin;
    if (axis->edge[1] == WS_EDGE_CUT && begin < interior.end) return interior.end;
  }
  return stepped_nodes(problem, a).end;
}

// The longest span from `begin` that the shape can hold.
static ws_span next_span(const ws_problem *problem, const ws_shape *shape, int a, int begin) {
  const int limit = span_limit(problem, shape, a, begin), align = a == 0 ? shape->align : 1;
  const int most = WS_MAX(shape->extent[a][0], shape->extent[a][1]);
  for (int64_t length = ws_round_up(WS_MIN(most, limit - begin), align);; length -= align) {
    const ws_span span = span_of(problem, shape, a, begin, (int)WS_MIN(begin + length, limit));
    if (span.load_end - span.load_begin <= shape->extent[a][span.has_pml]) return span;
  }
}

static int shots_along(const ws_problem *problem, int a) {
  return a == 0 ? 1 : ws_shots(problem);
}

int ws_span_count(const ws_problem *problem, const ws_shape *shape, int axis) {
  int count = 0;
  for (range left = stepped_nodes(problem, axis); left.begin < left.end; count++) {
    left.begin = next_span(problem, shape, axis, left.begin).end;
  }
  return count * shots_along(problem, axis);
}

static bool make_spans(const ws_problem *problem, const ws_shape *shape, int a,
                       ws_axis_tiling *tiling) {
  tiling->span_count = ws_span_count(problem, shape, a);
  tiling->shot_spans = tiling->span_count / shots_along(problem, a);
  ws_span *spans = tiling->spans = calloc((size_t)tiling->span_count + 1, sizeof *spans);
  if (!spans) return false;
  for (int s = 0, begin = stepped_nodes(problem, a).begin; s < tiling->shot_spans; s++) {
    spans[s] = next_span(problem, shape, a, begin);
    begin = spans[s].end;
  }
  for (int s = tiling->shot_spans; s < tiling->span_count; s++) {
    spans[s] = spans[s - tiling->shot_spans];
    spans[s].shot++;
  }
  return true;
}

// Increments next[node] for each image of each node. Unless `images` is NULL, also writes the image
// at that index.
static void visit_images(const ws_axis *axis, const ws_axis_tiling *tiling, int *next,
                         ws_image *images) {
  for (int s = 0; s < tiling->shot_spans; s++) {
    for (int at = tiling->spans[s].load_begin; at < tiling->spans[s].load_end; at++) {
      int sign;
      const int node = ws_fold(axis, at, &sign);
      if (sign == 0) continue;
      if (images) images[next[node]] = (ws_image){s, at, sign};
      next[node]++;
    }
  }
}

// A counting sort by node. The counts start two entries late, and filling in moves them into place.
static bool index_images(const ws_axis *axis, ws_axis_tiling *tiling) {
  int *first = tiling->first_image = calloc((size_t)axis->size + 2, sizeof *first);
  if (!first) return false;
  visit_images(axis, tiling, first + 2, NULL);
  for (int node = 0; node < axis->size; node++) first[node + 2] += first[node + 1];
  tiling->images = calloc((size_t)first[axis->size + 1] + 1, sizeof(ws_image));
  if (tiling->images) visit_images(axis, tiling, first + 1, tiling->images);
  return tiling->images != NULL;
}

bool ws_tiling_make(const ws_problem *problem, const ws_shape *shape, ws_tiling *tiling) {
  *tiling = (ws_tiling){.shape = shape};
  for (int a = 0; a < 2; a++) {
    if (!make_spans(problem, shape, a, &tiling->axis[a])) return false;
    if (!index_images(&problem->axis[a], &tiling->axis[a])) return false;
  }
  return true;
}

void ws_tiling_release(ws_tiling *tiling) {
  for (int a = 0; a < 2; a++) {
    free(tiling->axis[a].spans);
    free(tiling->axis[a].first_image);
    free(tiling->axis[a].images);
  }
}
