// A verified state on the host, with the checksums that it must still match after it has been used.
// Any thread may use it.
#pragma once

#include "sim/solver/sentinels.h"

typedef struct {
  ws_state state;  // this rank's part; release it with ws_state_release
  uint64_t field_checksum[WS_FIELDS];
  uint64_t checksum;  // of the whole grid's state
  bool is_sealed;     // the seal is in force
  ws_sentinel_notes notes;
} ws_state_copy;

// The sum of the checksums of the fields, over this rank's own rows.
uint64_t ws_state_checksum(const ws_problem *problem, const ws_state *state);
uint64_t ws_checksum_of_zeros(const ws_problem *problem);

// Each raises `damage` on this rank if the data has changed. A NULL field passes.
void ws_check_field(const ws_problem *problem, int field, const void *data, uint64_t checksum,
                    ws_alarm *damage);
void ws_check_state_copy(const ws_problem *problem, const ws_state_copy *copy, ws_alarm *damage);
