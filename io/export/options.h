// What a user asks of an export.
#pragma once

#include "io/export/quantity.h"

struct ws_export_format;

typedef struct {
  const struct ws_export_format *format;
  const ws_quantity *quantity;
  int64_t shot;           // of a survey; -1 for all that are finished
  const char *receivers;  // numbers and ranges: "0,4-7"; NULL for all
  double rate;            // samples a second, after stretching; 0 for the format's choice
  double stretch;         // multiplies times and lengths
  double bin;             // the size of a CDP bin, after stretching; 0 to take it from the geometry
  bool remove_delay;      // count SEG-Y's times from the wavelet's delay
  bool impulse_response;  // in place of the traces
  double band[2];     // of that, in Hz after stretching; both 0 for the widest that the run allows
  bool keep_pascals;  // in a format that is otherwise scaled, and freed of an offset
  bool unchecked;     // make it only once
  const uint64_t *fault_seed;  // unless NULL, the first attempt miscomputes one sample
} ws_export_options;
