// Particle velocity at receivers: the integral of -grad p / density over time.
//
// With spec->traces.velocity, a receiver has three consecutive rows of taps: for the pressure, and
// for the acceleration along x and y. That is in Pa: it is multiplied by the cell's size along its
// axis and by the largest density. The engine then samples every step, whatever model->trace_every
// is. The calls here integrate those samples by the trapezoidal rule, and keep the ones that the
// traces want. To correct the result for time dispersion, set `is_integral` in its ws_record.
#pragma once

#include "sim/model/model.h"

enum { WS_WITH_VELOCITY = 3 };  // components: the pressure, and the velocity along x and y

// The size of so many samples of one component, at all of a batch's receivers.
static inline size_t ws_component_bytes(const ws_model *model, int64_t samples) {
  return (size_t)(samples * ws_shots(&model->problem) * model->receivers) *
         model->problem.precision;
}

// The state of one receiver's integration after a step. It is all zero before the first.
typedef struct {
  double velocity[2];      // in m/s
  double acceleration[2];  // as it was sampled
} ws_integral;

// The engine's samples of consecutive steps, in the problem's precision.
typedef struct {
  int64_t first_step, steps;  // negative steps are those of a lead-in
  // The integrals are already at the first step. That holds for step 0, which is sampled again once
  // the lead-in is over and any initial field has been added, and for the step of a checkpoint.
  bool repeats_step;
  const void *samples;  // [step][shot][receiver][component], for all of the grid's receivers
} ws_step_samples;

// The traces' samples among those steps. Sample k >= 0 is that of step k * trace_every.
typedef struct {
  int64_t first, count;
} ws_kept_samples;
ws_kept_samples ws_samples_among(const ws_model *model, const ws_step_samples *steps);

// Advances integrals[shot][receiver], and fills traces[component][sample][shot][receiver] with the
// kept samples, in the problem's precision. The bits do not depend on how steps are divided among
// calls.
void ws_integrate_velocity(const ws_model *model, const ws_step_samples *steps,
                           ws_integral *integrals, void *traces);
