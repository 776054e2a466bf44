// A sample cut into slabs, whose engines run in threads and exchange ghost rows through memory.
#pragma once

#include <pthread.h>

#include "kernels/superposition.h"
#include "tests/kernels/sample.h"

enum { MOST_SLABS = 4 };

typedef struct {
  struct slab_group *slab_group;
  sample part;
  int64_t *receivers;  // the whole's number for each of the slab's
  ws_engine *engine;
  ws_messages messages;

  ws_segment segment;  // what it is to run; the faults are cleared afterwards
  wavesim_status status;
  wavesim_error error;
  ws_report report;
  trace_buffer *traces;
  ws_residuals residuals;  // if the segment has a stretch
} member;

typedef struct slab_group {
  int count;
  member member[MOST_SLABS];
  pthread_barrier_t barrier;
} slab_group;

// Cuts the user's rows into `count` even shares, each of at least `ghost` rows.
void cut_sample(const sample *whole, int count, int ghost, slab_group *group);

// Opens, connects and loads the engines, each with its own backend and options.
void open_slabs(slab_group *group, const ws_backend *const *backends,
                const ws_engine_options *options);

void run_slabs(slab_group *group, int64_t steps, bool checked);
void commit_slabs(slab_group *group);
void release_slabs(slab_group *group);
