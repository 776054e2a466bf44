#include "sim/solver/locate.h"

#include <stdlib.h>
#include <string.h>

wavesim_status ws_failed_output_keep(ws_engines *engines, const ws_attempt *failed,
                                     ws_failed_output *kept, wavesim_error *error) {
  const ws_report *report = &failed->report[0];
  const size_t bytes = ws_trace_bytes(&engines->model->problem, report->samples);
  kept->traces = malloc(bytes + 1);
  if (!kept->traces) return WS_OUT_OF_MEMORY(error);
  if (bytes > 0) memcpy(kept->traces, report->traces, bytes);
  kept->exchanges = engines->exchange.log;
  engines->exchange.log = (ws_exchange_log){0};
  return WAVESIM_OK;
}

void ws_failed_output_release(ws_failed_output *kept) {
  free(kept->traces);
  free(kept->exchanges.checksums);
}

typedef struct {
  int64_t time;  // in any unit; INT64_MAX if this rank has found no difference
  ws_fault_location location;
} difference;

static void keep_earliest(void *value, const void *other, WS_UNUSED size_t bytes) {
  difference *ours = value;
  const difference *theirs = other;
  if (theirs->time < ours->time) *ours = *theirs;
}

// The first exchange in which this rank sent other rows; or else the window's end, if its state
// differs there.
static difference first_wrong_exchange(const ws_engines *engines, const ws_failed_output *kept,
                                       const ws_attempt *clean, const ws_attempt *failed) {
  const int64_t same = ws_exchange_common_prefix(&kept->exchanges, &engines->exchange.log);
  bool differs = same < kept->exchanges.count;
  for (int i = 0; i < engines->count; i++) {
    differs |= failed->report[i].head.checksum != clean->report[i].head.checksum;
  }
  return (difference){differs ? same : INT64_MAX,
                      {.has_rank = true, .rank = engines->comm->self.rank}};
}

static difference first_wrong_sample(const ws_engines *engines, const char *wrong,
                                     const ws_report *clean) {
  const ws_problem *problem = &engines->model->problem;
  const ws_taps *taps = &problem->receivers.taps;
  const size_t size = problem->precision;
  for (int64_t i = 0; i < clean->samples * taps->rows; i++) {
    if (memcmp(wrong + i * size, (const char *)clean->traces + i * size, size) == 0) continue;
    const int64_t step = (clean->first_sample + i / taps->rows) * problem->receivers.every;
    const int64_t *first = &taps->first[i % taps->rows];
    if (step == clean->end_step || first[0] == first[1]) break;
    const ws_node node = problem->receivers.nodes.at[taps->taps[(first[0] + first[1]) / 2].index];
    return (difference){step, ws_location_of(problem, engines->comm, node)};
  }
  return (difference){.time = INT64_MAX};
}

wavesim_status ws_locate_fault(const ws_engines *engines, const ws_failed_output *kept,
                               const ws_attempt *clean, ws_attempt *failed, wavesim_error *error) {
  ws_alarm *alarm = &failed->alarm;
  if (alarm->step > 0) return WAVESIM_OK;
  difference exchange = first_wrong_exchange(engines, kept, clean, failed);
  difference sample = first_wrong_sample(engines, kept->traces, &clean->report[0]);
  WS_TRY(ws_comm_allreduce(engines->comm, &exchange, sizeof exchange, keep_earliest, error));
  WS_TRY(ws_comm_allreduce(engines->comm, &sample, sizeof sample, keep_earliest, error));

  // A seal breaks only on the rank that holds the changed bit, so its alarm has the right rank.
  const bool has_spread = alarm->sentinel != WAVESIM_SEAL && exchange.time < INT64_MAX;
  const int rank = has_spread ? exchange.location.rank : alarm->location.rank;
  if (alarm->location.rank != rank) alarm->location = exchange.location;
  if (sample.time == INT64_MAX) return WAVESIM_OK;
  alarm->step = sample.time;
  if (sample.location.rank == rank) alarm->location = sample.location;
  return WAVESIM_OK;
}
