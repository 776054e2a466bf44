// A warp takes a signal's spectrum, moves each frequency, and sums the waves again by a non-uniform
// FFT: it spreads them over a regular grid with a Kaiser-Bessel kernel, transforms the grid, and
// divides by the kernel's own transform.
//
// Signals are real, so a spectrum needs only the bins b < size, at (b + 1/2) pi / size radians a
// sample. One complex FFT of that size gives them all if sample j is first turned by -j / (4 size)
// of a circle: row k is then bin 2 k, and row size - 1 - k the conjugate of bin 2 k + 1.
#include "sim/signal/warp.h"

#include "kernels/avx2.h"

#include <stdlib.h>

enum { TAPS = 12 };         // of the kernel, which is then good to about 1e-11
#define KERNEL_SHAPE 28.13  // the best for a grid that is twice as fine as it must be

enum { SPECTRUM, GRID };  // the arrays of the workspace

// For how many steps a signal rings when its highest frequencies are faded out.
enum { RINGING = 160 };

double ws_smooth_step(double x) {
  if (x <= 0.0 || x >= 1.0) return x > 0.0;
  const double z = 8.0 * (x - 0.5);
  double sum = 1.0;
  for (int n = 141; n > 1; n -= 2) sum = 1.0 + 2.0 * z * z / n * sum;
  return 0.5 + z * sum * ws_exp(-z * z) / sqrt(WS_PI);
}

double ws_prepared_gain(double frequency) {
  return ws_smooth_step((WS_LAST_FREQUENCY - frequency) / (WS_LAST_FREQUENCY - WS_FULL_FREQUENCY));
}

int64_t ws_blur_steps(int64_t step) {
  return step <= 0 ? 0 : (int64_t)ceil(4.0 * ws_power((double)step, 1.0 / 3.0));
}

// cos(w / 2) at the last frequency that wavelets keep.
static double earliest_share(void) {
  return sqrt(1.0 - 0.25 * WS_LAST_FREQUENCY * WS_LAST_FREQUENCY);
}

ws_sample_span ws_prepared_span(ws_sample_span span) {
  const int64_t first = span.first > 0 ? (int64_t)(earliest_share() * (double)span.first)
                                       : span.first - ws_blur_steps(-span.first);
  return (ws_sample_span){first - RINGING, WS_MAX(span.end, 0) + ws_blur_steps(span.end) + RINGING};
}

int64_t ws_first_step_unfelt(int64_t step) {
  return (int64_t)((double)(step + RINGING) / earliest_share()) + 1;
}

// ---- The coefficients

typedef struct {
  bool is_trace;
  double every;
  ws_sample_span in, out;
  int64_t size;      // the bins make the signal repeat every 2 `size` samples
  bool is_integral;  // of a trace
} warp_shape;

static warp_shape wavelet_shape(ws_sample_span span) {
  const ws_sample_span out = ws_prepared_span(span);
  // The wavelet's repetitions on either side must not be moved into `out`.
  const int64_t later = ws_first_step_unfelt(out.end) - span.first;
  const int64_t earlier = span.end + ws_first_step_unfelt(WS_MAX(-out.first, 0));
  const int64_t size = WS_MAX(out.end - out.first, WS_MAX(later, earlier) / 2 + 1);
  return (warp_shape){.in = span, .out = out, .size = ws_fourier_size(size)};
}

static warp_shape trace_shape(int64_t every, int64_t raw, int64_t corrected) {
  return (warp_shape){true, (double)every, {0, raw}, {0, corrected}, ws_fourier_size(raw), false};
}

static int64_t middle_of(ws_sample_span span) {
  return span.first + (span.end - span.first) / 2;
}

static ws_complex quarter_bin_turn(const warp_shape *shape, int64_t sample) {
  return ws_phasor(-0.25 * (double)sample / (double)shape->size);
}

// The factor on the sample that is `index` after the first.
static ws_complex input_turn(const warp_shape *shape, int64_t index) {
  ws_complex turn = quarter_bin_turn(shape, index);
  if (shape->is_trace && index == 0) turn.re = 0.5;  // its mirror image has the other half
  return turn;
}

