// Compares two results, or two checkpoints, value by value.
#pragma once

#include "io/reader.h"

// Where two files differ, and the value that each has there.
typedef struct {
  int64_t shot;         // or -1 outside a survey
  int64_t step;         // in the first file
  int64_t frequency;    // its number, or -1 in a dataset without that axis
  int64_t receiver;     // or -1 outside the traces
  int64_t row, column;  // in the dataset's plane; -1 in the traces
  double value[2];
} ws_output_difference;

typedef struct {
  char name[WS_MAX_NAME];
  int64_t values, differing;  // a NaN differs from everything
  double relative_l2;         // |A - B| / |B|, or NaN if either has one; that of the worst shot
  double largest_gap;
  ws_output_difference first, largest;  // of the differences, if there are any
} ws_part_comparison;

enum { WS_MAX_PARTS = 128, WS_MAX_MISMATCHES = 16 };

typedef struct {
  int part_count;
  ws_part_comparison parts[WS_MAX_PARTS];
  // What differs besides values: lengths, shapes, sample times, positions.
  int mismatch_count;
  wavesim_error mismatches[WS_MAX_MISMATCHES];
  bool same_precision;
  int64_t first_step;       // from which both hold data
  wavesim_error damage[2];  // empty unless that file fails its checksums
} ws_comparison;

// Finding differences is no failure. A file that can be read is compared even if it is damaged.
// `shot` picks that shot of whichever file is a survey; -1 compares every shot of two surveys.
wavesim_status ws_compare(const char *first, const char *second, int64_t shot,
                          ws_comparison *comparison, wavesim_error *error);
