// What a caller asks of an engine, and what the engine reports about itself.
#pragma once

#include "base/basics.h"

// The value of cudaStreamLegacy. Host backends ignore it.
#define WS_DEFAULT_STREAM ((void *)1)

typedef struct {
  int device;
  int threads;  // of the CPU backend; 0 for OpenMP's choice
  // A cudaStream_t of `device`, on which the CUDA backend queues its work. It must outlive the
  // engine. With NULL the engine makes a stream of its own, which is ordered with no other; pass
  // WS_DEFAULT_STREAM for the default stream.
  void *stream;
  // These vary the tiling, which never changes a result. 0 leaves the choice to the backend.
  int max_steps;  // in one pass
  int shape;      // which of the backend's kernel shapes, from 1; ignored if it has no such shape
  bool records;   // its traces stay in the backend's memory, so a segment may have more of them
  bool builds_twice;  // each constant table, and again if the two differ
  bool miscomputes;   // injects WS_FAULT_COEFFICIENT into those tables, once
  uint64_t seed;      // of that fault
} ws_engine_options;

typedef struct {
  char device[128];         // "NVIDIA H100 80GB HBM3", "AVX-512, 2 threads"
  char shape[128];          // the kernel shape, in words
  int pass_steps;           // steps in one pass over memory
  int halo_rows;            // of a slab: the ghost rows at a cut that a pass loads
  int64_t max_segment;      // the most steps in one segment; does not grow with the run
  double seconds_per_step;  // an estimate, good to a factor of a few
  double sum_steps;         // likewise the steps that take as long as adding a state to a sum
  bool adds_terms;          // the backend adds the states to the sum itself; see ws_passes
  bool records_frames;      // likewise it records frames of the driven field
  bool twin_is_cheap;       // a second engine beside this one would cost under a quarter
  size_t bytes;             // of the backend's memory
  bool builds_differed;     // two builds of a constant table have, since the engine was opened
} ws_engine_traits;
