#pragma once

#include "kernels/engine/device.h"
#include "kernels/signal_job.h"

#ifdef __cplusplus
extern "C" {
#endif

// Queues the job, which adds to `sums` in the GPU's memory. Vectors that are too long for shared
// memory lie in `room`, which grows as needed.
wavesim_status ws_cuda_queue_signal_job(ws_device *device, const ws_signal_job *job,
                                        ws_buffer *room, ws_signal_sums *sums,
                                        wavesim_error *error);

#ifdef __cplusplus
}
#endif
