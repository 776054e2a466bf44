#include "sim/core/wavefields.h"

#include <math.h>

#include "base/machine.h"
#include "sim/core/traces.h"

static size_t bytes_of(const ws_frames *frames) {
  return (size_t)(frames->count * frames->bytes);
}

// ---- Checkpoints

static void drop_checkpoints(ws_wavefields *fields) {
  for (int64_t k = 0; k < fields->checkpoints.count; k++) {
    ws_state_release(&fields->checkpoints.copy[k].state);
  }
  free(fields->checkpoints.copy);
  fields->checkpoints = (__typeof__(fields->checkpoints)){0};
}

// They may take a quarter of the host's free memory.
static wavesim_status plan_checkpoints(ws_wavefields *fields, const ws_runner *runner,
                                       wavesim_error *error) {
  const int64_t chunks = ws_chunk_count(&fields->plan);
  if (chunks > 1 && fields->checkpoints.copy &&
      fields->checkpoints.shot == runner->call.batch.first) {
    return WAVESIM_OK;
  }
  drop_checkpoints(fields);
  if (chunks == 1) return WAVESIM_OK;
  const double room = 0.25 * ws_free_memory() / runner->call.model->state_bytes;
  const int64_t spacing = (int64_t)ceil((double)chunks / fmax(room, 1));
  const int64_t count = ws_divide_up(chunks, spacing);
  ws_state_copy *copy = calloc((size_t)count, sizeof *copy);
  if (!copy) return WS_OUT_OF_MEMORY(error);
  fields->checkpoints =
      (__typeof__(fields->checkpoints)){runner->call.batch.first, spacing, count, copy};
  return WAVESIM_OK;
}

// The place for the checkpoint at the start of `chunk`, or NULL if it gets none.
static ws_state_copy *checkpoint_of(const ws_wavefields *fields, int64_t chunk) {
  const bool has_place = chunk > 0 && chunk < ws_chunk_count(&fields->plan) &&
                         chunk % fields->checkpoints.spacing == 0;
  return has_place ? &fields->checkpoints.copy[chunk / fields->checkpoints.spacing] : NULL;
}

static bool is_saved(const ws_state_copy *checkpoint) {
  return checkpoint && checkpoint->state.field[WS_PRIMARY];
}

// ---- Running the forward solver

// Puts it at the start of `chunk`, which is the first or has a checkpoint.
static wavesim_status load(ws_wavefields *fields, ws_runner *runner, int64_t chunk,
                           wavesim_error *error) {
  static const ws_sink nowhere;
  ws_solver *solver = ws_runner_solver(runner, WS_FORWARD_RUN);
  const ws_model *model = runner->call.model;
  const ws_state_copy *saved = checkpoint_of(fields, chunk);
  fields->next_chunk = chunk;
  if (!saved) {
    return ws_solver_start_at_rest(solver, model, ws_chunk_start(&fields->plan, 0),
                                   &runner->call.reloads, error);
  }
  const ws_start start = {&saved->state, saved->checksum, &saved->notes, &nowhere,
                          &runner->call.reloads};
  WS_TRY(ws_solver_set_model(solver, model, error));
  const wavesim_status status = ws_solver_load(solver, &start, error);
  if (status != WAVESIM_OK) drop_checkpoints(fields);
  return status;
}

static wavesim_status run_chunk(ws_wavefields *fields, ws_runner *runner,
                                const ws_recording *recording, ws_recording_seals *seals,
                                wavesim_error *error) {
  ws_solver *solver = ws_runner_solver(runner, WS_FORWARD_RUN);
  const int64_t end_step = ws_chunk_start(&fields->plan, ++fields->next_chunk);
  WS_TRY(ws_solver_record(solver, recording, end_step, seals, error));
  ws_state_copy *checkpoint = checkpoint_of(fields, fields->next_chunk);
  if (!checkpoint || is_saved(checkpoint)) return WAVESIM_OK;
  const wavesim_status status = ws_solver_copy_state(solver, checkpoint, error);
  if (status != WAVESIM_OK) drop_checkpoints(fields);
  return status;
}

static wavesim_status go_to(ws_wavefields *fields, ws_runner *runner, int64_t chunk,
                            wavesim_error *error) {
  int64_t from = chunk;
  while (from > 0 && from != fields->next_chunk && !is_saved(checkpoint_of(fields, from))) from--;
  if (from != fields->next_chunk) WS_TRY(load(fields, runner, from, error));
  while (fields->next_chunk < chunk) {
    WS_TRY(run_chunk(fields, runner, &(ws_recording){0}, &(ws_recording_seals){0}, error));
  }
  return WAVESIM_OK;
}

// ---- The frames

// Without their memory.
static ws_frames frames_of(const ws_wavefield_plan *plan, const ws_model *model, int64_t chunk) {
  ws_frames frames = ws_frames_of(&model->problem, ws_forward_fields(model));
  const int64_t before = chunk * plan->chunk_frames;
  frames.every = plan->limit.stride;
  frames.first_step = plan->first_frame + before * frames.every;
  frames.count = WS_MIN(plan->chunk_frames, plan->frames - before);
  return frames;
}

