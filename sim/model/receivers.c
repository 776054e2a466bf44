#include "sim/model/receivers.h"

#include "sim/model/spread.h"

static wavesim_status add_receiver(ws_point_placer *placer, ws_origin origin, ws_point point,
                                   int64_t index_in_shot, wavesim_error *error) {
  ws_builder *builder = placer->builder;
  const bool is_live = ws_is_on_grid(builder, point);
  ws_footprint footprint = {.is_owned = builder->ranks.rank == 0};
  builder->ranks.order++;
  if (is_live) WS_TRY(ws_footprint_of(builder, point, origin, 0, placer->patch, &footprint, error));
  if (!footprint.is_owned) return WAVESIM_OK;
  if (is_live && footprint.count == 0) {
    ws_warn_of_point(placer, &placer->receiver_warning, origin, point,
                     footprint.in_obstacle ? "inside an obstacle, so it records only zeros"
                                           : "on a free side, so it records only zeros");
  }
  ws_hash_footprint(placer, &footprint, (uint64_t)index_in_shot);
  for (int t = 0; t < footprint.count; t++) {
    const ws_node node = footprint.tap[t].node;
    int y[2];
    ws_slab_images(&builder->slab, node.y, y);
    const ws_link link = {
        {node.x, y[0], placer->batch_index}, placer->receiver_count, footprint.tap[t].weight};
    WS_TRY(ws_links_add(&placer->samples, link, error));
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
