#include "io/export/colouring.h"

#include <string.h>

#include "base/basics.h"

// Far away, the Green's function is exp(-i k r) / sqrt(8 pi i k r).
static ws_complex of_monopole(double wavenumber, WS_UNUSED double stretch) {
  const double part = sqrt(4 * WS_PI * wavenumber);
  return ws_complex_of(part, part);
}

// Ahead of a force the field is i k times that, with the k of the run.
static ws_complex of_force(double wavenumber, double stretch) {
  const double part = sqrt(4 * WS_PI / wavenumber) / stretch;
  return ws_complex_of(part, -part);
}

// An array's face radiates the wavelet itself.
static ws_complex of_pressure(WS_UNUSED double wavenumber, WS_UNUSED double stretch) {
  return ws_complex_of(1, 0);
}

static const ws_colouring colourings[] = {
    {"monopole", "1 m from the source", of_monopole},
    {"force", "1 m ahead of the force", of_force},
    {"pressure", "the array's face", of_pressure},
};

const ws_colouring *ws_colouring_of(const char *source_kind) {
  for (size_t i = 0; i < WS_COUNT(colourings); i++) {
    if (strcmp(source_kind, colourings[i].source_kind) == 0) return &colourings[i];
  }
  return NULL;
}
