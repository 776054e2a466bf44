#include "sim/cli/run_options.h"

#include <stdio.h>
#include <string.h>

wavesim_status ws_given_faults(const ws_call *call, wavesim_fault faults[WS_MAX_INJECTIONS],
                               int *count, wavesim_error *error) {
  for (const char *text; (text = ws_given_each(call, "inject", *count));) {
    if (*count == WS_MAX_INJECTIONS) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT, "at most %d faults can be injected",
                     WS_MAX_INJECTIONS);
    }
    WS_TRY(wavesim_parse_fault(text, &faults[(*count)++], error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_share_run_options(const ws_call *call, ws_shared_status *shared,
                                    wavesim_error *error) {
  snprintf(shared->choice.backend, sizeof shared->choice.backend, "%s",
           ws_given_text(call, "backend", "auto"));
  shared->choice.device = ws_given_int(call, "device");
  if (ws_given(call, "max-seconds")) {
    shared->deadline = ws_seconds() + ws_given_number(call, "max-seconds", 0);
  }
  if (ws_given_whole(call, "stop-after", -1) == 0) shared->stop = true;
  return ws_given_faults(call, shared->faults, &shared->fault_count, error);
}

wavesim_status ws_load_simulation(const ws_call *call, wavesim **simulation, wavesim_error *error) {
  const bool restart = strcmp(call->command->name, "restart") == 0;
  WS_TRY((restart ? wavesim_from_checkpoint : wavesim_from_file)(call->operands[0], simulation,
                                                                 error));
  for (int i = 0; ws_given_each(call, "set", i); i++) {
    WS_TRY(wavesim_set(*simulation, ws_given_each(call, "set", i), error));
  }
  return WAVESIM_OK;
}

wavesim_options ws_run_options(const ws_call *call, ws_shared_status *shared) {
  return (wavesim_options){
      .backend = shared->choice.backend,
      .device = shared->choice.device,
      .threads = ws_given_int(call, "threads"),
      .batch_shots = ws_given_int(call, "batch"),
      .stop_after = ws_given_whole(call, "stop-after", 0),
      .sentinels_off = ws_given(call, "no-sentinels") ? WAVESIM_ALL_SENTINELS : 0,
      .no_stability_check = ws_given(call, "no-stability-check"),
      .output = ws_given_text(call, "output", NULL),
      .force = ws_given(call, "force") || shared->replace,
      .resume = ws_given(call, "resume"),
      .faults = shared->faults,
      .fault_count = shared->fault_count,
  };
}
