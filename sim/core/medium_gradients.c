// The adjoint field runs forward in its own time, so it meets the forward frames last to first.
// Every sum takes its terms in that order, a shot at a time, however they are batched or chunked.
#include "sim/core/gradients.h"
#include "sim/core/node_values.h"
#include "sim/model/derivatives.h"

typedef struct {
  ws_gradient_memory *memory;
  const wavesim_array *residual;
  const wavesim_output *maps;
  double *tap_sums;  // if density moves the taps: [lane][tap]
} batch_job;

// The frames of a chunk, from both fields.
typedef struct {
  const ws_frames *forward;
  ws_held_frames adjoint;
} frame_pairs;

// ---- The taps

static int64_t tap_count(const ws_problem *problem) {
  return ws_tap_count(&problem->sources.taps) + ws_tap_count(&problem->receivers.taps);
}

static ws_tap_values tap_sums_of(const batch_job *job, const ws_problem *problem, int lane) {
  double *sums = job->tap_sums + lane * tap_count(problem);
  return (ws_tap_values){sums, sums + ws_tap_count(&problem->sources.taps)};
}

// An adjoint frame shows the effect of a force in the step before its forward frame.
static void add_source_terms(const ws_problem *problem, const ws_model *adjoint,
                             const ws_frames *forward, const double *values, double *sums) {
  const ws_taps *taps = &problem->sources.taps;
  for (int64_t n = 0; n < taps->rows; n++) {
    const ws_node node = problem->sources.nodes.at[n];
    const double factor = (double)forward->every * ws_adjoint_scale(adjoint, node.shot) *
                          ws_cell_share(problem, node);
    for (int64_t t = taps->first[n]; t < taps->first[n + 1]; t++) {
      for (int64_t k = 0; k < forward->count; k++) {
        const int64_t step = ws_last_frame_step(forward) - k * forward->every - 1;
        sums[t] += factor * values[k * taps->rows + n] *
                   ws_wavelet_value(&problem->sources.wavelets[taps->taps[t].index],
                                    problem->sources.samples, step, problem->dt);
      }
    }
  }
}

static void add_receiver_terms(const ws_problem *problem, const ws_model *adjoint,
                               const ws_frames *adjoint_frames, const double *values,
                               double *sums) {
  const ws_taps *taps = &problem->receivers.taps;
  const int64_t count = adjoint_frames->count, every = adjoint_frames->every;
#pragma omp parallel for if (ws_tap_count(taps) * count > 1 << 16)
  for (int64_t receiver = 0; receiver < taps->rows; receiver++) {
    const double *signal = adjoint->problem.sources.samples + receiver * adjoint->steps +
                           adjoint_frames->first_step - 1;
    for (int64_t k = 0; k < count; k++) {
      const double *field = values + (count - 1 - k) * problem->receivers.nodes.count;
      for (int64_t t = taps->first[receiver]; t < taps->first[receiver + 1]; t++) {
        sums[t] += (double)every * signal[k * every] * field[taps->taps[t].index];
      }
    }
  }
}

static wavesim_status add_tap_terms(const batch_job *job, ws_runner *runner,
                                    const frame_pairs *pairs, int lane, wavesim_error *error) {
  const ws_problem *problem = &runner->call.model->problem;
  const ws_model *adjoint = &job->memory->adjoint.derived.model;
  const ws_frames *adjoint_frames = &pairs->adjoint.frames;
  const ws_tap_values sums = tap_sums_of(job, problem, lane);
  double *values;
  wavesim_status status =
      ws_fetch_node_values(runner, adjoint_frames, &problem->sources.nodes, &values, error);
  if (status == WAVESIM_OK) {
    add_source_terms(problem, adjoint, pairs->forward, values, sums.sources);
  }
  free(values);
  WS_TRY(status);
  status = ws_fetch_node_values(runner, pairs->forward, &problem->receivers.nodes, &values, error);
  if (status == WAVESIM_OK) {
    add_receiver_terms(problem, adjoint, adjoint_frames, values, sums.receivers);
  }
  free(values);
  return status;
}

// ---- A batch

// Runs the adjoint field through the steps that go with `pairs->forward`.
static wavesim_status record_adjoint(ws_gradient_memory *memory, ws_runner *runner,
                                     frame_pairs *pairs, wavesim_error *error) {
  const ws_problem *problem = &runner->call.model->problem;
  const unsigned fields =
      problem->physics->derivatives->adjoint_fields(memory->planes.coefficients);
  ws_frames frames = ws_frames_of(problem, fields);
  frames.first_step = memory->wavefields.plan.steps.end - ws_last_frame_step(pairs->forward);
  frames.every = pairs->forward->every;
  frames.count = pairs->forward->count;
  return ws_record_transient_frames(&memory->wavefields, runner, WS_ADJOINT_RUN, frames,
                                    &pairs->adjoint, error);
}

static wavesim_status add_chunk(const batch_job *job, ws_runner *runner, int64_t chunk,
                                wavesim_error *error) {
  ws_gradient_memory *memory = job->memory;
  const ws_problem *problem = &runner->call.model->problem;
  ws_held_frames *held;
  WS_TRY(ws_wavefields_get(&memory->wavefields, runner, chunk, &held, error));
  frame_pairs pairs = {.forward = &held->frames};
  WS_TRY(record_adjoint(memory, runner, &pairs, error));
  const ws_frames *forward = pairs.forward, *adjoint = &pairs.adjoint.frames;
  for (int shot = 0; shot < ws_shots(problem); shot++) {
    ws_plane_sums_add(
        &memory->planes, runner, 0,
        ws_shot_frames_of(problem, forward, shot, ws_last_frame_step(forward), true),
        ws_shot_frames_of(problem, adjoint, shot, adjoint->first_step, false), forward->count,
        (double)forward->every * ws_adjoint_scale(&memory->adjoint.derived.model, shot));
  }
  for (int lane = 0; job->tap_sums && lane < ws_runner_lanes(runner); lane++) {
    WS_TRY(add_tap_terms(job, runner, &pairs, lane, error));
  }
  WS_TRY(ws_check_frames(runner, held, error));
  return ws_check_frames(runner, &pairs.adjoint, error);
}

