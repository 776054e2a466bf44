#include "tests/core/example.h"

#include <math.h>
#include <string.h>

static void fill_shot(example *made, int shot, int variant) {
  for (int s = 0; s < SOURCES; s++) {
    made->sources[shot][s][0] = 60.5 + 90 * shot + 33 * s + variant;
    made->sources[shot][s][1] = 40 + 121.25 * s;
    // The first two shots have one band, and so can share a batch.
    const double frequency = (shot < 2 ? 12 : 9) + 2 * s + variant;
    for (int k = 0; k < SAMPLES; k++) {
      const double phase = M_PI * frequency * (k * made->shots.dt - 0.1);
      made->wavelets[shot][k][s] = (1 << shot) * (1 - 2 * phase * phase) * exp(-phase * phase);
    }
  }
  for (int r = 0; r < RECEIVERS; r++) {
    made->receivers[shot][r][0] = 20 + 101.5 * r + 7 * shot;
    made->receivers[shot][r][1] = 85 + variant;
  }
}

example *make_example(int variant) {
  example *made = calloc(1, sizeof *made);
  if (!made) abort();
  for (int y = 0; y < NY; y++) {
    for (int x = 0; x < NX; x++) {
      made->speed[y][x] = made->single_speed[y][x] = (float)(1500 + 700 * variant + 11 * y + x);
      made->density[y][x] = y > 20 + variant ? 2200 : 1000 + x;
      made->q[y][x] = 40 + x + variant;
    }
  }
  made->medium =
      (wavesim_medium){.nx = NX,
                       .ny = NY,
                       .dx = 10,
                       .pml_width = 8,
                       .speed = {made->single_speed, (int64_t)NX * NY, WAVESIM_FLOAT32, false}};
  made->shots = (wavesim_shots){.count = SHOTS,
                                .sources = SOURCES,
                                .receivers = RECEIVERS,
                                .samples = SAMPLES,
                                .dt = 5e-3,
                                .source_positions = DOUBLES(made->sources),
                                .receiver_positions = DOUBLES(made->receivers),
                                .wavelets = DOUBLES(made->wavelets)};
  for (int shot = 0; shot < SHOTS; shot++) fill_shot(made, shot, variant);
  return made;
}

wavesim_solver *open_solver(void **state, wavesim_solver_options options) {
  options.backend = *state;
  wavesim_solver *solver;
  wavesim_error error;
  if (wavesim_solver_open(&options, &solver, &error) == WAVESIM_OK) return solver;
  if (strcmp(options.backend, "cuda") == 0 && options.fault_count == 0) skip();
  fail_msg("%s", error.message);
  return NULL;
}

void set_example(wavesim_solver *solver, const example *given) {
  assert_ok(wavesim_set_shots(solver, &given->shots, &error));
  assert_ok(wavesim_set_medium(solver, &given->medium, &error));
}

result run(wavesim_solver *solver, const example *given) {
  result made = {0};
  const wavesim_output traces = {made.values, TRACE_VALUES, given->medium.speed.type, false};
  assert_ok(wavesim_forward(solver, &traces, &made.summary, &error));
  assert_memory_not_equal(made.values, (result){0}.values, sizeof made.values);
  return made;
}

result run_fresh(void **state, wavesim_solver_options options, const example *given) {
  wavesim_solver *solver = open_solver(state, options);
  set_example(solver, given);
  const result made = run(solver, given);
  wavesim_solver_close(solver);
  return made;
}

void assert_same_result(const result *a, const result *b) {
  assert_int_equal(memcmp((const char *)a->values, (const char *)b->values, sizeof a->values), 0);
  assert_int_equal(a->summary.checksum, b->summary.checksum);
}
