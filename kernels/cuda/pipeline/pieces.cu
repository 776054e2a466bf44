#include "kernels/cuda/pipeline/pieces.cuh"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace ws {
namespace {

// Own rows [begin, end) of a tile.
struct Range {
  int tile, begin, end;
};

// The rows that a piece loads, and the iterations that it takes.
struct Extent {
  int top, bottom, iterations;
};

class Cutter {
 public:
  Cutter(const ws_layout &layout, const TileRows &tiles, const PipelineKernel &kernel, ws_part part)
      : tiles_(tiles), kernel_(kernel), halo_(kernel.steps * layout.reach) {
    cost_before_.resize(ws_tile_count(&layout));
    for (int i = 0; i < ws_part_tiles(&layout, part); i++) {
      const int tile = ws_part_tile(&layout, part, i);
      whole_.push_back({tile, tiles.rows(tile).begin, tiles.rows(tile).end});
      add_up_costs(tile);
    }
  }

  // The least time in which the blocks can do the work is found by bisection.
  std::vector<std::vector<Range>> cut(int wave, double wave_clocks) const {
    double enough = 0;
    for (const Range &range : whole_) enough += clocks(range);
    const int blocks = wave * int(std::ceil(enough / wave / wave_clocks));
    double too_little = enough / blocks / 2;
    enough *= 1.01;
    while (enough > 1.002 * too_little) {
      const double middle = std::sqrt(enough * too_little);
      (deal(middle, blocks).empty() ? too_little : enough) = middle;
    }
    return deal(enough, blocks);
  }

  Extent extent_of(const Range &range) const {
    const ws_span &rows = tiles_.rows(range.tile);
    const int top = std::max(range.begin - halo_, rows.load_begin);
    return {top, std::min(range.end + halo_, rows.load_end), range.end - top + kernel_.lag};
  }

 private:
  // An iteration is as slow as the slowest row that is in the ring.
  void add_up_costs(int tile) {
    const ws_span &rows = tiles_.rows(tile);
    const IterationClocks &clocks = kernel_.clocks[tiles_.column(tile).has_pml];
    std::vector<double> &before = cost_before_[tile];
    before.assign(rows.load_end - rows.load_begin + kernel_.lag + 1, clocks.steady);
    for (int position = rows.load_begin; position < rows.load_end; position++) {
      const int events = tiles_.events(tile, position);
      const double cost = std::max(events & kLayerEvent ? clocks.layer : 0,
                                   events % kLayerEvent ? clocks.points : 0);
      double *first = &before[position - rows.load_begin + 1];
      for (int i = 0; events && i < kernel_.lag; i++) first[i] = std::max(first[i], cost);
    }
    for (size_t i = 1; i < before.size(); i++) before[i] += before[i - 1];
  }

  double clocks(const Range &range) const {
    const Extent extent = extent_of(range);
    const double *before =
        &cost_before_[range.tile][extent.top - tiles_.rows(range.tile).load_begin];
    const int layers = (tiles_.fold(WS_REGION_PML, range.begin) != 0) +
                       (tiles_.fold(WS_REGION_PML, range.end - 1) != 0);
    return kPieceClocks + layers * kLayerClocks + before[extent.iterations] - before[0];
  }

  // The longest start of `left` that takes at most `time`; it may be empty. A cut leaves a halo's
  // rows on both sides, so that only neighbouring pieces load each other's rows. Its length is
  // whole unrolled loops.
  Range longest_start(const Range &left, double time) const {
    if (clocks(left) <= time) return left;
    int fits = left.begin + halo_ - 1, too_long = left.end - halo_ + 1;
    while (too_long - fits > 1) {
      const int end = (fits + too_long) / 2;
      (clocks({left.tile, left.begin, end}) <= time ? fits : too_long) = end;
    }
    fits -= (fits - left.begin) % kernel_.unroll;
    return {left.tile, left.begin, fits < left.begin + halo_ ? left.begin : fits};
  }

  // Each block's ranges, or nothing if `time` is too little. A tile's first blocks have one range
  // each. So neighbouring tiles move down side by side, and find their halos in the L2 cache.
  std::vector<std::vector<Range>> deal(double time, int blocks) const {
    std::vector<std::vector<Range>> dealt;
    std::vector<Range> rests = whole_;
    for (Range &left : rests) {
      while (clocks(left) > time) {
        const Range range = longest_start(left, time);
        if (range.end == range.begin || int(dealt.size()) == blocks) return {};
        dealt.push_back({range});
        left.begin = range.end;
      }
    }
    double spare = 0;
    for (Range &left : rests) {
      while (left.begin < left.end) {
        const Range range = longest_start(left, spare);
        if (range.end == range.begin) {
          if (int(dealt.size()) == blocks) return {};
          dealt.emplace_back();
          spare = time;
          continue;
        }
        dealt.back().push_back(range);
        spare -= clocks(range);
        left.begin = range.end;
      }
    }
    return dealt;
  }

