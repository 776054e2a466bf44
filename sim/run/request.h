// One call of wavesim_run: what the caller has asked for, and the output that it has claimed.
#pragma once

#include "io/lock.h"
#include "sim/run/reporter.h"
#include "sim/run/simulation.h"

// A kind of WAVESIM_BAD_INPUT: the existing result or its checkpoint cannot be continued, so
// --resume --force replaces it. A busy lock or GPU must not cause that, and so is plain bad input.
#define WS_CANNOT_RESUME ((wavesim_status)102)

typedef struct {
  wavesim *simulation;
  wavesim_options options;
  wavesim_summary *summary;
  ws_reporter *reporter;
  ws_comm *comm;  // the ranks that share a grid: all of them, or in a survey this one alone

  ws_path result, folder;  // the latter holds the checkpoints
  ws_lock *lock;           // on rank 0

  bool has_begun;     // the result is on the disk and is this run's
  uint64_t identity;  // a hash of the model and its initial state
} ws_run_request;

// Only the first of the ranks that share a grid gives the warning.
void ws_warn(const ws_run_request *request, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Turns this rank's own WAVESIM_BAD_INPUT into WS_CANNOT_RESUME.
wavesim_status ws_refuse_resume(const ws_run_request *request, wavesim_status status);

// Whether an earlier run, worker or load has already accepted the model, and warned about it.
bool ws_model_was_accepted(const ws_run_request *request);

// Call the first before the result is written, and the second once it is on the disk.
void ws_request_name_result(const ws_run_request *request, const ws_config *config);
wavesim_status ws_request_begin(ws_run_request *request, const ws_config *config,
                                wavesim_error *error);

// Collective. Broadcasts any rank's failure, which must happen before message buffers are freed.
// Only the rank that brings WS_CANNOT_RESUME gets that back; the others get WAVESIM_BAD_INPUT.
wavesim_status ws_agree_on_outcome(ws_comm *comm, wavesim_status status, wavesim_error *error);