static void drop_frames(ws_wavefields *fields) {
  free(fields->kept);
  fields->kept = NULL;
  fields->kept_bytes = 0;
  fields->recomputed = (ws_held_frames){0};
}

void ws_wavefields_forget(ws_wavefields *fields) {
  drop_frames(fields);
  drop_checkpoints(fields);
}

static void release_buffers(ws_wavefields *fields, ws_runner *runner) {
  ws_wavefields_forget(fields);
  for (int b = 0; b < WS_FRAME_BUFFERS; b++) ws_device_release(&runner->device, &fields->memory[b]);
}

void ws_wavefields_release(ws_wavefields *fields, ws_runner *runner) {
  release_buffers(fields, runner);
  ws_forget_band_limit(&fields->plan);
}

static size_t held_bytes(const ws_wavefields *fields) {
  size_t bytes = 0;
  for (int b = 0; b < WS_FRAME_BUFFERS; b++) bytes += fields->memory[b].capacity;
  return bytes;
}

// A lack of memory is WAVESIM_FAULT on the host. On a GPU it is WAVESIM_BAD_INPUT, like a refusal.
bool ws_wavefields_shrink(ws_wavefields *fields, ws_runner *runner, wavesim_status status) {
  if (status != WAVESIM_BAD_INPUT && status != WAVESIM_FAULT) return false;
  const bool has_run_out = fields->had_no_room || status == WAVESIM_FAULT;
  const bool shrinks = ws_shrink_plan(&fields->plan, runner, held_bytes(fields), has_run_out);
  fields->had_no_room = false;
  if (shrinks) release_buffers(fields, runner);
  return shrinks;
}

// Linux may grant more memory than it has, and then end the process. So before a buffer grows on
// the host, this asks how much is free.
static wavesim_status reserve(ws_wavefields *fields, ws_runner *runner, int index, size_t bytes,
                              wavesim_error *error) {
  ws_device *device = &runner->device;
  ws_buffer *buffer = &fields->memory[index];
  const bool lacks_room = bytes > buffer->capacity && ws_backend_is_host(device->backend) &&
                          (double)(bytes - buffer->capacity) > ws_free_memory();
  const wavesim_status status =
      lacks_room ? WS_OUT_OF_MEMORY(error) : ws_device_reserve(device, buffer, bytes, error);
  fields->had_no_room = status != WAVESIM_OK;
  return status;
}

// Buffers from earlier plans serve again, unless they would take this one over its budget.
static void fit_buffers(ws_wavefields *fields, ws_runner *runner) {
  const size_t *planned = fields->plan.bytes;
  size_t bytes = 0;
  for (int b = 0; b < WS_FRAME_BUFFERS; b++)
    bytes += WS_MAX(fields->memory[b].capacity, planned[b]);
  if ((double)bytes <= fields->plan.budget) return;
  for (int b = 0; b < WS_FRAME_BUFFERS; b++) {
    if (fields->memory[b].capacity <= planned[b]) continue;
    ws_device_release(&runner->device, &fields->memory[b]);
    drop_frames(fields);
  }
}

wavesim_status ws_wavefields_build(ws_wavefields *fields, ws_runner *runner, int first_shot,
                                   wavesim_error *error) {
  ws_wavefield_plan *plan = &fields->plan;
  const int64_t chunk_frames = plan->chunk_frames;
  fields->next_chunk = -1;
  // The plan needs a model, so the batch is built again if the plan changes its size.
  int most;
  do {
    most = WS_MAX(plan->batch_shots, 1);
    WS_TRY(ws_runner_build(runner, (ws_batch_request){first_shot, most, true, WS_TRACES_RESULT},
                           error));
    WS_TRY(ws_plan_wavefields(plan, runner, held_bytes(fields), error));
  } while (plan->batch_shots != most);
  if (plan->chunk_frames != chunk_frames) {
    fields->recomputed = (ws_held_frames){0};
    drop_checkpoints(fields);
  }
  if (first_shot == 0 && !fields->kept) fit_buffers(fields, runner);
  return plan_checkpoints(fields, runner, error);
}

wavesim_status ws_wavefields_require_inputs(ws_wavefields *fields, ws_runner *runner,
                                            wavesim_error *error) {
  WS_TRY(ws_require_plan(&fields->plan, runner, error));
  return ws_runner_require_inputs(runner, error);
}

static wavesim_status begin_keeping(ws_wavefields *fields, ws_runner *runner,
                                    wavesim_error *error) {
  drop_frames(fields);
  fields->kept = calloc((size_t)ws_runner_shots(runner), sizeof *fields->kept);
  if (!fields->kept) return WS_OUT_OF_MEMORY(error);
  return reserve(fields, runner, WS_KEPT_FRAMES, fields->plan.bytes[WS_KEPT_FRAMES], error);
}

