// The layout of a result, for the code that writes one and the code that reads one.
#pragma once

#include "io/commit.h"
#include "io/disk.h"
#include "io/reader.h"
#include "io/result.h"

typedef struct {
  char program_version[32], run_id[sizeof(ws_run_id)], precision[8];
  int64_t numerics_version, nx, ny;
  double dx, dy, dt;
  int64_t first_step, steps, trace_every, snapshot_every;
  int64_t shots;  // 0 unless it is a survey
  // From version 2 on.
  int64_t time_correction;
  double trace_error, snapshot_error;
} ws_result_header;

extern const ws_format ws_result_format;

// Entries are overwritten one by one, between commits, so each has its own checksum. An entry is
// valid only if its step is committed. An empty slot has the step NaN.
typedef struct {
  double step, energy;
  double checksum;  // of the two above
} ws_history_entry;

double ws_history_checksum(const ws_history_entry *entry);

enum { WS_HISTORY_SLOTS = 2048 };

// The datasets that change after the file is laid out. An output that the run lacks has rank 0.
typedef struct {
  ws_dataset output[WS_OUTPUTS];
  ws_dataset steps_done, commits;
  ws_dataset history;  // of ws_history_entry; a survey has none
  // See io/raw_traces.h. The last holds the raw samples before `first_step`.
  ws_dataset samples_corrected, corrected_checksum[WS_COMPONENTS];
  ws_dataset raw_traces[WS_COMPONENTS], earlier_traces[WS_COMPONENTS];
  ws_dataset numerics_changed_at;  // has no size unless they have changed
} ws_result_datasets;

// The names of all but the outputs, and the shapes that do not vary among single runs.
extern const ws_result_datasets ws_result_template;

// What the traces hold.
typedef struct {
  int64_t samples;               // that are corrected: none or all, or else WS_BEING_REWRITTEN
  uint64_t hash[WS_COMPONENTS];  // of the corrected ones
} ws_correction;

enum { WS_BEING_REWRITTEN = -1 };

// Describes a single run, one shot or a whole survey. A shot looks exactly like a single run,
// hashes included. A whole survey has a leading shot axis in each dataset, and no commit.
typedef struct {
  ws_result_header header;
  ws_result_datasets datasets;
  ws_commit commit;
  ws_correction correction;
  uint64_t earlier_traces_hash[WS_COMPONENTS];
  int64_t numerics_changed_at;
} ws_result_contents;

// How many of the traces' components it has: the pressure, or all.
static inline int ws_component_count(const ws_result_contents *contents) {
  return contents->datasets.output[WS_TRACES_VX].rank > 0 ? WS_COMPONENTS : 1;
}

static inline bool ws_has_raw_traces(const ws_result_contents *contents) {
  return contents->datasets.raw_traces[WS_TRACES].rank > 0;
}

static inline bool ws_has_changed_numerics(const ws_result_contents *contents) {
  return contents->datasets.numerics_changed_at.size > 0;
}

// The dataset whose checksum a commit has for `output`.
static inline const ws_dataset *ws_committed_dataset(const ws_result_contents *contents,
                                                     int output) {
  const bool is_raw = output < WS_COMPONENTS && contents->datasets.raw_traces[output].rank > 0;
  return is_raw ? &contents->datasets.raw_traces[output] : &contents->datasets.output[output];
}

static inline bool ws_awaits_correction(const ws_result_contents *contents) {
  return ws_has_raw_traces(contents) && contents->correction.samples <= 0;
}

// Steps between the samples of a series, and the number of its first sample.
int64_t ws_series_every(const ws_result_header *header, int series);
int64_t ws_series_first(const ws_result_header *header, int series);

// How many rows one sample of a series takes, and how many it has once `step` is done.
int64_t ws_series_sample_rows(const ws_result_contents *contents, int series);
int64_t ws_series_rows(const ws_result_contents *contents, int series, int64_t step);

// The header and the shapes of a result, without offsets or a commit.
void ws_result_plan(const ws_result_description *run, const ws_run_id *run_id,
                    ws_result_contents *contents);

extern const ws_dataset ws_numerics_changed_at;  // of a single run

// Gives `raw_traces` and `earlier_traces` the shapes that go with the traces.
void ws_plan_raw_traces(ws_result_contents *contents);

// Whether two files' outputs have the same shapes. A single run's series may differ in length.
bool ws_result_same_shapes(const ws_result_contents *a, const ws_result_contents *b);

// Creates the file that was planned, and fills in the offsets.
wavesim_status ws_result_lay_out(const char *path, const ws_result_description *run,
                                 ws_result_contents *contents, ws_file *file, wavesim_error *error);

// Reads the header, the shapes and, unless it is a survey, the current commit.
wavesim_status ws_result_read(const ws_reader *reader, ws_result_contents *contents,
                              wavesim_error *error);

// The same of the file at `path`, where damage is WAVESIM_BAD_INPUT.
wavesim_status ws_result_read_file(const char *path, ws_result_contents *contents,
                                   wavesim_error *error);

// How many shots a file has. A single run counts as one.
static inline int ws_shot_count(const ws_result_header *header) {
  return (int)WS_MAX(header->shots, 1);
}

// Whether the shot that a user named is in the file.
wavesim_status ws_shot_check(const ws_reader *reader, const ws_result_header *header, int64_t shot,
                             wavesim_error *error);

// A coordinate of the sources or the receivers, such as "/source_x", with a row for each shot.
wavesim_status ws_result_positions(const ws_reader *reader, const ws_result_header *header,
                                   const char *name, ws_array *positions, wavesim_error *error);

// How many of a shot's points precede its padding, which follows the last that has a position.
int64_t ws_points_in_shot(const ws_array *positions, int shot);

// Where the parts of one shot lie in the `whole` file.
ws_result_contents ws_shot_contents(const ws_result_contents *whole, int shot);

// The same with the shot's current commit. Even after damage, a writer can start from `contents`:
// it then has the latest intact commit, or else that of a shot that has not begun.
wavesim_status ws_shot_read(const ws_reader *reader, const ws_result_contents *whole, int shot,
                            ws_result_contents *contents, wavesim_error *error);

// Of a single run or a shot.
static inline bool ws_shot_has_planes(const ws_result_contents *contents) {
  return contents->commit.rows[WS_SERIES + WS_RESULT_FINAL] > 0;
}

static inline bool ws_shot_is_finished(const ws_result_contents *contents) {
  return contents->commit.step == contents->header.steps && ws_shot_has_planes(contents) &&
         !ws_awaits_correction(contents);
}

// Verifies what a single run or a shot has committed of one output, or of all.
wavesim_status ws_shot_verify_output(const ws_reader *reader, const ws_result_contents *contents,
                                     int output, wavesim_error *error);
wavesim_status ws_shot_verify(const ws_reader *reader, const ws_result_contents *contents,
                              wavesim_error *error);

// Verifies all of the `whole` file.
wavesim_status ws_result_verify(const ws_reader *reader, const ws_result_contents *whole,
                                wavesim_error *error);
