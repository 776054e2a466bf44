// Three shots over two layers, from arrays to arrays with no file. Build it with:
//   cc forward.c $(pkg-config --cflags --libs wavesim-core) -lm
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <wavesim.h>

enum { NX = 300, NY = 150, SHOTS = 3, RECEIVERS = 2, SAMPLES = 301 };
static const double dt = 2e-3;

// A wavesim_array or a wavesim_output over a whole array of floats.
#define FLOATS(array) \
  { .data = (array), .count = sizeof(array) / 4, .type = WAVESIM_FLOAT32 }

static void print_arrivals(float traces[SAMPLES][RECEIVERS], int shot) {
  for (int receiver = 0; receiver < RECEIVERS; receiver++) {
    int peak = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
      if (traces[sample][receiver] > traces[peak][receiver]) peak = sample;
    }
    printf("shot %d peaks at receiver %d at %.2f s\n", shot, receiver, peak * dt);
  }
}

int main(void) {
  static const float sources[SHOTS][1][2] = {{{250, 50}}, {{400, 50}}, {{550, 50}}};
  static const float receivers[RECEIVERS][2] = {{700, 50}, {850, 50}};
  static float speed[NY][NX], wavelet[SAMPLES], traces[SHOTS][SAMPLES][RECEIVERS];
  for (int y = 0; y < NY; y++) {
    for (int x = 0; x < NX; x++) speed[y][x] = y < 80 ? 1500.0F : 2500.0F;
  }
  for (int sample = 0; sample < SAMPLES; sample++) {  // a 15 Hz Ricker wavelet, centred on 0.1 s
    const double phase = 3.14159265358979 * 15 * (sample * dt - 0.1);
    wavelet[sample] = (float)((1 - 2 * phase * phase) * exp(-phase * phase));
  }

  const wavesim_medium medium = {.nx = NX, .ny = NY, .dx = 5.0, .speed = FLOATS(speed), .order = 8};
  const wavesim_shots shots = {.count = SHOTS,
                               .sources = 1,
                               .receivers = RECEIVERS,
                               .samples = SAMPLES,
                               .dt = dt,
                               .source_positions = FLOATS(sources),
                               .receiver_positions = FLOATS(receivers),
                               .wavelets = FLOATS(wavelet)};
  const wavesim_output output = FLOATS(traces);
  wavesim_solver *solver = NULL;
  wavesim_summary summary;
  wavesim_error error;
  wavesim_status status = wavesim_solver_open(NULL, &solver, &error);
  if (!status) status = wavesim_set_medium(solver, &medium, &error);
  if (!status) status = wavesim_set_shots(solver, &shots, &error);
  if (!status) status = wavesim_forward(solver, &output, &summary, &error);
  wavesim_solver_close(solver);
  if (status) {
    fprintf(stderr, "forward: %s\n", error.message);
    return (int)status;
  }
  for (int shot = 0; shot < SHOTS; shot++) print_arrivals(traces[shot], shot);
  printf("%lld steps of %g s on %s\n", (long long)summary.steps, summary.dt, summary.backend);
  return EXIT_SUCCESS;
}
