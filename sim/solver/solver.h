// A solver steps a model, has its sentinels judge each window of steps, recovers from faults, and
// hands the verified steps to a sink. It knows nothing of files.
//
// Open it once and give it any number of models, one after another. Those of the same sizes, such
// as the batches of a survey, reuse its engines. If ranks share the grid, all calls that can fail
// are collective. A client with no checkpoints needs only this:
//
//   ws_reloads reloads = {.batch = batch};
//   do {
//     (build `model` from its sources)
//     status = ws_solver_solve(solver, &model, &sink, &reloads, error);
//   } while (status == WS_RELOAD);
//
// Calls that step or load can return:
//   WAVESIM_STOPPED   on request; the state is verified
//   WAVESIM_UNSTABLE  the model is at fault; the state is the last sound one
//   WS_RELOAD         data in memory is damaged. Build the model again, and go on from a checkpoint
//                     or from step 0. The sink must drop what it has not committed
//   WS_DEVICE_FAILED  the sink should also drop what the reference has not checked
//   WAVESIM_FAULT     memory has run out, or the sink or a rank has failed
// After the last three the solver needs a model again.
#pragma once

#include "kernels/recording.h"
#include "sim/solver/inject.h"
#include "sim/solver/options.h"
#include "sim/solver/reloads.h"
#include "sim/solver/sink.h"
#include "sim/solver/state_copy.h"

typedef struct ws_solver ws_solver;

// Chooses the backend. The options are copied, but what they point to must outlive the solver.
wavesim_status ws_solver_open(const ws_solver_options *options, ws_solver **solver,
                              wavesim_error *error);
void ws_solver_close(ws_solver *solver);  // takes NULL too

const ws_backend *ws_solver_backend(const ws_solver *solver);
const ws_solver_options *ws_solver_options_in_use(const ws_solver *solver);  // `comm` is never NULL
ws_injector *ws_solver_injector(ws_solver *solver);

// A summary without its file and survey members. `checksum` is set when a run ends.
const wavesim_summary *ws_solver_summary(const ws_solver *solver);
const ws_tally *ws_solver_tally(const ws_solver *solver);

// The summary's counts and clock, the tally and a request to stop all carry on from one model to
// the next, until this is called.
void ws_solver_reset(ws_solver *solver);

// How many shots like the first of `model` the backend would take in one batch.
int ws_solver_batch_size(const ws_solver *solver, const ws_model *model);

// Runs `model` from step 0: the next four calls in turn.
wavesim_status ws_solver_solve(ws_solver *solver, const ws_model *model, const ws_sink *sink,
                               ws_reloads *reloads, wavesim_error *error);

// The model must last until the run has ended. WAVESIM_BAD_INPUT if it does not fit on the device.
wavesim_status ws_solver_set_model(ws_solver *solver, const ws_model *model, wavesim_error *error);

typedef struct {
  const ws_state *state;
  uint64_t checksum;               // that this rank's part must have on the device
  const ws_sentinel_notes *notes;  // saved with the state; NULL for the model's initial state
  const ws_sink *sink;             // these two must last until the run has ended
  ws_reloads *reloads;
} ws_start;

// If wavelets begin before step 0, loading the initial state first takes those steps, the lead-in,
// from rest. They are verified but have no output, and their result is added to that state.
wavesim_status ws_solver_load(ws_solver *solver, const ws_start *start, wavesim_error *error);

// Gives the sink the output of the state that was just loaded, and may overwrite that state. Leave
// it out if the sink has that output.
wavesim_status ws_solver_write_first(ws_solver *solver, ws_state *state, wavesim_error *error);

// Steps to the model's end. All verified output is committed when it returns, unless it fails.
wavesim_status ws_solver_run(ws_solver *solver, wavesim_error *error);

// Steps on from the model's end, which the solver has reached or been loaded with, to `end_step`.
// These steps are verified like any others, and go to `sink`, which must have no snapshots or
// checkpoints. The summary keeps the steps and the checksum of the model's end, and `stop_after`
// does not apply. A request to stop waits unless they are many. The state then lies past that end,
// so copy it first.
wavesim_status ws_solver_run_on(ws_solver *solver, const ws_sink *sink, int64_t end_step,
                                wavesim_error *error);

// ---- Runs whose output stays in the backend's memory. They have no slabs.

// Sets the model, and loads a state of zeros at `step`, before which no wavelet may sound. A model
// with an initial field needs ws_solver_load instead.
wavesim_status ws_solver_start_at_rest(ws_solver *solver, const ws_model *model, int64_t step,
                                       ws_reloads *reloads, wavesim_error *error);

// Steps on to `end_step`, which may lie before step 0 or past the model's end. Adds to `seals` what
// the verified output must sum to, if the seal is in force. The summary's checksum is then
// that of the state at `end_step`.
wavesim_status ws_solver_record(ws_solver *solver, const ws_recording *recording, int64_t end_step,
                                ws_recording_seals *seals, wavesim_error *error);

// ---- For a caller that keeps states

// Copies the last verified state: in the sink's `checkpoint`, or between the calls above. Release
// the copy's state even after a failure.
wavesim_status ws_solver_copy_state(ws_solver *solver, ws_state_copy *copy, wavesim_error *error);

// Reports damage that the caller has found, as the solver does its own. Returns WS_RELOAD, or
// WS_DEVICE_FAILED if too many reloads in a row have got no further.
wavesim_status ws_solver_report_damage(ws_solver *solver, ws_reloads *reloads,
                                       const ws_alarm *damage, wavesim_error *error);
