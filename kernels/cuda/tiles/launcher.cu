// Launches a tile kernel. One launch takes many passes.
#include <algorithm>
#include <cstdio>
#include <numeric>

#include "kernels/cuda/placement.cuh"
#include "kernels/cuda/tiles/plan.cuh"

namespace ws {
namespace {

std::vector<int> kinds_of_tiles(Queue &queue, const ws_layout &layout) {
  const auto columns = queue.download(layout.axis[0].spans, layout.axis[0].span_count);
  std::vector<int> kinds;
  for (const ws_span &row : queue.download(layout.axis[1].spans, layout.axis[1].span_count)) {
    for (const ws_span &column : columns) kinds.push_back(2 * column.has_pml + row.has_pml);
  }
  return kinds;
}

class TileLauncher : public Launcher {
 public:
  TileLauncher(const Request &request, const TilePlan &plan) : Launcher(request), plan_(plan) {
    shape = plan.shape;
    step_clocks = plan.step_clocks;
    leaves_room_for_twin = plan.leaves_room_for_twin;
  }

  wavesim_status prepare(const ws_layout &layout, const ws_passes &trial,
                         wavesim_error *error) override {
    WS_TRY(allocate(schedule_.finished, flag_bytes(), error));
    blocks_ = wave_ = std::min(plan_.tiles, card_.multiprocessors);
    if (wave_ == plan_.tiles) WS_TRY(place(layout, error));
    // Otherwise a few blocks would always get the slow columns, which have a PML.
    while (wave_ < plan_.tiles && std::gcd(wave_, layout.axis[0].span_count) > 1) blocks_ = --wave_;
    if (layout.maps_from != INT64_MAX) {
      schedule_.history_pitch =
          int64_t{layout.pass_steps} * plan_.kernel.width * plan_.kernel.height;
      WS_TRY(allocate(history_, layout.precision * schedule_.history_pitch * blocks_, error));
    }

    // The first tiles include a corner, so no later wave is much slower.
    begin(layout, trial);
    items_per_launch_ = wave_;
    const double wave_seconds = queue_.seconds_for([&] { launch_items(layout, 0, wave_); });
    items_per_launch_ *= std::max(int64_t(kLaunchSeconds / wave_seconds), int64_t{1});
    pass_seconds_ = wave_seconds * plan_.tiles / wave_;
    return WAVESIM_OK;
  }

  void advance(const ws_layout &layout, const ws_passes &passes) override {
    const int64_t count = ws_pass_count(&layout, &passes), columns = layout.axis[0].span_count;
    const int64_t interior_first = layout.boundary[0] * columns,
                  interior_end = plan_.tiles - layout.boundary[1] * columns;
    begin(layout, passes);
    if (count > 1) queue_.clear(schedule_.finished, flag_bytes());
    if (passes.part == WS_PART_WHOLE) {
      launch_items(layout, 0, count * plan_.tiles);
    } else if (passes.part == WS_PART_INTERIOR) {
      launch_items(layout, interior_first, interior_end);
    } else {
      launch_items(layout, 0, interior_first);
      launch_items(layout, interior_end, plan_.tiles);
    }
  }

 private:
  void describe(ws_engine_traits &traits) const override {
    traits.seconds_per_step = pass_seconds_ / shape.steps;
    snprintf(traits.shape, sizeof traits.shape, "%d tiles of %d x %d, %d steps a pass", plan_.tiles,
             plan_.kernel.width, plan_.kernel.height, shape.steps);
  }

  size_t flag_bytes() const { return sizeof(unsigned) * kFlagStride * plan_.tiles; }

  wavesim_status place(const ws_layout &layout, wavesim_error *error) {
    const std::vector<int> tile_at =
        place_tiles(queue_, kinds_of_tiles(queue_, layout), leaves_room_for_twin);
    List<int> list;
    WS_TRY(lists.publish([&] { list = lists.add(tile_at); }, error));
    schedule_.placement.tile_at = lists[list];
    blocks_ = int(tile_at.size());
    if (leaves_room_for_twin) return WAVESIM_OK;
    return allocate(schedule_.placement.claims, sizeof(unsigned) * blocks_, error);
  }

  void begin(const ws_layout &layout, const ws_passes &passes) {
    static_cast<Timetable &>(schedule_) = timetable_of(layout);
    schedule_.history = layout.maps_from != INT64_MAX ? history_ : nullptr;
    schedule_.from = passes.from;
    schedule_.to[0] = passes.to[0], schedule_.to[1] = passes.to[1];
    schedule_.first_step = in_segment(layout, passes.first_step);
    const int64_t second = ws_pass_step(&layout, &passes, ws_pass_count(&layout, &passes), 1);
    schedule_.pass_origin = in_segment(layout, second) - layout.pass_steps;
    schedule_.weights = weights_of(layout);
  }

  // The launches are cooperative because their blocks wait for each other, so all must be resident.
  void launch_items(const ws_layout &layout, int64_t first, int64_t end) {
    const auto item = [&](int64_t i) {
      const int tile = int(i % plan_.tiles), columns = layout.axis[0].span_count;
      return Item{int(i / plan_.tiles), tile / columns, tile % columns};
    };
    schedule_.stride = item(wave_);
    schedule_.prefetches = plan_.shared_bytes > plan_.kernel.shared_bytes;
    for (; first < end; first += items_per_launch_) {
      schedule_.placement.launch++;
      schedule_.first = item(first);
      schedule_.end = item(std::min(first + items_per_launch_, end));
      void *arguments[] = {const_cast<ws_layout *>(&layout), &schedule_};
      CHECK(queue_, cudaLaunchCooperativeKernel, address_of(plan_.kernel.function), blocks_,
            dim3(kLanes, kWarps), arguments, plan_.shared_bytes, queue_.stream);
    }
  }

  const TilePlan plan_;
  Schedule schedule_ = {};
  int blocks_ = 0;  // of a launch
  int wave_ = 0;    // the items that they take at once
  int64_t items_per_launch_ = 0;
  double pass_seconds_ = 0;
  char *history_ = nullptr;
};

}  // namespace

std::unique_ptr<Launcher> tile_launcher(const Request &request) {
  const TilePlan plan = plan_tiles(request);
  return plan.kernel.function ? std::make_unique<TileLauncher>(request, plan) : nullptr;
}

}  // namespace ws
