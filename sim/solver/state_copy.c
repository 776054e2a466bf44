#include "sim/solver/state_copy.h"

#include "kernels/bits.h"
#include "sim/model/room_sums.h"

uint64_t ws_state_checksum(const ws_problem *problem, const ws_state *state) {
  uint64_t sum = 0;
  for (int field = 0; field < WS_FIELDS; field++) {
    if (state->field[field]) sum += ws_field_checksum(problem, field, state->field[field]);
  }
  return sum;
}

uint64_t ws_checksum_of_zeros(const ws_problem *problem) {
  uint64_t sum = 0;
  for (int index = 0; index < WS_FIELDS; index++) {
    const ws_field field = ws_field_of(problem, index);
    for (int row = 0; row < field.shots * field.own_rows; row++) {
      const int64_t first = ws_field_row_index(problem, &field, row / field.own_rows,
                                               field.own_first + row % field.own_rows);
      for (int x = 0; x < field.width; x++) sum += ws_cell_checksum(index, first + x, 0);
    }
  }
  return sum;
}

void ws_check_field(const ws_problem *problem, int field, const void *data, uint64_t checksum,
                    ws_alarm *damage) {
  if (!data || ws_field_checksum(problem, field, data) == checksum) return;
  WS_RAISE(damage, WAVESIM_SEAL, "the field %s changed while it was being written",
           ws_field_of(problem, field).name);
}

void ws_check_state_copy(const ws_problem *problem, const ws_state_copy *copy, ws_alarm *damage) {
  for (int field = 0; copy->is_sealed && field < WS_FIELDS; field++) {
    ws_check_field(problem, field, copy->state.field[field], copy->field_checksum[field], damage);
  }
  const ws_room_sums *sums = &copy->state.sums;
  if (copy->is_sealed && sums->are_known && ws_room_sums_hash(sums) != sums->seal) {
    WS_RAISE(damage, WAVESIM_SEAL, "the closed rooms' sums changed while they were being written");
  }
}