// 1 over the kernel's transform, for the sample that is `offset` after the middle one.
static double output_scale(const warp_shape *shape, int64_t offset) {
  const double frequency = WS_PI * (double)offset / (double)shape->size;  // in radians a bin
  const double root =
      sqrt(KERNEL_SHAPE * KERNEL_SHAPE - 0.25 * TAPS * TAPS * frequency * frequency);
  return 1.0 / (0.5 * TAPS * ws_exp(root) / root);
}

// The factor on the wave of `frequency` radians a sample.
static double gain_at(const warp_shape *shape, double frequency) {
  if (!shape->is_trace) return ws_prepared_gain(frequency);
  // At the automatic dt a field has nothing above this frequency. A kink at step 0 has, and that
  // would ring through the whole trace.
  const double highest = 2.3;
  const double below_nyquist = WS_PI - frequency / shape->every;
  const double gain = ws_smooth_step(below_nyquist / (WS_PI - highest));
  if (!shape->is_integral || gain == 0.0) return gain;
  return gain / ws_sine_of_turns(0.25 / WS_PI * below_nyquist);
}

// Where that wave goes.
WS_INLINE double moved_frequency(const warp_shape *shape, double frequency) {
  if (!shape->is_trace) return ws_to_leapfrog(WS_MIN(frequency, WS_LAST_FREQUENCY));
  return 2.0 * shape->every * ws_sine_of_turns(0.25 / WS_PI * (frequency / shape->every));
}

// A bin's wave is multiplied by `factor`, and added to the grid from bin `first` with these
// weights.
typedef struct {
  bool is_kept;  // otherwise the rest means nothing
  ws_complex factor;
  int64_t first;  // rises with the bin
  double weight[TAPS];
} bin_move;

// Each coefficient is a long chain of operations, so those of this many bins are computed together.
enum { BLOCK = 16 };

WS_INLINE void find_weights(const double position[BLOCK], bin_move moves[BLOCK]) {
  double square[BLOCK * TAPS], weight[BLOCK * TAPS];
  for (int b = 0; b < BLOCK; b++) {
    const double first = ceil(position[b] - 0.5 * TAPS);
    moves[b].first = (int64_t)first;
    for (int tap = 0; tap < TAPS; tap++) {
      const double distance = (first + tap - position[b]) * (2.0 / TAPS);
      square[b * TAPS + tap] = 0.25 * KERNEL_SHAPE * KERNEL_SHAPE * (1.0 - distance * distance);
      weight[b * TAPS + tap] = 1.0;
    }
  }
  for (int n = 40; n > 0; n--) {  // the series of the Bessel function I0
    const double factor = 1.0 / (n * n);
    for (int i = 0; i < BLOCK * TAPS; i++) weight[i] = 1.0 + factor * square[i] * weight[i];
  }
  for (ptrdiff_t b = 0; b < BLOCK; b++)
    memcpy(moves[b].weight, weight + b * TAPS, sizeof moves->weight);
}

WS_ALSO_AVX2 static void find_moves(const warp_shape *shape, int64_t first_bin,
                                    bin_move moves[BLOCK]) {
  const double size = (double)shape->size;
  double frequency[BLOCK], gain[BLOCK], moved[BLOCK], position[BLOCK];
  bool keeps_any = false;
  for (int b = 0; b < BLOCK; b++) {
    frequency[b] = WS_PI * ((double)(first_bin + b) + 0.5) / size;
    gain[b] = gain_at(shape, frequency[b]) / size;
    keeps_any |= moves[b].is_kept = gain[b] != 0.0;
  }
  if (!keeps_any) return;
  for (int b = 0; b < BLOCK; b++) moved[b] = moved_frequency(shape, frequency[b]);
  for (int b = 0; b < BLOCK; b++) {
    const double phase =
        moved[b] * (double)middle_of(shape->out) - frequency[b] * (double)shape->in.first;
    moves[b].factor = ws_times((ws_complex){gain[b], 0.0}, ws_phasor(0.5 / WS_PI * phase));
    position[b] = moved[b] * size / WS_PI - 0.5;
  }
  find_weights(position, moves);
}

// A bin past either end is the conjugate of its mirror image, which this returns.
static int64_t folded_bin(int64_t bin, int64_t size) {
  return WS_MIN(WS_MAX(bin, -1 - bin), 2 * size - 1 - bin);
}

