// A record is taken in strips of adjacent traces. A strip of a short record is held in memory, and
// threads share its traces. A strip of a long one passes from the store through a scratch file.
#include "sim/signal/correction.h"

#include <omp.h>
#include <stdlib.h>

#include "kernels/state.h"

enum {
  FADING_SAMPLES = 48,  // at the end of the raw traces, since a sudden end would ring
  STRIP_BYTES = 64 << 20,
  LONG_STRIP_TRACES = 16,
  MOST_LANES = 32,
};

int64_t ws_raw_samples(int64_t steps, int64_t every) {
  return ws_divide_up(steps + ws_blur_steps(steps), every) + 1 + FADING_SAMPLES;
}

static double fade_at(int64_t sample, int64_t raw) {
  return ws_smooth_step((double)(raw - sample) / FADING_SAMPLES);
}

void ws_plan_correction(ws_plan *plan, int64_t steps, int64_t every) {
  const int64_t raw = ws_raw_samples(steps, every);
  for (int64_t j = 0; j < raw; j++) ws_plan_entry(plan, j, j, fade_at(j, raw));
  ws_plan_matrix(plan, raw, raw);
  ws_plan_unwarping(plan, every, raw, steps / every + 1);
}

typedef struct {
  const ws_record *record;
  const ws_trace_store *store;
  int64_t raw, corrected;  // samples
  bool is_held;
  int64_t first_trace, traces;
  char *numbers;  // the whole strip if it is held, and otherwise the samples that are on their way
  uint64_t seal;
} strip;

// The traces of a strip that are transformed together.
typedef struct {
  strip *whole;
  int64_t first, count;
  double start[MOST_LANES];  // an integral's value at step 0, which is kept out of the transform
} group;

static wavesim_status fetch(const strip *self, ws_sample_span samples, wavesim_error *error) {
  const ws_trace_block block = {samples, self->first_trace, self->traces};
  return self->store->read_raw(self->store->context, block, self->numbers, error);
}

static wavesim_status deliver(strip *self, ws_sample_span samples, wavesim_error *error) {
  const int64_t skipped = WS_MAX(0, self->record->first_sample - samples.first);
  const int64_t row_bytes = self->traces * self->record->precision;
  samples.first += skipped;
  if (samples.first >= samples.end) return WAVESIM_OK;
  char *numbers = self->numbers + skipped * row_bytes;
  self->seal += ws_word_sum(numbers, (size_t)((samples.end - samples.first) * row_bytes));
  if (!self->store->write_corrected) return WAVESIM_OK;
  const ws_trace_block block = {samples, self->first_trace, self->traces};
  return self->store->write_corrected(self->store->context, block, numbers, error);
}

// Where the group's numbers of `sample` begin, while `span` is being moved.
static int64_t start_of(const group *part, ws_sample_span span, int64_t sample) {
  const strip *whole = part->whole;
  return (whole->is_held ? sample : sample - span.first) * whole->traces + part->first;
}

static wavesim_status read_group(void *context, ws_sample_span span, double *to,
                                 wavesim_error *error) {
  group *part = context;
  const strip *whole = part->whole;
  if (!whole->is_held) WS_TRY(fetch(whole, span, error));
  for (int64_t sample = span.first; sample < span.end; sample++) {
    const double fade = fade_at(sample, whole->raw);
    const int64_t start = start_of(part, span, sample);
    for (int64_t i = 0; i < part->count; i++) {
      const double value = ws_get(whole->record->precision, whole->numbers, start + i);
      if (sample == 0 && whole->record->is_integral) part->start[i] = value;
      *to++ = fade * (value - part->start[i]);
    }
  }
  return WAVESIM_OK;
}

static wavesim_status write_group(void *context, ws_sample_span span, const double *from,
                                  wavesim_error *error) {
  const group *part = context;
  strip *whole = part->whole;
  for (int64_t sample = span.first; sample < span.end; sample++) {
    const int64_t start = start_of(part, span, sample);
    for (int64_t i = 0; i < part->count; i++) {
      ws_put(whole->record->precision, whole->numbers, start + i, *from++ + part->start[i]);
    }
  }
  return whole->is_held ? WAVESIM_OK : deliver(whole, span, error);
}

static wavesim_status correct_group(group part, wavesim_error *error) {
  const strip *whole = part.whole;
  const ws_signals traces = {part.count, &part, read_group, write_group, whole->store->scratch};
  return (whole->record->is_integral ? ws_unwarp_integrals : ws_unwarp_traces)(
      &traces, whole->record->every, whole->raw, whole->corrected, error);
}

static wavesim_status correct_held_strip(strip *self, wavesim_error *error) {
  WS_TRY(fetch(self, (ws_sample_span){0, self->raw}, error));
  // The more traces a group has, the more share each coefficient, until they outgrow the cache.
  const int64_t most = self->raw > WS_SHORT_ARRAY / 8 ? 8 : MOST_LANES;
  const int64_t lanes = WS_MIN(most, WS_MAX(4, ws_divide_up(self->traces, omp_get_max_threads())));
  bool is_done = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : is_done) if (self->traces > lanes)
  for (int64_t first = 0; first < self->traces; first += lanes) {
    wavesim_error lack_of_memory;
    const group part = {self, first, WS_MIN(lanes, self->traces - first), {0}};
    is_done = is_done && correct_group(part, &lack_of_memory) == WAVESIM_OK;
  }
  return is_done ? deliver(self, (ws_sample_span){0, self->corrected}, error)
                 : WS_OUT_OF_MEMORY(error);
}

wavesim_status ws_correct_traces(const ws_record *record, const ws_trace_store *store,
                                 uint64_t *seal, wavesim_error *error) {
  strip self = {record, store, .raw = ws_raw_samples(record->steps, record->every),
                .corrected = ws_corrected_samples(record)};
  self.is_held = self.raw <= WS_SHORT_ARRAY;
  const int64_t trace_bytes = (self.is_held ? self.raw : WS_LONGEST_SPAN) * record->precision;
  const int64_t most =
      WS_MIN(record->traces, self.is_held ? STRIP_BYTES / trace_bytes : LONG_STRIP_TRACES);
  self.numbers = malloc((size_t)(most * trace_bytes));
  wavesim_status status = self.numbers ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (; self.first_trace < record->traces && status == WAVESIM_OK; self.first_trace += most) {
    self.traces = WS_MIN(most, record->traces - self.first_trace);
    status = self.is_held ? correct_held_strip(&self, error)
                          : correct_group((group){&self, 0, self.traces, {0}}, error);
  }
  free(self.numbers);
  *seal = self.seal;
  return status;
}
