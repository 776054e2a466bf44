#include "sim/sentinels.h"

#include <inttypes.h>

#include "kernels/range.h"

static wavesim_status check_progress(ws_run *run, ws_trial *trial, WS_UNUSED wavesim_error *error) {
  for (int i = 0; i < run->rig.engines; i++) {
    const ws_check_pair *pair = &trial->report[i].pair[WS_PAIR_PROGRESS];
    if (pair->found == pair->expected) continue;
    const uint64_t tiles = pair->expected / (uint64_t)(trial->end_step - trial->first_step);
    if (pair->found < pair->expected) {
      trial->alarm.step = trial->first_step + (int64_t)(pair->found / tiles) + 1;
    }
    WS_RAISE(&trial->alarm, WAVESIM_PROGRESS,
             "the kernels did %" PRIu64 " of %" PRIu64 " tile steps", pair->found, pair->expected);
  }
  return WAVESIM_OK;
}

static wavesim_status check_finite(ws_run *run, ws_trial *trial, WS_UNUSED wavesim_error *error) {
  const ws_state_stats *head = &trial->report[0].head;
  if (head->bad_field < 0) return WAVESIM_OK;
  trial->alarm = (ws_alarm){.place = ws_place_of(run, head->bad_node)};
  WS_RAISE(&trial->alarm, WAVESIM_FINITE, "the field %s holds a NaN or an Inf",
           ws_field_of(&run->rig.setup.model.problem, head->bad_field).name);
  return WAVESIM_OK;
}

static wavesim_status check_seal(ws_run *run, ws_trial *trial, WS_UNUSED wavesim_error *error) {
  for (int i = 0; i < run->rig.engines; i++) {
    ws_seal_tallies(trial->report[i].pair, WS_PAIR_STATE, WS_PAIRS - 1, &trial->alarm);
  }
  return WAVESIM_OK;
}

static wavesim_status check_twin(WS_UNUSED ws_run *run, ws_trial *trial,
                                 WS_UNUSED wavesim_error *error) {
  const ws_report *first = &trial->report[0], *second = &trial->report[1];
  if (first->head.checksum != second->head.checksum) {
    WS_RAISE(&trial->alarm, WAVESIM_TWIN, "the two copies of the run reached different states");
  } else if (first->pair[WS_PAIR_TRACES].expected != second->pair[WS_PAIR_TRACES].expected) {
    WS_RAISE(&trial->alarm, WAVESIM_TWIN, "the two copies of the run gave different traces");
  }
  return WAVESIM_OK;
}

static wavesim_status check_energy(ws_run *run, ws_trial *trial, WS_UNUSED wavesim_error *error) {
  const ws_energy_entry entry = ws_trial_energy(&run->rig, trial);
  ws_energy_books books = run->rig.books;
  ws_alarm alarm = {.sentinel = WAVESIM_ENERGY, .place = trial->totals.peak_place};
  if (!ws_energy_enter(&books, &run->rig.scales, &entry, &alarm.why)) {
    trial->alarm = alarm;
  }
  return WAVESIM_OK;
}

static wavesim_status check_reference(ws_run *run, ws_trial *trial, wavesim_error *error) {
  return trial->vouch ? WS_IN_RANGE("reference", ws_patches_check(run, trial, error)) : WAVESIM_OK;
}

const ws_sentinel ws_sentinels[] = {
    {WAVESIM_PROGRESS, "progress", check_progress, .catches = "kernels that did nothing"},
    {WAVESIM_FINITE, "finite", check_finite, .model_can_trip = true, .catches = "NaN and Inf"},
    {WAVESIM_SEAL, "seal", check_seal, .catches = "changed bits in stored data"},
    {WAVESIM_TWIN, "twin", check_twin,
     .catches = "a one-off wrong result inside a pass, unless it breaks the energy's bounds"},
    {WAVESIM_ENERGY, "energy", check_energy, .model_can_trip = true,
     .catches = "an unstable model"},
    {WAVESIM_REFERENCE, "reference", check_reference,
     .catches = "a kernel that is wrong every time",
     .misses = "a kernel that is wrong every time, but only where the reference did not look"},
    {0},
};

const ws_sentinel *ws_sentinel_of(wavesim_sentinel id) {
  const ws_sentinel *sentinel = ws_sentinels;
  while (sentinel->id && sentinel->id != id) sentinel++;
  return sentinel;
}

wavesim_status ws_sentinels_check(ws_run *run, ws_trial *trial, wavesim_error *error) {
  for (const ws_sentinel *each = ws_sentinels; each->id && !trial->alarm.sentinel; each++) {
    if (ws_in_force(run, each->id)) WS_TRY(each->check(run, trial, error));
  }
  return ws_alarm_agree(run->comm, &trial->alarm, error);
}
