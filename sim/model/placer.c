#include "sim/model/placer.h"

#include "kernels/bits.h"

void ws_hash_footprint(ws_point_placer *placer, const ws_footprint *footprint, uint64_t seed) {
  uint64_t hash = ws_mix(seed + ws_mix((uint64_t)placer->shot + 1));
  for (int t = 0; t < footprint->count; t++) {
    const ws_node node = footprint->tap[t].node;
    hash = ws_mix(hash + ((uint64_t)node.y << 32) + (uint64_t)node.x);
    hash = ws_mix(hash + ws_double_bits(footprint->tap[t].weight));
  }
  placer->hash += hash;
}

void ws_warn_of_point(ws_point_placer *placer, ws_rank_message *warning, ws_origin origin,
                      ws_point point, const char *text) {
  if (warning->is_set) return;
  *warning = (ws_rank_message){.is_set = true, .order = placer->builder->ranks.order};
  const ws_point given = ws_user_point(placer->builder, point);
  ws_explain_setting(&warning->text, origin, NULL, "the point (%.10g, %.10g) is %s", given.x,
                     given.y, text);
  ws_name_shot(placer->builder, placer->shot, &warning->text);
}
