// A linear map as a list of steps, which can be applied forward or transposed.
#pragma once

enum { WS_TAPE_VARIABLES = 1536, WS_TAPE_STEPS = 8192 };  // enough for any footprint

// Each step is `variable[effect] += factor * variable[cause]`.
typedef struct {
  int variables, count;
  struct {
    int effect, cause;
    double factor;
  } step[WS_TAPE_STEPS];
} ws_tape;

// Returns the first of `count` new variables, which start at zero.
static inline int ws_tape_variables(ws_tape *tape, int count) {
  tape->variables += count;
  return tape->variables - count;
}

static inline void ws_tape_add(ws_tape *tape, int effect, double factor, int cause) {
  if (factor == 0.0) return;
  tape->step[tape->count++] = (__typeof__(*tape->step)){effect, cause, factor};
}

static inline void ws_tape_apply(const ws_tape *tape, double *variable) {
  for (int s = 0; s < tape->count; s++) {
    variable[tape->step[s].effect] += tape->step[s].factor * variable[tape->step[s].cause];
  }
}

static inline void ws_tape_apply_transpose(const ws_tape *tape, double *variable) {
  for (int s = tape->count - 1; s >= 0; s--) {
    variable[tape->step[s].cause] += tape->step[s].factor * variable[tape->step[s].effect];
  }
}
