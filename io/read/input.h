// An input file and its settings. Names may be in any letter case. NULL or 0 means unset.
#pragma once

#include "base/basics.h"

typedef struct {
  const char *path;
  const char *format;         // a name in formats.c; by default the extension decides
  const char *dataset;        // needed if the file holds several two-dimensional arrays
  char fastest;               // 'x' or 'y': the axis along which the file's neighbouring values lie
  const char *sample_format;  // SEG-Y: "ibm", "ieee", "int32", ..., whatever the header says
  const char *byte_order;     // SEG-Y, SU and raw: "big" or "little"
  double spacing[2];          // the grid's along x and y, which a file's coordinates must match
  double usual_peak[2];       // the range in which the largest value usually lies
  bool has_shot;
  int64_t shot;    // of a survey's result
  bool for_array;  // a wavelet may have a column for each of several points
  bool transpose;  // or with this, a row for each
} ws_input;

enum { WS_MAX_POSITIONS = 1000000 };
