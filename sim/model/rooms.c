// Each rank splits its rows into runs, and joins those into parts by union-find. Parts that may
// belong to a closed room are then gathered on all ranks, and joined across the cuts.
//
// No term of a stencil reaches across a closed face or a held node, so the couplings of nearest
// neighbours decide.
#include "sim/model/rooms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "sim/model/room_physics.h"

enum { IS_OPEN = 1, IS_EXCITED = 2, IS_AT_CUT = 4 };
enum { SMALL_ROOM_PERIOD = 8192, MOST_SHORTENING = 16 };

#define LOSS_UNIT 0x1p-30  // the walls' losses are added as integers, so that order does not matter

bool ws_may_have_rooms(const ws_model *model) {
  return model->has_obstacles || !(ws_has_side(model->builder, WS_SIDE_ABSORBING) ||
                                   ws_has_side(model->builder, WS_SIDE_FREE));
}

void ws_rooms_release(ws_rooms *rooms) {
  free(rooms->room);
  free(rooms->run);
  *rooms = (ws_rooms){0};
}

uint64_t ws_rooms_hash(const ws_rooms *rooms) {
  const uint64_t hash = XXH3_64bits(rooms->room, (size_t)rooms->count * sizeof *rooms->room);
  return XXH3_64bits_withSeed(rooms->run, (size_t)rooms->run_count * sizeof *rooms->run, hash);
}

static int compare_node_with_run(const void *key, const void *element) {
  const ws_node *node = key;
  const ws_room_run *run = element;
  if (node->y != run->y) return node->y < run->y ? -1 : 1;
  return node->x < run->x ? -1 : node->x >= run->x + run->width;
}

int64_t ws_run_at(const ws_rooms *rooms, ws_node node) {
  if (rooms->run_count == 0) return -1;
  const ws_room_run *run =
      bsearch(&node, rooms->run, (size_t)rooms->run_count, sizeof *run, compare_node_with_run);
  return run ? run - rooms->run : -1;
}

static int most_shortening(const ws_model *model) {
  return ws_has_walls(model->builder) ? MOST_SHORTENING : 1;
}

int64_t ws_least_room_period(const ws_model *model) {
  return SMALL_ROOM_PERIOD / most_shortening(model);
}

// In n steps, rounding moves the mean of N nodes in proportion to sqrt(n^3 / N). With walls that
// move is not undone, but fades in about N / loss steps, where `loss` is the sum of the walls'.
// Until then the moves add up, to a total in proportion to the period times sqrt(N / loss).
static int64_t period_of(const ws_model *model, int64_t nodes, double loss) {
  int64_t period = SMALL_ROOM_PERIOD, shortening = 1;
  for (int64_t larger = 8192; larger <= nodes; larger *= 8) period *= 2;
  while (loss > 0.0 && shortening < most_shortening(model) &&
         (double)nodes / loss > (double)(4 * period * shortening * shortening)) {
    shortening *= 2;
  }
  return period / shortening;
}

// ---- Union-find. An element's parent never comes after it, so a set's root is its first element.

static int64_t root_of(int64_t *parent, int64_t i) {
  while (parent[i] != i) i = parent[i] = parent[parent[i]];
  return i;
}

static void join(int64_t *parent, int64_t one, int64_t other) {
  one = root_of(parent, one);
  other = root_of(parent, other);
  parent[WS_MAX(one, other)] = WS_MIN(one, other);
}

// ---- Runs

// One row, as flags that are valid from x = -1 to x = width.
enum { MOVES, MOVES_ABOVE, MOVES_BELOW, RIGHT, UP, DOWN, JOINED, EXPOSED, FLAG_ROWS };

typedef struct {
  const ws_model *model;
  const ws_problem *problem;
  ws_rect own;
  bool has_cut[2];  // above and below; the seam of a periodic axis is one too
  char *flags;
  // The runs of the own rows, and then those of the row past a cut below.
  ws_rooms *rooms;
  int64_t *parent;
  int64_t capacity;
  int64_t first_row_end, own_end;  // indices of runs
} scanner;

static char *flags_of(const scanner *self, int kind) {
  return self->flags + (size_t)kind * ((size_t)self->own.width + 2) + 1;
}

