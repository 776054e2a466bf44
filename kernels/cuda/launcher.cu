#include "kernels/cuda/launcher.cuh"

#include <algorithm>
#include <cstdio>

#include "kernels/cuda/seating.cuh"

namespace ws {
namespace {

// Launches aim at this, well short of the 50 ms that is safe under a display's watchdog.
constexpr double kLaunchSeconds = 0.010;

template <class T>
void download(Queue &queue, std::vector<T> &to, const T *from, int count) {
  to.resize(count);
  CHECK(queue, cudaMemcpyAsync, to.data(), from, count * sizeof(T), cudaMemcpyDefault,
        queue.stream);
}

template <class T>
void upload(Queue &queue, T *to, const std::vector<T> &from) {
  if (from.empty()) return;
  CHECK(queue, cudaMemcpyAsync, to, from.data(), from.size() * sizeof(T), cudaMemcpyDefault,
        queue.stream);
}

// Pass k of `passes`, by itself.
ws_passes one_of(const ws_job &job, const ws_passes &passes, int64_t k) {
  const int64_t count = ws_pass_count(&job, &passes), step = ws_pass_step(&job, &passes, count, k);
  return {step,
          ws_pass_step(&job, &passes, count, k + 1) - step,
          ws_pass_input(&passes, k),
          {passes.to[k & 1], passes.to[~k & 1]},
          passes.part};
}

}  // namespace

wavesim_status Launcher::prepare(const ws_job &job, const ws_passes &trial,
                                 ws_engine_traits &traits, wavesim_error *error) {
  WS_TRY(read_tiling(job, error));
  WS_TRY(prepare_relays(job, trial, error));
  if (plan.has_strips) WS_TRY(prepare_sweeps(job, trial, error));
  traits.bytes += bytes_;
  traits.seconds_per_step = pass_seconds_ / job.pass_steps;
  traits.twin_is_cheap = plan.leaves_room_for_twin;

  char strips[32] = "";
  if (sweeps_) snprintf(strips, sizeof strips, "%zu strips and ", roster_.strips.size());
  snprintf(traits.shape, sizeof traits.shape, "%s%d tiles of %d x %d, %d steps a pass", strips,
           sweeps_ ? int(roster_.tiles.size()) : plan.tiles, plan.kernel.width, plan.kernel.height,
           job.pass_steps);
  return queue_.status(error);
}

// A strip takes whole passes only. A slab's rim is too thin for strips, and is set after `prepare`.
void Launcher::advance(const ws_job &job, const ws_passes &passes) {
  const int core_rows = ws_part_spans(&job, WS_PART_CORE);
  const bool is_core = passes.part != WS_PART_RIM && ws_part_spans(&job, passes.part) == core_rows;
  if (sweeps_ && is_core && roster_rows_ != core_rows) post_roster(job);
  if (!sweeps_ || !is_core) return relay(job, passes);
  for (int64_t k = 0; k < ws_pass_count(&job, &passes); k++) {
    const ws_passes pass = one_of(job, passes, k);
    pass.steps == job.pass_steps ? sweep(job, pass) : relay(job, pass);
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

wavesim_status Launcher::read_tiling(const ws_job &job, wavesim_error *error) {
  for (int a = 0; a < 2; a++) {
    download(queue_, tiling_.spans[a], job.axis[a].spans, job.axis[a].span_count);
  }
  for (int kind = 0; kind < WS_SLOT_KINDS; kind++) {
    download(queue_, tiling_.first_slot[kind], job.slots[kind].first, plan.tiles + 1);
  }
  return queue_.wait(error);
}

void Launcher::begin(const ws_job &job, const ws_passes &passes) {
  // No window is as long as the limit, so nothing is lost by it.
  const auto in_window = [&](int64_t step) { return int(WS_MIN(step - job.first_step, 1 << 29)); };
  schedule_.from = passes.from;
  schedule_.to[0] = passes.to[0], schedule_.to[1] = passes.to[1];
  schedule_.first_step = in_window(passes.first_step);
  schedule_.pass_origin =
      in_window(ws_pass_step(&job, &passes, ws_pass_count(&job, &passes), 1)) - job.pass_steps;
  schedule_.loud_from = in_window(job.loud_step);
  schedule_.loud_to = in_window(job.loud_step + job.loud_steps);
  schedule_.first_sampling = in_window(job.first_sample * job.sample_every - 1);
  schedule_.sample_every = in_window(job.first_step + job.sample_every);
  chores_for(job.precision).round_weights(&job.stencil, schedule_.weights);
}

wavesim_status Launcher::prepare_relays(const ws_job &job, const ws_passes &trial,
                                        wavesim_error *error) {
  WS_TRY(allocate(schedule_.finished, sizeof(unsigned) * kFlagStride * plan.tiles, error));
  blocks_ = wave_ = std::min(plan.tiles, plan.capacity);
  if (wave_ == plan.tiles) {
    const std::vector<int> seats = seat_tiles(queue_, tiling_, plan);
    blocks_ = int(seats.size());
    WS_TRY(allocate(seats_, sizeof(int) * blocks_, error));
    upload(queue_, seats_, seats);
    if (blocks_ == plan.capacity) {
      WS_TRY(allocate(claims_, sizeof(unsigned) * blocks_, error));
    }
  }
  if (job.maps_from != INT64_MAX) {
    schedule_.history_pitch = int64_t{job.pass_steps} * plan.kernel.width * plan.kernel.height;
    WS_TRY(allocate(schedule_.history, job.precision * schedule_.history_pitch * blocks_, error));
  }

  // This also loads the kernel. The first tiles include a corner, so no later wave is much slower.
  begin(job, trial);
  items_per_launch_ = wave_;
  const double wave_seconds = queue_.seconds_for([&] { relay_items(job, 0, wave_); });
  items_per_launch_ *= std::max(int64_t(kLaunchSeconds / wave_seconds), int64_t{1});
  pass_seconds_ = wave_seconds * plan.tiles / wave_;
  return WAVESIM_OK;
}

// The launches are cooperative because their blocks wait for each other, so all must be resident.
void Launcher::relay_items(const ws_job &job, int64_t first, int64_t end) {
  const auto item = [&](int64_t i) {
    const int tile = int(i % plan.tiles), columns = job.axis[0].span_count;
    return Item{int(i / plan.tiles), tile / columns, tile % columns};
  };
  schedule_.stride = item(wave_);
  schedule_.seats = seats_;
  schedule_.claims = claims_;
  schedule_.has_tray = plan.shared_bytes > plan.kernel.shared_bytes;
  for (; first < end; first += items_per_launch_) {
    schedule_.launch++;
    schedule_.first = item(first);
    schedule_.end = item(std::min(first + items_per_launch_, end));
    void *arguments[] = {const_cast<ws_job *>(&job), &schedule_};
    CHECK(queue_, cudaLaunchCooperativeKernel, address_of(plan.kernel.function), blocks_,
          dim3(kLanes, kWarps), arguments, plan.shared_bytes, queue_.stream);
  }
}

void Launcher::relay(const ws_job &job, const ws_passes &passes) {
  const int64_t count = ws_pass_count(&job, &passes), columns = job.axis[0].span_count;
  const int64_t core_first = job.rim[0] * columns, core_end = plan.tiles - job.rim[1] * columns;
  begin(job, passes);
  if (count > 1) queue_.clear(schedule_.finished, sizeof(unsigned) * kFlagStride * plan.tiles);
  if (passes.part == WS_PART_WHOLE) {
    relay_items(job, 0, count * plan.tiles);
  } else if (passes.part == WS_PART_CORE) {
    relay_items(job, core_first, core_end);
  } else {
    relay_items(job, 0, core_first);
    relay_items(job, core_end, plan.tiles);
  }
}

wavesim_status Launcher::prepare_sweeps(const ws_job &job, const ws_passes &trial,
                                        wavesim_error *error) {
  WS_TRY(allocate(strips_, sizeof(Strip) * plan.tiles, error));
  WS_TRY(allocate(tiles_, sizeof(int) * plan.tiles, error));
  post_roster(job);
  if (sweeps_) pass_seconds_ = queue_.seconds_for([&] { sweep(job, trial); });
  return WAVESIM_OK;
}

// Where layers, sources and receivers leave few of the tiles to strips, a relay is faster. Those
// that they take must also fit in one launch.
void Launcher::post_roster(const ws_job &job) {
  roster_ = draw_up(job, tiling_, plan, items_per_launch_);
  roster_rows_ = ws_part_spans(&job, WS_PART_CORE);
  upload(queue_, strips_, roster_.strips);
  upload(queue_, tiles_, roster_.tiles);
  const auto tiles = int64_t(roster_.tiles.size());
  const bool pays = plan.insists_on_strips || 3 * tiles < 2 * int64_t{plan.tiles};
  sweeps_ = pays && !roster_.strips.empty() && tiles <= 2 * items_per_launch_;
}

// Within one pass no tile waits for another, so the blocks need not all be resident. Each tile has
// its own, which starts whenever a multiprocessor falls free.
void Launcher::sweep(const ws_job &job, const ws_passes &pass) {
  begin(job, pass);
  queue_.fork();
  Sweep sweep = {nullptr, 0, pass.from, pass.to[0]};
  std::copy(std::begin(schedule_.weights), std::end(schedule_.weights), sweep.weights);
  const int strips = int(roster_.strips.size()), wave = plan.capacity * kWarps;
  for (int first = 0; first < strips; first += wave) {
    sweep.strips = strips_ + first;
    sweep.count = std::min(strips - first, wave);
    void *arguments[] = {const_cast<ws_job *>(&job), &sweep};
    CHECK(queue_, cudaLaunchKernel, address_of(plan.strip_kernel.function[job.checked]),
          ws_divide_up(sweep.count, kWarps), dim3(kLanes, kWarps), arguments,
          kWarps * plan.strip_kernel.shared_bytes, queue_.stream);
  }
  Schedule rest = schedule_;
  rest.first = {0, 0, 0};
  rest.end = rest.stride = {1, 0, 0};
  rest.seats = tiles_;
  rest.finished = rest.claims = nullptr;
  void *arguments[] = {const_cast<ws_job *>(&job), &rest};
  CHECK(queue_, cudaLaunchKernel, address_of(plan.kernel.function), roster_.tiles.size(),
        dim3(kLanes, kWarps), arguments, plan.kernel.shared_bytes, queue_.side);
  queue_.join();
}

}  // namespace ws
