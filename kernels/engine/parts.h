// The members of an engine, for the files that implement engine.h.
#pragma once

#include "kernels/engine.h"
#include "kernels/engine/constants.h"
#include "kernels/engine/halo.h"
#include "kernels/recording.h"

// The tables that a segment writes.
typedef enum {
  WS_TABLE_WAVELETS,
  WS_TABLE_FORCES,
  WS_TABLE_PHASORS,
  WS_TABLE_PROBES,
  WS_SEALED_TABLES,  // those above share one seal; the responses feed only the energy sentinel
  WS_TABLE_RESPONSES = WS_SEALED_TABLES,
  WS_TABLE_TRACES,
  WS_TABLES,
} ws_table;

// The last set is the backend's own, and only the audit reads it.
enum { WS_MEDIUM_CONSTANTS, WS_SHOT_CONSTANTS, WS_WORK_LISTS, WS_CONSTANT_SETS };

enum { WS_PINNED_BYTES = 1 << 19 };

// What no setter may change. It has no padding, so it can be compared as bytes.
typedef struct {
  const ws_physics *physics;
  int precision, radius, shots, media, transposed;
  int planes;  // a bit for each that is present
  int peak, peak_negative, squares, lags, frequency_count;
  int is_slab;
  struct {
    int size, edge[2], pml[2];
  } axis[2];
} ws_fixed_sizes;

struct ws_engine {
  ws_device device;
  const ws_problem *problem;
  ws_engine_options options;
  ws_fixed_sizes sizes;
  ws_shape shape;
  ws_engine_traits traits;
  ws_layout layout;
  ws_constants constants[WS_CONSTANT_SETS];
  ws_halo_exchange halo;

  ws_buffer tables, counter_buffer;
  char *table[WS_TABLES];  // within `tables`
  char *pinned;            // WS_PINNED_BYTES of the host's, for small reads from a GPU; or NULL

  // Three copies of the state. Passes alternate between the two that are not the base.
  ws_buffer copy[3];
  char *state[3];  // by ws_state_id
  char *written[2];
  int64_t base_step, last_pass_step, head_step;
  bool base_known;  // whether `base_sums` are those of the base
  ws_state_sums base_sums;

  // For superposition; see sum.h.
  ws_buffer sum;
  ws_sketches sketches;
  ws_residual *residuals;  // the host's copy

  // Of the present window.
  uint64_t tile_steps_due;
  uint64_t traces_found;  // the seal of its traces on the host
  bool is_stalled;        // its remaining passes are skipped
  bool is_forced;         // see ws_forcing
  bool is_measured;       // the counters describe the head
  ws_counters counters;   // as last read from the backend

  const ws_recording *recording;  // while a segment that has one is being queued; otherwise NULL
};

// The part of a table that the layout's present segment uses.
static inline size_t ws_table_bytes(const ws_layout *layout, ws_table table) {
  const int64_t real = layout->precision;
  const int64_t bytes[WS_TABLES] = {
      [WS_TABLE_WAVELETS] = layout->active_steps * layout->source_count * WS_FLOAT64,
      [WS_TABLE_FORCES] = layout->active_steps * layout->points[WS_SOURCES].count * real,
      [WS_TABLE_RESPONSES] = (layout->active_steps + 1) * layout->points[WS_SOURCES].count * real,
      [WS_TABLE_PHASORS] = layout->steps * 2 * layout->frequency_count * WS_FLOAT64,
      [WS_TABLE_PROBES] = layout->samples * layout->points[WS_PROBES].count * real,
      [WS_TABLE_TRACES] = layout->samples * layout->receiver_taps.rows * real,
  };
  return (size_t)bytes[table];
}
