// The in-memory calls give the bits of the equivalent config.
#include <stdio.h>
#include <string.h>

#include "tests/config/support.h"
#include "tests/core/example.h"

// Writes the wavelets' files, and returns a config of `every` steps per sample, to be freed.
static char *config_of(const example *given, const char *settings, int64_t every) {
  char *text;
  size_t size;
  FILE *config = open_memstream(&text, &size);
  assert_non_null(config);
  fprintf(config,
          "%s time = { dt = %a; steps = %lld; }; output = { trace_every = %lld; }; shots = (",
          settings, given->shots.dt / (double)every, (long long)every * (SAMPLES - 1),
          (long long)every);
  for (int shot = 0; shot < SHOTS; shot++) {
    fprintf(config, "{ sources = (");
    for (int s = 0; s < SOURCES; s++) {
      char name[48], samples[32 * SAMPLES];
      snprintf(name, sizeof name, "wavelet-%d-%d.txt", shot, s);
      for (int k = 0, used = 0; k < SAMPLES; k++) {
        used += snprintf(samples + used, 32, "%.17g\n", given->wavelets[shot][k][s]);
      }
      write_text(name, samples);
      fprintf(config, "{ x = %a; y = %a; wavelet = \"file\"; file = \"%s\"; rate = %a; },",
              given->sources[shot][s][0], given->sources[shot][s][1], name, 1 / given->shots.dt);
    }
    fprintf(config, "); receivers = (");
    for (int r = 0; r < RECEIVERS; r++) {
      fprintf(config, "{ x = %a; y = %a; },", given->receivers[shot][r][0],
              given->receivers[shot][r][1]);
    }
    fprintf(config, "); },");
  }
  fprintf(config, ");");
  assert_int_equal(fclose(config), 0);
  return text;
}

static wavesim *simulation_of(const example *given, const char *settings, int64_t every) {
  wavesim *simulation;
  char *text = config_of(given, settings, every);
  assert_ok(wavesim_from_text(text, "same.cfg", &simulation, &error));
  free(text);
  assert_ok(wavesim_set(simulation, "scheme.order=8", &error));
  if (!given->medium.no_time_correction) {
    assert_ok(wavesim_set(simulation, "scheme.time_correction=on", &error));
  }
  const char *names[] = {"medium.speed", "medium.density", "medium.q"};
  const wavesim_array maps[] = {given->medium.speed, given->medium.density, given->medium.q};
  for (int m = 0; m < 3; m++) {
    if (!maps[m].data) continue;
    assert_ok(wavesim_set_map(simulation, names[m], maps[m].data, maps[m].type, NX, NY, &error));
  }
  return simulation;
}

// `every` is the least number of steps per sample that the config accepts as stable.
static void assert_same_as(void **state, const example *given, const char *settings,
                           int64_t every) {
  const result found = run_fresh(state, (wavesim_solver_options){0}, given);
  assert_int_equal(found.summary.trace_every, every);
  const wavesim_options options = {.backend = *state, .force = true, .no_checkpoints = true};
  wavesim_summary summary;
  wavesim *simulation = simulation_of(given, settings, every);
  assert_ok(wavesim_run(simulation, &options, &summary, &error));
  assert_true(found.summary.dt == summary.dt && found.summary.steps == summary.steps);
  // With the correction, the solver's last state is that of the extra steps.
  if (given->medium.no_time_correction) assert_int_equal(found.summary.checksum, summary.checksum);

  double wanted[TRACE_VALUES];
  float wanted_single[TRACE_VALUES];
  for (int64_t shot = 0; shot < SHOTS; shot++) {
    assert_ok(wavesim_read_shot_traces(simulation, shot, 0, SAMPLES,
                                       wanted + shot * SAMPLES * RECEIVERS, &error));
  }
  wavesim_free(simulation);
  for (int i = 0; i < TRACE_VALUES; i++) wanted_single[i] = (float)wanted[i];
  if (given->medium.speed.type == WAVESIM_FLOAT32) {
    assert_memory_equal(found.values, wanted_single, sizeof wanted_single);
  } else {
    assert_memory_equal(found.values, wanted, sizeof wanted);
  }

  wavesim_error refusal;
  simulation = simulation_of(given, settings, every - 1);
  assert_int_equal(wavesim_run(simulation, &options, &summary, &refusal), WAVESIM_BAD_INPUT);
  assert_contains(refusal.message, "past the stability limit");
  wavesim_free(simulation);
}

