// Frames are copies of some fields at every few steps, which stay in the backend's memory.
#pragma once

#include <string.h>

#include "kernels/state.h"

// Frame k is that of step first_step + k * every. It holds each field in `fields` as
// [shot][y][x], with no gaps between them.
typedef struct ws_frames {
  char *memory;
  int64_t first_step, every, count;
  unsigned fields;                    // a bit for each
  int64_t bytes;                      // of one frame
  int64_t offset[WS_EVOLVED_FIELDS];  // of each of those fields in a frame
} ws_frames;

// Frames of `fields`, with no steps or memory yet.
static inline ws_frames ws_frames_of(const ws_problem *problem, unsigned fields) {
  ws_frames frames;
  memset(&frames, 0, sizeof frames);
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    const ws_field field = ws_field_of(problem, f);
    if (!(fields >> f & 1) || field.width == 0) continue;
    frames.fields |= 1U << f;
    frames.offset[f] = frames.bytes;
    frames.bytes += (int64_t)ws_field_bytes(&field);
  }
  return frames;
}

// The first step from `step` on that has a frame, or INT64_MAX.
WS_INLINE int64_t ws_next_frame_step(const ws_frames *frames, int64_t step) {
  if (frames->count == 0) return INT64_MAX;
  const int64_t k = ws_divide_up(WS_MAX(step - frames->first_step, 0), frames->every);
  return k < frames->count ? frames->first_step + k * frames->every : INT64_MAX;
}

WS_INLINE char *ws_frame_at(const ws_frames *frames, int64_t step) {
  return frames->memory + (step - frames->first_step) / frames->every * frames->bytes;
}
