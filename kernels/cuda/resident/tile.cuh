// The sizes that follow from the nodes which a resident tile owns.
#pragma once

#include "kernels/cuda/resident/launch.cuh"

namespace ws {

// What all tiles of a problem have in common.
struct TileRules {
  ResidentKernel kernel;
  ws_axis axis[2];  // without their damping
  int reach;
  bool transposed;    // as in the problem
  int pml_fields[2];  // how many the physics has for each axis
  int period;
  unsigned shared_bytes;  // that a tile may use

  // How far a tile steps beyond its own nodes.
  int depth() const { return (period - 1) * reach; }
  int route_sides() const { return 1 + period % 2; }
  // How many of a PML's fields are read at neighbours along its axis. A position reads the first
  // field of the one before it; in a transposed problem, all fields as far as the reach.
  int shared_fields(int a) const { return transposed ? pml_fields[a] : 1; }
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
  bool reads_ring[2];  // whether they read the PML's fields in the ring, at each end

  TileSpan(const TileRules &rules, int a, int begin, int end);

  int own() const { return end - begin; }
  int stepped() const { return last + 1 - first; }
  int plain_patches() const { return patches - pml_patches[0] - pml_patches[1]; }
  bool has_pml() const { return plain_patches() < patches; }
  bool is_pml_patch(int i) const { return i < pml_patches[0] || i >= patches - pml_patches[1]; }
};

// About how many messages a tile receives in an exchange, and sends.
double estimate_messages(const TileRules &rules, const TileSpan &x, const TileSpan &y);

// The first page is for the patches of zeros. The primary field's slots follow, laid out like the
// patches, with a ring of slots around them. So the first slot of each of the first two pages stays
// zero, and stands for any patch that lacks a PML's fields. Each axis's PML has a page for each
// field and set, and then pages for the shared fields of the ring's patches that it reads.
struct TileSize {
  int kind, pml_sets;  // as in ResidentTile
  int sets;
  int pitch;  // in slots
  int pml_page[2], ring_page[2];
  unsigned damping[2], routes;  // addresses
  unsigned bytes;               // by an estimate of the routes

  // The rows of slots are `padding` longer than they need to be.
  TileSize(const TileRules &rules, const TileSpan &x, const TileSpan &y, int padding = 0);
};

}  // namespace ws
