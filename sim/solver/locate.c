#include "sim/solver/locate.h"

#include <stdlib.h>
#include <string.h>

void ws_failed_output_keep(ws_engines *engines, ws_output *output, ws_failed_output *kept) {
  STAILQ_INIT(&kept->output);
  STAILQ_CONCAT(&kept->output, &output->attempted);
  kept->exchanges = engines->exchange.log;
  engines->exchange.log = (ws_exchange_log){0};
}

void ws_failed_output_release(ws_failed_output *kept) {
  ws_held_release(&kept->output);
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

// The index of the first number in which two segments' traces differ, or -1.
static int64_t first_wrong_number(const ws_problem *problem, const ws_held *wrong,
                                  const ws_held *clean) {
  const size_t size = problem->precision;
  const char *ours = wrong->traces, *theirs = clean->traces;
  for (int64_t i = 0; i < clean->verified.samples * problem->receivers.taps.rows; i++) {
    if (memcmp(ours + i * size, theirs + i * size, size) != 0) return i;
  }
  return -1;
}

// Both attempts have the same segments.
static difference first_wrong_sample(const ws_engines *engines, const ws_held *wrong,
                                     const ws_held *clean, int64_t end_step) {
  const ws_problem *problem = &engines->model->problem;
  const ws_taps *taps = &problem->receivers.taps;
  for (; clean; wrong = STAILQ_NEXT(wrong, link), clean = STAILQ_NEXT(clean, link)) {
    const int64_t i = first_wrong_number(problem, wrong, clean);
    if (i < 0) continue;
    const int64_t step = (clean->verified.first_sample + i / taps->rows) * problem->receivers.every;
    const int64_t receiver = i % taps->rows;
    if (step == end_step || taps->first[receiver] == taps->first[receiver + 1]) break;
    return (difference){
        step, ws_location_of(problem, engines->comm, ws_receiver_node(problem, receiver))};
  }
  return (difference){.time = INT64_MAX};
}

wavesim_status ws_locate_fault(const ws_engines *engines, const ws_failed_output *kept,
                               const ws_output *output, const ws_attempt *clean, ws_attempt *failed,
                               wavesim_error *error) {
  ws_alarm *alarm = &failed->alarm;
  if (alarm->step > 0) return WAVESIM_OK;
  difference exchange = first_wrong_exchange(engines, kept, clean, failed);
  difference sample = first_wrong_sample(engines, STAILQ_FIRST(&kept->output),
                                         STAILQ_FIRST(&output->attempted), clean->end_step);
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
