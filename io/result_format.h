// The layout of a result, for the code that writes one and the code that reads one.
#pragma once

#include "io/disk.h"
#include "io/reader.h"
#include "io/result.h"

typedef struct {
  char program_version[32], run_id[sizeof(ws_run_id)], precision[8];
  int64_t numerics_version, nx, ny;
  double dx, dy, dt;
  int64_t first_step, steps, trace_every, snapshot_every;
} ws_result_header;

extern const ws_format ws_result_format;

// The datasets that a run fills: two series that grow with it, then the planes.
enum {
  WS_TRACES,
  WS_SNAPSHOTS,
  WS_SERIES,
  WS_OUTPUTS = WS_SERIES + WS_RESULT_PLANES,
};
extern const char *const ws_output_names[WS_OUTPUTS];

// The file has two slots for commits. A commit is written over the older one, and takes effect when
// /steps_done is set to its step: the one in force is the latest whole one of that step.
typedef struct {
  int64_t number;  // from 1; its parity is its slot
  int64_t step;
  int64_t rows[WS_OUTPUTS];  // how many count
  uint64_t hash[WS_OUTPUTS];
  uint64_t seal;  // of the words above
} ws_commit;

uint64_t ws_commit_seal(const ws_commit *commit);

// Entries are overwritten one by one, between commits, so each has a seal of its own. One counts
// only if its step is committed, which an empty slot's NaN never is.
typedef struct {
  double step, energy;
  double seal;  // of the two above
} ws_history_entry;

double ws_history_seal(const ws_history_entry *entry);

enum { WS_HISTORY_SLOTS = 2048 };

// The datasets that change after the file is laid out. An output that the run lacks has rank 0.
typedef struct {
  ws_dataset output[WS_OUTPUTS];
  ws_dataset steps_done, commits;
  ws_dataset history;  // of ws_history_entry
} ws_result_datasets;

typedef struct {
  ws_result_header header;
  ws_result_datasets datasets;
  ws_commit commit;
} ws_result_contents;

// Steps between the samples of a series, and the number of its first sample.
int64_t ws_series_every(const ws_result_header *header, int series);
int64_t ws_series_first(const ws_result_header *header, int series);

// How many rows one sample of a series takes, and how many it has once `step` is done.
int64_t ws_series_sample_rows(const ws_result_contents *contents, int series);
int64_t ws_series_rows(const ws_result_contents *contents, int series, int64_t step);

// The header and the shapes of a result, without offsets or a commit.
void ws_result_plan(const ws_result_description *run, const ws_run_id *run_id,
                    ws_result_contents *contents);

// Creates the file that was planned, and fills in the offsets.
wavesim_status ws_result_lay_out(const char *path, const ws_result_description *run,
                                 ws_result_contents *contents, ws_file *file, wavesim_error *error);

// Reads header, shapes and the commit in force.
wavesim_status ws_result_read(const ws_reader *reader, ws_result_contents *contents,
                              wavesim_error *error);

// Verifies all that is committed.
wavesim_status ws_result_verify(const ws_reader *reader, const ws_result_contents *contents,
                                wavesim_error *error);
