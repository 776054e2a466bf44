// Implements model.h. A model is built in stages; all that can refuse a spec come before any that
// allocates much memory.

#include "sim/model/acoustic/acoustic.h"
#include "sim/model/aperture.h"
#include "sim/model/cached.h"
#include "sim/model/initial_values.h"
#include "sim/model/memory.h"
#include "sim/model/receivers.h"
#include "sim/model/scan.h"
#include "sim/model/smoothing.h"
#include "sim/model/spread.h"
#include "sim/model/stages.h"

static const ws_model_physics *const physics_of[] = {[WS_ACOUSTIC] = &ws_acoustic_model};

enum { HIGHEST_ORDER = 2 * WS_MAX_RADIUS };

// The order to try first, and the last one to fall back on if the given dt is not stable.
static int first_order(const ws_spec *spec) {
  return spec->scheme.order ? (int)spec->scheme.order : HIGHEST_ORDER;
}

static int last_order(const ws_spec *spec) {
  return spec->scheme.order == 0 && ws_dt_is_given(spec) ? 2 : first_order(spec);
}

// The slabs shift with the order, which may not be known until the rows have been read.
wavesim_status ws_model_rows_needed(const ws_spec *spec, ws_comm *comm, ws_rows *rows,
                                    wavesim_error *error) {
  const ws_ranks ranks = ws_ranks_of(comm);
  ws_spec tried = *spec;
  int first = INT32_MAX, end = 0;
  for (int order = first_order(spec); order >= last_order(spec); order -= 2) {
    ws_slab slab;
    tried.scheme.order = order;
    WS_TRY(ws_slab_cut(&tried, physics_of[spec->physics]->kernels, &ranks, &slab, error));
    const ws_rows band = ws_slab_band(&slab, ws_smoothing_reach(&tried, 1));
    first = WS_MIN(first, band.first);
    end = WS_MAX(end, band.first + band.count);
  }
  *rows = (ws_rows){first, end - first};
  return WAVESIM_OK;
}

static wavesim_status plan(ws_builder *builder, wavesim_error *error) {
  ws_model *model = builder->model;
  WS_TRY(ws_convert_absorptions(builder, error));
  WS_TRY(ws_lay_out_grid(builder, error));
  WS_TRY(ws_move_shapes(builder, builder->spec->grid.first_node, error));
  WS_TRY(builder->physics->begin(builder, error));
  WS_TRY(ws_count_points(builder, error));
  WS_TRY(ws_choose_aperture(builder, error));
  // Memory is checked twice: the scan is slow on a huge grid, but it decides which planes exist.
  WS_TRY(ws_check_memory(builder, error));
  WS_TRY(builder->physics->scan_medium(builder, error));
  WS_TRY(ws_check_memory(builder, error));
  model->slowest = builder->speed.low;
  model->fastest = builder->speed.high;
  model->lossless = !builder->attenuates && !ws_boundaries_absorb(builder);
  WS_TRY(ws_prepare_initial_values(builder, error));
  WS_TRY(ws_scan_initial(builder, error));
  WS_TRY(ws_analyse_initial_field(builder, error));
  WS_TRY(ws_cached_analysis(builder, error));
  WS_TRY(ws_find_bands(builder, error));
  WS_TRY(ws_choose_time(builder, error));
  WS_TRY(ws_choose_components(builder, error));
  WS_TRY(ws_check_spreads(builder, error));
  WS_TRY(ws_place_points(builder, error));
  const bool predicts = !builder->options.batches_only;
  if (predicts || ws_averages(builder->spec)) {
    WS_TRY(ws_sketch_medium(builder, error));
    WS_TRY(ws_trace_reverberation(builder, error));
  }
  WS_TRY(ws_plan_maps(builder, error));
  if (predicts) WS_TRY(ws_predict_errors(builder, error));
  return ws_advise(builder, error);
}

wavesim_status ws_make_planes(ws_builder *builder, wavesim_error *error) {
  ws_problem *problem = &builder->model->problem;
  for (int p = 0; p < builder->plane_count; p++) {
    void *plane = problem->medium.plane[builder->planes[p]] = calloc(1, ws_plane_bytes(problem));
    if (!plane) return WS_OUT_OF_MEMORY(error);
  }
  return builder->physics->fill_planes(builder, error);
}

