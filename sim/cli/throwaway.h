// Runs whose results nobody wants, for the commands that only time or test them.
#pragma once

#include "io/disk.h"

// Makes a private folder under $TMPDIR. From the first call on, a signal that would end the process
// only sets a flag, so that the folder can still be removed. The same signal again does end it.
wavesim_status ws_throwaway_open(ws_path *folder, wavesim_error *error);

// Removes the folder with all that it holds. Returns WAVESIM_STOPPED if there was such a signal,
// and otherwise `status`.
wavesim_status ws_throwaway_close(const ws_path *folder, wavesim_status status,
                                  wavesim_error *error);
bool ws_throwaway_interrupted(void);

// Runs the text of a config into `folder`, with no checkpoints. To be stopped counts as success.
wavesim_status ws_throwaway_run(const ws_path *folder, const char *name, const char *config,
                                wavesim_options options, wavesim_summary *summary,
                                wavesim_error *error);
