// An engine advances one problem on one backend, a window of steps at a time.
//
// It holds a base state, which no window changes. A window starts from the base and ends in the
// head; committing makes the head the new base, and rolling back is simply not committing.
// An engine measures and reports. What its figures mean is for the sentinels to say.
//
// After a call fails, the engine is fit only to be closed.
//
// The engines of a whole's slabs are opened each by itself, and then connected. From there on
// `load` and `start` exchange ghost rows, so all slabs must make those calls together, with windows
// of the same steps. Each takes its part in every exchange even if its device stalls or fails, and
// fails only afterwards, so that none is left waiting. All other calls concern one slab alone.
// Checksums, energy and work are over own rows, and add up to the whole's. Each slab's tallies
// balance by themselves. Nodes are counted along the slab's axes; see ws_whole_row.
#pragma once

#include "kernels/channel.h"
#include "kernels/damage.h"
#include "kernels/state.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ws_engine ws_engine;
typedef struct ws_backend ws_backend;

// "cuda", "cpu" or "reference"; NULL for any other name, and for "cuda" in a build without it.
const ws_backend *ws_backend_named(const char *name);

const char *ws_backend_name(const ws_backend *backend);

// Whether it computes on the caller's thread and in the host's memory. If not, it queues its work.
bool ws_backend_is_host(const ws_backend *backend);

// How many devices the backend can use here. With none, `why` says why.
// Like every call below, this starts CUDA in the calling process.
int ws_backend_devices(const ws_backend *backend, wavesim_error *why);

typedef struct {
  int device;
  int threads;  // of the CPU backend; 0 for OpenMP's choice
  // These vary the tiling, which never changes a result. 0 leaves the choice to the backend.
  int max_steps;  // in one pass
  int shape;      // which of the backend's kernel shapes, from 1; ignored if it has no such shape
} ws_engine_options;

// How many sheets like the one of `problem` the backend would take together: enough to keep the
// device busy, and few enough to fit. At least 1. Uses what ws_engine_estimate_bytes uses.
int ws_backend_batch_size(const ws_backend *backend, const ws_problem *problem,
                          const ws_engine_options *options);

typedef struct {
  char device[128];         // "NVIDIA H100 80GB HBM3", "AVX-512, 2 threads"
  char shape[128];          // the kernel shape, in words
  int pass_steps;           // steps in one pass over memory
  int halo_rows;            // of a slab: the ghost rows at a cut that a pass loads
  int64_t max_window;       // the most steps in one window; does not grow with the run
  double seconds_per_step;  // an estimate, good to a factor of a few
  bool twin_is_cheap;       // a second engine beside this one would cost under a quarter
  size_t bytes;             // of the backend's memory
} ws_engine_traits;

// What one look at a state shows, over all its sheets.
typedef struct {
  uint64_t checksum;
  uint64_t field_checksum[WS_FIELDS];
  int bad_field;  // the first field that holds a NaN or an Inf, or -1
  ws_node bad_node;
  double peak;  // the largest |p|, rounded down to 12 bits
  ws_node peak_node;
  // The sum of v^2 / stiffness - (p - v) L p, with half weights on mirror edges and without the
  // layers' terms. In a lossless box only the sources' work and rounding change it.
  double energy;
} ws_state_stats;

// Pairs of figures that are equal on a sound machine.
typedef enum {
  WS_PAIR_PROGRESS,   // tile steps asked for, and counted by the kernels
  WS_PAIR_STATE,      // what each pass wrote, and what the next one read, halos included
  WS_PAIR_HALO,       // ghost rows as the neighbours sent them, and as they arrived
  WS_PAIR_BASE,       // the base when it became that, and now
  WS_PAIR_CONSTANTS,  // the medium and all other constant tables, when loaded and now
  WS_PAIR_TABLES,     // the window's forces and sampled nodes, when written and now
  WS_PAIR_TRACES,     // the traces when they were computed, and in host memory
  WS_PAIRS,
} ws_pair_kind;

typedef struct {
  uint64_t expected, found;
} ws_check_pair;

typedef struct {
  int64_t steps;  // from 1 to max_window
  bool checked;   // without it the report has no survey, work or tallies, and costs nothing
  ws_damages damage;
} ws_window;

typedef struct {
  int64_t first_step, end_step;  // those of the base and of the head
  int64_t last_pass_step;        // that of WS_BEFORE_LAST_PASS
  ws_state_stats head;
  double work;  // done by the sources, in the units of the energy
  ws_check_pair pair[WS_PAIRS];
  // Samples of the steps in (first_step, end_step], as [sample][sheet][receiver]. The memory is
  // the engine's until the next `finish`. Its ws_word_sum is tally[WS_PAIR_TRACES].expected.
  int64_t first_sample, samples;
  void *traces;
} ws_report;

typedef enum { WS_BASE, WS_BEFORE_LAST_PASS, WS_HEAD } ws_moment;

// The backend memory that an engine would need, near enough to refuse what cannot fit. Uses only
// the problem's sizes, and which of its planes are not NULL.
size_t ws_engine_estimate_bytes(const ws_problem *problem);

// `problem` must outlive the engine. Returns WAVESIM_BAD_INPUT if it cannot fit on the device.
wavesim_status ws_engine_open(const ws_backend *backend, const ws_problem *problem,
                              const ws_engine_options *options, ws_engine **engine,
                              wavesim_error *error);
void ws_engine_close(ws_engine *engine);
const ws_engine_traits *ws_engine_traits_of(const ws_engine *engine);

// A slab's engine needs this once, before it is loaded; on any other it does nothing.
// `pass_steps` is the least among the traits
// of all slabs' engines, and `halo_rows` the most; they become this one's traits. The channel is
// copied, and its context must outlive the engine.
wavesim_status ws_engine_connect(ws_engine *engine, const ws_channel *channel, int pass_steps,
                                 int halo_rows, wavesim_error *error);

// Makes `state` the base. A NULL field is loaded as zeros.
wavesim_status ws_engine_load(ws_engine *engine, const ws_state *state, wavesim_error *error);

// The survey that the base had when it was loaded or committed (after an unchecked window: now).
wavesim_status ws_engine_base(ws_engine *engine, ws_state_stats *survey, wavesim_error *error);

// Measures the base and the constants afresh: fills in those two tallies.
wavesim_status ws_engine_audit(ws_engine *engine, ws_check_pair pair[WS_PAIRS],
                               wavesim_error *error);

// On a GPU `start` only queues the window, so that twins run side by side. `finish` sleeps.
// A slab's `start` takes all the steps.
wavesim_status ws_engine_start(ws_engine *engine, const ws_window *window, wavesim_error *error);
wavesim_status ws_engine_finish(ws_engine *engine, ws_report *report, wavesim_error *error);
void ws_engine_commit(ws_engine *engine);

// Copies `cells` of a field, counted in the field's own indices, to a host array with rows of
// `pitch` numbers. Rows count on through the sheets, as they lie in a ws_state. Of a slab's ghost
// rows, the `halo_rows` nearest to the cut are the neighbour's. Only the base can be read after a
// commit.
wavesim_status ws_engine_read(ws_engine *engine, ws_moment moment, int field, ws_rect cells,
                              void *to, int64_t pitch, wavesim_error *error);

#ifdef __cplusplus
}
#endif
