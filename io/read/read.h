// Users' files in: maps, wavelets, lists and positions, each as an array.
//
// A file that is missing, truncated, corrupt or of the wrong shape gives WAVESIM_BAD_INPUT and a
// message that starts with its path. On failure the array is left empty.
#pragma once

#include "base/array.h"
#include "io/read/input.h"

// Reads only headers, where the format has them. Of `nx` and `ny`, one that is 0 is filled in, and
// one that is not must agree with the file. A raw file knows one only given the other; with
// neither, both stay 0.
wavesim_status ws_read_map_shape(const ws_input *input, int64_t *nx, int64_t *ny,
                                 wavesim_error *error);

// Reads `rows` rows of a map from `first_row` on, as a band (see ws_array). `first_row` is below
// `ny`, and `rows` is from 1 to `ny`. Only text and MATLAB 5 files need memory for the whole map.
// The type is float32 if that holds every value of the file's type, and otherwise float64. Values
// are not checked, and may be NaN. A PNG gives 1 where it is dark and opaque, and 0 elsewhere.
wavesim_status ws_read_map_band(const ws_input *input, int64_t nx, int64_t ny, int64_t first_row,
                                int64_t rows, ws_array *band, wavesim_error *error);

// At least one sample, all finite, as float64 [signal][samples], with `rate` and `start` if the
// file gives them. There is one signal, unless the input is `for_array`.
wavesim_status ws_read_wavelet(const ws_input *input, ws_array *samples, wavesim_error *error);

// At least one number, all finite, as float64 [1][count].
wavesim_status ws_read_list(const ws_input *input, ws_array *values, wavesim_error *error);

// Whether positions would be read from this as from SPECFEM's STATIONS.
bool ws_is_stations(const ws_input *input);

// From 1 to WS_MAX_POSITIONS finite (x, y), as float64 [count][2].
wavesim_status ws_read_positions(const ws_input *input, ws_array *positions, wavesim_error *error);

// The seismic traces of a SEG-Y or SU file, at least one of them live, as a table of
// ws_trace_header. `layout` may be NULL.
struct ws_traces;
wavesim_status ws_read_trace_headers(const ws_input *input, ws_array *headers,
                                     struct ws_traces *layout, wavesim_error *error);