// The row of the transform that holds one of `count` bins.
static int64_t row_of(int64_t bin, int64_t count) {
  return bin % 2 ? count - 1 - bin / 2 : bin / 2;
}

// ---- A warp that computes its coefficients as it goes, and so needs little memory

typedef struct {
  const ws_signals *signals;
  warp_shape shape;
  ws_workspace space;
  int64_t chunk;     // rows that are moved at a time; even
  ws_complex *rows;  // [chunk]
  ws_complex *bins;  // [chunk] of the spectrum
  ws_complex *grid;  // [chunk + TAPS], from bin `grid_first`
  int64_t grid_first;
} warp;

static void read_signals(warp *self) {
  ws_workspace *space = &self->space;
  const int64_t lanes = space->lanes, length = ws_span_length(self->shape.in);
  double *samples = (double *)self->bins;
  for (int64_t first = 0; first < space->size && space->status == WAVESIM_OK;
       first += self->chunk) {
    const int64_t count = WS_MIN(self->chunk, space->size - first);
    const int64_t filled = WS_MAX(0, WS_MIN(count, length - first));
    const int64_t start = self->shape.in.first + first;
    if (filled > 0) {
      space->status = self->signals->read(
          self->signals->context, (ws_sample_span){start, start + filled}, samples, space->error);
    }
    for (int64_t j = 0; j < filled; j++) {
      const ws_complex turn = input_turn(&self->shape, first + j);
      for (int64_t i = j * lanes; i < (j + 1) * lanes; i++) {
        self->rows[i] = (ws_complex){turn.re * samples[i], turn.im * samples[i]};
      }
    }
    memset(self->rows + filled * lanes, 0, (size_t)((count - filled) * lanes) * sizeof(ws_complex));
    ws_workspace_put(space, SPECTRUM, first, count, self->rows);
  }
}

// Sample `middle` + j is in row j, counted from the end if that is negative.
static void write_signals(warp *self, ws_sample_span span) {
  ws_workspace *space = &self->space;
  const int64_t lanes = space->lanes, middle = middle_of(self->shape.out);
  double *samples = (double *)self->bins;
  for (int64_t first = span.first; first < span.end && space->status == WAVESIM_OK;
       first += self->chunk) {
    const int64_t count = WS_MIN(self->chunk, span.end - first);
    ws_workspace_get(space, GRID, (first - middle + space->size) % space->size, count, self->rows);
    for (int64_t j = 0; j < count; j++) {
      const int64_t offset = first + j - middle;
      const ws_complex turn = quarter_bin_turn(&self->shape, offset);
      const double scale = output_scale(&self->shape, offset);
      for (int64_t i = j * lanes; i < (j + 1) * lanes; i++) {
        samples[i] = scale * (turn.re * self->rows[i].re - turn.im * self->rows[i].im);
      }
    }
    if (space->status != WAVESIM_OK) return;
    space->status = self->signals->write(
        self->signals->context, (ws_sample_span){first, first + count}, samples, space->error);
  }
}

static void copy_row(ws_complex *to, const ws_complex *from, int64_t lanes, bool conjugates) {
  for (int64_t i = 0; i < lanes; i++) to[i] = conjugates ? ws_conjugate(from[i]) : from[i];
}

static void get_bins(warp *self, int64_t first, int64_t count) {
  ws_workspace *space = &self->space;
  const int64_t lanes = space->lanes, half = count / 2;
  ws_workspace_get(space, SPECTRUM, first / 2, half, self->rows);
  ws_workspace_get(space, SPECTRUM, space->size - first / 2 - half, half,
                   self->rows + half * lanes);
  for (int64_t b = 0; b < count; b++) {
    copy_row(self->bins + b * lanes, self->rows + row_of(b, count) * lanes, lanes, b % 2);
  }
}

// Stores the first chunk of the grid, conjugated so that a forward transform sums it, and moves on.
static void put_grid(warp *self) {
  ws_workspace *space = &self->space;
  const int64_t lanes = space->lanes, first = self->grid_first;
  const int64_t count = WS_MIN(self->chunk, space->size - first), half = count / 2;
  for (int64_t b = 0; b < count; b++) {
    copy_row(self->rows + row_of(b, count) * lanes, self->grid + b * lanes, lanes, b % 2 == 0);
  }
  ws_workspace_put(space, GRID, first / 2, half, self->rows);
  ws_workspace_put(space, GRID, space->size - first / 2 - half, half, self->rows + half * lanes);
  const size_t row_bytes = (size_t)lanes * sizeof(ws_complex);
  memcpy(self->grid, self->grid + self->chunk * lanes, TAPS * row_bytes);
  memset(self->grid + TAPS * lanes, 0, (size_t)self->chunk * row_bytes);
  self->grid_first += self->chunk;
}

