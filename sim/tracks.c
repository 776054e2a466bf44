// A transient fault cannot be bisected, and by a long window's end it has spread everywhere. Where
// the window first parts from a clean replay tells more.
#include "sim/run.h"

static size_t trace_bytes(const ws_problem *problem, const ws_report *report) {
  return (size_t)(report->samples * problem->receivers.taps.rows) * problem->precision;
}

wavesim_status ws_tracks_keep(ws_run *run, const ws_trial *failed, ws_tracks *tracks,
                              wavesim_error *error) {
  const size_t bytes = trace_bytes(&run->rig.setup.model.problem, &failed->report[0]);
  tracks->traces = malloc(bytes + 1);
  if (!tracks->traces) return WS_OUT_OF_MEMORY(error);
  if (bytes > 0) memcpy(tracks->traces, failed->report[0].traces, bytes);
  tracks->halos = run->rig.halo.log;
  run->rig.halo.log = (ws_halo_log){0};
  return WAVESIM_OK;
}

void ws_tracks_release(ws_tracks *tracks) {
  free(tracks->traces);
  free(tracks->halos.digests);
}

typedef struct {
  int64_t time;  // in any unit; INT64_MAX if this rank has no such clue
  ws_place place;
} clue;

static void keep_earliest(void *value, const void *other, WS_UNUSED size_t bytes) {
  if (((const clue *)other)->time < ((clue *)value)->time) *(clue *)value = *(const clue *)other;
}

// The first exchange in which this rank sent something else, or else the window's end.
static clue first_wrong_halo(const ws_run *run, const ws_tracks *tracks, const ws_trial *clean,
                             const ws_trial *failed) {
  const int64_t same = ws_halo_logs_agree(&tracks->halos, &run->rig.halo.log);
  bool differs = same < tracks->halos.count;
  for (int i = 0; i < run->rig.engines; i++) {
    differs |= failed->report[i].head.checksum != clean->report[i].head.checksum;
  }
  return (clue){differs ? same : INT64_MAX, {.has_rank = true, .rank = run->comm->self.rank}};
}

static clue first_wrong_sample(const ws_run *run, const char *wrong, const ws_report *clean) {
  const ws_problem *problem = &run->rig.setup.model.problem;
  const ws_taps *taps = &problem->receivers.taps;
  const size_t size = problem->precision;
  for (int64_t i = 0; i < clean->samples * taps->rows; i++) {
    if (memcmp(wrong + i * size, (const char *)clean->traces + i * size, size) == 0) continue;
    const int64_t step = (clean->first_sample + i / taps->rows) * problem->receivers.every;
    const int64_t *first = &taps->first[i % taps->rows];
    if (step == clean->end_step || first[0] == first[1]) break;
    const ws_node node = problem->receivers.nodes.at[taps->taps[(first[0] + first[1]) / 2].index];
    return (clue){step, ws_place_of(run, node)};
  }
  return (clue){.time = INT64_MAX};
}

wavesim_status ws_tracks_follow(ws_run *run, const ws_tracks *tracks, const ws_trial *clean,
                                ws_trial *failed, wavesim_error *error) {
  ws_alarm *alarm = &failed->alarm;
  if (alarm->step > 0) return WAVESIM_OK;
  clue halo = first_wrong_halo(run, tracks, clean, failed);
  clue sample = first_wrong_sample(run, tracks->traces, &clean->report[0]);
  WS_TRY(ws_comm_allreduce(run->comm, &halo, sizeof halo, keep_earliest, error));
  WS_TRY(ws_comm_allreduce(run->comm, &sample, sizeof sample, keep_earliest, error));

  // A seal breaks only on the rank that holds the changed bit.
  const bool spreads = alarm->sentinel != WAVESIM_SEAL && halo.time < INT64_MAX;
  const int rank = spreads ? halo.place.rank : alarm->place.rank;
  if (alarm->place.rank != rank) alarm->place = halo.place;
  if (sample.time == INT64_MAX) return WAVESIM_OK;
  alarm->step = sample.time;
  if (sample.place.rank == rank) alarm->place = sample.place;
  return WAVESIM_OK;
}
