#include "sim/core/wavefield_plan.h"

#include <math.h>
#include <xxhash.h>

#include "sim/model/prepared.h"
#include "sim/model/wavelet_gradient.h"
#include "sim/solver/build_twice.h"

// Larger batches would be little faster, and their adjoint frames take memory.
static const double most_batch_bytes = 0x1.8p30;

unsigned ws_coefficients_of(const ws_model *model, bool with_density) {
  return model->problem.physics->derivatives->coefficients_of(
      &model->problem, with_density && model->has_property[WS_DENSITY]);
}

unsigned ws_forward_fields(const ws_model *model) {
  return model->problem.physics->derivatives->forward_fields(ws_coefficients_of(model, true));
}

int64_t ws_chunk_start(const ws_wavefield_plan *plan, int64_t chunk) {
  if (chunk == 0) return plan->steps.first - 1;
  if (chunk == ws_chunk_count(plan)) return plan->steps.end - 1;
  return plan->first_frame + chunk * plan->chunk_frames * plan->limit.stride - 1;
}

// ---- The steps

static uint64_t hash_of(const ws_band_limit *limit) {
  const size_t bytes = (size_t)(2 * limit->reach + 1) * sizeof *limit->taps;
  return XXH3_64bits_withSeed(limit->taps, bytes, (uint64_t)limit->stride);
}

void ws_forget_band_limit(ws_wavefield_plan *plan) {
  free(plan->limit.taps);
  plan->limit = (ws_band_limit){0};
  plan->found_for.dt = 0;
}

wavesim_status ws_require_plan(ws_wavefield_plan *plan, ws_runner *runner, wavesim_error *error) {
  if (hash_of(&plan->limit) == plan->seal) return WAVESIM_OK;
  plan->found_for.dt = 0;
  return ws_runner_require(runner, false, "the filter of the residual", error);
}

typedef struct {
  ws_wavefield_plan *plan;
  const ws_model *model;
} limit_job;

static wavesim_status find_limit(void *context, uint64_t *hash, wavesim_error *error) {
  const limit_job *job = context;
  ws_forget_band_limit(job->plan);
  WS_TRY(ws_find_band_limit(job->model, &job->plan->limit, error));
  *hash = job->plan->seal = hash_of(&job->plan->limit);
  return WAVESIM_OK;
}

static wavesim_status plan_steps(ws_wavefield_plan *plan, ws_runner *runner, wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const __typeof__(plan->found_for) key = {model->dt, model->problem.precision,
                                           model->corrects_time, model->has_property[WS_Q]};
  if (key.dt != plan->found_for.dt || key.precision != plan->found_for.precision ||
      key.corrects_time != plan->found_for.corrects_time || key.has_q != plan->found_for.has_q) {
    WS_TRY(ws_build_twice(runner->solver[WS_FORWARD_RUN], runner->call.batch, find_limit,
                          &(limit_job){plan, model}, error));
    WS_TRY(ws_runner_require_inputs(runner, error));
    plan->found_for = key;
  }
  plan->steps = (ws_sample_span){WS_MIN(ws_wavelet_steps(model).first, 0),
                                 ws_last_step(model) + plan->limit.reach + 1};
  plan->first_frame = ws_round_up(plan->steps.first, plan->limit.stride);
  plan->frames = ws_divide_up(plan->steps.end - plan->first_frame, plan->limit.stride);
  return WAVESIM_OK;
}

// ---- The memory

// Half of what the engines will leave, so that the caller's own arrays have room too.
static double free_budget(const ws_wavefield_plan *plan, const ws_runner *runner,
                          size_t held_bytes) {
  const ws_device *device = &runner->device;
  const double room = (double)device->backend->free_bytes(device->handle) + (double)held_bytes;
  return 0.5 * (room - plan->engine_bytes);
}

// Batches of one size share their engines, so a divisor of the shots is worth a smaller batch.
static int even_size(int64_t shots, int most) {
  if (shots <= most) return (int)shots;
  for (int size = most; 4 * size >= most; size--) {
    if (shots % size == 0) return size;
  }
  return most;
}

