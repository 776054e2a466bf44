// A run in progress, and the parts that act on it. Start reading at loop.c.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "io/lock.h"
#include "sim/energy.h"
#include "sim/inject.h"
#include "sim/simulation.h"
#include "sim/team.h"

typedef struct {
  wavesim_sentinel sentinel;  // 0 while none has fired
  int64_t step;               // the first bad one, if it can tell; otherwise 0
  bool has_node;
  ws_node node;
  wavesim_error why;
} ws_alarm;

// Sets off `alarm` for a sentinel, with a formatted reason.
#define WS_RAISE(alarm, by, ...) ((alarm)->sentinel = (by), ws_explain(&(alarm)->why, __VA_ARGS__))

// One try at one window.
typedef struct {
  int64_t first_step, end_step;
  bool vouch;           // whether the reference is to check it
  ws_report report[2];  // of the engine, and of its twin
  double seconds;
  ws_alarm alarm;
} ws_trial;

// A state on the host, and the survey that it must still match once it has been used.
typedef struct {
  ws_state state;
  ws_survey survey;
} ws_copy;

// The checkpoint that is being written. While `busy`, it belongs to `thread`.
typedef struct {
  bool busy;
  pthread_t thread;
  atomic_bool done;
  ws_copy copy;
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
  ws_checkpoint origin;  // keeps the names of the inputs
  ws_config *config;
  ws_inputs inputs;
  ws_model model;
  uint64_t inputs_hash, problem_hash, initial_checksum;
  ws_energy_scales scales;
  int engines;  // 2 with a twin
  ws_engine *engine[2];
  ws_result *result;
  bool is_open;    // the result has had its first commit
  void *snapshot;  // room for p

  // The last verified state, which is the engines' base.
  int64_t step;
  ws_survey survey;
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
  ws_team *team;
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
  if (status == WAVESIM_FAULT) run->summary->device_failed = true;
  return status;
}

// run.c. The first is wavesim_run for a team, each of whose ranks calls it and gets the same
// status. Events and warnings come to rank 0.
wavesim_status ws_run_in_team(ws_team *team, wavesim *simulation, const wavesim_options *options,
                              wavesim_summary *summary, wavesim_error *error);
void ws_warn(const ws_run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));

// origin.c: claims the output, and finds the rig's config and the checkpoint to start from, if any.
wavesim_status ws_origin_find(ws_run *run, wavesim_error *error);

// rig.c. A rig is to be closed even if it failed to open.
wavesim_status ws_rig_open(ws_run *run, wavesim_error *error);
void ws_rig_close(ws_run *run);

// engines.c. The first settles the backend; the second loads `state`, whose checksum is given.
wavesim_status ws_backend_choose(ws_run *run, wavesim_error *error);
wavesim_status ws_engines_open(ws_run *run, const ws_state *state, uint64_t checksum,
                               wavesim_error *error);

// loop.c
wavesim_status ws_loop(ws_run *run, wavesim_error *error);

// trial.c. Advancing also clears the backlog.
wavesim_status ws_trial_advance(ws_run *run, int64_t steps, ws_trial *trial, wavesim_error *error);
wavesim_status ws_trial_commit(ws_run *run, const ws_trial *trial, wavesim_error *error);

// pace.c
int64_t ws_pace_steps(const ws_run *run);  // of the next window
double ws_pace_seconds(const ws_run *run, int64_t steps);
void ws_pace_note(ws_run *run, const ws_trial *trial);
bool ws_pace_wants_reference(const ws_run *run, int64_t step);
bool ws_pace_wants_checkpoint(const ws_run *run, int64_t step);
bool ws_pace_wants_stop(const ws_run *run, int64_t step);

// sentinels.c
wavesim_status ws_sentinels_check(ws_run *run, ws_trial *trial, wavesim_error *error);

// seal.c. Each raises `alarm` if it finds a change; those that take the run, only if the seal is in
// force. The audit is of the engines' base and constants.
wavesim_status ws_seal_audit(ws_run *run, ws_alarm *alarm, wavesim_error *error);
void ws_seal_tallies(const ws_tally tally[WS_TALLIES], ws_tally_kind first, ws_tally_kind last,
                     ws_alarm *alarm);
void ws_seal_field(const ws_run *run, const ws_survey *survey, int field, const void *data,
                   ws_alarm *alarm);
void ws_seal_host(const ws_run *run, const ws_copy *copy, ws_alarm *alarm);  // `copy` may be NULL
uint64_t ws_inputs_hash(const ws_config *config, const ws_inputs *inputs);

// patches.c: the reference's check of a trial, on a few patches or on the whole grid.
wavesim_status ws_patches_check(ws_run *run, ws_trial *trial, wavesim_error *error);
wavesim_status ws_patches_check_all(ws_run *run, const ws_trial *trial, ws_alarm *alarm,
                                    wavesim_error *error);
double ws_patches_least_seconds(const ws_run *run);

// recovery.c. Both tell the caller what happened; the second always returns WAVESIM_FAULT.
wavesim_status ws_recover(ws_run *run, ws_trial *failed, wavesim_error *error);
wavesim_status ws_rebuild(ws_run *run, int64_t step, const ws_alarm *alarm, wavesim_error *error);

// output.c. Taking makes a verified trial the backlog, and flushing writes that, if there is one.
wavesim_status ws_output_first(ws_run *run, const ws_state *state, wavesim_error *error);
wavesim_status ws_output_take(ws_run *run, const ws_trial *trial, wavesim_error *error);
wavesim_status ws_output_flush(ws_run *run, wavesim_error *error);
wavesim_status ws_output_last(ws_run *run, const ws_copy *copy, wavesim_error *error);
wavesim_status ws_copy_base(ws_run *run, ws_copy *copy, wavesim_error *error);  // then release it

// saver.c. Starting takes the copy, which must be of the base. Waiting tells how the writing went.
wavesim_status ws_saver_start(ws_run *run, ws_copy *copy, wavesim_error *error);
wavesim_status ws_saver_wait(ws_run *run, wavesim_error *error);
wavesim_status ws_saver_tend(ws_run *run, wavesim_error *error);  // between windows
wavesim_status ws_saver_save(ws_run *run, wavesim_error *error);  // waits, copies and starts
void ws_saver_join(ws_run *run);                                  // waits, and does not tell
wavesim_status ws_saver_read_notes(ws_rig *rig, bool *has_books, wavesim_error *error);
