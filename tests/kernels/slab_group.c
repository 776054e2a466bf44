#include "tests/kernels/slab_group.h"

#include <stdlib.h>

static void *duplicate(const void *array, size_t count, size_t size) {
  return memcpy(zeros(count, size), array, count * size);
}

// The slab's y axis, for the whole's rows [begin, end).
static ws_axis cut_axis(const ws_axis *whole, int begin, int end, int ghost) {
  ws_axis axis = {.size = end - begin};
  for (int e = 0; e < 2; e++) {
    const bool cut = whole->edge[e] == WS_EDGE_PERIODIC || (e ? end < whole->size : begin > 0);
    axis.edge[e] = cut ? WS_EDGE_CUT : whole->edge[e];
    axis.pml[e] = cut ? 0 : whole->pml[e];
    axis.ghost[e] = cut ? ghost : 0;
    axis.size += axis.ghost[e];
  }
  if (axis.pml[0] + axis.pml[1] > 0) {
    axis.damping =
        duplicate(whole->damping + begin - axis.ghost[0], (size_t)axis.size, sizeof(ws_damping));
  }
  return axis;
}

// Past a cut the margins are left zero.
static void *cut_plane(const ws_problem *slab, const char *plane) {
  if (!plane) return NULL;
  const ws_axis *axis = &slab->axis[1];
  const int64_t row = ws_plane_pitch(slab->axis[0].size) * slab->precision;
  char *part = zeros(ws_plane_bytes(slab), 1);
  for (int y = -WS_MARGIN; y < axis->size + WS_MARGIN; y++) {
    const int last = WS_MIN(WS_MAX(y, 0), axis->size - 1);
    if (y != last && axis->edge[y > 0] == WS_EDGE_CUT) continue;
    const int from = ws_whole_row(slab, last) + y - last;
    memcpy(part + (y + WS_MARGIN) * row, plane + (from + WS_MARGIN) * row, (size_t)row);
  }
  return part;
}

// The nodes on the slab's rows. `numbers` gets the whole's for each, to be freed.
static ws_nodes cut_nodes(const ws_problem *slab, const ws_nodes *whole, int64_t **numbers) {
  const size_t most = 2 * (size_t)whole->count;  // a ring of two may show a row at both cuts
  ws_nodes nodes = {0, zeros(most, sizeof(ws_node))};
  *numbers = zeros(most, sizeof(int64_t));
  for (int y = 0; y < slab->axis[1].size; y++) {
    for (int64_t n = 0; n < whole->count; n++) {
      if (whole->at[n].y != ws_whole_row(slab, y)) continue;
      (*numbers)[nodes.count] = n;
      nodes.at[nodes.count++] = (ws_node){whole->at[n].x, y, 0};
    }
  }
  return nodes;
}

// Every row of a sample's taps has two.
static ws_taps pick_rows(const ws_taps *whole, const int64_t *rows, int64_t count) {
  ws_taps taps = {count, zeros((size_t)count + 1, sizeof(int64_t)),
                  zeros(2 * (size_t)count, sizeof(ws_tap))};
  for (int64_t r = 0; r < count; r++) {
    taps.first[r + 1] = 2 * (r + 1);
    memcpy(&taps.taps[2 * r], &whole->taps[2 * rows[r]], 2 * sizeof(ws_tap));
  }
  return taps;
}

static void cut_walls_and_sources(const ws_problem *whole, ws_problem *slab) {
  int64_t *numbers;
  slab->walls.nodes = cut_nodes(slab, &whole->walls.nodes, &numbers);
  slab->walls.loss = zeros((size_t)slab->walls.nodes.count, sizeof(double));
  for (int64_t n = 0; n < slab->walls.nodes.count; n++) {
    slab->walls.loss[n] = whole->walls.loss[numbers[n]];
  }
  free(numbers);
  slab->sources.wavelets =
      duplicate(whole->sources.wavelets, (size_t)whole->sources.count, sizeof(ws_wavelet));
  slab->sources.nodes = cut_nodes(slab, &whole->sources.nodes, &numbers);
  slab->sources.taps = pick_rows(&whole->sources.taps, numbers, slab->sources.nodes.count);
  free(numbers);
}

