// Launches a pipeline kernel. No thread block waits for another, so a pass needs launches of its own.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include "kernels/cuda/launcher.cuh"
#include "kernels/cuda/pipeline/pieces.cuh"

namespace ws {
namespace {

// A tile is as tall as the grid, except that a slab has its boundary in tiles of their own.
ws_shape shape_of(const ws_problem &problem, const PipelineKernel &kernel) {
  constexpr int kAlign = 4;
  const int height = problem.axis[1].size + 2 * WS_MARGIN;
  ws_shape shape = {kernel.steps,
                    kAlign,
                    {{kernel.width[0], kernel.width[1]}, {height, height}},
                    {{kernel.width[0], kernel.width[1]}, {1, 1}},
                    size_t{128} << 20};
  shape.boundary_rows = ws_is_slab(&problem) ? WS_GHOST_ROWS : 0;
  // Other tiles then own no node that has an image, so a lane's nodes all have the same readers.
  shape.edge_columns = 2 * kAlign;
  return shape;
}

// A rough estimate. Each thread block has a halo, and fills the pipeline, about one and a half times.
double pass_clocks(const Request &request, const ws_shape &shape) {
  const ws_problem &problem = request.problem;
  const PipelineKernel &kernel = request.kernels.pipeline;
  const ws_axis &y = problem.axis[1];
  double layer_rows = 0;
  for (const int rows : y.pml) layer_rows += rows > 0 ? (rows + kernel.lag) * (kernel.clocks[0].layer / kernel.clocks[0].steady - 1) : 0;
  const double rows = double(ws_span_count(&problem, &shape, 0)) * ws_shots(&problem) * (y.size + layer_rows);
  const int filling = kernel.steps * ws_reach(&problem) + kernel.lag;
  const double shortest = layer_rows / 2 + 2 * filling;
  return std::max(rows / request.card.multiprocessors + 1.5 * filling, shortest) * kernel.clocks[0].steady;
}

PipelineKernel xtune(PipelineKernel k) { if (auto *s = getenv("X_COST")) { auto *c = k.clocks; sscanf(s, "%lf_%lf_%lf_%lf_%lf_%lf", &c[0].steady, &c[0].points, &c[0].layer, &c[1].steady, &c[1].points, &c[1].layer); } return k; }
class PipelineLauncher : public Launcher {
 public:
  explicit PipelineLauncher(const Request &request)
      : Launcher(request), kernel_(xtune(request.kernels.pipeline)), is_slab_(ws_is_slab(&request.problem)) {
    std::copy_n(request.problem.axis[1].pml, 2, launch_.pml);
    shape = shape_of(request.problem, kernel_);
    step_clocks = pass_clocks(request, shape) / shape.steps;
  }

  wavesim_status prepare(const ws_layout &, const ws_passes &, wavesim_error *error) override {
    if (getenv("X_DEBUG")) allocate(launch_.xdebug, 40000, error);
    const int layer_rows = launch_.pml[0] + launch_.pml[1];
    if (layer_rows == 0) return WAVESIM_OK;
    launch_.layer_row_bytes = kernel_.layer_row_bytes;
    return allocate(launch_.layers, size_t(layer_rows + 2) * kernel_.layer_row_bytes * card_.multiprocessors, error);
  }

  void advance(const ws_layout &layout, const ws_passes &passes) override {
    const Work &work = work_[passes.part];
    static_cast<Timetable &>(launch_) = timetable_of(layout);
    launch_.weights = weights_of(layout);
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
        void *arguments[] = {const_cast<ws_layout *>(&layout), &launch_};
        CHECK(queue_, cudaLaunchKernel, address_of(kernel_.function),
              std::min(work.blocks - first, card_.multiprocessors), dim3(kLanes, kernel_.warps),
              arguments, kernel_.shared_bytes, queue_.stream);
      }
      if (launch_.xdebug && k > 1 && ++xn == 10) xc = queue_.download(launch_.xdebug, 10000);
    }
  }

  Pieces xcut; std::vector<int> xedge; std::vector<int> xc; int xn = 0;
  ~PipelineLauncher() {
    if (xc.empty()) return;
    for (size_t b = 0; b + 1 < xcut.first_piece.size(); b++) for (int i = xcut.first_piece[b]; i < xcut.first_piece[b + 1]; i++) {
      auto &p = xcut.pieces[i]; int st = 0, odd = 0, pt = 0, lay = 0;
      for (int r = p.first_run; r < p.end_run; r++) { auto &u = xcut.runs[r]; (u.events & kLayerEvent ? lay : u.events & 7 ? pt : u.events ? odd : st) += u.iterations; }
      fprintf(stderr, "piece %zu %d %d %d %d %d %d\n", b, xedge[i], st, odd, pt, lay, xc[i]);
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

  wavesim_status update_lists(const ws_layout &layout, wavesim_error *error) override {
    const TileRows tiles(queue_, layout);
    const int launches = int(std::ceil(step_clocks * shape.steps * kClockSeconds / kLaunchSeconds));
    const auto build = [&] {
      for (const ws_part part : {WS_PART_WHOLE, WS_PART_BOUNDARY, WS_PART_INTERIOR}) {
        if (part != WS_PART_WHOLE && !is_slab_) continue;
        const Pieces cut = cut_pieces(layout, tiles, kernel_, part, launches * card_.multiprocessors);
        xcut = cut; xedge.clear(); for (auto &p : cut.pieces) xedge.push_back(tiles.column(p.tile).has_pml);
        work_[part] = {int(cut.first_piece.size()) - 1, int(cut.pieces.size()),
                       lists.add(cut.first_piece), lists.add(cut.pieces), lists.add(cut.runs), lists.add(cut.points)};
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
  Work work_[WS_PART_INTERIOR + 1] = {};
};

}  // namespace

std::unique_ptr<Launcher> pipeline_launcher(const Request &request) {
  const PipelineKernel &kernel = request.kernels.pipeline;
  if (!kernel.function || ws_has_maps(&request.problem) ||
      kernel.steps > ws_max_pass_steps(&request.problem, &request.options) ||
      !is_compiled_for(request.queue, address_of(kernel.function), 90) ||
      kernel.shared_bytes > allow_shared_memory(request.queue, request.card, address_of(kernel.function))) {
    return nullptr;
  }
  return std::make_unique<PipelineLauncher>(request);
}

}  // namespace ws
