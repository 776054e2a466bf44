// One model on a solver, run as often as is asked, with its outputs in memory.
#pragma once

#include "config/config.h"
#include "sim/solver/solver.h"

// A phasor is a map of amplitude and phase together.
typedef enum { TRACES, SNAPSHOTS, PEAK, RMS, PHASOR, FINAL, OUTPUTS } output;

typedef struct {
  int64_t count[OUTPUTS];
  double *numbers[OUTPUTS];
} answer;

typedef struct {
  ws_solver *solver;  // borrowed
  ws_config *config;
  ws_model survey, batch;
  const ws_model *model;  // one of those two
} trial;

// Release the trial even after a failure, and do not move it.
wavesim_status trial_open(trial *self, ws_solver *solver, const char *text, wavesim_error *error);
void trial_release(trial *self);

// Release the answer even after a failure.
wavesim_status trial_run(trial *self, answer *found, wavesim_error *error);
void answer_release(answer *found);

// The relative L2 difference of `found` from `gain` times `expected`, in one output.
double answer_error(const answer *found, const answer *expected, double gain, output which);
