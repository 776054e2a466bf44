// The colouring: what each kind of source does to its wavelet's spectrum on the way to the far
// field.
#pragma once

#include "kernels/complex.h"

typedef struct {
  const char *source_kind;
  const char *reference;  // where the pressure is 0 dB once the colouring is removed
  // The factor that removes it, at a wavenumber after stretching.
  ws_complex (*inverse)(double wavenumber, double stretch);
} ws_colouring;

// NULL for an unknown kind.
const ws_colouring *ws_colouring_of(const char *source_kind);