// An absent plane is 1 everywhere.
static void flag_nonzeros(const scanner *self, int kind, int plane, int y) {
  const void *values = self->problem->medium.plane[plane];
  const int64_t first = ws_plane_index(ws_plane_pitch(self->own.width), -1, y);
  const int count = self->own.width + 2;
  char *flags = flags_of(self, kind) - 1;
  if (!values) {
    memset(flags, 1, (size_t)count);
  } else if (self->problem->precision == WS_FLOAT32) {
    for (int i = 0; i < count; i++) flags[i] = (char)(((const float *)values)[first + i] != 0);
  } else {
    for (int i = 0; i < count; i++) flags[i] = (char)(((const double *)values)[first + i] != 0);
  }
}

// JOINED says that a node and the next are in one room, and EXPOSED that it is coupled to a held
// one.
static void flag_row(const scanner *self, int y) {
  const int stiffness = self->problem->physics->stiffness, width = self->own.width;
  const int *coupling = self->model->builder->physics->rooms->coupling;
  flag_nonzeros(self, MOVES, stiffness, y);
  flag_nonzeros(self, MOVES_ABOVE, stiffness, y - 1);
  flag_nonzeros(self, MOVES_BELOW, stiffness, y + 1);
  flag_nonzeros(self, RIGHT, coupling[0], y);
  flag_nonzeros(self, UP, coupling[1], y - 1);
  flag_nonzeros(self, DOWN, coupling[1], y);
  const char *moves = flags_of(self, MOVES), *right = flags_of(self, RIGHT);
  const char *above = flags_of(self, MOVES_ABOVE), *up = flags_of(self, UP);
  const char *below = flags_of(self, MOVES_BELOW), *down = flags_of(self, DOWN);
  char *joined = flags_of(self, JOINED), *exposed = flags_of(self, EXPOSED);
#pragma omp simd
  for (int x = 0; x < width; x++) {
    joined[x] = (char)(moves[x] & right[x] & moves[x + 1]);
    exposed[x] = (char)((right[x] & ~moves[x + 1]) | (right[x - 1] & ~moves[x - 1]) |
                        (up[x] & ~above[x]) | (down[x] & ~below[x]));
  }
}

// The first x in [from, to) whose flag is `value`, or `to`.
static int find_flag(const scanner *self, int kind, int value, int from, int to) {
  const char *flags = flags_of(self, kind);
  const char *found = from < to ? memchr(flags + from, value, (size_t)(to - from)) : NULL;
  return found ? (int)(found - flags) : to;
}

static bool reaches_layer(const ws_axis *axis, int from, int to) {
  return from < axis->pml[0] || to > axis->size - axis->pml[1];
}

static unsigned traits_of(const scanner *self, int from, int to, int y) {
  const ws_axis *axis = self->problem->axis;
  if (y == self->own.y + self->own.height) return IS_AT_CUT;  // its owner knows the rest
  const bool is_open = reaches_layer(&axis[0], from, to) || reaches_layer(&axis[1], y, y + 1) ||
                       find_flag(self, EXPOSED, 1, from, to) < to;
  return (is_open ? IS_OPEN : 0) | (self->model->has_initial_field ? IS_EXCITED : 0) |
         (y == self->own.y && self->has_cut[0] ? IS_AT_CUT : 0);
}

static wavesim_status add_run(scanner *self, ws_room_run run, wavesim_error *error) {
  ws_rooms *rooms = self->rooms;
  if (rooms->run_count == self->capacity) {
    self->capacity = 2 * self->capacity + self->own.height;
    ws_room_run *runs = reallocarray(rooms->run, (size_t)self->capacity, sizeof *runs);
    if (runs) rooms->run = runs;
    int64_t *parent = reallocarray(self->parent, (size_t)self->capacity, sizeof *parent);
    if (parent) self->parent = parent;
    if (!runs || !parent) return WS_OUT_OF_MEMORY(error);
  }
  self->parent[rooms->run_count] = rooms->run_count;
  rooms->run[rooms->run_count++] = run;
  return WAVESIM_OK;
}

static wavesim_status add_row(scanner *self, int y, wavesim_error *error) {
  const int width = self->own.width;
  const int64_t first = self->rooms->run_count;
  flag_row(self, y);
  for (int x = find_flag(self, MOVES, 1, 0, width); x < width;) {
    const int end = find_flag(self, JOINED, 0, x, width - 1) + 1;
    WS_TRY(add_run(self, (ws_room_run){x, y, end - x, traits_of(self, x, end, y), -1}, error));
    x = find_flag(self, MOVES, 1, end, width);
  }
  if (self->problem->axis[0].edge[1] == WS_EDGE_PERIODIC && flags_of(self, JOINED)[width - 1]) {
    join(self->parent, first, self->rooms->run_count - 1);
  }
  return WAVESIM_OK;
}

