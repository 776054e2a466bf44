#include "kernels/cuda/launcher.cuh"

#include <cstdlib>
#include <cstring>

namespace ws {
namespace {

// What it costs to end a launch of passes, run a short kernel and begin another.
constexpr double kPauseSeconds = 15e-6;

// What it costs to add one number of a state to superposition's sum.
constexpr double kAdditionSeconds = 5e-12;

int shape_asked_for(const ws_engine_options &options) {
  const char *name = getenv("WAVESIM_GPU_KERNEL");
  if (options.shape != kFastest || !name) return options.shape;
  if (strcmp(name, "tiles") == 0) return kTiles;
  return strcmp(name, "pipeline") == 0 ? kPipeline : strcmp(name, "resident") == 0 ? kResident : kFastest;
}

}  // namespace

Launcher::~Launcher() {
  for (void *memory : allocations_) CHECK(queue_, cudaFree, memory);
}

wavesim_status Launcher::update(const ws_layout &layout, ws_engine_traits &traits,
                                wavesim_error *error) {
  WS_TRY(update_lists(layout, error));
  traits.seconds_per_step = step_clocks * kClockSeconds;
  describe(traits);
  double numbers = 0;
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    numbers += double(layout.shots) * layout.field[f].width * layout.field[f].height;
  }
  const double addition = numbers * kAdditionSeconds * int{layout.precision} / 4;
  traits.sum_steps = (addition + kPauseSeconds + stop_clocks * kClockSeconds) / traits.seconds_per_step;
  traits.twin_is_cheap = leaves_room_for_twin;
  traits.bytes = bytes_ + lists.capacity();
  traits.builds_differed |= lists.builds_differed();
  return queue_.status(error);
}

std::unique_ptr<Launcher> choose_launcher(Queue &queue, const ws_problem &problem,
                                          const ws_engine_options &options,
                                          const KernelSet &kernels) {
  Card card = {queue.properties.multiProcessorCount, int(queue.properties.sharedMemPerBlockOptin)};
  if (options.shape == kSmallCard) card.shared_bytes = WS_MIN(card.shared_bytes, 64 << 10);  // sm_75
  const Request request = {queue, card, problem, options, kernels};
  std::unique_ptr<Launcher> best = tile_launcher(request);
  const int asked = shape_asked_for(options);
  const bool compete = asked == kFastest || asked == kSmallCard;
  for (const int shape : {kPipeline, kResident}) {
    if (!compete && asked != shape) continue;
    auto other = shape == kPipeline ? pipeline_launcher(request) : resident_launcher(request);
    if (other && getenv("X_DEBUG")) fprintf(stderr, "model %d %.0f vs %.0f\n", shape, other->step_clocks, best ? best->step_clocks : 0);
    if (other && (!best || !compete || other->step_clocks < best->step_clocks)) best.swap(other);
  }
  return best;
}

bool is_compiled_for(Queue &queue, const void *kernel, int capability) {
  cudaFuncAttributes attributes;
  return CHECK(queue, cudaFuncGetAttributes, &attributes, kernel) && attributes.ptxVersion >= capability;
}

int allow_shared_memory(Queue &queue, const Card &card, const void *kernel) {
  cudaFuncAttributes attributes;
  if (!CHECK(queue, cudaFuncGetAttributes, &attributes, kernel)) return 0;
  // The limit is the process's, so it must not depend on what this engine needs.
  CHECK(queue, cudaFuncSetAttribute, kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
        int(queue.properties.sharedMemPerBlockOptin - attributes.sharedSizeBytes));
  return card.shared_bytes - int(attributes.sharedSizeBytes);
}

// The limit exceeds the longest segment, so clamping changes nothing.
int in_segment(const ws_layout &layout, int64_t step) {
  return int(WS_MIN(step - layout.first_step, 1 << 29));
}

Timetable timetable_of(const ws_layout &layout) {
  return {in_segment(layout, layout.active_step),
          in_segment(layout, layout.active_step + layout.active_steps),
          in_segment(layout, layout.first_sample * layout.sample_every - 1),
          in_segment(layout, layout.first_step + layout.sample_every)};
}

Weights weights_of(const ws_layout &layout) {
  const auto kernels = layout.precision == WS_FLOAT32 ? auxiliary<32>() : auxiliary<64>();
  return kernels.round_weights(layout.stencil);
}

}  // namespace ws
