// The sizes that follow from the nodes which a resident tile owns.
#pragma once

#include "kernels/cuda/resident/launch.cuh"

namespace ws {

// What all tiles of a problem have in common.
struct TileRules {
  ResidentKernel kernel;
  ws_axis axis[2];  // without their damping
  int reach;
  int pml_fields[2];  // how many the physics has for each axis
  int period;
  unsigned shared_bytes;  // that a tile may use

  // How far a tile steps beyond its own nodes.
  int depth() const { return (period - 1) * reach; }
  int route_sides() const { return 1 + period % 2; }
  bool is_in_pml(int a, int position) const {
    return (position >= 0 && position < axis[a].pml[0]) ||
           (position < axis[a].size && position >= axis[a].size - axis[a].pml[1]);
  }
};

// A tile along one axis.
struct TileSpan {
  int begin, end;   // its own nodes
  int first, last;  // the positions that it steps, both included
  int patches;
  int pml_patches[2];  // how many of the first and of the last have PML nodes

  TileSpan(const TileRules &rules, int a, int begin, int end);

  int own() const { return end - begin; }
  int stepped() const { return last + 1 - first; }
  int plain_patches() const { return patches - pml_patches[0] - pml_patches[1]; }
  bool has_pml() const { return plain_patches() < patches; }
  bool is_pml_patch(int i) const { return i < pml_patches[0] || i >= patches - pml_patches[1]; }
};

// About how many messages a tile receives in an exchange, and sends.
double estimate_messages(const TileRules &rules, const TileSpan &x, const TileSpan &y);

// The primary field's slots are laid out like the patches, with a ring of slots around them, and
// then a page for the patches of zeros. The first slot stays zero. Each axis's PML has a
// page for each field and set, and then the slots of the ring's patches that precede the PML's.
struct TileSize {
  int kind, pml_sets;  // as in ResidentTile
  int sets;
  int pitch;  // in slots
  int spare_page, pml_page[2], ring_page[2];
  unsigned damping[2], routes;  // addresses
  unsigned bytes;               // by an estimate of the routes

  // The rows of slots are `padding` longer than they need to be.
  TileSize(const TileRules &rules, const TileSpan &x, const TileSpan &y, int padding = 0);
};

}  // namespace ws
