// A shot over two layers through the C API: the medium comes from memory, and the traces go back
// to it. Build it with:  cc layers.c $(pkg-config --cflags --libs wavesim)
#include <stdio.h>
#include <stdlib.h>
#include <wavesim.h>

enum { NX = 300, NY = 150, RECEIVERS = 5, SAMPLES = 1001 };

static const char config[] =
    "grid = { nx = 300; ny = 150; dx = 5.0; };"
    "time = { dt = 0.8e-3; steps = 1000; };"
    "medium = { speed = 1500.0; };"
    "sources = ( { x = 250.0; y = 50.0; wavelet = \"ricker\"; frequency = 15.0; } );"
    "receivers = ( { from = [400.0, 50.0]; to = [1000.0, 50.0]; count = 5; } );";

static bool show_progress(void *context, const wavesim_summary *run) {
  (void)context;
  printf("step %lld of %lld\n", (long long)run->steps_done, (long long)run->steps);
  return true;  // false would stop the run, with a checkpoint
}

static void print_arrivals(double traces[SAMPLES][RECEIVERS], double dt) {
  for (int receiver = 0; receiver < RECEIVERS; receiver++) {
    int loudest = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
      if (traces[sample][receiver] > traces[loudest][receiver]) loudest = sample;
    }
    printf("receiver %d peaks at %.3f s\n", receiver, loudest * dt);
  }
}

int main(void) {
  static float speed[NY][NX];
  static double traces[SAMPLES][RECEIVERS];
  for (int y = 0; y < NY; y++) {
    for (int x = 0; x < NX; x++) speed[y][x] = y < 80 ? 1500.0F : 2500.0F;
  }

  wavesim *simulation = NULL;
  wavesim_error error;
  wavesim_summary summary;
  const wavesim_options options = {.force = true, .on_progress = show_progress};
  wavesim_status status = wavesim_from_text(config, "layers.cfg", &simulation, &error);
  if (!status) status = wavesim_set(simulation, "scheme.order=8", &error);
  if (!status) {
    status = wavesim_set_map(simulation, "medium.speed", speed, WAVESIM_FLOAT32, NX, NY, &error);
  }
  if (!status) status = wavesim_run(simulation, &options, &summary, &error);
  if (!status) status = wavesim_read_traces(simulation, 0, SAMPLES, traces[0], &error);
  wavesim_free(simulation);
  if (status) {
    fprintf(stderr, "layers: %s\n", error.message);
    return (int)status;
  }
  print_arrivals(traces, summary.dt);
  printf("wrote %s on %s\n", summary.output, summary.backend);
  return EXIT_SUCCESS;
}
