// Random small surveys over rough media, and the calls for their derivatives.
#pragma once

#include "tests/core/example.h"

enum { MEDIA = 2, NODES_X = 23, NODES_Y = 17, NODES = NODES_X * NODES_Y, TIMES = 150 };
enum { SPEED, DENSITY, Q, WAVELETS, PARAMETERS };
enum { MOST_VALUES = SHOTS * TIMES * SOURCES, MOST_TRACES = MEDIA * SHOTS * TIMES * RECEIVERS };

typedef struct {
  double value[PARAMETERS][MOST_VALUES];
} parameters;

typedef struct {
  double value[MOST_TRACES];
} trace_set;

typedef struct {
  wavesim_type type;
  parameters at;
  int64_t count[PARAMETERS];  // 0 for a map that the medium lacks
  int64_t trace_count;
  double sources[SHOTS][SOURCES][2], receivers[SHOTS][RECEIVERS][2];
  wavesim_medium medium;  // without their arrays
  wavesim_shots shots;
  trace_set residual;  // white noise
  parameters change;   // likewise, about as large as the parameters
} inversion;

// To be freed. The first few numbers cover every order, kind of side and set of maps.
inversion *make_inversion(uint64_t number, wavesim_type type);

// Gives the solver the parameters, with `step` times the change of one of them.
void set_inversion(wavesim_solver *solver, const inversion *given, int parameter, double step);

// Results as float64. Each call fails the test unless it succeeds, and adds to `rollbacks`.
typedef struct {
  trace_set traces, scattered;
  parameters gradient;
  double illumination[MEDIA * NODES];
  int64_t rollbacks;
  uint64_t device_bytes;  // after the gradients
} derivatives;

void find_traces(wavesim_solver *solver, const inversion *given, bool keeps, derivatives *found);
void find_gradients(wavesim_solver *solver, const inversion *given, derivatives *found);
void find_scattered(wavesim_solver *solver, const inversion *given, unsigned changed,
                    derivatives *found);
void find_illumination(wavesim_solver *solver, const inversion *given, derivatives *found);

double dot(const double *a, const double *b, int64_t count);
