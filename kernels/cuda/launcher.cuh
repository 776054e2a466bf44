// Turns passes into launches, in one of two ways:
// - In a persistent launch, the tile kernel takes many passes.
// - With strips, the strip kernel takes the plain interior through one pass, while the tile kernel
//   takes the other tiles on a second stream.
#pragma once

#include "kernels/cuda/queue.cuh"
#include "kernels/cuda/work_list.cuh"

namespace ws {

inline AuxiliaryKernels auxiliary_for(ws_precision precision) {
  return precision == WS_FLOAT32 ? auxiliary<32>() : auxiliary<64>();
}

class Launcher {
 public:
  Plan plan = {};
  ws_work_lists lists = {};  // `tile_of_block_`, then `strips_`, then `tiles_`

  explicit Launcher(Queue &queue) : queue_(queue) {}

  // As in ws_backend. The first two may throw std::bad_alloc.
  wavesim_status prepare(const ws_layout &layout, const ws_passes &trial, wavesim_error *error);
  wavesim_status update(const ws_layout &layout, ws_engine_traits &traits, wavesim_error *error);
  void advance(const ws_layout &layout, const ws_passes &passes);
  void release();

 private:
  template <class T>
  wavesim_status allocate(T *&memory, size_t bytes, wavesim_error *error);

  template <class T>
  T *append_list(const std::vector<T> &list);

  void begin(const ws_layout &layout, const ws_passes &passes);

  wavesim_status prepare_persistent(const ws_layout &layout, const ws_passes &trial,
                                    wavesim_error *error);
  void launch_persistent(const ws_layout &layout, const ws_passes &passes);
  void launch_items(const ws_layout &layout, int64_t first, int64_t end);

  wavesim_status prepare_strips(const ws_layout &layout, const ws_passes &trial,
                                wavesim_error *error);
  wavesim_status update_work_list(const ws_layout &layout, wavesim_error *error);
  void launch_strips(const ws_layout &layout, const ws_passes &pass);

  Queue &queue_;
  Tiling tiling_;
  Schedule schedule_ = {};
  std::vector<void *> allocations_;
  size_t bytes_ = 0;
  double tile_seconds_ = 0, strip_seconds_ = 0;  // of a pass each way; 0 if not timed

  int blocks_ = 0;  // of a persistent launch
  int wave_ = 0;    // the items that they take at once
  int64_t items_per_launch_ = 0;
  int *tile_of_block_ = nullptr;
  unsigned *claims_ = nullptr;
  char *history_ = nullptr;
  ws_work_lists fixed_lists_ = {};  // `lists` without the two that `update` replaces

  bool uses_strips_ = false;
  WorkList work_ = {};

  Strip *strips_ = nullptr;  // the device's copies of its lists
  int *tiles_ = nullptr;
};

}  // namespace ws
