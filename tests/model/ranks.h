// Ranks that build their slabs together, as threads that are connected by an in-process ws_wire.
#pragma once

#include "tests/model/built.h"

enum { MOST_RANKS = 8 };

typedef struct {
  ws_comm comm;
  ws_setup setup;
  ws_model_scales scales;
  wavesim_status status;
  wavesim_error error;
} rank_part;

typedef struct {
  int count;
  rank_part rank[MOST_RANKS];
} ranks;

// The inputs come from the config's files, or from the checkpoint at `path` if `listed` is not
// NULL.
ranks *build_on_ranks(const ws_config *config, int count, const char *path,
                      const ws_checkpoint *listed);
void release_ranks(ranks *all);
