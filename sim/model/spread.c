#include "sim/model/spread.h"

#include <inttypes.h>
#include <stdio.h>

#include "sim/model/footprint.h"

bool ws_next_receiver(ws_spread *receiver) {
  const ws_spec_shot *shot = receiver->shot;
  if (++receiver->index >= receiver->builder->model->receivers) return false;
  if (receiver->next_point == receiver->points.count &&
      receiver->next_entry < shot->receiver_count) {
    const ws_spec_receiver *entry = &shot->receivers[receiver->next_entry++];
    receiver->points = ws_receiver_points(receiver->builder->spec, entry);
    receiver->origin = entry->origin;
    receiver->entry = entry;
    receiver->next_point = 0;
  }
  receiver->at = (ws_point){NAN, NAN};
  if (receiver->next_point < receiver->points.count) {
    const int64_t point = receiver->point = receiver->next_point++;
    if (!receiver->entry->is_dead || !receiver->entry->is_dead[point]) {
      receiver->at = ws_point_moved(receiver->points, point, shot->receiver_shift);
    }
  }
  receiver->is_live = ws_is_on_grid(receiver->builder, receiver->at);
  return true;
}

int64_t ws_live_receiver_count(const ws_builder *builder, const ws_spec_shot *shot) {
  int64_t count = 0;
  for (ws_spread receiver = ws_spread_of(builder, shot); ws_next_receiver(&receiver);) {
    count += receiver.is_live;
  }
  return count;
}

void ws_mark_live_receivers(const ws_model *model, int64_t *live) {
  for (int index = 0; index < WS_MAX(model->shots, 1); index++) {
    const ws_spec_shot shot = ws_spec_shot_at(model->builder->spec, index);
    for (ws_spread receiver = ws_spread_of(model->builder, &shot); ws_next_receiver(&receiver);) {
      *live++ = receiver.is_live;
    }
  }
}

typedef struct {
  int64_t live, dead;
  int empty_shots;      // that have receivers, all dead
  wavesim_error first;  // says that the first dead receiver is outside the grid
} census;

static void count_shot(const ws_builder *builder, int index, census *counts) {
  const ws_spec_shot shot = ws_spec_shot_at(builder->spec, index);
  const int64_t live = counts->live, dead = counts->dead;
  for (ws_spread receiver = ws_spread_of(builder, &shot); ws_next_receiver(&receiver);) {
    counts->live += receiver.is_live;
    if (receiver.is_live || isnan(receiver.at.x) || isnan(receiver.at.y)) continue;
    if (counts->dead++ > 0) continue;
    ws_footprint unused;
    if (ws_footprint_of(builder, receiver.at, receiver.origin, 0, NULL, &unused, &counts->first)) {
      ws_name_shot(builder, index, &counts->first);
    }
  }
  counts->empty_shots += counts->live == live && counts->dead > dead;
}

wavesim_status ws_check_spreads(ws_builder *builder, wavesim_error *error) {
  census counts = {0};
  for (int shot = 0; shot < WS_MAX(builder->model->shots, 1); shot++) {
    count_shot(builder, shot, &counts);
  }
  if (counts.dead == 0) return WAVESIM_OK;
  if (counts.live == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s. No receiver is on it: check their units, and the grid's origin",
                   counts.first.message);
  }
  char empty[64] = "";
  if (counts.empty_shots > 0) {
    snprintf(empty, sizeof empty, "; %d of the shots record%s nothing", counts.empty_shots,
             counts.empty_shots == 1 ? "s" : "");
  }
  ws_explain(ws_next_warning(builder),
             "%s. Receivers outside it give dead traces, of zeros: %" PRId64 " of %" PRId64 "%s",
             counts.first.message, counts.dead, counts.dead + counts.live, empty);
  return WAVESIM_OK;
}
