#include "tests/core/inversion.h"

#include <math.h>
#include <string.h>

#include "kernels/bits.h"

static double between(uint64_t *seed, double low, double high) {
  return low + (high - low) * 0x1p-53 * (double)(ws_next_random(seed) >> 11);
}

static int below(uint64_t *seed, int limit) {
  return (int)(ws_next_random(seed) % (uint64_t)limit);
}

static void choose_medium(inversion *made, uint64_t number, uint64_t *seed) {
  static const wavesim_side sides[][4] = {
      {WAVESIM_ABSORBING, WAVESIM_ABSORBING, WAVESIM_ABSORBING, WAVESIM_ABSORBING},
      {WAVESIM_ABSORBING, WAVESIM_RIGID, WAVESIM_FREE, WAVESIM_ABSORBING},
      {WAVESIM_PERIODIC, WAVESIM_PERIODIC, WAVESIM_ABSORBING, WAVESIM_WALL},
      {WAVESIM_WALL, WAVESIM_ABSORBING, WAVESIM_WALL, WAVESIM_RIGID},
      {WAVESIM_RIGID, WAVESIM_FREE, WAVESIM_PERIODIC, WAVESIM_PERIODIC}};
  const wavesim_side *side = sides[number % 5];
  made->medium = (wavesim_medium){.nx = NODES_X,
                                  .ny = NODES_Y,
                                  .dx = 10,
                                  .dy = below(seed, 2) ? 10 : 12,
                                  .order = 8 - 2 * (int)((number + number / 4) % 4),
                                  .left = side[0],
                                  .right = side[1],
                                  .top = side[2],
                                  .bottom = side[3],
                                  .pml_width = 8 + below(seed, 3),
                                  .max_speed = 3000,
                                  .q_frequency = 20,
                                  .q_band = {4, 55},
                                  .no_time_correction = number % 3 == 2,
                                  .models = number % 7 == 6 ? MEDIA : 0};
  for (int s = 0; s < 4; s++)
    made->medium.absorption[s] = side[s] == WAVESIM_WALL ? 0.3 * (1 + s % 3) : 0;
  const bool is_batch = made->medium.models > 0;
  made->count[SPEED] = is_batch ? MEDIA * NODES : NODES;
  made->count[DENSITY] = number % 2 ? NODES : 0;
  made->count[Q] = number / 2 % 2 ? made->count[SPEED] : 0;
  const int roughness = below(seed, 3);  // uniform, rough, or with a pocket of a light medium
  for (int i = 0; i < MEDIA * NODES; i++) {
    const bool is_light = roughness == 2 && i / NODES_X == 8 && i % NODES_X > 14;
    made->at.value[SPEED][i] = between(seed, 1800, 2200);
    made->at.value[DENSITY][i] =
        (roughness ? between(seed, 1500, 2000) : 1500) / (is_light ? 7 : 1);
    made->at.value[Q][i] = between(seed, 20, 60);
  }
  if (roughness == 2 && made->count[DENSITY]) made->medium.max_speed = 4500;
}

// Half of the points are on nodes. Some lie on the grid's edges.
static void choose_point(const inversion *made, uint64_t *seed, double point[2]) {
  const bool is_on_node = below(seed, 2);
  const double nodes[2] = {between(seed, 0, NODES_X - 1), between(seed, 0, NODES_Y - 1)};
  point[0] = made->medium.dx * (is_on_node ? rint(nodes[0]) : nodes[0]);
  point[1] = made->medium.dy * (is_on_node ? rint(nodes[1]) : nodes[1]);
}

static void choose_shots(inversion *made, uint64_t number, uint64_t *seed) {
  const bool shares_wavelet = below(seed, 2);
  const double dt = number % 4 == 3 ? 3e-3 : 1.2e-3;  // the first takes several steps
  made->shots = (wavesim_shots){SHOTS,
                                SOURCES,
                                RECEIVERS,
                                TIMES,
                                dt,
                                DOUBLES(made->sources),
                                .receiver_positions = DOUBLES(made->receivers)};
  made->count[WAVELETS] = shares_wavelet ? TIMES : MOST_VALUES;
  for (int shot = 0; shot < SHOTS; shot++) {
    for (int s = 0; s < SOURCES; s++) choose_point(made, seed, made->sources[shot][s]);
    for (int r = 0; r < RECEIVERS; r++) choose_point(made, seed, made->receivers[shot][r]);
  }
  for (int i = 0; i < made->count[WAVELETS]; i++) {
    const int sample = shares_wavelet ? i : i / SOURCES % TIMES;
    const double phase = M_PI * 22 * (sample * dt - 0.085);
    const double size = shares_wavelet ? 1 : 1 + i % SOURCES + i / SOURCES / TIMES;
    made->at.value[WAVELETS][i] = size * (1 - 2 * phase * phase) * exp(-phase * phase);
  }
}

