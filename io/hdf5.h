// Initialisation, error messages and types for every use of HDF5 in io/.
#pragma once

#include <hdf5.h>

#include "base/error.h"
#include "io/dataset.h"

// Call before any other HDF5 function, on each thread. HDF5 then neither prints nor cleans up at
// exit, where it would crash on a file that it had failed to close.
void ws_hdf5_start(void);

// Why the last HDF5 call on this thread failed, in the words of the system or the innermost layer.
void ws_hdf5_explain(wavesim_error *error);

// Properties with which to open or create a file, without HDF5's lock. Release with H5Pclose.
hid_t ws_hdf5_access(void);

// The type of a value of `size` bytes, in memory and in files. Release with H5Tclose.
hid_t ws_hdf5_type(ws_value_kind kind, size_t size);

// Opens a file of any version of HDF5. If it is damaged, `*file` is negative, `error` says why, and
// the status is WAVESIM_OK. A file that cannot be locked is WAVESIM_BAD_INPUT.
wavesim_status ws_hdf5_open(const char *path, unsigned mode, hid_t *file, wavesim_error *error);
