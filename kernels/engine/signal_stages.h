// The arithmetic of a ws_signal_job. A group of signals goes through all the stages together, in
// vectors of [index][lane]. The group belongs to one thread on the host, and on a GPU to a block.
#pragma once

#include "kernels/bits.h"
#include "kernels/complex.h"
#include "kernels/signal_job.h"

// A thread has WS_OWN_LANES lanes, in WS_OWN_REGISTERS registers.
#ifdef __CUDACC__
typedef double ws_register;
enum { WS_OWN_LANES = 1, WS_OWN_REGISTERS = 1 };
#define WS_SIMD
#else
typedef double ws_register __attribute__((vector_size(32), may_alias));
enum { WS_OWN_LANES = 8, WS_OWN_REGISTERS = 2 };
#define WS_SIMD _Pragma("omp simd")
#endif

// One thread's share of a group.
typedef struct {
  int lanes;  // of the group
  int first_lane, first_item, item_stride;
} ws_signal_share;

// Both point to the thread's first lane.
typedef struct {
  double *from, *to;
} ws_vectors;

// Waits until the group's threads have written `to`, and makes it the next `from`.
WS_INLINE void ws_next_vectors(ws_vectors *vectors) {
#ifdef __CUDA_ARCH__
  __syncthreads();
#endif
  double *const written = vectors->to;
  vectors->to = vectors->from;
  vectors->from = written;
}

// ---- Stages

// A sum for each of a thread's lanes.
typedef struct {
  ws_register part[WS_OWN_REGISTERS];
} ws_lane_sums;

WS_INLINE void ws_clear_lanes(ws_lane_sums *sums) {
  const ws_register zero = {0};
  for (int r = 0; r < WS_OWN_REGISTERS; r++) sums->part[r] = zero;
}

WS_INLINE void ws_add_lanes(ws_lane_sums *sums, double weight, const double *from) {
  for (int r = 0; r < WS_OWN_REGISTERS; r++)
    sums->part[r] += weight * ((const ws_register *)from)[r];
}

WS_INLINE void ws_put_lanes(const ws_lane_sums *sums, double *to) {
  for (int r = 0; r < WS_OWN_REGISTERS; r++) ((ws_register *)to)[r] = sums->part[r];
}

WS_INLINE void ws_multiply_sparse(const ws_stage *stage, const char *table, ws_vectors vectors,
                                  ws_signal_share share) {
  const double *weight = (const double *)table;
  const int32_t *column = (const int32_t *)(weight + stage->entries);
  const int64_t *first = (const int64_t *)(column + stage->entries);
  for (int row = share.first_item; row < stage->items; row += share.item_stride) {
    const int64_t *slice = first + row / WS_SLICE_ROWS, start = slice[0] + row % WS_SLICE_ROWS;
    const int count = (int)((slice[1] - slice[0]) / WS_SLICE_ROWS);
    ws_lane_sums sums;
    ws_clear_lanes(&sums);
    for (int k = 0; k < count; k++) {
      const int64_t entry = start + (int64_t)k * WS_SLICE_ROWS;
      ws_add_lanes(&sums, weight[entry], vectors.from + (ptrdiff_t)column[entry] * share.lanes);
    }
    ws_put_lanes(&sums, vectors.to + (ptrdiff_t)row * share.lanes);
  }
}

// The real and the imaginary parts of a vector.
typedef struct {
  double *re, *im;
  ptrdiff_t lanes;
} ws_complex_vector;

WS_INLINE ws_complex_vector ws_parts_of(const ws_stage *stage, double *vector, ptrdiff_t lanes) {
  const ws_complex_vector parts = {vector + stage->re * lanes, vector + stage->im * lanes, lanes};
  return parts;
}

WS_INLINE ws_complex ws_complex_at(ws_complex_vector vector, int index, int lane) {
  const ptrdiff_t at = index * vector.lanes + lane;
  return ws_complex_of(vector.re[at], vector.im[at]);
}

WS_INLINE void ws_put_complex(ws_complex_vector vector, int index, int lane, ws_complex value) {
  vector.re[index * vector.lanes + lane] = value.re;
  vector.im[index * vector.lanes + lane] = value.im;
}

