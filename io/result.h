// The result file of a run. docs/files.md describes its contents.
//
// It is created at its full size under a temporary name, and renamed into place. From then on only
// raw data is overwritten, without HDF5, so that other programs can read it meanwhile. Appended
// data counts once it is committed. After a kill or a failed write at any moment, the file is as it
// was at the last commit or at the one in progress.
//
// A survey's result holds many shots, each with its own commits. io/survey.h creates it. A
// ws_result is then one batch of its shots, and every call here acts on those alone. Processes may
// write different batches at once.
//
// One thread at a time may use a result, but any thread may sync it. The caller holds the lock of
// io/lock.h. After a call fails, a result is fit only to be closed.
#pragma once

#include "base/basics.h"
#include "base/batch.h"
#include "base/error.h"
#include "base/lattice.h"

typedef struct ws_result ws_result;
typedef struct ws_earlier_traces ws_earlier_traces;  // see io/earlier_traces.h

typedef struct {
  char text[33];  // 128 random bits in hex
} ws_run_id;

// How far a result has got. The hashes depend only on the data, not on how it was appended.
typedef struct {
  ws_run_id run_id;
  ws_batch batch;
  int64_t step;
  uint64_t traces_hash, snapshots_hash;  // summed over the batch, and the traces' components
} ws_result_progress;

typedef struct {
  int64_t count;        // in one shot
  const double *x, *y;  // in metres; a survey's are [shot][count], NaN where a shot has fewer
} ws_result_points;

// The medium for pictures, as [height][width] over `region`. Any map may be NULL.
typedef struct {
  ws_lattice region;  // stride it to about 2000 nodes a side
  const float *speed, *density, *q, *attenuation;
  const float *obstacle;  // 1 inside obstacles, else 0
  // 0 outside obstacles; 1 if rigid, 2 if free, 3 if `absorption` is that at normal incidence, and
  // 4 if it is that of a diffuse field.
  const float *material, *absorption;
  const float *initial_pressure;
  char sides[48];  // the kinds of the left, right, top and bottom side, as four words
} ws_result_medium;

// What the sources emit, at the traces' samples from `first` on.
typedef struct {
  char description[128];  // empty unless they all emit the same
  const char *source_kind;
  double delay, band[2];
  double jump_frequency;         // up to which the jump of a cut-off wavelet reaches, or 0
  double points_per_wavelength;  // at the top of the band
  int order;                     // of the scheme, on which it depends how many are enough
  int64_t first, count;
  const double *samples;
} ws_result_wavelet;

// Needed only during the call that takes it.
typedef struct {
  const char *config;  // as run
  int numerics_version;
  bool changes_numerics;  // its earlier steps were computed with an earlier version
  uint64_t model_hash;    // of the problem and its initial state
  bool keeps_additions;   // keep what users have added to the result that is replaced
  int number_size;        // 4 or 8 bytes
  int nx, ny;             // the user's grid
  double dx, dy, dt;
  double origin_x, origin_y;  // where node (0, 0) lies
  int64_t first_step;         // 0, unless the result continues another run from that step
  int64_t steps;              // the step at which the run ends
  int64_t trace_every;
  bool velocity;                            // is recorded besides the pressure
  bool corrects_time;                       // in the wavelets
  bool corrects_traces;                     // at the run's end; see io/raw_traces.h
  const ws_earlier_traces *earlier_traces;  // needed for that if `first_step` is not 0
  double trace_error, snapshot_error;       // as predicted
  int64_t snapshot_every;                   // 0 for none
  ws_lattice snapshot_region;
  ws_result_points sources, receivers;
  const int64_t *receiver_live;  // like their positions: 1, or 0 if dead or padding. May be NULL
  ws_result_wavelet wavelet;
  ws_result_medium medium;
  bool peak, peak_negative, rms, intensity, heating;
  int frequency_count;  // of the maps of amplitude and phase
  const double *frequencies;
  int shots;       // in the whole survey; 0 for a single run
  ws_batch batch;  // the shots to write; if there are any, positions and medium are ignored
} ws_result_description;

// Generates a run id. The caller then appends the samples of `first_step`, if that step is sampled,
// and commits. Only that first commit replaces whatever is at `path`. An output that cannot be
// written or does not fit is WAVESIM_BAD_INPUT, and nothing has changed. For a batch, the survey
// must already be at `path`. It keeps its run id, and the batch's shots are emptied at once.
wavesim_status ws_result_create(const char *path, const ws_result_description *description,
                                ws_result **result, wavesim_error *error);