inversion *make_inversion(uint64_t number, wavesim_type type) {
  inversion *made = calloc(1, sizeof *made);
  if (!made) abort();
  uint64_t seed = ws_mix(number + 1);
  made->type = type;
  choose_medium(made, number, &seed);
  choose_shots(made, number, &seed);
  made->trace_count = made->count[SPEED] / NODES * SHOTS * TIMES * RECEIVERS;
  for (int i = 0; i < MOST_TRACES; i++) made->residual.value[i] = between(&seed, -1, 1);
  for (int p = 0; p < PARAMETERS; p++) {
    for (int i = 0; i < made->count[p]; i++) {
      made->change.value[p][i] = between(&seed, -1, 1) * (p == WAVELETS ? 1 : made->at.value[p][i]);
    }
  }
  return made;
}

static wavesim_array doubles(const double *values, int64_t count) {
  return count ? (wavesim_array){values, count, WAVESIM_FLOAT64, false} : (wavesim_array){0};
}

void set_inversion(wavesim_solver *solver, const inversion *given, int parameter, double step) {
  parameters at = given->at;
  for (int i = 0; i < given->count[parameter]; i++) {
    at.value[parameter][i] += step * given->change.value[parameter][i];
  }
  float speed[MEDIA * NODES];
  for (int i = 0; i < MEDIA * NODES; i++) speed[i] = (float)at.value[SPEED][i];
  wavesim_medium medium = given->medium;
  medium.speed = doubles(at.value[SPEED], given->count[SPEED]);
  if (given->type == WAVESIM_FLOAT32) medium.speed.data = speed, medium.speed.type = given->type;
  medium.density = doubles(at.value[DENSITY], given->count[DENSITY]);
  medium.q = doubles(at.value[Q], given->count[Q]);
  wavesim_shots shots = given->shots;
  shots.wavelets = doubles(at.value[WAVELETS], given->count[WAVELETS]);
  assert_ok(wavesim_set_medium(solver, &medium, &error));
  assert_ok(wavesim_set_shots(solver, &shots, &error));
}

static wavesim_output output(const inversion *given, double *values, int64_t count) {
  return count ? (wavesim_output){values, count, given->type, false} : (wavesim_output){0};
}

// In place, from the last number down.
static void widen(wavesim_output written) {
  for (int64_t i = written.count - 1; written.type == WAVESIM_FLOAT32 && i >= 0; i--) {
    float value;
    memcpy(&value, (char *)written.data + i * sizeof value, sizeof value);
    ((double *)written.data)[i] = value;
  }
}

void find_traces(wavesim_solver *solver, const inversion *given, bool keeps, derivatives *found) {
  const wavesim_output traces = output(given, found->traces.value, given->trace_count);
  wavesim_summary summary;
  assert_ok((keeps ? wavesim_linearize : wavesim_forward)(solver, &traces, &summary, &error));
  widen(traces);
  found->rollbacks += summary.rollbacks;
}

void find_gradients(wavesim_solver *solver, const inversion *given, derivatives *found) {
  wavesim_output each[PARAMETERS];
  for (int p = 0; p < PARAMETERS; p++)
    each[p] = output(given, found->gradient.value[p], given->count[p]);
  const wavesim_gradients gradients = {each[SPEED], each[DENSITY], each[Q], each[WAVELETS]};
  const wavesim_array residual = doubles(given->residual.value, given->trace_count);
  wavesim_summary summary;
  assert_ok(wavesim_adjoint(solver, &residual, &gradients, &summary, &error));
  for (int p = 0; p < PARAMETERS; p++) widen(each[p]);
  found->device_bytes = summary.device_bytes;
  found->rollbacks += summary.rollbacks;
}

void find_scattered(wavesim_solver *solver, const inversion *given, unsigned changed,
                    derivatives *found) {
  wavesim_array each[PARAMETERS];
  for (int p = 0; p < PARAMETERS; p++) {
    each[p] = doubles(given->change.value[p], changed >> p & 1 ? given->count[p] : 0);
  }
  const wavesim_perturbation change = {each[SPEED], each[DENSITY], each[Q]};
  const wavesim_output traces = output(given, found->scattered.value, given->trace_count);
  wavesim_summary summary;
  assert_ok(wavesim_born(solver, &change, &traces, &summary, &error));
  widen(traces);
  found->rollbacks += summary.rollbacks;
}

void find_illumination(wavesim_solver *solver, const inversion *given, derivatives *found) {
  const wavesim_output map = output(given, found->illumination, given->count[SPEED]);
  wavesim_summary summary;
  assert_ok(wavesim_illumination(solver, &map, &summary, &error));
  widen(map);
  found->rollbacks += summary.rollbacks;
}

double dot(const double *a, const double *b, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}