WS_INLINE void ws_split_in_four(const ws_stage *stage, const ws_complex *twiddles,
                                ws_vectors vectors, ws_signal_share share) {
  const ws_complex_vector from = ws_parts_of(stage, vectors.from, share.lanes);
  const ws_complex_vector to = ws_parts_of(stage, vectors.to, share.lanes);
  const int quarter = stage->items, width = stage->width;
  for (int item = share.first_item; item < quarter; item += share.item_stride) {
    const int row = item / width, first = item + 3 * row * width;
    const ws_complex once = twiddles[row];
    WS_SIMD
    for (int lane = 0; lane < WS_OWN_LANES; lane++) {
      const ws_four four =
          ws_butterfly(ws_complex_at(from, item, lane), ws_complex_at(from, item + quarter, lane),
                       ws_complex_at(from, item + 2 * quarter, lane),
                       ws_complex_at(from, item + 3 * quarter, lane), once);
      ws_put_complex(to, first, lane, four.a);
      ws_put_complex(to, first + width, lane, four.b);
      ws_put_complex(to, first + 2 * width, lane, four.c);
      ws_put_complex(to, first + 3 * width, lane, four.d);
    }
  }
}

WS_INLINE void ws_split(const ws_stage *stage, const ws_complex *twiddles, ws_vectors vectors,
                        ws_signal_share share) {
  const ws_complex_vector from = ws_parts_of(stage, vectors.from, share.lanes);
  const ws_complex_vector to = ws_parts_of(stage, vectors.to, share.lanes);
  const int size = stage->size, width = stage->width, rows = size / stage->radix;
  for (int item = share.first_item; item < stage->items; item += share.item_stride) {
    const int row = item / width / stage->radix, k = item / width % stage->radix;
    double re[WS_OWN_LANES] = {0}, im[WS_OWN_LANES] = {0};
    for (int j = row; j < size; j += rows) {
      const ws_complex twiddle = twiddles[j * k % size];
      WS_SIMD
      for (int lane = 0; lane < WS_OWN_LANES; lane++) {
        const ws_complex term =
            ws_times(twiddle, ws_complex_at(from, j * width + item % width, lane));
        re[lane] += term.re;
        im[lane] += term.im;
      }
    }
    for (int lane = 0; lane < WS_OWN_LANES; lane++) {
      ws_put_complex(to, item, lane, ws_complex_of(re[lane], im[lane]));
    }
  }
}

WS_INLINE void ws_apply_filter(const ws_filter *filter, ws_vectors vectors, ws_signal_share share) {
  const int64_t up = filter->up, reach = filter->reach;
  for (int item = share.first_item; item < filter->outputs; item += share.item_stride) {
    const int64_t middle = filter->offset + item * filter->down;
    const int64_t first = WS_MAX(ws_divide_up(middle - reach, up), 0);
    const int64_t end = WS_MIN(ws_divide_down(middle + reach, up) + 1, filter->inputs);
    const int64_t first_tap = reach + middle - first * up;
    const int count = (int)WS_MAX(end - first, 0);
    ws_lane_sums sums;
    ws_clear_lanes(&sums);
    for (int j = 0; j < count; j++) {
      ws_add_lanes(&sums, filter->taps[first_tap - j * up],
                   vectors.from + (first + j) * share.lanes);
    }
    ws_put_lanes(&sums, vectors.to + (ptrdiff_t)item * share.lanes);
  }
}

// ---- Into the vectors and out of them

// It keeps a float32 denormal, which the GPU's own conversion would flush.
WS_INLINE double ws_number_of_bits(ws_precision precision, uint64_t bits) {
  if (precision == WS_FLOAT64) return ws_flip_bits(0, bits);
  if (bits & 0x7f800000U) return ws_float_of_bits((uint32_t)bits);
  return (bits >> 31 ? -0x1p-149 : 0x1p-149) * (int32_t)(bits & 0x7fffffU);
}

// Those of ws_rounded.
WS_INLINE uint64_t ws_rounded_bits(ws_precision precision, double value) {
  if (precision == WS_FLOAT64) return ws_double_bits(value + 0.0);
  return fabs(value) < 0x1p-126 ? 0 : ws_float_bits((float)value);
}

