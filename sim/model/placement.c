// The sources and receivers of a model's sheets, and the judging of a survey's other shots.
#include "sim/model/placement.h"

#include "kernels/bits.h"

void ws_hash_footprint(ws_point_placer *work, const ws_footprint *footprint, uint64_t seed) {
  uint64_t hash = ws_mix(seed + ws_mix((uint64_t)work->shot + 1));
  for (int t = 0; t < footprint->count; t++) {
    const ws_node node = footprint->tap[t].node;
    hash = ws_mix(hash + ((uint64_t)node.y << 32) + (uint64_t)node.x);
    hash = ws_mix(hash + ws_double_bits(footprint->tap[t].weight));
  }
  work->hash += hash;
}

void ws_remark_on(ws_point_placer *work, ws_rank_message *remark, ws_origin origin, ws_point point,
                  const char *text) {
  if (remark->is_set) return;
  *remark = (ws_rank_message){.is_set = true, .order = work->builder->ranks.order};
  ws_explain_setting(&remark->text, origin, NULL, "the point (%g, %g) is %s", point.x, point.y,
                     text);
  ws_name_shot(work->builder, work->shot, &remark->text);
}

static bool have_same_receivers(const ws_spec_shot *a, const ws_spec_shot *b) {
  return a->receivers == b->receivers && a->receiver_shift.x == b->receiver_shift.x &&
         a->receiver_shift.y == b->receiver_shift.y;
}

static wavesim_status place_shot(ws_point_placer *work, bool with_receivers, wavesim_error *error) {
  const ws_spec_shot shot = ws_spec_shot_at(work->builder->spec, work->shot);
  wavesim_status status = ws_place_sources(work, &shot, error);
  if (status == WAVESIM_OK && with_receivers) status = ws_place_receivers(work, &shot, error);
  if (status == WAVESIM_BAD_INPUT) ws_name_shot(work->builder, work->shot, error);
  return status;
}

static wavesim_status place_shots(ws_point_placer *work, wavesim_error *error) {
  ws_problem *problem = work->problem;
  for (work->batch_index = 0; work->batch_index < ws_shots(problem); work->batch_index++) {
    work->shot = (int)problem->first_shot + work->batch_index;
    WS_TRY(place_shot(work, true, error));
  }
  problem->receivers.every = work->builder->spec->traces.every;
  WS_TRY(ws_links_by_node(&work->forces, &problem->sources.nodes, &problem->sources.taps, error));
  return ws_links_by_owner(&work->samples, work->receiver_count, &problem->receivers.nodes,
                           &problem->receivers.taps, error);
}

// Places each later shot on a problem that is thrown away, for its errors, remarks and hash.
static wavesim_status try_later_shots(ws_point_placer *work, wavesim_error *error) {
  const ws_spec *spec = work->builder->spec;
  ws_problem scratch = {0};
  wavesim_status status = WAVESIM_OK;
  work->problem = &scratch;
  work->table_ends = NULL;
  work->batch_index = 0;
  for (work->shot = 1; work->shot < spec->shots.count && status == WAVESIM_OK; work->shot++) {
    const ws_spec_shot shot = ws_spec_shot_at(spec, work->shot);
    const ws_spec_shot before = ws_spec_shot_at(spec, work->shot - 1);
    scratch.sources.count = 0;
    work->forces.count = work->samples.count = work->receiver_count = 0;
    status = place_shot(work, !have_same_receivers(&shot, &before), error);
    if (status != WAVESIM_BAD_INPUT || spec->shots.list) continue;
    const wavesim_error cause = *error;
    ws_explain(error, "%s. Shots count from 0, so shots.count = %d would stop before it",
               cause.message, work->shot);
  }
  work->problem = NULL;
  ws_problem_release(&scratch);
  return status;
}

static wavesim_status pass_on(ws_builder *builder, ws_rank_message *remark, wavesim_error *error) {
  WS_TRY(ws_ranks_reduce(&builder->ranks, remark, sizeof *remark, ws_reduce_first_message, error));
  if (remark->is_set) *ws_next_warning(builder) = remark->text;
  return WAVESIM_OK;
}

static wavesim_status place_and_judge(ws_point_placer *work, wavesim_error *error) {
  ws_builder *builder = work->builder;
  ws_model *model = builder->model;
  if (ws_is_slab(&model->problem)) {
    model->own_receivers = calloc((size_t)model->receivers + 1, sizeof(int64_t));
    if (!model->own_receivers) return WS_OUT_OF_MEMORY(error);
    work->own_receivers = model->own_receivers;
  }
  WS_TRY(place_shots(work, error));
  if (builder->survey) return WAVESIM_OK;
  WS_TRY(try_later_shots(work, error));
  builder->points_hash = work->hash;
  WS_TRY(pass_on(builder, &work->mute, error));
  return pass_on(builder, &work->deaf, error);
}

wavesim_status ws_count_points(ws_builder *builder, wavesim_error *error) {
  ws_point_counts counts = {0};
  for (int layout = 0; layout < ws_layout_count(builder->spec); layout++) {
    WS_TRY(ws_count_layout(builder->spec, layout, &counts, error));
  }
  builder->model->sources = counts.sources;
  builder->model->receivers = counts.receivers;
  return WAVESIM_OK;
}

wavesim_status ws_place_points(ws_builder *builder, wavesim_error *error) {
  int64_t *table_ends = calloc((size_t)builder->spec->array_count + 1, sizeof *table_ends);
  ws_point_placer work = {.builder = builder,
                          .problem = &builder->model->problem,
                          .patch = malloc(sizeof(ws_medium_patch)),
                          .table_ends = table_ends};
  const wavesim_status status =
      work.patch && table_ends ? place_and_judge(&work, error) : WS_OUT_OF_MEMORY(error);
  free(table_ends);
  free(work.forces.at);
  free(work.samples.at);
  free(work.patch);
  return status;
}