WS_ALSO_AVX2 static void spread(warp *self, const bin_move *move, const ws_complex *wave) {
  const int64_t lanes = self->space.lanes;
  while (move->first >= self->grid_first + self->chunk) put_grid(self);
  for (int tap = 0; tap < TAPS; tap++) {
    const int64_t wanted = move->first + tap, bin = folded_bin(wanted, self->space.size);
    const double weight = move->weight[tap];
    const ws_complex by = {weight, bin == wanted ? weight : -weight};
    ws_complex *to = self->grid + (bin - self->grid_first) * lanes;
#pragma omp simd
    for (int64_t i = 0; i < lanes; i++) {
      to[i] = (ws_complex){to[i].re + by.re * wave[i].re, to[i].im + by.im * wave[i].im};
    }
  }
}

static void move_bin(warp *self, const bin_move *move, ws_complex *wave) {
  if (!move->is_kept) return;
  for (int64_t i = 0; i < self->space.lanes; i++) {
    // The spectrum of a trace's mirror image is the conjugate of its own, and an integral's is
    // minus that.
    ws_complex whole = wave[i];
    if (self->shape.is_trace) whole = (ws_complex){2.0 * wave[i].re, 0.0};
    if (self->shape.is_integral) whole = (ws_complex){0.0, 2.0 * wave[i].im};
    wave[i] = ws_times(move->factor, whole);
  }
  spread(self, move, wave);
}

static void move_bins(warp *self) {
  const ws_workspace *space = &self->space;
  for (int64_t first = 0; first < space->size && space->status == WAVESIM_OK;
       first += self->chunk) {
    const int64_t count = WS_MIN(self->chunk, space->size - first);
    get_bins(self, first, count);
    bin_move moves[BLOCK];
    for (int64_t b = 0; b < count; b++) {
      if (b % BLOCK == 0) find_moves(&self->shape, first + b, moves);
      move_bin(self, &moves[b % BLOCK], self->bins + b * space->lanes);
    }
  }
  while (self->grid_first < space->size && space->status == WAVESIM_OK) put_grid(self);
}

static wavesim_status apply(const ws_signals *signals, warp_shape shape, wavesim_error *error) {
  const int64_t lanes = signals->lanes;
  warp self = {signals, shape,
               .space = ws_workspace_open(shape.size, lanes, signals->scratch, error)};
  self.chunk = self.space.size > WS_SHORT_ARRAY || lanes == 1 ? WS_LONGEST_SPAN : 64;
  self.chunk = WS_MIN(self.chunk, self.space.size);
  self.rows = ws_workspace_rows(&self.space, 3 * self.chunk + TAPS);
  if (self.rows) {
    self.bins = self.rows + self.chunk * lanes;
    self.grid = self.bins + self.chunk * lanes;
    read_signals(&self);
    ws_workspace_transform(&self.space, SPECTRUM);
    move_bins(&self);
    ws_workspace_transform(&self.space, GRID);
    write_signals(&self, (ws_sample_span){shape.out.first, middle_of(shape.out)});
    write_signals(&self, (ws_sample_span){middle_of(shape.out), shape.out.end});
  }
  free(self.rows);
  return ws_workspace_close(&self.space);
}

wavesim_status ws_prepare_wavelets(const ws_signals *wavelets, ws_sample_span span,
                                   wavesim_error *error) {
  return apply(wavelets, wavelet_shape(span), error);
}

wavesim_status ws_unwarp_traces(const ws_signals *traces, int64_t every, int64_t raw,
                                int64_t corrected, wavesim_error *error) {
  return apply(traces, trace_shape(every, raw, corrected), error);
}

wavesim_status ws_unwarp_integrals(const ws_signals *traces, int64_t every, int64_t raw,
                                   int64_t corrected, wavesim_error *error) {
  warp_shape shape = trace_shape(every, raw, corrected);
  shape.is_integral = true;
  return apply(traces, shape, error);
}

