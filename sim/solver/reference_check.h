// Has the reference repeat the last pass of an attempt that is still in the engines. Each call
// raises `alarm` on this rank if the reference gets other bits.
#pragma once

#include "sim/solver/attempt.h"

wavesim_status ws_check_region(const ws_engines *engines, const ws_attempt *attempt, int shot,
                               ws_rect region, ws_alarm *alarm, wavesim_error *error);
wavesim_status ws_check_whole_grid(const ws_engines *engines, const ws_attempt *attempt,
                                   ws_alarm *alarm, wavesim_error *error);
