// Receivers: where they are, and which nodes each one samples.
#include "sim/model/placement.h"

static wavesim_status add_receiver(ws_point_placer *work, ws_origin origin, ws_point point,
                                   int64_t place, wavesim_error *error) {
  ws_builder *builder = work->builder;
  ws_footprint footprint;
  builder->ranks.order++;
  WS_TRY(ws_footprint_of(builder, point, origin, 0, work->patch, &footprint, error));
  if (!footprint.is_owned) return WAVESIM_OK;
  if (footprint.count == 0) {
    ws_remark_on(work, &work->deaf, origin, point,
                 footprint.buried ? "inside an obstacle, so it records only zeros"
                                  : "on a free side, so it records only zeros");
  }
  ws_hash_footprint(work, &footprint, (uint64_t)place);
  for (int t = 0; t < footprint.count; t++) {
    const ws_node node = footprint.tap[t].node;
    int y[2];
    ws_slab_images(&builder->slab, node.y, y);
    const ws_link link = {
        {node.x, y[0], work->batch_index}, work->receiver_count, footprint.tap[t].weight};
    WS_TRY(ws_links_add(&work->samples, link, error));
  }
  if (work->own_receivers) work->own_receivers[work->receiver_count] = place;
  work->receiver_count++;
  return WAVESIM_OK;
}

wavesim_status ws_place_receivers(ws_point_placer *work, const ws_spec_shot *shot,
                                  wavesim_error *error) {
  int64_t place = 0;
  for (int64_t r = 0; r < shot->receiver_count; r++) {
    const ws_spec_receiver *entry = &shot->receivers[r];
    const ws_points points = ws_receiver_points(work->builder->spec, entry);
    for (int64_t index = 0; index < points.count; index++) {
      const ws_point point = ws_point_moved(points, index, shot->receiver_shift);
      WS_TRY(add_receiver(work, entry->origin, point, place++, error));
    }
  }
  return WAVESIM_OK;
}
