#include "kernels/cuda/work_list.cuh"

#include <algorithm>
#include <tuple>

namespace ws {
namespace {

// In strips this long, the halos at the ends no longer matter.
constexpr int kMostStripTiles = 32;

int length_of(const ws_span &span) {
  return span.end - span.begin;
}

// A strip cannot handle edges or a PML, and assumes that only the two adjacent spans of y read its
// rows.
bool is_regular(const ws_layout &layout, const Tiling &tiling, const Plan &plan, int axis,
                int index) {
  const ws_span *span = &tiling.spans[axis][index];
  if (span->has_pml || span->load_begin < plan.shape.align) return false;
  if (span->load_end + kStripOvershoot > layout.axis[axis].size) return false;
  if (axis == 0) return true;
  const int halo = layout.reach * layout.pass_steps, place = index % layout.axis[1].shot_spans;
  return place > 0 && place + 1 < layout.axis[1].shot_spans && length_of(span[0]) >= 2 * halo &&
         length_of(span[-1]) >= halo && length_of(span[1]) >= halo;
}

bool suits_strip(const ws_layout &layout, const Tiling &tiling, const Plan &plan, int column,
                 int row) {
  const int tile = row * layout.axis[0].span_count + column;
  for (const std::vector<int> &first : tiling.first_point) {
    if (first[tile] != first[tile + 1]) return false;
  }
  return is_regular(layout, tiling, plan, 0, column) && is_regular(layout, tiling, plan, 1, row);
}

// Strips as long as they can be, and the tiles that are left.
WorkList find_strips(const ws_layout &layout, const Tiling &tiling, const Plan &plan) {
  const int columns = layout.axis[0].span_count,
            end = layout.axis[1].span_count - layout.boundary[1];
  WorkList work = {};
  for (int column = 0; column < columns; column++) {
    bool goes_on = false;
    for (int row = layout.boundary[0]; row < end; row++) {
      const bool suits = suits_strip(layout, tiling, plan, column, row);
      if (!suits) {
        work.tiles.push_back(row * columns + column);
      } else if (goes_on) {
        work.strips.back().tiles++;
      } else {
        work.strips.push_back({column, row, 1});
      }
      const ws_span &span = tiling.spans[1][row];
      goes_on = suits && span.load_end - span.load_begin == kLargeTile;
    }
  }
  return work;
}

// Long strips waste the least on halos, but every warp needs work. This is the least length at
// which the strips fit in the fewest waves. The other tiles fill the rest of the last wave.
int choose_length(const std::vector<Strip> &uncut, const Plan &plan, int64_t most_tiles) {
  if (plan.forces_strips) return 3;  // so that even on a small grid some are cut
  const int wave = plan.capacity * kWarps;
  const auto waves = [&](int length) {
    int64_t strips = 0;
    for (const Strip &strip : uncut) strips += ws_divide_up(strip.tiles, length);
    return ws_divide_up(strips, wave);
  };
  int length = int(std::clamp(most_tiles / wave, int64_t{1}, int64_t{kMostStripTiles}));
  while (length > 1 && waves(length - 1) == waves(length)) length--;
  return length;
}

// Cuts strips to `length`. Sorts the longest first, and neighbours along x side by side.
void split_strips(std::vector<Strip> &strips, int length) {
  for (size_t i = 0; i < strips.size(); i++) {
    const Strip strip = strips[i];
    if (strip.tiles <= length) continue;
    strips[i].tiles = length;
    strips.push_back({strip.column, strip.row + length, strip.tiles - length});
  }
  std::sort(strips.begin(), strips.end(), [](const Strip &a, const Strip &b) {
    return std::tie(b.tiles, a.row, a.column) < std::tie(a.tiles, b.row, b.column);
  });
}

}  // namespace

WorkList make_work_list(const ws_layout &layout, const Tiling &tiling, const Plan &plan,
                        int64_t most_tiles) {
  WorkList work = find_strips(layout, tiling, plan);
  split_strips(work.strips, choose_length(work.strips, plan, most_tiles));
  std::stable_sort(work.tiles.begin(), work.tiles.end(),
                   [&](int a, int b) { return tiling.kind_of(a) > tiling.kind_of(b); });
  return work;
}

}  // namespace ws
