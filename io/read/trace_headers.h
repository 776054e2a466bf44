// What the trace headers of a SEG-Y or SU file say about its shots.
#pragma once

#include "base/array.h"

// In metres. The depth is counted from elevation 0.
typedef struct {
  double east, north, depth;
} ws_map_point;

// One row of a table of float64, which a checkpoint stores like any other input. The rows are
// sorted by record, source and channel.
typedef struct {
  double record;
  ws_map_point source;
  double channel;
  ws_map_point receiver;  // NaN for a dead trace that has none
  double trace;           // its place in the file, from 0
  double start;           // the time of its first sample, in seconds
  double is_dead;
} ws_trace_header;

enum { WS_HEADER_COLUMNS = sizeof(ws_trace_header) / sizeof(double) };

static inline bool ws_is_same_shot(const ws_trace_header *a, const ws_trace_header *b) {
  return a->record == b->record && a->source.east == b->source.east &&
         a->source.north == b->source.north && a->source.depth == b->source.depth;
}
