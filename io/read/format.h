// What the reader of one file format is given. A new format is a file here and a row in formats.c.
#pragma once

#include <stdio.h>

#include "base/array.h"
#include "io/read/input.h"

// For all but a map, a reader gives a table of float64, as the file's user would print it. Wavelets
// are then its columns, and positions its rows. A list has one row or one column.
// Shots are a table of ws_trace_header.
typedef enum {
  WS_FOR_MAP,
  WS_FOR_WAVELET,
  WS_FOR_POSITIONS,
  WS_FOR_LIST,
  WS_FOR_SHOTS,
  WS_PURPOSES
} ws_purpose;

typedef struct {
  const ws_input *input;
  ws_purpose purpose;
  FILE *file;      // open, at its start
  bool is_stream;  // and so cannot seek
  int64_t bytes;
  ws_array *array;       // the reader fills it in the file's own order; NULL for the shape alone
  wavesim_error *error;  // messages leave out the path
  bool may_be_other;     // a reader sets this if its failure may mean a file of another format
  // For a map, and for a table that is read as if it were one.
  int64_t nx, ny;            // 0 where not known yet
  int64_t first_row, rows;   // the rows to read
  char fastest;              // the user's setting, or else the format's convention
  bool column_major;         // a reader sets this if its shape's first axis is the fastest,
  bool reversed[2];          // and this if the file runs backwards along x or y
  bool transposed;           // the array is [nx][rows]
  int y_axis;                // in the reader's shape
  struct ws_traces *layout;  // for shots: where to say how the traces lie in the file; or NULL
} ws_reading;

typedef wavesim_status ws_format_reader(ws_reading *reading);

ws_format_reader ws_read_raw_map, ws_read_text_map, ws_read_hdf5_map, ws_read_netcdf_map,
    ws_read_mat_map, ws_read_npy_map, ws_read_npz_map, ws_read_segy_map, ws_read_su_map,
    ws_read_png_map;
ws_format_reader ws_read_text_wavelet, ws_read_wav_wavelet, ws_read_segy_wavelet,
    ws_read_su_wavelet;
ws_format_reader ws_read_text_positions, ws_read_stations, ws_read_text_list;
ws_format_reader ws_read_segy_shots, ws_read_su_shots;

#define WS_BAD_FILE(reading, ...) WS_FAIL((reading)->error, WAVESIM_BAD_INPUT, __VA_ARGS__)

// The two axes of a shape that are left when those of length 1 are dropped; false if more are left.
bool ws_map_axes(int rank, const int64_t *shape, int axes[2]);

// A map's reader calls this with the shape that its file holds, after setting `column_major` and
// `reversed`. It checks the shape against the grid's, and allocates the array, if there is one, for
// the wanted rows. From then on `first_row` is in the file's order. For another purpose the array
// is a whole table, of float64.
wavesim_status ws_found_map(ws_reading *reading, int rank, const int64_t *shape,
                            ws_array_type type);

// Allocates the array, unless it would not fit in this machine.
wavesim_status ws_found_array(ws_reading *reading, ws_array_type type, int64_t rows,
                              int64_t columns);

// Leaves `big` alone unless the user gave a byte order.
wavesim_status ws_given_byte_order(const ws_reading *reading, bool *big);
