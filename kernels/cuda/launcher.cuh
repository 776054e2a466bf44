// Turns passes into launches, in one of two ways.
//
// In a relay, the tile kernel takes many passes in one launch. In a sweep, the strip kernel takes
// the plain interior through one pass, while the tile kernel takes the rest on a second stream.
#pragma once

#include "kernels/cuda/queue.cuh"
#include "kernels/cuda/roster.cuh"

namespace ws {

inline Chores chores_for(ws_precision precision) {
  return precision == WS_FLOAT32 ? chores<32>() : chores<64>();
}

class Launcher {
 public:
  Plan plan = {};

  explicit Launcher(Queue &queue) : queue_(queue) {}

  // As in ws_backend. The first two may throw std::bad_alloc.
  wavesim_status prepare(const ws_job &job, const ws_passes &trial, ws_engine_traits &traits,
                         wavesim_error *error);
  void advance(const ws_job &job, const ws_passes &passes);
  void release();

 private:
  template <class T>
  wavesim_status allocate(T *&memory, size_t bytes, wavesim_error *error);
  wavesim_status read_tiling(const ws_job &job, wavesim_error *error);
  void begin(const ws_job &job, const ws_passes &passes);

  wavesim_status prepare_relays(const ws_job &job, const ws_passes &trial, wavesim_error *error);
  void relay(const ws_job &job, const ws_passes &passes);
  void relay_items(const ws_job &job, int64_t first, int64_t end);

  wavesim_status prepare_sweeps(const ws_job &job, const ws_passes &trial, wavesim_error *error);
  void post_roster(const ws_job &job);
  void sweep(const ws_job &job, const ws_passes &pass);

  Queue &queue_;
  Tiling tiling_;
  Schedule schedule_ = {};
  std::vector<void *> allocations_;
  size_t bytes_ = 0;
  double pass_seconds_ = 0;

  int blocks_ = 0;  // of a relay
  int wave_ = 0;    // the items that they take at once
  int64_t items_per_launch_ = 0;
  int *seats_ = nullptr;
  unsigned *claims_ = nullptr;

  bool sweeps_ = false;
  Roster roster_ = {};
  int roster_rows_ = 0;      // the spans of y that it covers
  Strip *strips_ = nullptr;  // the device's copies of its lists
  int *tiles_ = nullptr;
};

}  // namespace ws
