// Invariants:
//  1. The engines' base is the last verified state, and no window changes it.
//  2. Only verified windows reach the sink, which has caught up with the base by the time that the
//     next window is judged. Output that has broken its seal by then is not committed.
//  3. A checkpoint is of a state that the reference has checked, and whose output is committed.
//  4. So there is always a sound state to go back to: the base if it passes an audit, else the
//     newest checkpoint, else the initial state.
//  5. The model is blamed only for one step, from an audited base, which the reference has repeated
//     bit for bit on the whole grid.
//  6. Every recovery commits a step, ends the run, or is one of a bounded number of reloads.
//  7. An alarm on one rank is an alarm on all, and they take each of these steps together.
//
// A forced run breaks the first of these, so there every alarm is a reload.
//
//   alarm -> AUDIT --damaged--> transient: reload (too often in a row: device)
//              | sound
//            REPLAY --clean--> transient: commit, and check more often for a while
//              |      --the same bits, and only a screen objects--> no fault: commit
//              | fails
//            BISECT --every piece is clean--> the same failure twice: device
//              |                              (approximate sentinel, same bits: no fault)
//              | one step fails
//            REFERENCE --differs, or the sentinel can only blame the machine--> device
//              | agrees
//            model
#include "sim/solver/recovery.h"

#include <inttypes.h>
#include <stdio.h>

#include "sim/solver/locate.h"
#include "sim/solver/reference_check.h"
#include "sim/solver/window.h"

enum { MAX_RELOADS = 4 };

// An alarm about the steps after `verified_step`, up to `end_step`. Those of a lead-in count as 0.
static wavesim_event event_of(const ws_comm *comm, ws_batch batch, int64_t verified_step,
                              int64_t end_step, const ws_alarm *alarm) {
  const ws_fault_location *at = &alarm->location;
  const bool knows_shot = batch.count == 1 || (batch.count > 1 && at->has_cell);
  wavesim_event event = {.verified_step = WS_MAX(verified_step, 0),
                         .step = alarm->step > 0 ? alarm->step : WS_MAX(end_step, 0),
                         .has_cell = at->has_cell,
                         .x = at->x,
                         .y = at->y,
                         .rank = at->rank,
                         .first_shot = batch.first,
                         .shots = batch.count,
                         .shot = knows_shot ? batch.first + at->shot : -1};
  snprintf(event.host, sizeof event.host, "%s", ws_comm_member(comm, at->rank)->host);
  snprintf(event.sentinel, sizeof event.sentinel, "%s", ws_sentinel_of(alarm->sentinel)->name);
  snprintf(event.detail, sizeof event.detail, "%.255s", alarm->why.message);
  return event;
}

static wavesim_event event_of_attempt(const ws_stepper *stepper, const ws_attempt *attempt) {
  const ws_model *model = stepper->engines.model;
  wavesim_event event = event_of(stepper->engines.comm, model->batch, attempt->first_step,
                                 attempt->end_step, &attempt->alarm);
  if (event.has_cell) event.x += ws_model_first_column(model, attempt->alarm.location.shot);
  return event;
}

static void report(ws_stepper *stepper, wavesim_event event, const char *verdict,
                   const char *action) {
  const ws_observer *observer = &stepper->options.observer;
  snprintf(event.verdict, sizeof event.verdict, "%s", verdict);
  snprintf(event.action, sizeof event.action, "%s", action);
  stepper->summary.rollbacks++;
  ws_schedule_note_alarm(&stepper->schedule);
  if (observer->on_event && ws_comm_is_root(stepper->engines.comm)) {
    observer->on_event(observer->context, &event);
  }
}

// Only the rank at fault reports the failure, so that the message names it.
static wavesim_status blame_device(ws_stepper *stepper, wavesim_event event, wavesim_error *error) {
  ws_comm *comm = stepper->engines.comm;
  report(stepper, event, "device", "stop");
  WS_TRY(ws_comm_agree(comm, WAVESIM_OK, error));  // rank 0 has reported the event
  ws_explain(error, "the %s backend keeps failing at step %" PRId64 ": %s",
             stepper->summary.backend, event.step, event.detail);
  return ws_comm_agree(comm, event.rank == comm->self.rank ? WS_DEVICE_FAILED : WAVESIM_OK, error);
}

