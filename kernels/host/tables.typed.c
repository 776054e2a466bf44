// Fills a window's tables on the host.
#include "kernels/tables.h"
#include "kernels/host/host.h"

enum { WORTH_THREADS = 1 << 14 };

static inline uint64_t fill(const ws_job *job, uint64_t (*write)(const ws_job *, int64_t),
                            int64_t count, int threads) {
  uint64_t seal = 0;
#pragma omp parallel for num_threads(threads) if (count > WORTH_THREADS) reduction(+ : seal)
  for (int64_t i = 0; i < count; i++) seal += write(job, i);
  return seal;
}

void WS_TYPED(ws_host_drive)(const ws_job *job, int threads) {
  uint64_t *seal = &job->ledger->tables_written;
  *seal += fill(job, ws_write_wavelet, job->loud_steps * job->source_count, threads);
  *seal += fill(job, ws_write_force, job->loud_steps * job->slots[WS_SOURCES].count, threads);
  *seal += fill(job, ws_write_phasor, job->steps * job->frequency_count, threads);
}

void WS_TYPED(ws_host_collect)(const ws_job *job, const char *base, int threads) {
  job->ledger->traces += fill(job, ws_write_trace, job->samples * job->receiver_taps.rows, threads);
  const int64_t count = job->checked ? job->loud_steps * job->slots[WS_SOURCES].count : 0;
  double work = 0;
#pragma omp parallel for num_threads(threads) if (count > WORTH_THREADS) reduction(+ : work)
  for (int64_t i = 0; i < count; i++) work += ws_force_work(job, base, i);
  job->ledger->work += work;
}
