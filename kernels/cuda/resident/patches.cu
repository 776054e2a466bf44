#include "kernels/cuda/resident/patches.cuh"

#include <algorithm>

namespace ws {

TilePatches::TilePatches(const TileRules &rules, const Box &own)
    : x(rules, 0, own.begin[0], own.end[0]), y(rules, 1, own.begin[1], own.end[1]), size(rules, x, y),
      rules_(rules), thread_(x.patches * y.patches) {
  deal(true);
  deal(false);
}

// Threads that access shared memory together get slots in different banks, as far as there are any.
// Their neighbours' slots then differ too.
void TilePatches::deal(bool in_pml) {
  const int banks = kLanes / rules_.kernel.unit;
  std::vector<std::vector<Place>> waiting(banks);
  int count = 0;
  for (int j = y.patches - 1; j >= 0; j--) {
    for (int i = x.patches - 1; i >= 0; i--) {
      if ((x.is_pml_patch(i) || y.is_pml_patch(j)) != in_pml) continue;
      waiting[slot_of({i, j}) % banks].push_back({i, j});
      count++;
    }
  }
  const auto is_shorter = [](const auto &a, const auto &b) { return a.size() < b.size(); };
  for (; count > 0; count--) {
    std::vector<Place> *from = &waiting[place_.size() % banks];
    if (from->empty()) from = &*std::max_element(waiting.begin(), waiting.end(), is_shorter);
    thread_[from->back().j * x.patches + from->back().i] = int(place_.size());
    place_.push_back(from->back());
    from->pop_back();
  }
}

TilePatches::Place TilePatches::place_of(int at_x, int at_y) const {
  return {(at_x - x.first + kPatch) / kPatch - 1, (at_y - y.first + kPatch) / kPatch - 1};
}

int TilePatches::steps_away(int at_x, int at_y) const {
  const auto steps_from = [&](const TileSpan &span, int at) {
    return (std::max({span.begin - at, at + 1 - span.end, 0}) + rules_.reach - 1) / rules_.reach;
  };
  return steps_from(x, at_x) + steps_from(y, at_y);
}

int TilePatches::warp_at(int at_x, int at_y) const {
  return thread_of(place_of(at_x, at_y)) / kLanes;
}

unsigned TilePatches::address(int at_x, int at_y) const {
  const int unit = rules_.kernel.unit;
  return slot_address(unit, slot_of(place_of(at_x, at_y))) +
         cell_offset(unit, false, (at_x - x.first + kPatch) % kPatch, (at_y - y.first + kPatch) % kPatch);
}

// The slot of zeros, if the patch has no fields of that PML.
unsigned TilePatches::pml_slot(int a, Place place) const {
  const int unit = rules_.kernel.unit;
  const TileSpan &span = a == 0 ? x : y;
  if ((a == 0 ? place.i : place.j) < 0) {
    if (!rules_.is_in_pml(a, span.first - 1)) return 0;
    return slot_address(unit, size.ring_page[a] * kLanes + (a == 0 ? place.j : place.i));
  }
  const int thread = thread_of(place), warp = thread / kLanes;
  if (!span.has_pml() || warp >= size.pml_warps) return 0;
  return slot_address(unit, (size.pml_page[a] + warp * rules_.pml_fields[a]) * kLanes + thread % kLanes);
}

unsigned TilePatches::pml_address(int a, int i, int at_x, int at_y) const {
  return pml_slot(a, place_of(at_x, at_y)) + i * kPageBytes +
         cell_offset(rules_.kernel.unit, a == 0, (at_x - x.first + kPatch) % kPatch, (at_y - y.first + kPatch) % kPatch);
}

Patch TilePatches::patch_at(Place place) const {
  const int unit = rules_.kernel.unit;
  Patch patch = {x.first + place.i * kPatch, y.first + place.j * kPatch, slot_address(unit, slot_of(place))};
  for (int a = 0; a < 2; a++) {
    const Place before = {place.i - !a, place.j - a}, after = {place.i + !a, place.j + a};
    patch.neighbour[a][0] = slot_address(unit, slot_of(before));
    patch.neighbour[a][1] = slot_address(unit, slot_of(after));
    patch.memory[a] = pml_slot(a, place);
    patch.memory_before[a] = pml_slot(a, before);
    patch.damping[a] = size.damping[a] + (a == 0 ? place.i : place.j) * kPatch * kDampingWords * 4;
  }
  for (int cell = 0; cell < kPatchCells; cell++) {
    const int at_x = patch.x + cell % kPatch, at_y = patch.y + cell / kPatch;
    patch.stepped |= unsigned{steps(at_x, at_y)} << cell;
    patch.owned |= unsigned{owns(at_x, at_y)} << cell;
  }
  return patch;
}

std::vector<Patch> TilePatches::list(int threads) const {
  const int unit = rules_.kernel.unit;
  std::vector<Patch> patches;
  for (const Place place : place_) patches.push_back(patch_at(place));
  for (int thread = int(place_.size()); thread < threads; thread++) {
    const int warp = thread / kLanes, lane = thread % kLanes;
    Patch none = {x.first, y.first, slot_address(unit, size.spare_page * kLanes + lane)};
    for (int a = 0; a < 2; a++) {
      none.memory[a] = slot_address(unit, (size.pml_page[a] + warp * rules_.pml_fields[a]) * kLanes + lane);
      none.damping[a] = size.damping[a];
    }
    patches.push_back(none);
  }
  return patches;
}

}  // namespace ws
