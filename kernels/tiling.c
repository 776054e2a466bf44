#include "kernels/tiling.h"

#include <limits.h>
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
  // A layer's mirror image is loaded without its memory, so it may be read but not stepped.
  for (int a = 0; a < 2; a++) {
    const ws_axis *axis = &problem->axis[a];
    for (int end = 0; end < 2; end++) {
      if (axis->edge[end] != WS_EDGE_VOID || !is_mirror(axis->edge[!end])) continue;
      steps = WS_MIN(steps, 1 + (ws_cover_size(axis, WS_COVER_USER) - 1) / reach);
    }
  }
  if (!ws_is_slab(problem)) return steps;
  const int *ghost = problem->axis[1].ghost;
  const int rows = WS_MIN(WS_MAX(ghost[0], ghost[1]), WS_GHOST_ROWS);
  return WS_MIN(steps, (rows - ws_halo_rows(problem, 0)) / reach);
}

// The span that owns [begin, end). Past a void edge, one step's reach of zeros is halo enough.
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
  span.layered = (axis->pml[0] > 0 && span.load_begin < axis->pml[0]) ||
                 (axis->pml[1] > 0 && span.load_end > axis->size - axis->pml[1]);
  return span;
}

// The farthest that a span from `begin` may go: to the end, or to where the rim starts or stops.
static int span_limit(const ws_problem *problem, const ws_shape *shape, int a, int begin) {
  const ws_axis *axis = &problem->axis[a];
  const range own = own_nodes(axis);
  const range core = {own.begin + shape->rim_rows, own.end - shape->rim_rows};
  if (shape->rim_rows > 0 && core.begin < core.end) {
    if (axis->edge[0] == WS_EDGE_CUT && begin < core.begin) return core.begin;
    if (axis->edge[1] == WS_EDGE_CUT && begin < core.end) return core.end;
  }
  return stepped_nodes(problem, a).end;
}

