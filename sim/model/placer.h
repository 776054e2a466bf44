// The state of placing sources and receivers on a problem's nodes.
#pragma once

#include "sim/model/footprint.h"
#include "sim/model/taps.h"

typedef struct {
  ws_builder *builder;
  ws_problem *problem;  // receives the wavelets and their samples
  ws_medium_patch *patch;
  int shot, batch_index;  // of the current shot: in the survey, and in the problem
  ws_links forces, samples;

  int64_t receiver_count;  // that the slab owns, over the shots so far
  int64_t *own_receivers;  // if not NULL, receives the index of each in its shot

  // For each variant of each of the spec's arrays (see emission.h), where its samples end in the
  // problem, or 0 if they are not there yet. NULL while shots are only being checked.
  int64_t *table_ends;

  uint64_t hash;  // the sum over the points that the slab owns
  // Warnings about the first doubtful source and receiver, such as one with no weight on any node.
  ws_rank_message source_warning, receiver_warning;
} ws_point_placer;

// Adds a point to the hash. `seed` stands for everything about it but its footprint.
void ws_hash_footprint(ws_point_placer *placer, const ws_footprint *footprint, uint64_t seed);

// Sets `warning` to "the point (x, y) is `text`", unless it is already set.
void ws_warn_of_point(ws_point_placer *placer, ws_rank_message *warning, ws_origin origin,
                      ws_point point, const char *text);
