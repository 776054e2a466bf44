// The maps between raw samples and the caller's traces, on each backend.
#include <stdlib.h>

#include "kernels/engine.h"
#include "sim/core/signals.h"
#include "sim/model/prepared.h"
#include "sim/signal/correction.h"
#include "tests/signal/survey.h"

typedef struct {
  ws_device device;
  wavesim_fault fault;
  ws_injector injector;
  ws_signal_maps *maps;
  ws_buffer input, output;
  ws_alarm damage;
} bench;

static void open_bench(bench *self, const char *name, int threads) {
  const ws_backend *backend = ws_backend_named(name);
  wavesim_error why;
  if (!backend || ws_backend_devices(backend, &why) == 0) skip();
  *self = (bench){.injector = {&self->fault, .backend = name}};
  assert_ok(
      ws_device_open(backend, &(ws_engine_options){.threads = threads}, &self->device, &error));
  assert_ok(ws_signal_maps_open(&self->device, &self->injector, &self->maps, &error));
}

static void close_bench(bench *self) {
  ws_signal_maps_close(self->maps);
  ws_device_release(&self->device, &self->input);
  ws_device_release(&self->device, &self->output);
  ws_device_close(&self->device);
}

static void *upload(bench *self, const void *numbers, size_t bytes) {
  assert_ok(ws_device_reserve(&self->device, &self->input, bytes, &error));
  assert_ok(ws_device_copy(&self->device, self->input.memory, numbers, bytes, &error));
  return self->input.memory;
}

// A case, with random raw samples and a random residual, both in its precision.
typedef struct {
  double *wavelets;
  survey *made;
  const ws_model *model;
  ws_precision precision;
  int64_t traces, samples, recorded;
  ws_band_limit limit;  // without taps, the raw samples are those that are recorded
  ws_sample_span steps;
  void *raw, *residual;
  size_t raw_bytes, trace_bytes;
  uint64_t raw_seal;
} record;

static void *random_array(ws_precision precision, int64_t count) {
  void *numbers = malloc((size_t)count * precision);
  for (int64_t i = 0; i < count; i++) ws_put(precision, numbers, i, 2 * drand48() - 1);
  return numbers;
}

// A negative `reach` is no filter.
static record make_record(survey_recipe recipe, int64_t reach) {
  record self = {.precision = recipe.precision, .samples = recipe.samples};
  recipe.dt = 1;
  recipe.wavelets = self.wavelets = ricker_wavelet(0.06, 20, 1, recipe.shots * recipe.samples);
  for (int64_t i = recipe.samples; i < recipe.shots * recipe.samples; i++) {
    self.wavelets[i] = self.wavelets[i - recipe.samples];
  }
  self.made = make_survey(recipe);
  self.model = &self.made->batch;
  assert_int_equal(ws_corrects_traces(self.model), recipe.corrects_time);
  self.traces = recipe.shots * recipe.receivers;
  self.recorded = ws_last_step(self.model) / recipe.every + 1;
  self.steps = (ws_sample_span){0, self.recorded};
  if (reach >= 0) {
    self.limit = (ws_band_limit){2, reach, random_numbers(2 * reach + 1)};
    for (int64_t k = 0; k < reach; k++) self.limit.taps[k] = self.limit.taps[2 * reach - k];
    self.steps = (ws_sample_span){lrand48() % 40 - 30, ws_last_step(self.model) + reach + 1};
  }
  const int64_t raw = ws_span_length(self.steps) * self.traces,
                finished = self.samples * self.traces;
  self.raw = random_array(self.precision, raw);
  self.residual = random_array(self.precision, finished);
  self.raw_bytes = (size_t)raw * self.precision;
  self.trace_bytes = (size_t)finished * self.precision;
  self.raw_seal = ws_word_sum(self.raw, self.raw_bytes);
  return self;
}