// Opens the result that a checkpoint belongs to, and rewinds it to the checkpoint's `progress`.
// WAVESIM_BAD_INPUT, with nothing changed, unless run id, shapes and hashes agree. If `steps`
// or the numerics differ from the file's, the file is rewritten by copy and rename, keeping what
// users have added. `first_step` and `corrects_traces` are taken from the file. A survey cannot
// change its length.
wavesim_status ws_result_reopen(const char *path, const ws_result_description *description,
                                const ws_result_progress *progress, ws_result **result,
                                wavesim_error *error);

void ws_result_close(ws_result *result);  // neither commits nor syncs; accepts NULL

// Samples come in order. Sample k is that of step k * trace_every, whatever `first_step` is.
// `traces` is [samples][shot][receiver]. Without receivers this does nothing.
// Component 0 is the pressure, and 1 and 2 are the velocity along x and y.
wavesim_status ws_result_append_component(ws_result *result, int component, int64_t first_sample,
                                          int64_t samples, const void *traces,
                                          wavesim_error *error);

// Whole rows of a snapshot or a plane, for every shot. Bands let one process write a field that is
// too large for its memory.
typedef struct {
  int y, height;
  const void *corner;         // node (0, y) of the first shot
  int64_t pitch, shot_pitch;  // in numbers, to the next row and to the next shot
} ws_result_band;

// The bands of a snapshot come from top to bottom.
wavesim_status ws_result_append_snapshot_band(ws_result *result, int64_t step,
                                              const ws_result_band *band, wavesim_error *error);

// Planes cover the user's grid. The final field is in the run's precision, the maps in float64.
typedef enum {
  WS_RESULT_FINAL,
  WS_RESULT_PEAK,
  WS_RESULT_RMS,
  WS_RESULT_AMPLITUDE,  // one for each frequency
  WS_RESULT_PHASE,      // likewise, in radians
  WS_RESULT_INTENSITY,
  WS_RESULT_HEATING,
  WS_RESULT_PEAK_NEGATIVE,
  WS_RESULT_PLANES,
} ws_result_plane;

static inline bool ws_plane_has_frequencies(int plane) {
  return plane == WS_RESULT_AMPLITUDE || plane == WS_RESULT_PHASE;
}

// Planes belong to the step of the next commit. Before it, write every row of every plane once, in
// any order, or write none. A commit of a later step drops them.
wavesim_status ws_result_write_plane_band(ws_result *result, ws_result_plane plane, int frequency,
                                          const ws_result_band *band, wavesim_error *error);

// The checksum of each shot's state, which is kept and dropped with the planes.
wavesim_status ws_result_write_checksums(ws_result *result, const uint64_t *checksums,
                                         wavesim_error *error);

// Notes that only the steps after `step` have the result's version of the numerics. It does nothing
// in a result whose numerics have never changed.
wavesim_status ws_result_note_change_of_numerics(ws_result *result, int64_t step,
                                                 wavesim_error *error);

// Adds to a history of fixed size, which keeps the last value in each part of the run.
// A survey has none.
wavesim_status ws_result_note_energy(ws_result *result, int64_t step, double energy,
                                     wavesim_error *error);

// Sets /steps_done. Exactly the samples and snapshots up to `step` must have been appended. It
// costs two small writes for each shot and no sync, so it can follow every window. The exception is
// a batch with new planes: those are synced first, because a finished shot has no checkpoint.
wavesim_status ws_result_commit(ws_result *result, int64_t step, wavesim_error *error);

// The progress at the last commit, which a checkpoint of that step stores.
ws_result_progress ws_result_progress_of(const ws_result *result);

// Goes back to the progress of the last commit or an earlier one, and erases all that came after.
wavesim_status ws_result_rewind(ws_result *result, const ws_result_progress *progress,
                                wavesim_error *error);

// Makes all commits so far durable. Call it before publishing a checkpoint, and at the end. It
// fails if the file has been moved or removed; a commit does not notice a move.
wavesim_status ws_result_sync(const ws_result *result, wavesim_error *error);

// The run id of the result at `path`, and how far it has got.
wavesim_status ws_result_peek(const char *path, ws_result_progress *progress, wavesim_error *error);

// Likewise for a batch: the step is that of its least advanced shot, or -1 if one has not begun.
wavesim_status ws_result_peek_batch(const char *path, ws_batch batch, ws_result_progress *progress,
                                    wavesim_error *error);

// Writes only the part of a result that describes the model: config, medium, sources and receivers.
wavesim_status ws_result_write_model(const char *path, const ws_result_description *description,
                                     wavesim_error *error);
