#include "kernels/host/tables.h"

#include "kernels/engine/tables.h"

enum { WORTH_THREADS = 1 << 14 };

static inline uint64_t fill(const ws_layout *layout, uint64_t (*write)(const ws_layout *, int64_t),
                            int64_t count, int threads) {
  uint64_t seal = 0;
#pragma omp parallel for num_threads(threads) if (count > WORTH_THREADS) reduction(+ : seal)
  for (int64_t i = 0; i < count; i++) seal += write(layout, i);
  return seal;
}

void WS_TYPED(ws_host_fill_forces)(const ws_layout *layout, const char *start, int threads) {
  for (int i = 0; i < layout->points[WS_SOURCES].count; i++)
    ws_write_first_response(layout, start, i);
  uint64_t *seal = &layout->counters->tables_written;
  *seal += fill(layout, ws_write_wavelet, layout->active_steps * layout->source_count, threads);
  *seal += fill(layout, ws_write_force, layout->active_steps * layout->points[WS_SOURCES].count,
                threads);
  *seal += fill(layout, ws_write_phasor, layout->steps * layout->frequency_count, threads);
}

void WS_TYPED(ws_host_fill_traces)(const ws_layout *layout, int threads) {
  layout->counters->traces +=
      fill(layout, ws_write_trace, layout->samples * layout->receiver_taps.rows, threads);
  const int64_t count =
      layout->checked ? layout->active_steps * layout->points[WS_SOURCES].count : 0;
  double work = 0, gross = 0;
#pragma omp parallel for num_threads(threads) if (count > WORTH_THREADS) reduction(+ : work, gross)
  for (int64_t i = 0; i < count; i++) {
    const double term = ws_force_work(layout, i);
    work += term;
    gross += fabs(term);
  }
  layout->counters->gross_work += gross;
  layout->counters->work += work;
}

void WS_TYPED(ws_host_compare_probes)(const ws_layout *layout, const char *state, int64_t sample) {
  for (int i = 0; i < layout->points[WS_PROBES].count; i++) {
    layout->counters->wrong_probes += ws_probe_mismatch(layout, state, sample, i);
  }
}
