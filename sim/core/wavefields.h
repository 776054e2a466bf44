// The frames of the forward fields. Those of as many batches as fit are kept from the run that
// gave the traces. Any others are computed again when they are asked for. If even one shot's do not
// fit, they come a chunk at a time, from checkpoints in the host's memory.
#pragma once

#include "sim/core/wavefield_plan.h"

// A chunk of a batch's frames. The batch has no shots if nothing is held.
typedef struct {
  ws_batch batch;
  ws_frames frames;
  uint64_t seal;
} ws_held_frames;

static inline int64_t ws_last_frame_step(const ws_frames *frames) {
  return frames->first_step + (frames->count - 1) * frames->every;
}

// Starts zeroed.
typedef struct {
  ws_wavefield_plan plan;
  ws_buffer memory[WS_FRAME_BUFFERS];
  bool had_no_room;  // for one of those

  ws_held_frames *kept;  // by a batch's first shot; NULL if there are none
  size_t kept_bytes;     // that are in use
  ws_held_frames recomputed;

  int64_t next_chunk;  // at whose start the forward solver stands; -1 if at none
  struct {
    int shot;
    int64_t spacing, count;  // copy k is of the start of chunk k * spacing; the first is unused
    ws_state_copy *copy;
  } checkpoints;
} ws_wavefields;

// Call it when the medium or the shots have been set. The memory stays.
void ws_wavefields_forget(ws_wavefields *fields);
void ws_wavefields_release(ws_wavefields *fields, ws_runner *runner);

// Takes the status of a call. If that may have failed because the frames take too much memory, it
// releases them, plans for fewer and returns true: the call should then be made again.
bool ws_wavefields_shrink(ws_wavefields *fields, ws_runner *runner, wavesim_status status);

// Takes in hand the batch that starts at a shot, with the size that the plan gives it.
wavesim_status ws_wavefields_build(ws_wavefields *fields, ws_runner *runner, int first_shot,
                                   wavesim_error *error);

// Checks the plan, the arguments and the batch's model, once they have been used.
wavesim_status ws_wavefields_require_inputs(ws_wavefields *fields, ws_runner *runner,
                                            wavesim_error *error);

// As ws_run_forward, and keeps what it can. The batches must come in order, from shot 0.
wavesim_status ws_wavefields_record(ws_wavefields *fields, ws_runner *runner,
                                    const wavesim_output *traces, wavesim_error *error);

// The frames are valid until the next call. Check them once they have been used.
wavesim_status ws_wavefields_get(ws_wavefields *fields, ws_runner *runner, int64_t chunk,
                                 ws_held_frames **held, wavesim_error *error);

// Runs a solver on to the last of `frames`, and gives them memory, which lasts until the next call.
// They are at most a chunk, of fields that the adjoint frames have. Check them likewise.
wavesim_status ws_record_transient_frames(ws_wavefields *fields, ws_runner *runner,
                                          ws_run_kind kind, ws_frames frames, ws_held_frames *held,
                                          wavesim_error *error);

wavesim_status ws_check_frames(ws_runner *runner, ws_held_frames *held, wavesim_error *error);