static void release_record(record *self) {
  release_survey(self->made);
  free(self->wavelets);
  free(self->limit.taps);
  free(self->raw);
  free(self->residual);
}

// The traces are written at an address that is aligned only to their precision.
static void *finish(bench *on, const record *given) {
  const ws_raw_traces raw = {upload(on, given->raw, given->raw_bytes), given->raw_seal};
  assert_ok(ws_device_reserve(&on->device, &on->output, given->trace_bytes + 8, &error));
  char *traces = on->output.memory + given->precision;
  assert_ok(given->limit.taps
                ? ws_finish_filtered_traces(on->maps, given->model, &given->limit, given->steps,
                                            raw, traces, &on->damage, &error)
                : ws_finish_traces(on->maps, given->model, raw, traces, &on->damage, &error));
  void *copy = malloc(given->trace_bytes);
  assert_ok(ws_device_copy(&on->device, copy, traces, given->trace_bytes, &error));
  return copy;
}

static double *reverse(bench *on, const record *given, wavesim_status expected) {
  double *signals =
      malloc((size_t)(given->traces * ws_span_length(given->steps)) * sizeof *signals);
  wavesim_error error;
  assert_int_equal(ws_reverse_residual(on->maps, given->model, &given->limit, given->steps,
                                       upload(on, given->residual, given->trace_bytes),
                                       given->precision, signals, &on->damage, &error),
                   expected);
  return signals;
}

// ---- The traces that the command would write

typedef struct {
  const record *given;
  char *traces;
} arrays;

static wavesim_status read_raw(void *context, ws_trace_block block, void *numbers,
                               WS_UNUSED wavesim_error *error) {
  const record *given = ((arrays *)context)->given;
  const size_t bytes = (size_t)block.traces * given->precision;
  for (int64_t i = block.samples.first; i < block.samples.end; i++) {
    memcpy((char *)numbers + (i - block.samples.first) * bytes,
           (char *)given->raw + (i * given->traces + block.first_trace) * given->precision, bytes);
  }
  return WAVESIM_OK;
}

static wavesim_status write_traces(void *context, ws_trace_block block, void *numbers,
                                   WS_UNUSED wavesim_error *error) {
  const arrays *self = context;
  const int64_t receivers = self->given->model->receivers, size = self->given->precision;
  const char *from = numbers;
  for (int64_t i = block.samples.first; i < block.samples.end; i++) {
    for (int64_t t = block.first_trace; t < block.first_trace + block.traces; t++, from += size) {
      const int64_t at = (t / receivers * self->given->samples + i) * receivers + t % receivers;
      memcpy(self->traces + at * size, from, (size_t)size);
    }
  }
  return WAVESIM_OK;
}

static void *expected_traces(const record *given) {
  arrays self = {given, malloc(given->trace_bytes)};
  const ws_record all = {
      given->precision, given->traces, given->model->steps, given->model->trace_every, 0, false};
  uint64_t seal;
  if (ws_corrects_traces(given->model)) {
    const ws_trace_store store = {&self, read_raw, write_traces, NULL};
    assert_ok(ws_correct_traces(&all, &store, &seal, &error));
  } else {
    write_traces(&self, (ws_trace_block){{0, given->samples}, 0, given->traces}, given->raw, NULL);
  }
  return self.traces;
}

// ---- Tests

// Their transforms have every radix. On a GPU they take one lane or several, in shared memory or
// not, and the last is transformed as a matrix.
static const survey_recipe recipes[] = {
    {WS_FLOAT32, true, 3, 7, 300, .every = 1},   {WS_FLOAT64, true, 2, 5, 200, .every = 3},
    {WS_FLOAT64, true, 1, 1, 50, .every = 2},    {WS_FLOAT64, true, 1, 2, 430, .every = 1},
    {WS_FLOAT64, true, 3, 3, 850, .every = 1},   {WS_FLOAT32, true, 3, 451, 101, .every = 4},
    {WS_FLOAT64, true, 3, 1500, 60, .every = 1}, {WS_FLOAT32, false, 3, 11, 90, .every = 1},
    {WS_FLOAT64, false, 2, 9, 77, .every = 5},   {WS_FLOAT64, true, 1, 3, 4001, .every = 1},
    {WS_FLOAT64, true, 1, 3, 66000, .every = 1},
};

