// A shot's spread: its receivers in order, padded to the most that any shot has.
//
// A receiver is live if it lies on the grid. Otherwise it is dead, or padding if its position is
// NaN. Both of those have a trace like any other, but no taps, so it is zero. One that the spec
// marks as dead is given as NaN too.
#pragma once

#include "sim/model/builder.h"

// for (ws_spread receiver = ws_spread_of(builder, shot); ws_next_receiver(&receiver);) ...
typedef struct {
  int64_t index;  // in the shot
  ws_point at;
  ws_origin origin;
  const ws_spec_receiver *entry;  // the last one so far, or NULL
  int64_t point;                  // its index in that entry, unless it is padding
  bool is_live;

  // Private.
  const ws_builder *builder;
  const ws_spec_shot *shot;
  int64_t next_entry, next_point;
  ws_points points;
} ws_spread;

static inline ws_spread ws_spread_of(const ws_builder *builder, const ws_spec_shot *shot) {
  return (ws_spread){.index = -1, .builder = builder, .shot = shot};
}

// Returns false after the last.
bool ws_next_receiver(ws_spread *receiver);

int64_t ws_live_receiver_count(const ws_builder *builder, const ws_spec_shot *shot);

// Warns of dead receivers, and refuses a spec that has receivers but no live one.
ws_build_stage ws_check_spreads;

// Fills live[shot][receiver] with 1 or 0.
void ws_mark_live_receivers(const ws_model *model, int64_t *live);
