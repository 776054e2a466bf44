// The parts of a backend's table that are the same for every backend that runs on the host.
#pragma once

#include <stdlib.h>

#include "kernels/engine/backend.h"
#include "kernels/host/typed.h"

// A host backend's device begins with this.
typedef struct {
  int threads;
} ws_host;

int ws_host_devices(wavesim_error *why);
wavesim_status ws_host_copy_now(const ws_engine_options *options, void *to, const void *from,
                                size_t bytes, wavesim_error *error);
wavesim_status ws_host_open_bare(const ws_engine_options *options, void **device,
                                 wavesim_error *error);
size_t ws_host_free_bytes(void *device);
void ws_host_record(void *device, const ws_layout *layout, const char *state, int field, void *to);
wavesim_status ws_host_allocate(void *device, size_t bytes, void **memory, wavesim_error *error);
void ws_host_release(void *device, void *memory);
void ws_host_copy(void *device, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                  size_t row_bytes, size_t rows);
void ws_host_clear(void *device, void *memory, size_t bytes);
void ws_host_add_words(void *device, const void *memory, size_t bytes, uint64_t *total);
void ws_host_add_rows(void *device, const void *memory, size_t pitch, size_t row_bytes, size_t rows,
                      uint64_t *total);
void ws_host_fill_forces(void *device, const ws_layout *layout, const char *start);
void ws_host_fill_traces(void *device, const ws_layout *layout);
void ws_host_compare_probes(void *device, const ws_layout *layout, const char *state,
                            int64_t sample);
void ws_host_add_term(void *device, const ws_layout *layout, const ws_sketches *sketches,
                      ws_term term);
void ws_host_sketch_traces(void *device, const ws_layout *layout, const ws_sketches *sketches);
void ws_host_fill_residuals(void *device, const ws_layout *layout, const ws_sketches *sketches);
void ws_host_hang_or_crash(void *device, ws_fault_kind kind);
wavesim_status ws_host_wait(void *device, wavesim_error *error);

// All of the above but ws_host_devices, for the initialiser of a ws_backend.
#define WS_HOST_FUNCTIONS                                                                       \
  .allocate = ws_host_allocate, .release = ws_host_release, .copy = ws_host_copy,               \
  .clear = ws_host_clear, .add_words = ws_host_add_words, .fill_forces = ws_host_fill_forces,   \
  .fill_traces = ws_host_fill_traces, .hang_or_crash = ws_host_hang_or_crash,                   \
  .add_rows = ws_host_add_rows, .compare_probes = ws_host_compare_probes,                       \
  .add_term = ws_host_add_term, .sketch_traces = ws_host_sketch_traces,                         \
  .fill_residuals = ws_host_fill_residuals, .wait = ws_host_wait, .copy_now = ws_host_copy_now, \
  .open_bare = ws_host_open_bare, .close_bare = free, .free_bytes = ws_host_free_bytes,         \
  .record = ws_host_record

// The memory that a segment's tables may take.
enum { WS_HOST_TABLE_BYTES = 8 << 20 };