static void with_the_defaults(void **state) {
  wavesim_solver_close(open_solver(state, (wavesim_solver_options){0}));
  example *given = make_example(0);
  given->medium.pml_width = 0;
  assert_same_as(state, given, "grid = { nx = 48; ny = 40; dx = 10; }; medium = { speed = 1; };",
                 2);
  free(given);
}

static void with_every_option(void **state) {
  wavesim_solver_close(open_solver(state, (wavesim_solver_options){0}));
  example *given = make_example(1);
  given->medium = (wavesim_medium){.nx = NX,
                                   .ny = NY,
                                   .dx = 10,
                                   .dy = 7,
                                   .speed = DOUBLES(given->speed),
                                   .density = DOUBLES(given->density),
                                   .q = DOUBLES(given->q),
                                   .q_frequency = 20,
                                   .order = 8,
                                   .left = WAVESIM_RIGID,
                                   .top = WAVESIM_FREE,
                                   .pml_width = 9};
  assert_same_as(state, given,
                 "grid = { nx = 48; ny = 40; dx = 10; dy = 7; };"
                 "medium = { speed = 1; q_frequency = 20; };"
                 "scheme = { order = 8; precision = \"float64\"; };"
                 "boundary = { left = \"rigid\"; top = \"free\"; width = 9; };",
                 4);
  free(given);
}

static void with_a_wall_a_bound_and_a_scheme(void **state) {
  wavesim_solver_close(open_solver(state, (wavesim_solver_options){0}));
  example *given = make_example(0);
  given->medium.q = DOUBLES(given->q);
  given->medium.q_band[0] = 4;
  given->medium.q_band[1] = 50;
  given->medium.max_speed = 3300;
  given->medium.right = WAVESIM_WALL;
  given->medium.absorption[1] = 0.4;
  given->medium.optimized_weights = given->medium.no_time_correction = true;
  assert_same_as(state, given,
                 "grid = { nx = 48; ny = 40; dx = 10; }; scheme = { weights = \"optimized\"; };"
                 "medium = { speed = 1; q_band = [4, 50]; max_speed = 3300; };"
                 "boundary = { right = { absorption = 0.4; }; width = 8; };",
                 4);
  free(given);
}

// Without loss, two steps per sample would be stable.
static void when_loss_shortens_the_step(void **state) {
  wavesim_solver_close(open_solver(state, (wavesim_solver_options){0}));
  example *given = make_example(0);
  for (int node = 0; node < NX * NY; node++) {
    given->single_speed[node / NX][node % NX] = 2210;  // the lossless limit is 2.51 ms
    given->q[node / NX][node % NX] = 15;
  }
  given->medium.q = DOUBLES(given->q);
  given->medium.left = given->medium.right = WAVESIM_PERIODIC;
  assert_same_as(state, given,
                 "grid = { nx = 48; ny = 40; dx = 10; }; medium = { speed = 1; };"
                 "boundary = { left = \"periodic\"; right = \"periodic\"; width = 8; };",
                 3);
  free(given);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_ALL_BACKENDS(with_the_defaults),
      ON_ALL_BACKENDS(with_every_option),
      ON_ALL_BACKENDS(with_a_wall_a_bound_and_a_scheme),
      ON_ALL_BACKENDS(when_loss_shortens_the_step),
  };
  void *folder;  // as the group's state, it would replace each test's backend
  if (enter_scratch(&folder) != 0) return 1;
  const int failed = cmocka_run_group_tests(tests, NULL, NULL);
  return leave_scratch(&folder) != 0 ? 1 : failed;
}
