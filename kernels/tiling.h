// Cuts a problem into the tiles that a backend wants: the spans, rulers and slots of a job.
#pragma once

#include "kernels/constants.h"

// How many ghost rows at a cut are loaded by passes of `steps`; 0 without a cut.
int ws_halo_rows(const ws_problem *problem, int steps);

wavesim_status ws_tile(const ws_problem *problem, const ws_shape *shape, ws_job *job,
                       ws_constants *constants, wavesim_error *error);
