// The state of a run is a table of named fields. Whatever saves, hashes or copies a state walks
// this table, so no field can be left out.
#pragma once

#include "kernels/problem.h"

#ifdef __cplusplus
extern "C" {
#endif

// The physics' evolved fields come first, then the maps of the primary field. A field that a
// problem does not need has no cells. Stored checksums depend on these numbers, so add at the end.
enum {
  WS_PEAK = WS_EVOLVED_FIELDS,  // the largest magnitude
  WS_SQUARES,                   // the sum of squares
  WS_PHASOR,                    // + 2 frequency: the cosine sum, then the sine sum
  WS_PEAK_NEGATIVE = WS_PHASOR + 2 * WS_MAX_FREQUENCIES,  // the largest magnitude below zero
  WS_LAG,  // + 2 mechanism: the two members of a ws_lag, in kernels/engine/maps.h
  WS_FIELDS = WS_LAG + 2 * WS_MECHANISMS,
};

typedef struct {
  char name[16];
  ws_precision precision;
  ws_region region[2];
  int width, height;  // of one shot; both 0 where the field is absent
  int shots;
  // Rows [own_first, own_first + own_rows) are the problem's own, and the others are ghosts. In the
  // field of the whole grid they start at row `whole_first`. A slab may lack a field that the whole
  // grid has.
  int own_first, own_rows;
  int whole_first, whole_width, whole_height;
} ws_field;

typedef struct {
  double rate, level;
} ws_room_sum;

// The sums that the closed rooms should have at `step`, which is not after that of their state. See
// sim/model/room_sums.h. An engine ignores them.
typedef struct {
  bool are_known;
  int64_t step, count;
  ws_room_sum *row;  // [shot][room]; with no rows, all are zero
  uint64_t seal;
} ws_room_sums;

// Each field is dense, [shot][y][x], and an absent one is NULL. The fields are in host memory,
// except that ws_engine_load also takes the device's. A slab's fields have room for the ghost rows,
// which an engine ignores when it loads and fills in when it is read.
typedef struct {
  int64_t step;
  void *field[WS_FIELDS];
  ws_room_sums sums;
} ws_state;

ws_field ws_field_of(const ws_problem *problem, int field);
size_t ws_field_bytes(const ws_field *field);  // of all shots
size_t ws_primary_bytes(const ws_problem *problem);
size_t ws_trace_bytes(const ws_problem *problem, int64_t samples);  // of all receivers

// How many nodes of the axis `region` holds; the index among them of `node`, or -1; and the
// inverse.
int ws_region_size(const ws_axis *axis, ws_region region);
int ws_region_index(const ws_axis *axis, ws_region region, int node);
int ws_region_node(const ws_axis *axis, ws_region region, int index);

// A state of zeros at step 0.
wavesim_status ws_state_allocate(const ws_problem *problem, ws_state *state, wavesim_error *error);
void ws_state_release(ws_state *state);

// The index in checksums of the cell at x = 0 of an own row. It counts [shot][y][x] of the whole
// grid's field.
int64_t ws_field_row_index(const ws_problem *problem, const ws_field *field, int shot, int row);

// The sum of ws_cell_checksum over a field's own cells. A state's checksum is the sum over its
// fields. The checksums of slabs, or of batches of shots, add up to that of the whole run.
uint64_t ws_field_checksum(const ws_problem *problem, int field, const void *data);

// The sum of the 32-bit words of an array: the seal on a table or on a block of traces.
uint64_t ws_word_sum(const void *data, size_t bytes);

// Every receiver's sample of `state`, as [shot][receiver]. In a slab this reads ghost rows. Windows
// give all samples but that of step 0. Returns their seal, from a separate computation.
uint64_t ws_state_sample(const ws_problem *problem, const ws_state *state, void *samples);

#ifdef __cplusplus
}
#endif
