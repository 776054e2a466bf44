// Launches a pipeline kernel. No thread block waits for another of its launch, so a pass needs
// launches of its own.
#include <algorithm>
#include <climits>
#include <cstdio>

#include "kernels/cuda/launcher.cuh"
#include "kernels/cuda/pipeline/pieces.cuh"
#include "kernels/cuda/placement.cuh"

namespace ws {
namespace {

// In a shorter pass, placing the thread blocks costs more time than it saves.
constexpr double kLongPassClocks = 6e5;

// A tile is as tall as the grid, except that a slab has its boundary in tiles of their own.
ws_shape shape_of(const ws_problem &problem, const PipelineKernel &kernel) {
  constexpr int kAlign = 4;
  const int height = problem.axis[1].size + 2 * WS_MARGIN;
  ws_shape shape = {kernel.steps,
                    kAlign,
                    {{kernel.width[0], kernel.width[1]}, {height, height}},
                    {{kernel.width[0], kernel.width[1]}, {1, 1}},
                    kTableBytes};
  shape.boundary_rows = ws_is_slab(&problem) ? WS_GHOST_ROWS : 0;
  // Other tiles then own no node that has an image, so a lane's nodes all have the same readers.
  shape.edge_columns = 2 * kAlign;
  return shape;
}

// An estimate. Most thread blocks have one piece, and one that has a PML along y steps all of a
// thin one.
double pass_clocks(const Request &request, const PipelineKernel &kernel, const ws_shape &shape) {
  const ws_problem &problem = request.problem;
  const ws_axis &y = problem.axis[1];
  const int filling = kernel.steps * ws_reach(&problem) + kernel.lag,
            columns = ws_span_count(&problem, &shape, 0);
  double total = 0, longest = 0;
  for (const bool at_edge : {false, true}) {
    const IterationClocks &clocks = kernel.clocks[at_edge];
    double tile = y.size * clocks.steady;
    for (const int rows : y.pml) {
      const double layer =
          rows > 0 ? (rows + kernel.lag) * (clocks.layer - clocks.steady) + kLayerClocks : 0;
      tile += layer;
      longest = std::max(longest, layer * std::min(1.0 * filling / (rows + 1), 1.0) +
                                      1.5 * filling * clocks.steady);
    }
    total +=
        tile * ws_shots(&problem) * (at_edge ? std::min(columns, 2) : std::max(columns - 2, 0));
  }
  const double start = filling * kernel.clocks[0].steady + kPieceClocks;
  return std::max(total / request.card.multiprocessors + 1.3 * start, longest + kPieceClocks);
}

// The room that all thread blocks need for the PML along y; see layer.cuh.
size_t layer_bytes(const Card &card, const PipelineKernel &kernel, const int (&pml)[2]) {
  const size_t rows = pml[0] + pml[1];
  return rows == 0 ? 0 : (rows + 2) * kernel.layer_slot_bytes * card.multiprocessors;
}

// A point's place in its tile must fit an int.
bool suits(const Request &request, const PipelineKernel &kernel) {
  const void *function = address_of(kernel.function);
  const ws_axis &y = request.problem.axis[1];
  return function && !ws_has_maps(&request.problem) && ws_media(&request.problem) == 1 &&

         kernel.steps <= ws_max_pass_steps(&request.problem, &request.options) &&
         int64_t{y.size + 2 * WS_MARGIN} * kernel.width[0] <= INT_MAX &&
         layer_bytes(request.card, kernel, y.pml) < request.queue.properties.totalGlobalMem / 64 &&
         is_compiled_for(request.queue, function, 90) &&
         kernel.shared_bytes <= allow_shared_memory(request.queue, request.card, function);
}

class PipelineLauncher : public Launcher {
 public:
  PipelineLauncher(const Request &request, const PipelineKernel &kernel)
      : Launcher(request), kernel_(kernel), is_slab_(ws_is_slab(&request.problem)) {
    std::copy_n(request.problem.axis[1].pml, 2, launch_.pml);
    shape = shape_of(request.problem, kernel_);
    step_clocks = pass_clocks(request, kernel, shape) / shape.steps;
  }

  wavesim_status prepare(const ws_layout &, const ws_passes &, wavesim_error *error) override {
    if (step_clocks * shape.steps > kLongPassClocks) WS_TRY(place_blocks(error));
    const size_t bytes = layer_bytes(card_, kernel_, launch_.pml);
    launch_.layer_bytes = bytes / card_.multiprocessors;
    return bytes > 0 ? allocate(launch_.layers, bytes, error) : WAVESIM_OK;
  }

