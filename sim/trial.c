// Computing a window, and making it count.
#include "kernels/acoustic/acoustic.h"
#include "sim/run.h"

static void announce_wait(const ws_run *run, const ws_trial *trial, bool begins) {
  if (!run->options.on_wait) return;
  const double seconds = ws_pace_seconds(run, trial->end_step - trial->first_step);
  run->options.on_wait(run->options.context, trial->end_step, begins ? seconds : 0);
}

static void expose_model(ws_run *run, int64_t step) {
  const ws_problem *problem = &run->rig.setup.model.problem;
  ws_inject_array(&run->injector, WS_TARGET_MEDIUM, step, problem->medium.plane[WS_STIFFNESS],
                  ws_plane_bytes(problem));
  for (int i = 0; i < run->rig.setup.inputs.count; i++) {
    const ws_array *input = &run->rig.setup.inputs.list[i].array;
    ws_inject_array(&run->injector, WS_TARGET_INPUT, step, input->data, ws_array_bytes(input));
  }
}

static wavesim_status start(ws_run *run, const ws_trial *trial, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  rig->halo.log.count = 0;
  ws_damages damage[2] = {0};
  ws_inject_window(&run->injector, trial->end_step, rig->engines, damage);
  expose_model(run, trial->end_step);
  announce_wait(run, trial, true);
  for (int i = 0; i < rig->engines; i++) {
    const ws_window window = {.steps = trial->end_step - trial->first_step,
                              .checked = run->summary->sentinels != 0,
                              .damage = damage[i]};
    WS_TRY(ws_on_device(run, ws_engine_start(rig->engine[i], &window, error)));
  }
  announce_wait(run, trial, false);
  return WAVESIM_OK;
}

static wavesim_status finish(ws_run *run, ws_trial *trial, wavesim_error *error) {
  announce_wait(run, trial, true);
  for (int i = 0; i < run->rig.engines; i++) {
    WS_TRY(ws_on_device(run, ws_engine_finish(run->rig.engine[i], &trial->report[i], error)));
  }
  announce_wait(run, trial, false);
  return WAVESIM_OK;
}

wavesim_status ws_trial_advance(ws_run *run, int64_t steps, ws_trial *trial, wavesim_error *error) {
  *trial = (ws_trial){.first_step = run->rig.step, .end_step = run->rig.step + steps};
  const double started_at = ws_seconds();
  // Kernels on the host leave nothing to overlap, and may harm its memory before they are judged.
  // Nor do those of a slab, which has taken all its steps by the time that it has started.
  if (ws_runs_on_host(run) || run->comm->size > 1) WS_TRY(ws_output_flush(run, error));
  WS_TRY(start(run, trial, error));
  WS_TRY(ws_output_flush(run, error));
  WS_TRY(finish(run, trial, error));
  WS_TRY(ws_totals_add(run, &trial->report[0], ws_seconds() - started_at, &trial->totals, error));
  trial->vouch = ws_pace_wants_reference(run, trial);
  return WAVESIM_OK;
}

ws_energy_entry ws_trial_energy(const ws_rig *rig, const ws_trial *trial) {
  return (ws_energy_entry){.steps = trial->end_step - trial->first_step,
                           .energy = {rig->totals.energy, trial->totals.energy},
                           .peak = {rig->totals.peak, trial->totals.peak},
                           .work = trial->totals.work};
}

wavesim_status ws_trial_commit(ws_run *run, const ws_trial *trial, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  WS_TRY(ws_output_take(run, trial, error));
  for (int i = 0; i < rig->engines; i++) ws_engine_commit(rig->engine[i]);
  wavesim_error ignored;
  const ws_energy_entry entry = ws_trial_energy(rig, trial);
  ws_energy_enter(&rig->books, &rig->scales, &entry, &ignored);
  rig->totals = trial->totals;
  rig->survey = trial->report[0].head;
  rig->step = run->summary->steps_done = trial->end_step;
  rig->is_vouched = trial->vouch;
  run->summary->windows++;
  ws_pace_note(run, trial);
  return WAVESIM_OK;
}
