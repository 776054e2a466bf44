#include "io/export/quantity.h"

#include <strings.h>

#include "io/result_format.h"

// The codes are those of SEG-Y revision 1, for bytes 29-30 and 203-204 of a trace header.
enum { SEISMIC_DATA = 1, SIGNATURE = 10, VERTICAL = 12, IN_LINE = 14 };
enum { UNKNOWN_UNIT = 0, PASCALS = 1, METRES_A_SECOND = 6 };

static const ws_quantity quantities[] = {
    {"pressure", WS_TRACES, "PRESSURE IN PASCALS", "Pa", SEISMIC_DATA, PASCALS, false},
    {"vx", WS_TRACES_VX, "PARTICLE VELOCITY ALONG X IN M/S", "m/s", IN_LINE, METRES_A_SECOND,
     false},
    {"vy", WS_TRACES_VY, "PARTICLE VELOCITY DOWNWARD IN M/S", "m/s", VERTICAL, METRES_A_SECOND,
     false},
    {"wavelet", WS_TRACES, "THE FIRST SOURCE'S AMPLITUDE TIMES ITS WAVELET", "", SIGNATURE,
     UNKNOWN_UNIT, true},
};

const ws_quantity *ws_quantity_named(const char *name) {
  for (size_t i = 0; i < WS_COUNT(quantities); i++) {
    if (strcasecmp(name, quantities[i].name) == 0) return &quantities[i];
  }
  return NULL;
}
