#include "sim/solver/amend.h"

#include <stdlib.h>

#include "sim/solver/state_copy.h"

wavesim_status ws_compute_twice(ws_stepper *stepper, const char *name, ws_computation *compute,
                                void *context, uint64_t *hash, wavesim_error *error) {
  WS_TRY(compute(context, hash, error));
  if (!ws_stepper_is_sealed(stepper)) return WAVESIM_OK;
  uint64_t again;
  WS_TRY(compute(context, &again, error));
  if (again != *hash) {
    WS_RAISE(&stepper->damage, WAVESIM_SEAL, "two computations of %s differ", name);
  }
  return ws_alarm_reload(stepper->engines.comm, stepper->step, &stepper->damage, error);
}

typedef struct {
  ws_stepper *stepper;
  ws_amendment *amend;
  void *context;
  ws_state state;
} job;

static wavesim_status allocate_evolved(const ws_problem *problem, ws_state *state,
                                       wavesim_error *error) {
  for (int index = 0; index < WS_EVOLVED_FIELDS; index++) {
    const ws_field field = ws_field_of(problem, index);
    if (ws_field_bytes(&field) == 0) continue;
    state->field[index] = malloc(ws_field_bytes(&field));
    if (!state->field[index]) return WS_OUT_OF_MEMORY(error);
  }
  return WAVESIM_OK;
}

// `checksum` is set to what this rank's base will have.
static wavesim_status compute_base(void *context, uint64_t *checksum, wavesim_error *error) {
  job *self = context;
  ws_stepper *stepper = self->stepper;
  const ws_problem *problem = &stepper->engines.model->problem;
  ws_state *state = &self->state;
  for (int field = 0; field < WS_EVOLVED_FIELDS; field++) {
    if (!state->field[field]) continue;
    WS_TRY(ws_engines_read(&stepper->engines, WS_BASE, field, state->field[field], error));
  }
  WS_TRY(self->amend(self->context, state, error));
  ws_inject_amendment(&stepper->injector, problem, state);
  *checksum = ws_state_checksum(problem, state);
  for (int map = WS_EVOLVED_FIELDS; map < WS_FIELDS; map++) {
    *checksum += stepper->stats.field_checksum[map];
  }
  return WAVESIM_OK;
}

// The audit comes after the computations, so that it covers their use of the base and the model.
static wavesim_status amend_base(job *self, const char *name, wavesim_error *error) {
  ws_stepper *stepper = self->stepper;
  const ws_engines *engines = &stepper->engines;
  uint64_t checksum;
  WS_TRY(ws_stepper_measure(stepper, error));
  WS_TRY(allocate_evolved(&engines->model->problem, &self->state, error));
  WS_TRY(ws_compute_twice(stepper, name, compute_base, self, &checksum, error));
  WS_TRY(ws_stepper_audit(stepper, WS_AUDIT_ALL, stepper->step, error));
  for (int i = 0; i < engines->count; i++) {
    WS_TRY(ws_engine_replace(engines->engine[i], &self->state, error));
    WS_TRY(ws_engine_base(engines->engine[i], &stepper->stats, error));
    if (!ws_stepper_is_sealed(stepper) || stepper->stats.checksum == checksum) continue;
    WS_RAISE(&stepper->damage, WAVESIM_SEAL, "%s changed on its way to the backend", name);
  }
  WS_TRY(ws_stepper_measure(stepper, error));
  return ws_alarm_reload(engines->comm, stepper->step, &stepper->damage, error);
}

wavesim_status ws_amend_base(ws_stepper *stepper, const char *name, ws_amendment *amend,
                             void *context, wavesim_error *error) {
  job self = {stepper, amend, context, {.step = stepper->step}};
  const wavesim_status status = amend_base(&self, name, error);
  ws_state_release(&self.state);
  return status;
}
