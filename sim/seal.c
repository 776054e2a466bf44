// The seal: checksums of stored data against those it had when it was made. A changed bit stays
// changed, so a buffer that matches after it has been used was also sound while it was used.
#include <string.h>
#include <xxhash.h>

#include "sim/run.h"

void ws_seal_tallies(const ws_check_pair pair[WS_PAIRS], ws_pair_kind first, ws_pair_kind last,
                     ws_alarm *alarm) {
  static const char *const what[WS_PAIRS] = {
      [WS_PAIR_STATE] = "the state changed between two passes",
      [WS_PAIR_HALO] = "a halo changed on its way from a neighbouring rank",
      [WS_PAIR_BASE] = "the rollback copy changed",
      [WS_PAIR_CONSTANTS] = "the medium or another constant table changed",
      [WS_PAIR_TABLES] = "the table of forces or of samples changed",
      [WS_PAIR_TRACES] = "the traces changed on their way to the host",
  };
  for (ws_pair_kind kind = first; kind <= last; kind++) {
    if (pair[kind].found != pair[kind].expected) WS_RAISE(alarm, WAVESIM_SEAL, "%s", what[kind]);
  }
}

wavesim_status ws_seal_audit(ws_run *run, ws_alarm *alarm, wavesim_error *error) {
  for (int i = 0; i < run->rig.engines && ws_in_force(run, WAVESIM_SEAL); i++) {
    ws_check_pair pair[WS_PAIRS] = {0};
    WS_TRY(ws_on_device(run, ws_engine_audit(run->rig.engine[i], pair, error)));
    ws_seal_tallies(pair, WS_PAIR_BASE, WS_PAIR_CONSTANTS, alarm);
  }
  return WAVESIM_OK;
}

void ws_seal_field(const ws_run *run, const ws_state_stats *survey, int field, const void *data,
                   ws_alarm *alarm) {
  const ws_problem *problem = &run->rig.setup.model.problem;
  if (!data || !ws_in_force(run, WAVESIM_SEAL)) return;
  if (ws_field_checksum(problem, field, data) == survey->field_checksum[field]) return;
  WS_RAISE(alarm, WAVESIM_SEAL, "the field %s changed on its way to the disk",
           ws_field_of(problem, field).name);
}

uint64_t ws_inputs_hash(const ws_config *config, const ws_inputs *inputs) {
  uint64_t hash = XXH3_64bits(config->text, strlen(config->text));
  for (int i = 0; i < inputs->count; i++) {
    const ws_array *array = &inputs->list[i].array;
    hash = XXH3_64bits_withSeed(array->data, ws_array_bytes(array), hash);
  }
  return hash;
}

void ws_seal_host(const ws_run *run, const ws_copy *copy, ws_alarm *alarm) {
  const ws_rig *rig = &run->rig;
  if (!ws_in_force(run, WAVESIM_SEAL)) return;
  for (int field = 0; copy && field < WS_FIELDS; field++) {
    ws_seal_field(run, &copy->survey, field, copy->state.field[field], alarm);
  }
  if (ws_problem_hash(&rig->setup.model.problem) != rig->problem_hash) {
    WS_RAISE(alarm, WAVESIM_SEAL, "the host's copy of the medium or of another table changed");
  }
  if (ws_inputs_hash(rig->config, &rig->setup.inputs) != rig->inputs_hash) {
    WS_RAISE(alarm, WAVESIM_SEAL, "the host's copy of the config or of an input file changed");
  }
}