  const TileRows &tiles_;
  const PipelineKernel &kernel_;
  const int halo_;
  std::vector<Range> whole_;
  std::vector<std::vector<double>> cost_before_;  // [tile][iteration], if it were one piece
};

// Warps from kSchedulers on are idle until the first of them gets a row that affects the piece's
// own. With a full halo above, that is later, since each step spoils `reach` more rows.
int busy_warps(const PipelineKernel &kernel, int halo, const Piece &piece, int row) {
  const int spoiled = piece.begin - piece.top >= halo ? halo : 0;
  const int start = kSchedulers * (kernel.lag + spoiled) / kernel.warps;
  return row < start - start % kernel.unroll ? kSchedulers : kernel.warps;
}

// One iteration, as a run of its own. `events` are those of the rows in the stages.
Run iteration_of(const TileRows &tiles, const PipelineKernel &kernel, int halo, const Piece &piece,
                 int row, int events) {
  const int arriving = piece.top + row,
            fetched = arriving + kernel.lead[tiles.column(piece.tile).has_pml],
            stored = arriving - kernel.lag;
  const bool fetches = fetched < piece.bottom, stores = stored >= piece.begin && stored < piece.end;
  const bool flips = arriving < piece.bottom && tiles.fold(WS_REGION_GRID, arriving) < 0;
  return {1,
          events | (flips ? kFlipEvent : 0),
          busy_warps(kernel, halo, piece, row),
          fetches ? ws_fold_index(tiles.fold(WS_REGION_GRID, fetched)) : -1,
          0,
          fetches,
          loads_of(piece, tiles.rows(piece.tile), halo, arriving),
          stores ? stored : 0,
          stores ? tiles.readers[stored] : 0};
}

// Adds the iteration to the run, if it is like the run's others.
bool extend(Run &run, const Run &next) {
  const auto kind = [](const Run &each) {
    return std::tie(each.events, each.warps, each.fetches_planes, each.loads, each.readers);
  };
  const int step = run.iterations == 1 ? next.fetched - run.fetched : run.fetch_step;
  if (kind(run) != kind(next) || std::abs(step) > 1 ||
      next.fetched != run.fetched + run.iterations * step)
    return false;
  run.fetch_step = step;
  run.iterations++;
  return true;
}

// A steady run is cut to whole unrolled loops, and the rest becomes a run of its own.
void add_run(Run run, int unroll, std::vector<Run> &runs) {
  const int odd = run.events ? 0 : run.iterations % unroll, whole = run.iterations - odd;
  run.iterations = whole;
  if (whole > 0) runs.push_back(run);
  run.iterations = odd, run.events = kOddEvent;
  run.fetched += whole * run.fetch_step, run.stored += whole;
  if (odd > 0) runs.push_back(run);
}

// A row is in the stages from the iteration after its arrival until it is stored.
void add_runs(const TileRows &tiles, const PipelineKernel &kernel, int halo, const Piece &piece,
              int iterations, std::vector<Run> &runs) {
  int until[WS_POINT_KINDS + 1] = {};  // [the event's bit]
  Run run = iteration_of(tiles, kernel, halo, piece, 0, 0);
  for (int row = 1; row < iterations; row++) {
    const int arrived = piece.top + row - 1;
    const int entering = arrived < piece.bottom ? tiles.events(piece.tile, arrived) : 0;
    int events = 0;
    for (int bit = 0; bit <= WS_POINT_KINDS; bit++) {
      if (entering >> bit & 1) until[bit] = row - 1 + kernel.lag;
      events |= (row < until[bit]) << bit;
    }
    const Run next = iteration_of(tiles, kernel, halo, piece, row, events);
    if (extend(run, next)) continue;
    add_run(run, kernel.unroll, runs);
    run = next;
  }
  add_run(run, kernel.unroll, runs);
}

void add_points(const TileRows &tiles, int lag, const Piece &piece,
                std::vector<RowPoints> &points) {
  const auto points_at = [&](int position) {
    RowPoints row = {};
    for (int kind = 0; kind < WS_POINT_KINDS; kind++) {
      row.first[kind] =
          tiles.first_point(kind, piece.tile, std::clamp(position, piece.top, piece.bottom));
    }
    return row;
  };
  const RowPoints first = points_at(piece.top), end = points_at(piece.bottom);
  if (std::equal(std::begin(first.first), std::end(first.first), end.first)) return;
  for (int position = piece.top - lag; position <= piece.bottom + lag; position++)
    points.push_back(points_at(position));
}

void add_piece(const TileRows &tiles, const PipelineKernel &kernel, int halo, const Range &range,
               const Extent &extent, Pieces &all) {
  Piece piece = {range.tile, range.begin,   range.end,
                 extent.top, extent.bottom, int(all.runs.size())};
  add_runs(tiles, kernel, halo, piece, extent.iterations, all.runs);
  piece.end_run = int(all.runs.size());
  piece.first_points = int(all.points.size()) + kernel.lag;
  add_points(tiles, kernel.lag, piece, all.points);
  piece.ends_tile = range.end == tiles.rows(range.tile).end;
  all.pieces.push_back(piece);
}

// Neighbouring blocks share instruction caches, so they should run the same code at the same time.
void sort_by_code(const TileRows &tiles, std::vector<std::vector<Range>> &blocks) {
  const auto key = [&](const std::vector<Range> &ranges) {
    const auto is_at_edge = [&](const Range &range) { return tiles.column(range.tile).has_pml; };
    return std::pair(std::any_of(ranges.begin(), ranges.end(), is_at_edge), ranges[0].begin);
  };
  std::stable_sort(blocks.begin(), blocks.end(),
                   [&](const auto &a, const auto &b) { return key(a) < key(b); });
}

}  // namespace

Pieces cut_pieces(const ws_layout &layout, const TileRows &tiles, const PipelineKernel &kernel,
                  ws_part part, int wave, double wave_clocks) {
  Pieces all = {{0}};
  if (ws_part_tiles(&layout, part) == 0) return all;
  const Cutter cutter(layout, tiles, kernel, part);
  std::vector<std::vector<Range>> blocks = cutter.cut(wave, wave_clocks);
  sort_by_code(tiles, blocks);
  for (const std::vector<Range> &ranges : blocks) {
    for (const Range &range : ranges) {
      add_piece(tiles, kernel, kernel.steps * layout.reach, range, cutter.extent_of(range), all);
    }
    all.first_piece.push_back(int(all.pieces.size()));
  }
  return all;
}

}  // namespace ws
