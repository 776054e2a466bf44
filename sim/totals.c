// From what each rank has seen of its slab to what all know of the whole grid.
#include "sim/sentinels.h"

ws_place ws_place_of(const ws_run *run, ws_node node) {
  const ws_problem *problem = &run->rig.setup.model.problem;
  const int top = ws_is_slab(problem) ? problem->whole.pml[0] : problem->axis[1].pml[0];
  return (ws_place){.has_rank = true,
                    .has_cell = true,
                    .x = node.x - problem->axis[0].pml[0],
                    .y = ws_whole_row(problem, node.y) - top,
                    .shot = node.shot,
                    .rank = run->comm->self.rank};
}

static void add_totals(void *value, const void *other, WS_UNUSED size_t bytes) {
  ws_totals *sum = value;
  const ws_totals *part = other;
  sum->checksum += part->checksum;
  sum->traces_seal += part->traces_seal;
  sum->is_finite &= part->is_finite;
  sum->energy += part->energy;
  sum->work += part->work;
  sum->seconds = WS_MAX(sum->seconds, part->seconds);
  sum->unsaved_seconds = WS_MAX(sum->unsaved_seconds, part->unsaved_seconds);
  if (part->peak > sum->peak) {
    sum->peak = part->peak;
    sum->peak_place = part->peak_place;
  }
}

wavesim_status ws_totals_add(ws_run *run, const ws_report *report, double seconds,
                             ws_totals *totals, wavesim_error *error) {
  const ws_state_stats *head = &report->head;
  *totals = (ws_totals){.checksum = head->checksum,
                        .traces_seal = report->pair[WS_PAIR_TRACES].expected,
                        .is_finite = head->bad_field < 0,
                        .peak = head->peak,
                        .peak_place = ws_place_of(run, head->peak_node),
                        .energy = head->energy,
                        .work = report->work,
                        .seconds = seconds,
                        .unsaved_seconds = ws_seconds() - run->rig.saved_at};
  return ws_comm_allreduce(run->comm, totals, sizeof *totals, add_totals, error);
}

// The sentinels' order holds across ranks as it does within one.
static void keep_first_alarm(void *value, const void *other, WS_UNUSED size_t bytes) {
  ws_alarm *ours = value;
  const ws_alarm *theirs = other;
  if (ws_sentinel_of(theirs->sentinel) < ws_sentinel_of(ours->sentinel)) *ours = *theirs;
}

wavesim_status ws_alarm_agree(ws_comm *comm, ws_alarm *alarm, wavesim_error *error) {
  if (alarm->sentinel && !alarm->place.has_rank) {
    alarm->place = (ws_place){.has_rank = true, .rank = comm->self.rank};
  }
  return ws_comm_allreduce(comm, alarm, sizeof *alarm, keep_first_alarm, error);
}
