// Places the sources and receivers of a model, and checks those of the other shots of a survey.
#include "sim/model/emission.h"
#include "sim/model/receivers.h"
#include "sim/model/sources.h"
#include "sim/model/stages.h"

// Whether the current shot has the receivers of the one before.
static bool has_same_receivers(const ws_point_placer *placer) {
  const ws_spec_shot a = ws_spec_shot_at(placer->builder->spec, placer->shot);
  const ws_spec_shot b = ws_spec_shot_at(placer->builder->spec, placer->shot - 1);
  return a.receivers == b.receivers && a.receiver_shift.by.x == b.receiver_shift.by.x &&
         a.receiver_shift.by.y == b.receiver_shift.by.y;
}

static wavesim_status place_shot(ws_point_placer *placer, bool with_receivers,
                                 wavesim_error *error) {
  const ws_spec_shot shot = ws_spec_shot_at(placer->builder->spec, placer->shot);
  wavesim_status status = ws_place_sources(placer, &shot, error);
  if (status == WAVESIM_OK && with_receivers) status = ws_place_receivers(placer, &shot, error);
  if (status == WAVESIM_BAD_INPUT) ws_name_shot(placer->builder, placer->shot, error);
  return status;
}

// Gives the current shot the receivers of the one before, whose links begin at `first`.
static wavesim_status repeat_receivers(ws_point_placer *placer, int64_t first,
                                       wavesim_error *error) {
  const int64_t end = placer->samples.count, receivers = placer->builder->model->receivers;
  const int components = placer->builder->model->components;
  for (int64_t l = first; l < end; l++) {
    ws_link link = placer->samples.at[l];
    link.node.shot++;
    link.owner += receivers * components;
    WS_TRY(ws_links_add(&placer->samples, link, error));
  }
  placer->receiver_count += receivers;
  return WAVESIM_OK;
}

static wavesim_status place_shots(ws_point_placer *placer, wavesim_error *error) {
  ws_problem *problem = placer->problem;
  int64_t links_before = 0;
  for (placer->batch_index = 0; placer->batch_index < ws_shots(problem); placer->batch_index++) {
    placer->shot = placer->builder->first_shot + placer->batch_index;
    const bool repeats = placer->batch_index > 0 && has_same_receivers(placer);
    const int64_t links = placer->samples.count;
    WS_TRY(place_shot(placer, !repeats, error));
    if (repeats) WS_TRY(repeat_receivers(placer, links_before, error));
    links_before = links;
  }
  WS_TRY(ws_links_by_node(&placer->forces, &problem->sources.nodes, &problem->sources.taps, error));
  const int64_t rows = placer->receiver_count * placer->builder->model->components;
  return ws_links_by_owner(&placer->samples, rows, &problem->receivers.nodes,
                           &problem->receivers.taps, error);
}

// Places each later shot on a problem that is then discarded, to find its errors, warnings and
// hash.
static wavesim_status check_later_shots(ws_point_placer *placer, wavesim_error *error) {
  const ws_spec *spec = placer->builder->spec;
  ws_problem scratch = {0};
  wavesim_status status = WAVESIM_OK;
  placer->problem = &scratch;
  placer->table_ends = NULL;
  placer->batch_index = 0;
  for (placer->shot = 1; placer->shot < spec->shots.count && status == WAVESIM_OK; placer->shot++) {
    scratch.sources.count = 0;
    placer->forces.count = placer->samples.count = placer->receiver_count = 0;
    status = place_shot(placer, !has_same_receivers(placer), error);
    if (status != WAVESIM_BAD_INPUT || spec->shots.list) continue;
    const wavesim_error cause = *error;
    ws_explain(error, "%s. Shots count from 0, so shots.count = %d would stop before it",
               cause.message, placer->shot);
  }
  placer->problem = NULL;
  ws_problem_release(&scratch);
  return status;
}

static wavesim_status report_first(ws_builder *builder, ws_rank_message *warning,
                                   wavesim_error *error) {
  WS_TRY(
      ws_ranks_reduce(&builder->ranks, warning, sizeof *warning, ws_reduce_first_message, error));
  if (warning->is_set) *ws_next_warning(builder) = warning->text;
  return WAVESIM_OK;
}

static wavesim_status place_and_check(ws_point_placer *placer, wavesim_error *error) {
  ws_builder *builder = placer->builder;
  ws_model *model = builder->model;
  if (ws_is_slab(&model->problem)) {
    model->own_receivers = calloc((size_t)model->receivers + 1, sizeof(int64_t));
    if (!model->own_receivers) return WS_OUT_OF_MEMORY(error);
    placer->own_receivers = model->own_receivers;
  }
  WS_TRY(place_shots(placer, error));
  if (builder->survey) return WAVESIM_OK;
  WS_TRY(check_later_shots(placer, error));
  builder->points_hash = placer->hash;
  WS_TRY(report_first(builder, &placer->source_warning, error));
  return report_first(builder, &placer->receiver_warning, error);
}

wavesim_status ws_count_points(ws_builder *builder, wavesim_error *error) {
  ws_point_counts counts = {0};
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    WS_TRY(ws_count_geometry(builder->spec, geometry, &counts, error));
  }
  builder->model->sources = counts.sources;
  builder->model->receivers = counts.receivers;
  return WAVESIM_OK;
}

wavesim_status ws_place_points(ws_builder *builder, wavesim_error *error) {
  int64_t *table_ends =
      calloc((size_t)builder->spec->array_count * WS_TABLE_VARIANTS + 1, sizeof *table_ends);
  ws_point_placer placer = {.builder = builder,
                            .problem = &builder->model->problem,
                            .patch = ws_patch_allocate(builder),
                            .table_ends = table_ends};
  const wavesim_status status =
      placer.patch && table_ends ? place_and_check(&placer, error) : WS_OUT_OF_MEMORY(error);
  free(table_ends);
  free(placer.forces.at);
  free(placer.samples.at);
  ws_patch_free(builder, placer.patch);
  return status;
}
