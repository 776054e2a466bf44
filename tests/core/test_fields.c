// The in-memory calls that start from a field, or that give maps of one.
#include <math.h>
#include <string.h>

#include "tests/core/example.h"

static const wavesim_solver_options defaults = {0};

typedef struct {
  double at[SHOTS][NY][NX];
} fields;

static wavesim_output output_to(fields *to) {
  return (wavesim_output){to->at, (int64_t)SHOTS * NY * NX, WAVESIM_FLOAT64, false};
}

static fields bells(void) {
  fields made;
  for (int n = 0; n < SHOTS * NY * NX; n++) {
    const int shot = n / (NY * NX), y = n / NX % NY, x = n % NX;
    const double across = x - 20 - 3 * shot, down = y - 18;
    made.at[shot][y][x] = exp(-(across * across + down * down) / 18);
  }
  return made;
}

static void traces_start_with_the_initial_pressure(void **state) {
  wavesim_solver *solver = open_solver(state, defaults);
  example *given = make_example(0);
  const fields start = bells();
  const double receivers[RECEIVERS][2] = {{200, 180}, {230, 170}, {260, 200}, {100, 100}};
  given->medium.speed = DOUBLES(given->speed);
  given->medium.no_time_correction = true;
  given->shots = (wavesim_shots){.count = SHOTS,
                                 .receivers = RECEIVERS,
                                 .samples = SAMPLES,
                                 .dt = 5e-3,
                                 .receiver_positions = DOUBLES(receivers),
                                 .initial_pressure = DOUBLES(start.at)};
  set_example(solver, given);
  const result found = run(solver, given);
  for (size_t shot = 0; shot < SHOTS; shot++) {
    for (int r = 0; r < RECEIVERS; r++) {
      const double wanted = start.at[shot][(int)receivers[r][1] / 10][(int)receivers[r][0] / 10];
      assert_true(found.values[shot * SAMPLES * RECEIVERS + r] == wanted);
    }
  }
  given->shots.initial_pressure.count -= (int64_t)NX * NY;
  set_example(solver, given);
  fields last;
  const wavesim_output output = output_to(&last);
  assert_refused(wavesim_final_field(solver, &output, NULL, &error),
                 "shots.initial_pressure: has 3840 numbers");
  given->shots.smoothing_width[0] = 5;
  assert_refused(wavesim_set_shots(solver, &given->shots, &error), "shots.smoothing_width: ");
  wavesim_solver_close(solver);
  free(given);
}

static void maps_leave_other_calls_as_they_were(void **state) {
  wavesim_solver *solver = open_solver(state, defaults);
  example *given = make_example(0);
  set_example(solver, given);
  const result before = run(solver, given);
  fields peak, rms;
  assert_ok(wavesim_field_maps(solver, &(wavesim_maps){.peak = output_to(&peak)}, NULL, &error));
  float single[SHOTS][NY][NX];
  const wavesim_maps both = {.peak = {single, (int64_t)SHOTS * NY * NX, WAVESIM_FLOAT32, false},
                             .rms = output_to(&rms)};
  assert_ok(wavesim_field_maps(solver, &both, NULL, &error));
  for (int n = 0; n < SHOTS * NY * NX; n++) {
    const int shot = n / (NY * NX), y = n / NX % NY, x = n % NX;
    assert_true(single[shot][y][x] == (float)peak.at[shot][y][x]);
    assert_true(rms.at[shot][y][x] > 0 && rms.at[shot][y][x] < peak.at[shot][y][x]);
  }
  const result after = run(solver, given);
  assert_same_result(&after, &before);
  wavesim_solver_close(solver);
  free(given);
}

static void bad_maps_are_named(void **state) {
  wavesim_solver *solver = open_solver(state, defaults);
  example *given = make_example(0);
  set_example(solver, given);
  fields room;
  const wavesim_output map = output_to(&room);
  const double frequencies[] = {10, 12}, early = -1;
  const struct {
    wavesim_maps maps;
    const char *message;
  } cases[] = {
      {{.frequency_count = 0}, "maps: none is asked for"},
      {{.phase = map}, "maps.frequencies: the amplitude and the phase need some"},
      {{.phase = map, .frequency_count = 1}, "maps.frequencies: is NULL"},
      {{.phase = map, .frequencies = frequencies, .frequency_count = 2}, "maps.phase: has 5760 "},
      {{.rms = map, .start = &early}, "maps.start: "},
      {{.heating = map}, "maps.heating: needs the medium's density"},
  };
  for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
    assert_refused(wavesim_field_maps(solver, &cases[c].maps, NULL, &error), cases[c].message);
  }
  assert_refused(wavesim_field_maps(solver, NULL, NULL, &error), "maps: is NULL");
  run(solver, given);
  wavesim_solver_close(solver);
  free(given);
}

int main(int count, char **arguments) {
  const struct CMUnitTest tests[] = {
      ON_ALL_BACKENDS(traces_start_with_the_initial_pressure),
      ON_ALL_BACKENDS(maps_leave_other_calls_as_they_were),
      ON_BACKEND(bad_maps_are_named, "cpu"),
  };
  if (count > 1) cmocka_set_test_filter(arguments[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
