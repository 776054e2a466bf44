#include "sim/model/receivers.h"

#include "sim/model/spread.h"
#include "sim/model/velocity.h"

wavesim_status ws_choose_components(ws_builder *builder, wavesim_error *error) {
  const ws_spec *spec = builder->spec;
  builder->model->components = spec->traces.velocity ? WS_WITH_VELOCITY : 1;
  if (!spec->traces.velocity) return WAVESIM_OK;
  if (builder->model->receivers == 0) {
    return WS_REJECT(error, spec->traces.origin, "record",
                     "velocity is recorded at receivers, and there are none");
  }
  return ws_require_density(builder, spec->traces.origin, "record", error);
}

static wavesim_status add_taps(ws_point_placer *placer, const ws_footprint *footprint,
                               int64_t index_in_shot, int component, wavesim_error *error) {
  const ws_builder *builder = placer->builder;
  const int64_t row = placer->receiver_count * builder->model->components + component;
  ws_hash_footprint(placer, footprint, (uint64_t)index_in_shot + ((uint64_t)component << 32));
  for (int t = 0; t < footprint->count; t++) {
    const ws_node node = footprint->tap[t].node;
    int y[2];
    ws_slab_images(&builder->slab, node.y, y);
    const ws_link link = {{node.x, y[0], placer->batch_index}, row, footprint->tap[t].weight};
    WS_TRY(ws_links_add(&placer->samples, link, error));
  }
  return WAVESIM_OK;
}

// The weights of the acceleration along an axis, in the unit that velocity.h gives.
static wavesim_status weigh_acceleration(const ws_point_placer *placer, ws_origin origin,
                                         ws_point point, int axis, ws_footprint *footprint,
                                         wavesim_error *error) {
  const double *cell = placer->builder->spacing;
  const ws_point downhill = axis == 0 ? (ws_point){-cell[0], 0.0} : (ws_point){0.0, -cell[1]};
  WS_TRY(ws_gradient_footprint_of(placer->builder, point, downhill, origin, 0, placer->patch,
                                  footprint, error));
  for (int t = 0; t < footprint->count; t++) footprint->tap[t].weight /= footprint->divisor;
  return WAVESIM_OK;
}

static wavesim_status add_receiver(ws_point_placer *placer, ws_origin origin, ws_point point,
                                   int64_t index_in_shot, wavesim_error *error) {
  ws_builder *builder = placer->builder;
  const int components = builder->model->components;
  const bool is_live = ws_is_on_grid(builder, point);
  ws_footprint footprint = {.is_owned = builder->ranks.rank == 0};
  builder->ranks.order++;
  if (is_live) WS_TRY(ws_footprint_of(builder, point, origin, 0, placer->patch, &footprint, error));
  if (!footprint.is_owned) return WAVESIM_OK;
  if (is_live && footprint.count == 0 && (footprint.in_obstacle || components == 1)) {
    ws_warn_of_point(placer, &placer->receiver_warning, origin, point,
                     footprint.in_obstacle ? "inside an obstacle, so it records only zeros"
                                           : "on a free side, so it records only zeros");
  }
  WS_TRY(add_taps(placer, &footprint, index_in_shot, 0, error));
  for (int axis = 0; axis < components - 1; axis++) {
    if (is_live) WS_TRY(weigh_acceleration(placer, origin, point, axis, &footprint, error));
    WS_TRY(add_taps(placer, &footprint, index_in_shot, 1 + axis, error));
  }
  if (placer->own_receivers) placer->own_receivers[placer->receiver_count] = index_in_shot;
  placer->receiver_count++;
  return WAVESIM_OK;
}

wavesim_status ws_place_receivers(ws_point_placer *placer, const ws_spec_shot *shot,
                                  wavesim_error *error) {
  for (ws_spread receiver = ws_spread_of(placer->builder, shot); ws_next_receiver(&receiver);) {
    WS_TRY(add_receiver(placer, receiver.origin, receiver.at, receiver.index, error));
  }
  return WAVESIM_OK;
}
