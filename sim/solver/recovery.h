// What happens when a sentinel fires: whose fault it was, and how the run goes on. Both calls are
// collective, take an alarm on which all ranks agree, and report events to the observer.
#pragma once

#include "sim/solver/reloads.h"
#include "sim/solver/stepper.h"

// Returns WAVESIM_OK with the failed steps committed; or else WS_RELOAD, WS_DEVICE_FAILED or
// WAVESIM_UNSTABLE.
wavesim_status ws_recover(ws_stepper *stepper, ws_attempt *failed, wavesim_error *error);

// Returns WS_RELOAD, or WS_DEVICE_FAILED if too many reloads in a row have got no further.
wavesim_status ws_report_damage(ws_stepper *stepper, ws_reloads *reloads, const ws_alarm *damage,
                                wavesim_error *error);
