#include "kernels/engine/points.h"

#include <limits.h>
#include <stdlib.h>

static ws_tile_point point_of(const ws_tiling *tiling, int node, ws_image x, ws_image y) {
  const ws_shape *shape = tiling->shape;
  const ws_span *column = &tiling->axis[0].spans[x.span], *row = &tiling->axis[1].spans[y.span];
  const int width = shape->block[0][column->has_pml], height = shape->block[1][row->has_pml];
  const int across = (shape->extent[0][column->has_pml] + width - 1) / width;
  const int i = x.position - column->load_begin, j = y.position - row->load_begin;
  return (ws_tile_point){
      .tile = y.span * tiling->axis[0].span_count + x.span,
      .place = (j / height * across + i / width) * width * height + j % height * width + i % width,
      .x = i,
      .y = j,
      .node = node,
      .sign = x.sign * y.sign,
      .owned = x.position >= column->begin && x.position < column->end &&
               y.position >= row->begin && y.position < row->end,
  };
}

// Writes the points of node `n`, which lies `at`, and returns the end of those written.
static ws_tile_point *list_node(const ws_tiling *tiling, ws_point_kind kind, int n, ws_node at,
                                bool on_ghost_row, ws_tile_point *next) {
  const ws_axis_tiling *x = &tiling->axis[0], *y = &tiling->axis[1];
  for (int j = y->first_image[at.y]; j < y->first_image[at.y + 1]; j++) {
    ws_image row = y->images[j];
    row.span += at.shot * y->shot_spans;
    for (int i = x->first_image[at.x]; i < x->first_image[at.x + 1]; i++) {
      ws_tile_point point = point_of(tiling, n, x->images[i], row);
      if (kind == WS_PROBES && !point.owned) continue;
      // The neighbour counts the work of a source on a ghost row.
      if (kind == WS_SOURCES && on_ghost_row) point.owned = false;
      *next++ = point;
    }
  }
  return next;
}

static int64_t count_images(const ws_tiling *tiling, const ws_nodes *nodes) {
  const int *x = tiling->axis[0].first_image, *y = tiling->axis[1].first_image;
  int64_t count = 0;
  for (int64_t n = 0; n < nodes->count; n++) {
    const ws_node at = nodes->at[n];
    count += (int64_t)(x[at.x + 1] - x[at.x]) * (y[at.y + 1] - y[at.y]);
  }
  return count;
}

static int compare_points(const void *left, const void *right) {
  const ws_tile_point *a = left, *b = right;
  if (a->tile != b->tile) return a->tile < b->tile ? -1 : 1;
  return (a->place > b->place) - (a->place < b->place);
}

// On a grid of one tile the points often come sorted.
static void sort_points(ws_tile_point *points, int count) {
  int sorted = 1;
  while (sorted < count && compare_points(&points[sorted - 1], &points[sorted]) < 0) sorted++;
  if (sorted < count) qsort(points, (size_t)count, sizeof *points, compare_points);
}

bool ws_list_points(const ws_problem *problem, const ws_tiling *tiling, ws_point_kind kind,
                    ws_point_list *list, ws_constants *constants) {
  const ws_nodes *nodes = kind == WS_WALLS     ? &problem->walls.nodes
                          : kind == WS_SOURCES ? &problem->sources.nodes
                                               : &problem->receivers.nodes;
  const int repeats = kind == WS_WALLS ? ws_shots(problem) : 1;
  const int64_t count = kind == WS_PROBES ? nodes->count : repeats * count_images(tiling, nodes);
  if (count > INT_MAX) return false;
  list->count = (int)count;
  const int tiles = tiling->axis[0].span_count * tiling->axis[1].span_count;
  ws_tile_point *points =
      ws_constants_make(constants, (void *)&list->points, (size_t)count, sizeof *points);
  int *first = ws_constants_make(constants, (void *)&list->first, (size_t)tiles + 1, sizeof *first);
  if (!points || !first) return false;

  const ws_rect own = ws_own_grid(problem);
  ws_tile_point *next = points;
  for (int n = 0; n < nodes->count; n++) {
    ws_node at = nodes->at[n];
    const bool on_ghost_row = at.y < own.y || at.y >= own.y + own.height;
    for (int r = 0; r < repeats; r++, at.shot++) {
      next = list_node(tiling, kind, n, at, on_ghost_row, next);
    }
  }
  sort_points(points, list->count);
  for (int i = 0; i < list->count; i++) first[points[i].tile + 1]++;
  for (int tile = 0; tile < tiles; tile++) first[tile + 1] += first[tile];
  return true;
}
