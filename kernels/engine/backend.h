// What a backend provides. The engine does everything else, once for all backends.
#pragma once

#include "kernels/engine/sketch.h"
#include "kernels/engine/tiling.h"
#include "kernels/injection.h"

#ifdef __cplusplus
extern "C" {
#endif

// The lists by which a backend hands out tiles, as one array in its memory.
typedef struct {
  char *memory;
  size_t bytes;
  uint64_t seal;  // the ws_word_sum that they had when they were made
} ws_work_lists;

// `device` is the handle that `open` made. Functions that return nothing may only queue their work,
// which is done in order; their failures show at the next `wait`.
typedef struct ws_backend {
  const char *name;
  int (*devices)(wavesim_error *why);
  // See ws_backend_copy.
  wavesim_status (*copy_now)(const ws_engine_options *options, void *to, const void *from,
                             size_t bytes, wavesim_error *error);

  // Opens a device without a problem; see ws_device_open.
  wavesim_status (*open_bare)(const ws_engine_options *options, void **device,
                              wavesim_error *error);
  void (*close_bare)(void *device);
  size_t (*free_bytes)(void *device);

  // Chooses the shape. Sets `device` as soon as there is something for `close` to free.
  wavesim_status (*open)(const ws_problem *problem, const ws_engine_options *options, void **device,
                         ws_shape *shape, wavesim_error *error);
  // Called whenever the layout's constant tables have changed. Fills in the traits' strings and
  // estimates, and sets their `bytes` to what the backend has allocated for itself.
  wavesim_status (*update)(void *device, const ws_problem *problem, const ws_layout *layout,
                           ws_engine_traits *traits, wavesim_error *error);
  void (*close)(void *device);

  // Zeroed memory, aligned to 64 bytes.
  wavesim_status (*allocate)(void *device, size_t bytes, void **memory, wavesim_error *error);
  void (*release)(void *device, void *memory);
  // Either pointer may be the host's or the backend's. Pitches are in bytes.
  void (*copy)(void *device, void *to, size_t to_pitch, const void *from, size_t from_pitch,
               size_t row_bytes, size_t rows);
  void (*clear)(void *device, void *memory, size_t bytes);
  // Each adds a ws_word_sum to `total`.
  void (*add_words)(void *device, const void *memory, size_t bytes, uint64_t *total);
  void (*add_rows)(void *device, const void *memory, size_t pitch, size_t row_bytes, size_t rows,
                   uint64_t *total);

  // Copies a field of every shot to `to`, as [shot][y][x], and adds the ws_word_sum of a second
  // reading to the counters' `frames`.
  void (*record)(void *device, const ws_layout *layout, const char *state, int field, void *to);

  // A segment is these three in turn; see tables.h for the first and the last.
  void (*fill_forces)(void *device, const ws_layout *layout, const char *start);
  void (*advance)(void *device, const ws_layout *layout, const ws_passes *passes);
  void (*fill_traces)(void *device, const ws_layout *layout);
  void (*compare_probes)(void *device, const ws_layout *layout, const char *state, int64_t sample);
  // See sketch_entries.h.
  void (*add_term)(void *device, const ws_layout *layout, const ws_sketches *sketches,
                   ws_term term);
  void (*sketch_traces)(void *device, const ws_layout *layout, const ws_sketches *sketches);
  void (*fill_residuals)(void *device, const ws_layout *layout, const ws_sketches *sketches);
  // Adds every own cell of `state` to `sums`; see measure.h.
  void (*measure)(void *device, const ws_layout *layout, const char *state, bool energy,
                  ws_state_sums *sums);
  void (*hang_or_crash)(void *device, ws_fault_kind kind);
  wavesim_status (*wait)(void *device, wavesim_error *error);

  // The rest may be left zero.
  bool queues;  // whether `advance` returns before its work is done
  // Called once, before the first `update`. It may run `trial`, a single pass over zeros.
  wavesim_status (*prepare)(void *device, const ws_layout *layout, const ws_passes *trial,
                            wavesim_error *error);
  // See ws_backend_batch_size; NULL means 1. An engine for one shot needs `shot_bytes`.
  int (*shots)(const ws_problem *problem, const ws_engine_options *options, size_t shot_bytes);
  // Pins host memory, which makes `copy` faster, or unpins it.
  void (*pin)(void *device, void *memory, size_t bytes, bool pinned);
  ws_work_lists (*work_lists)(void *device);  // as of the last `update`
} ws_backend;

enum { WS_HANG_SECONDS = 25 };

extern const ws_backend ws_reference_backend, ws_cpu_backend, ws_cuda_backend;

#ifdef __cplusplus
}
#endif
