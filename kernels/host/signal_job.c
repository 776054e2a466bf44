// A thread takes a group of signals at a time, side by side in its vector registers.
#include "kernels/host/signal_job.h"

#include <omp.h>
#include <stdlib.h>

#include "kernels/engine/signal_stages.h"
#include "kernels/host/float_mode.h"

// Long signals get fewer lanes and then fewer threads, to keep all vectors within this.
enum { ROOM_BYTES = 256 << 20 };

WS_ALSO_AVX2 static ws_signal_sums run_task(const ws_signal_job *job, int64_t task, int lanes,
                                            double *room) {
  const ws_signal_share one = {1, 0, 1, 0, 1};
  const ws_signal_share many = {WS_MOST_OWN_LANES, 0, WS_MOST_OWN_LANES, 0, 1};
  ws_signal_sums sums = {0};
  if (lanes == 1) {
    ws_run_signal_task(job, task, room, one, &sums);
  } else {
    ws_run_signal_task(job, task, room, many, &sums);
  }
  return sums;
}

wavesim_status ws_host_run_signal_job(const ws_signal_job *job, int threads, ws_signal_sums *sums,
                                      wavesim_error *error) {
  const int64_t lane_bytes = ws_round_up(2 * ws_vector_length(job) * (int64_t)sizeof(double), 64);
  const int64_t fitting = ROOM_BYTES / lane_bytes;
  const int lanes = job->signals > 2 && fitting >= WS_MOST_OWN_LANES ? WS_MOST_OWN_LANES : 1;
  const int64_t tasks = ws_signal_tasks(job, lanes), bytes = lanes * lane_bytes;
  threads = (int)WS_MAX(1, WS_MIN(WS_MIN(threads, tasks), fitting / lanes));
  char *room = aligned_alloc(64, (size_t)(threads * bytes));
  if (!room) return WS_OUT_OF_MEMORY(error);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (int64_t task = 0; task < tasks; task++) {
    const unsigned mode = ws_enter_float_mode(WS_FLOAT64);
    const ws_signal_sums own =
        run_task(job, task, lanes, (double *)(room + omp_get_thread_num() * bytes));
    ws_leave_float_mode(mode);
#pragma omp critical(ws_signal_sums)
    {
      sums->read += own.read;
      sums->not_finite += own.not_finite;
      sums->recomputed += own.recomputed;
    }
  }
  free(room);
  return WAVESIM_OK;
}
