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
  const char *format;         // a name in formats.c; by default the extension decides
  const char *dataset;        // needed if the file holds several two-dimensional arrays
  char fastest;               // 'x' or 'y': the axis along which the file's neighbouring values lie
  const char *sample_format;  // SEG-Y: "ibm", "ieee", "int32", ..., whatever the header says
  const char *byte_order;     // SEG-Y, SU and raw: "big" or "little"
  double spacing[2];          // the grid's along x and y, which a file's coordinates must match
  double usual_peak[2];       // the range in which the largest value usually lies
} ws_input;

// Reads only headers, where the format has them. Of `nx` and `ny`, one that is 0 is filled in, and
// one that is not must agree with the file. A raw file knows one only given the other; with
// neither, both stay 0.
wavesim_status ws_read_map_shape(const ws_input *input, int64_t *nx, int64_t *ny,
                                 wavesim_error *error);

// The map as [ny][nx], in float32 if that holds every value of the file's type, and otherwise in
// float64. Values are not judged: they may be NaN. A PNG gives 1 where it is dark and opaque, and 0
// elsewhere.
wavesim_status ws_read_map(const ws_input *input, int64_t nx, int64_t ny, ws_array *map,
                           wavesim_error *error);

// Likewise, but only `rows` rows from `first_row` on, as a band (see ws_array). But for text and
// MATLAB 5, it needs memory for those alone. `ny` is not 0, `first_row` is below it, and `rows` is
// from 1 to `ny`.
wavesim_status ws_read_map_band(const ws_input *input, int64_t nx, int64_t ny, int64_t first_row,
                                int64_t rows, ws_array *band, wavesim_error *error);

// At least one sample, all finite, as float64 [1][samples], with `rate` and `start` if the file
// gives them.
wavesim_status ws_read_wavelet(const ws_input *input, ws_array *samples, wavesim_error *error);

// Whether positions would be read from this as from SPECFEM's STATIONS.
bool ws_is_stations(const ws_input *input);

// From 1 to WS_MAX_POSITIONS finite (x, y), as float64 [count][2].
enum { WS_MAX_POSITIONS = 1000000 };
wavesim_status ws_read_positions(const ws_input *input, ws_array *positions, wavesim_error *error);
