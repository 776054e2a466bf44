// The kernels behind derivatives, which work on frames. They have the same bits on every backend.
//
// A coefficient is a plane of the problem, or the walls' loss spread over a plane. A change of one
// acts on the field as a source at every node, in proportion to the field there. `scatter` adds
// that source to a state, and `correlate` is its transpose: it sums its product with an adjoint
// field. That is the field of the transposed problem, which runs back from a last step N. The
// forward frame of step n goes with the adjoint frame of its step N - n + 1.
#pragma once

#include "kernels/engine/constants.h"
#include "kernels/frames.h"

#ifdef __cplusplus
extern "C" {
#endif

// A set of coefficients has a bit for each.
enum { WS_WALL_LOSS = WS_MAX_PLANES, WS_COEFFICIENTS };

// A position along an axis, up to WS_MAX_RADIUS past its ends.
typedef struct {
  int node, sign;  // as from ws_fold
  int pml_index;   // in the fields of WS_REGION_PML, or -1
  double share;    // of a cell that it stands for: 1, a half on a rigid edge, or 0 past an end
  ws_damping damping;
} ws_position;

// What the kernels need of a problem with one medium. Its tables are in the backend's memory.
typedef struct {
  unsigned coefficients;
  int radius;
  int size[2], pml_size[2];
  int regular[2][2];  // along each axis, the nodes that are on no edge and take the plain stencil
  int64_t pitch;      // of the planes
  ws_stencil stencil;
  const ws_position *position[2];      // [position + WS_MAX_RADIUS]
  const void *plane[WS_COEFFICIENTS];  // those that the physics asks for; the others are NULL
} ws_medium_view;

// Fills `view`, and uploads its tables in `constants`.
wavesim_status ws_medium_view_make(const ws_problem *problem, unsigned coefficients,
                                   bool for_scattering, ws_device *device, ws_constants *constants,
                                   ws_medium_view *view, wavesim_error *error);

// The share of a cell that a node stands for. With that weight the step's operator is symmetric.
double ws_cell_share(const ws_problem *problem, ws_node node);

// These copy a number for each node of the problem's walls to a plane, and from one.
void ws_spread_over_walls(const ws_problem *problem, const double *values, ws_precision precision,
                          void *plane);
void ws_gather_from_walls(const ws_problem *problem, const double *plane, double *values);

// One shot of a run of frames.
typedef struct {
  const char *first;
  int64_t stride;                     // in bytes, to the next frame; negative to go back in time
  int64_t offset[WS_EVOLVED_FIELDS];  // of the shot's fields in a frame
} ws_shot_frames;

ws_shot_frames ws_shot_frames_of(const ws_problem *problem, const ws_frames *frames, int shot,
                                 int64_t first_step, bool goes_back);

typedef struct {
  ws_medium_view medium;
  ws_shot_frames forward, adjoint;
  int64_t count;                 // of frames
  double factor;                 // on each term
  double *sum[WS_COEFFICIENTS];  // planes; each term is added in turn
} ws_correlation;

// The source has a part at a frame's step and a part one step later, which waits in `pending`.
typedef struct {
  ws_medium_view medium;
  const double *change[WS_COEFFICIENTS];  // planes, for all the view's coefficients
  double factor;
  ws_shot_frames frame;  // `first` is NULL if no frame has this step
  bool has_pending;
  double *pending;  // [y][x][WS_PENDING_NUMBERS]
  char *state;      // of the shot
  ws_field_layout field[WS_EVOLVED_FIELDS];
} ws_scattering;

enum { WS_PENDING_NUMBERS = 2 };

// `device` is the handle of a ws_device, on which the work is queued.
typedef struct {
  void (*correlate)(void *device, const ws_correlation *job);
  void (*scatter)(void *device, const ws_scattering *job);
  // Writes each receiver's sample of a state, as [shot][receiver].
  void (*sample)(void *device, const ws_layout *layout, const char *state, void *samples);
} ws_derivative_kernels;

typedef struct ws_derivative_physics {
  // The coefficients that a problem has, with or without those that only density moves.
  unsigned (*coefficients_of)(const ws_problem *problem, bool with_density);
  unsigned illumination;  // the coefficient whose sum, for a field with itself, is its illumination
  // What the kernels read for a set of coefficients.
  unsigned (*forward_fields)(unsigned coefficients);
  unsigned (*adjoint_fields)(unsigned coefficients);
  unsigned (*planes)(unsigned coefficients, bool for_scattering);
  // Turns the sums, on the host, into the gradient for each entry of the coefficients.
  void (*finish)(const ws_problem *problem, double *const sum[WS_COEFFICIENTS]);

  const ws_derivative_kernels *host[2], *cuda[2];  // float32, float64
} ws_derivative_physics;

const ws_derivative_kernels *ws_derivative_kernels_for(const ws_problem *problem,
                                                       const ws_device *device);

#ifdef __cplusplus
}
#endif
