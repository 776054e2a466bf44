// Keeps the mean of a float32 scattered field from drifting in a closed room; see
// sim/model/room_sums.h.
//
// What a change of the speed or the density adds to a room's rate at a frame, it takes away again
// at the next step. Between frames the rate therefore follows from the wavelets, and can be
// restored. The level does not, so the rate is restored often enough for the level to change
// little. A change of Q, or of an absorbing wall's loss, adds to the rate for good, so nothing is
// restored then.
//
// Each lane of Born modelling has its own, so nothing here needs a seal.
#pragma once

#include "sim/core/runner.h"
#include "sim/model/room_sums.h"

// Starts zeroed, and is then never due.
typedef struct {
  const ws_model *model;
  int64_t period;  // in steps
  ws_rooms rooms;
  ws_room_sums sums;
  ws_wavelet_sums *wavelets;
  ws_state state;  // room for a copy
} ws_scattered_drift;

// For a scattered field of the batch in hand that is at rest at `first_step`, and has frames at the
// multiples of `stride`. Release it even after a failure.
wavesim_status ws_scattered_drift_start(ws_scattered_drift *drift, const ws_runner *runner,
                                        const ws_model *scattered, int64_t first_step,
                                        int64_t stride, wavesim_error *error);
void ws_scattered_drift_release(ws_scattered_drift *drift);

// It is due only at steps that have a frame.
static inline bool ws_scattered_drift_is_due(const ws_scattered_drift *drift, int64_t step) {
  return drift->period > 0 && step > 0 && step % drift->period == 0;
}

// `state` is in the device's memory, and has the whole source of each frame before `step`.
wavesim_status ws_scattered_drift_restore(ws_scattered_drift *drift, const ws_device *device,
                                          const ws_layout *layout, char *state, int64_t step,
                                          wavesim_error *error);
