// The running program, and the files that are installed with it.
#pragma once

#include "io/disk.h"

wavesim_status ws_find_program(ws_path *program, wavesim_error *error);

// Looks beside the program, as in a build tree or the Python package, and then in
// `installed_in`/wavesim/, which is relative to the program.
wavesim_status ws_find_installed_file(const char *name, const char *installed_in, ws_path *path,
                                      wavesim_error *error);
