// The three things that are done with a window.
#include "sim/run.h"

static void announce_wait(const ws_run *run, int64_t step, double seconds) {
  if (run->options.on_wait) run->options.on_wait(run->options.context, step, seconds);
}

static void expose_model(ws_run *run, int64_t step) {
  const ws_problem *problem = &run->rig.model.problem;
  ws_inject_array(&run->injector, WS_TARGET_MEDIUM, step, problem->medium.stiffness,
                  ws_plane_bytes(problem));
  for (int i = 0; i < run->rig.inputs.count; i++) {
    const ws_array *input = &run->rig.inputs.list[i].array;
    ws_inject_array(&run->injector, WS_TARGET_INPUT, step, input->data, ws_array_bytes(input));
  }
}

static wavesim_status compute(ws_run *run, ws_trial *trial, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  ws_damages damage[2] = {0};
  ws_inject_window(&run->injector, trial->end_step, rig->engines, damage);
  expose_model(run, trial->end_step);
  for (int i = 0; i < rig->engines; i++) {
    const ws_window window = {.steps = trial->end_step - trial->first_step,
                              .checked = run->summary->sentinels != 0,
                              .damage = damage[i]};
    WS_TRY(ws_engine_start(rig->engine[i], &window, error));
  }
  for (int i = 0; i < rig->engines; i++) {
    WS_TRY(ws_engine_finish(rig->engine[i], &trial->report[i], error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_trial_advance(ws_run *run, int64_t steps, ws_trial *trial, wavesim_error *error) {
  *trial = (ws_trial){.first_step = run->rig.step, .end_step = run->rig.step + steps};
  announce_wait(run, trial->end_step, ws_pace_seconds(run, steps));
  const double start = ws_seconds();
  WS_TRY(ws_on_device(run, compute(run, trial, error)));
  trial->seconds = ws_seconds() - start;
  announce_wait(run, trial->end_step, 0);
  trial->vouch = ws_pace_wants_reference(run, trial->end_step);
  return WAVESIM_OK;
}

wavesim_status ws_trial_check(ws_run *run, ws_trial *trial, wavesim_error *error) {
  WS_TRY(ws_sentinels_check(run, trial, error));
  return trial->alarm.sentinel ? WAVESIM_OK : ws_output_window(run, trial, error);
}

wavesim_status ws_trial_commit(ws_run *run, const ws_trial *trial, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  WS_TRY(ws_result_commit(rig->result, trial->end_step, error));
  for (int i = 0; i < rig->engines; i++) ws_engine_commit(rig->engine[i]);
  wavesim_error ignored;
  ws_energy_enter(&rig->books, &rig->scales, &rig->survey, &trial->report[0], &ignored);
  rig->survey = trial->report[0].head;
  rig->step = run->summary->steps_done = trial->end_step;
  if (trial->vouch) rig->vouched = ws_result_progress_of(rig->result);
  run->summary->windows++;
  ws_pace_note(run, trial);
  return WAVESIM_OK;
}
