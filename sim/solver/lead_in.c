#include "sim/solver/lead_in.h"

#include <math.h>

#include "sim/solver/amend.h"
#include "sim/solver/state_copy.h"

// A table of samples rings for WS_KNOT_REACH of them, so a run that lasts for one is never refused.
static double longest_lead_in(const ws_model *model) {
  return 0x1p16 + WS_KNOT_REACH * (double)model->steps;
}

wavesim_status ws_find_first_step(const ws_engines *engines, int64_t *step, wavesim_error *error) {
  const ws_model *model = engines->model;
  double steps = 0;
  for (int64_t i = 0; i < model->problem.sources.count; i++) {
    const ws_wavelet *wavelet = &model->problem.sources.wavelets[i];
    if (wavelet->amplitude != 0) steps = fmax(steps, -(double)wavelet->first_step);
  }
  WS_TRY(ws_comm_allreduce(engines->comm, &steps, sizeof steps, ws_reduce_max, error));
  *step = -(int64_t)steps;
  if (steps <= longest_lead_in(model)) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "a wavelet begins %g s before time 0, and the run lasts only %g s; is its rate in "
                 "samples a second?",
                 steps * model->dt, (double)model->steps * model->dt);
}

typedef struct {
  const ws_problem *problem;
  const ws_state *state;
} term;

static wavesim_status add_term(void *context, ws_state *sum, WS_UNUSED wavesim_error *error) {
  const term *self = context;
  const ws_precision precision = self->problem->precision;
  for (int index = 0; index < WS_EVOLVED_FIELDS; index++) {
    const ws_field field = ws_field_of(self->problem, index);
    const void *from = self->state->field[index];
    void *to = sum->field[index];
    const int64_t count = (int64_t)(ws_field_bytes(&field) / precision);
    for (int64_t i = 0; i < count; i++) {
      ws_put(precision, to, i, ws_get(precision, to, i) + ws_get(precision, from, i));
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_add_initial_state(ws_stepper *stepper, const ws_state *initial, uint64_t checksum,
                                    wavesim_error *error) {
  const ws_problem *problem = &stepper->engines.model->problem;
  WS_TRY(ws_amend_base(stepper, "the first state", add_term, &(term){problem, initial}, error));
  if (ws_state_checksum(problem, initial) != checksum) {
    WS_RAISE(&stepper->damage, WAVESIM_SEAL, "the initial field changed in memory");
  }
  return ws_stepper_start_sentinels(stepper, NULL, error);
}
