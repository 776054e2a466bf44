// Builds the discrete problem from a ws_spec. It touches no file, and gives the same bits on every
// machine and for any number of threads or ranks.
//
// A model may be one rank's slab of the grid, a batch of a survey's shots, or a stack of such
// batches over several media (see stack.h). A collective call is
// made by every rank, and gives all of them the same status and message.
#pragma once

#include "base/batch.h"
#include "kernels/state.h"
#include "sim/comm/comm.h"
#include "sim/model/spec.h"

typedef struct {
  ws_comm *comm;  // the ranks that share the grid, or NULL for one; it must outlive the model
  int threads;    // 0 for OpenMP's choice
  bool skip_stability_check;
  // Check the spec and fill in the model's numbers, but allocate no planes. Exceeding the memory
  // limit is then only a warning.
  bool plan_only;
  bool takes_snapshots;  // so their error is reported
  double memory_limit;   // the bytes that this machine offers; 0 for no limit
  int host_engines;      // engines that the caller will open in host memory, to count against it
  bool has_sum;          // an engine also holds the sum for superposition
  int host_ranks;        // processes on this machine that each need as much; 0 counts as 1
  int shots_before;      // in other media; added to the numbers in a batch's `batch` and checksums
  // The model is a survey that serves only to build batches. It then has no `hash`, no PML and no
  // predicted errors.
  bool batches_only;
  struct ws_cache *cache;  // see cache.h; may be NULL. It must outlive the model
} ws_model_options;

enum { WS_MAX_WARNINGS = 16 };

typedef struct {
  const ws_spec *spec;
  ws_problem problem;  // no step of it depends on the run's length

  // These describe the whole grid and every shot, whatever the slab or batch.
  int nx, ny;  // without the PML
  // If not 0, each shot is stepped on only so many columns; see aperture.h. In a batch, so is `nx`.
  int aperture_columns;
  int shots;                   // 0 unless this is a survey
  int64_t sources, receivers;  // the most points in any shot
  int64_t steps;
  int64_t trace_every;  // steps between the traces' samples
  int components;       // that each receiver records: 1, or with velocity 3; see velocity.h
  double dt, dt_limit;  // dt is past the limit only if the check was skipped
  bool corrects_time;   // wavelets and traces are corrected for the dispersion of the time steps
  // In a time reversal, the step at which the recordings reach their start; otherwise 0. The time
  // correction then makes the field of this step exact, instead of the traces.
  int64_t refocusing_step;
  // Identifies the model in checkpoints. It leaves out the run's length and the initial field, and
  // is 0 with `plan_only`.
  uint64_t hash;
  bool has_property[WS_PROPERTIES], has_obstacles, has_initial_field, takes_snapshots;
  bool lossless;                  // no medium, side or obstacle absorbs energy
  double slowest, fastest;        // wave speeds
  double highest_frequency;       // that the sources or the initial field excite; 0 with neither
  double points_per_wavelength;   // at that frequency and the slowest speed; 0 with neither
  double q_band[2], q_frequency;  // as given or worked out; zeros without loss
  double maps_start, peak_start;  // likewise, in seconds
  ws_point smoothing;             // likewise, of the initial pressure; zeros for none
  // The relative L2 errors that the grid is predicted to cause: in the worst trace, and in the
  // last snapshot before the waves leave the grid. Zero if no wave gets there.
  double trace_error, snapshot_error;
  double peak_error, map_error;  // likewise, of peak maps and averaged ones; zero without them
  // Those take a rigid mask as it is. Against the room or the object that it shows, the traces (or
  // without receivers the field) and their decay may differ by this much. Zeros without such a
  // mask; the second also without receivers, or obstacles that absorb.
  double mask_error, decay_error;
  double loss_misfit;       // the largest relative error of the attenuation, wherever that matters
  bool maps_should_settle;  // the maps begin when the waves are expected to have settled

  // These describe this slab or batch.
  ws_batch batch;          // all zero unless from ws_model_build_batch
  int first_row, rows;     // the rows of the user's grid that it owns
  int64_t *own_receivers;  // the index in the shot of each of a slab's receivers, rising; or NULL
  double host_bytes;       // arrays, planes and one state
  double engine_bytes;     // one engine, in its backend's memory
  double shot_bytes;       // what one more shot in a batch adds to an engine
  double shot_host_bytes;  // and on the host
  double spare_bytes;      // that the memory limit leaves this process; INFINITY without one
  double state_bytes, input_bytes;
  uint64_t seal;  // the ws_problem_hash that `problem` had when it was built

  int warning_count;
  wavesim_error warnings[WS_MAX_WARNINGS];

  struct ws_builder *builder;  // private
} ws_model;

typedef struct {
  int first, count;
} ws_rows;

// The rows of a map that this rank needs; with periodic sides they may wrap round to row 0. It does
// not read the spec's arrays.
wavesim_status ws_model_rows_needed(const ws_spec *spec, ws_comm *comm, ws_rows *rows,
                                    wavesim_error *error);

// Collective. `spec` and its arrays must outlive the model, which must not be moved. A spec that
// cannot be run, or not within the memory limit, is WAVESIM_BAD_INPUT. For a survey this checks
// every shot and builds the problem of shot 0. Release the model even after a failure.
wavesim_status ws_model_build(const ws_spec *spec, ws_model_options options, ws_model *model,
                              wavesim_error *error);
void ws_model_release(ws_model *model);  // accepts a zeroed model

// Whether the problem still matches its seal, and for a batch also that of its survey.
bool ws_model_is_intact(const ws_model *model);

