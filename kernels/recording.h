// Output that stays in the backend's memory. Each step has its own place there, so a window that is
// taken again overwrites what the failed attempt wrote.
#pragma once

#include "kernels/engine/layout.h"
#include "kernels/frames.h"

// Changes the state between passes, at steps of its choice. The state then has no seal, and
// superposition does not hold. It may change the base too, so a window cannot be taken again.
typedef struct {
  void *context;
  int64_t (*next_step)(void *context, int64_t step);  // the first from `step` on, or INT64_MAX
  // Queues the change on the engine's stream. `state` is about to take a step from `step`.
  void (*apply)(void *context, const ws_layout *layout, char *state, int64_t step);
} ws_forcing;

// A zeroed one records nothing.
typedef struct ws_recording {
  char *traces;  // [sample - first_sample][shot][receiver], with room for all the steps' samples
  int64_t first_sample;
  ws_frames frames;
  ws_forcing forcing;
} ws_recording;

// The ws_word_sum of each part of a recording.
typedef struct {
  uint64_t traces, frames;
} ws_recording_seals;