static wavesim_error likely_cause(const ws_model *model, const ws_alarm *alarm) {
  wavesim_error cause;
  if (model->dt > model->dt_limit) {
    ws_explain(&cause, "dt = %g s is past the stability limit of %g s", model->dt, model->dt_limit);
  } else if (alarm->sentinel == WAVESIM_FINITE) {
    ws_explain(&cause, "the amplitudes overflow the precision; scale them down or use float64");
  } else if (model->lossless) {
    ws_explain(&cause, "dt is at the very limit, or rounding has built up; try less, or float64");
  } else {
    ws_explain(&cause,
               "an absorbing side, a wall or the attenuation is unstable; try a smaller dt");
  }
  return cause;
}

static wavesim_status blame_model(ws_stepper *stepper, const ws_attempt *culprit,
                                  wavesim_error *error) {
  const wavesim_event event = event_of_attempt(stepper, culprit);
  report(stepper, event, "model", "stop");
  wavesim_error kept = {""};  // a recording is of no use unless it is complete
  if (stepper->is_leading_in) {
    ws_explain(&kept, ". There is no result yet");
  } else if (!stepper->options.records) {
    ws_explain(&kept, ". The result is kept up to step %" PRId64, event.verified_step);
  }
  return WS_FAIL(error, WAVESIM_UNSTABLE,
                 "the model is unstable: at step %" PRId64
                 ", cell (%d, %d), %s, and the reference agrees. Likely cause: %s%s",
                 event.step, event.x, event.y, event.detail,
                 likely_cause(stepper->engines.model, &culprit->alarm).message, kept.message);
}

wavesim_status ws_report_damage(ws_stepper *stepper, ws_reloads *reloads, const ws_alarm *damage,
                                wavesim_error *error) {
  const wavesim_event event =
      event_of(stepper->engines.comm, reloads->batch, reloads->restart_step, damage->step, damage);
  if (damage->step > reloads->furthest_step) {
    reloads->furthest_step = damage->step;
    reloads->count = 0;
  }
  if (++reloads->count > MAX_RELOADS) return blame_device(stepper, event, error);
  report(stepper, event, "transient", "reload");
  return WS_FAIL(error, WS_RELOAD, "%s", damage->why.message);
}

// Some constants are indices, so kernels that ran with damaged ones may have written anywhere. If a
// supervisor can replace this process, that is safer than a reload.
static wavesim_status give_up_if_constants_changed(ws_stepper *stepper, const ws_attempt *failed,
                                                   wavesim_error *error) {
  ws_attempt suspect = {.first_step = failed->first_step, .end_step = failed->end_step};
  for (int i = 0; i < stepper->engines.count; i++) {
    const ws_check_pair *constants = &failed->report[i].pair[WS_PAIR_CONSTANTS];
    if (constants->found == constants->expected) continue;
    WS_RAISE(&suspect.alarm, WAVESIM_SEAL, "the medium or another constant table changed");
  }
  WS_TRY(ws_alarm_agree(stepper->engines.comm, &suspect.alarm, error));
  if (!suspect.alarm.sentinel) return WAVESIM_OK;
  report(stepper, event_of_attempt(stepper, &suspect), "transient", "stop");
  return WS_FAIL(error, WS_DEVICE_FAILED, "%s", suspect.alarm.why.message);
}

static wavesim_status audit(ws_stepper *stepper, const ws_attempt *failed, wavesim_error *error) {
  if (stepper->options.supervised && ws_stepper_is_sealed(stepper)) {
    WS_TRY(give_up_if_constants_changed(stepper, failed, error));
  }
  return ws_stepper_audit(stepper, WS_AUDIT_ALL, failed->end_step, error);
}

