// The middle point of a list divides the others along its axis, and each half is such a list.
#include "sim/model/point_tree.h"

static int compare(const ws_tree_point *a, const ws_tree_point *b, int axis) {
  for (int i = 0; i < 2; i++, axis = !axis) {
    const double one = ws_coordinate(a->at, axis), other = ws_coordinate(b->at, axis);
    if (one != other) return one < other ? -1 : 1;
  }
  return a->index < b->index ? -1 : 1;
}

static int by_x(const void *a, const void *b) {
  return compare(a, b, 0);
}

static int by_y(const void *a, const void *b) {
  return compare(a, b, 1);
}

static ws_point_tree half_of(ws_point_tree tree, bool is_upper) {
  const int64_t middle = tree.count / 2;
  return is_upper ? (ws_point_tree){tree.points + middle + 1, tree.count - middle - 1}
                  : (ws_point_tree){tree.points, middle};
}

static int longer_axis(ws_point_tree tree) {
  ws_interval x = {INFINITY, -INFINITY}, y = x;
  for (const ws_tree_point *one = tree.points; one < tree.points + tree.count; one++) {
    ws_widen(&x, (ws_interval){one->at.x, one->at.x});
    ws_widen(&y, (ws_interval){one->at.y, one->at.y});
  }
  return y.high - y.low > x.high - x.low;
}

// NOLINTNEXTLINE(misc-no-recursion): its depth is the logarithm of the count
void ws_sort_into_tree(ws_point_tree tree) {
  if (tree.count == 0) return;
  const int axis = longer_axis(tree);
  qsort(tree.points, (size_t)tree.count, sizeof *tree.points, axis ? by_y : by_x);
  tree.points[tree.count / 2].axis = axis;
  ws_sort_into_tree(half_of(tree, false));
  ws_sort_into_tree(half_of(tree, true));
}

// NOLINTNEXTLINE(misc-no-recursion): likewise
void ws_search_tree(ws_point_tree tree, ws_search *search) {
  if (tree.count == 0) return;
  const ws_tree_point *middle = &tree.points[tree.count / 2];
  const double past = ws_coordinate(ws_point_difference(search->center, middle->at), middle->axis);
  ws_search_tree(half_of(tree, past > 0.0), search);
  if (fabs(past) >= search->reach) return;
  const double distance = ws_distance(search->center, middle->at);
  if (distance < search->reach) search->visit(search, (ws_near_point){middle, distance});
  ws_search_tree(half_of(tree, !(past > 0.0)), search);
}

// A binary heap, with the farthest point on top.
typedef struct {
  ws_near_point *points;
  int count, most;
} heap;

static void keep_if_nearer(ws_search *search, ws_near_point found) {
  heap *kept = search->context;
  ws_near_point *points = kept->points;
  int place = 0;
  if (kept->count < kept->most) {
    place = kept->count++;
    for (; place > 0 && points[(place - 1) / 2].distance < found.distance; place = (place - 1) / 2)
      points[place] = points[(place - 1) / 2];
  } else {
    for (int child = 1; child < kept->count; place = child, child = 2 * child + 1) {
      child += child + 1 < kept->count && points[child + 1].distance > points[child].distance;
      if (points[child].distance <= found.distance) break;
      points[place] = points[child];
    }
  }
  points[place] = found;
  if (kept->count == kept->most) search->reach = points[0].distance;
}

int ws_nearest_points(ws_point_tree tree, ws_point center, int most, ws_near_point *found) {
  heap kept = {found, 0, most};
  ws_search_tree(tree, &(ws_search){center, INFINITY, keep_if_nearer, &kept});
  return kept.count;
}
