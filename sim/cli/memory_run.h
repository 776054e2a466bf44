// Runs a config on the solver alone, for `bench` and `doctor`. Traces, snapshots and each batch's
// last state reach the host and are checked as in `run`, and are then dropped. It touches no file.
#pragma once

#include "base/error.h"

// As wavesim_run, for the text of a config that names no files. `name` is for messages. It ignores
// the options that concern files, `on_warning` and `on_wait`. A stop on request is a success, and
// damage that would need a reload is WAVESIM_FAULT. Unless `window_seconds` is 0, no window is
// planned to take longer.
wavesim_status ws_run_in_memory(const char *name, const char *text, const wavesim_options *options,
                                double window_seconds, wavesim_summary *summary,
                                wavesim_error *error);
