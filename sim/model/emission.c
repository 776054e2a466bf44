// Derivatives are central differences of high order: of a table's samples, or of a formula's values
// at the steps, which are then listed. Unlike a formula's own derivative, they add up to the signal
// also where it jumps, so a plane wave is left with no constant offset.
#include "sim/model/emission.h"

#include "sim/model/prepared.h"
#include "sim/model/resampler.h"

enum { REACH = 16 };  // samples on either side

// Sets the `count` + 2 REACH slopes, in 1 / sample times `factor`, from REACH samples before the
// first. `slopes` is zeroed, and the signal is zero outside `values`.
static void differentiate(const double *values, int64_t count, double factor, double *slopes) {
  double binomials = -1.0;
  for (int k = 1; k <= REACH; k++) {
    binomials *= -(double)(REACH - k + 1) / (double)(REACH + k);
    const double weight = factor * binomials / k;
    for (int64_t i = 0; i < count; i++) {
      slopes[REACH + i - k] += weight * values[i];
      slopes[REACH + i + k] -= weight * values[i];
    }
  }
}

// Adds zeros to the problem's samples, and sets `added` to the first.
static wavesim_status add_samples(ws_point_placer *placer, int64_t count, double **added,
                                  wavesim_error *error) {
  __typeof__(placer->problem->sources) *sources = &placer->problem->sources;
  const int64_t total = sources->sample_count + count;
  const double bytes = (double)total * sizeof(double) * (1 + placer->builder->options.host_engines);
  if (!placer->builder->options.plan_only && bytes > placer->builder->model->spare_bytes) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the sources' signals take over %.4g GB, which does not fit in memory; use "
                   "shorter ones, or fewer different delays",
                   1e-9 * bytes);
  }
  double *samples = reallocarray(sources->samples, (size_t)total, sizeof *samples);
  if (!samples) return WS_OUT_OF_MEMORY(error);
  *added = memset(samples + sources->sample_count, 0, (size_t)count * sizeof *samples);
  sources->samples = samples;
  sources->sample_count = total;
  return WAVESIM_OK;
}

// The amplitude takes the derivative's unit, since sources of different rates may share a table.
static wavesim_status emit_table(ws_point_placer *placer, const ws_spec_source *source, int64_t row,
                                 bool is_derivative, ws_wavelet *wavelet, wavesim_error *error) {
  const ws_array *table = ws_table_of(placer->builder, source)->samples;
  if (is_derivative) {
    const double per_step = wavelet->sample_rate * placer->builder->model->dt;
    const int64_t steps = ws_step_at(REACH, per_step);
    wavelet->amplitude *= per_step;
    wavelet->delay -= REACH / wavelet->sample_rate;
    wavelet->sample_count += 2 * (int64_t)REACH;
    wavelet->first_step -= steps;
    wavelet->end_step += WS_MIN(steps, INT64_MAX - wavelet->end_step);
  }
  const int64_t length = wavelet->sample_count, variant = 2 * is_derivative + source->reverse;
  int64_t *end = &placer->table_ends[source->array * WS_TABLE_VARIANTS + variant];
  if (*end == 0) {
    double *to;
    WS_TRY(add_samples(placer, table->rows * length, &to, error));
    *end = placer->problem->sources.sample_count;
    for (int64_t r = 0; r < table->rows; r++, to += length) {
      const double *from = (const double *)table->data + r * table->columns;
      if (is_derivative) {
        differentiate(from, table->columns, source->reverse ? -1.0 : 1.0, to);
      } else {
        memcpy(to, from, (size_t)length * sizeof *to);
      }
      if (source->reverse) ws_reverse(to, length);
    }
  }
  wavelet->first_sample = *end - (table->rows - row) * length;
  return WAVESIM_OK;
}

// The run depends on no wavelet's value from this step on. The time correction takes a wavelet in
// pieces of doubling length.
static int64_t first_step_unneeded(const ws_model *model) {
  const int64_t end = ws_last_step(model) + 1;
  return model->corrects_time ? 2 * ws_first_step_unfelt(end) + 2 * (int64_t)WS_FIRST_CUT : end;
}

// Once a sine has risen, a formula takes over from the list. Noise is listed for the whole run.
static wavesim_status list_derivative(ws_point_placer *placer, ws_wavelet *wavelet,
                                      wavesim_error *error) {
  const ws_model *model = placer->builder->model;
  const ws_wavelet shape = *wavelet;
  const bool is_sine = shape.wave == WS_WAVE_TONE && isinf(shape.length);
  int64_t end = shape.end_step;
  if (is_sine) {
    end = WS_MAX(shape.first_step, ws_step_at(WS_MAX(0.0, shape.delay + shape.ramp), model->dt));
    wavelet->amplitude *= 2.0 * WS_PI * shape.frequency * model->dt;
    wavelet->phase += 0.25;
  } else {
    wavelet->length = WS_MIN(shape.length, 0x1p62 * model->dt);
    wavelet->end_step += REACH;
  }
  wavelet->first_step -= REACH;
  end = WS_MIN(end + REACH, first_step_unneeded(model));
  if (end <= wavelet->first_step || placer->builder->options.plan_only) return WAVESIM_OK;

  wavelet->first_listed = placer->problem->sources.sample_count;
  wavelet->listed_steps = end - wavelet->first_step;
  const ws_sample_span read = {shape.first_step, end + REACH};
  const int64_t count = ws_span_length(read);
  double *slopes;
  WS_TRY(add_samples(placer, count + 2 * (int64_t)REACH, &slopes, error));
  double *values = malloc((size_t)count * sizeof *values);
  if (!values) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status =
      ws_wavelet_values(&shape, placer->problem->sources.samples, model->dt, read, values, error);
  if (shape.first_step == 0) values[0] *= 0.5;  // it sounds for only half of step 0
  differentiate(values, count, 1.0, slopes);
  free(values);
  return status;
}

wavesim_status ws_emit(ws_point_placer *placer, const ws_spec_source *source, ws_wavelet shape,
                       int64_t row, bool is_derivative, wavesim_error *error) {
  ws_wavelet *wavelet = &placer->problem->sources.wavelets[placer->problem->sources.count++];
  *wavelet = shape;
  if (!placer->table_ends) return WAVESIM_OK;
  // A negative delay cuts a table off, and the table's own derivative would lack that jump.
  const bool is_listed = is_derivative && (shape.wave != WS_WAVE_SAMPLES || shape.delay < 0.0);
  if (shape.wave == WS_WAVE_SAMPLES) {
    WS_TRY(emit_table(placer, source, row, is_derivative && !is_listed, wavelet, error));
  }
  return is_listed ? list_derivative(placer, wavelet, error) : WAVESIM_OK;
}
