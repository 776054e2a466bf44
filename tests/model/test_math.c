// The functions that stand in for libm, the random numbers, and wavelets far into a run.
#include "tests/model/built.h"

static void elementary_functions_match_libm(void **unused) {
  (void)unused;
  for (int i = -20000; i <= 20000; i++) {
    const double x = i * 1.037e-4;
    double cosine, sine;
    ws_turn(x, &cosine, &sine);
    assert_near(cosine, (double)cosl(2 * M_PIl * x), 4e-16);
    assert_near(sine, (double)sinl(2 * M_PIl * x), 4e-16);
    assert_near(ws_exp(300 * x) / exp(300 * x), 1.0, 5e-16);
    assert_near(ws_log(exp(x)), log(exp(x)), 5e-16);
    assert_near(ws_angle(3 * sine, 3 * cosine), atan2(3 * sine + 0.0, 3 * cosine), 1e-15);
  }
  assert_true(ws_sine_of_turns(1e9 + 0.5) == 0.0 && ws_sine_of_turns(-0.25) == -1.0);
  assert_true(ws_exp(-1e300) == 0.0 && isinf(ws_exp(710.0)) && isnan(ws_exp(NAN)));
}

// From Random123's list of known answers.
static void philox_gives_the_published_words(void **unused) {
  (void)unused;
  const uint32_t expected[4] = {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};
  uint32_t word[4];
  ws_random_words(0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88, word);
  assert_memory_equal(word, expected, sizeof word);
}

static void a_sine_keeps_its_phase_for_billions_of_steps(void **unused) {
  (void)unused;
  built run = {0};
  build(&run, 1,
        "grid = { nx = 4; ny = 4; dx = 0.1; }; time = { dt = 0.025; steps = 5e9; };"
        "medium = { speed = 1; };"
        "sources = ( { x = 0; y = 0; wavelet = \"sine\"; frequency = 1; } );");
  for (int64_t step = 4999999960; step < 5000000000; step++) {
    const double value = ws_wavelet_value(run.setup.model.problem.sources.wavelets,
                                          run.setup.model.problem.sources.samples, step, 0.025);
    assert_near(value, sin(2 * M_PI * (double)(step % 40) / 40), 1e-6);
  }
  release(&run);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(elementary_functions_match_libm),
      cmocka_unit_test(philox_gives_the_published_words),
      cmocka_unit_test(a_sine_keeps_its_phase_for_billions_of_steps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
