// What happens when a sentinel fires: whose fault it was, and how the run goes on.
//
// Invariants:
//  1. The engines' base is the last verified state, and no window changes it.
//  2. Only verified windows are written, and the result has caught up with the base by the time
//     that the next window is judged. A buffer that has broken its seal by then is erased.
//  3. A checkpoint is of a state that the reference vouched for, and is published only after its
//     buffers have matched their seals and the result up to it is on the disk.
//  4. So there is always somewhere sound to go back to: the base if it passes an audit, else the
//     newest checkpoint, else the config.
//  5. The model is blamed only for one step, from an audited base, which the reference has repeated
//     bit for bit on the whole grid.
//  6. Every recovery commits a step, ends the run, or is one of a bounded row of rebuilds.
//  7. An alarm on one rank is every rank's, and they take each of these turns together.
//
//   alarm -> AUDIT --damaged--> transient: rebuild from a checkpoint (too often in a row: device)
//              | sound
//            REPLAY --clean--> transient: commit, and check more often for a while
//              | fails
//            NARROW --every piece is clean--> the same failure twice: device
//              |                              but energy, with the same bits: no fault at all
//              | one step fails
//            REFERENCE --differs, or the sentinel can only blame the machine--> device
//              | agrees
//            model
#include <inttypes.h>
#include <stdio.h>

#include "sim/sentinels.h"

enum { MAX_REBUILDS = 4, CAUTIOUS_WINDOWS = 8 };

static wavesim_event report(ws_run *run, const ws_trial *trial, const char *verdict,
                            const char *action) {
  const ws_alarm *alarm = &trial->alarm;
  const ws_place *place = &alarm->place;
  const ws_batch batch = run->rig.setup.description.batch;
  const bool knows_shot = batch.count == 1 || (batch.count > 1 && place->has_cell);
  wavesim_event event = {.verified_step = trial->first_step,
                         .step = alarm->step > 0 ? alarm->step : trial->end_step,
                         .has_cell = place->has_cell,
                         .x = place->x,
                         .y = place->y,
                         .rank = place->rank,
                         .first_shot = batch.first,
                         .shots = batch.count,
                         .shot = knows_shot ? batch.first + place->shot : -1};
  snprintf(event.host, sizeof event.host, "%s", ws_comm_member(run->comm, place->rank)->host);
  snprintf(event.sentinel, sizeof event.sentinel, "%s", ws_sentinel_of(alarm->sentinel)->name);
  snprintf(event.verdict, sizeof event.verdict, "%s", verdict);
  snprintf(event.action, sizeof event.action, "%s", action);
  snprintf(event.detail, sizeof event.detail, "%.255s", alarm->why.message);
  run->summary->rollbacks++;
  run->pace.cautious_windows = CAUTIOUS_WINDOWS;
  if (run->options.on_event && ws_comm_is_root(run->comm)) {
    run->options.on_event(run->options.context, &event);
  }
  return event;
}

// Ends the run with a failure that only the rank at fault brings, so that the message is its own.
static wavesim_status give_up(ws_run *run, const wavesim_event *event, wavesim_error *error) {
  WS_TRY(ws_comm_agree(run->comm, WAVESIM_OK, error));  // once the event has been told
  const bool is_at_fault = event->rank == run->comm->self.rank;
  ws_explain(error, "the %s backend keeps failing at step %" PRId64 ": %s", run->summary->backend,
             event->step, event->detail);
  return ws_on_device(run,
                      ws_comm_agree(run->comm, is_at_fault ? WAVESIM_FAULT : WAVESIM_OK, error));
}

static wavesim_status blame_device(ws_run *run, const ws_trial *trial, wavesim_error *error) {
  const wavesim_event event = report(run, trial, "device", "stop");
  const ws_rig *rig = &run->rig;
  if (rig->is_open && rig->result) WS_TRY(ws_result_rewind(rig->result, &rig->vouched, error));
  return give_up(run, &event, error);
}

static wavesim_error likely_cause(const ws_rig *rig, const ws_alarm *alarm) {
  const ws_model *model = &rig->setup.model;
  wavesim_error cause;
  if (model->dt > model->dt_limit) {
    ws_explain(&cause, "dt = %g s is past the stability limit of %g s", model->dt, model->dt_limit);
  } else if (alarm->sentinel == WAVESIM_FINITE) {
    ws_explain(&cause, "the amplitudes overflow the precision; scale them down or use float64");
  } else if (model->lossless) {
    ws_explain(&cause, "dt is at the very limit, or rounding has built up; try less, or float64");
  } else {
    ws_explain(&cause, "an absorbing side or the attenuation is unstable; try a smaller dt");
  }
  return cause;
}

static wavesim_status blame_model(ws_run *run, const ws_trial *trial, wavesim_error *error) {
  const wavesim_event event = report(run, trial, "model", "stop");
  return WS_FAIL(error, WAVESIM_UNSTABLE,
                 "the model is unstable: at step %" PRId64
                 ", cell (%d, %d), %s, and the reference "
                 "agrees. Likely cause: %s. The result is kept up to step %" PRId64,
                 event.step, event.x, event.y, event.detail,
                 likely_cause(&run->rig, &trial->alarm).message, event.verified_step);
}

