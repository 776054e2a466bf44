// Copies the nodes that snapshots hold out of the primary field, as [shot][row][column].
#pragma once

#include "base/lattice.h"
#include "sim/solver/engines.h"

// This rank's part of every snapshot.
typedef struct {
  ws_lattice nodes;  // along the axes of its problem
  int first_row;     // in the whole snapshot
  ws_rect cover;     // the smallest that holds the nodes
  size_t bytes;
} ws_snapshot_part;

// `wanted` is counted in the user's whole grid.
ws_snapshot_part ws_snapshot_part_of(const ws_model *model, ws_lattice wanted);

// Copies from the field of a ws_state. Returns the ws_word_sum that the copy must have.
uint64_t ws_snapshot_copy(const ws_problem *problem, const ws_snapshot_part *part,
                          const void *primary, void *to);

// Copies from the engine's head. `seal` is the engine's, of the cover, and becomes the ws_word_sum
// that the copy must have. `scratch` is NULL or from malloc, and is kept for the next call.
wavesim_status ws_snapshot_read(const ws_engines *engines, const ws_snapshot_part *part,
                                void **scratch, void *to, uint64_t *seal, wavesim_error *error);