// Turns the medium's sums for its coefficients into those for its maps.
static wavesim_status pull_back(const batch_job *job, ws_runner *runner, int lane,
                                const ws_property_values *maps, wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const ws_problem *problem = &model->problem;
  double *plane[WS_COEFFICIENTS];
  WS_TRY(ws_plane_sums_fetch(&job->memory->planes, runner, lane, 0, plane, error));
  problem->physics->derivatives->finish(problem, plane);
  ws_medium_values gradient = {
      .wall_loss = malloc((size_t)(problem->walls.nodes.count + 1) * sizeof(double))};
  if (!gradient.wall_loss) return WS_OUT_OF_MEMORY(error);
  memcpy((void *)gradient.plane, (void *)plane, sizeof gradient.plane);
  ws_gather_from_walls(problem, plane[WS_WALL_LOSS], gradient.wall_loss);
  const wavesim_status status = ws_add_medium_gradient(model, &gradient, maps, error);
  free(gradient.wall_loss);
  return status;
}

// `maps` have the nodes of the batch's model.
static wavesim_status add_to_maps(const batch_job *job, ws_runner *runner, int lane,
                                  const ws_property_values *maps, wavesim_error *error) {
  const ws_model *model = runner->call.model;
  if (job->tap_sums) {
    const ws_tap_values taps = tap_sums_of(job, &model->problem, lane);
    WS_TRY(ws_add_tap_gradient(model, &taps, maps, error));
  }
  return ws_runner_ends_planes(runner) ? pull_back(job, runner, lane, maps, error) : WAVESIM_OK;
}

static void add_part(const double *from, ws_map_part part, double *result) {
  for (int y = 0; y < part.rows; y++) {
    for (int x = 0; x < part.columns; x++) result[part.first + y * part.pitch + x] += *from++;
  }
}

// The maps of an aperture are narrower than the results, so they are made apart.
static wavesim_status add_to_results(const batch_job *job, ws_runner *runner, int lane,
                                     wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const size_t nodes = (size_t)model->nx * model->ny;
  double *narrow = NULL;
  if (model->aperture_columns > 0) {
    narrow = calloc(WS_PROPERTIES * nodes, sizeof *narrow);
    if (!narrow) return WS_OUT_OF_MEMORY(error);
  }
  ws_property_values maps = {0};
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (!job->maps[p].data) continue;
    maps.property[p] = narrow ? narrow + p * nodes
                              : ws_result_lane(&job->memory->result[p], lane) +
                                    ws_runner_map_part(runner, job->maps[p].count).first;
  }
  const wavesim_status status = add_to_maps(job, runner, lane, &maps, error);
  for (int p = 0; narrow && p < WS_PROPERTIES; p++) {
    if (!job->maps[p].data) continue;
    add_part(maps.property[p], ws_runner_map_part(runner, job->maps[p].count),
             ws_result_lane(&job->memory->result[p], lane));
  }
  free(narrow);
  return status;
}

static wavesim_status run_batch(const batch_job *job, ws_runner *runner, wavesim_error *error) {
  ws_gradient_memory *memory = job->memory;
  const ws_model *model = runner->call.model;
  const ws_wavefield_plan *plan = &memory->wavefields.plan;
  const bool with_density = job->maps[WS_DENSITY].data || ws_moduli_move_couplings(model);
  WS_TRY(ws_plane_sums_prepare(&memory->planes, runner, ws_coefficients_of(model, with_density),
                               error));
  if (ws_runner_starts_planes(runner)) {
    WS_TRY(ws_plane_sums_clear(&memory->planes, runner, 1, error));
  }
  WS_TRY(ws_start_adjoint(&memory->adjoint, runner,
                          (ws_adjoint_drive){job->residual, &plan->limit, plan->steps, false},
                          error));
  for (int64_t chunk = ws_chunk_count(plan) - 1; chunk >= 0; chunk--) {
    WS_TRY(add_chunk(job, runner, chunk, error));
  }
  for (int lane = 0; lane < ws_runner_lanes(runner); lane++) {
    WS_TRY(add_to_results(job, runner, lane, error));
  }
  return ws_runner_require_model(runner, &memory->adjoint.derived.model, error);
}

static wavesim_status add_batch(const ws_summation *sum, ws_runner *runner, wavesim_error *error) {
  batch_job job = {sum->memory, sum->residual, sum->outputs, NULL};
  if (job.maps[WS_DENSITY].data) {
    const int64_t taps = tap_count(&runner->call.model->problem);
    job.tap_sums = calloc((size_t)(WS_LANES * taps + 1), sizeof *job.tap_sums);
    if (!job.tap_sums) return WS_OUT_OF_MEMORY(error);
  }
  const wavesim_status status = run_batch(&job, runner, error);
  free(job.tap_sums);
  return status;
}

wavesim_status ws_medium_gradients(ws_gradient_memory *memory, ws_runner *runner,
                                   const wavesim_array *residual,
                                   const wavesim_output maps[WS_PROPERTIES], wavesim_error *error) {
  ws_summation sum = {memory, residual, .add_batch = add_batch};
  memcpy(sum.outputs, maps, sizeof sum.outputs);
  return ws_sum_over_shots(runner, sum, error);
}
