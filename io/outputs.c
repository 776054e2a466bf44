#include "io/outputs.h"

const char *const ws_output_names[WS_OUTPUTS] = {
    "/traces", "/traces_vx", "/traces_vy", "/snapshots", "/final",   "/peak",
    "/rms",    "/amplitude", "/phase",     "/intensity", "/heating", "/peak_negative",
};

const char *const ws_output_units[WS_OUTPUTS] = {
    "Pa", "m/s", "m/s", "Pa", "Pa", "Pa", "Pa", "Pa", "rad", "W/m^2", "W/m^3", "Pa",
};
