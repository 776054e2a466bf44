// Turns passes into launches. Each of the three kernels that take steps has a launcher of its own,
// and an engine uses one of them for its whole life.
#pragma once

#include <memory>

#include "kernels/cuda/kernels.cuh"
#include "kernels/cuda/work_lists.cuh"

namespace ws {

// Launches aim at this, well short of the 50 ms that is safe under a display's watchdog.
constexpr double kLaunchSeconds = 0.010;

// The cost models count the clocks of a multiprocessor, and are fitted to an H200.
constexpr double kClockSeconds = 1 / 1.8e9;

constexpr size_t kTableBytes = size_t{128} << 20;  // as in ws_shape

// What a plan may use of the device.
struct Card {
  int multiprocessors;
  int shared_bytes;  // of a thread block
};

// What a launcher is asked for.
struct Request {
  Queue &queue;
  Card card;
  const ws_problem &problem;
  const ws_engine_options &options;
  KernelSet kernels;
};

class Launcher {
 public:
  ws_shape shape = {};
  double step_clocks = 0;  // of all shots, by the cost model
  bool leaves_room_for_twin = false;
  WorkLists lists;

  explicit Launcher(const Request &request)
      : lists(request.queue, request.options.builds_twice),
        queue_(request.queue),
        card_(request.card) {}
  Launcher(const Launcher &) = delete;
  virtual ~Launcher();

  // As in ws_backend. The first two may throw std::bad_alloc.
  virtual wavesim_status prepare(const ws_layout &layout, const ws_passes &trial,
                                 wavesim_error *error) = 0;
  wavesim_status update(const ws_layout &layout, ws_engine_traits &traits, wavesim_error *error);
  virtual void advance(const ws_layout &layout, const ws_passes &passes) = 0;

 protected:
  // Makes the lists that depend on the points, or on a slab's neighbours.
  virtual wavesim_status update_lists(const ws_layout &, wavesim_error *) { return WAVESIM_OK; }
  // Sets `shape`, and any estimate that it knows better.
  virtual void describe(ws_engine_traits &traits) const = 0;

  // Zeroed device memory, which lasts as long as the launcher.
  template <class T>
  wavesim_status allocate(T *&memory, size_t bytes, wavesim_error *error) {
    void *&allocation = allocations_.emplace_back();
    WS_TRY(queue_.allocate(bytes, &allocation, error));
    memory = static_cast<T *>(allocation);
    bytes_ += bytes;
    return WAVESIM_OK;
  }

  Queue &queue_;
  const Card card_;

 private:
  std::vector<void *> allocations_;
  size_t bytes_ = 0;
};

// Each returns NULL if its kernel does not suit the problem or fit the card. Failures are recorded
// in the queue.
std::unique_ptr<Launcher> tile_launcher(const Request &request);
std::unique_ptr<Launcher> pipeline_launcher(const Request &request);
std::unique_ptr<Launcher> resident_launcher(const Request &request);

// The values of ws_engine_options.shape, by which tests reach every kernel on any grid.
enum {
  kFastest,
  kLargeTiles,
  kSmallTiles,
  kSmallCard,
  kPipeline,
  kResident,
  kTiles,
  kWidePipeline
};

// The fastest launcher for the queue's device, unless the options or the environment name one
// that suits. May throw std::bad_alloc.
wavesim_status choose_launcher(Queue &queue, const ws_problem &problem,
                               const ws_engine_options &options, const KernelSet &kernels,
                               std::unique_ptr<Launcher> &best, wavesim_error *error);

// Whether the device's code for `kernel` was written for this compute capability, times ten, or a
// later one.
bool is_compiled_for(Queue &queue, const void *kernel, int capability);

// The most dynamic shared memory that `kernel` can have on the card. Lets it have that much.
int allow_shared_memory(Queue &queue, const Card &card, const void *kernel);

// A step of the run, counted from the start of the layout's segment.
int in_segment(const ws_layout &layout, int64_t step);

Timetable timetable_of(const ws_layout &layout);
Weights weights_of(const ws_layout &layout);

}  // namespace ws
