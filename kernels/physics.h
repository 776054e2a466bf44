// A physics, as generic code sees it: a table of the fields that it evolves, and its kernels for
// each backend. Generic code walks the table, and calls the kernels once for each block of rows,
// tile or launch. Each physics has a folder that defines one ws_physics; see kernels/acoustic/.
#pragma once

#include <stdbool.h>

enum {
  // The field that receivers sample, maps accumulate and snapshots show. It covers the whole grid.
  WS_PRIMARY = 0,
  WS_EVOLVED_FIELDS = 9,  // the most that a physics has
};

// The nodes of an axis on which a field is stored.
typedef enum {
  WS_REGION_GRID,  // all of them, ghosts too
  WS_REGION_PML,   // those of the low PML, then those of the high one
  WS_REGION_USER,  // those between the PMLs, without ghosts; for maps only
  WS_REGIONS,
} ws_region;

// What superposition multiplies a field by, to get the change that it makes in the primary field in
// one step, or over as many as it lasts.
typedef struct {
  float factor;
  bool is_force;  // so it is multiplied by the stiffness too
  bool is_held;   // it stays zero wherever the stiffness is zero
} ws_field_effect;

struct ws_problem;

typedef struct {
  const char *name;     // in checkpoints and messages; NULL for an unused entry
  ws_region region[2];  // x, y
  bool has_stencil;     // a step reads it at neighbouring nodes, so cannot update it in place
  bool transposed_has_stencil;  // likewise, but only in a transposed problem
  bool optional;                // it exists only if the medium has `plane`
  int plane;
} ws_field_info;

typedef struct ws_physics {
  const char *name;
  ws_field_info field[WS_EVOLVED_FIELDS];  // a field's index enters its checksum
  int driven;                              // the field that sources add to; covers the whole grid
  int stiffness;                           // the plane that multiplies forces
  int radii_per_step;                      // one step reaches this many stencil radii
  // `courant` is the most cells that a wave travels in a step.
  ws_field_effect (*effect_of)(const struct ws_problem *problem, int field, double courant);

  const struct ws_reference_physics *reference[2];  // float32, float64; see reference/subgrid.h
  const struct ws_cpu_physics *cpu;                 // see cpu/cpu.h
  const struct ws_derivative_physics *derivatives;  // see derivatives.h
  const struct ws_cuda_physics *cuda;               // see cuda/kernels.cuh; NULL without CUDA
} ws_physics;
