#include "sim/model/receivers.h"

#include "sim/model/elements.h"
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

// The weights of the pressure, or of the acceleration along an axis in the unit that velocity.h
// gives. A slab can read as far into its ghost rows as leaves room for a step.
static wavesim_status weigh(const ws_point_placer *placer, ws_origin origin, ws_point point,
                            int component, ws_footprint *footprint, wavesim_error *error) {
  const ws_builder *builder = placer->builder;
  const int ghost = WS_MAX(builder->slab.ghost[0], builder->slab.ghost[1]);
  const int near = WS_MAX(0, ghost - ws_reach(&builder->model->problem) - WS_SINC_REACH);
  if (component == 0) {
    return ws_footprint_of(builder, point, origin, near, placer->patch, footprint, error);
  }
  const double *cell = builder->spacing;
  const ws_point downhill = component == 1 ? (ws_point){-cell[0], 0.0} : (ws_point){0.0, -cell[1]};
  WS_TRY(ws_gradient_footprint_of(builder, point, downhill, origin, near, placer->patch, footprint,
                                  error));
  for (int t = 0; t < footprint->count; t++) footprint->tap[t].weight /= footprint->divisor;
  return WAVESIM_OK;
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

// The mean over the part of the element's face that is on the grid.
static wavesim_status add_face(ws_point_placer *placer, const ws_spread *receiver,
                               const ws_element *element, int component, wavesim_error *error) {
  const ws_face_points face =
      ws_points_of_face(placer->builder, element, receiver->entry->face.width);
  const int64_t first_link = placer->samples.count;
  for (int64_t p = 0; p < face.count; p++) {
    ws_footprint footprint;
    WS_TRY(weigh(placer, receiver->origin, ws_face_point(&face, p), component, &footprint, error));
    if (!footprint.is_near) {
      return WS_REJECT(error, receiver->origin, "element_width",
                       "an element reaches too far from one rank's rows into the next; use fewer "
                       "ranks, or narrower elements");
    }
    for (int t = 0; t < footprint.count; t++) footprint.tap[t].weight /= (double)face.count;
    WS_TRY(add_taps(placer, &footprint, receiver->index, component, error));
  }
  ws_links_merge(&placer->samples, first_link);
  return WAVESIM_OK;
}

// `element` is NULL for a point. The slab that owns an element's middle records it.
static wavesim_status add_receiver(ws_point_placer *placer, const ws_spread *receiver,
                                   const ws_element *element, wavesim_error *error) {
  ws_builder *builder = placer->builder;
  const int components = builder->model->components;
  const ws_origin origin = receiver->origin;
  const ws_point point = receiver->at;
  const bool is_live = receiver->is_live;
  ws_footprint footprint = {.is_owned = builder->ranks.rank == 0};
  builder->ranks.order++;
  if (is_live) WS_TRY(ws_footprint_of(builder, point, origin, 0, placer->patch, &footprint, error));
  if (!footprint.is_owned) return WAVESIM_OK;
  if (is_live && footprint.count == 0 && (footprint.in_obstacle || components == 1)) {
    ws_warn_of_point(placer, &placer->receiver_warning, origin, point,
                     footprint.in_obstacle ? "inside an obstacle, so it records only zeros"
                                           : "on a free side, so it records only zeros");
  }
  for (int component = 0; component < components; component++) {
    if (is_live && component > 0)
      WS_TRY(weigh(placer, origin, point, component, &footprint, error));
    WS_TRY(element ? add_face(placer, receiver, element, component, error)
                   : add_taps(placer, &footprint, receiver->index, component, error));
  }
  if (placer->own_receivers) placer->own_receivers[placer->receiver_count] = receiver->index;
  placer->receiver_count++;
  return WAVESIM_OK;
}

// The caller frees the elements, which are those of the latest entry that has a width.
static wavesim_status add_receivers(ws_point_placer *placer, const ws_spec_shot *shot,
                                    ws_element **elements, wavesim_error *error) {
  const ws_builder *builder = placer->builder;
  const ws_spec_receiver *found = NULL;
  for (ws_spread receiver = ws_spread_of(builder, shot); ws_next_receiver(&receiver);) {
    const ws_spec_receiver *entry = receiver.entry;
    const bool is_wide = receiver.is_live && entry->face.width > 0.0;
    if (is_wide && entry != found) {
      free(*elements);
      *elements = NULL;
      found = entry;
      WS_TRY(ws_find_elements(builder, ws_receiver_points(builder->spec, entry),
                              shot->receiver_shift, entry->face, entry->origin, elements, error));
    }
    WS_TRY(add_receiver(placer, &receiver, is_wide ? *elements + receiver.point : NULL, error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_place_receivers(ws_point_placer *placer, const ws_spec_shot *shot,
                                  wavesim_error *error) {
  ws_element *elements = NULL;
  const wavesim_status status = add_receivers(placer, shot, &elements, error);
  free(elements);
  return status;
}
