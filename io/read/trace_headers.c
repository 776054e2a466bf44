// Reads the trace headers into a table, and sorts it into shots.
#include "io/read/trace_headers.h"

#include <inttypes.h>
#include <math.h>

#include "io/read/traces.h"

// The standard's byte numbers, which count from 1.
enum {
  RECORD = 9,
  CHANNEL = 13,
  TRACE_CODE = 29,
  OFFSET = 37,
  RECEIVER_ELEVATION = 41,
  SOURCE_ELEVATION = 45,  // of the surface above it
  SOURCE_DEPTH = 49,      // below that surface
  ELEVATION_SCALAR = 69,
  COORDINATE_SCALAR = 71,
  SOURCE_X = 73,
  RECEIVER_X = 81,
  COORDINATE_UNITS = 89,
  DELAY = 109,
  TIME_SCALAR = 215,
};

typedef struct {
  unsigned char bytes[WS_TRACE_HEADER];
  const ws_traces *traces;
} raw_header;

static double field(const raw_header *header, int number, int bytes) {
  const ws_encoding encoding = {WS_SIGNED_INT, bytes, header->traces->encoding.big_endian};
  return ws_decode_one(encoding, header->bytes + number - 1);
}

// A negative scalar divides, and 0 stands for 1.
static double scaled(double value, double scalar) {
  return scalar < 0 ? value / -scalar : value * fmax(scalar, 1);
}

static double metres_a_unit(const ws_traces *traces) {
  return traces->in_feet ? 0.3048 : 1;
}

static double metres(const raw_header *header, double value, int scalar) {
  return scaled(value, field(header, scalar, 2)) * metres_a_unit(header->traces);
}

static ws_map_point point_at(const raw_header *header, int x, double depth) {
  return (ws_map_point){metres(header, field(header, x, 4), COORDINATE_SCALAR),
                        metres(header, field(header, x + 4, 4), COORDINATE_SCALAR),
                        metres(header, depth, ELEVATION_SCALAR)};
}

static double start_of(const raw_header *header) {
  const double scalar = header->traces->has_time_scalar ? field(header, TIME_SCALAR, 2) : 1;
  const double size = fabs(scalar);
  const bool is_valid = size == 10 || size == 100 || size == 1000 || size == 10000;
  return scaled(field(header, DELAY, 2), is_valid ? scalar : 1) / 1e3;
}

// ---- Reading

typedef enum { SEISMIC, DEAD, AUXILIARY, PRESSURE, MOTION } trace_kind;

static trace_kind kind_of(const raw_header *header) {
  const double code = field(header, TRACE_CODE, 2);
  if (code == 2 || code == 3) return DEAD;
  if ((code >= 4 && code <= 10) || (code >= 18 && code <= 22)) return AUXILIARY;
  const bool has_receiver = field(header, RECEIVER_X, 4) != 0 ||
                            field(header, RECEIVER_X + 4, 4) != 0 ||
                            field(header, RECEIVER_ELEVATION, 4) != 0;
  if (code == -1 && !has_receiver) return AUXILIARY;  // "other"
  if (code == 11) return PRESSURE;
  return code >= 12 && code <= 17 ? MOTION : SEISMIC;
}

// The table while it is made.
typedef struct {
  ws_trace_header *rows;
  int64_t count;
  unsigned char *kinds;  // by a trace's place in the file
  bool has_pressure;
  bool repeats_depth;                // each live source's surface elevation is minus its depth
  bool has_offsets, offsets_differ;  // from the coordinates, in some live trace
} table;

static wavesim_status check_units(const ws_reading *reading, const raw_header *header,
                                  int64_t trace) {
  static const char *const angles[] = {"seconds of arc", "degrees", "degrees, minutes and seconds"};
  const int units = (int)field(header, COORDINATE_UNITS, 2);
  if (units < 2 || units > 4) return WAVESIM_OK;
  return WS_BAD_FILE(reading,
                     "trace %" PRId64
                     " has coordinates in %s (bytes 89-90); project them to "
                     "metres or feet first, for example to UTM",
                     trace, angles[units - 2]);
}

