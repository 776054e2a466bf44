#include "io/export/quantity.h"

#include <strings.h>

// The codes are those of SEG-Y revision 1, for bytes 29-30 and 203-204 of a trace header.
enum { SEISMIC_DATA = 1, SIGNATURE = 10 };
enum { UNKNOWN_UNIT, PASCALS };

static const ws_quantity quantities[] = {
    {"pressure", "PRESSURE IN PASCALS", "Pa", SEISMIC_DATA, PASCALS, false},
    {"wavelet", "THE FIRST SOURCE'S AMPLITUDE TIMES ITS WAVELET", "", SIGNATURE, UNKNOWN_UNIT,
     true},
};

const ws_quantity *ws_quantity_named(const char *name) {
  for (size_t i = 0; i < WS_COUNT(quantities); i++) {
    if (strcasecmp(name, quantities[i].name) == 0) return &quantities[i];
  }
  return NULL;
}
