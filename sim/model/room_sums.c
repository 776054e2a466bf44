#include "sim/model/room_sums.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "sim/model/room_physics.h"

uint64_t ws_room_sums_hash(const ws_room_sums *sums) {
  return XXH3_64bits_withSeed(sums->row, (size_t)sums->count * sizeof *sums->row,
                              (uint64_t)sums->step);
}

wavesim_status ws_room_sums_copy(const ws_room_sums *sums, int64_t count, ws_room_sums *copy,
                                 wavesim_error *error) {
  free(copy->row);
  *copy = *sums;
  copy->count = count;
  copy->row = count > 0 ? calloc((size_t)count, sizeof *copy->row) : NULL;
  if (count > 0 && !copy->row) return WS_OUT_OF_MEMORY(error);
  for (int64_t i = 0; i < WS_MIN(count, sums->count); i++) copy->row[i] = sums->row[i];
  return WAVESIM_OK;
}

// ---- Adding up. Terms are scaled by their room's largest and added as integers, so their order
// does not matter.

enum { MOMENTS = WS_ROOM_MOMENTS, WORD_BITS = 30 };

typedef struct {
  int64_t room;
  double moment[MOMENTS];
} term;

// Terms of one shot, and their totals for each room.
typedef struct {
  const ws_model *model;
  ws_comm *comm;
  const ws_rooms *rooms;
  int64_t count;
  term *terms;
  double (*total)[MOMENTS];
  int64_t (*words)[MOMENTS][2];
} adder;

static void adder_release(adder *self) {
  free(self->terms);
  free(self->total);
  free(self->words);
}