static double squared_offset(const ws_trace_header *row) {
  const double east = row->receiver.east - row->source.east;
  const double north = row->receiver.north - row->source.north;
  return east * east + north * north;
}

static wavesim_status read_row(const ws_reading *reading, const ws_traces *traces, int64_t trace,
                               table *made) {
  raw_header header = {.traces = traces};
  if (fseeko(reading->file, traces->first + trace * ws_record_bytes(traces), SEEK_SET) != 0 ||
      fread(header.bytes, sizeof header.bytes, 1, reading->file) != 1) {
    return WS_BAD_FILE(reading, "the header of trace %" PRId64 " cannot be read", trace);
  }
  const trace_kind kind = kind_of(&header);
  made->kinds[trace] = kind;
  if (kind == AUXILIARY) return WAVESIM_OK;
  const double depth = field(&header, SOURCE_DEPTH, 4);
  const double surface = field(&header, SOURCE_ELEVATION, 4);
  ws_trace_header *row = &made->rows[made->count++];
  *row = (ws_trace_header){
      .record = field(&header, RECORD, 4),
      .source = point_at(&header, SOURCE_X, depth - surface),
      .channel = field(&header, CHANNEL, 4),
      .receiver = point_at(&header, RECEIVER_X, 0 - field(&header, RECEIVER_ELEVATION, 4)),
      .trace = (double)trace,
      .start = start_of(&header),
      .is_dead = kind == DEAD};
  if (kind == DEAD) return WAVESIM_OK;
  const double offset = fabs(field(&header, OFFSET, 4)) * metres_a_unit(traces);
  made->has_offsets |= offset > 0;
  made->offsets_differ |= fabs(offset - sqrt(squared_offset(row))) >= metres_a_unit(traces);
  made->has_pressure |= kind == PRESSURE;
  made->repeats_depth &= surface == -depth;
  return check_units(reading, &header, trace);
}

// Where there are hydrophones, the other components are left out. Some programs write a source's
// depth a second time as its elevation, and it must count once.
static wavesim_status read_rows(const ws_reading *reading, const ws_traces *traces, table *made) {
  for (int64_t trace = 0; trace < traces->count; trace++) {
    WS_TRY(read_row(reading, traces, trace, made));
  }
  int64_t kept = 0, live = 0;
  for (int64_t i = 0; i < made->count; i++) {
    ws_trace_header row = made->rows[i];
    if (made->has_pressure && made->kinds[(int64_t)row.trace] == MOTION) continue;
    if (made->repeats_depth) row.source.depth /= 2;
    live += row.is_dead == 0;
    made->rows[kept++] = row;
  }
  made->count = kept;
  if (live > 0) return WAVESIM_OK;
  return WS_BAD_FILE(reading, "all its traces are marked as dead or auxiliary (bytes 29-30)");
}

// ---- Empty headers

static bool is_zero(ws_map_point point) {
  return point.east == 0 && point.north == 0;
}

// Where the live traces' sources, or their receivers, lie.
typedef struct {
  const char *name, *bytes;
  const ws_trace_header *first_zero;  // the first row that has it at (0, 0)
  bool is_elsewhere;                  // in some row
  bool depth_varies;                  // among those at (0, 0)
  double zero_depth;
  double nearest;  // of the others to (0, 0), along the farther axis
} census;

static void count_point(census *seen, const ws_trace_header *row, ws_map_point point) {
  if (!is_zero(point)) {
    seen->is_elsewhere = true;
    seen->nearest = fmin(seen->nearest, fmax(fabs(point.east), fabs(point.north)));
  } else if (!seen->first_zero) {
    seen->first_zero = row;
    seen->zero_depth = point.depth;
  } else {
    seen->depth_varies |= point.depth != seen->zero_depth;
  }
}

