// Puts shots' sources and receivers on the sheets of a problem, as far as they touch its slab.
#pragma once

#include "sim/model/footprint.h"

typedef struct {
  ws_builder *builder;
  ws_problem *problem;  // takes the wavelets and their tables as they come
  ws_medium_patch *patch;
  int shot, batch_index;  // the one being placed, in the survey and in the problem
  ws_links forces, samples;

  int64_t receiver_count;  // that the slab answers for, on all sheets so far
  int64_t *own_receivers;  // if not NULL, takes the index of each in its shot

  // [file]: where its table of samples ends in the problem, or 0 until it is there. NULL for
  // a problem that is thrown away, and so needs no tables.
  int64_t *table_ends;

  uint64_t hash;  // of the points that the slab owns, as a part of a sum
  ws_rank_message mute,
      deaf;  // on the first source that emits nothing, and the first such receiver
} ws_point_placer;

wavesim_status ws_place_sources(ws_point_placer *work, const ws_spec_shot *shot,
                                wavesim_error *error);
wavesim_status ws_place_receivers(ws_point_placer *work, const ws_spec_shot *shot,
                                  wavesim_error *error);

// Counts a point's footprint into the hash, with `seed` for whatever else makes the point.
void ws_hash_footprint(ws_point_placer *work, const ws_footprint *footprint, uint64_t seed);

// Makes a remark, unless it has been made, that `point` is as `text` says.
void ws_remark_on(ws_point_placer *work, ws_rank_message *remark, ws_origin origin, ws_point point,
                  const char *text);
