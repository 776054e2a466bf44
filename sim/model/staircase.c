#include "sim/model/staircase.h"

typedef struct {
  const ws_builder *builder;
  const ws_medium_patch *patch;
} node_grid;

// A face between an open cell and a rigid one, and a direction along it. Both are strides.
typedef struct {
  int cell, inward, along;
} face;

typedef enum { STRAIGHT, CONCAVE, CONVEX } turn;

static bool is_rigid(node_grid nodes, int cell) {
  const int shape = nodes.patch->top_shape[cell];
  return shape != WS_BACKGROUND &&
         nodes.builder->spec->medium.shapes[shape].obstacle == WS_OBSTACLE_RIGID;
}

// Moves to the next face of the staircase.
static turn advance(node_grid nodes, face *at) {
  const int ahead = at->cell + at->along;
  if (is_rigid(nodes, ahead)) {
    *at = (face){at->cell, at->along, -at->inward};
    return CONCAVE;
  }
  if (is_rigid(nodes, ahead + at->inward)) {
    at->cell = ahead;
    return STRAIGHT;
  }
  *at = (face){ahead + at->inward, -at->along, at->inward};
  return CONVEX;
}

// The faces in the run that starts with this one. A longer run is too nearly level to matter.
static int run_from(node_grid nodes, face at) {
  int count = 1;
  while (count < WS_STAIRCASE_REACH - 1 && advance(nodes, &at) == STRAIGHT) count++;
  return count;
}

// A step's part of the line from its middle to that of the next run, in lengths of the step. A
// longer run counts in full, and one of a single face shares the line in proportion.
static double half_step(int run, double aspect) {
  const double tread = run * aspect, diagonal = sqrt(1.0 + tread * tread);
  return 0.5 * (run == 1 ? diagonal / (1.0 + tread) : diagonal - tread);
}

double ws_staircase_share(const ws_builder *builder, const ws_medium_patch *patch, int cell,
                          int axis, int end) {
  const node_grid nodes = {builder, patch};
  turn turns[2];
  double share = 0.0;
  for (int way = 0; way < 2; way++) {
    face next = {cell, ws_stride_of(patch, axis, end), ws_stride_of(patch, 1 - axis, way)};
    turns[way] = advance(nodes, &next);
    if (turns[way] == STRAIGHT) return 1.0;
    share += half_step(run_from(nodes, next), builder->spacing[axis] / builder->spacing[1 - axis]);
  }
  return turns[0] == turns[1] ? 1.0 : share;
}