// Takes the whole of `failed` again, without committing it. If that is clean, also narrows the
// alarm of `failed`.
static wavesim_status replay(ws_stepper *stepper, ws_attempt *failed, ws_attempt *again,
                             wavesim_error *error) {
  *again = (ws_attempt){failed->plan, failed->first_step, failed->end_step, .is_replay = true,
                        .suspect = failed->alarm.location};
  ws_failed_output kept;
  ws_failed_output_keep(&stepper->engines, &stepper->output, &kept);
  wavesim_status status = ws_attempt_window(stepper, again, error);
  if (status == WAVESIM_OK && !again->alarm.sentinel) {
    status = ws_locate_fault(&stepper->engines, &kept, &stepper->output, again, failed, error);
  }
  ws_failed_output_release(&kept);
  return status;
}

// Goes on until `culprit` is one step, still in the engines, or all its pieces have been committed.
static wavesim_status bisect(ws_stepper *stepper, ws_attempt *culprit, wavesim_error *error) {
  while (stepper->step < culprit->end_step && ws_attempt_steps(culprit) > 1) {
    ws_attempt piece;
    const int64_t half = ws_divide_up(culprit->end_step - stepper->step, 2);
    WS_TRY(ws_stepper_plan(stepper, half, &piece, error));
    piece.is_replay = true;
    WS_TRY(ws_attempt_window(stepper, &piece, error));
    if (piece.alarm.sentinel) {
      *culprit = piece;
    } else {
      ws_stepper_commit(stepper, &piece);
    }
  }
  return WAVESIM_OK;
}

static wavesim_status judge_step(ws_stepper *stepper, ws_attempt *culprit, wavesim_error *error) {
  ws_alarm mismatch = {0};
  const bool model_can_trip = ws_sentinel_of(culprit->alarm.sentinel)->model_can_trip;
  if (model_can_trip) WS_TRY(ws_check_whole_grid(&stepper->engines, culprit, &mismatch, error));
  WS_TRY(ws_alarm_agree(stepper->engines.comm, &mismatch, error));
  WS_TRY(audit(stepper, culprit, error));
  if (model_can_trip && !mismatch.sentinel) return blame_model(stepper, culprit, error);
  if (mismatch.sentinel && mismatch.location.rank != culprit->alarm.location.rank) {
    culprit->alarm.location = mismatch.location;
  }
  return blame_device(stepper, event_of_attempt(stepper, culprit), error);
}

static bool is_same_failure(const ws_attempt *first, const ws_attempt *second) {
  return first->alarm.sentinel == second->alarm.sentinel &&
         first->totals.checksum == second->totals.checksum &&
         first->totals.traces_seal == second->totals.traces_seal &&
         first->totals.snapshots_seal == second->totals.snapshots_seal &&
         first->report[0].frames_seal == second->report[0].frames_seal;
}

wavesim_status ws_recover(ws_stepper *stepper, ws_attempt *failed, wavesim_error *error) {
  if (ws_stepper_is_forced(stepper)) {
    stepper->damage = failed->alarm;
    return ws_alarm_reload(stepper->engines.comm, failed->end_step, &stepper->damage, error);
  }
  WS_TRY(audit(stepper, failed, error));
  ws_attempt culprit;
  WS_TRY(replay(stepper, failed, &culprit, error));
  const bool repeats = is_same_failure(failed, &culprit);
  const bool is_cleared = repeats && ws_sentinel_of(failed->alarm.sentinel)->only_screens;
  if (is_cleared || !culprit.alarm.sentinel) ws_stepper_commit(stepper, &culprit);
  WS_TRY(bisect(stepper, &culprit, error));
  if (stepper->step < culprit.end_step) return judge_step(stepper, &culprit, error);

  if (!repeats) {
    report(stepper, event_of_attempt(stepper, failed), "transient", "rollback");
    return WAVESIM_OK;
  }
  const bool was_false_alarm = ws_sentinel_of(culprit.alarm.sentinel)->is_approximate &&
                               culprit.totals.checksum == stepper->totals.checksum;
  if (!was_false_alarm) return blame_device(stepper, event_of_attempt(stepper, &culprit), error);
  stepper->tally.false_alarms++;
  return WAVESIM_OK;
}
