#include "sim/core/record.h"

wavesim_status ws_reserve_record(ws_runner *runner, const ws_problem *problem, int64_t from_step,
                                 int64_t to_step, ws_raw_record *record, wavesim_error *error) {
  const int64_t every = problem->receivers.every;
  const int64_t first = ws_divide_down(from_step, every) + 1;
  const int64_t end = ws_divide_down(to_step, every) + 1;
  const size_t sample_bytes = ws_trace_bytes(problem, 1);
  const size_t early = (size_t)WS_MAX(-first, 0) * sample_bytes;
  const size_t gap = (size_t)ws_round_up((int64_t)early, WS_ARRAY_ALIGNMENT) - early;
  WS_TRY(
      ws_device_reserve(&runner->device, &runner->raw, gap + (end - first) * sample_bytes, error));
  *record = (ws_raw_record){runner->raw.memory + gap, {first, end}, sample_bytes};
  return WAVESIM_OK;
}

ws_recording ws_recording_into(const ws_raw_record *record) {
  return (ws_recording){.traces = record->memory, .first_sample = record->samples.first};
}
