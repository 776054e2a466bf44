#pragma once

#include "kernels/signal_job.h"

// Runs the job on up to `threads` threads, and adds to `sums`.
wavesim_status ws_host_run_signal_job(const ws_signal_job *job, int threads, ws_signal_sums *sums,
                                      wavesim_error *error);
