// Lays a problem out as a job, all but the memory that windows write.
#pragma once

#include "kernels/constants.h"

// Places each field in a sheet of the state, and returns the size of that sheet.
size_t ws_place_fields(const ws_problem *problem, ws_placement placement[WS_FIELDS]);

// Leaves the job pointing at tables on the host, for ws_constants_move.
wavesim_status ws_lay_out(const ws_problem *problem, const ws_shape *shape, ws_job *job,
                          ws_constants *constants, wavesim_error *error);
