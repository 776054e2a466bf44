// A thread block's slots in shared memory, and how they are filled from a copy of the state and
// emptied into one.
#pragma once

#include "kernels/bits.h"
#include "kernels/cuda/resident/context.cuh"

namespace ws {
namespace {

// Four cells that follow each other in a slot.
using PatchRow = Row<kPatch>;

template <int Unit>
WS_DEVICE PatchRow read_slot(unsigned slot, int row) {
  PatchRow cells;
  WS_UNROLL for (int x = 0; x < kPatch; x += Unit) {
    row_at<Unit>(&cells[x]) = load_shared<Row<Unit>>(slot + cell_offset(Unit, false, x, row));
  }
  return cells;
}

template <int Unit>
WS_DEVICE void write_slot(unsigned slot, int row, const PatchRow &cells) {
  WS_UNROLL for (int x = 0; x < kPatch; x += Unit) {
    store_shared(slot + cell_offset(Unit, false, x, row), row_at<Unit>(&cells[x]));
  }
}

// The nodes that the tile owns, of this warp's patches. Between steps the primary field and the
// PML's are on one side of their slots, and the driven field is on the primary's other side.
template <int Unit>
class OwnNodes {
 public:
  WS_DEVICE OwnNodes(const ws_layout &layout, const ResidentLaunch &launch) : layout_(layout), launch_(launch) {}

  // Each returns this thread's change to the balance. Loads fill side 0.
  WS_DEVICE uint64_t load() const {
    uint64_t balance = 0;
    each_field(0, [&](const Column(&columns)[kPatch]) {
      real cells[kPatch][kPatch];
      each_node(columns, [&](int j, int y, int64_t at, unsigned, unsigned) {
        cells[j][y] = *reinterpret_cast<const real *>(launch_.from + at);
      });
      each_node(columns, [&](int j, int y, int64_t, unsigned address, unsigned readers) {
        store_shared(address, cells[j][y]);
        balance -= ws_seal(ws_bits(cells[j][y])) * readers;
      });
    });
    return balance;
  }

  WS_DEVICE uint64_t store(unsigned side) const {
    uint64_t balance = 0;
    each_field(side, [&](const Column(&columns)[kPatch]) {
      each_node(columns, [&](int, int, int64_t at, unsigned address, unsigned readers) {
        const real cell = ws_canonical(load_shared<real>(address));
        *reinterpret_cast<real *>(launch_.to + at) = cell;
        balance += ws_seal(ws_bits(cell)) * readers;
      });
    });
    return balance;
  }

 private:
  // One column of a patch, in one field. Four lanes share a patch, so that accesses are coalesced.
  struct Column {
    int64_t top;  // the offset in the state of the first row's cell, which may not exist
    int row_bytes;
    unsigned address, address_step;
    unsigned readers[kPatch];  // 0 for a cell that is not an own node of the field
  };

  WS_DEVICE Column column_of(int field, const Patch &patch, unsigned slot, bool by_columns) const {
    const ws_field_layout &place = layout_.field[field];
    const ws_index_map &across = *ws_index_map_of(&layout_, field, 0), &down = *ws_index_map_of(&layout_, field, 1);
    const int x = lane_index() % kPatch;
    const unsigned owned = __ldg(&patch.owned) >> x;
    const int left = __ldg(&patch.x), top = __ldg(&patch.y);
    const int i = __ldg(across.fold + WS_MARGIN + left + x) - 1;
    const unsigned first = cell_offset(Unit, by_columns, x, 0);
    Column column = {0, int(place.pitch * sizeof(real)), shared_base() + slot + first,
                     cell_offset(Unit, by_columns, x, 1) - first};
    int first_row = 0;
    WS_UNROLL for (int y = 0; y < kPatch; y++) {
      const int j = __ldg(down.fold + WS_MARGIN + top + y) - 1;
      const bool is_own = (owned >> y * kPatch & 1) && i >= 0 && j >= 0;
      column.readers[y] = is_own ? __ldg(across.readers + i) * __ldg(down.readers + j) : 0;
      if (is_own) first_row = j - y;
    }
    column.top = context.shot * layout_.shot_bytes + place.offset + (first_row * place.pitch + i) * int64_t{sizeof(real)};
    return column;
  }

  template <class Visit>
  WS_DEVICE void each_field(unsigned side, Visit visit) const {
    unsigned pages = 0;  // a byte for each axis: how many of its PML's fields have been met
    const int kind = kind_of_warp();
    WS_ROLLED for (int field = 0; field < WS_EVOLVED_FIELDS; field++) {
      const ws_field_layout &place = layout_.field[field];
      const int axis = place.region[0] == WS_REGION_PML ? 0 : place.region[1] == WS_REGION_PML ? 1 : -1;
      if (place.width == 0 || (axis >= 0 && !(kind >> axis & 1))) continue;
      const unsigned offset = axis >= 0 ? (pages >> 8 * axis & 255) * kPageBytes + side
                                        : side ^ (field == layout_.driven ? kSideBytes : 0);
      WS_ROLLED for (int n = 0; n < kMostSets && has_set(context.tile.sets, n); n++) {
        Column columns[kPatch];
        WS_UNROLL for (int j = 0; j < kPatch; j++) {
          const Patch &patch = patch_of(launch_, n, (j * kLanes + lane_index()) / kPatch);
          columns[j] = column_of(field, patch, offset + __ldg(axis < 0 ? &patch.slot : &patch.memory[axis]), axis == 0);
        }
        visit(columns);
      }
      if (axis >= 0) pages += 1 << 8 * axis;
    }
  }

  template <class Visit>
  static WS_DEVICE void each_node(const Column (&columns)[kPatch], Visit visit) {
    WS_UNROLL for (int j = 0; j < kPatch; j++) {
      const Column &column = columns[j];
      WS_UNROLL for (int y = 0; y < kPatch; y++) {
        if (column.readers[y] == 0) continue;
        visit(j, y, column.top + y * column.row_bytes, column.address + y * column.address_step, column.readers[y]);
      }
    }
  }

  const ws_layout &layout_;
  const ResidentLaunch &launch_;
};

}  // namespace
}  // namespace ws
