// From the command line of `run` or `restart` to the library's calls.
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "sim/cli/worker.h"

wavesim_status ws_board_take_orders(ws_board *board, const ws_call *call, wavesim_error *error) {
  snprintf(board->post.backend, sizeof board->post.backend, "%s",
           ws_given_text(call, "backend", "auto"));
  board->post.device = (int)WS_MIN(ws_given_whole(call, "device", 0), INT_MAX);
  if (ws_given(call, "max-seconds")) {
    board->deadline = ws_seconds() + ws_given_number(call, "max-seconds", 0);
  }
  if (ws_given_whole(call, "stop-after", -1) == 0) board->stop = true;
  for (const char *text; (text = ws_given_each(call, "inject", board->fault_count));) {
    if (board->fault_count == WS_MAX_DAMAGES) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT, "at most %d faults can be injected", WS_MAX_DAMAGES);
    }
    WS_TRY(wavesim_parse_fault(text, &board->faults[board->fault_count++], error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_describe(const ws_call *call, wavesim **simulation, wavesim_error *error) {
  const bool restart = strcmp(call->command->name, "restart") == 0;
  WS_TRY((restart ? wavesim_from_checkpoint : wavesim_from_file)(call->operands[0], simulation,
                                                                 error));
  for (int i = 0; ws_given_each(call, "set", i); i++) {
    WS_TRY(wavesim_set(*simulation, ws_given_each(call, "set", i), error));
  }
  return WAVESIM_OK;
}

wavesim_options ws_board_options(ws_board *board, const ws_call *call) {
  return (wavesim_options){
      .backend = board->post.backend,
      .device = board->post.device,
      .threads = (int)WS_MIN(ws_given_whole(call, "threads", 0), INT_MAX),
      .batch_shots = (int)WS_MIN(ws_given_whole(call, "batch", 0), INT_MAX),
      .stop_after = ws_given_whole(call, "stop-after", 0),
      .sentinels_off = ws_given(call, "no-sentinels") ? WAVESIM_ALL_SENTINELS : 0,
      .no_stability_check = ws_given(call, "no-stability-check"),
      .output = ws_given_text(call, "output", NULL),
      .force = ws_given(call, "force") || board->replace,
      .resume = ws_given(call, "resume"),
      .faults = board->faults,
      .fault_count = board->fault_count,
  };
}

bool ws_board_wants_stop(const ws_board *board, const wavesim_summary *summary) {
  // However little time it is given, a run takes a window, so that a chain of jobs gets on.
  const bool late = board->deadline > 0 && ws_seconds() >= board->deadline && summary->windows > 0;
  return board->stop || late;
}

void ws_board_note_wait(ws_board *board, int64_t step, double seconds) {
  board->wait_step = step;
  board->wait_seconds = seconds;
  board->beats++;
}

wavesim_event ws_board_loss(const ws_board *board, const wavesim_error *loss) {
  const int64_t verified = board->summary.steps_done;
  wavesim_event event = {.sentinel = "supervisor",
                         .verdict = "device",
                         .verified_step = verified,
                         .step = WS_MAX(board->wait_step, verified),
                         .first_shot = board->summary.batch_first,
                         .shots = board->summary.batch_shots,
                         .shot = board->summary.batch_shots == 1 ? board->summary.batch_first : -1};
  snprintf(event.host, sizeof event.host, "%s", ws_comm_single().self.host);
  snprintf(event.detail, sizeof event.detail, "%.255s", loss->message);
  return event;
}
