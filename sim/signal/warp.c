// A warp takes a signal's spectrum, moves each frequency, and sums the waves again by a non-uniform
// FFT: it spreads them over a regular grid with a Kaiser-Bessel kernel, transforms the grid, and
// divides by the kernel's own transform.
//
// Signals are real, so a spectrum needs only the bins b < size, at (b + 1/2) pi / size radians a
// sample. One complex FFT of that size gives them all if sample j is first turned by -j / (4 size)
// of a circle: row k is then bin 2 k, and row size - 1 - k the conjugate of bin 2 k + 1.
#include "sim/signal/warp.h"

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

typedef struct {
  const ws_signals *signals;
  bool is_trace;
  double every;
  ws_sample_span in, out;
  ws_workspace space;
  int64_t chunk;     // rows that are moved at a time; even
  ws_complex *rows;  // [chunk]
  ws_complex *bins;  // [chunk] of the spectrum
  ws_complex *grid;  // [chunk + TAPS], from bin `grid_first`
  int64_t grid_first;
} warp;

static int64_t middle_of(ws_sample_span span) {
  return span.first + (span.end - span.first) / 2;
}

static ws_complex quarter_bin_turn(const warp *self, int64_t sample) {
  return ws_phasor(-0.25 * (double)sample / (double)self->space.size);
}

// ---- Into the workspace and out of it

static void read_signals(warp *self) {
  ws_workspace *space = &self->space;
  const int64_t lanes = space->lanes, length = self->in.end - self->in.first;
  double *samples = (double *)self->bins;
  for (int64_t first = 0; first < space->size && space->status == WAVESIM_OK;
       first += self->chunk) {
    const int64_t count = WS_MIN(self->chunk, space->size - first);
    const int64_t filled = WS_MAX(0, WS_MIN(count, length - first)), start = self->in.first + first;
    if (filled > 0) {
      space->status = self->signals->read(
          self->signals->context, (ws_sample_span){start, start + filled}, samples, space->error);
    }
    for (int64_t j = 0; j < filled; j++) {
      ws_complex turn = quarter_bin_turn(self, first + j);
      if (self->is_trace && first + j == 0) turn.re = 0.5;  // its mirror image has the other half
      for (int64_t i = j * lanes; i < (j + 1) * lanes; i++) {
        self->rows[i] = (ws_complex){turn.re * samples[i], turn.im * samples[i]};
      }
    }
    memset(self->rows + filled * lanes, 0, (size_t)((count - filled) * lanes) * sizeof(ws_complex));
    ws_workspace_put(space, SPECTRUM, first, count, self->rows);
  }
}

// At `frequency` radians a bin.
static double kernel_transform(double frequency) {
  const double root =
      sqrt(KERNEL_SHAPE * KERNEL_SHAPE - 0.25 * TAPS * TAPS * frequency * frequency);
  return 0.5 * TAPS * ws_exp(root) / root;
}

// Sample `middle` + j is in row j, counted from the end if that is negative.
static void write_signals(warp *self, ws_sample_span span) {
  ws_workspace *space = &self->space;
  const int64_t lanes = space->lanes, middle = middle_of(self->out);
  double *samples = (double *)self->bins;
  for (int64_t first = span.first; first < span.end && space->status == WAVESIM_OK;
       first += self->chunk) {
    const int64_t count = WS_MIN(self->chunk, span.end - first);
    ws_workspace_get(space, GRID, (first - middle + space->size) % space->size, count, self->rows);
    for (int64_t j = 0; j < count; j++) {
      const int64_t offset = first + j - middle;
      const ws_complex turn = quarter_bin_turn(self, offset);
      const double scale = 1.0 / kernel_transform(WS_PI * (double)offset / (double)space->size);
      for (int64_t i = j * lanes; i < (j + 1) * lanes; i++) {
        samples[i] = scale * (turn.re * self->rows[i].re - turn.im * self->rows[i].im);
      }
    }
    if (space->status != WAVESIM_OK) return;
    space->status = self->signals->write(
        self->signals->context, (ws_sample_span){first, first + count}, samples, space->error);
  }
}

// ---- Bins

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
    const int64_t row = b % 2 ? count - 1 - b / 2 : b / 2;
    copy_row(self->bins + b * lanes, self->rows + row * lanes, lanes, b % 2);
  }
}

// Stores the first chunk of the grid, conjugated so that a forward transform sums it, and moves on.
static void put_grid(warp *self) {
  ws_workspace *space = &self->space;
  const int64_t lanes = space->lanes, first = self->grid_first;
  const int64_t count = WS_MIN(self->chunk, space->size - first), half = count / 2;
  for (int64_t b = 0; b < count; b++) {
    const int64_t row = b % 2 ? count - 1 - b / 2 : b / 2;
    copy_row(self->rows + row * lanes, self->grid + b * lanes, lanes, b % 2 == 0);
  }
  ws_workspace_put(space, GRID, first / 2, half, self->rows);
  ws_workspace_put(space, GRID, space->size - first / 2 - half, half, self->rows + half * lanes);
  const size_t row_bytes = (size_t)lanes * sizeof(ws_complex);
  memcpy(self->grid, self->grid + self->chunk * lanes, TAPS * row_bytes);
  memset(self->grid + TAPS * lanes, 0, (size_t)self->chunk * row_bytes);
  self->grid_first += self->chunk;
}

// ---- Moving the frequencies

