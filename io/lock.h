// Keeps two runs from writing one result or one folder of checkpoints, by whatever links they reach
// them. The lock is the empty file RESULT.lock, which is removed on release. One that a killed run
// left behind holds nobody up, and goes with the next run.
#pragma once

#include "base/error.h"

typedef struct ws_lock ws_lock;

// WAVESIM_BAD_INPUT if another run holds it, or if the result's folder cannot be written.
// Programs that this process executes do not inherit it.
wavesim_status ws_lock_acquire(const char *result, ws_lock **lock, wavesim_error *error);
void ws_lock_release(ws_lock *lock);  // accepts NULL