// Turns taps whose indices count the slab's cells into taps on a sorted list of nodes.
static ws_nodes list_tapped(const ws_problem *slab, ws_taps *taps) {
  const int width = slab->axis[0].size, cells = width * slab->axis[1].size;
  int64_t *number = zeros((size_t)cells, sizeof *number);
  ws_nodes nodes = {0, zeros(2 * (size_t)taps->rows, sizeof(ws_node))};
  for (int64_t t = 0; t < 2 * taps->rows; t++) number[taps->taps[t].index] = 1;
  for (int cell = 0; cell < cells; cell++) {
    if (!number[cell]) continue;
    number[cell] = nodes.count;
    nodes.at[nodes.count++] = (ws_node){cell % width, cell / width, 0};
  }
  for (int64_t t = 0; t < 2 * taps->rows; t++) taps->taps[t].index = number[taps->taps[t].index];
  free(number);
  return nodes;
}

// A receiver goes to the slab that owns its first tap. Returns the whole's numbers of those here.
static int64_t *cut_receivers(const ws_problem *whole, ws_problem *slab) {
  const ws_node *at = whole->receivers.nodes.at;
  const ws_rect own = ws_own_grid(slab);
  int64_t *numbers = zeros((size_t)whole->receivers.taps.rows, sizeof *numbers), count = 0;
  for (int64_t r = 0; r < whole->receivers.taps.rows; r++) {
    const int row = at[whole->receivers.taps.taps[2 * r].index].y - slab->whole.first;
    if (row >= 0 && row < own.height) numbers[count++] = r;
  }
  slab->receivers.taps = pick_rows(&whole->receivers.taps, numbers, count);
  for (int64_t r = 0; r < count; r++) {
    ws_tap *tap = &slab->receivers.taps.taps[2 * r];
    const int home = at[tap->index].y;
    for (int t = 0; t < 2; t++) {
      const ws_node node = at[tap[t].index];
      const int y = own.y + home - slab->whole.first + rows_between(&whole->axis[1], home, node.y);
      tap[t].index = (int64_t)y * own.width + node.x;
    }
  }
  slab->receivers.nodes = list_tapped(slab, &slab->receivers.taps);
  return numbers;
}

// Starts as a run does, from p alone. Then fills the ghost rows with NaNs, since no engine may rely
// on them.
static void cut_state(const sample *whole, sample *part) {
  const ws_problem *slab = &part->problem;
  const ws_field p = ws_field_of(slab, WS_P);
  const size_t row = (size_t)p.width * p.precision;
  assert_ok(ws_state_allocate(slab, &part->state, &error));
  for (int y = 0; y < p.height; y++) {
    memcpy((char *)part->state.field[WS_P] + (size_t)y * row,
           (char *)whole->state.field[WS_P] + (size_t)ws_whole_row(slab, y) * row, row);
  }
  assert_ok(ws_reference_rest(slab, &part->state, &error));
  for (int y = 0; y < p.height; y++) {
    if (y >= p.own_first && y < p.own_first + p.own_rows) continue;
    for (int f = WS_P; f <= WS_V; f++) {
      memset((char *)part->state.field[f] + (size_t)y * row, 0xff, row);
    }
  }
}

static void cut_slab(const sample *made, int begin, int end, int ghost, member *self) {
  const ws_problem *whole = &made->problem;
  const ws_axis *x = &whole->axis[0], *y = &whole->axis[1];
  ws_problem *slab = &self->part.problem;
  *slab = *whole;
  slab->whole = (ws_whole){begin, y->size, {y->pml[0], y->pml[1]}};
  if (x->damping) {
    slab->axis[0].damping = duplicate(x->damping, (size_t)x->size, sizeof *x->damping);
  }
  slab->axis[1] = cut_axis(y, begin, end, ghost);
  slab->medium.plane[WS_STIFFNESS] = cut_plane(slab, whole->medium.plane[WS_STIFFNESS]);
  slab->medium.plane[WS_RELAXATION] = cut_plane(slab, whole->medium.plane[WS_RELAXATION]);
  for (int i = 0; i < 2 * WS_MAX_RADIUS; i++) {
    slab->medium.plane[ws_coupling(i % 2, i / 2)] =
        cut_plane(slab, whole->medium.plane[ws_coupling(i % 2, i / 2)]);
  }
  cut_walls_and_sources(whole, slab);
  self->receivers = cut_receivers(whole, slab);
  cut_state(made, &self->part);
}

