// The state of a run is a table of named fields. Whatever saves, hashes or copies a state walks
// this table, so new physics cannot be left out.
#pragma once

#include "kernels/problem.h"

#ifdef __cplusplus
extern "C" {
#endif

// The physics' evolved fields come first, then the maps of the primary field. A field that a
// problem does not need has no cells.
enum {
  WS_PEAK = WS_EVOLVED_FIELDS,  // the largest magnitude
  WS_SQUARES,                   // the sum of squares
  WS_PHASOR,                    // + 2 frequency: the cosine sum, then the sine sum
  WS_FIELDS = WS_PHASOR + 2 * WS_MAX_FREQUENCIES,
};

typedef struct {
  char name[16];
  ws_precision precision;
  ws_region region[2];
  int width, height;  // of one sheet; both 0 where the field is absent
  int shots;
  // Rows [own_first, own_first + own_rows) are the problem's own, and the others ghosts. In the
  // whole's field they start at row `whole_first`. A slab may lack a field that the whole has.
  int own_first, own_rows;
  int whole_first, whole_width, whole_height;
} ws_field;

// A state in host memory. Each field is dense, [sheet][y][x]; an absent one is NULL. A slab's have
// room for the ghost rows, which an engine ignores when it loads and fills in when it is read.
typedef struct {
  int64_t step;
  void *field[WS_FIELDS];
} ws_state;

ws_field ws_field_of(const ws_problem *problem, int field);
size_t ws_field_bytes(const ws_field *field);  // all sheets

// How many nodes of the axis `cover` holds; the index among them of `node`, or -1; the inverse.
int ws_region_size(const ws_axis *axis, ws_region region);
int ws_region_index(const ws_axis *axis, ws_region region, int node);
int ws_region_node(const ws_axis *axis, ws_region region, int index);

// A state of zeros at step 0.
wavesim_status ws_state_allocate(const ws_problem *problem, ws_state *state, wavesim_error *error);
void ws_state_release(ws_state *state);

// The index by which checksums know the cell at x = 0 of an own row: it counts [shot][y][x] of the
// whole's field.
int64_t ws_field_row_index(const ws_problem *problem, const ws_field *field, int shot, int row);

// The sum over a field's own cells of a mix of field, cell index and bits. A state's checksum is
// the sum over its fields, and those of slabs, and of batches of shots, add up to the whole's.
uint64_t ws_field_checksum(const ws_problem *problem, int field, const void *data);

// The sum of the 32-bit words of an array: the seal on a table or on a block of traces.
uint64_t ws_word_sum(const void *data, size_t bytes);

// Every receiver's sample of `state`, as [sheet][receiver]; in a slab this reads p on ghost rows.
// Windows give all samples but that of step 0.
void ws_state_sample(const ws_problem *problem, const ws_state *state, void *samples);

#ifdef __cplusplus
}
#endif
