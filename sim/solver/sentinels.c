#include "sim/solver/sentinels.h"

#include <stdlib.h>

#include "sim/solver/ducts.h"

extern const ws_sentinel ws_progress_sentinel, ws_finite_sentinel, ws_seal_sentinel,
    ws_twin_sentinel, ws_energy_sentinel, ws_reference_sentinel, ws_superposition_sentinel;

// Superposition comes last, since it overwrites the state that the reference starts from.
const ws_sentinel *const ws_sentinel_table[WS_SENTINELS] = {
    &ws_progress_sentinel, &ws_finite_sentinel,    &ws_seal_sentinel,          &ws_twin_sentinel,
    &ws_energy_sentinel,   &ws_reference_sentinel, &ws_superposition_sentinel,
};

const ws_sentinel *ws_sentinel_of(wavesim_sentinel id) {
  int i = 0;
  while (ws_sentinel_table[i]->id != id) i++;
  return ws_sentinel_table[i];
}

// Loops `i` over the sentinels that are in force and have `hook`, or that flag.
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is declared here.
#define FOR_EACH(i, sentinels, hook)         \
  for (int i = 0; (i) < WS_SENTINELS; (i)++) \
    if (((sentinels)->in_force & ws_sentinel_table[i]->id) && ws_sentinel_table[i]->hook)
// NOLINTEND(bugprone-macro-parentheses)

wavesim_status ws_sentinels_allocate(ws_sentinels *sentinels, ws_sentinel_context shared,
                                     wavesim_error *error) {
  *sentinels = (ws_sentinels){0};
  for (int i = 0; i < WS_SENTINELS; i++) {
    const size_t bytes = ws_sentinel_table[i]->state_bytes;
    sentinels->context[i] = shared;
    sentinels->context[i].scales = &sentinels->scales;
    sentinels->context[i].state = bytes > 0 ? calloc(1, bytes) : NULL;
    if (bytes > 0 && !sentinels->context[i].state) return WS_OUT_OF_MEMORY(error);
  }
  return WAVESIM_OK;
}

void ws_sentinels_release(ws_sentinels *sentinels) {
  for (int i = 0; i < WS_SENTINELS; i++) free(sentinels->context[i].state);
}

wavesim_status ws_sentinels_open(ws_sentinels *sentinels, wavesim_error *error) {
  sentinels->in_force = WAVESIM_ALL_SENTINELS & ~sentinels->context[0].options->sentinels_off;
  FOR_EACH(i, sentinels, needs_scales) {
    const ws_engines *engines = sentinels->context[i].engines;
    WS_TRY(ws_model_find_scales(engines->model, &sentinels->scales, error));
    WS_TRY(ws_find_drift_in_ducts(engines->model, engines->comm, &sentinels->scales.drifts, error));
    break;
  }
  FOR_EACH(i, sentinels, open) {
    bool in_force = true;
    WS_TRY(ws_sentinel_table[i]->open(&sentinels->context[i], &in_force, error));
    if (!in_force) sentinels->in_force &= ~(unsigned)ws_sentinel_table[i]->id;
  }
  return WAVESIM_OK;
}

wavesim_status ws_sentinels_start(ws_sentinels *sentinels, const ws_sentinel_notes *notes,
                                  ws_alarm *damage, wavesim_error *error) {
  FOR_EACH(i, sentinels, start) {
    const double *saved = notes && notes->is_present[i] ? notes->value[i] : NULL;
    WS_TRY(ws_sentinel_table[i]->start(&sentinels->context[i], saved, damage, error));
  }
  return WAVESIM_OK;
}

void ws_sentinels_plan(const ws_sentinels *sentinels, int64_t step, ws_window_plan *window) {
  FOR_EACH(i, sentinels, plan) {
    ws_sentinel_table[i]->plan(&sentinels->context[i], step, window);
  }
}

wavesim_status ws_sentinels_check(ws_sentinels *sentinels, ws_attempt *attempt,
                                  wavesim_error *error) {
  ws_comm *comm = sentinels->context[0].engines->comm;
  ws_alarm *alarm = &attempt->alarm;
  FOR_EACH(i, sentinels, check) {
    if (ws_sentinel_table[i]->is_collective) WS_TRY(ws_alarm_agree(comm, alarm, error));
    if (alarm->sentinel) continue;
    alarm->priority = i;
    WS_TRY(ws_sentinel_table[i]->check(&sentinels->context[i], attempt, alarm, error));
  }
  return ws_alarm_agree(comm, alarm, error);
}

void ws_sentinels_commit(ws_sentinels *sentinels, const ws_attempt *attempt) {
  FOR_EACH(i, sentinels, commit) {
    ws_sentinel_table[i]->commit(&sentinels->context[i], attempt);
  }
}

ws_sentinel_notes ws_sentinels_save(const ws_sentinels *sentinels) {
  ws_sentinel_notes notes = {0};
  FOR_EACH(i, sentinels, save) {
    notes.is_present[i] = true;
    ws_sentinel_table[i]->save(&sentinels->context[i], notes.value[i]);
  }
  return notes;
}

wavesim_status ws_sentinels_audit(ws_sentinels *sentinels, ws_audit_scope scope, ws_alarm *damage,
                                  wavesim_error *error) {
  FOR_EACH(i, sentinels, audit) {
    WS_TRY(ws_sentinel_table[i]->audit(&sentinels->context[i], scope, damage, error));
  }
  return WAVESIM_OK;
}

double ws_sentinels_min_window_seconds(const ws_sentinels *sentinels, int64_t step) {
  double longest = 0;
  FOR_EACH(i, sentinels, min_window_seconds) {
    const double seconds = ws_sentinel_table[i]->min_window_seconds(&sentinels->context[i], step);
    longest = WS_MAX(longest, seconds);
  }
  return longest;
}
