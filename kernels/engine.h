// An engine advances a problem on one backend, a window of steps at a time. Open it once; it can
// then take any medium and shots of the same sizes.
//
// It holds a base state, which no window changes. A window starts from the base and ends in the
// head. Committing makes the head the new base, and rolling back is simply not committing. A window
// is taken in segments, between which the caller can copy output. An engine only measures; the
// sentinels interpret its figures.
//
// A failure of the device is WS_DEVICE_FAILED, and a lack of host memory WAVESIM_FAULT. After any
// failure the engine can only be closed. No call changes the thread's current CUDA device.
//
// The engines of slabs are opened separately and then connected. After that `load`, `replace` and
// `start` exchange ghost rows, so all slabs must make those calls together, with segments of the
// same steps. An engine whose device stalls or fails still completes every exchange before it
// reports the failure, so that no neighbour waits for ever. All other calls concern one slab alone.
// Checksums, energy and work cover a slab's own rows, and add up to those of the whole grid. Each
// slab's check pairs are equal by themselves. Nodes are counted along the slab's axes; see
// ws_whole_row.
#pragma once

#include "kernels/channel.h"
#include "kernels/injection.h"
#include "kernels/options.h"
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

// Copies between the host's memory and the device's, in either direction or within one, and waits.
// The copy follows the work already queued on `options->stream`, or if that is NULL on the default
// stream. On a host backend it is a memcpy.
wavesim_status ws_backend_copy(const ws_backend *backend, const ws_engine_options *options,
                               void *to, const void *from, size_t bytes, wavesim_error *error);

// How many shots like the one of `problem` the backend would take together: enough to keep the
// device busy, and few enough to fit. At least 1. Reads only what ws_engine_estimate_bytes reads.
int ws_backend_batch_size(const ws_backend *backend, const ws_problem *problem,
                          const ws_engine_options *options);

// Statistics of a state, over all its shots.
typedef struct {
  uint64_t checksum;
  uint64_t field_checksum[WS_FIELDS];
  bool is_zero;   // in every field
  int bad_field;  // the first field that holds a NaN or an Inf, or -1
  ws_node bad_node;
  double peak;  // the largest magnitude of the primary field, rounded down to 12 bits
  ws_node peak_node;
  // The physics' discrete energy, with half weights on mirror edges and without the PML's terms. In
  // a lossless box only the sources' work and rounding change it.
  double energy;
} ws_state_stats;

// Pairs of figures that are equal on a sound machine.
typedef enum {
  WS_PAIR_PROGRESS,   // tile steps asked for, and counted by the kernels
  WS_PAIR_STATE,      // what each pass wrote, and what the next one read, halos included
  WS_PAIR_HALO,       // ghost rows as the neighbours sent them, and as they arrived
  WS_PAIR_BASE,       // the base when it was loaded or committed, and now
  WS_PAIR_CONSTANTS,  // the medium and all other constant tables, when loaded and now
  WS_PAIR_TABLES,     // the window's forces and sampled nodes, when written and now
  WS_PAIR_TRACES,     // the traces when they were computed, and in host memory
  WS_PAIRS,
} ws_pair_kind;

typedef struct {
  uint64_t expected, found;
} ws_check_pair;

typedef struct {
  int64_t steps;      // up to max_segment; 0 only to end a window where it stands
  bool continues;     // the window of the last segment; otherwise it starts one from the base
  bool more_follows;  // otherwise it ends the window

  // A window's first segment sets these.
  bool checked;     // if false, reports have no statistics, work or seals, which saves their cost
  int64_t stretch;  // see superposition.h; 0 for none

  bool measures;  // the head, as the last segment always does
  // The ws_word_sum of these nodes of the head's primary field, in every shot, is added to the
  // report's `snapshots_seal`.
  ws_rect sealed_nodes;
  const struct ws_recording *recording;  // see recording.h; may be NULL, and must be in a slab
  ws_injections faults;
} ws_segment;

// Of the window so far. Only the last segment's has all the pairs right.
typedef struct {
  int64_t first_step, end_step;  // those of the base and of the head
  int64_t last_pass_step;        // at which the last pass starts
  ws_state_stats head;           // if it was measured
  double work;                   // done by the sources, in the units of the energy
  double gross_work;             // the sum of the magnitudes of its terms
  ws_check_pair pair[WS_PAIRS];
  uint64_t snapshots_seal, frames_seal;
  int64_t first_sample, samples;  // of this segment alone
} ws_report;

typedef enum { WS_BASE, WS_BEFORE_LAST_PASS, WS_HEAD } ws_state_id;

// An estimate of the backend memory that an engine needs, good enough to refuse what cannot fit.
// Reads only the problem's physics and sizes, and which of its planes are not NULL.
size_t ws_engine_estimate_bytes(const ws_problem *problem);

// Opens an engine with the medium and the shots of `problem`, ready to be loaded. The engine keeps
// the pointer: every call but ws_engine_close, ws_engine_fits and the setters may read the problem
// last given. Returns WAVESIM_BAD_INPUT if the problem does not fit on the device.
wavesim_status ws_engine_open(const ws_backend *backend, const ws_problem *problem,
                              const ws_engine_options *options, ws_engine **engine,
                              wavesim_error *error);