// Returns the factor on the wave of `frequency` radians a sample, and sets where it goes.
static double relabel(const warp *self, double frequency, double *moved) {
  if (!self->is_trace) {
    *moved = ws_to_leapfrog(WS_MIN(frequency, WS_LAST_FREQUENCY));
    return ws_smooth_step((WS_LAST_FREQUENCY - frequency) /
                          (WS_LAST_FREQUENCY - WS_FULL_FREQUENCY));
  }
  const double a_step = frequency / self->every;
  *moved = 2.0 * self->every * ws_sine_of_turns(0.25 / WS_PI * a_step);
  // At the automatic dt a field has nothing above this frequency. A kink at step 0 has, and that
  // would ring through the whole trace.
  const double highest = 2.3;
  return ws_smooth_step((WS_PI - a_step) / (WS_PI - highest));
}

// Adds `wave` to the grid around the fractional bin `position`, which must rise from call to call.
WS_ALSO_AVX2 static void spread(warp *self, double position, const ws_complex *wave) {
  const int64_t lanes = self->space.lanes, size = self->space.size;
  const int64_t first = (int64_t)ceil(position - 0.5 * TAPS);
  double square[TAPS], weight[TAPS];
  for (int tap = 0; tap < TAPS; tap++) {
    const double distance = ((double)(first + tap) - position) * (2.0 / TAPS);
    square[tap] = 0.25 * KERNEL_SHAPE * KERNEL_SHAPE * (1.0 - distance * distance);
    weight[tap] = 1.0;
  }
  for (int n = 40; n > 0; n--) {  // the series of the Bessel function I0
    const double factor = 1.0 / (n * n);
    for (int tap = 0; tap < TAPS; tap++) weight[tap] = 1.0 + factor * square[tap] * weight[tap];
  }
  while (first >= self->grid_first + self->chunk) put_grid(self);
  for (int tap = 0; tap < TAPS; tap++) {
    // A bin past either end is the conjugate of its mirror image.
    const int64_t wanted = first + tap,
                  bin = WS_MIN(WS_MAX(wanted, -1 - wanted), 2 * size - 1 - wanted);
    const ws_complex by = {weight[tap], bin == wanted ? weight[tap] : -weight[tap]};
    ws_complex *to = self->grid + (bin - self->grid_first) * lanes;
#pragma omp simd
    for (int64_t i = 0; i < lanes; i++) {
      to[i] = (ws_complex){to[i].re + by.re * wave[i].re, to[i].im + by.im * wave[i].im};
    }
  }
}

static void move_bin(warp *self, int64_t bin, ws_complex *wave) {
  const double size = (double)self->space.size, frequency = WS_PI * ((double)bin + 0.5) / size;
  double moved;
  const double gain = relabel(self, frequency, &moved) / size;
  if (gain == 0.0) return;
  const double phase = moved * (double)middle_of(self->out) - frequency * (double)self->in.first;
  const ws_complex factor = ws_times((ws_complex){gain, 0.0}, ws_phasor(0.5 / WS_PI * phase));
  for (int64_t i = 0; i < self->space.lanes; i++) {
    // The spectrum of a trace's mirror image is the conjugate of its own.
    wave[i] = ws_times(factor, self->is_trace ? (ws_complex){2.0 * wave[i].re, 0.0} : wave[i]);
  }
  spread(self, moved * size / WS_PI - 0.5, wave);
}

static void move_bins(warp *self) {
  const ws_workspace *space = &self->space;
  for (int64_t first = 0; first < space->size && space->status == WAVESIM_OK;
       first += self->chunk) {
    const int64_t count = WS_MIN(self->chunk, space->size - first);
    get_bins(self, first, count);
    for (int64_t b = 0; b < count; b++) move_bin(self, first + b, self->bins + b * space->lanes);
  }
  while (self->grid_first < space->size && space->status == WAVESIM_OK) put_grid(self);
}

// The bins make the signal repeat every 2 `least_size` samples or more.
static wavesim_status apply(warp self, int64_t least_size, wavesim_error *error) {
  const int64_t lanes = self.signals->lanes;
  self.space = ws_workspace_open(ws_fourier_size(least_size), lanes, self.signals->scratch, error);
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
    write_signals(&self, (ws_sample_span){self.out.first, middle_of(self.out)});
    write_signals(&self, (ws_sample_span){middle_of(self.out), self.out.end});
  }
  free(self.rows);
  return ws_workspace_close(&self.space);
}

wavesim_status ws_prepare_wavelets(const ws_signals *wavelets, ws_sample_span span,
                                   wavesim_error *error) {
  const ws_sample_span out = ws_prepared_span(span);
  // The wavelet's repetitions on either side must not be moved into `out`.
  const int64_t later = ws_first_step_unfelt(out.end) - span.first;
  const int64_t earlier = span.end + ws_first_step_unfelt(WS_MAX(-out.first, 0));
  const int64_t size = WS_MAX(out.end - out.first, WS_MAX(later, earlier) / 2 + 1);
  return apply((warp){wavelets, .in = span, .out = out}, size, error);
}

wavesim_status ws_unwarp_traces(const ws_signals *traces, int64_t every, int64_t raw,
                                int64_t corrected, wavesim_error *error) {
  const warp self = {traces, .is_trace = true, .every = (double)every, .in = {0, raw},
                     .out = {0, corrected}};
  return apply(self, raw, error);
}