wavesim_status ws_wavefields_record(ws_wavefields *fields, ws_runner *runner,
                                    const wavesim_output *traces, wavesim_error *error) {
  const ws_wavefield_plan *plan = &fields->plan;
  const ws_model *model = runner->call.model;
  const ws_batch batch = runner->call.batch;
  const int64_t chunks = ws_chunk_count(plan);
  WS_TRY(load(fields, runner, 0, error));
  if (batch.first == 0) WS_TRY(begin_keeping(fields, runner, error));
  ws_raw_record record;
  WS_TRY(ws_reserve_record(runner, &model->problem, ws_chunk_start(plan, 0),
                           ws_chunk_start(plan, chunks), &record, error));
  ws_recording recording = ws_recording_into(&record);
  const ws_frames frames = frames_of(plan, model, 0);
  const size_t end = fields->kept_bytes + bytes_of(&frames);
  const ws_buffer *room = &fields->memory[WS_KEPT_FRAMES];
  const bool keeps = chunks == 1 && end <= WS_MIN(room->capacity, plan->bytes[WS_KEPT_FRAMES]);
  if (keeps) {
    recording.frames = frames;
    recording.frames.memory = room->memory + fields->kept_bytes;
  }
  ws_recording_seals seals = {0};
  while (fields->next_chunk < chunks) WS_TRY(run_chunk(fields, runner, &recording, &seals, error));
  WS_TRY(ws_deliver_record(runner, &record, seals.traces, traces, error));
  runner->call.checksum += ws_solver_summary(runner->solver[WS_FORWARD_RUN])->checksum;
  if (!keeps) return WAVESIM_OK;
  fields->kept[batch.first] = (ws_held_frames){batch, recording.frames, seals.frames};
  fields->kept_bytes = (size_t)ws_round_up((int64_t)end, WS_ARRAY_ALIGNMENT);
  return WAVESIM_OK;
}

// The buffer gets room for a whole chunk, so that it serves for the others too.
static wavesim_status place_chunk(ws_wavefields *fields, ws_runner *runner, int buffer,
                                  ws_frames *frames, wavesim_error *error) {
  const size_t room = (size_t)(fields->plan.chunk_frames * frames->bytes);
  WS_TRY(reserve(fields, runner, buffer, room, error));
  frames->memory = fields->memory[buffer].memory;
  return WAVESIM_OK;
}

static bool holds(const ws_held_frames *held, ws_batch batch, const ws_frames *wanted) {
  return held->batch.first == batch.first && held->batch.count == batch.count &&
         held->frames.first_step == wanted->first_step && held->frames.count == wanted->count;
}

wavesim_status ws_wavefields_get(ws_wavefields *fields, ws_runner *runner, int64_t chunk,
                                 ws_held_frames **held, wavesim_error *error) {
  const ws_batch batch = runner->call.batch;
  ws_recording recording = {.frames = frames_of(&fields->plan, runner->call.model, chunk)};
  const bool is_kept = fields->kept && holds(&fields->kept[batch.first], batch, &recording.frames);
  *held = is_kept ? &fields->kept[batch.first] : &fields->recomputed;
  if (holds(*held, batch, &recording.frames)) return WAVESIM_OK;

  fields->recomputed = (ws_held_frames){0};
  WS_TRY(go_to(fields, runner, chunk, error));
  WS_TRY(place_chunk(fields, runner, WS_RECOMPUTED_FRAMES, &recording.frames, error));
  ws_recording_seals seals = {0};
  WS_TRY(run_chunk(fields, runner, &recording, &seals, error));
  fields->recomputed = (ws_held_frames){batch, recording.frames, seals.frames};
  return WAVESIM_OK;
}

wavesim_status ws_record_transient_frames(ws_wavefields *fields, ws_runner *runner,
                                          ws_run_kind kind, ws_frames frames, ws_held_frames *held,
                                          wavesim_error *error) {
  WS_TRY(place_chunk(fields, runner, WS_TRANSIENT_FRAMES, &frames, error));
  ws_recording_seals seals = {0};
  WS_TRY(ws_solver_record(ws_runner_solver(runner, kind), &(ws_recording){.frames = frames},
                          ws_last_frame_step(&frames), &seals, error));
  *held = (ws_held_frames){runner->call.batch, frames, seals.frames};
  return WAVESIM_OK;
}

wavesim_status ws_check_frames(ws_runner *runner, ws_held_frames *held, wavesim_error *error) {
  const ws_frames *frames = &held->frames;
  WS_TRY(ws_runner_inject(runner, &runner->device, WS_TARGET_STATE, frames->memory,
                          bytes_of(frames), error));
  const wavesim_status status =
      ws_runner_require_seal(runner, &runner->device, frames->memory, bytes_of(frames), held->seal,
                             "a stored wavefield", error);
  if (status != WAVESIM_OK) held->batch = (ws_batch){0};
  return status;
}
