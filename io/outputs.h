// The outputs of a run, as a result numbers and names them.
#pragma once

#include "io/result.h"

// The datasets that a run fills: series that grow with it, then the planes. The first series are
// the components of the traces, which all have one shape.
enum {
  WS_TRACES,
  WS_TRACES_VX,
  WS_TRACES_VY,
  WS_COMPONENTS,
  WS_SNAPSHOTS = WS_COMPONENTS,
  WS_SERIES,
  WS_OUTPUTS = WS_SERIES + WS_RESULT_PLANES,
};
extern const char *const ws_output_names[WS_OUTPUTS];
extern const char *const ws_output_units[WS_OUTPUTS];
