#include "sim/model/velocity.h"

#include "sim/model/builder.h"

ws_kept_samples ws_samples_among(const ws_model *model, const ws_step_samples *steps) {
  const int64_t every = model->trace_every;
  const int64_t first = ws_divide_up(WS_MAX(steps->first_step, 0), every);
  const int64_t end = ws_divide_up(WS_MAX(steps->first_step + steps->steps, 0), every);
  return (ws_kept_samples){first, end - first};
}

// `first` is the index of the step's first number, and `interval` the time since the last sample.
static void advance(const ws_model *model, const void *samples, int64_t first, double interval,
                    ws_integral *integral) {
  for (int shot = 0; shot < ws_shots(&model->problem); shot++) {
    const ws_builder *own = ws_builder_of_shot(model, shot);
    const double scale[2] = {0.5 * interval / (own->spacing[0] * own->density.high),
                             0.5 * interval / (own->spacing[1] * own->density.high)};
    for (int64_t r = 0; r < model->receivers; r++, integral++, first += WS_WITH_VELOCITY) {
      for (int axis = 0; axis < 2; axis++) {
        const double now = ws_get(model->problem.precision, samples, first + 1 + axis);
        integral->velocity[axis] += scale[axis] * (integral->acceleration[axis] + now);
        integral->acceleration[axis] = now;
      }
    }
  }
}

void ws_integrate_velocity(const ws_model *model, const ws_step_samples *steps,
                           ws_integral *integrals, void *traces) {
  const ws_precision precision = model->problem.precision;
  const int64_t receivers = ws_shots(&model->problem) * model->receivers;
  const ws_kept_samples kept = ws_samples_among(model, steps);
  for (int64_t n = 0; n < steps->steps; n++) {
    const int64_t step = steps->first_step + n, first = n * receivers * WS_WITH_VELOCITY;
    advance(model, steps->samples, first, n == 0 && steps->repeats_step ? 0.0 : model->dt,
            integrals);
    if (step < 0 || step % model->trace_every != 0) continue;
    const int64_t row = (step / model->trace_every - kept.first) * receivers;
    for (int64_t r = 0; r < receivers; r++) {
      ws_put(precision, traces, row + r,
             ws_get(precision, steps->samples, first + r * WS_WITH_VELOCITY));
      for (int axis = 0; axis < 2; axis++) {
        ws_put(precision, traces, (1 + axis) * kept.count * receivers + row + r,
               integrals[r].velocity[axis]);
      }
    }
  }
}
