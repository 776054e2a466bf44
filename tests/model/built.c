#include "tests/model/built.h"

#include <stdio.h>

#include "kernels/acoustic/acoustic.h"

void build(built *run, int threads, const char *format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  const ws_model_options options = {.threads = threads};
  wavesim_error error;
  if (ws_config_parse(text, "test.cfg", (ws_overrides){0}, &run->config, &error) != WAVESIM_OK ||
      ws_setup_read(&run->setup, run->config, run->replacements, NULL, &error) != WAVESIM_OK ||
      ws_setup_build(&run->setup, options, &error) != WAVESIM_OK) {
    fail_msg("%s", error.message);
  }
}

void release(built *run) {
  ws_setup_release(&run->setup);
  ws_config_free(run->config);
}

int64_t assert_same_weights(const ws_taps *a, int64_t row, const ws_taps *b, int64_t other) {
  const int64_t count = a->first[row + 1] - a->first[row];
  assert_int_equal(count, b->first[other + 1] - b->first[other]);
  for (int64_t t = 0; t < count; t++) {
    assert_true(a->taps[a->first[row] + t].weight == b->taps[b->first[other] + t].weight);
  }
  return count;
}

void assert_same_force(const ws_problem *a, int64_t node, const ws_problem *b, int64_t other) {
  const ws_taps *ours = &a->sources.taps, *theirs = &b->sources.taps;
  for (int64_t t = assert_same_weights(ours, node, theirs, other) - 1; t >= 0; t--) {
    ws_wavelet one = a->sources.wavelets[ours->taps[ours->first[node] + t].index];
    ws_wavelet two = b->sources.wavelets[theirs->taps[theirs->first[other] + t].index];
    assert_memory_equal(a->sources.samples + one.first_sample,
                        b->sources.samples + two.first_sample, one.sample_count * sizeof(double));
    one.first_sample = two.first_sample;
    assert_memory_equal(&one, &two, sizeof one);
  }
}

static void assert_same_row(const ws_problem *problem, const char *a, int y, const char *b,
                            int other) {
  assert_true(!a == !b);
  if (!a || !b) return;
  const int64_t pitch = ws_plane_pitch(problem->axis[0].size), size = problem->precision;
  assert_int_equal(memcmp(a + ws_plane_index(pitch, -WS_MARGIN, y) * size,
                          b + ws_plane_index(pitch, -WS_MARGIN, other) * size, pitch * size),
                   0);
}

void assert_same_medium(const ws_problem *a, int y, const ws_problem *b, int other) {
  assert_same_row(a, a->medium.plane[WS_STIFFNESS], y, b->medium.plane[WS_STIFFNESS], other);
  assert_same_row(a, a->medium.plane[WS_RELAXATION], y, b->medium.plane[WS_RELAXATION], other);
  for (int k = 0; k < 2 * WS_MAX_RADIUS; k++) {
    assert_same_row(a, a->medium.plane[ws_coupling(k % 2, k / 2)], y,
                    b->medium.plane[ws_coupling(k % 2, k / 2)], other);
  }
}