// Joins the row that was just added, whose runs start at `first`, to the one that starts at
// `above`.
static void join_rows(const scanner *self, int64_t above, int64_t first) {
  const ws_room_run *run = self->rooms->run;
  for (int64_t i = above, j = first; i < first && j < self->rooms->run_count;) {
    const int upper_end = run[i].x + run[i].width, lower_end = run[j].x + run[j].width;
    const int end = WS_MIN(upper_end, lower_end);
    if (find_flag(self, UP, 1, WS_MAX(run[i].x, run[j].x), end) < end) join(self->parent, i, j);
    i += upper_end == end;
    j += lower_end == end;
  }
}

static void mark_sources(const scanner *self) {
  const ws_nodes *nodes = &self->problem->sources.nodes;
  for (int64_t n = 0; n < nodes->count; n++) {
    const int64_t i = ws_run_at(self->rooms, nodes->at[n]);
    if (i >= 0) self->rooms->run[i].traits |= IS_EXCITED;
  }
}

static wavesim_status scan(scanner *self, wavesim_error *error) {
  const int end = self->own.y + self->own.height;
  self->flags = malloc(FLAG_ROWS * ((size_t)self->own.width + 2));
  if (!self->flags) return WS_OUT_OF_MEMORY(error);
  int64_t above = 0;
  for (int y = self->own.y; y < end + self->has_cut[1]; y++) {
    const int64_t first = self->rooms->run_count;
    WS_TRY(add_row(self, y, error));
    join_rows(self, above, first);
    above = first;
    if (y == self->own.y) self->first_row_end = self->rooms->run_count;
    if (y < end) self->own_end = self->rooms->run_count;
  }
  mark_sources(self);
  return WAVESIM_OK;
}

// ---- Parts

static bool is_wanted(int64_t traits) {
  return (traits & IS_EXCITED) && !(traits & IS_OPEN);
}

// Sets each run's `room` to the number of its part on this rank, or to -1 if that part is known not
// to be wanted. Returns how many have a number.
static int64_t number_parts(const scanner *self) {
  ws_room_run *run = self->rooms->run;
  const int64_t runs = self->rooms->run_count;
  int64_t count = 0;
  for (int64_t i = 0; i < runs; i++) run[root_of(self->parent, i)].traits |= run[i].traits;
  for (int64_t i = 0; i < runs; i++) {
    const int64_t root = root_of(self->parent, i);
    const bool is_kept = (run[i].traits & IS_AT_CUT) || is_wanted(run[i].traits);
    run[i].room = root < i ? run[root].room : is_kept ? count++ : -1;
  }
  return count;
}

// Of the whole grid. Each rank fills in its share of the first four arrays, which are then added
// up. They and `parent` are one allocation.
typedef struct {
  int64_t count, link_count;
  int64_t *nodes, *traits, *loss;  // of each part; the last is in LOSS_UNIT
  int64_t (*link)[2];  // for each run below a cut: its part on its own rank, and on the other
  int64_t *parent;
} parts;

// Where a rank's share begins. The links of a cut belong to the rank below it.
typedef struct {
  int64_t part, link;
} share;

static wavesim_status find_shares(ws_comm *comm, share own, share *first, share *total,
                                  wavesim_error *error) {
  share *sizes = calloc((size_t)comm->size, sizeof *sizes);
  if (!sizes) return WS_OUT_OF_MEMORY(error);
  sizes[comm->rank] = own;
  const wavesim_status status =
      ws_comm_allreduce(comm, sizes, comm->size * sizeof *sizes, ws_reduce_sum, error);
  *first = *total = (share){0};
  for (int rank = 0; rank < comm->size; rank++) {
    if (rank == comm->rank) *first = *total;
    *total = (share){total->part + sizes[rank].part, total->link + sizes[rank].link};
  }
  free(sizes);
  return status;
}

static void add_losses(const scanner *self, const parts *all) {
  const ws_nodes *nodes = &self->problem->walls.nodes;
  for (int64_t n = 0; n < nodes->count; n++) {
    const int64_t i = ws_run_at(self->rooms, nodes->at[n]);
    if (i < 0 || i >= self->own_end || self->rooms->run[i].room < 0) continue;
    all->loss[self->rooms->run[i].room] += (int64_t)ceil(self->problem->walls.loss[n] / LOSS_UNIT);
  }
}

