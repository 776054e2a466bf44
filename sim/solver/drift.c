#include "sim/solver/drift.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/range.h"
#include "sim/solver/amend.h"

void ws_drift_release(ws_drift *drift) {
  ws_rooms_release(&drift->rooms);
  free(drift->sums.row);
  *drift = (ws_drift){0};
}

static int64_t row_count(const ws_stepper *stepper) {
  return ws_shots(&stepper->engines.model->problem) * stepper->drift.rooms.count;
}

static wavesim_status check_seals(ws_stepper *stepper, wavesim_error *error) {
  const ws_drift *drift = &stepper->drift;
  if (!ws_stepper_is_sealed(stepper)) return WAVESIM_OK;
  if (ws_rooms_hash(&drift->rooms) != drift->rooms_seal ||
      ws_room_sums_hash(&drift->sums) != drift->sums.seal) {
    WS_RAISE(&stepper->damage, WAVESIM_SEAL, "the closed rooms or their sums changed in memory");
  }
  return ws_alarm_reload(stepper->engines.comm, stepper->step, &stepper->damage, error);
}

// ---- The rooms

static wavesim_status compute_rooms(void *context, uint64_t *hash, wavesim_error *error) {
  ws_stepper *stepper = context;
  ws_rooms *rooms = &stepper->drift.rooms;
  ws_rooms_release(rooms);
  WS_TRY(ws_rooms_find(stepper->engines.model, stepper->engines.comm, rooms, error));
  *hash = ws_rooms_hash(rooms);
  return WAVESIM_OK;
}

static wavesim_status find_rooms(ws_stepper *stepper, wavesim_error *error) {
  ws_drift *drift = &stepper->drift;
  WS_TRY(ws_compute_twice(stepper, "the closed rooms", compute_rooms, stepper, &drift->rooms_seal,
                          error));
  int64_t shortest = 0;
  for (int64_t i = 0; i < drift->rooms.count; i++) {
    const int64_t period = drift->rooms.room[i].period;
    if (i == 0 || period < shortest) shortest = period;
  }
  stepper->schedule.restore_every = shortest;
  drift->has_rooms = true;
  if (drift->sums.count == 0 || drift->sums.count == row_count(stepper)) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "the checkpoint is of a model with other closed rooms");
}

// ---- The first sums

typedef struct {
  ws_stepper *stepper;
  const ws_state *state;
  bool is_initial;
  int64_t step;
} measuring;

static wavesim_status compute_first_sums(void *context, uint64_t *hash, wavesim_error *error) {
  const measuring *job = context;
  const ws_engines *engines = &job->stepper->engines;
  ws_drift *drift = &job->stepper->drift;
  const ws_room_sums zeros = {.are_known = true, .step = job->step};
  WS_TRY(ws_room_sums_copy(&zeros, row_count(job->stepper), &drift->sums, error));
  if (drift->rooms.count > 0) {
    WS_TRY(ws_room_sums_measure(engines->model, engines->comm, &drift->rooms, job->state,
                                job->is_initial, &drift->sums, error));
  }
  *hash = ws_room_sums_hash(&drift->sums);
  return WAVESIM_OK;
}

// An initial state's rates are those of a field at rest, so its sums also hold before the lead-in.
wavesim_status ws_drift_start(ws_stepper *stepper, const ws_state *state, bool is_initial,
                              int64_t first_step, wavesim_error *error) {
  const ws_model *model = stepper->engines.model;
  ws_drift *drift = &stepper->drift;
  const bool may_drift = model->problem.precision == WS_FLOAT32 && ws_may_have_rooms(model);
  ws_drift_release(drift);
  stepper->schedule.restore_every = may_drift ? ws_least_room_period(model) : 0;
  if (!may_drift) return WAVESIM_OK;
  if (state->sums.are_known) {
    return ws_room_sums_copy(&state->sums, state->sums.count, &drift->sums, error);
  }
  if (!is_initial || model->has_initial_field) WS_TRY(find_rooms(stepper, error));
  measuring job = {stepper, state, is_initial, first_step};
  uint64_t seal;
  WS_TRY(
      ws_compute_twice(stepper, "the closed rooms' sums", compute_first_sums, &job, &seal, error));
  drift->sums.seal = seal;
  return drift->has_rooms ? check_seals(stepper, error) : WAVESIM_OK;
}

// ---- Following the sources

typedef struct {
  ws_stepper *stepper;
  ws_room_sums sums;
  ws_wavelet_sums *wavelets;
  double *values;  // of `most_steps`, as [step][wavelet]
  int64_t most_steps;
} advancing;

