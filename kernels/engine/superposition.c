// Takes the stretch that checks a window.
#include "kernels/superposition.h"

#include <assert.h>

#include "kernels/engine/passes.h"
#include "kernels/engine/sum.h"

// A view of `engine` whose head is the sum. It leaves out the maps and the seal, and its passes
// write neither the base nor the engine's own head.
static ws_engine checker_of(const ws_engine *engine) {
  ws_engine checker = *engine;
  ws_layout *layout = &checker.layout;
  layout->checked = checker.halo.sealed = false;
  layout->counters++;
  layout->maps_from = INT64_MAX;
  layout->frequency_count = 0;
  layout->wrong = (ws_wrong_numbers){0};
  checker.written[engine->written[1] == engine->state[WS_HEAD]] = engine->sum.memory;
  checker.state[WS_HEAD] = engine->sum.memory;
  return checker;
}

// Steps [from, to) of the check, driven by the window's first `stretches`. `status` is as
// ws_take_steps' `so_far`.
static wavesim_status take_summed_steps(ws_engine *checker, int64_t from, int64_t to,
                                        int64_t stretches, wavesim_status status,
                                        wavesim_error *error) {
  const ws_backend *backend = checker->device.backend;
  ws_layout *layout = &checker->layout;
  layout->summed_stretches = stretches;
  for (int64_t done = from; done < to; done += layout->steps) {
    ws_plan_segment(checker, checker->base_step + done,
                    WS_MIN(to - done, checker->traits.max_segment));
    backend->fill_forces(checker->device.handle, layout, checker->state[WS_HEAD]);
    status = ws_take_steps(checker, &(ws_injections){0}, status, error);
    backend->fill_traces(checker->device.handle, layout);
    ws_sum_add_traces(checker);
  }
  return status;
}

// The last stretch may be short. So its end, which is the head, is taken out of the sum when that
// has come as far, and the others go on alone.
static wavesim_status take_check(const ws_engine *engine, ws_engine *checker, int64_t stretches,
                                 wavesim_error *error) {
  const ws_device *device = &engine->device;
  const int64_t stretch = engine->layout.stretch;
  const int64_t last = engine->head_step - engine->base_step - (stretches - 1) * stretch;
  wavesim_status status = take_summed_steps(checker, 0, last, stretches, WAVESIM_OK, error);
  const ws_term head = {engine->state[WS_HEAD], checker->state[WS_HEAD],
                        .to_sum = -ws_stretch_sign(stretches - 1)};
  device->backend->add_term(device->handle, &engine->layout, &engine->sketches, head);
  if (stretches > 1)
    status = take_summed_steps(checker, last, stretch, stretches - 1, status, error);
  const ws_term result = {checker->state[WS_HEAD], engine->sum.memory, .to_sketch = 1};
  device->backend->add_term(device->handle, &engine->layout, &engine->sketches, result);
  return status;
}

wavesim_status ws_engine_superpose(ws_engine *engine, ws_residuals *residuals,
                                   wavesim_error *error) {
  const ws_layout *layout = &engine->layout;
  const ws_sketches *sketches = &engine->sketches;
  assert(layout->stretch > 0 && engine->head_step > engine->base_step);
  const int64_t stretches = ws_divide_up(engine->head_step - engine->base_step, layout->stretch);
  ws_engine checker = checker_of(engine);
  const wavesim_status status = take_check(engine, &checker, stretches, error);
  engine->halo.exchanges = checker.halo.exchanges;
  WS_TRY(status);

  const int64_t regions = ws_region_count(layout, sketches);
  const int64_t receivers = ws_sketched_receivers(layout, sketches);
  *residuals = (ws_residuals){
      .stretches = stretches,
      .side = sketches->side,
      .across = sketches->across,
      .down = sketches->down,
      .regions = engine->residuals,
      .receivers = receivers > 0 ? engine->residuals + regions : NULL,
      .bucket_samples = ws_divide_up(sketches->stretch_samples, WS_BUCKETS),
      .wrong_samples = engine->counters.wrong_probes,
  };
  engine->device.backend->fill_residuals(engine->device.handle, layout, sketches);
  return ws_device_copy(&engine->device, engine->residuals, sketches->residuals,
                        (size_t)(regions + receivers) * sizeof(ws_residual), error);
}
