// What the traces of an export can hold.
#pragma once

#include "base/basics.h"

typedef struct {
  const char *name;
  int component;            // of the result's traces, such as WS_TRACES
  const char *description;  // for SEG-Y's text header
  const char *unit;         // empty if it is that of the source's amplitude
  int segy_trace_code, segy_unit_code;
  bool is_wavelet;  // one trace at the first source, in place of the receivers'
} ws_quantity;

// NULL if there is none of that name.
const ws_quantity *ws_quantity_named(const char *name);
