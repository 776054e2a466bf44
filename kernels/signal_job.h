// Applies one linear map to many signals, with the same bits on host and device.
//
// The map is a list of stages and perhaps a filter. Each reads a vector of float64 and writes
// another. A signal's result does not depend on the other signals.
#pragma once

#include "kernels/problem.h"

enum { WS_MAX_STAGES = 48, WS_SLICE_ROWS = 16 };

// A stage is a sparse matrix or one pass of a Fourier transform.
//
// A matrix has an item for each row. It is stored in slices of WS_SLICE_ROWS rows, whose entries
// are interleaved and padded with zeros, so that neighbouring threads read neighbouring entries.
// Its table is double weight[entries], int32_t column[entries], and int64_t first[slices + 1].
//
// A pass is one of those in sim/signal/fourier.c, with an item for each butterfly if its radix is
// 4, and otherwise for each result. Its table is ws_complex twiddle[]: the turns by -j / size.
typedef struct {
  int64_t table;  // in bytes from the start of the tables
  int64_t entries;
  int32_t items;
  int32_t radix;  // 0 for a matrix
  int32_t size, width;
  int32_t re, im;  // where the real and the imaginary parts start in both vectors
} ws_stage;

typedef struct {
  int32_t count;
  int32_t longest;  // of the vectors
  ws_stage stage[WS_MAX_STAGES];
} ws_stages;

// out[i] is the sum over j of taps[reach + offset + i * down - j * up] in[j].
typedef struct {
  const double *taps;  // [2 reach + 1]; NULL for no filter
  int64_t reach, offset, up, down;
  int32_t inputs, outputs;
  bool is_last;  // it follows the stages; otherwise it precedes them
} ws_filter;

// Sample i of signal s is at s / row * row_stride + s % row * signal_stride + i * sample_stride.
// With a negative `sample_stride` the last sample lies where the first otherwise would.
typedef struct {
  void *numbers;
  ws_precision precision;
  int32_t samples;
  int64_t row, row_stride, signal_stride, sample_stride;
} ws_signal_array;

// What a job adds up.
typedef struct {
  uint64_t read;        // the ws_word_sum of the input, once for each computation
  uint64_t not_finite;  // how many such numbers were read
  uint64_t recomputed;  // the ws_word_sum that the output has by the second computation
} ws_signal_sums;

// All its pointers are to the memory of the device that runs it.
typedef struct {
  int64_t signals;
  int computations;  // 1 or 2; only the first writes the output
  ws_signal_array input, output;
  ws_filter filter;
  const char *tables;
  ws_stages stages;
} ws_signal_job;

// A signal needs two vectors of this length.
WS_INLINE int64_t ws_vector_length(const ws_signal_job *job) {
  return WS_MAX(job->stages.longest, WS_MAX(job->input.samples, job->output.samples));
}
