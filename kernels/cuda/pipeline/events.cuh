// What a stage meets in a row besides the stencil: walls, sources, receivers and the PML along y.
#pragma once

#include "kernels/cuda/pipeline/layer.cuh"

namespace ws {
namespace {

// How much a loop over iterations can handle. Each is larger and slower than the one before.
enum Generality { kSteady, kWithLayer, kGeneral };

template <class Z, Generality G>
class RowEvents {
  using Cells = typename Z::Cells;

 public:
  // At this position, for the pass's step `stage`. `events` are the run's.
  WS_DEVICE RowEvents(const PieceView &view, int events, int position, int stage)
      : view_(view), events_(G == kGeneral ? events : 0), position_(position), stage_(stage) {}

  // A short pass leaves the last stages idle.
  WS_DEVICE bool is_idle() const { return G == kGeneral && stage_ >= view_.launch.steps; }

  // Calls damp(losses) if the row has walls.
  template <class Damp>
  WS_DEVICE void on_walls(Damp damp) const {
    if (has_points(WS_WALLS)) damp(spread(WS_WALLS, static_cast<const real *>(view_.layout.loss)));
  }

  // Calls inject(forces) if the row has sources. That returns the driven field.
  template <class Inject>
  WS_DEVICE void on_sources(Inject inject) const {
    const ws_layout &layout = view_.layout;
    if (!view_.launch.has_forces(step()) || !has_points(WS_SOURCES)) return;
    const int64_t first =
        int64_t{step() - view_.launch.active_from} * layout.points[WS_SOURCES].count;
    const Cells driven =
        inject(spread(WS_SOURCES, static_cast<const real *>(layout.forces) + first));
    real *responses = static_cast<real *>(layout.responses) + first;
    collect(WS_SOURCES, driven, [&](int point, real value) { responses[point] = value; });
  }

  // Records the probes, given the row of the primary field after the step.
  WS_DEVICE void sample(const Cells &primary) const {
    const ws_layout &layout = view_.layout;
    if (!(events_ >> WS_PROBES & 1) || is_idle()) return;
    const int sample = view_.launch.next_sample(step());
    if (view_.launch.step_of(sample) != step() || !has_points(WS_PROBES)) return;
    real *probes =
        static_cast<real *>(layout.probes) + int64_t{sample} * layout.points[WS_PROBES].count;
    uint64_t seal = 0;
    collect(WS_PROBES, primary, [&](int point, real value) {
      probes[point] = ws_canonical(value);
      seal += ws_seal(ws_bits(ws_canonical(value)));
    });
    add_from_warp(&layout.counters->tables_written, seal);
  }

  // Calls absorb(the row's Layer::Memory) if the row is in the PML along y.
  template <class Absorb>
  WS_DEVICE void in_layer(Absorb absorb) const {
    const Layer<Z> layer(view_);
    if (G != kSteady && layer.has(position_)) absorb(layer.at(position_, stage_));
  }

 private:
  WS_DEVICE int step() const { return view_.launch.first_step + stage_; }

  WS_DEVICE int first_point(ws_point_kind kind, int dy) const {
    const RowPoints &row =
        view_.launch.points[view_.piece.first_points + position_ + dy - view_.top];
    return __ldg(&row.first[kind]);
  }

  WS_DEVICE bool has_points(ws_point_kind kind) const {
    return (events_ >> kind & 1) && uniform(first_point(kind, 1) - first_point(kind, 0)) > 0;
  }

  WS_DEVICE bool is_own() const {
    return position_ >= uniform(view_.piece.begin) && position_ < uniform(view_.piece.end);
  }

  // Points pass through the warp's spare row, since registers cannot be indexed.
  WS_DEVICE unsigned spare_row() const {
    return shared_base() + Z::ring_bytes + view_.warp * Z::row_bytes;
  }
  WS_DEVICE unsigned spare_cells() const { return spare_row() + threadIdx.x * sizeof(Cells); }

  // Calls visit(point, its address in the spare row) for this lane's share of the points.
  template <class Visit>
  WS_DEVICE void each_point(ws_point_kind kind, Visit visit) const {
    const int end = first_point(kind, 1);
    __syncwarp();
    WS_ROLLED for (int point = first_point(kind, 0) + int(threadIdx.x); point < end;
                   point += kLanes) {
      visit(point, spare_row() + __ldg(&view_.layout.points[kind].points[point].x) * sizeof(real));
    }
    __syncwarp();
  }

  // This lane's entries of a table that is indexed by point, with zeros for the other cells.
  WS_DEVICE Cells spread(ws_point_kind kind, const real *table) const {
    store_shared(spare_cells(), Cells{});
    each_point(kind, [&](int point, unsigned at) { store_shared(at, __ldg(table + point)); });
    return load_shared<Cells>(spare_cells());
  }

  // Calls record(point, its cell) for the points of a row that the piece owns.
  template <class Record>
  WS_DEVICE void collect(ws_point_kind kind, const Cells &cells, Record record) const {
    if (!is_own()) return;
    store_shared(spare_cells(), cells);
    each_point(kind, [&](int point, unsigned at) { record(point, load_shared<real>(at)); });
  }

  const PieceView &view_;
  int events_, position_, stage_;
};

}  // namespace
}  // namespace ws