static void traces_have_the_bits_of_the_command(void **state) {
  bench on;
  open_bench(&on, *state, 2);
  srand48(1);
  for (size_t r = 0; r < WS_COUNT(recipes); r++) {
    record given = make_record(recipes[r], -1);
    void *found = finish(&on, &given), *expected = expected_traces(&given);
    assert_int_equal(on.damage.sentinel, 0);
    assert_int_equal(memcmp(found, expected, given.trace_bytes), 0);
    free(found);
    free(expected);
    release_record(&given);
  }
  close_bench(&on);
}

static void the_filter_is_centred_on_each_sample(void **state) {
  bench on;
  open_bench(&on, *state, 1);
  srand48(2);
  const int64_t reach = 13, every = 3;
  record given = make_record((survey_recipe){WS_FLOAT64, false, 1, 1, 40, .every = every}, reach);
  double *found = finish(&on, &given);
  for (int64_t i = 0; i < given.samples; i++) {
    const int64_t first = i * every - reach - given.steps.first, skipped = WS_MAX(-first, 0);
    const double expected = dot(given.limit.taps + skipped, (double *)given.raw + first + skipped,
                                2 * reach + 1 - skipped);
    assert_at_most(fabs(found[i] - expected), 1e-14);
  }
  free(found);
  release_record(&given);
  close_bench(&on);
}

static void assert_transposed(const record *given, const double *traces, const double *signals) {
  const int64_t count = given->traces * given->samples, length = ws_span_length(given->steps);
  const double *raw = given->raw;
  double product = 0;
  for (int64_t t = 0; t < given->traces; t++) {
    for (int64_t j = 0; j < length; j++) {
      product += raw[j * given->traces + t] * signals[(t + 1) * length - 1 - j];
    }
  }
  assert_at_most(fabs(product - dot(traces, given->residual, count)),
                 1e-11 * sqrt(dot(traces, traces, count)));
}

static void reversing_is_the_transpose_and_has_the_bits_of_the_host(void **state) {
  bench on, host;
  open_bench(&on, *state, 2);
  open_bench(&host, "cpu", 1);
  srand48(3);
  for (size_t r = 0; r < WS_COUNT(recipes); r++) {
    record given = make_record(recipes[r], (int64_t)r * 7 % 30);
    void *traces[2] = {finish(&on, &given), finish(&host, &given)};
    double *signals[2] = {reverse(&on, &given, WAVESIM_OK), reverse(&host, &given, WAVESIM_OK)};
    assert_int_equal(on.damage.sentinel, 0);
    assert_int_equal(memcmp(traces[0], traces[1], given.trace_bytes), 0);
    assert_int_equal(memcmp(signals[0], signals[1], given.raw_bytes / given.precision * 8), 0);
    if (given.precision == WS_FLOAT64) assert_transposed(&given, traces[0], signals[0]);
    for (int i = 0; i < 2; i++) free(traces[i]), free(signals[i]);
    release_record(&given);
  }
  close_bench(&on);
  close_bench(&host);
}

static void assert_alarm(bench *on, void *result, bool is_raised) {
  assert_int_equal(on->damage.sentinel, is_raised ? WAVESIM_SEAL : 0);
  on->damage = (ws_alarm){0};
  free(result);
}

