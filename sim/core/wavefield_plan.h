// Which frames the derivatives need, and how those are fitted into memory. Only the stride affects
// a result's bits.
#pragma once

#include "kernels/derivatives.h"
#include "sim/core/runner.h"

// The device's memory for frames.
enum {
  WS_KEPT_FRAMES,        // of forward fields, from one call to the next
  WS_RECOMPUTED_FRAMES,  // a chunk of those that are not kept
  WS_TRANSIENT_FRAMES,   // a chunk that is used once, such as an adjoint field's
  WS_FRAME_BUFFERS,
};

typedef struct {
  // All that the band limit depends on, besides the shots. Zero until it has been found.
  struct {
    double dt;
    ws_precision precision;
    bool corrects_time, has_q;
  } found_for;
  ws_band_limit limit;
  uint64_t seal;  // of that

  // The steps at which an adjoint field is driven. All fields are at rest at the one before.
  ws_sample_span steps;
  int64_t first_frame, frames;  // the step of the first, and their number

  // All that the rest depends on.
  struct {
    int64_t frames, forward_bytes, adjoint_bytes, shots, media;
  } sized_for;
  int batch_shots;
  int64_t chunk_frames;  // that are held at a time; if not all, a batch is one shot
  double budget;         // in bytes
  size_t bytes[WS_FRAME_BUFFERS];
  double engine_bytes;  // that the budget allows for
  bool is_stale;        // the budget has been lowered, and the rest does not follow it yet
} ws_wavefield_plan;

// Brings the plan up to date for the batch in hand. `held_bytes` of the device hold frames now.
wavesim_status ws_plan_wavefields(ws_wavefield_plan *plan, ws_runner *runner, size_t held_bytes,
                                  wavesim_error *error);

// After a failure, lowers the budget if the frames are more than the free memory now allows, or if
// the memory is known to have run out. Returns whether it did.
bool ws_shrink_plan(ws_wavefield_plan *plan, const ws_runner *runner, size_t held_bytes,
                    bool has_run_out);

// Checks the band limit against its seal, once it has been used.
wavesim_status ws_require_plan(ws_wavefield_plan *plan, ws_runner *runner, wavesim_error *error);

// Call it when the shots have been set, and at the end.
void ws_forget_band_limit(ws_wavefield_plan *plan);

// The coefficients of a model that its maps can move.
unsigned ws_coefficients_of(const ws_model *model, bool with_density);

// The fields that a model's forward frames hold.
unsigned ws_forward_fields(const ws_model *model);

static inline int64_t ws_chunk_count(const ws_wavefield_plan *plan) {
  return ws_divide_up(plan->frames, plan->chunk_frames);
}

// The step from which a run takes the frames of `chunk`. The last ends at the last of `steps`.
int64_t ws_chunk_start(const ws_wavefield_plan *plan, int64_t chunk);