// (0, 0) is an empty field in map coordinates, which are all far from it. In local coordinates it
// may be a position: that of a well, or of the only shot, or any that the offsets confirm.
static wavesim_status refuse_empty_headers(const ws_reading *reading, const table *made) {
  const double far = 5e4;
  census sources = {"source", "73-80", .nearest = INFINITY};
  census receivers = {"receiver", "81-88", .nearest = INFINITY};
  bool has_several_records = false;
  bool has_blank = false;  // a trace with neither point, whose offset of 0 confirms nothing
  const ws_trace_header *first = NULL;
  for (const ws_trace_header *row = made->rows; row < made->rows + made->count; row++) {
    if (row->is_dead != 0) continue;
    if (!first) first = row;
    has_several_records |= row->record != first->record;
    has_blank |= is_zero(row->source) && is_zero(row->receiver);
    count_point(&sources, row, row->source);
    count_point(&receivers, row, row->receiver);
  }
  const double nearest = fmin(sources.nearest, receivers.nearest);
  const bool is_map = nearest > far && isfinite(nearest);
  if (made->has_offsets && !made->offsets_differ && !(is_map && has_blank)) return WAVESIM_OK;
  const bool no_sources = !sources.is_elsewhere && !sources.depth_varies;
  const bool no_receivers = !receivers.is_elsewhere && !receivers.depth_varies;
  if (no_sources && no_receivers) {
    return WS_BAD_FILE(reading,
                       "its trace headers hold no geometry: the coordinates in bytes 73-88 are all "
                       "0. It may be a model, or field data whose geometry has not been loaded");
  }
  const bool is_one_node = no_receivers && receivers.zero_depth != 0;
  if (no_receivers && (is_map || !is_one_node)) {
    return WS_BAD_FILE(reading,
                       "its trace headers hold no receiver coordinates: bytes 81-88 are all 0. It "
                       "may be a stack or a model, which has no shots");
  }
  if (no_sources && (is_map || has_several_records)) {
    return WS_BAD_FILE(reading,
                       "its trace headers hold no source coordinates: bytes 73-80 are all 0");
  }
  const census *lacking = sources.first_zero ? &sources : &receivers;
  if (!is_map || !lacking->first_zero) return WAVESIM_OK;
  return WS_BAD_FILE(
      reading,
      "trace %.0f, of record %.0f, has no %s coordinates: bytes %s are 0. Fill them "
      "in, or mark the trace as dead with a 2 in bytes 29-30, or as auxiliary with a 9",
      lacking->first_zero->trace, lacking->first_zero->record, lacking->name, lacking->bytes);
}

// ---- Sorting

static int compare_keys(const double (*keys)[2], size_t count) {
  for (size_t k = 0; k < count; k++) {
    if (keys[k][0] != keys[k][1]) return keys[k][0] < keys[k][1] ? -1 : 1;
  }
  return 0;
}

static int by_shot_then_channel(const void *first, const void *second) {
  const ws_trace_header *a = first, *b = second;
  const double keys[][2] = {{a->record, b->record},
                            {a->source.east, b->source.east},
                            {a->source.north, b->source.north},
                            {a->source.depth, b->source.depth},
                            {a->channel, b->channel},
                            {a->receiver.east, b->receiver.east},
                            {a->receiver.north, b->receiver.north},
                            {a->receiver.depth, b->receiver.depth},
                            {a->trace, b->trace}};
  return compare_keys(keys, WS_COUNT(keys));
}

// Along X, among the traces that have both positions.
static double longest_offset(const table *made) {
  double longest = 0;
  for (const ws_trace_header *row = made->rows; row < made->rows + made->count; row++) {
    if (row->is_dead != 0 && (is_zero(row->source) || is_zero(row->receiver))) continue;
    longest = fmax(longest, fabs(row->receiver.east - row->source.east));
  }
  return longest;
}

