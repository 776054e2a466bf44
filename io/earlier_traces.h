// The raw traces of the run that a result continues from. A corrected sample depends on raw ones
// from long before it, so a result that starts at another run's checkpoint keeps a copy of those.
#pragma once

#include "io/result_format.h"

struct ws_earlier_traces {
  ws_path path;
  ws_reader *reader;
  ws_result_contents contents;
};

// Opens the result at `path`, and verifies that it holds the raw traces from step 0 up to
// `progress`. WAVESIM_BAD_INPUT if it does not. Close them even after a failure.
wavesim_status ws_earlier_traces_open(const char *path, const ws_result_progress *progress,
                                      ws_earlier_traces **earlier, wavesim_error *error);
void ws_earlier_traces_close(ws_earlier_traces *earlier);  // accepts NULL

// Copies as many samples as the result `to` has room for, which may be none, or without a file only
// finds each component's checksum.
wavesim_status ws_earlier_traces_copy(const ws_earlier_traces *earlier, const ws_file *file,
                                      const ws_result_contents *to, uint64_t *hash,
                                      wavesim_error *error);

// Those that a result holds of the run before it, if any.
wavesim_status ws_verify_earlier_traces(const ws_reader *reader, const ws_result_contents *contents,
                                        wavesim_error *error);
