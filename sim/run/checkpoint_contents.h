// How a solver's state maps to the arrays and the notes of a checkpoint.
#pragma once

#include "io/checkpoint.h"
#include "sim/run/trace_stream.h"
#include "sim/solver/state_copy.h"

// A field's array has the shape of the whole grid's field, with the shots one under another. A band
// is this rank's rows of that.
ws_array ws_field_array(const ws_field *field);
ws_checkpoint_band ws_field_band(const ws_field *field, void *data);

// The rows of the closed rooms' sums are one more array, if there are any. Every rank has all of
// them. The rest is in the notes.
ws_named_array ws_room_sums_array(const ws_room_sums *sums);
ws_checkpoint_band ws_room_sums_band(const ws_room_sums *sums);

// Reads them from the checkpoint at `path`. If it has none, they are not known.
wavesim_status ws_room_sums_read(const char *path, const ws_checkpoint *checkpoint,
                                 ws_room_sums *sums, wavesim_error *error);

// The integrals of the receivers' velocities are another, which rank 0 writes and reads.
ws_named_array ws_integrals_array(const ws_integrals *integrals);
ws_checkpoint_band ws_integrals_band(const ws_integrals *integrals);
wavesim_status ws_integrals_read(const char *path, const ws_checkpoint *checkpoint,
                                 ws_integrals *integrals, wavesim_error *error);

// What a checkpoint keeps beside the state, as JSON.
typedef struct {
  uint64_t initial_checksum;  // of the state at step 0
  ws_sentinel_notes sentinels;
  ws_room_sums sums;  // without their rows
} ws_notes;

enum { WS_NOTES_BYTES = 64 * (3 + WS_SENTINELS * (1 + WS_MAX_NOTES)) };
wavesim_status ws_notes_write(const ws_notes *notes, char text[WS_NOTES_BYTES],
                              wavesim_error *error);
wavesim_status ws_notes_read(const char *text, ws_notes *notes, wavesim_error *error);
