#include "kernels/cuda/resident/cut.cuh"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace ws {
namespace {

constexpr int kTooMany = 1 << 20;  // tiles

// The cost model's clocks: of a step besides its instructions; of an instruction, when its
// scheduler has several warps and when it has one; of an exchange, and of each message in one.
constexpr double kStepClocks = 50, kInstructionClocks = 1.3, kLoneInstructionClocks = 1.7;
constexpr double kExchangeClocks = 1900, kMessageClocks = 1.0;

// Two kinds of code in one tile compete for the instruction cache, unless they are short.
constexpr double kMixedCost = 1.1, kCachedInstructions = 1000;

// The busiest scheduler sets the pace.
double step_clocks(const ResidentKernel &kernel, const TileSize &size) {
  const double extra =
      size.kind == 3 ? kernel.corner_instructions : (size.kind > 0) * kernel.pml_instructions;
  const int firsts = std::min(size.sets, kernel.warps), seconds = size.sets - firsts;
  double busiest = 0;
  for (int scheduler = 0; scheduler < kSchedulers; scheduler++) {
    const auto share = [&](int warps) {
      return (warps + kSchedulers - 1 - scheduler) / kSchedulers;
    };
    const int sets = share(firsts) + share(size.pml_sets + seconds) - share(size.pml_sets);
    busiest = std::max(busiest, sets * kernel.instructions + share(size.pml_sets) * extra);
  }
  const bool is_mixed = size.pml_sets > 0 && size.pml_sets < size.sets;
  if (is_mixed && 2 * kernel.instructions + extra > kCachedInstructions) busiest *= kMixedCost;
  return kStepClocks + std::max(kInstructionClocks * busiest,
                                kLoneInstructionClocks * (kernel.instructions + extra));
}

// Finds few tiles of which none takes longer than `clocks` for a step.
class Cutter {
 public:
  Cutter(const TileRules &rules, const CutLimits &limits, double clocks)
      : rules_(rules),
        limits_(limits),
        clocks_(clocks),
        width_(rules.axis[0].size),
        height_(rules.axis[1].size) {}

  // Bands with a PML along y get heights of their own, as low as will do, and the others are alike.
  struct Bands {
    int tiles = kTooMany;
    int inner_begin, inner_end, inner_height;
  };

  Bands choose_bands() {
    Bands best;
    for (const int extra : {0, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128}) {
      const int begin = std::min(end_height(0, extra), height_);
      const int end = std::max(height_ - end_height(1, extra), begin);
      const int outer = cut_band(0, begin, nullptr) + cut_band(end, height_, nullptr);
      if (begin == end && outer < best.tiles) best = {outer, begin, end, 1};
      for (int count = 1; begin < end && outer + count < std::min(best.tiles, limits_.blocks + 1);
           count++) {
        const int rows = int(ws_divide_up(end - begin, count));
        const int tiles = outer + count * inner_tiles(begin, rows);
        if (tiles < best.tiles) best = {tiles, begin, end, rows};
      }
      if (best.tiles <= limits_.blocks || begin == end || end - begin == height_ ||
          outer >= kTooMany)
        break;
    }
    return best;
  }

  // None if they are too many.
  std::vector<Box> tiles_of(const Bands &bands) const {
    std::vector<Box> tiles;
    int64_t count = cut_band(0, bands.inner_begin, &tiles);
    for (int top = bands.inner_begin; top < bands.inner_end; top += bands.inner_height) {
      count += cut_band(top, std::min(top + bands.inner_height, bands.inner_end), &tiles);
    }
    count += cut_band(bands.inner_end, height_, &tiles);
    return count <= limits_.blocks ? tiles : std::vector<Box>();
  }

 private:
  // The next band steps no PML node, and this one whole patches.
  int end_height(int end, int extra) const {
    const int pml = rules_.axis[1].pml[end], depth = rules_.depth();
    return pml == 0 ? 0 : int(ws_round_up(pml + 2 * depth, kPatch)) - depth + extra;
  }

  bool fits(const TileSpan &x, const TileSpan &y) const {
    const TileSize size(rules_, x, y, 1);
    if (size.sets + size.pml_sets > kMostSets * rules_.kernel.warps ||
        size.pml_sets > rules_.kernel.warps || size.bytes > rules_.shared_bytes) {
      return false;
    }
    const double exchange = kExchangeClocks + kMessageClocks * estimate_messages(rules_, x, y);
    return step_clocks(rules_.kernel, size) + exchange / rules_.period <= clocks_;
  }

  // Makes each tile as wide as it can be. Returns their number, and adds them to `tiles` unless
  // that is NULL.
  int cut_band(int top, int bottom, std::vector<Box> *tiles) const {
    const TileSpan y(rules_, 1, top, bottom);
    int count = 0;
    for (int left = 0; top < bottom && left < width_; count++) {
      const int most = rules_.kernel.warps * kMostSets * kLanes / y.patches * kPatch;
      int right = left, too_far = std::min(left + most, width_) + 1;
      while (too_far - right > 1) {
        const int middle = (right + too_far) / 2;
        (fits(TileSpan(rules_, 0, left, middle), y) ? right : too_far) = middle;
      }
      if (right == left || count == limits_.blocks) return kTooMany;
      if (tiles) tiles->push_back({{left, top}, {right, bottom}});
      left = right;
    }
    return count;
  }

  int inner_tiles(int top, int rows) {
    if (rows > kMostRows) return kTooMany;
    int &known = inner_tiles_[rows];
    return known = known ? known : cut_band(top, top + rows, nullptr);
  }

  static constexpr int kMostRows = 256;
  const TileRules &rules_;
  const CutLimits &limits_;
  const double clocks_;
  const int width_, height_;
  int inner_tiles_[kMostRows + 1] = {};  // [rows]; 0 until it is known
};

// Replaces `best` if these rules and groups are faster.
void try_cut(const TileRules &rules, CutLimits limits, int groups, Cut &best) {
  const auto rounds = double(ws_divide_up(limits.shots, groups));
  limits.blocks /= groups;
  const double patches =
      1.0 * rules.axis[0].size * rules.axis[1].size / kPatchCells / limits.blocks;
  if (patches > rules.kernel.warps * kMostSets * kLanes) return;
  double too_few = std::max(patches / kLanes / kSchedulers, 1.0) * rules.kernel.instructions;
  double enough = 0.99 * best.clocks / rounds;
  const auto suffices = [&](double clocks) {
    return Cutter(rules, limits, clocks).choose_bands().tiles <= limits.blocks;
  };
  if (enough < too_few || !suffices(enough)) return;
  while (enough > 1.01 * too_few) {
    const double middle = std::sqrt(enough * too_few);
    (suffices(middle) ? enough : too_few) = middle;
  }
  Cutter cutter(rules, limits, enough);
  std::vector<Box> tiles = cutter.tiles_of(cutter.choose_bands());
  if (!tiles.empty()) best = {rules, std::move(tiles), groups, enough, enough * rounds};
}

}  // namespace

Cut cut_grid(const TileRules &rules, const CutLimits &limits) {
  constexpr double kSlowestStep = 2e4;
  Cut best = {rules, {}, 0, 0, kSlowestStep * limits.shots};
  TileRules tried = rules;
  for (int groups = std::min(limits.shots, limits.blocks); groups > 0; groups = groups * 2 / 3) {
    for (tried.period = limits.least_period; tried.period <= limits.most_period;
         tried.period += 1 + tried.period / 8) {
      try_cut(tried, limits, groups, best);
    }
  }
  return best;
}

}  // namespace ws
