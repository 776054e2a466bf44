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
  WS_DEVICE OwnNodes(const ws_layout &layout, const ResidentLaunch &launch)
      : layout_(layout), launch_(launch) {}

  // Each returns this thread's change to the balance. Loads fill side 0.
  WS_DEVICE uint64_t load() const {
    uint64_t balance = 0;
    const char *state = context.first_step == launch_.first_step ? launch_.from : launch_.to;
    each_field(0, [&](const Field &field) {
      real cells[kPatch][kPatch];
      each_cell(field, [&](int j, int y, bool exists, int index, unsigned, unsigned) {
        cells[j][y] =
            exists ? __ldcg(reinterpret_cast<const real *>(state + field.offset) + index) : 0;
      });
      each_cell(field, [&](int j, int y, bool, int, unsigned address, unsigned readers) {
        store_shared(address, cells[j][y]);
        balance -= ws_seal(ws_bits(cells[j][y])) * readers;
      });
    });
    return balance;
  }

  WS_DEVICE uint64_t store(unsigned side) const {
    uint64_t balance = 0;
    each_field(side, [&](const Field &field) {
      each_cell(field, [&](int, int, bool exists, int index, unsigned address, unsigned readers) {
        const real cell = ws_canonical(load_shared<real>(address));
        if (exists) reinterpret_cast<real *>(launch_.to + field.offset)[index] = cell;
        balance += ws_seal(ws_bits(cell)) * (exists ? readers : 0);
      });
    });
    return balance;
  }

  // A lane moves one column each of four patches of a set, so that accesses are coalesced.
  struct Column {
    int x, y;
    unsigned owned;    // bit kPatch * y is that of row y
    unsigned slot[3];  // [1 + axis]: of the primary field, and of each PML
    unsigned column_readers, row_readers[kPatch];
  };

  struct Field {
    const Column (&columns)[kPatch];
    int index;
    int axis;  // whose PML it belongs to, or -1
    int64_t offset;
    int pitch;
    unsigned slot_offset;
  };

  template <class Visit>
  WS_DEVICE void each_set(Visit visit) const {
    WS_ROLLED for (int n = 0; n < kMostSets && has_set(context.tile.sets, n); n++) {
      Column columns[kPatch];
      WS_UNROLL for (int j = 0; j < kPatch; j++) {
        columns[j] = column_of(patch_of(launch_, n, (j * kLanes + lane_index()) / kPatch));
      }
      visit(columns);
    }
  }

  template <class Visit>
  WS_DEVICE void each_field(const Column (&columns)[kPatch], unsigned side, Visit visit) const {
    const int kind = kind_of_warp();
    unsigned pages = 0;  // a byte for each axis: how many of its PML's fields have been met
    WS_ROLLED for (int field = 0; field < WS_EVOLVED_FIELDS; field++) {
      const ws_field_layout &place = layout_.field[field];
      const int axis = place.region[0] == WS_REGION_PML   ? 0
                       : place.region[1] == WS_REGION_PML ? 1
                                                          : -1;
      if (place.width == 0 || (axis >= 0 && !(kind >> axis & 1))) continue;
      const unsigned slot_offset = axis >= 0 ? (pages >> 8 * axis & 255) * kPageBytes + side
                                   : field == layout_.driven ? kSideBytes - side
                                                             : side;
      visit(Field{columns, field, axis, context.shot * layout_.shot_bytes + place.offset,
                  int(place.pitch), shared_base() + slot_offset});
      if (axis >= 0) pages += 1 << 8 * axis;
    }
  }

  // Calls visit(j, y, whether it is an own node of the field, its index there, its address, its
  // readers) for each cell. A PML has no images along its own axis.
  template <class Visit>
  WS_DEVICE void each_cell(const Field &field, Visit visit) const {
    const int x = lane_index() % kPatch;
    const unsigned top = cell_offset(Unit, field.axis == 0, x, 0),
                   down = cell_offset(Unit, field.axis == 0, 0, 1);
    WS_UNROLL for (int j = 0; j < kPatch; j++) {
      const Column &column = field.columns[j];
      const int i = index_of(field, 0, column.x);
      const unsigned slot = field.axis < 0    ? column.slot[0]
                            : field.axis == 0 ? column.slot[1]
                                              : column.slot[2];
      WS_UNROLL for (int y = 0; y < kPatch; y++) {
        const int row = index_of(field, 1, column.y + y);
        const unsigned readers = (field.axis == 0 ? 1 : column.column_readers) *
                                 (field.axis == 1 ? 1 : column.row_readers[y]);
        visit(j, y, (column.owned >> kPatch * y & 1) & (i >= 0) & (row >= 0), row * field.pitch + i,
              field.slot_offset + slot + top + y * down, readers);
      }
    }
  }

 private:
  template <class Visit>
  WS_DEVICE void each_field(unsigned side, Visit visit) const {
    each_set([&](const Column(&columns)[kPatch]) { each_field(columns, side, visit); });
  }

  // Cells that the tile does not own get the readers of any other node.
  WS_DEVICE Column column_of(const Patch &patch) const {
    const auto readers = [&](int a, int position) {
      const ws_tiled_axis &axis = layout_.axis[a];
      return __ldg(axis.index_map[WS_REGION_GRID].readers + min(max(position, 0), axis.size - 1));
    };
    const int x = lane_index() % kPatch;
    Column column = {__ldg(&patch.x) + x,
                     __ldg(&patch.y),
                     __ldg(&patch.owned) >> x,
                     {__ldg(&patch.slot), __ldg(&patch.memory[0]), __ldg(&patch.memory[1])}};
    column.column_readers = readers(0, column.x);
    WS_UNROLL for (int y = 0; y < kPatch; y++) column.row_readers[y] = readers(1, column.y + y);
    return column;
  }

  // A position's index in the field along one axis; negative if it has none.
  WS_DEVICE int index_of(const Field &field, int a, int position) const {
    const int low = launch_.pml[a][0], high = layout_.axis[a].size - launch_.pml[a][1];
    return field.axis != a || position < low ? position
           : position >= high                ? position - high + low
                                             : -1;
  }

  const ws_layout &layout_;
  const ResidentLaunch &launch_;
};

}  // namespace
}  // namespace ws
