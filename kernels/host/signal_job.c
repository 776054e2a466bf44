// A thread takes a group of signals at a time, side by side in its vector registers.
#include "kernels/host/signal_job.h"

#include <omp.h>
#include <stdlib.h>

#include "kernels/avx2.h"
#include "kernels/engine/signal_stages.h"
#include "kernels/host/float_mode.h"

enum { ROOM_BYTES = 256 << 20 };  // long signals get fewer threads, to stay within it

WS_ALSO_AVX2 static ws_signal_sums run_task(const ws_signal_job *job, int64_t task, double *room) {
  ws_signal_sums sums = {0};
  ws_run_signal_task(job, task, room, (ws_signal_share){WS_OWN_LANES, .item_stride = 1}, &sums);
  return sums;
}

wavesim_status ws_host_run_signal_job(const ws_signal_job *job, int threads, ws_signal_sums *sums,
                                      wavesim_error *error) {
  const int64_t bytes = 2 * ws_vector_length(job) * (int64_t)sizeof(double[WS_OWN_LANES]);
  const int64_t tasks = ws_signal_tasks(job, WS_OWN_LANES);
  threads = (int)WS_MAX(1, WS_MIN(WS_MIN(threads, tasks), ROOM_BYTES / bytes));
  char *room = aligned_alloc(sizeof(double[WS_OWN_LANES]), (size_t)(threads * bytes));
  if (!room) return WS_OUT_OF_MEMORY(error);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (int64_t task = 0; task < tasks; task++) {
    const unsigned mode = ws_enter_float_mode(WS_FLOAT64);
    const ws_signal_sums own = run_task(job, task, (double *)(room + omp_get_thread_num() * bytes));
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