// For shots whose forward and adjoint frames take `shot_bytes`, which fits the budget.
static int batch_shots_of(const ws_wavefield_plan *plan, const ws_runner *runner,
                          double shot_bytes) {
  if (runner->call.model->aperture_columns > 0) return 1;
  const int asked = runner->options.batch_shots;
  const double wanted =
      asked ? asked
            : fmin(ws_solver_batch_size(runner->solver[WS_FORWARD_RUN], runner->call.model),
                   fmin(most_batch_bytes, plan->budget / 2) / shot_bytes);
  return even_size(plan->sized_for.shots, (int)fmax(fmin(wanted, plan->budget / shot_bytes), 1));
}

static void plan_memory(ws_wavefield_plan *plan, const ws_runner *runner) {
  const double frames = (double)plan->frames;
  const double forward = frames * (double)plan->sized_for.forward_bytes + WS_ARRAY_ALIGNMENT;
  const double adjoint = frames * (double)plan->sized_for.adjoint_bytes;
  const double fitting = plan->budget / (forward + adjoint);  // shots
  plan->batch_shots = fitting < 1 ? 1 : batch_shots_of(plan, runner, forward + adjoint);
  plan->chunk_frames = (int64_t)fmin(fmax(frames * fitting, 1), frames);

  const int64_t held_frames = plan->batch_shots * plan->chunk_frames;
  const double all = forward * ws_runner_shots(runner);
  const double left = plan->budget - plan->batch_shots * adjoint;
  plan->bytes[WS_KEPT_FRAMES] =
      (size_t)(all <= left ? all : fmax(left - plan->batch_shots * forward, 0));
  plan->bytes[WS_RECOMPUTED_FRAMES] = all <= left ? 0 : held_frames * plan->sized_for.forward_bytes;
  plan->bytes[WS_TRANSIENT_FRAMES] = held_frames * plan->sized_for.adjoint_bytes;
}

wavesim_status ws_plan_wavefields(ws_wavefield_plan *plan, ws_runner *runner, size_t held_bytes,
                                  wavesim_error *error) {
  WS_TRY(plan_steps(plan, runner, error));
  const ws_model *model = runner->call.model;
  const ws_problem *problem = &model->problem;
  const unsigned adjoint_fields =
      problem->physics->derivatives->adjoint_fields(ws_coefficients_of(model, true));
  const __typeof__(plan->sized_for) sizes = {
      plan->frames, ws_frames_of(problem, ws_forward_fields(model)).bytes / ws_shots(problem),
      ws_frames_of(problem, adjoint_fields).bytes / ws_shots(problem),
      runner->arguments.shots.count, ws_arguments_media(&runner->arguments)};
  if (memcmp(&sizes, &plan->sized_for, sizeof sizes) != 0) {
    const double asked = (double)runner->options.wavefield_bytes;
    plan->sized_for = sizes;
    plan->engine_bytes = WS_RUN_KINDS * model->engine_bytes;
    plan->budget = asked > 0 ? asked : free_budget(plan, runner, held_bytes);
    plan->is_stale = true;
  }
  if (plan->is_stale) plan_memory(plan, runner);
  plan->is_stale = false;
  return WAVESIM_OK;
}

// The budget always falls by some share, so that a call is not repeated for ever.
bool ws_shrink_plan(ws_wavefield_plan *plan, const ws_runner *runner, size_t held_bytes,
                    bool has_run_out) {
  if (plan->is_stale || plan->chunk_frames <= 1) return false;
  double planned = 0;
  for (int b = 0; b < WS_FRAME_BUFFERS; b++) planned += (double)plan->bytes[b];
  const double allowed = free_budget(plan, runner, held_bytes);
  if (!has_run_out && planned <= allowed) return false;
  plan->budget = fmin(allowed, (has_run_out ? 0.5 : 0.9) * fmin(planned, plan->budget));
  plan->is_stale = true;
  return true;
}