void ws_engine_close(ws_engine *engine);
const ws_engine_traits *ws_engine_traits_of(const ws_engine *engine);

// Whether the setters below accept `problem`: it has the physics, precision, radius, axes (sizes,
// edges and PML widths), numbers of shots and media, planes, maps and `transposed` that the engine
// was opened with. Always false for slabs.
bool ws_engine_fits(const ws_engine *engine, const ws_problem *problem);

// Each replaces a part of the engine's problem with that of `problem`, which must fit, and updates
// the traits. The medium is the planes, the PML's damping and the walls. The shots are the sources
// and the receivers, whose numbers may change. Both take dt, the mechanisms, first_shot, and the
// maps' first step and frequencies.
//
// Afterwards the engine refers to `problem` alone, and the previous one may be freed even before
// the call. Call one setter if the other part is unchanged, or else both; then load a state.
wavesim_status ws_engine_set_medium(ws_engine *engine, const ws_problem *problem,
                                    wavesim_error *error);
wavesim_status ws_engine_set_shots(ws_engine *engine, const ws_problem *problem,
                                   wavesim_error *error);

// The traits that all slabs must share: the least steps among their engines, and the most rows.
typedef struct {
  int pass_steps, halo_rows;
  int64_t max_segment;
} ws_slab_traits;

ws_slab_traits ws_slab_traits_of(const ws_engine *engine);
ws_slab_traits ws_shared_slab_traits(ws_slab_traits first, ws_slab_traits second);

// Connects a slab's engine to its neighbours, once, before it is loaded, and gives it the shared
// traits. Does nothing to any other engine. The channel is copied, and its context must outlive the
// engine.
wavesim_status ws_engine_connect(ws_engine *engine, const ws_channel *channel,
                                 ws_slab_traits shared, wavesim_error *error);

// Makes `state` the base. Its fields may be in the host's memory or the device's. A NULL field is
// loaded as zeros. Its step may be negative.
wavesim_status ws_engine_load(ws_engine *engine, const ws_state *state, wavesim_error *error);

// The same, but the base keeps its step, and the fields that are NULL in `state`.
wavesim_status ws_engine_replace(ws_engine *engine, const ws_state *state, wavesim_error *error);

// The statistics that the base had when it was loaded or committed. After an unchecked window they
// are measured now.
wavesim_status ws_engine_base(ws_engine *engine, ws_state_stats *stats, wavesim_error *error);

// Measures the base and the constants again, and fills in WS_PAIR_BASE and WS_PAIR_CONSTANTS.
wavesim_status ws_engine_audit(ws_engine *engine, ws_check_pair pair[WS_PAIRS],
                               wavesim_error *error);

// On a GPU `start` only queues the segment, so that twins run side by side, and `finish` waits for
// it. A slab's `start` returns after the last exchange. Unless `traces` is NULL, it gets the
// samples of the steps that the segment has produced, as [sample][shot][receiver]. The ws_word_sum
// of all of a window's is pair[WS_PAIR_TRACES].expected.
wavesim_status ws_engine_start(ws_engine *engine, const ws_segment *segment, wavesim_error *error);
wavesim_status ws_engine_finish(ws_engine *engine, void *traces, ws_report *report,
                                wavesim_error *error);
void ws_engine_commit(ws_engine *engine);

// Between windows, computes the wavelets of the steps [*first, *end), which are at most
// max_segment. It narrows that range to where some may sound, and copies those values to the host,
// as [step][wavelet]. They are neither sealed nor checked.
wavesim_status ws_engine_wavelets(ws_engine *engine, int64_t *first, int64_t *end, double *values,
                                  wavesim_error *error);

// Copies `cells` of a field, counted in the field's own indices, to an array with rows of `pitch`
// numbers, in the host's memory or the device's. Rows are numbered on through the shots, as in a
// ws_state. Of a slab's ghost rows, the `halo_rows` nearest to the cut hold the neighbour's values.
// After a commit only the base can be read.
wavesim_status ws_engine_read(ws_engine *engine, ws_state_id which, int field, ws_rect cells,
                              void *to, int64_t pitch, wavesim_error *error);

// The same, between `start` and `finish`. On a GPU, a copy to pinned memory is only queued behind
// the segment, and is complete after `finish`.
void ws_engine_queue_read(ws_engine *engine, ws_state_id which, int field, ws_rect cells, void *to,
                          int64_t pitch);

// The arguments of one ws_engine_read.
typedef struct {
  ws_state_id which;
  int field;
  ws_rect cells;
  void *to;
  int64_t pitch;
} ws_read;

// On a GPU, small reads are much faster together than one by one.
wavesim_status ws_engine_read_all(ws_engine *engine, const ws_read *reads, int count,
                                  wavesim_error *error);

// Pins whole pages of the host's memory, or unpins them once all queued work is done. It does
// nothing on a host backend.
void ws_engine_pin(ws_engine *engine, void *memory, size_t bytes, bool pinned);

#ifdef __cplusplus
}
#endif
