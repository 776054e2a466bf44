// What a backend provides. The engine does everything else, once for all of them.
#pragma once

#include "kernels/engine.h"
#include "kernels/job.h"

#ifdef __cplusplus
extern "C" {
#endif

// The tiles that a backend wants. Arrays are indexed [axis][whether the span is layered].
typedef struct {
  int steps;  // in a pass; at most ws_max_pass_steps, and few enough to leave tiles some nodes
  int align;  // spans of x begin, and load from and to, multiples of this; it divides 16
  int extent[2][2];  // the most positions that a tile may load
  // Slots are ordered by patches of this size, so that whoever works on a patch finds its slots
  // side by side. A patch as wide as the tile gives plain order by rows.
  int patch[2][2];
  size_t table_bytes;  // the memory that a window's tables may take
  int rim_rows;        // if not 0, the most that a span at a cut owns, so that the core is large
} ws_shape;

// The most steps that one pass may take on this problem: at least 1, if an engine takes it.
int ws_max_pass_steps(const ws_problem *problem, const ws_engine_options *options);

// How many spans `shape` cuts an axis into, for all sheets.
int ws_span_count(const ws_problem *problem, const ws_shape *shape, int axis);

// `device` is whatever `open` made. Functions that return nothing may only queue their work, which
// is done in order; their failures show at the next `wait`.
struct ws_backend {
  const char *name;
  int (*devices)(wavesim_error *why);
  // Sets `device` as soon as there is something for `close` to free.
  wavesim_status (*open)(const ws_problem *problem, const ws_engine_options *options, void **device,
                         ws_shape *shape, wavesim_error *error);
  // Called once the job is laid out. Fills in the traits' words and estimates, and adds what it
  // allocates to their bytes. It may run `trial`, a single pass over zeros.
  wavesim_status (*prepare)(void *device, const ws_job *job, const ws_passes *trial,
                            ws_engine_traits *traits, wavesim_error *error);
  void (*close)(void *device);

  // Zeroed memory, aligned to 64 bytes.
  wavesim_status (*allocate)(void *device, size_t bytes, void **memory, wavesim_error *error);
  void (*release)(void *device, void *memory);
  // Between the host's memory and the backend's, either way. Pitches are in bytes.
  void (*copy)(void *device, void *to, size_t to_pitch, const void *from, size_t from_pitch,
               size_t row_bytes, size_t rows);
  void (*clear)(void *device, void *memory, size_t bytes);
  void (*add_words)(void *device, const void *memory, size_t bytes, uint64_t *total);

  void (*drive)(void *device, const ws_job *job);
  void (*advance)(void *device, const ws_job *job, const ws_passes *passes);
  void (*collect)(void *device, const ws_job *job, const char *base);
  void (*survey)(void *device, const ws_job *job, const char *state, bool energy,
                 ws_findings *findings);
  void (*suffer)(void *device, ws_damage_kind kind);  // a hang or a crash
  wavesim_status (*wait)(void *device, wavesim_error *error);

  // The rest may be left zero.
  bool queues;  // whether `advance` returns before its work is done
  // See ws_backend_batch_size. NULL for 1.
  int (*shots)(const ws_problem *problem, const ws_engine_options *options);
  // Makes host memory quick to `copy` to and from, or with `pinned` false ordinary again.
  void (*pin)(void *device, void *memory, size_t bytes, bool pinned);
};

enum { WS_HANG_SECONDS = 25 };

extern const ws_backend ws_reference_backend, ws_cpu_backend, ws_cuda_backend;

#ifdef __cplusplus
}
#endif
