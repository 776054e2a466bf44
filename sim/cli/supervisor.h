// Runs the simulation in a worker, and replaces a worker that dies, hangs or has a faulty device.
// It tries the same device again, then each other GPU, then the CPU, then the reference backend.
#pragma once

#include "sim/cli/command.h"

wavesim_status ws_supervise(const ws_call *call, wavesim_error *error);
