// Keeps two runs from writing the same result or checkpoint folder, even through different links.
// The lock is held on the empty file RESULT.lock, which is removed on release. A file that a killed
// run left behind blocks nobody, and the next run removes it.
#pragma once

#include "base/error.h"

typedef struct ws_lock ws_lock;

// WAVESIM_BAD_INPUT if another run holds it, or if the result's folder cannot be written.
// Programs that this process executes do not inherit it.
wavesim_status ws_lock_acquire(const char *result, ws_lock **lock, wavesim_error *error);
void ws_lock_release(ws_lock *lock);  // accepts NULL
