// Gives a resident tile's patches to its threads, and its cells their places in shared memory.
#pragma once

#include <vector>

#include "kernels/cuda/resident/tile.cuh"

namespace ws {

class TilePatches {
 public:
  const TileSpan x, y;
  const TileSize size;

  TilePatches(const TileRules &rules, const Box &own);

  // As in ResidentLaunch and ResidentTile.
  std::vector<Patch> list() const;
  unsigned sets() const { return sets_; }
  unsigned rim_sets() const { return rim_sets_; }

  bool owns(int at_x, int at_y) const {
    return at_x >= x.begin && at_x < x.end && at_y >= y.begin && at_y < y.end;
  }

  // The steps after which a position first affects the tile's own nodes.
  int steps_away(int at_x, int at_y) const;

  // Whether an exchange renews all of a position's fields. No other position may be stepped, since
  // its errors would grow without bound.
  bool steps(int at_x, int at_y) const {
    return at_x >= x.first && at_x <= x.last && at_y >= y.first && at_y <= y.last &&
           steps_away(at_x, at_y) < rules_.period;
  }

  // The warp that steps a position.
  int warp_at(int at_x, int at_y) const;

  // The address of a position in the primary field's slots, on side 0. It may lie in the ring.
  unsigned address(int at_x, int at_y) const;

  // The same for the `i`-th field of the PML along axis `a`. In the ring, only shared ones have
  // one.
  unsigned pml_address(int a, int i, int at_x, int at_y) const;

  // Whether a stepped position reads that PML's shared fields at one which is not stepped.
  bool reads_pml(int a, int at_x, int at_y) const;

 private:
  // The indices of a patch, which are -1 before the first.
  struct Place {
    int i, j;
  };

  Place place_of(int at_x, int at_y) const;
  int slot_of(Place place) const { return slot_of_patch(size.pitch, place.i, place.j); }
  int turn_of(Place place) const { return turn_[place.j * x.patches + place.i]; }
  unsigned pml_slot(int a, Place place) const;
  unsigned own_pml_slot(int a, int turn) const;
  unsigned damping_of(int a, int index) const;
  int set_of(int turn) const;
  Patch patch_at(Place place) const;
  Patch zeros_at(int turn) const;
  bool is_on_rim(Place place) const;
  void deal(bool in_pml);

  const TileRules &rules_;
  unsigned sets_ = 0, rim_sets_ = 0;
  std::vector<Place> place_;  // in the order in which they are dealt
  std::vector<int> turn_;     // [j][i]: the index in `place_`
};

}  // namespace ws