// Sets where the signals of the thread's lanes start, and returns how many of them exist.
WS_INLINE int ws_find_signals(const ws_signal_job *job, const ws_signal_array *array, int64_t group,
                              ws_signal_share share, int64_t *start) {
  const int64_t first = group * share.lanes + share.first_lane;
  const int64_t reversal = (1 - array->samples) * WS_MIN(array->sample_stride, 0);
  for (int lane = 0; lane < WS_OWN_LANES; lane++) {
    const int64_t signal = first + lane;
    start[lane] = reversal + signal / array->row * array->row_stride +
                  signal % array->row * array->signal_stride;
  }
  return (int)WS_MIN(job->signals - first, WS_OWN_LANES);
}

WS_INLINE void ws_load_signals(const ws_signal_job *job, int64_t group, double *to,
                               ws_signal_share share, ws_signal_sums *sums) {
  const ws_signal_array array = job->input;
  int64_t start[WS_OWN_LANES];
  const int present = ws_find_signals(job, &array, group, share, start);
  for (int sample = share.first_item; sample < array.samples; sample += share.item_stride) {
    for (int lane = 0; lane < WS_OWN_LANES; lane++) {
      const int64_t at = start[lane] + sample * array.sample_stride;
      const uint64_t bits = lane < present ? ws_bits_at(array.numbers, array.precision, at) : 0;
      const double value = ws_number_of_bits(array.precision, bits);
      to[(ptrdiff_t)sample * share.lanes + lane] = value;
      sums->read += ws_seal(bits);
      sums->not_finite += !(fabs(value) < INFINITY);
    }
  }
}

WS_INLINE void ws_store_signals(const ws_signal_job *job, int64_t group, bool only_seals,
                                const double *from, ws_signal_share share, ws_signal_sums *sums) {
  const ws_signal_array array = job->output;
  int64_t start[WS_OWN_LANES];
  const int present = ws_find_signals(job, &array, group, share, start);
  for (int sample = share.first_item; sample < array.samples; sample += share.item_stride) {
    for (int lane = 0; lane < WS_OWN_LANES && lane < present; lane++) {
      const int64_t at = start[lane] + sample * array.sample_stride;
      const uint64_t bits =
          ws_rounded_bits(array.precision, from[(ptrdiff_t)sample * share.lanes + lane]);
      if (only_seals) {
        sums->recomputed += ws_seal(bits);
      } else {
        ws_put_bits(array.numbers, array.precision, at, bits);
      }
    }
  }
}

// ---- Tasks: each is one computation of one group

WS_INLINE int64_t ws_signal_tasks(const ws_signal_job *job, int lanes) {
  return ws_divide_up(job->signals, lanes) * job->computations;
}

// `room` holds the group's two vectors. The second computation takes the groups in reverse, so that
// an even number of processors, taking tasks in turn, computes each group on two different ones.
WS_INLINE void ws_run_signal_task(const ws_signal_job *job, int64_t task, double *room,
                                  ws_signal_share share, ws_signal_sums *sums) {
  const int64_t groups = ws_divide_up(job->signals, share.lanes);
  const int64_t group = task < groups ? task : 2 * groups - 1 - task;
  room += share.first_lane;
  ws_vectors vectors = {room + ws_vector_length(job) * share.lanes, room};
  ws_load_signals(job, group, vectors.to, share, sums);
  ws_next_vectors(&vectors);
  const int filter_at = !job->filter.taps ? -1 : job->filter.is_last ? job->stages.count : 0;
  for (int s = 0; s <= job->stages.count; s++) {
    if (s == filter_at) {
      ws_apply_filter(&job->filter, vectors, share);
      ws_next_vectors(&vectors);
    }
    if (s == job->stages.count) break;
    const ws_stage stage = job->stages.stage[s];
    const char *table = job->tables + stage.table;
    if (stage.radix == 0) {
      ws_multiply_sparse(&stage, table, vectors, share);
    } else if (stage.radix == 4) {
      ws_split_in_four(&stage, (const ws_complex *)table, vectors, share);
    } else {
      ws_split(&stage, (const ws_complex *)table, vectors, share);
    }
    ws_next_vectors(&vectors);
  }
  ws_store_signals(job, group, task >= groups, vectors.from, share, sums);
  ws_next_vectors(&vectors);  // the next task overwrites them
}
