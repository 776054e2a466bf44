// How a solver's state maps to the arrays and the notes of a checkpoint.
#pragma once

#include "io/checkpoint.h"
#include "sim/solver/state_copy.h"

// A field's array has the shape of the whole grid's field, with the shots one under another. A band
// is this rank's rows of that.
ws_array ws_field_array(const ws_field *field);
ws_checkpoint_band ws_field_band(const ws_field *field, void *data);

// What a checkpoint keeps beside the state, as JSON.
typedef struct {
  uint64_t initial_checksum;  // of the state at step 0
  ws_sentinel_notes sentinels;
} ws_notes;

enum { WS_NOTES_BYTES = 64 * (1 + WS_SENTINELS * (1 + WS_MAX_NOTES)) };
wavesim_status ws_notes_write(const ws_notes *notes, char text[WS_NOTES_BYTES],
                              wavesim_error *error);
wavesim_status ws_notes_read(const char *text, ws_notes *notes, wavesim_error *error);