wavesim_status ws_rebuild(ws_run *run, int64_t step, const ws_alarm *alarm, wavesim_error *error) {
  const ws_trial lost = {
      .first_step = WS_MAX(run->summary->checkpoint_step, 0), .end_step = step, .alarm = *alarm};
  if (run->rig.step > run->rebuilt_at) run->rebuilds = 0;
  run->rebuilt_at = WS_MAX(run->rebuilt_at, step);
  if (++run->rebuilds > MAX_REBUILDS) return blame_device(run, &lost, error);
  report(run, &lost, "transient", "reload");
  run->rebuild = true;
  return WS_FAIL(error, WAVESIM_FAULT, "%s", alarm->why.message);
}

// Some constants are indices. Kernels that ran with a wrong one may have written anywhere, so it is
// better to give up the process than to rebuild within it.
static wavesim_status distrust_process(ws_run *run, const ws_trial *failed, wavesim_error *error) {
  ws_trial tainted = {.first_step = failed->first_step, .end_step = failed->end_step};
  for (int i = 0; i < run->rig.engines && ws_in_force(run, WAVESIM_SEAL); i++) {
    ws_seal_tallies(failed->report[i].pair, WS_PAIR_CONSTANTS, WS_PAIR_CONSTANTS, &tainted.alarm);
  }
  WS_TRY(ws_alarm_agree(run->comm, &tainted.alarm, error));
  if (!tainted.alarm.sentinel) return WAVESIM_OK;
  report(run, &tainted, "transient", "stop");
  return ws_on_device(run, WS_FAIL(error, WAVESIM_FAULT, "%s", tainted.alarm.why.message));
}

// Checks all that a replay builds on, and calls for a rebuild if any of it is damaged.
static wavesim_status audit(ws_run *run, const ws_trial *failed, wavesim_error *error) {
  if (run->options.supervised) WS_TRY(distrust_process(run, failed, error));
  ws_alarm damage = {0};
  WS_TRY(ws_seal_audit(run, &damage, error));
  ws_seal_host(run, NULL, &damage);
  WS_TRY(ws_alarm_agree(run->comm, &damage, error));
  return damage.sentinel ? ws_rebuild(run, failed->end_step, &damage, error) : WAVESIM_OK;
}

// Runs `steps` from the base with the reference looking on, and commits them if they are clean.
static wavesim_status replay(ws_run *run, int64_t steps, ws_trial *trial, wavesim_error *error) {
  WS_TRY(ws_trial_advance(run, steps, trial, error));
  trial->vouch = true;
  WS_TRY(ws_sentinels_check(run, trial, error));
  return trial->alarm.sentinel ? WAVESIM_OK : ws_trial_commit(run, trial, error);
}

// Bisects until `culprit` is one step, still in the engines, or its pieces have all been committed.
static wavesim_status narrow(ws_run *run, ws_trial *culprit, wavesim_error *error) {
  while (run->rig.step < culprit->end_step && culprit->end_step - culprit->first_step > 1) {
    ws_trial piece;
    WS_TRY(replay(run, ws_divide_up(culprit->end_step - run->rig.step, 2), &piece, error));
    if (piece.alarm.sentinel) *culprit = piece;
  }
  return WAVESIM_OK;
}

static wavesim_status judge_step(ws_run *run, ws_trial *culprit, wavesim_error *error) {
  ws_alarm dissent = {0};
  const bool model_can_trip = ws_sentinel_of(culprit->alarm.sentinel)->model_can_trip;
  if (model_can_trip) WS_TRY(ws_patches_check_all(run, culprit, &dissent, error));
  WS_TRY(ws_alarm_agree(run->comm, &dissent, error));
  WS_TRY(audit(run, culprit, error));
  if (model_can_trip && !dissent.sentinel) return blame_model(run, culprit, error);
  if (dissent.sentinel && dissent.place.rank != culprit->alarm.place.rank) {
    culprit->alarm.place = dissent.place;
  }
  return blame_device(run, culprit, error);
}

static bool failed_alike(const ws_trial *first, const ws_trial *second) {
  return first->alarm.sentinel == second->alarm.sentinel &&
         first->totals.checksum == second->totals.checksum;
}

// Replays the whole of `failed`, and if that is clean narrows its alarm.
static wavesim_status replay_window(ws_run *run, ws_trial *failed, ws_trial *again,
                                    wavesim_error *error) {
  ws_tracks tracks;
  WS_TRY(ws_tracks_keep(run, failed, &tracks, error));
  wavesim_status status = replay(run, failed->end_step - failed->first_step, again, error);
  if (status == WAVESIM_OK && !again->alarm.sentinel) {
    status = ws_tracks_follow(run, &tracks, again, failed, error);
  }
  ws_tracks_release(&tracks);
  return status;
}

wavesim_status ws_recover(ws_run *run, ws_trial *failed, wavesim_error *error) {
  WS_TRY(audit(run, failed, error));
  ws_trial culprit;
  WS_TRY(replay_window(run, failed, &culprit, error));
  const bool repeats = failed_alike(failed, &culprit);
  if (culprit.alarm.sentinel) WS_TRY(narrow(run, &culprit, error));
  if (run->rig.step < culprit.end_step) return judge_step(run, &culprit, error);

  if (!repeats) {
    report(run, failed, "transient", "rollback");
    return WAVESIM_OK;
  }
  const bool window_was_right = culprit.alarm.sentinel == WAVESIM_ENERGY &&
                                culprit.totals.checksum == run->rig.totals.checksum;
  return window_was_right ? WAVESIM_OK : blame_device(run, &culprit, error);
}