// Each run's `room` becomes the number of its part in the whole grid.
static wavesim_status gather_parts(const scanner *self, ws_comm *comm, parts *all,
                                   wavesim_error *error) {
  const share own = {number_parts(self), self->has_cut[0] ? self->first_row_end : 0};
  share first, total;
  WS_TRY(find_shares(comm, own, &first, &total, error));
  const int64_t summed = 3 * total.part + 2 * total.link;
  int64_t *table = calloc((size_t)(summed + total.part + 1), sizeof *table);
  if (!table) return WS_OUT_OF_MEMORY(error);
  *all = (parts){.count = total.part,
                 .link_count = total.link,
                 .nodes = table,
                 .traits = table + total.part,
                 .loss = table + 2 * total.part,
                 .link = (int64_t(*)[2])(table + 3 * total.part),
                 .parent = table + summed};
  const int64_t next_link = comm->rank + 1 < comm->size ? first.link + own.link : 0;
  for (int64_t i = 0; i < self->rooms->run_count; i++) {
    ws_room_run *run = &self->rooms->run[i];
    if (run->room < 0) continue;
    run->room += first.part;
    all->traits[run->room] |= run->traits;
    if (i < own.link) all->link[first.link + i][0] = run->room;
    if (i < self->own_end) all->nodes[run->room] += run->width;
    if (i >= self->own_end) all->link[next_link + i - self->own_end][1] = run->room;
  }
  add_losses(self, all);
  return ws_comm_allreduce(comm, table, (size_t)summed * sizeof *table, ws_reduce_sum, error);
}

// ---- Rooms

// Afterwards each part's `parent` is the number of its room, or -1.
static wavesim_status list_rooms(const ws_model *model, const parts *all, ws_rooms *rooms,
                                 wavesim_error *error) {
  int64_t *parent = all->parent;
  for (int64_t i = 0; i < all->count; i++) parent[i] = i;
  for (int64_t k = 0; k < all->link_count; k++) join(parent, all->link[k][0], all->link[k][1]);
  for (int64_t i = 0; i < all->count; i++) {
    const int64_t root = root_of(parent, i);
    all->traits[root] |= all->traits[i];
    if (root == i) continue;
    all->nodes[root] += all->nodes[i];
    all->loss[root] += all->loss[i];
  }
  rooms->room = calloc((size_t)all->count + 1, sizeof *rooms->room);
  if (!rooms->room) return WS_OUT_OF_MEMORY(error);
  for (int64_t i = 0; i < all->count; i++) {
    if (parent[i] < i) {
      parent[i] = parent[parent[i]];
    } else if (is_wanted(all->traits[i])) {
      const int64_t period = period_of(model, all->nodes[i], (double)all->loss[i] * LOSS_UNIT);
      rooms->room[rooms->count] = (ws_room){all->nodes[i], period, all->loss[i] > 0};
      parent[i] = rooms->count++;
    } else {
      parent[i] = -1;
    }
  }
  return WAVESIM_OK;
}

static wavesim_status find(scanner *self, ws_comm *comm, parts *all, wavesim_error *error) {
  ws_rooms *rooms = self->rooms;
  WS_TRY(scan(self, error));
  WS_TRY(gather_parts(self, comm, all, error));
  WS_TRY(list_rooms(self->model, all, rooms, error));
  rooms->run_count = 0;
  for (int64_t i = 0; i < self->own_end; i++) {
    ws_room_run run = rooms->run[i];
    if (run.room >= 0) run.room = all->parent[run.room];
    if (run.room >= 0) rooms->run[rooms->run_count++] = run;
  }
  return WAVESIM_OK;
}

wavesim_status ws_rooms_find(const ws_model *model, ws_comm *comm, ws_rooms *rooms,
                             wavesim_error *error) {
  const ws_problem *problem = &model->problem;
  scanner self = {model, problem, ws_own_grid(problem), .rooms = rooms};
  for (int end = 0; end < 2; end++) {
    const ws_edge edge = problem->axis[1].edge[end];
    self.has_cut[end] = edge == WS_EDGE_CUT || edge == WS_EDGE_PERIODIC;
  }
  parts all = {0};
  *rooms = (ws_rooms){0};
  const wavesim_status status = find(&self, comm, &all, error);
  free(all.nodes);
  free(self.flags);
  free(self.parent);
  return status;
}
