// A k-d tree, which finds the points near a place. Its order depends only on where the points lie.
#pragma once

#include "sim/model/outline.h"

typedef struct {
  ws_point at;
  int64_t index;  // the caller's
  int axis;       // private
} ws_tree_point;

typedef struct {
  ws_tree_point *points;
  int64_t count;
} ws_point_tree;

// Reorders the points. The other calls need that.
void ws_sort_into_tree(ws_point_tree tree);

typedef struct {
  const ws_tree_point *point;
  double distance;
} ws_near_point;

// A search visits the points that are nearer than `reach`, which a visit may lower.
typedef struct ws_search {
  ws_point center;
  double reach;
  void (*visit)(struct ws_search *search, ws_near_point found);
  void *context;
} ws_search;

void ws_search_tree(ws_point_tree tree, ws_search *search);

// Finds the `most` nearest points, with the farthest of them first, and returns their number.
int ws_nearest_points(ws_point_tree tree, ws_point center, int most, ws_near_point *found);
