// How every function in the library fails: a status, and a message that a user can act on.
#pragma once

#include "wavesim.h"

#ifdef __cplusplus
extern "C" {
#endif

void ws_explain(wavesim_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Puts "prefix: " in front of the message that `error` already holds.
void ws_explain_where(wavesim_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#ifdef __cplusplus
}
#endif

// Two kinds of WAVESIM_FAULT that the caller may be able to mend. Public calls return neither.
#define WS_DEVICE_FAILED ((wavesim_status)100)  // go on in a fresh process or on another device
#define WS_RELOAD ((wavesim_status)101)         // data in memory is damaged: load it again

// Writes the message and yields `status`. A macro, so that static analysis sees the status.
#define WS_FAIL(error, status, ...) (ws_explain((error), __VA_ARGS__), (status))

#define WS_OUT_OF_MEMORY(error) WS_FAIL((error), WAVESIM_FAULT, "out of memory")

// Returns from the calling function unless `call` succeeds.
#define WS_TRY(call)                             \
  do {                                           \
    const wavesim_status ws_tried = (call);      \
    if (ws_tried != WAVESIM_OK) return ws_tried; \
  } while (0)