void cut_sample(const sample *whole, int count, int ghost, slab_group *group) {
  *group = (slab_group){.count = count};
  pthread_barrier_init(&group->barrier, NULL, (unsigned)count);
  const ws_rect user = ws_user_grid(&whole->problem);
  for (int i = 0, begin = 0; i < count; i++) {
    const int end =
        i + 1 == count ? whole->problem.axis[1].size : user.y + user.height * (i + 1) / count;
    group->member[i].slab_group = group;
    cut_slab(whole, begin, end, ghost, &group->member[i]);
    begin = end;
  }
}

static wavesim_status start(void *context, const ws_messages *messages, wavesim_error *error) {
  (void)error;
  member *self = context;
  self->messages = *messages;
  for (int end = 0; end < 2; end++) {
    if (messages->receive[end]) memset(messages->receive[end], 0xff, messages->bytes);
  }
  return WAVESIM_OK;
}

static wavesim_status finish(void *context, wavesim_error *error) {
  (void)error;
  const member *self = context;
  slab_group *group = self->slab_group;
  pthread_barrier_wait(&group->barrier);
  for (int end = 0; end < 2; end++) {
    if (!self->messages.receive[end]) continue;
    const member *other =
        &group->member[(self - group->member + (end ? 1 : group->count - 1)) % group->count];
    memcpy(self->messages.receive[end], other->messages.send[!end], other->messages.bytes);
  }
  pthread_barrier_wait(&group->barrier);
  return WAVESIM_OK;
}

static void together(slab_group *group, void *(*work)(void *)) {
  pthread_t threads[MOST_SLABS];
  const int count = group->count;
  for (int i = 0; i < count; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, work, &group->member[i]), 0);
  }
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

static void *load(void *context) {
  member *self = context;
  self->status = ws_engine_load(self->engine, &self->part.state, &self->error);
  return NULL;
}

void open_slabs(slab_group *group, const ws_backend *const *backends,
                const ws_engine_options *options) {
  ws_slab_traits shared = {WS_MAX_HALO, 0, INT64_MAX};
  for (int i = 0; i < group->count; i++) {
    member *each = &group->member[i];
    assert_ok(ws_engine_open(backends[i], &each->part.problem, &options[i], &each->engine, &error));
    shared = ws_shared_slab_traits(shared, ws_slab_traits_of(each->engine));
  }
  for (int i = 0; i < group->count; i++) {
    const ws_channel channel = {&group->member[i], start, finish};
    group->member[i].traces = zeros(1, sizeof(trace_buffer));
    assert_ok(ws_engine_connect(group->member[i].engine, &channel, shared, &error));
  }
  together(group, load);
  for (int i = 0; i < group->count; i++) assert_int_equal(group->member[i].status, WAVESIM_OK);
}

static void *run(void *context) {
  member *self = context;
  self->status = ws_engine_start(self->engine, &self->segment, &self->error);
  if (self->status == WAVESIM_OK) {
    self->status = ws_engine_finish(self->engine, self->traces, &self->report, &self->error);
  }
  if (self->status == WAVESIM_OK && self->segment.stretch > 0) {
    self->status = ws_engine_superpose(self->engine, &self->residuals, &self->error);
  }
  self->segment.faults.count = 0;
  return NULL;
}

void run_slabs(slab_group *group, int64_t steps, bool checked) {
  for (int i = 0; i < group->count; i++) {
    group->member[i].segment.steps = steps;
    group->member[i].segment.checked = checked;
  }
  together(group, run);
}

void commit_slabs(slab_group *group) {
  for (int i = 0; i < group->count; i++) ws_engine_commit(group->member[i].engine);
}

void release_slabs(slab_group *group) {
  for (int i = 0; i < group->count; i++) {
    ws_engine_close(group->member[i].engine);
    release_sample(&group->member[i].part);
    free(group->member[i].receivers);
    free(group->member[i].traces);
  }
  pthread_barrier_destroy(&group->barrier);
}