// The longest span from `begin` that the shape can hold.
static ws_span next_span(const ws_problem *problem, const ws_shape *shape, int a, int begin) {
  const int limit = span_limit(problem, shape, a, begin), align = a == 0 ? shape->align : 1;
  const int most = WS_MAX(shape->extent[a][0], shape->extent[a][1]);
  for (int64_t length = ws_round_up(WS_MIN(most, limit - begin), align);; length -= align) {
    const ws_span span = span_of(problem, shape, a, begin, (int)WS_MIN(begin + length, limit));
    if (span.load_end - span.load_begin <= shape->extent[a][span.layered]) return span;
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

static int fold_of(const ws_axis *axis, ws_cover cover, int position) {
  int sign;
  const int node = ws_fold(axis, position, &sign);
  if (cover != WS_COVER_GRID && node != position) return 0;
  return sign * (ws_cover_index(axis, cover, node) + 1);
}

static bool make_ruler(const ws_axis *axis, ws_cover cover, ws_tiled_axis *tiled,
                       ws_constants *constants) {
  ws_ruler *ruler = &tiled->ruler[cover];
  int *fold = ws_constants_make(constants, (void *)&ruler->fold, (size_t)ws_plane_pitch(axis->size),
                                sizeof(int));
  int *readers = ws_constants_make(constants, (void *)&ruler->readers,
                                   (size_t)ws_cover_size(axis, cover), sizeof(int));
  if (!fold || !readers) return false;
  for (int position = -WS_MARGIN; position < axis->size + WS_MARGIN; position++) {
    fold[position + WS_MARGIN] = fold_of(axis, cover, position);
  }
  for (const ws_span *span = tiled->spans; span < tiled->spans + tiled->shot_spans; span++) {
    const int begin = cover == WS_COVER_USER ? span->begin : span->load_begin;
    const int end = cover == WS_COVER_USER ? span->end : span->load_end;
    for (int position = begin; position < end; position++) {
      const int to = fold[position + WS_MARGIN];
      if (to != 0) readers[ws_fold_index(to)]++;
    }
  }
  return true;
}

// One of the places where a span loads a node.
typedef struct {
  int span, position, sign;
} image;

// Those of each node: images[first[node]] up to images[first[node + 1]].
typedef struct {
  int *first;
  image *images;
} image_index;

static bool index_images(const ws_tiled_axis *axis, image_index *index) {
  const ws_ruler *ruler = &axis->ruler[WS_COVER_GRID];
  index->first = calloc((size_t)axis->size + 2, sizeof(int));
  if (!index->first) return false;
  // Counted one place on, so that filling in moves each entry to where it belongs.
  int *next = index->first + 1;
  for (int node = 0; node < axis->size; node++) next[node + 1] = next[node] + ruler->readers[node];
  index->images = calloc((size_t)next[axis->size] + 1, sizeof(image));
  if (!index->images) return false;
  for (int s = 0; s < axis->shot_spans; s++) {
    for (int at = axis->spans[s].load_begin; at < axis->spans[s].load_end; at++) {
      const int to = ruler->fold[at + WS_MARGIN];
      if (to != 0) index->images[next[ws_fold_index(to)]++] = (image){s, at, to < 0 ? -1 : 1};
    }
  }
  return true;
}

static int farthest_reader(const ws_tiled_axis *axis, const image_index *index) {
  int farthest = 0;
  for (int s = 0; s < axis->shot_spans; s++) {
    for (int i = index->first[axis->spans[s].begin]; i < index->first[axis->spans[s].end]; i++) {
      int distance = abs(index->images[i].span - s);
      if (axis->edge[0] == WS_EDGE_PERIODIC) {
        distance = WS_MIN(distance, axis->shot_spans - distance);
      }
      farthest = WS_MAX(farthest, distance);
    }
  }
  return farthest;
}

static bool tile_axis(const ws_problem *problem, const ws_shape *shape, int a, ws_tiled_axis *tiled,
                      image_index *index, ws_constants *constants) {
  const ws_axis *axis = &problem->axis[a];
  tiled->size = axis->size;
  tiled->edge[0] = axis->edge[0];
  tiled->edge[1] = axis->edge[1];
  tiled->span_count = ws_span_count(problem, shape, a);
  ws_span *spans = ws_constants_make(constants, (void *)&tiled->spans, (size_t)tiled->span_count,
                                     sizeof(ws_span));
  if (!spans) return false;
  tiled->shot_spans = tiled->span_count / shots_along(problem, a);
  for (int s = 0, begin = stepped_nodes(problem, a).begin; s < tiled->shot_spans; s++) {
    spans[s] = next_span(problem, shape, a, begin);
    begin = spans[s].end;
  }
  for (int s = tiled->shot_spans; s < tiled->span_count; s++) {
    spans[s] = spans[s - tiled->shot_spans];
    spans[s].shot++;
  }
  for (ws_cover cover = 0; cover < WS_COVERS; cover++) {
    if (!make_ruler(axis, cover, tiled, constants)) return false;
  }
  if (!index_images(tiled, index)) return false;
  tiled->neighbours = farthest_reader(tiled, index);
  return true;
}

static ws_slot slot_of(const ws_job *job, const ws_shape *shape, int node, image x, image y) {
  const ws_span *column = &job->axis[0].spans[x.span], *row = &job->axis[1].spans[y.span];
  const int width = shape->patch[0][column->layered], height = shape->patch[1][row->layered];
  const int across = (int)ws_divide_up(shape->extent[0][column->layered], width);
  const int i = x.position - column->load_begin, j = y.position - row->load_begin;
  return (ws_slot){
      .tile = y.span * job->axis[0].span_count + x.span,
      .place = (j / height * across + i / width) * width * height + j % height * width + i % width,
      .x = i,
      .y = j,
      .node = node,
      .sign = x.sign * y.sign,
      .owned = x.position >= column->begin && x.position < column->end &&
               y.position >= row->begin && y.position < row->end,
  };
}

// Counts the slots of node `n` on a sheet, and writes them unless `slots` is NULL.
static int list_node(const ws_job *job, const ws_shape *shape, const image_index index[2],
                     ws_slot_kind kind, int n, ws_node at, ws_slot *slots) {
  const ws_placement *p = &job->field[WS_P];
  int count = 0;
  for (int j = index[1].first[at.y]; j < index[1].first[at.y + 1]; j++) {
    image y = index[1].images[j];
    y.span += at.shot * job->axis[1].shot_spans;
    for (int i = index[0].first[at.x]; i < index[0].first[at.x + 1]; i++) {
      ws_slot slot = slot_of(job, shape, n, index[0].images[i], y);
      if (kind == WS_PROBES && !slot.owned) continue;
      // The work of a source on a ghost row is the neighbour's to count.
      if (kind == WS_SOURCES && (at.y < p->own_begin || at.y >= p->own_end)) slot.owned = false;
      if (slots) slots[count] = slot;
      count++;
    }
  }
  return count;
}

// The same for all `nodes`.
static int64_t list_slots(const ws_job *job, const ws_shape *shape, const image_index index[2],
                          ws_slot_kind kind, const ws_nodes *nodes, ws_slot *slots) {
  const int repeats = kind == WS_WALLS ? job->shots : 1;
  int64_t count = 0;
  for (int n = 0; n < nodes->count; n++) {
    ws_node at = nodes->at[n];
    for (int r = 0; r < repeats; r++, at.shot++) {
      count += list_node(job, shape, index, kind, n, at, slots ? slots + count : NULL);
    }
  }
  return count;
}

static int compare_slots(const void *left, const void *right) {
  const ws_slot *a = left, *b = right;
  if (a->tile != b->tile) return a->tile < b->tile ? -1 : 1;
  return (a->place > b->place) - (a->place < b->place);
}

static bool make_slots(ws_job *job, const ws_shape *shape, const image_index index[2],
                       ws_slot_kind kind, const ws_nodes *nodes, ws_constants *constants) {
  ws_slots *list = &job->slots[kind];
  const int tiles = ws_tile_count(job);
  const int64_t count = list_slots(job, shape, index, kind, nodes, NULL);
  if (count > INT_MAX) return false;
  list->count = (int)count;
  ws_slot *slots =
      ws_constants_make(constants, (void *)&list->slots, (size_t)count, sizeof(ws_slot));
  int *first = ws_constants_make(constants, (void *)&list->first, (size_t)tiles + 1, sizeof(int));
  if (!slots || !first) return false;
  list_slots(job, shape, index, kind, nodes, slots);
  qsort(slots, (size_t)count, sizeof *slots, compare_slots);
  for (int s = 0; s < count; s++) first[slots[s].tile + 1]++;
  for (int tile = 0; tile < tiles; tile++) first[tile + 1] += first[tile];
  return true;
}

wavesim_status ws_tile(const ws_problem *problem, const ws_shape *shape, ws_job *job,
                       ws_constants *constants, wavesim_error *error) {
  const ws_nodes *nodes[WS_SLOT_KINDS] = {[WS_WALLS] = &problem->walls.nodes,
                                          [WS_SOURCES] = &problem->sources.nodes,
                                          [WS_PROBES] = &problem->receivers.nodes};
  image_index index[2] = {0};
  bool made = true;
  for (int a = 0; made && a < 2; a++) {
    made = tile_axis(problem, shape, a, &job->axis[a], &index[a], constants);
  }
  for (ws_slot_kind kind = 0; made && kind < WS_SLOT_KINDS; kind++) {
    made = make_slots(job, shape, index, kind, nodes[kind], constants);
  }
  for (int a = 0; a < 2; a++) {
    free(index[a].first);
    free(index[a].images);
  }
  return made ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}
