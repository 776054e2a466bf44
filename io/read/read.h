// Users' files in: maps, wavelets and positions, each as an array.
//
// A file that is missing, truncated, corrupt or of the wrong shape gives WAVESIM_BAD_INPUT and a
// message that starts with its path. On failure the array is left empty.
#pragma once

#include "io/array.h"

// A file, and what the user said about it. Names may be in any letter case; NULL or 0 stands for
// what was not said.
typedef struct {
  const char *path;
  const char *format;   // "raw", "hdf5", "npy", "segy", "png", "text", "wav"; else by the extension
  const char *dataset;  // HDF5: needed unless the file holds only one two-dimensional dataset
  char fastest;         // 'x' or 'y': the axis along which the file's neighbouring values lie
  const char *sample_format;  // SEG-Y: "ibm", "ieee", "int32", ..., whatever the header says
  const char *byte_order;     // SEG-Y and raw: "big" or "little"
} ws_input;

// Reads only headers. Of `nx` and `ny`, one that is 0 is filled in, and one that is not must agree
// with the file. A raw file knows one only given the other; with neither, both stay 0.
wavesim_status ws_read_map_shape(const ws_input *input, int64_t *nx, int64_t *ny,
                                 wavesim_error *error);

// The map as [ny][nx], in float32 if that holds every value of the file's type, and otherwise in
// float64. Values are not judged: they may be NaN. A PNG gives 1 where it is dark and opaque, and 0
// elsewhere.
wavesim_status ws_read_map(const ws_input *input, int64_t nx, int64_t ny, ws_array *map,
                           wavesim_error *error);

// Likewise, but only `rows` rows from `first_row` on, as a band (see ws_array). It needs memory for
// those alone. `ny` is not 0, `first_row` is below it, and `rows` is from 1 to `ny`.
wavesim_status ws_read_map_band(const ws_input *input, int64_t nx, int64_t ny, int64_t first_row,
                                int64_t rows, ws_array *band, wavesim_error *error);

// At least one sample, all finite, as float64 [1][samples]. `rate` is set by a WAV file, and by a
// text file with a column of times; the first sample is at time 0.
wavesim_status ws_read_wavelet(const ws_input *input, ws_array *samples, wavesim_error *error);

// At least one finite (x, y) from a CSV file, as float64 [count][2].
wavesim_status ws_read_positions(const ws_input *input, ws_array *positions, wavesim_error *error);