// The engine computes the wavelets, since the host would be slower than a GPU's steps. Zeros add
// nothing, so it does not matter how the steps are divided.
static wavesim_status sum_wavelets(const advancing *job, int64_t end_step, wavesim_error *error) {
  const ws_engines *engines = &job->stepper->engines;
  const int64_t count = engines->model->problem.sources.count;
  memset(job->wavelets, 0, (size_t)count * sizeof *job->wavelets);
  for (int64_t step = job->sums.step; step < end_step; step += job->most_steps) {
    int64_t first = step, end = WS_MIN(step + job->most_steps, end_step);
    WS_TRY(ws_engine_wavelets(engines->engine[0], &first, &end, job->values, error));
    const double *value = job->values;
    for (int64_t n = first; n < end; n++) {
      for (int64_t w = 0; w < count; w++, value++) {
        job->wavelets[w].rate += *value;
        job->wavelets[w].level += (double)(end_step - n) * *value;
      }
    }
  }
  return WAVESIM_OK;
}

// It takes the least period at a time, since the true one depends on a batch's other shots.
static wavesim_status compute_next_sums(void *context, uint64_t *hash, wavesim_error *error) {
  advancing *job = context;
  ws_stepper *stepper = job->stepper;
  const ws_engines *engines = &stepper->engines;
  ws_room_sums *sums = &job->sums;
  WS_TRY(ws_room_sums_copy(&stepper->drift.sums, row_count(stepper), sums, error));
  while (sums->step < stepper->step) {
    const int64_t end_step = ws_round_up(sums->step + 1, ws_least_room_period(engines->model));
    WS_TRY(sum_wavelets(job, end_step, error));
    WS_TRY(ws_room_sums_advance(engines->model, engines->comm, &stepper->drift.rooms,
                                end_step - sums->step, job->wavelets, sums, error));
  }
  ws_inject_sums(&stepper->injector, sums);
  *hash = ws_room_sums_hash(sums);
  return WAVESIM_OK;
}

static wavesim_status advance_with(advancing *job, wavesim_error *error) {
  ws_stepper *stepper = job->stepper;
  const size_t count = (size_t)stepper->engines.model->problem.sources.count + 1;
  job->wavelets = malloc(count * sizeof *job->wavelets);
  job->values = malloc(count * (size_t)job->most_steps * sizeof *job->values);
  if (!job->wavelets || !job->values) return WS_OUT_OF_MEMORY(error);
  uint64_t seal;
  WS_TRY(ws_compute_twice(stepper, "the closed rooms' sums", compute_next_sums, job, &seal, error));
  WS_TRY(check_seals(stepper, error));
  job->sums.seal = seal;
  return ws_room_sums_copy(&job->sums, job->sums.count, &stepper->drift.sums, error);
}

static wavesim_status advance_sums(ws_stepper *stepper, wavesim_error *error) {
  const int64_t period = ws_least_room_period(stepper->engines.model);
  advancing job = {stepper, .most_steps = WS_MIN(stepper->engines.max_segment, period)};
  const wavesim_status status = advance_with(&job, error);
  free(job.sums.row);
  free(job.wavelets);
  free(job.values);
  return status;
}

// ---- Restoring

static wavesim_status restore_state(void *context, ws_state *state, wavesim_error *error) {
  const ws_stepper *stepper = context;
  return ws_room_sums_restore(stepper->engines.model, stepper->engines.comm, &stepper->drift.rooms,
                              &stepper->drift.sums, state, error);
}

// The seals are checked first too, since the rooms hold indices.
static wavesim_status restore(ws_stepper *stepper, wavesim_error *error) {
  const ws_room_sums *sums = &stepper->drift.sums;
  ws_inject_array(&stepper->injector, WS_TARGET_STATE, stepper->step, sums->row,
                  (size_t)sums->count * sizeof *sums->row);
  WS_TRY(check_seals(stepper, error));
  if (sums->step == stepper->step) return WAVESIM_OK;  // they were measured from this state
  WS_TRY(advance_sums(stepper, error));
  WS_TRY(ws_amend_base(stepper, "the restored state", restore_state, stepper, error));
  return check_seals(stepper, error);
}

// The sums follow only the wavelets, so restoring them would undo a forcing. Born modelling
// has its own way, in sim/core/scattered_drift.h.
wavesim_status ws_drift_restore_if_due(ws_stepper *stepper, wavesim_error *error) {
  if (ws_stepper_is_forced(stepper)) return WAVESIM_OK;
  if (!ws_schedule_restores_at(&stepper->schedule, stepper->step)) return WAVESIM_OK;
  if (!stepper->drift.has_rooms) WS_TRY(find_rooms(stepper, error));
  if (!ws_schedule_restores_at(&stepper->schedule, stepper->step)) return WAVESIM_OK;
  return WS_IN_RANGE("restoring", restore(stepper, error));
}
