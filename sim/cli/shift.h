// One worker, from its start to its end, as its supervisor sees it.
#pragma once

#include "sim/cli/worker.h"

typedef struct {
  char **argv;
  int memory;  // the descriptor of the board
  ws_board *board;
  double leniency;  // a factor, from 1 up, on the time after which silence means a hang
  void *context;
  void (*on_letter)(void *context, const ws_letter *letter);
  void (*on_tick)(void *context);  // about ten times a second
} ws_shift;

// Executes a worker and returns when it is gone. If it did not finish, `loss` says why: it died, or
// it hung and was killed. WAVESIM_FAULT if it cannot be started, or cannot be got rid of.
wavesim_status ws_shift_run(const ws_shift *shift, bool *hung, wavesim_error *loss,
                            wavesim_error *error);