static wavesim_status build(ws_builder *builder, wavesim_error *error) {
  WS_TRY(plan(builder, error));
  if (builder->model->shots == 0 || builder->options.plan_only) {
    WS_TRY(ws_cached_preparation(builder, error));
  }
  if (builder->options.plan_only) {
    const double bytes = builder->model->host_bytes + builder->model->engine_bytes;
    wavesim_error refusal;
    if (ws_require_memory(builder->spec, bytes, builder->options.memory_limit, &refusal)) {
      *ws_next_warning(builder) = refusal;
    }
    return WAVESIM_OK;
  }
  WS_TRY(ws_make_planes(builder, error));
  if (!builder->options.batches_only) WS_TRY(ws_make_pml(builder, error));
  builder->model->seal = ws_problem_hash(&builder->model->problem);
  return builder->options.batches_only ? WAVESIM_OK : ws_hash_model(builder, error);
}

static wavesim_status build_at_order(const ws_spec *spec, int order, ws_model_options options,
                                     ws_model *model, wavesim_error *error) {
  *model = (ws_model){.spec = spec,
                      .shots = (int)spec->shots.count,
                      .takes_snapshots = options.takes_snapshots,
                      .has_initial_field = spec->initial.pressure.kind != WS_MAP_ABSENT ||
                                           spec->initial.shape_count > 0};
  ws_ranks ranks = ws_ranks_of(options.comm);
  ws_builder *builder = model->builder = malloc(sizeof *builder);
  if (!builder) return ws_ranks_agree(&ranks, WS_OUT_OF_MEMORY(error), error);
  *builder = (ws_builder){.spec = &builder->own_spec,
                          .own_spec = *spec,
                          .physics = physics_of[spec->physics],
                          .options = options,
                          .model = model,
                          .ranks = ranks};
  builder->own_spec.scheme.order = order;
  builder->options.skip_stability_check &= order == last_order(spec);
  return ws_ranks_agree(&builder->ranks, build(builder, error), error);
}

wavesim_status ws_model_build(const ws_spec *spec, ws_model_options options, ws_model *model,
                              wavesim_error *error) {
  for (int order = first_order(spec);; order -= 2) {
    const wavesim_status status = build_at_order(spec, order, options, model, error);
    const bool is_unstable = status == WAVESIM_BAD_INPUT && model->dt > model->dt_limit;
    if (!is_unstable || order == last_order(spec)) return status;
    ws_model_release(model);
  }
}

bool ws_model_is_intact(const ws_model *model) {
  const ws_builder *builder = model->builder;
  const ws_model *survey = builder->parts || builder->is_aperture ? NULL : builder->survey;
  const uint64_t planes = ws_planes_hash(&model->problem);
  return planes == ws_seal_of_planes(model) && (!survey || planes == ws_seal_of_planes(survey));
}

void ws_models_free(ws_model *models, int count) {
  for (int m = 0; models && m < count; m++) ws_model_release(&models[m]);
  free(models);
}

// NOLINTNEXTLINE(misc-no-recursion): a stack's parts are no stacks
void ws_model_release(ws_model *model) {
  ws_builder *builder = model->builder;
  ws_problem *problem = &model->problem;
  if (builder && builder->parts) {
    free((void *)builder->parts);
    ws_models_free(builder->own_parts, problem->media);
  } else if (builder && builder->is_aperture) {
    ws_release_aperture(builder);
  } else if (builder && builder->survey) {
    problem->medium = (ws_medium){0};
    problem->walls = (__typeof__(problem->walls)){0};
  } else if (builder) {
    free(builder->moved_shapes);
    free(builder->outlines);
    free(builder->material);
    free(builder->tables);
    free(builder->fits);
    free(builder->moved_initial_shapes);
    free(builder->initial_outlines);
    free(builder->initial);
    free(builder->sketch);
    free(model->own_receivers);
  }
  free(builder);
  ws_problem_release(problem);
  *model = (ws_model){0};
}

wavesim_status ws_model_initial_state(const ws_model *model, ws_state *state,
                                      wavesim_error *error) {
  WS_TRY(ws_state_allocate(&model->problem, state, error));
  if (!model->has_initial_field) return WAVESIM_OK;
  const wavesim_status status =
      model->builder->physics->initial_state(model->builder, state, error);
  if (status != WAVESIM_OK) ws_state_release(state);
  return status;
}
