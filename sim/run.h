// A run in progress, and the parts that act on it. Start reading at loop.c.
//
// Each rank of a team has a run of its own, for its slab of the grid. They all take the same path
// through these functions, because every decision rests on figures that they have merged. Only a
// failure is one rank's alone, and sim/comm/comm.h says how the others learn of it.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "io/lock.h"
#include "kernels/engine.h"
#include "sim/comm/comm.h"
#include "sim/energy.h"
#include "sim/gather.h"
#include "sim/halo.h"
#include "sim/inject.h"
#include "sim/simulation.h"

// Of the team's messages. The halos take two.
enum { WS_TAG_HALO, WS_TAG_OUTPUT = WS_TAG_HALO + 2, WS_TAG_SURVEY };

typedef struct {
  bool has_rank, has_cell;
  int rank;        // in the job
  int x, y, shot;  // in the user's whole grid
} ws_place;

typedef struct {
  wavesim_sentinel sentinel;  // 0 while none has fired
  int64_t step;               // the first bad one, if it can tell; otherwise 0
  ws_place place;
  wavesim_error why;
} ws_alarm;

// Sets off `alarm` for a sentinel, with a formatted reason.
#define WS_RAISE(alarm, by, ...) ((alarm)->sentinel = (by), ws_explain(&(alarm)->why, __VA_ARGS__))

// What a window came to over the whole grid, with the same bits on every rank.
typedef struct {
  uint64_t checksum, traces_seal;
  bool is_finite;
  double peak;
  ws_place peak_place;
  double energy, work;
  double seconds;          // that the slowest rank took
  double unsaved_seconds;  // from the start of the last checkpoint to the window's end
} ws_totals;

// One try at one window.
typedef struct {
  int64_t first_step, end_step;
  bool vouch;           // whether the reference is to check it
  ws_report report[2];  // of the engine, and of its twin
  ws_totals totals;
  ws_alarm alarm;
} ws_trial;

// A state on the host, and the survey that it must still match once it has been used.
typedef struct {
  ws_state state;
  ws_state_stats survey;
  ws_totals totals;
} ws_copy;

// The checkpoint that is being written. While `busy`, it belongs to `thread`.
typedef struct {
  bool busy;
  pthread_t thread;
  atomic_bool done;
  ws_comm comm;
  ws_copy copy;
  bool borrows_copy;  // and so does not release it
  ws_path staged;     // the temporary file
  ws_result_progress progress;
  ws_energy_books books;
  wavesim_status status;
  wavesim_error error;
  ws_alarm alarm;
} ws_saver;

// All that is made from the config and a checkpoint, and is made again if any of it is damaged.
typedef struct {
  bool has_origin;       // the rig starts from a checkpoint,
  bool continues;        // and goes on with that checkpoint's result
  bool begins_again;     // or computes the result that is there anew; known to rank 0
  ws_checkpoint origin;  // without its arrays' data; keeps the names of the inputs
  ws_path origin_path;
  ws_config *config;
  ws_setup setup;
  uint64_t inputs_hash, problem_hash;  // the seals on this rank's share
  uint64_t initial_checksum;
  ws_energy_scales scales;
  int engines;  // 2 with a twin
  ws_engine *engine[2];
  int64_t max_window;  // that every rank can take
  ws_halo halo;
  ws_trace_gatherer gatherer;
  ws_result *result;  // on rank 0
  bool is_open;       // the result has had its first commit
  void *snapshot;     // room for p

  // The last verified state, which is the engines' base.
  int64_t step;
  ws_state_stats survey;
  ws_totals totals;
  ws_energy_books books;
  bool is_vouched;  // by the reference

  // The window that led to it is written when the next one begins: on a GPU, while that runs.
  bool has_backlog;
  ws_report backlog;
  ws_result_progress vouched;  // the result up to the last written state that was vouched for

  ws_saver saver;
  double saved_at;  // on the clock
} ws_rig;

typedef struct {
  double seconds, steps;  // of recent windows, the older ones fading
  bool is_timed;          // until then they are the backend's estimate, which may be far out
  double audit_seconds;   // that one look at a whole state takes
  int cautious_windows;   // still to come
} ws_pace;

typedef struct {
  ws_comm *comm;
  wavesim *simulation;
  wavesim_options options;
  wavesim_summary *summary;
  ws_lock *lock;
  ws_path output;
  ws_path folder;  // of the checkpoints
  ws_injector injector;
  ws_pace pace;
  bool begun;         // the result is on the disk and is this run's
  uint64_t identity;  // of the problem and its first state, from then on
  bool misfit;        // what is at the output was refused as something to go on from
  bool stopping;      // the caller has asked for it
  double started_at;  // on the clock; 0 before the first step
  bool rebuild;       // the WAVESIM_FAULT being returned can be mended by a new rig
  int rebuilds;       // since the run last got past `rebuilt_at`
  int64_t rebuilt_at;
  ws_rig rig;
} ws_run;

