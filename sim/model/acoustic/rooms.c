// The sums that acoustic waves conserve in a closed room. Let K be a node's stiffness, s its
// relaxation, and f = L p + force. For each mechanism let r be the memory, a the weight, and
// t = 1 / rate - 1. With D = 1 - s sum(a), a step adds f to
//
//   u = (v / K - s sum(a t r)) / D
//
// and then adds u to
//
//   q = (p / K - s sum(a t (u - t r))) / D
//
// L p adds up to zero over a room. So the sum of u is its rate, and that of q its level. On an
// absorbing wall u also has the term loss (p - v) / (K D).
#include "kernels/acoustic/acoustic.h"
#include "sim/model/acoustic/stages.h"
#include "sim/model/room_physics.h"

// One row of a state and of the medium, and the mechanisms as a step rounds them.
typedef struct {
  const ws_axis *across;
  double share;                         // of its cells along y
  const float *stiffness, *relaxation;  // the second is NULL without attenuation
  const float *p, *v, *memory[WS_MECHANISMS];
  double weights;                                       // sum(a)
  double weighted[WS_MECHANISMS], time[WS_MECHANISMS];  // a t, and t
} row;

static row row_at(const ws_problem *problem, const ws_state *state, int shot, int y) {
  const ws_axis *axis = problem->axis;
  const int64_t plane = ws_plane_index(ws_plane_pitch(axis[0].size), 0, y);
  const int64_t cell = ((int64_t)shot * axis[1].size + y) * axis[0].size;
  row self = {.across = &axis[0],
              .share = ws_share_inside(&axis[1], y),
              .stiffness = (const float *)problem->medium.plane[WS_STIFFNESS] + plane,
              .p = (const float *)state->field[WS_P] + cell,
              .v = (const float *)state->field[WS_V] + cell};
  if (!ws_attenuates(&problem->medium)) return self;
  self.relaxation = (const float *)problem->medium.plane[WS_RELAXATION] + plane;
  for (int m = 0; m < WS_MECHANISMS; m++) {
    const double rate = ws_rounded(WS_FLOAT32, problem->mechanism[m].rate);
    const double weight = ws_rounded(WS_FLOAT32, problem->mechanism[m].weight);
    self.memory[m] = (const float *)state->field[WS_MEMORY + m] + cell;
    if (rate == 0) continue;
    self.weights += weight;
    self.time[m] = 1 / rate - 1;
    self.weighted[m] = weight * self.time[m];
  }
  return self;
}

// The node's share of a cell, over K D.
static double mass_at(const row *self, int x) {
  const double relaxed = self->relaxation ? 1 - self->relaxation[x] * self->weights : 1;
  return self->share * ws_share_inside(self->across, x) / (self->stiffness[x] * relaxed);
}

static void add_node(const row *self, int x, double moment[WS_ROOM_MOMENTS]) {
  const double mass = mass_at(self, x);
  double rate = mass * self->v[x], level = mass * self->p[x];
  if (self->relaxation) {
    const double strength = self->relaxation[x], factor = mass * self->stiffness[x] * strength;
    double delay = 0;
    for (int m = 0; m < WS_MECHANISMS; m++) {
      const double stored = factor * self->weighted[m] * self->memory[m][x];
      rate -= stored;
      level += stored * self->time[m];
      delay += self->weighted[m];
    }
    delay *= strength / (1 - strength * self->weights);
    level -= delay * rate;
    moment[WS_ROOM_LAG] -= delay * mass;
  }
  moment[WS_ROOM_RATE] += rate;
  moment[WS_ROOM_LEVEL] += level;
  moment[WS_ROOM_MASS] += mass;
}

// The index of the first of `nodes` that does not come before the run.
static int64_t first_from(const ws_nodes *nodes, ws_rect run) {
  int64_t low = 0, high = nodes->count;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    const ws_node node = nodes->at[middle];
    if (node.y < run.y || (node.y == run.y && node.x < run.x)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static void measure(const ws_problem *problem, const ws_state *state, int shot, ws_rect run,
                    double moment[WS_ROOM_MOMENTS]) {
  const row self = row_at(problem, state, shot, run.y);
  const ws_nodes *walls = &problem->walls.nodes;
  const int end = run.x + run.width;
  double sum[WS_ROOM_MOMENTS] = {0};
  for (int x = run.x; x < end; x++) add_node(&self, x, sum);
  for (int64_t n = first_from(walls, run); n < walls->count; n++) {
    const int x = walls->at[n].x;
    if (walls->at[n].y != run.y || x >= end) break;
    const double loss = ws_rounded(WS_FLOAT32, problem->walls.loss[n]);
    sum[WS_ROOM_WALL_RATE] += mass_at(&self, x) * loss * ((double)self.p[x] - self.v[x]);
  }
  memcpy(moment, sum, sizeof sum);
}

const ws_room_physics ws_acoustic_rooms = {{WS_COUPLING, WS_COUPLING + WS_MAX_RADIUS}, measure};
