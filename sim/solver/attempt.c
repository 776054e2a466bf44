#include "sim/solver/attempt.h"

static void add_totals(void *value, const void *other, WS_UNUSED size_t bytes) {
  ws_totals *sum = value;
  const ws_totals *part = other;
  sum->checksum += part->checksum;
  sum->traces_seal += part->traces_seal;
  sum->snapshots_seal += part->snapshots_seal;
  sum->is_finite &= part->is_finite;
  sum->energy += part->energy;
  sum->work += part->work;
  sum->gross_work += part->gross_work;
  sum->seconds = WS_MAX(sum->seconds, part->seconds);
  sum->unsaved_seconds = WS_MAX(sum->unsaved_seconds, part->unsaved_seconds);
  if (part->peak > sum->peak) {
    sum->peak = part->peak;
    sum->peak_location = part->peak_location;
  }
}

wavesim_status ws_totals_reduce(const ws_engines *engines, const ws_report *report,
                                ws_totals *totals, wavesim_error *error) {
  const ws_state_stats *head = &report->head;
  totals->checksum = head->checksum;
  totals->traces_seal = report->pair[WS_PAIR_TRACES].expected;
  totals->snapshots_seal = report->snapshots_seal;
  totals->is_finite = head->bad_field < 0;
  totals->peak = head->peak;
  totals->peak_location = ws_location_of(&engines->model->problem, engines->comm, head->peak_node);
  totals->energy = head->energy;
  totals->work = report->work;
  totals->gross_work = report->gross_work;
  return ws_comm_allreduce(engines->comm, totals, sizeof *totals, add_totals, error);
}
