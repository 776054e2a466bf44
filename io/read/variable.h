// An array of an HDF5 or NetCDF file, with its attributes and its axes. What those mean follows the
// NetCDF and CF conventions, whichever library reads the file.
#pragma once

#include "io/read/encoding.h"

enum { WS_MAX_AXES = 32, WS_LABEL_BYTES = 257, WS_MOST_NUMBERS = 8 };

typedef struct {
  char text[WS_LABEL_BYTES];
} ws_label;

// An attribute's values. `count` is 0 if it is absent, and -1 if it is not a few numbers.
typedef struct {
  int count;
  bool are_whole;  // by their type
  double at[WS_MOST_NUMBERS];
} ws_numbers;

typedef struct ws_variable ws_variable;

typedef struct {
  ws_label (*text)(const ws_variable *variable, const char *attribute);  // empty if there is none
  ws_numbers (*numbers)(const ws_variable *variable, const char *attribute);
  wavesim_status (*read)(const ws_reading *reading, const ws_variable *variable,
                         const int64_t *start, const int64_t *count, ws_array *values);
  // Gives an axis's name, which may be empty. Returns whether it has opened numeric coordinates.
  bool (*open_axis)(const ws_variable *variable, int axis, ws_label *name,
                    ws_variable *coordinates);
  // Opens the numbers of that name, if they lie along the axis.
  bool (*open_along)(const ws_variable *variable, int axis, const char *name, ws_variable *numbers);
  void (*close)(const ws_variable *variable);
} ws_variable_calls;

struct ws_variable {
  const ws_variable_calls *calls;
  int64_t file, id;
  bool is_netcdf;
  ws_encoding encoding;  // as stored; its byte order does not matter
  int rank;
  int64_t shape[WS_MAX_AXES];
};

// packing.c. Values are unpacked, and those that the attributes mark as missing become NaN. The
// array is of the type that the first call gives, or float64.
wavesim_status ws_unpacked_type(const ws_reading *reading, const ws_variable *variable,
                                ws_array_type *type);
wavesim_status ws_read_unpacked(const ws_reading *reading, const ws_variable *variable,
                                const int64_t *start, const int64_t *count, ws_array *values);

// axes.c. Reads the variable as the map, laid out as its axes say.
wavesim_status ws_read_variable(ws_reading *reading, const ws_variable *variable);

// dataset.c. As ws_read_hdf5_map, for a file that is known to be NetCDF-4.
ws_format_reader ws_read_netcdf4_map;