static inline bool ws_in_force(const ws_run *run, wavesim_sentinel sentinel) {
  return (run->summary->sentinels & sentinel) != 0;
}

static inline bool ws_runs_on_host(const ws_run *run) {
  return strcmp(run->summary->backend, "cuda") != 0;
}

// Passes on the status of a call to an engine, and notes a failure as the device's.
static inline wavesim_status ws_on_device(ws_run *run, wavesim_status status) {
  if (status != WAVESIM_FAULT && status != WS_DEVICE_FAILED) return status;
  run->summary->device_failed = true;
  return WAVESIM_FAULT;
}

// Passes on the status of a look at the old result or its checkpoint, and notes a refusal. Others,
// as for a lock or a GPU that is busy for a moment, must not cost that result.
static inline wavesim_status ws_on_old_run(ws_run *run, wavesim_status status) {
  const bool is_claimed = run->lock || !ws_comm_is_root(run->comm);
  if (status == WAVESIM_BAD_INPUT && is_claimed && !run->comm->failure) run->misfit = true;
  return status;
}

// run.c. The first is wavesim_run for a team, each of whose ranks calls it and gets the same
// status. Events and warnings come to rank 0.
wavesim_status ws_run_on_ranks(ws_comm *comm, wavesim *simulation, const wavesim_options *options,
                               wavesim_summary *summary, wavesim_error *error);