  void advance(const ws_layout &layout, const ws_passes &passes) override {
    const Work &work = work_[passes.part];
    static_cast<Timetable &>(launch_) = timetable_of(layout);
    launch_.weights = weights_of(layout);
    if (launch_.placement.claims) launch_.placement.tile_at = lists[block_at_];
    launch_.pieces = lists[work.pieces];
    launch_.runs = lists[work.runs];
    launch_.points = lists[work.points];
    const int64_t count = ws_pass_count(&layout, &passes);
    for (int64_t k = 0; k < count; k++) {
      const int64_t step = ws_pass_step(&layout, &passes, count, k);
      launch_.first_step = in_segment(layout, step);
      launch_.steps = int(ws_pass_step(&layout, &passes, count, k + 1) - step);
      launch_.from = ws_pass_input(&passes, k);
      launch_.to = passes.to[k & 1];
      for (int first = 0; first < work.blocks; first += card_.multiprocessors) {
        launch_.first_piece = lists[work.first_piece] + first;
        launch_.blocks = work.blocks - first;
        launch_wave(layout, k > 0);
      }
    }
  }

 private:
  struct Work {
    int blocks, piece_count;
    List<int> first_piece;
    List<Piece> pieces;
    List<Run> runs;
    List<RowPoints> points;
  };

  // Consecutive blocks go to neighbouring multiprocessors.
  wavesim_status place_blocks(wavesim_error *error) {
    const std::vector<int> block_at =
        place_tiles(queue_, std::vector<int>(card_.multiprocessors), false);
    WS_TRY(lists.publish([&] { block_at_ = lists.add(block_at); }, error));
    lists.keep();
    return allocate(launch_.placement.claims, sizeof(unsigned) * block_at.size(), error);
  }

  // After another pass, the blocks may start as soon as there is room, and prepare their pieces.
  void launch_wave(const ws_layout &layout, bool follows_pass) {
    const int blocks = launch_.placement.claims ? card_.multiprocessors
                                                : std::min(launch_.blocks, card_.multiprocessors);
    launch_.placement.launch++;
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = follows_pass;
    const cudaLaunchConfig_t config = {dim3(blocks),
                                       dim3(kLanes, kernel_.all_warps),
                                       size_t(kernel_.shared_bytes),
                                       queue_.stream,
                                       &overlap,
                                       1};
    void *arguments[] = {const_cast<ws_layout *>(&layout), &launch_};
    CHECK(queue_, cudaLaunchKernelExC, &config, address_of(kernel_.function), arguments);
  }

  wavesim_status update_lists(const ws_layout &layout, wavesim_error *error) override {
    const TileRows tiles(queue_, layout);
    const auto build = [&] {
      for (const ws_part part : {WS_PART_WHOLE, WS_PART_BOUNDARY, WS_PART_INTERIOR}) {
        if (part != WS_PART_WHOLE && !is_slab_) continue;
        const Pieces cut = cut_pieces(layout, tiles, kernel_, part, card_.multiprocessors,
                                      kLaunchSeconds / kClockSeconds);
        work_[part] = {
            int(cut.first_piece.size()) - 1, int(cut.pieces.size()), lists.add(cut.first_piece),
            lists.add(cut.pieces),           lists.add(cut.runs),    lists.add(cut.points)};
      }
    };
    return lists.publish(build, error);
  }

  void describe(ws_engine_traits &traits) const override {
    snprintf(traits.shape, sizeof traits.shape, "a pipeline %d wide in %d pieces, %d steps a pass",
             kernel_.width[0], work_[WS_PART_WHOLE].piece_count, shape.steps);
  }

  const PipelineKernel kernel_;
  const bool is_slab_;
  PipelineLaunch launch_ = {};
  List<int> block_at_ = {};
  Work work_[WS_PART_INTERIOR + 1] = {};
};

}  // namespace

// The wide kernel comes first.
std::unique_ptr<Launcher> pipeline_launcher(const Request &request) {
  std::unique_ptr<Launcher> best;
  for (const PipelineKernel &kernel : request.kernels.pipelines) {
    if (!suits(request, kernel)) continue;
    auto launcher = std::make_unique<PipelineLauncher>(request, kernel);
    if (!best || launcher->step_clocks < best->step_clocks) best = std::move(launcher);
    if (request.options.shape == kWidePipeline) break;
  }
  return best;
}

}  // namespace ws