static void damage_raises_the_alarm_once(void **state) {
  bench on;
  open_bench(&on, *state, 1);
  srand48(4);
  for (int corrects = 0; corrects < 2; corrects++) {
    record given = make_record((survey_recipe){WS_FLOAT32, corrects, 2, 5, 100, .every = 2}, 9);
    on.injector.count = 1;
    on.fault = (wavesim_fault){.kind = WS_FAULT_DERIVED, .seed = (uint64_t)lrand48()};
    assert_alarm(&on, finish(&on, &given), true);
    assert_alarm(&on, finish(&on, &given), false);
    on.fault.struck = false;
    assert_alarm(&on, reverse(&on, &given, WAVESIM_OK), true);
    assert_alarm(&on, reverse(&on, &given, WAVESIM_OK), false);
    ((char *)given.raw)[40] ^= 1;
    assert_alarm(&on, finish(&on, &given), true);
    release_record(&given);
  }
  close_bench(&on);
}

static int sums_until_flip;

static void add_words_and_flip(void *device, const void *memory, size_t bytes, uint64_t *total) {
  if (sums_until_flip-- == 0) *(char *)memory ^= 1;
  ws_cpu_backend.add_words(device, memory, bytes, total);
}

// A call sums the plan's tables before and after the job, and then the filter's taps.
static void a_damaged_table_raises_the_alarm_and_is_replaced(WS_UNUSED void **state) {
  bench on;
  open_bench(&on, "cpu", 1);
  ws_backend flipping = ws_cpu_backend;
  flipping.add_words = add_words_and_flip;
  on.device.backend = &flipping;
  record given = make_record((survey_recipe){WS_FLOAT32, true, 1, 3, 100, .every = 1}, 4);
  for (int sum = 0; sum < 3; sum++) {
    sums_until_flip = sum;
    assert_alarm(&on, finish(&on, &given), true);
    assert_alarm(&on, finish(&on, &given), false);
  }
  release_record(&given);
  close_bench(&on);
}

static void the_filter_and_the_checks_may_be_left_out(void **state) {
  bench on;
  open_bench(&on, *state, 1);
  record given = make_record((survey_recipe){WS_FLOAT64, true, 2, 3, 100, .every = 2}, 0);
  given.limit.taps[0] = 1;
  double *expected = reverse(&on, &given, WAVESIM_OK), *found = malloc(given.raw_bytes);
  assert_ok(ws_reverse_residual(on.maps, given.model, NULL, given.steps, on.input.memory,
                                WS_FLOAT64, found, NULL, &error));
  assert_memory_equal(found, expected, given.raw_bytes);
  free(found);
  free(expected);
  release_record(&given);
  close_bench(&on);
}

static void a_residual_that_is_not_finite_is_refused(void **state) {
  bench on;
  open_bench(&on, *state, 1);
  record given = make_record((survey_recipe){WS_FLOAT32, true, 2, 5, 100, .every = 1}, 0);
  const float bad[] = {NAN, -INFINITY};
  for (size_t i = 0; i < WS_COUNT(bad); i++) {
    ((float *)given.residual)[999] = bad[i];
    free(reverse(&on, &given, WAVESIM_BAD_INPUT));
  }
  release_record(&given);
  close_bench(&on);
}

#define ON_BACKEND(test, name) \
  { #test " on " name, test, NULL, NULL, (void *)(name) }
#define ON_FAST_BACKENDS(test) ON_BACKEND(test, "cpu"), ON_BACKEND(test, "cuda")

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_FAST_BACKENDS(traces_have_the_bits_of_the_command),
      ON_FAST_BACKENDS(the_filter_is_centred_on_each_sample),
      ON_FAST_BACKENDS(reversing_is_the_transpose_and_has_the_bits_of_the_host),
      ON_FAST_BACKENDS(damage_raises_the_alarm_once),
      ON_BACKEND(damage_raises_the_alarm_once, "reference"),
      cmocka_unit_test(a_damaged_table_raises_the_alarm_and_is_replaced),
      ON_FAST_BACKENDS(the_filter_and_the_checks_may_be_left_out),
      ON_FAST_BACKENDS(a_residual_that_is_not_finite_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
