// wavesim: a 2D wave solver that checks its own work.
#ifndef WAVESIM_H
#define WAVESIM_H

#ifdef __cplusplus
extern "C" {
#endif

// How a call ended. The values are the command's exit codes.
typedef enum wavesim_status {
  WAVESIM_OK = 0,
  WAVESIM_DIFFERENT = 1,  // a comparison or an inspection found something
  WAVESIM_BAD_INPUT = 2,  // bad usage, config or input file; nothing was changed
  WAVESIM_UNSTABLE = 3,   // the model itself is unstable
  WAVESIM_FAULT = 4,      // a machine or disk fault that could not be overcome
  WAVESIM_STOPPED = 75,   // stopped on request, with a checkpoint
} wavesim_status;

// Filled in by a call that does not return WAVESIM_OK.
typedef struct wavesim_error {
  char message[1024];
} wavesim_error;

#ifdef __cplusplus
}
#endif

#endif
