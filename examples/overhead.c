// Measures what a repeated in-memory call costs when it has almost nothing to compute: one step on
// a grid of 48 x 40. Usage: overhead [BACKEND]
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wavesim.h>

enum { NX = 48, NY = 40, CALLS = 101 };

#define FLOATS(array) \
  { .data = (array), .count = sizeof(array) / 4, .type = WAVESIM_FLOAT32 }

static double milliseconds(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Prints the median time of a forward call, with the setters whose argument is not NULL.
static wavesim_status measure(wavesim_solver *solver, const char *what,
                              const wavesim_medium *medium, const wavesim_shots *shots,
                              wavesim_error *error) {
  float traces[2];
  const wavesim_output output = FLOATS(traces);
  double took[CALLS];
  wavesim_status status = WAVESIM_OK;
  for (int call = 0; call < CALLS; call++) {
    const double start = milliseconds();
    if (medium) status = wavesim_set_medium(solver, medium, error);
    if (shots && !status) status = wavesim_set_shots(solver, shots, error);
    if (!status) status = wavesim_forward(solver, &output, NULL, error);
    if (status) return status;
    took[call] = milliseconds() - start;
  }
  qsort(took, CALLS, sizeof *took, by_value);
  printf("  %-22s %.3f ms\n", what, took[CALLS / 2]);
  return WAVESIM_OK;
}

static wavesim_status measure_all(wavesim_solver *solver, const char *what,
                                  const wavesim_medium *medium, wavesim_error *error) {
  static const float source[] = {105, 95}, receiver[] = {115, 100}, wavelet[] = {1, 1};
  const wavesim_shots shots = {.count = 1,
                               .sources = 1,
                               .receivers = 1,
                               .samples = 2,
                               .dt = 1e-3,
                               .source_positions = FLOATS(source),
                               .receiver_positions = FLOATS(receiver),
                               .wavelets = FLOATS(wavelet)};
  printf("%s\n", what);
  wavesim_status status = measure(solver, "new medium and shots", medium, &shots, error);
  if (!status) status = measure(solver, "new medium", medium, NULL, error);
  if (!status) status = measure(solver, "new shots", NULL, &shots, error);
  return status ? status : measure(solver, "neither", NULL, NULL, error);
}

int main(int count, char **words) {
  static float speed[NY * NX], density[NY * NX], q[NY * NX];
  for (int node = 0; node < NY * NX; node++) {
    speed[node] = 1500.0F + (float)node / 4;
    density[node] = 1000.0F + (float)node / 8;
    q[node] = 50.0F + (float)node / 16;
  }
  wavesim_medium medium = {.nx = NX, .ny = NY, .dx = 10, .speed = FLOATS(speed)};
  const wavesim_solver_options options = {.backend = count > 1 ? words[1] : NULL};
  wavesim_solver *solver = NULL;
  wavesim_error error;
  wavesim_status status = wavesim_solver_open(&options, &solver, &error);
  if (!status) status = measure_all(solver, "speed", &medium, &error);
  medium.density = (wavesim_array)FLOATS(density);
  if (!status) status = measure_all(solver, "speed and density", &medium, &error);
  medium.q = (wavesim_array)FLOATS(q);
  if (!status) status = measure_all(solver, "speed, density and Q", &medium, &error);
  wavesim_solver_close(solver);
  if (status) fprintf(stderr, "overhead: %s\n", error.message);
  return (int)status;
}
