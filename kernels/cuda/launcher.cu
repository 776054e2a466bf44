#include "kernels/cuda/launcher.cuh"

#include <cstdlib>
#include <cstring>

namespace ws {
namespace {

// What it costs to end a launch of passes, run a short kernel and begin another.
constexpr double kPauseSeconds = 15e-6;

// What it costs to add one number of a state to superposition's sum.
constexpr double kAdditionSeconds = 5e-12;

wavesim_status find_shape(const ws_engine_options &options, int &shape, wavesim_error *error) {
  const char *name = getenv("WAVESIM_GPU_KERNEL");
  shape = options.shape;
  if (shape != kFastest || !name || !*name) return WAVESIM_OK;
  for (const auto &[key, named] :
       {std::pair{"tiles", kTiles}, {"pipeline", kPipeline}, {"resident", kResident}}) {
    if (strcmp(name, key) == 0) shape = named;
  }
  if (shape != kFastest) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "WAVESIM_GPU_KERNEL is \"%s\"; it must be tiles, pipeline or resident", name);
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
  if (!traits.adds_terms) traits.sum_steps = (addition + kPauseSeconds) / traits.seconds_per_step;
  traits.twin_is_cheap = leaves_room_for_twin;
  traits.bytes = bytes_ + lists.capacity();
  traits.builds_differed |= lists.builds_differed();
  return queue_.status(error);
}

wavesim_status choose_launcher(Queue &queue, const ws_problem &problem,
                               const ws_engine_options &options, const KernelSet &kernels,
                               std::unique_ptr<Launcher> &best, wavesim_error *error) {
  int asked;
  WS_TRY(find_shape(options, asked, error));
  Card card = {queue.properties.multiProcessorCount, int(queue.properties.sharedMemPerBlockOptin)};
  if (asked == kSmallCard) card.shared_bytes = WS_MIN(card.shared_bytes, 64 << 10);  // as on sm_75
  const Request request = {queue, card, problem, options, kernels};
  if (asked == kWidePipeline) asked = kPipeline;
  const bool compete = asked == kFastest || asked == kSmallCard;
  best = tile_launcher(request);
  for (const int shape : {kPipeline, kResident}) {
    if (!compete && asked != shape) continue;
    auto other = shape == kPipeline ? pipeline_launcher(request) : resident_launcher(request);
    if (other && (!best || !compete || other->step_clocks < best->step_clocks)) best.swap(other);
  }
  WS_TRY(queue.status(error));
  if (best) return WAVESIM_OK;
  return WS_FAIL(error, WS_DEVICE_FAILED, "GPU %d has too little shared memory", queue.index);
}

bool is_compiled_for(Queue &queue, const void *kernel, int capability) {
  cudaFuncAttributes attributes;
  return CHECK(queue, cudaFuncGetAttributes, &attributes, kernel) &&
         attributes.ptxVersion >= capability;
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
