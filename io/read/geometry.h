// From the trace headers of a line to shots in the plane of the model: x runs along the line, and
// y is the depth. Configs and wavesim.read_segy both get their positions from here.
#pragma once

#include "io/read/trace_headers.h"

// Two points, as (east, north) in metres. x is 0 at the first, and rises toward the second.
typedef struct {
  double from[2], to[2];
} ws_map_line;

// The settings of the same names in docs/seismic.md. NULL means unset.
typedef struct {
  double scale;
  const ws_map_line *line;
  const double *source_depth, *receiver_depth;
  const double *records;  // the first and the last
  int64_t every;          // at least 1
} ws_geometry_options;

typedef struct {
  double source[2];
  int64_t first, count;  // its rows in the table of headers
} ws_geometry_shot;

typedef struct {
  int64_t shot_count;  // at least 1
  ws_geometry_shot *shots;
  // For each row of the table, if it is of one of those shots.
  double (*receivers)[2];
  bool *is_dead;

  ws_map_line line;
  int64_t traces, dead_traces, fewest_receivers, most_receivers;
  double source_range[2][2], receiver_range[2][2];  // [x or y][least or greatest]
  wavesim_error warning;                            // empty for none
} ws_geometry;

// `headers` is a table of ws_trace_header. Messages leave out the path. Release the geometry even
// after a failure.
wavesim_status ws_geometry_make(const ws_array *headers, const ws_geometry_options *options,
                                ws_geometry *geometry, wavesim_error *error);
void ws_geometry_release(ws_geometry *geometry);

// Says what x is, with the setting that gives the same line.
wavesim_error ws_describe_line(ws_map_line line);