// A hash of all that was computed to build the model and that a result can depend on. Two builds of
// one model by one rank give the same.
uint64_t ws_model_fingerprint(const ws_model *model);

// The `q_band` and `q_frequency` with which version 1 of the numerics fitted the loss of a shot.
// Any model of the same spec will do, also one with `plan_only`. Zeros if nothing is excited.
void ws_model_version_1_band(const ws_model *model, int shot, double q_band[2],
                             double *q_frequency);

typedef struct {
  double dx, dy, dt;
} ws_resolution;

// The outputs that have a predicted error.
typedef enum {
  WS_OF_TRACES,
  WS_OF_FIELD,
  WS_OF_PEAK_MAPS,
  WS_OF_AVERAGED_MAPS,
  WS_PREDICTIONS
} ws_prediction;

typedef struct {
  const char *name;  // NULL unless the output was asked for. The final field is if nothing else is
  double error;
} ws_predicted;

ws_predicted ws_model_predicted(const ws_model *model, ws_prediction output);

// The coarsest resolutions whose predicted errors are at most `target`, with the model's order and
// correction of time. One is all zero if the model predicts no error there.
wavesim_status ws_model_resolution_for(const ws_model *model, double target,
                                       ws_resolution needed[WS_PREDICTIONS], wavesim_error *error);

// For a survey with `batches_only`. The first sets `trace_error`. The second then adds a warning if
// that is large, which takes much longer; the others if the final field's or a map's is.
wavesim_status ws_model_predict_traces(ws_model *survey, wavesim_error *error);
wavesim_status ws_model_warn_of_traces(ws_model *survey, wavesim_error *error);
wavesim_status ws_model_warn_of_field(ws_model *survey, wavesim_error *error);
wavesim_status ws_model_warn_of_maps(ws_model *survey, wavesim_error *error);

// How many shots from `first` on, up to `most`, can share one problem; at least 1. The PML is
// fitted to a shot's wavelets, so a batch may end where their band changes.
int ws_model_batch_size(const ws_model *survey, int first, int most);

// The model of such a batch, in which each shot has the numbers that it would have alone. It
// shares memory with `survey`, which must outlive it, and has no warnings. Any thread may call
// this. Release the batch even after a failure. Only the second uses a cache.
wavesim_status ws_model_build_batch(const ws_model *survey, ws_batch shots, ws_model *batch,
                                    wavesim_error *error);
wavesim_status ws_model_build_batch_with(const ws_model *survey, ws_batch shots,
                                         struct ws_cache *cache, ws_model *batch,
                                         wavesim_error *error);

// The column of the survey's grid that is column 0 for a shot of a batch; 0 without apertures.
int ws_model_first_column(const ws_model *model, int shot);

// A shallow copy of the problem that is as wide as a shot's aperture. Only its sizes are valid.
ws_problem ws_stepped_sizes(const ws_model *model);

// Allocates the state of step 0 for every shot. On failure there is nothing to release.
wavesim_status ws_model_initial_state(const ws_model *model, ws_state *state, wavesim_error *error);

// What the sentinels need to know of the whole grid.
typedef struct {
  bool lossless;      // the energy equals the initial energy plus the sources' work
  double headroom;    // otherwise it may be up to this many times that
  double epsilon;     // of the precision
  double least_peak;  // below this amplitude, flushed denormals would outweigh rounding
  // Rigid or periodic walls may enclose a region, for so many steps that any net push on it grows
  // into a large mean pressure.
  bool drifts;
  // A pulse is a wavelet that begins within the run, and ends. These are steps, and 0 without one.
  double last_pulse_start, last_pulse_end;
  double fading_steps;  // in which a wave may lose most of its energy; INFINITY if lossless
  double nodes;
  double courant;        // the most cells that a wave travels in a step
  double stiffness;      // the largest
  double operator_norm;  // a bound on the norm of the spatial operator
} ws_model_scales;

// Collective.
wavesim_status ws_model_find_scales(const ws_model *model, ws_model_scales *scales,
                                    wavesim_error *error);

// Amplitude A and phase phi are those of A cos(2 pi f t + phi).
typedef enum {
  WS_PEAK_MAP,
  WS_PEAK_NEGATIVE_MAP,
  WS_RMS_MAP,
  WS_AMPLITUDE_MAP,
  WS_PHASE_MAP,
  WS_INTENSITY_MAP,
  WS_HEATING_MAP
} ws_accumulated_map;

// Computes a map that the spec asks for from the sums in `state`, as map[shot][rows][nx]. It is
// zero until accumulation starts. `frequency` is an index into the spec's list.
wavesim_status ws_model_map(const ws_model *model, const ws_state *state, ws_accumulated_map kind,
                            int frequency, double *map, wavesim_error *error);

// Whether a tone's field at the run's end is not the steady one that the maps should show, as when
// a resonator is still ringing up. Collective.
wavesim_status ws_model_is_unsettled(const ws_model *model, const ws_state *state,
                                     bool *is_unsettled, wavesim_error *error);

// The medium at every `stride`-th node, as [ceil(ny / stride)][ceil(nx / stride)]. Arrays that are
// NULL are skipped; that of a property which the model lacks must be.
typedef struct {
  int stride;
  float *property[WS_PROPERTIES];  // Q is infinite where there is no loss
  float *obstacle;                 // 1 inside obstacles, else 0
  // As in ws_result_medium. Unlike `obstacle`, they show shapes that lie between the nodes.
  // `absorption` needs `material`.
  float *material, *absorption;
  float *initial_pressure;
} ws_medium_pictures;

// Fills in the rows that this slab owns.
wavesim_status ws_model_draw(const ws_model *model, ws_medium_pictures pictures,
                             wavesim_error *error);
