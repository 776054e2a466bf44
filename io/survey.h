// The result of a survey as a whole. Its shots are written in batches, through io/result.h.
//
// One process holds the lock of io/lock.h for all, and ensures that no two write the same shot.
#pragma once

#include "io/disk.h"
#include "io/result.h"

// Generates a run id, and writes an empty survey of `description->shots` shots under a temporary
// name. ws_file_deliver then renames it to `path`. An output that cannot be written or does not fit
// is WAVESIM_BAD_INPUT, and nothing has changed.
wavesim_status ws_survey_file_stage(const char *path, const ws_result_description *description,
                                    ws_file *file, wavesim_error *error);

// If the survey at `path` has other numerics than `description`, rewrites it under that by copy and
// rename, with all its output and what users have added.
wavesim_status ws_survey_file_upgrade(const char *path, const ws_result_description *description,
                                      wavesim_error *error);

typedef struct {
  int64_t step;       // -1 until the shot has begun
  bool finished;      // it is at the last step and has its planes
  bool damaged;       // it does not match its checksums, and is then not `finished`
  uint64_t checksum;  // of its state, if it has planes
} ws_shot_progress;

typedef struct {
  ws_run_id run_id;
  int numerics_version;
  int64_t first_step, steps;
  int shots;
  ws_shot_progress *shot;  // from malloc, for the caller to free
} ws_survey_progress;

// How far each shot has got. With `verify`, the data of the finished ones is read and checked.
// Anything but a survey with an intact header is WAVESIM_BAD_INPUT.
wavesim_status ws_survey_file_read(const char *path, bool verify, ws_survey_progress *progress,
                                   wavesim_error *error);
