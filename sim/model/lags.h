// The heating by a signal of any spectrum, from the sums of lags of kernels/engine/maps.h.
//
// In a medium of weak loss, the heating at every frequency is the same mix of the mechanisms' mean
// square lags. Strong loss softens the medium toward low frequencies, which changes the mix a
// little. So each node's mix is fitted to its heating at some frequencies across the band.
#pragma once

#include "sim/model/builder.h"

enum { WS_LAG_FREQUENCIES = 8 };

typedef struct {
  double frequency[WS_LAG_FREQUENCIES];
  double weak_mix[WS_MECHANISMS];
  // For a wave of each frequency and of unit mean square: what the weak mix gives as it is stepped,
  // and each mechanism's share of that.
  double response[WS_LAG_FREQUENCIES], share[WS_LAG_FREQUENCIES][WS_MECHANISMS];
} ws_lag_fit;

// `is_steady` is as for ws_fit_phasor.
ws_lag_fit ws_fit_lags(const ws_model *model, ws_interval band, bool is_steady);

// The mean heating at a cell of the state, where a unit mean square at each of the fit's
// frequencies gives `heating`.
double ws_heating_of_lags(const ws_lag_fit *fit, const double heating[WS_LAG_FREQUENCIES],
                          const ws_model *model, const ws_state *state, int64_t cell);
