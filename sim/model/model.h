// From a config to the discrete problem, in two stages. The first reads the files that the config
// names. The second touches no file and gives the same bits on every machine, so the config's text
// and those arrays are all that a checkpoint needs to store of the model.
//
// A model may be one rank's slab of the grid (see ws_share), or a batch of a survey's shots.
#pragma once

#include "config/config.h"
#include "io/checkpoint.h"
#include "kernels/state.h"

// Which of several ranks this is, each of which builds a slab of rows. Zeroed, it is the only one.
// A call marked "together" is made by every rank; it gives all the same status and message, and
// these, like every number that is not of the slab itself, do not depend on the number of ranks.
typedef struct {
  int rank, ranks;
  // Replaces each word by its sum over all ranks, modulo 2^64. Called on the caller's thread.
  wavesim_status (*add)(void *context, uint64_t *words, int64_t count, wavesim_error *error);
  void *context;
  // If given, all call it with a failure that they have agreed on, and return what it returns.
  wavesim_status (*blame)(void *context, bool is_own, wavesim_status status, wavesim_error *error);
} ws_share;

// The arrays from users' files, each named by the path of its setting. One that is named after a
// map of the medium or after "initial.pressure" takes that map's place, whatever the config says
// there: that is how a caller gives a map from memory.
typedef struct {
  int count;
  ws_named_array *list;  // in order of name; from malloc, like the data. The names are borrowed
  ws_share share;        // set it first: maps are then read only around this rank's slab
} ws_inputs;

// Adds the files that `config` names and `inputs` does not hold yet; their names live as long as
// the config. Start from {0}, and release `inputs` even after a failure. Together.
wavesim_status ws_inputs_read(const ws_config *config, ws_inputs *inputs, wavesim_error *error);

// Instead adds the inputs that are kept in the checkpoint at `path`, whichever ranks wrote it.
// `listed` has their shapes, and lends their names. Together.
wavesim_status ws_inputs_restore(const ws_config *config, const char *path,
                                 const ws_checkpoint *listed, ws_inputs *inputs,
                                 wavesim_error *error);

// Refuses an output that is a file which the config names or includes.
wavesim_status ws_inputs_check_output(const ws_config *config, const char *output,
                                      wavesim_error *error);

// Adds an array, or replaces the one of that name. Takes its data, even on failure.
wavesim_status ws_inputs_put(ws_inputs *inputs, const char *name, ws_array array,
                             wavesim_error *error);

const ws_array *ws_inputs_find(const ws_inputs *inputs, const char *name);  // or NULL
void ws_inputs_release(ws_inputs *inputs);

typedef struct {
  bool skip_stability_check;
  // Judges the config and fills in everything but the problem's planes and the result's pictures,
  // which stay NULL. It needs little memory, and only warns if the run would not fit this machine.
  bool plan_only;
  int host_engines;  // how many engines the caller will open in host memory, to be counted in
  int host_ranks;    // how many processes on this machine will need as much; 0 counts as 1
  int threads;       // 0 for OpenMP's choice; no bit depends on it
} ws_model_options;

enum { WS_MAX_WARNINGS = 16 };

typedef struct {
  ws_problem problem;  // does not depend on the run's length
  // Of the whole grid and every shot, whatever the slab or batch: what a checkpoint knows its model
  // by. It leaves out the run's length and the initial field. 0 in a plan.
  uint64_t hash;
  int64_t *own_receivers;  // a slab's receivers' places in the result, rising; otherwise NULL
  int64_t steps;
  double dt, dt_limit;  // dt is past the limit only if the check was skipped

  // The result of a run from step 0: grid, spacing, coordinates, snapshot region, pictures.
  // All are of the whole grid and every shot; `result.batch` says which shots a batch holds.
  ws_result_description result;

  // For the energy sentinel. In a lossless box the energy is the initial energy plus all the
  // sources' work since. Otherwise it is at most `energy_slack` (>= 1) times that.
  bool lossless;
  double energy_slack;

  // For `check`. The bytes are those of this slab or batch.
  double slowest, fastest;       // speeds
  double highest_frequency;      // that the sources or the initial field excite; 0 with neither
  double points_per_wavelength;  // at that frequency and the slowest speed; likewise
  double loss_misfit;            // the largest relative error of the attenuation over the band
  double host_bytes;             // inputs, planes and one state
  double engine_bytes;           // one engine, in its backend's memory
  double shot_bytes;             // what one more shot in a batch adds to an engine
  double state_bytes, input_bytes;

  int warning_count;
  wavesim_error warnings[WS_MAX_WARNINGS];

  struct ws_draft *draft;  // private
} ws_model;

// `config` and `inputs` must outlive the model, which must not be moved. Whatever is wrong with
// them, a grid too large for this machine included, is WAVESIM_BAD_INPUT. Release the model even
// after a failure. Together, by `inputs->share`.
// Of a survey this judges every shot, and builds the problem of shot 0.
wavesim_status ws_model_build(const ws_config *config, const ws_inputs *inputs,
                              ws_model_options options, ws_model *model, wavesim_error *error);
void ws_model_release(ws_model *model);  // takes a zeroed one too

// How many shots from `first` on, up to `most`, can be the sheets of one problem; at least 1. The
// layers and the loss are tuned to a shot's wavelets, so a batch ends where their band changes.
int ws_model_batch_size(const ws_model *survey, int first, int most);

// The model of such shots, each with the numbers that it would have alone. It borrows the planes
// of `survey`, which must outlive it, and has no warnings. Any thread may call this. Release the
// batch even after a failure.
wavesim_status ws_model_build_batch(const ws_model *survey, ws_batch shots, ws_model *batch,
                                    wavesim_error *error);

// The rows of input `index` that this rank writes to a checkpoint, perhaps none. Over all ranks
// they make up ws_array_whole_rows of it, each row once.
ws_checkpoint_band ws_model_input_band(const ws_model *model, int index);

// Allocates the state of step 0, on every sheet. On failure there is nothing to release.
wavesim_status ws_model_initial_state(const ws_model *model, ws_state *state, wavesim_error *error);

// Fills `map` with a plane other than WS_RESULT_FINAL that the config asks for, from the sums in
// `state`, and laid out as they are: [sheet][row][nx], over the problem's rows of the user's grid.
// Amplitude A and phase phi are those of A cos(2 pi f t + phi). All are zero until the gathering
// has begun.
void ws_model_map(const ws_model *model, const ws_state *state, ws_result_plane plane,
                  int frequency, double *map);
