// Sums over frames and shots, in lanes: on the device for the coefficients, and on the host for a
// result. Terms are added in the order of the calls.
#pragma once

#include "kernels/derivatives.h"
#include "sim/core/runner.h"

// Both start zeroed, and keep their memory from call to call.
typedef struct {
  unsigned coefficients;  // each set of sums has a plane for these
  ws_buffer memory[WS_LANES], fetched;
  ws_constants constants[WS_LANES];
  ws_medium_view view[WS_LANES];
} ws_plane_sums;

typedef struct {
  int64_t count;
  ws_buffer memory[WS_LANES], rounded;
} ws_result_sums;

// Float64 planes of the problem for a set of coefficients, one after another. The second call
// points `plane` at those in `memory`, and sets the others to NULL.
size_t ws_planes_bytes(const ws_problem *problem, unsigned coefficients);
void ws_lay_out_planes(const ws_problem *problem, unsigned coefficients, char *memory,
                       double *plane[WS_COEFFICIENTS]);

// Call it for each batch.
wavesim_status ws_plane_sums_prepare(ws_plane_sums *sums, ws_runner *runner, unsigned coefficients,
                                     wavesim_error *error);

// Starts that many sets of sums from zero.
wavesim_status ws_plane_sums_clear(ws_plane_sums *sums, ws_runner *runner, int sets,
                                   wavesim_error *error);

// Queues the terms of one shot.
void ws_plane_sums_add(const ws_plane_sums *sums, const ws_runner *runner, int set,
                       ws_shot_frames forward, ws_shot_frames adjoint, int64_t count,
                       double factor);

// Copies a lane of a set to the host. The planes are valid until the next call.
wavesim_status ws_plane_sums_fetch(ws_plane_sums *sums, ws_runner *runner, int lane, int set,
                                   double *plane[WS_COEFFICIENTS], wavesim_error *error);

void ws_plane_sums_release(ws_plane_sums *sums, ws_runner *runner);

// Sets `count` numbers to zero in each lane.
wavesim_status ws_result_sums_clear(ws_result_sums *sums, ws_runner *runner, int64_t count,
                                    wavesim_error *error);

static inline double *ws_result_lane(const ws_result_sums *sums, int lane) {
  return (double *)sums->memory[lane].memory;
}

// Rounds one lane into the caller's array, and checks that against the other. If it has
// overflowed, this refuses the argument that `cause` names.
wavesim_status ws_result_sums_deliver(ws_result_sums *sums, ws_runner *runner,
                                      const wavesim_output *output, const char *cause,
                                      wavesim_error *error);

void ws_result_sums_release(ws_result_sums *sums, ws_runner *runner);