void ws_warn(const ws_run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool ws_is_out_of_memory(const wavesim_error *error);

// briefing.c. Finding claims the output, and gives every rank the rig's config and the checkpoint
// to start from, if any. Meanwhile rank 0 can have all verify `origin_path`; `error` names damage.
wavesim_status ws_origin_find(ws_run *run, wavesim_error *error);
wavesim_status ws_origin_verify(ws_run *run, bool *is_sound, wavesim_error *error);

// origin.c: rank 0's part in that; and the newest sound checkpoint of a survey's batch, if any.
wavesim_status ws_origin_search(ws_run *run, wavesim_error *error);
wavesim_status ws_origin_of_batch(ws_run *run, wavesim_error *error);

// overwrite.c: what a run may replace. Rank 0 asks, before anything is written: about an output
// that is to be new; about the config of a result that is to be resumed; and, once the model is
// known, about the steps and checkpoints that going on from the origin would drop.
wavesim_status ws_check_new_output(const ws_run *run, wavesim_error *error);
wavesim_status ws_check_same_run(const ws_run *run, wavesim_error *error);
wavesim_status ws_check_keeps_steps(const ws_run *run, wavesim_error *error);

// totals.c. Agreeing leaves every rank with the same alarm, if any of them had one.
ws_place ws_place_of(const ws_run *run, ws_node node);
wavesim_status ws_totals_add(ws_run *run, const ws_report *report, double seconds,
                             ws_totals *totals, wavesim_error *error);
wavesim_status ws_alarm_agree(ws_comm *comm, ws_alarm *alarm, wavesim_error *error);

// rig.c. Once its origin is found, a rig is built up to its model, which is sealed, and then
// started: state, engines and result. It is to be closed even after a failure.
wavesim_status ws_rig_build(ws_run *run, wavesim_error *error);
wavesim_status ws_rig_seal(ws_run *run, wavesim_error *error);  // for a model built elsewhere
wavesim_status ws_rig_start(ws_run *run, wavesim_error *error);
void ws_rig_close(ws_run *run);

// The parts of starting that a survey needs, whose own rig takes no step. The first checks that the
// model is that of the origin and of earlier rigs; the last notes that the result is now this
// run's.
wavesim_status ws_rig_identify(ws_run *run, wavesim_error *error);
ws_result_description ws_rig_describe(const ws_run *run);  // the result that it is to write
wavesim_status ws_rig_note_beginning(ws_run *run, wavesim_error *error);

// engines.c. Choosing settles the backend. Opening adds the engines, and loads `state`, whose own
// checksum is given.
wavesim_status ws_backend_choose(ws_run *run, wavesim_error *error);
wavesim_status ws_engines_add(ws_run *run, wavesim_error *error);
void ws_engines_describe(ws_run *run);  // in the summary
wavesim_status ws_engines_open(ws_run *run, const ws_state *state, uint64_t checksum,
                               wavesim_error *error);

// loop.c. Ending takes the status of the windows, and completes the result and a last checkpoint.
wavesim_status ws_loop_windows(ws_run *run, wavesim_error *error);
wavesim_status ws_loop_end(ws_run *run, wavesim_status status, wavesim_error *error);
wavesim_status ws_loop_last_copy(ws_run *run, ws_copy *copy, wavesim_error *error);  // release it

// trial.c. Advancing also clears the backlog.
wavesim_status ws_trial_advance(ws_run *run, int64_t steps, ws_trial *trial, wavesim_error *error);
ws_energy_entry ws_trial_energy(const ws_rig *rig, const ws_trial *trial);
wavesim_status ws_trial_commit(ws_run *run, const ws_trial *trial, wavesim_error *error);

// pace.c
wavesim_status ws_pace_steps(const ws_run *run, int64_t *steps, wavesim_error *error);  // next
double ws_pace_seconds(const ws_run *run, int64_t steps);
void ws_pace_note(ws_run *run, const ws_trial *trial);
bool ws_pace_wants_reference(const ws_run *run, const ws_trial *trial);
bool ws_pace_wants_checkpoint(const ws_run *run, int64_t step, const ws_totals *totals);
bool ws_pace_wants_stop(const ws_run *run, int64_t step);

// sentinels.c: leaves an agreed alarm in the trial, or none.
wavesim_status ws_sentinels_check(ws_run *run, ws_trial *trial, wavesim_error *error);

// seal.c. Each raises `alarm` on this rank if it finds a change; those that take the run, only if
// the seal is in force. The audit is of the engines' base and constants.
wavesim_status ws_seal_audit(ws_run *run, ws_alarm *alarm, wavesim_error *error);
void ws_seal_tallies(const ws_check_pair pair[WS_PAIRS], ws_pair_kind first, ws_pair_kind last,
                     ws_alarm *alarm);
void ws_seal_field(const ws_run *run, const ws_state_stats *survey, int field, const void *data,
                   ws_alarm *alarm);
void ws_seal_host(const ws_run *run, const ws_copy *copy, ws_alarm *alarm);  // `copy` may be NULL
uint64_t ws_inputs_hash(const ws_config *config, const ws_inputs *inputs);

// patches.c: the reference's check of a trial, on a few patches or on the whole grid.
wavesim_status ws_patches_check(ws_run *run, ws_trial *trial, wavesim_error *error);
wavesim_status ws_patches_check_all(ws_run *run, const ws_trial *trial, ws_alarm *alarm,
                                    wavesim_error *error);
double ws_patches_least_seconds(const ws_run *run);

// tracks.c. A window's tracks are what it leaves beside its state. Those of a `failed` one, against
// its `clean` replay, narrow its alarm to a rank, a step and a cell.
typedef struct {
  char *traces;
  ws_halo_log halos;
} ws_tracks;
wavesim_status ws_tracks_keep(ws_run *run, const ws_trial *failed, ws_tracks *tracks,
                              wavesim_error *error);
wavesim_status ws_tracks_follow(ws_run *run, const ws_tracks *tracks, const ws_trial *clean,
                                ws_trial *failed, wavesim_error *error);
void ws_tracks_release(ws_tracks *tracks);

// recovery.c. Both take an agreed alarm, and tell the caller what happened. The second always
// returns WAVESIM_FAULT.
wavesim_status ws_recover(ws_run *run, ws_trial *failed, wavesim_error *error);
wavesim_status ws_rebuild(ws_run *run, int64_t step, const ws_alarm *alarm, wavesim_error *error);

// output.c. Taking makes a verified trial the backlog, and flushing writes that, if there is one.
wavesim_status ws_output_first(ws_run *run, ws_state *state, wavesim_error *error);
wavesim_status ws_output_take(ws_run *run, const ws_trial *trial, wavesim_error *error);
wavesim_status ws_output_flush(ws_run *run, wavesim_error *error);
wavesim_status ws_output_last(ws_run *run, const ws_copy *copy, wavesim_error *error);
ws_result_progress ws_output_progress(const ws_rig *rig);  // zeros except on rank 0
wavesim_status ws_copy_base(ws_run *run, ws_copy *copy, wavesim_error *error);  // then release it

// saver.c. Writing saves a copy of the base, and waits. Waiting tells how the writing went.
wavesim_status ws_saver_write(ws_run *run, ws_copy *copy, wavesim_error *error);
wavesim_status ws_saver_wait(ws_run *run, wavesim_error *error);
wavesim_status ws_saver_tend(ws_run *run, wavesim_error *error);  // between windows
wavesim_status ws_saver_save(ws_run *run, wavesim_error *error);  // waits, copies and starts
void ws_saver_join(ws_run *run);                                  // waits, and does not tell

// What a checkpoint carries for the run beside the state. Writing fails only for lack of memory.
enum { WS_NOTES_BYTES = 512 };
bool ws_saver_write_notes(const ws_run *run, char text[WS_NOTES_BYTES]);
wavesim_status ws_saver_read_notes(ws_rig *rig, bool *has_books, wavesim_error *error);

// A field as a checkpoint has it: the whole's shape, sheet under sheet; and this rank's rows of it.
ws_array ws_saver_shape_of(const ws_field *field);
ws_checkpoint_band ws_saver_band_of(const ws_field *field, void *data);
