// The impulse response: a shot's traces without the wavelet and the line source's colouring. In the
// free field a monopole's is a band-limited pulse at r / c, whose spectrum is sqrt(1 m / r).
#pragma once

#include "io/export/gather.h"

// In hertz after stretching.
typedef struct {
  double band[2];         // where the spectrum has fallen by 3 dB
  double resolved;        // the highest frequency that the grid carries
  double late_share;      // of the energy, in the last tenth of the response
  const char *reference;  // where it is 0 dB, such as "1 m from the source"
} ws_impulse_report;

typedef struct {
  int64_t count;    // of samples on the stored axis; the end of the run gives none
  double *samples;  // [count][chosen receiver], in 1/s; from malloc
  ws_impulse_report report;
} ws_impulse_response;

// Of the selected shot. A `band` of zeros takes the widest that the wavelet and the grid allow.
// Free `samples` even after a failure.
wavesim_status ws_impulse_response_find(const ws_gather *gather, const double band[2],
                                        ws_impulse_response *response, wavesim_error *error);
