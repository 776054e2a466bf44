// Copies the nodes that snapshots hold out of the primary field, as [shot][row][column].
#pragma once

#include "base/lattice.h"
#include "sim/solver/engines.h"

// This rank's part of every snapshot.
typedef struct {
  ws_lattice nodes;  // along the axes of its problem
  int first_row;     // in the whole snapshot
  ws_rect cover;     // the smallest that holds the nodes
  size_t bytes, cover_bytes;
  bool is_pinned;  // the cover passes through pinned memory
} ws_snapshot_part;

// `wanted` is counted in the user's whole grid.
ws_snapshot_part ws_snapshot_part_of(const ws_engines *engines, ws_lattice wanted);

// Copies from the field of a ws_state. Returns the ws_word_sum that the copy must have.
uint64_t ws_snapshot_copy(const ws_problem *problem, const ws_snapshot_part *part,
                          const void *primary, void *to);

// These two copy from the engine's head. The first follows the start of a segment, so that a GPU
// copies while the host writes earlier output, and the second follows its finish. `seal` is the
// engine's, of the cover, and becomes the ws_word_sum that the copy must have.
wavesim_status ws_snapshot_request(ws_engines *engines, const ws_snapshot_part *part,
                                   wavesim_error *error);
wavesim_status ws_snapshot_receive(const ws_engines *engines, const ws_snapshot_part *part,
                                   void *to, uint64_t *seal, wavesim_error *error);

// As ws_word_sum, but on all threads from WS_PARALLEL_BYTES on.
uint64_t ws_snapshot_sum(const void *snapshot, size_t bytes);
