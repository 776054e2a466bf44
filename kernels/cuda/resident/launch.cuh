// A resident kernel as the host sees it, and its arguments. kernel.cuh describes the method.
#pragma once

#include <climits>

#include "kernels/cuda/launch.cuh"

namespace ws {

// A patch has 4 x 4 cells, and a set has a patch for each lane of a warp. A warp steps one set with
// PML nodes, or up to two without. Warp w has sets w and w + warps.
constexpr int kPatch = 4, kPatchCells = kPatch * kPatch, kMostSets = 2;

// Shared memory is divided into slots, each for one field of one patch. A slot has two sides,
// between which the steps alternate. A page interleaves 32 slots, in units of `unit` cells, so that
// consecutive slots lie in different banks. A spare unit after every 32 does the same for the cells
// of one slot. Addresses are in bytes.
constexpr unsigned kSideBytes = (kLanes + 1) * kPatchCells * 4, kPageBytes = 2 * kSideBytes;

WS_INLINE unsigned on_other_side(unsigned address) {
  return address % kPageBytes < kSideBytes ? address + kSideBytes : address - kSideBytes;
}

// The primary field's slot for patch (i, j) of a tile, where the ring around it starts from -1. See
// TileSize.
WS_INLINE int slot_of_patch(int pitch, int i, int j) {
  return kLanes + (j + 1) * pitch + i + 1;
}

WS_INLINE unsigned slot_address(int unit, int slot) {
  return slot / kLanes * kPageBytes + slot % kLanes * unit * 4;
}

// From the slot's address. A field of the PML along x lies by columns, and any other by rows.
WS_INLINE unsigned cell_offset(int unit, bool by_columns, int x, int y) {
  const int cell = by_columns ? x * kPatch + y : y * kPatch + x;
  return (cell / unit * (kLanes + 1) * unit + cell % unit) * 4;
}

// A patch's coefficients along an axis with a PML are those of the position before it and of its
// own, each padded to whole vectors. An odd number of vectors keeps patches in different banks. In
// a transposed problem the ring's patches have theirs too.
constexpr int kDampingWords = 12, kPatchDampingBytes = (1 + kPatch) * kDampingWords * 4;
static_assert(WS_PML_TERMS <= kDampingWords);

// Positions [begin, end) along each axis.
struct Box {
  int begin[2], end[2];
};

// The last set of a tile is filled up with patches of zeros.
struct alignas(16) Patch {
  int x, y;                  // of its first cell
  unsigned slot;             // of the primary field
  unsigned owned;            // a bit for each cell that the tile owns, by rows
  unsigned neighbour[2][2];  // [axis][whether it is the next]: their slots likewise
  // [axis], in a set with that axis's PML: the slot of its first field, and those of the patches
  // before and after. Each other field is one page further on.
  unsigned memory[2], memory_before[2], memory_after[2];
  unsigned damping[2];  // [axis]: the address of its coefficients
  unsigned stepped;     // like `owned`
  int padding[3];
};

// Three numbers travel in a message, and the fourth word says which exchange it belongs to.
constexpr int kMessageNumbers = 3;
constexpr unsigned kNegated = 1U << 31;

struct alignas(16) Route {
  unsigned address[kMessageNumbers];  // the sender's may have kNegated
  unsigned mailbox;
};

// A cell of a patch where a wall, a source or a receiver acts.
struct alignas(16) PatchPoint {
  unsigned address;  // in the primary field's slot
  int point;         // in the layout's list
  int plane_index;   // of its position, in its shot's medium
  int owned;
};

struct ResidentTile {
  Box own, stepped;
  int pitch;                // of the primary field's slots; see TileSize
  int kind;                 // bit `axis` says that it steps nodes of that axis's PML
  int pml_sets;             // the first sets have all the patches with PML nodes
  unsigned sets, rim_sets;  // a bit for each that exists; that sends, receives or reads the halo
  // Its routes out are followed by its routes in. With an odd period they all come again, for
  // exchanges that find the primary field on side 1.
  int first_route, route_count;
  int sent, received;   // routes, which are repeated to fill whole warps
  unsigned routes;      // the address of its copy of them, which ends its shared memory
  unsigned damping[2];  // [axis]: the address of its coefficients, which follow the slots
};

// The states that a launch adds to superposition's sum: every `every` steps from `first_step` on.
struct Terms {
  int first_step, every;
  int first_stretch;  // that the first one starts
  char *sum;
  ws_sketches sketches;
};

// The frames that a launch records: every `every` steps from `first_step` on, before `end_step`.
struct Frames {
  int first_step, end_step, every;
  char *first;
  int64_t bytes;  // from one to the next

  // The first step from `step` on that starts from a frame's state, or INT_MAX.
  WS_DEVICE int next(int step) const {
    const int found = first_step + (WS_MAX(step - first_step, 0) + every - 1) / every * every;
    return found < end_step ? found : INT_MAX;
  }
};

// One launch. Steps are counted from the start of the segment.
struct ResidentLaunch : Timetable {
  const ResidentTile *tiles;
  const Patch *patches;  // [tile][set][lane]
  const Route *routes;
  const int *first_point;  // [shot][tile][warp][kind], and the end of the last
  const PatchPoint *points;
  int tile_count;
  int groups;  // of thread blocks, each of which takes one shot at a time
  int first_shot, end_shot;
  const char *from;
  char *to;  // may be the same
  int first_step, end_step;
  int period;   // the steps from one exchange to the next
  uint4 *mail;  // [group][parity of the exchange][mailbox]
  int mailboxes;
  unsigned first_exchange;  // later launches have higher numbers
  Placement placement;      // of tile + tile_count * group
  int pml[2][2];            // [axis], as in ws_axis
  Weights weights;
  Terms terms;
  Frames frames;

  // The number that an injected fault changes, at the last exchange before `step` is taken.
  struct {
    int step = -1, shot, tile;
    unsigned address[2], bits;  // like the routes, for each side
  } wrong;
};

struct ResidentKernel {
  void (*function)(ws_layout, ResidentLaunch);  // NULL if there is none
  int warps;
  int unit;  // see slot_address
  // For the cost model: the instructions of a set in a step, and the extra ones for the PML of
  // one axis and of both.
  double instructions, pml_instructions, corner_instructions;
};

}  // namespace ws