// A dead trace's coordinates are often cleared. On a line along X, 0 is a position if the source is
// within `reach` of it.
static bool lacks_receiver(const ws_trace_header *row, double reach) {
  return row->is_dead != 0 && is_zero(row->receiver) &&
         (row->source.north != 0 || row->source.east == 0 || fabs(row->source.east) > reach);
}

static bool lacks_source(const ws_trace_header *row) {
  return row->is_dead != 0 && is_zero(row->receiver) && is_zero(row->source);
}

// The row whose source a record's dead traces may take: a live one if there is any. Sets
// `*is_one_shot` if the record has a number, and live traces that all share that source.
static const ws_trace_header *find_source(const ws_trace_header *rows, int64_t count,
                                          bool *is_one_shot) {
  const ws_trace_header *live = NULL, *dead = NULL;
  *is_one_shot = false;
  for (const ws_trace_header *row = rows; row < rows + count; row++) {
    if (row->is_dead != 0) {
      if (!dead && !lacks_source(row)) dead = row;
    } else if (!live) {
      live = row;
      *is_one_shot = row->record != 0;
    } else {
      *is_one_shot &= ws_is_same_shot(row, live);
    }
  }
  return live ? live : dead;
}

// A dead trace's header may be junk, as when its scalar is cleared, and must not bend the line. It
// is if its offset is over 10 km, and over ten times that of any live trace.
static void clear_stray_receivers(table *made) {
  double limit = 1e8;
  for (const ws_trace_header *row = made->rows; row < made->rows + made->count; row++) {
    if (row->is_dead == 0) limit = fmax(limit, 100 * squared_offset(row));
  }
  for (ws_trace_header *row = made->rows; row < made->rows + made->count; row++) {
    if (squared_offset(row) > limit) row->receiver.east = INFINITY;
  }
}

// Puts each dead trace in its shot, or drops it if its record has no source at all.
static void complete_records(table *made) {
  ws_trace_header *rows = made->rows;
  const double reach = 2 * longest_offset(made);
  int64_t kept = 0;
  for (int64_t first = 0, end = 0; first < made->count; first = end) {
    while (end < made->count && rows[end].record == rows[first].record) end++;
    bool is_one_shot;
    const ws_trace_header *found = find_source(rows + first, end - first, &is_one_shot);
    if (!found) continue;
    const ws_map_point source = found->source;
    for (int64_t i = first; i < end; i++) {
      ws_trace_header row = rows[i];
      if (lacks_receiver(&row, reach)) row.receiver.east = INFINITY;  // since NaN does not sort
      if (is_one_shot || lacks_source(&rows[i])) row.source = source;
      rows[kept++] = row;
    }
  }
  made->count = kept;
}

static void sort_into_shots(table *made) {
  qsort(made->rows, (size_t)made->count, sizeof *made->rows, by_shot_then_channel);
  complete_records(made);
  clear_stray_receivers(made);
  qsort(made->rows, (size_t)made->count, sizeof *made->rows, by_shot_then_channel);
  for (ws_trace_header *row = made->rows; row < made->rows + made->count; row++) {
    if (isinf(row->receiver.east)) row->receiver = (ws_map_point){NAN, NAN, NAN};
  }
}

wavesim_status ws_traces_as_headers(ws_reading *reading, const ws_traces *traces) {
  if (reading->layout) {
    *reading->layout = *traces;
    reading->layout->interval = ws_trace_interval(reading, traces);
  }
  WS_TRY(ws_found_array(reading, WS_ARRAY_FLOAT64, traces->count, WS_HEADER_COLUMNS));
  table made = {
      .rows = reading->array->data, .kinds = malloc((size_t)traces->count), .repeats_depth = true};
  if (!made.kinds) return WS_OUT_OF_MEMORY(reading->error);
  const wavesim_status status = read_rows(reading, traces, &made);
  free(made.kinds);
  WS_TRY(status);
  WS_TRY(refuse_empty_headers(reading, &made));
  sort_into_shots(&made);
  reading->array->rows = made.count;
  return WAVESIM_OK;
}
