#include "kernels/cuda/resident/patches.cuh"

#include <algorithm>
#include <climits>
#include <deque>

namespace ws {

namespace {

// The slots that threads access together should lie in different banks. Their neighbours' slots
// then do too. This counts the slots by which the banks' shares are uneven.
int count_conflicts(const TileSpan &x, const TileSpan &y, int pitch, int banks) {
  int count[2][kLanes] = {}, total[2] = {}, conflicts = 0;  // [whether in the PML]
  for (int j = 0; j < y.patches; j++) {
    for (int i = 0; i < x.patches; i++) {
      const bool in_pml = x.is_pml_patch(i) || y.is_pml_patch(j);
      count[in_pml][(j * pitch + i) & (banks - 1)]++, total[in_pml]++;
    }
  }
  for (const bool in_pml : {false, true}) {
    const int least = total[in_pml] / banks;
    for (int bank = 0; bank < banks; bank++)
      conflicts += std::max({count[in_pml][bank] - least - 1, least - count[in_pml][bank], 0});
  }
  return conflicts;
}

// An odd pitch puts the slots of a column in different banks.
TileSize size_with_fewest_conflicts(const TileRules &rules, const TileSpan &x, const TileSpan &y) {
  const int banks = kLanes / rules.kernel.unit;
  int best = 0, fewest = INT_MAX;
  for (int padding = !(x.patches % 2); padding < banks && fewest > 0; padding += 2) {
    const TileSize size(rules, x, y, padding);
    if (size.bytes > rules.shared_bytes) break;
    const int conflicts = count_conflicts(x, y, size.pitch, banks);
    if (conflicts < fewest) best = padding, fewest = conflicts;
  }
  return {rules, x, y, best};
}

}  // namespace

TilePatches::TilePatches(const TileRules &rules, const Box &own)
    : x(rules, 0, own.begin[0], own.end[0]),
      y(rules, 1, own.begin[1], own.end[1]),
      size(size_with_fewest_conflicts(rules, x, y)),
      rules_(rules),
      turn_(x.patches * y.patches) {
  deal(true);
  deal(false);
}

// Whether any of a patch's cells is sent or received, or reads one that is received.
bool TilePatches::is_on_rim(Place place) const {
  const int halo = rules_.period * rules_.reach;
  for (int a = 0; a < 2; a++) {
    const TileSpan &span = a == 0 ? x : y;
    const ws_axis &axis = rules_.axis[a];
    const int first = span.first + (a == 0 ? place.i : place.j) * kPatch;
    const bool low = span.begin > 0 || axis.edge[0] != WS_EDGE_VOID;
    const bool high = span.end < axis.size || axis.edge[1] != WS_EDGE_VOID;
    // A mirror's images are of the nodes before the last one.
    const int low_reach = halo + (span.begin == 0), high_reach = halo + (span.end == axis.size);
    if ((low && first < span.begin + low_reach) || (high && first + kPatch > span.end - high_reach))
      return true;
  }
  return false;
}

// Deals one patch from each bank in turn, those on the rim first.
void TilePatches::deal(bool in_pml) {
  const int banks = kLanes / rules_.kernel.unit;
  std::vector<std::deque<Place>> waiting(banks);
  int left = 0;
  for (int j = 0; j < y.patches; j++) {
    for (int i = 0; i < x.patches; i++) {
      if ((x.is_pml_patch(i) || y.is_pml_patch(j)) != in_pml) continue;
      std::deque<Place> &bank = waiting[slot_of({i, j}) % banks];
      is_on_rim({i, j}) ? bank.push_front({i, j}) : bank.push_back({i, j});
      left++;
    }
  }
  while (left > 0) {
    for (std::deque<Place> &bank : waiting) {
      if (bank.empty()) continue;
      const Place place = bank.front();
      bank.pop_front(), left--;
      turn_[place.j * x.patches + place.i] = int(place_.size());
      sets_ |= 1U << set_of(int(place_.size()));
      rim_sets_ |= unsigned{is_on_rim(place)} << set_of(int(place_.size()));
      place_.push_back(place);
    }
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
  return set_of(turn_of(place_of(at_x, at_y))) % rules_.kernel.warps;
}

// Second sets go to the warps that have no PML nodes.
int TilePatches::set_of(int turn) const {
  const int set = turn / kLanes;
  return set < rules_.kernel.warps ? set : set + size.pml_sets;
}

unsigned TilePatches::address(int at_x, int at_y) const {
  const int unit = rules_.kernel.unit;
  return slot_address(unit, slot_of(place_of(at_x, at_y))) +
         cell_offset(unit, false, (at_x - x.first + kPatch) % kPatch,
                     (at_y - y.first + kPatch) % kPatch);
}

// The slot of zeros, if the patch has no fields of that PML.
unsigned TilePatches::pml_slot(int a, Place place) const {
  const int unit = rules_.kernel.unit;
  const TileSpan &span = a == 0 ? x : y;
  const int along = a == 0 ? place.i : place.j, across = a == 0 ? place.j : place.i;
  if (along >= 0 && along < span.patches) return own_pml_slot(a, turn_of(place));
  const bool is_after = along >= 0;
  if (!span.reads_ring[is_after]) return 0;
  const int index = (is_after && span.reads_ring[0]) * (a == 0 ? y : x).patches + across;
  const int page = size.ring_page[a] + index / kLanes * rules_.shared_fields(a);
  return slot_address(unit, page * kLanes + index % kLanes);
}

unsigned TilePatches::own_pml_slot(int a, int turn) const {
  const int set = turn / kLanes;
  if (!(size.kind >> a & 1) || set >= size.pml_sets) return 0;
  return slot_address(rules_.kernel.unit,
                      (size.pml_page[a] + set * rules_.pml_fields[a]) * kLanes + turn % kLanes);
}

bool TilePatches::reads_pml(int a, int at_x, int at_y) const {
  if (!rules_.transposed) return steps_away(at_x + !a, at_y + a) < rules_.period;
  for (int k = -rules_.reach; k <= rules_.reach; k++) {
    if (steps(at_x + k * !a, at_y + k * a)) return pml_slot(a, place_of(at_x, at_y)) != 0;
  }
  return false;
}

unsigned TilePatches::pml_address(int a, int i, int at_x, int at_y) const {
  return pml_slot(a, place_of(at_x, at_y)) + i * kPageBytes +
         cell_offset(rules_.kernel.unit, a == 0, (at_x - x.first + kPatch) % kPatch,
                     (at_y - y.first + kPatch) % kPatch);
}

unsigned TilePatches::damping_of(int a, int index) const {
  return size.damping[a] + (index + rules_.transposed) * kPatchDampingBytes;
}

Patch TilePatches::patch_at(Place place) const {
  const int unit = rules_.kernel.unit;
  Patch patch = {x.first + place.i * kPatch, y.first + place.j * kPatch,
                 slot_address(unit, slot_of(place))};
  for (int a = 0; a < 2; a++) {
    const Place before = {place.i - !a, place.j - a}, after = {place.i + !a, place.j + a};
    patch.neighbour[a][0] = slot_address(unit, slot_of(before));
    patch.neighbour[a][1] = slot_address(unit, slot_of(after));
    patch.memory[a] = pml_slot(a, place);
    patch.memory_before[a] = pml_slot(a, before);
    patch.memory_after[a] = pml_slot(a, after);
    patch.damping[a] = damping_of(a, a == 0 ? place.i : place.j);
  }
  const bool is_inside = owns(patch.x, patch.y) && owns(patch.x + kPatch - 1, patch.y + kPatch - 1);
  if (is_inside) patch.stepped = patch.owned = (1U << kPatchCells) - 1;
  for (int cell = 0; !is_inside && cell < kPatchCells; cell++) {
    const int at_x = patch.x + cell % kPatch, at_y = patch.y + cell / kPatch;
    patch.stepped |= unsigned{steps(at_x, at_y)} << cell;
    patch.owned |= unsigned{owns(at_x, at_y)} << cell;
  }
  return patch;
}

Patch TilePatches::zeros_at(int turn) const {
  const int unit = rules_.kernel.unit;
  Patch zeros = {x.first, y.first, slot_address(unit, turn % kLanes)};
  for (int a = 0; a < 2; a++)
    zeros.memory[a] = own_pml_slot(a, turn), zeros.damping[a] = damping_of(a, 0);
  return zeros;
}

std::vector<Patch> TilePatches::list() const {
  std::vector<Patch> patches(kMostSets * rules_.kernel.warps * kLanes);
  for (int turn = 0; turn < size.sets * kLanes; turn++) {
    patches[set_of(turn) * kLanes + turn % kLanes] =
        turn < int(place_.size()) ? patch_at(place_[turn]) : zeros_at(turn);
  }
  return patches;
}

}  // namespace ws
