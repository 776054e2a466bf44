#include "sim/solver/alarm.h"

ws_fault_location ws_location_of(const ws_problem *problem, const ws_comm *comm, ws_node node) {
  return (ws_fault_location){.has_rank = true,
                             .has_cell = true,
                             .rank = comm->self.rank,
                             .x = node.x - problem->axis[0].pml[0],
                             .y = ws_whole_row(problem, node.y) - ws_whole_of(problem).pml[0],
                             .shot = node.shot};
}

ws_node ws_node_at(const ws_problem *problem, ws_fault_location location) {
  const int own_row = location.y + ws_whole_of(problem).pml[0] - problem->whole.first;
  return (ws_node){location.x + problem->axis[0].pml[0], own_row + problem->axis[1].ghost[0],
                   location.shot};
}

static void keep_first(void *value, const void *other, WS_UNUSED size_t bytes) {
  ws_alarm *ours = value;
  const ws_alarm *theirs = other;
  if (theirs->sentinel && (!ours->sentinel || theirs->priority < ours->priority)) *ours = *theirs;
}

wavesim_status ws_alarm_agree(ws_comm *comm, ws_alarm *alarm, wavesim_error *error) {
  if (alarm->sentinel && !alarm->location.has_rank) {
    alarm->location = (ws_fault_location){.has_rank = true, .rank = comm->self.rank};
  }
  return ws_comm_allreduce(comm, alarm, sizeof *alarm, keep_first, error);
}

wavesim_status ws_alarm_reload(ws_comm *comm, int64_t step, ws_alarm *damage,
                               wavesim_error *error) {
  WS_TRY(ws_alarm_agree(comm, damage, error));
  if (!damage->sentinel) return WAVESIM_OK;
  damage->step = step;
  return WS_FAIL(error, WS_RELOAD, "%s", damage->why.message);
}
