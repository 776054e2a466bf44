#include "kernels/cuda/launcher.cuh"

#include <algorithm>
#include <cstdio>

#include "kernels/cuda/placement.cuh"

namespace ws {
namespace {

// Launches aim at this, well short of the 50 ms that is safe under a display's watchdog.
constexpr double kLaunchSeconds = 0.010;

// What it costs to end a launch of passes, run a short kernel and begin another.
constexpr double kPauseSeconds = 25e-6;

template <class T>
void download(Queue &queue, std::vector<T> &to, const T *from, int count) {
  to.resize(count);
  CHECK(queue, cudaMemcpyAsync, to.data(), from, count * sizeof(T), cudaMemcpyDefault,
        queue.stream);
}

// Pass k of `passes`, by itself.
ws_passes one_of(const ws_layout &layout, const ws_passes &passes, int64_t k) {
  const int64_t count = ws_pass_count(&layout, &passes),
                step = ws_pass_step(&layout, &passes, count, k);
  return {step,
          ws_pass_step(&layout, &passes, count, k + 1) - step,
          ws_pass_input(&passes, k),
          {passes.to[k & 1], passes.to[~k & 1]},
          passes.part};
}

}  // namespace

wavesim_status Launcher::prepare(const ws_layout &layout, const ws_passes &trial,
                                 wavesim_error *error) {
  for (int a = 0; a < 2; a++) {
    download(queue_, tiling_.spans[a], layout.axis[a].spans, layout.axis[a].span_count);
  }
  WS_TRY(queue_.wait(error));
  WS_TRY(prepare_persistent(layout, trial, error));
  return plan.has_strips ? prepare_strips(layout, trial, error) : WAVESIM_OK;
}

wavesim_status Launcher::update(const ws_layout &layout, ws_engine_traits &traits,
                                wavesim_error *error) {
  if (plan.has_strips) WS_TRY(update_work_list(layout, error));
  const double pass_seconds = uses_strips_ && strip_seconds_ > 0 ? strip_seconds_ : tile_seconds_;
  traits.bytes = bytes_;
  traits.seconds_per_step = pass_seconds / layout.pass_steps;
  traits.sum_steps = 24.0 / (1 + layout.radius) + kPauseSeconds / traits.seconds_per_step;
  traits.twin_is_cheap = plan.leaves_room_for_twin;

  char strips[32] = "";
  if (uses_strips_) snprintf(strips, sizeof strips, "%zu strips and ", work_.strips.size());
  snprintf(traits.shape, sizeof traits.shape, "%s%d tiles of %d x %d, %d steps a pass", strips,
           uses_strips_ ? int(work_.tiles.size()) : plan.tiles, plan.kernel.width,
           plan.kernel.height, layout.pass_steps);
  return queue_.status(error);
}

// Strips take only passes of full length. A slab's boundary is too thin for them.
void Launcher::advance(const ws_layout &layout, const ws_passes &passes) {
  const int interior_rows = ws_part_spans(&layout, WS_PART_INTERIOR);
  const bool is_interior =
      passes.part != WS_PART_BOUNDARY && ws_part_spans(&layout, passes.part) == interior_rows;
  if (!uses_strips_ || !is_interior) return launch_persistent(layout, passes);
  for (int64_t k = 0; k < ws_pass_count(&layout, &passes); k++) {
    const ws_passes pass = one_of(layout, passes, k);
    pass.steps == layout.pass_steps ? launch_strips(layout, pass) : launch_persistent(layout, pass);
  }
}

void Launcher::release() {
  for (void *memory : allocations_) CHECK(queue_, cudaFree, memory);
}

template <class T>
wavesim_status Launcher::allocate(T *&memory, size_t bytes, wavesim_error *error) {
  void *&allocation = allocations_.emplace_back();
  WS_TRY(queue_.allocate(bytes, &allocation, error));
  memory = static_cast<T *>(allocation);
  bytes_ += bytes;
  return WAVESIM_OK;
}

// Uploads and seals a list after those in `lists`, and returns the device's copy.
template <class T>
T *Launcher::append_list(const std::vector<T> &list) {
  if (list.empty()) return nullptr;
  const size_t bytes = list.size() * sizeof(T);
  char *to = lists.memory + lists.bytes;
  lists.bytes += bytes;
  lists.seal += ws_word_sum(list.data(), bytes);
  CHECK(queue_, cudaMemcpyAsync, to, list.data(), bytes, cudaMemcpyDefault, queue_.stream);
  return reinterpret_cast<T *>(to);
}

void Launcher::begin(const ws_layout &layout, const ws_passes &passes) {
  // The limit exceeds the longest segment, so clamping changes nothing.
  const auto in_segment = [&](int64_t step) {
    return int(WS_MIN(step - layout.first_step, 1 << 29));
  };
  schedule_.history = layout.maps_from != INT64_MAX ? history_ : nullptr;
  schedule_.from = passes.from;
  schedule_.to[0] = passes.to[0], schedule_.to[1] = passes.to[1];
  schedule_.first_step = in_segment(passes.first_step);
  schedule_.pass_origin =
      in_segment(ws_pass_step(&layout, &passes, ws_pass_count(&layout, &passes), 1)) -
      layout.pass_steps;
  schedule_.active_from = in_segment(layout.active_step);
  schedule_.active_to = in_segment(layout.active_step + layout.active_steps);
  schedule_.first_sampling = in_segment(layout.first_sample * layout.sample_every - 1);
  schedule_.sample_every = in_segment(layout.first_step + layout.sample_every);
  auxiliary_for(layout.precision).round_weights(&layout.stencil, schedule_.weights);
}

wavesim_status Launcher::prepare_persistent(const ws_layout &layout, const ws_passes &trial,
                                            wavesim_error *error) {
  WS_TRY(allocate(schedule_.finished, sizeof(unsigned) * kFlagStride * plan.tiles, error));
  blocks_ = wave_ = std::min(plan.tiles, plan.capacity);
  std::vector<int> tile_of_block;
  if (wave_ == plan.tiles) {
    tile_of_block = place_tiles(queue_, tiling_, plan);
    blocks_ = int(tile_of_block.size());
    if (blocks_ == plan.capacity) {
      WS_TRY(allocate(claims_, sizeof(unsigned) * blocks_, error));
    }
  }
  const size_t strip_room = plan.has_strips ? (sizeof(Strip) + sizeof(int)) * plan.tiles : 0;
  WS_TRY(allocate(lists.memory, sizeof(int) * blocks_ + strip_room, error));
  tile_of_block_ = append_list(tile_of_block);
  fixed_lists_ = lists;
  if (layout.maps_from != INT64_MAX) {
    schedule_.history_pitch = int64_t{layout.pass_steps} * plan.kernel.width * plan.kernel.height;
    WS_TRY(allocate(history_, layout.precision * schedule_.history_pitch * blocks_, error));
  }

  // This also loads the kernel. The first tiles include a corner, so no later wave is much slower.
  begin(layout, trial);
  items_per_launch_ = wave_;
  const double wave_seconds = queue_.seconds_for([&] { launch_items(layout, 0, wave_); });
  items_per_launch_ *= std::max(int64_t(kLaunchSeconds / wave_seconds), int64_t{1});
  tile_seconds_ = wave_seconds * plan.tiles / wave_;
  return WAVESIM_OK;
}

// The launches are cooperative because their blocks wait for each other, so all must be resident.
void Launcher::launch_items(const ws_layout &layout, int64_t first, int64_t end) {
  const auto item = [&](int64_t i) {
    const int tile = int(i % plan.tiles), columns = layout.axis[0].span_count;
    return Item{int(i / plan.tiles), tile / columns, tile % columns};
  };
  schedule_.stride = item(wave_);
  schedule_.tile_of_block = tile_of_block_;
  schedule_.claims = claims_;
  schedule_.prefetches = plan.shared_bytes > plan.kernel.shared_bytes;
  for (; first < end; first += items_per_launch_) {
    schedule_.launch++;
    schedule_.first = item(first);
    schedule_.end = item(std::min(first + items_per_launch_, end));
    void *arguments[] = {const_cast<ws_layout *>(&layout), &schedule_};
    CHECK(queue_, cudaLaunchCooperativeKernel, address_of(plan.kernel.function), blocks_,
          dim3(kLanes, kWarps), arguments, plan.shared_bytes, queue_.stream);
  }
}

void Launcher::launch_persistent(const ws_layout &layout, const ws_passes &passes) {
  const int64_t count = ws_pass_count(&layout, &passes), columns = layout.axis[0].span_count;
  const int64_t interior_first = layout.boundary[0] * columns,
                interior_end = plan.tiles - layout.boundary[1] * columns;
  begin(layout, passes);
  if (count > 1) queue_.clear(schedule_.finished, sizeof(unsigned) * kFlagStride * plan.tiles);
  if (passes.part == WS_PART_WHOLE) {
    launch_items(layout, 0, count * plan.tiles);
  } else if (passes.part == WS_PART_INTERIOR) {
    launch_items(layout, interior_first, interior_end);
  } else {
    launch_items(layout, 0, interior_first);
    launch_items(layout, interior_end, plan.tiles);
  }
}

wavesim_status Launcher::prepare_strips(const ws_layout &layout, const ws_passes &trial,
                                        wavesim_error *error) {
  WS_TRY(update_work_list(layout, error));
  if (uses_strips_) strip_seconds_ = queue_.seconds_for([&] { launch_strips(layout, trial); });
  return WAVESIM_OK;
}

// Strips are used only if they cover a third of the tiles, below which a persistent launch is
// faster, and if the other tiles fit in one launch.
wavesim_status Launcher::update_work_list(const ws_layout &layout, wavesim_error *error) {
  for (int kind = 0; kind < WS_POINT_KINDS; kind++) {
    download(queue_, tiling_.first_point[kind], layout.points[kind].first, plan.tiles + 1);
  }
  WS_TRY(queue_.wait(error));
  work_ = make_work_list(layout, tiling_, plan, items_per_launch_);
  lists = fixed_lists_;
  strips_ = append_list(work_.strips);
  tiles_ = append_list(work_.tiles);
  const auto tiles = int64_t(work_.tiles.size());
  const bool pays = plan.forces_strips || 3 * tiles < 2 * int64_t{plan.tiles};
  uses_strips_ = pays && !work_.strips.empty() && tiles <= 2 * items_per_launch_;
  return WAVESIM_OK;
}

// Within one pass no tile waits for another, so the blocks need not all be resident. Each tile has
// its own block, which starts whenever a multiprocessor is free.
void Launcher::launch_strips(const ws_layout &layout, const ws_passes &pass) {
  begin(layout, pass);
  queue_.fork();
  StripLaunch launch = {nullptr, 0, pass.from, pass.to[0]};
  std::copy(std::begin(schedule_.weights), std::end(schedule_.weights), launch.weights);
  const int strips = int(work_.strips.size()), wave = plan.capacity * kWarps;
  for (int first = 0; first < strips; first += wave) {
    launch.strips = strips_ + first;
    launch.count = std::min(strips - first, wave);
    void *arguments[] = {const_cast<ws_layout *>(&layout), &launch};
    CHECK(queue_, cudaLaunchKernel, address_of(plan.strip_kernel.function[layout.checked]),
          ws_divide_up(launch.count, kWarps), dim3(kLanes, kWarps), arguments,
          kWarps * plan.strip_kernel.shared_bytes, queue_.stream);
  }
  Schedule rest = schedule_;
  rest.first = {0, 0, 0};
  rest.end = rest.stride = {1, 0, 0};
  rest.tile_of_block = tiles_;
  rest.finished = rest.claims = nullptr;
  void *arguments[] = {const_cast<ws_layout *>(&layout), &rest};
  CHECK(queue_, cudaLaunchKernel, address_of(plan.kernel.function), work_.tiles.size(),
        dim3(kLanes, kWarps), arguments, plan.kernel.shared_bytes, queue_.side);
  queue_.join();
}

}  // namespace ws