static wavesim_status adder_allocate(adder *self, int64_t terms, wavesim_error *error) {
  self->terms = calloc((size_t)terms + 1, sizeof *self->terms);
  self->total = calloc((size_t)self->rooms->count + 1, sizeof *self->total);
  self->words = calloc((size_t)self->rooms->count + 1, sizeof *self->words);
  return self->terms && self->total && self->words ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

// Leaves the largest magnitudes in `total`. A NaN counts as infinite.
static wavesim_status find_largest(const adder *self, wavesim_error *error) {
  const size_t bytes = (size_t)self->rooms->count * sizeof *self->total;
  memset(self->total, 0, bytes);
  for (const term *t = self->terms; t < self->terms + self->count; t++) {
    for (int m = 0; m < MOMENTS; m++) {
      const double size = isnan(t->moment[m]) ? INFINITY : fabs(t->moment[m]);
      self->total[t->room][m] = WS_MAX(self->total[t->room][m], size);
    }
  }
  return ws_comm_allreduce(self->comm, self->total, bytes, ws_reduce_max, error);
}

static bool has_scale(double largest) {
  return largest > 0 && isfinite(largest);
}

static wavesim_status add_up(const adder *self, wavesim_error *error) {
  const size_t bytes = (size_t)self->rooms->count * sizeof *self->words;
  WS_TRY(find_largest(self, error));
  memset(self->words, 0, bytes);
  for (const term *t = self->terms; t < self->terms + self->count; t++) {
    for (int m = 0; m < MOMENTS; m++) {
      const double largest = self->total[t->room][m];
      if (!has_scale(largest)) continue;
      const double scaled = ldexp(t->moment[m], WORD_BITS - 1 - ilogb(largest));
      self->words[t->room][m][0] += llrint(scaled);
      self->words[t->room][m][1] += llrint(ldexp(scaled - rint(scaled), WORD_BITS));
    }
  }
  WS_TRY(ws_comm_allreduce(self->comm, self->words, bytes, ws_reduce_sum, error));
  for (int64_t room = 0; room < self->rooms->count; room++) {
    for (int m = 0; m < MOMENTS; m++) {
      double *total = &self->total[room][m];
      if (!has_scale(*total)) continue;
      const int64_t *word = self->words[room][m];
      *total = ldexp((double)word[0] + ldexp((double)word[1], -WORD_BITS),
                     ilogb(*total) + 1 - WORD_BITS);
    }
  }
  return WAVESIM_OK;
}

// ---- The sums of a state

static int threads_for(const ws_model *model) {
  enum { NODES_A_THREAD = 1 << 16 };
  const int chosen = model->builder->options.threads;
  const int64_t useful = 1 + (int64_t)model->nx * model->rows / NODES_A_THREAD;
  return (int)WS_MIN(chosen > 0 ? chosen : omp_get_max_threads(), useful);
}

static wavesim_status measure_shot(adder *self, const ws_state *state, int shot,
                                   wavesim_error *error) {
  const ws_model *model = self->model;
  self->count = self->rooms->run_count;
#pragma omp parallel for num_threads(threads_for(model))
  for (int64_t i = 0; i < self->count; i++) {
    const ws_room_run run = self->rooms->run[i];
    self->terms[i].room = run.room;
    model->builder->physics->rooms->measure(
        &model->problem, state, shot, (ws_rect){run.x, run.y, run.width, 1}, self->terms[i].moment);
  }
  return add_up(self, error);
}

static wavesim_status measure(adder *self, const ws_state *state, bool is_initial,
                              ws_room_sums *sums, wavesim_error *error) {
  const int64_t rooms = self->rooms->count;
  WS_TRY(adder_allocate(self, self->rooms->run_count, error));
  for (int shot = 0; shot < ws_shots(&self->model->problem); shot++) {
    WS_TRY(measure_shot(self, state, shot, error));
    for (int64_t room = 0; room < rooms; room++) {
      const double *total = self->total[room];
      const double rate = total[WS_ROOM_WALL_RATE] + (is_initial ? 0 : total[WS_ROOM_RATE]);
      sums->row[shot * rooms + room] = (ws_room_sum){rate, total[WS_ROOM_LEVEL]};
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_room_sums_measure(const ws_model *model, ws_comm *comm, const ws_rooms *rooms,
                                    const ws_state *state, bool is_initial, ws_room_sums *sums,
                                    wavesim_error *error) {
  adder self = {model, comm, .rooms = rooms};
  const wavesim_status status = measure(&self, state, is_initial, sums, error);
  adder_release(&self);
  return status;
}

// ---- The sums that the sources give. The forces are not rounded, as a step's are.

static void add_source_node(adder *self, int64_t index, const ws_wavelet_sums *wavelets) {
  const ws_problem *problem = &self->model->problem;
  const ws_node node = problem->sources.nodes.at[index];
  const int64_t run = ws_run_at(self->rooms, node);
  if (run < 0) return;
  const double share =
      ws_share_inside(&problem->axis[0], node.x) * ws_share_inside(&problem->axis[1], node.y);
  const ws_taps *taps = &problem->sources.taps;
  term sum = {.room = self->rooms->run[run].room};
  for (int64_t t = taps->first[index]; t < taps->first[index + 1]; t++) {
    const ws_tap tap = taps->taps[t];
    sum.moment[WS_ROOM_RATE] += share * tap.weight * wavelets[tap.index].rate;
    sum.moment[WS_ROOM_LEVEL] += share * tap.weight * wavelets[tap.index].level;
  }
  self->terms[self->count++] = sum;
}

static wavesim_status advance(adder *self, int64_t steps, const ws_wavelet_sums *wavelets,
                              ws_room_sums *sums, wavesim_error *error) {
  const ws_nodes *nodes = &self->model->problem.sources.nodes;
  const int64_t rooms = self->rooms->count;
  int64_t next = 0;
  WS_TRY(adder_allocate(self, nodes->count, error));
  for (int shot = 0; shot < ws_shots(&self->model->problem); shot++) {
    self->count = 0;
    while (next < nodes->count && nodes->at[next].shot == shot) {
      add_source_node(self, next++, wavelets);
    }
    WS_TRY(add_up(self, error));
    for (int64_t room = 0; room < rooms; room++) {
      ws_room_sum *sum = &sums->row[shot * rooms + room];
      sum->level += (double)steps * sum->rate + self->total[room][WS_ROOM_LEVEL];
      sum->rate += self->total[room][WS_ROOM_RATE];
    }
  }
  sums->step += steps;
  return WAVESIM_OK;
}

wavesim_status ws_room_sums_advance(const ws_model *model, ws_comm *comm, const ws_rooms *rooms,
                                    int64_t steps, const ws_wavelet_sums *wavelets,
                                    ws_room_sums *sums, wavesim_error *error) {
  adder self = {model, comm, .rooms = rooms};
  const wavesim_status status = advance(&self, steps, wavelets, sums, error);
  adder_release(&self);
  return status;
}

// ---- Restoring

// The shift is often less than one rounding of a value, so what each loses is carried to the next.
static void shift_values(float *values, int count, double shift) {
  if (shift == 0 || !isfinite(shift)) return;
  double carry = 0;
  for (int i = 0; i < count; i++) {
    const double exact = values[i] + shift + carry;
    values[i] = (float)ws_rounded(WS_FLOAT32, exact);
    carry = exact - values[i];
  }
}

static void restore_run(const adder *self, ws_room_run run, ws_room_sum wanted, int shot,
                        bool rates_only, ws_state *state) {
  const ws_problem *problem = &self->model->problem;
  const ws_room *room = &self->rooms->room[run.room];
  if (!rates_only && state->step % room->period != 0) return;
  const double *found = self->total[run.room];
  const double mass = found[WS_ROOM_MASS];
  const double driven = (wanted.rate - found[WS_ROOM_WALL_RATE] - found[WS_ROOM_RATE]) / mass;
  const double primary = (wanted.level - found[WS_ROOM_LEVEL] - found[WS_ROOM_LAG] * driven) / mass;
  const int64_t at =
      ((int64_t)shot * problem->axis[1].size + run.y) * problem->axis[0].size + run.x;
  shift_values((float *)state->field[problem->physics->driven] + at, run.width, driven);
  if (rates_only || room->has_walls) return;
  shift_values((float *)state->field[WS_PRIMARY] + at, run.width, primary);
}

static wavesim_status restore(adder *self, const ws_room_sums *sums, bool rates_only,
                              ws_state *state, wavesim_error *error) {
  const ws_rooms *rooms = self->rooms;
  WS_TRY(adder_allocate(self, rooms->run_count, error));
  for (int shot = 0; shot < ws_shots(&self->model->problem); shot++) {
    WS_TRY(measure_shot(self, state, shot, error));
#pragma omp parallel for num_threads(threads_for(self->model))
    for (int64_t i = 0; i < rooms->run_count; i++) {
      const ws_room_run run = rooms->run[i];
      restore_run(self, run, sums->row[shot * rooms->count + run.room], shot, rates_only, state);
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_room_sums_restore(const ws_model *model, ws_comm *comm, const ws_rooms *rooms,
                                    const ws_room_sums *sums, ws_state *state,
                                    wavesim_error *error) {
  adder self = {model, comm, .rooms = rooms};
  const wavesim_status status = restore(&self, sums, false, state, error);
  adder_release(&self);
  return status;
}

wavesim_status ws_room_rates_restore(const ws_model *model, ws_comm *comm, const ws_rooms *rooms,
                                     const ws_room_sums *sums, ws_state *state,
                                     wavesim_error *error) {
  adder self = {model, comm, .rooms = rooms};
  const wavesim_status status = restore(&self, sums, true, state, error);
  adder_release(&self);
  return status;
}