// ---- The same warp as a plan. Each product that is rounded by itself above is a stage by itself.

static void plan_input(ws_plan *plan, const warp_shape *shape) {
  const int64_t length = ws_span_length(shape->in);
  for (int64_t j = 0; j < length; j++) {
    const ws_complex turn = input_turn(shape, j);
    ws_plan_entry(plan, j, j, turn.re);
    ws_plan_entry(plan, shape->size + j, j, turn.im);
  }
  ws_plan_matrix(plan, 2 * shape->size, length);
}

// From the spectrum's rows to the waves, in the order of their bins.
static void plan_factors(ws_plan *plan, const warp_shape *shape, const bin_move *moves,
                         int64_t count) {
  const int64_t size = shape->size;
  for (int64_t bin = 0; bin < count; bin++) {
    if (!moves[bin].is_kept) continue;
    const ws_complex factor = moves[bin].factor;
    const int64_t row = row_of(bin, size);
    const double of_re = shape->is_trace ? 2.0 : 1.0, of_im = bin % 2 ? -1.0 : 1.0;
    ws_plan_entry(plan, bin, row, of_re * factor.re);
    ws_plan_entry(plan, count + bin, row, of_re * factor.im);
    if (shape->is_trace) continue;
    ws_plan_entry(plan, bin, size + row, -of_im * factor.im);
    ws_plan_entry(plan, count + bin, size + row, of_im * factor.re);
  }
  ws_plan_matrix(plan, 2 * count, 2 * size);
}

static void plan_spreading(ws_plan *plan, int64_t size, const bin_move *moves, int64_t count) {
  for (int64_t wave = 0; wave < count; wave++) {
    for (int tap = 0; tap < TAPS && moves[wave].is_kept; tap++) {
      const int64_t wanted = moves[wave].first + tap, bin = folded_bin(wanted, size);
      const bool is_conjugated = (bin != wanted) != (bin % 2 == 0);
      const double weight = moves[wave].weight[tap];
      ws_plan_entry(plan, row_of(bin, size), wave, weight);
      ws_plan_entry(plan, size + row_of(bin, size), count + wave, is_conjugated ? -weight : weight);
    }
  }
  ws_plan_matrix(plan, 2 * size, 2 * count);
}

static void plan_output(ws_plan *plan, const warp_shape *shape) {
  const int64_t size = shape->size, length = ws_span_length(shape->out);
  const int64_t middle = middle_of(shape->out) - shape->out.first;
  for (int64_t j = 0; j < length; j++) {
    const ws_complex turn = quarter_bin_turn(shape, j - middle);
    const int64_t row = (j - middle + size) % size;
    ws_plan_entry(plan, j, row, turn.re);
    ws_plan_entry(plan, j, size + row, -turn.im);
  }
  ws_plan_matrix(plan, length, 2 * size);
  for (int64_t j = 0; j < length; j++) ws_plan_entry(plan, j, j, output_scale(shape, j - middle));
  ws_plan_matrix(plan, length, length);
}

static void plan_warp(ws_plan *plan, warp_shape shape) {
  bin_move *moves = malloc((size_t)ws_round_up(shape.size, BLOCK) * sizeof *moves);
  plan->has_failed |= !moves;
  if (!moves) return;
  int64_t count = 0;  // of the bins up to the last that is kept
  for (int64_t bin = 0; bin < shape.size; bin++) {
    if (bin % BLOCK == 0) find_moves(&shape, bin, &moves[bin]);
    if (moves[bin].is_kept) count = bin + 1;
  }
  plan_input(plan, &shape);
  ws_plan_fourier(plan, shape.size);
  plan_factors(plan, &shape, moves, count);
  plan_spreading(plan, shape.size, moves, count);
  ws_plan_fourier(plan, shape.size);
  plan_output(plan, &shape);
  free(moves);
}

void ws_plan_preparing(ws_plan *plan, ws_sample_span span) {
  plan_warp(plan, wavelet_shape(span));
}

void ws_plan_unwarping(ws_plan *plan, int64_t every, int64_t raw, int64_t corrected) {
  plan_warp(plan, trace_shape(every, raw, corrected));
}
