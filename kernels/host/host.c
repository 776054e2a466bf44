#include "kernels/host/host.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "kernels/host/sketch.h"
#include "kernels/host/tables.h"

static int threads_of(const void *device) {
  return ((const ws_host *)device)->threads;
}

int ws_host_devices(WS_UNUSED wavesim_error *why) {
  return 1;
}

wavesim_status ws_host_copy_now(WS_UNUSED const ws_engine_options *options, void *to,
                                const void *from, size_t bytes, WS_UNUSED wavesim_error *error) {
  memcpy(to, from, bytes);
  return WAVESIM_OK;
}

wavesim_status ws_host_open_bare(const ws_engine_options *options, void **device,
                                 wavesim_error *error) {
  ws_host *host = *device = malloc(sizeof *host);
  if (!host) return WS_OUT_OF_MEMORY(error);
  host->threads = options->threads > 0 ? options->threads : ws_default_threads();
  return WAVESIM_OK;
}

size_t ws_host_free_bytes(WS_UNUSED void *device) {
  return (size_t)ws_free_memory();
}

wavesim_status ws_host_allocate(void *device, size_t bytes, void **memory, wavesim_error *error) {
  // A huge page is also contiguous in the cache, so even a few hundred kilobytes gain from one.
  if (bytes >= WS_HUGE_PAGE / 8) bytes = (size_t)ws_round_up((int64_t)bytes, WS_HUGE_PAGE);
  *memory = ws_allocate_huge(bytes);
  if (!*memory) return WS_OUT_OF_MEMORY(error);
  ws_host_clear(device, *memory, bytes);
  return WAVESIM_OK;
}

void ws_host_release(WS_UNUSED void *device, void *memory) {
  free(memory);
}

void ws_host_copy(void *device, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                  size_t row_bytes, size_t rows) {
#pragma omp parallel for num_threads(threads_of(device)) if (rows * row_bytes > WS_HUGE_PAGE)
  for (size_t row = 0; row < rows; row++) {
    memcpy((char *)to + row * to_pitch, (const char *)from + row * from_pitch, row_bytes);
  }
}

void ws_host_clear(void *device, void *memory, size_t bytes) {
#pragma omp parallel for num_threads(threads_of(device)) if (bytes > WS_HUGE_PAGE)
  for (size_t at = 0; at < bytes; at += WS_HUGE_PAGE) {
    memset((char *)memory + at, 0, WS_MIN(bytes - at, WS_HUGE_PAGE));
  }
}

void ws_host_add_words(void *device, const void *memory, size_t bytes, uint64_t *total) {
  uint64_t sum = 0;
#pragma omp parallel for num_threads(threads_of(device)) if (bytes > WS_HUGE_PAGE) reduction(+ : sum)
  for (size_t at = 0; at < bytes; at += WS_HUGE_PAGE) {
    sum += ws_word_sum((const char *)memory + at, WS_MIN(bytes - at, WS_HUGE_PAGE));
  }
  *total += sum;
}

void ws_host_add_rows(void *device, const void *memory, size_t pitch, size_t row_bytes, size_t rows,
                      uint64_t *total) {
  uint64_t sum = 0;
#pragma omp parallel for num_threads(threads_of(device)) if (rows * pitch > WS_HUGE_PAGE) \
    reduction(+ : sum)
  for (size_t row = 0; row < rows; row++) {
    sum += ws_word_sum((const char *)memory + row * pitch, row_bytes);
  }
  *total += sum;
}

void ws_host_record(void *device, const ws_layout *layout, const char *state, int field, void *to) {
  const ws_field_layout *place = &layout->field[field];
  const size_t row_bytes = (size_t)place->width * place->size;
  const int64_t rows = (int64_t)layout->shots * place->height;
  uint64_t sum = 0;
#pragma omp parallel for num_threads(threads_of(device)) if (rows * row_bytes > WS_PARALLEL_BYTES) \
    reduction(+ : sum)
  for (int64_t row = 0; row < rows; row++) {
    const char *from = state + row / place->height * layout->shot_bytes + place->offset +
                       row % place->height * place->pitch * place->size;
    memcpy((char *)to + row * row_bytes, from, row_bytes);
    sum += ws_word_sum(from, row_bytes);
  }
  layout->counters->frames += sum;
}

void ws_host_fill_forces(void *device, const ws_layout *layout, const char *start) {
  WS_BY_PRECISION(layout->precision, ws_host_fill_forces, layout, start, threads_of(device));
}

void ws_host_fill_traces(void *device, const ws_layout *layout) {
  WS_BY_PRECISION(layout->precision, ws_host_fill_traces, layout, threads_of(device));
}

void ws_host_compare_probes(WS_UNUSED void *device, const ws_layout *layout, const char *state,
                            int64_t sample) {
  WS_BY_PRECISION(layout->precision, ws_host_compare_probes, layout, state, sample);
}

void ws_host_add_term(void *device, const ws_layout *layout, const ws_sketches *sketches,
                      ws_term term) {
  WS_BY_PRECISION(layout->precision, ws_host_add_term, layout, sketches, term, threads_of(device));
}

void ws_host_sketch_traces(void *device, const ws_layout *layout, const ws_sketches *sketches) {
  WS_BY_PRECISION(layout->precision, ws_host_sketch_traces, layout, sketches, threads_of(device));
}

void ws_host_fill_residuals(void *device, const ws_layout *layout, const ws_sketches *sketches) {
  WS_BY_PRECISION(layout->precision, ws_host_fill_residuals, layout, sketches, threads_of(device));
}

void ws_host_hang_or_crash(WS_UNUSED void *device, ws_fault_kind kind) {
  if (kind == WS_FAULT_CRASH) {
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
  }
  for (unsigned left = WS_HANG_SECONDS; left > 0;) left = sleep(left);
}

wavesim_status ws_host_wait(WS_UNUSED void *device, WS_UNUSED wavesim_error *error) {
  return WAVESIM_OK;
}
