#include "sim/core/field_maps.h"

#include <stddef.h>

#include "sim/core/checks.h"
#include "sim/core/planes.h"
#include "sim/core/start.h"

typedef struct {
  const char *name;
  size_t offset;  // in wavesim_maps
  ws_accumulated_map kind;
  bool has_frequencies;
} map_info;

static const map_info all_maps[] = {
    {"maps.peak", offsetof(wavesim_maps, peak), WS_PEAK_MAP, false},
    {"maps.peak_negative", offsetof(wavesim_maps, peak_negative), WS_PEAK_NEGATIVE_MAP, false},
    {"maps.rms", offsetof(wavesim_maps, rms), WS_RMS_MAP, false},
    {"maps.intensity", offsetof(wavesim_maps, intensity), WS_INTENSITY_MAP, false},
    {"maps.heating", offsetof(wavesim_maps, heating), WS_HEATING_MAP, false},
    {"maps.amplitude", offsetof(wavesim_maps, amplitude), WS_AMPLITUDE_MAP, true},
    {"maps.phase", offsetof(wavesim_maps, phase), WS_PHASE_MAP, true},
};

static const wavesim_output *output_of(const wavesim_maps *maps, const map_info *map) {
  return (const wavesim_output *)((const char *)maps + map->offset);
}

static int planes_in_shot(const wavesim_maps *maps, const map_info *map) {
  return map->has_frequencies ? maps->frequency_count : 1;
}

// ---- The request

static const ws_setting the_maps = {.type = WS_SETTING_GROUP, .name = "maps"};

static wavesim_status check_outputs(const ws_runner *runner, const wavesim_maps *maps,
                                    wavesim_error *error) {
  const int64_t nodes = runner->arguments.medium.nx * runner->arguments.medium.ny;
  bool has_any = false;
  for (const map_info *map = all_maps; map < all_maps + WS_COUNT(all_maps); map++) {
    const wavesim_array array = ws_as_array(*output_of(maps, map));
    if (!ws_is_given(array)) continue;
    has_any = true;
    WS_TRY(ws_check_argument(&runner->arrays, map->name, array,
                             nodes * ws_runner_shots(runner) * planes_in_shot(maps, map),
                             "shots.count * nx * ny, for each medium and any frequency", error));
  }
  return has_any ? WAVESIM_OK : WS_REJECT(error, &the_maps, NULL, "none is asked for");
}

static wavesim_status check_frequencies(const wavesim_maps *maps, wavesim_error *error) {
  WS_TRY(ws_check_whole("maps.frequency_count", maps->frequency_count, 0, WS_SPEC_MAX_FREQUENCIES,
                        error));
  if ((maps->frequency_count > 0) != (maps->amplitude.data || maps->phase.data)) {
    return WS_REJECT(error, &the_maps, "frequencies",
                     "the amplitude and the phase need some, and no other map has any");
  }
  if (maps->frequency_count > 0 && !maps->frequencies) {
    return WS_REJECT(error, &the_maps, "frequencies", "is NULL");
  }
  for (int f = 0; f < maps->frequency_count; f++) {
    WS_TRY(ws_check_positive("maps.frequencies", maps->frequencies[f], error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_check_maps(const ws_runner *runner, const wavesim_maps *maps,
                             ws_map_settings *settings, wavesim_error *error) {
  WS_TRY(check_frequencies(maps, error));
  WS_TRY(check_outputs(runner, maps, error));
  if (maps->start) WS_TRY(ws_check_optional("maps.start", *maps->start, error));
  if (maps->peak_start) WS_TRY(ws_check_optional("maps.peak_start", *maps->peak_start, error));
  const double start = maps->start ? *maps->start : -1.0;
  *settings = (ws_map_settings){
      .origin = &the_maps,
      .start = start,
      .peak_start = maps->peak_start ? *maps->peak_start : WS_MAX(start, 0.0),
      .peak = maps->peak.data != NULL,
      .peak_negative = maps->peak_negative.data != NULL,
      .rms = maps->rms.data != NULL,
      .intensity = maps->intensity.data != NULL,
      .heating = maps->heating.data != NULL,
      .frequency_count = maps->frequency_count,
  };
  for (int f = 0; f < maps->frequency_count; f++) settings->frequencies[f] = maps->frequencies[f];
  return WAVESIM_OK;
}

// ---- The run

// Its arrays are [shot][ny][nx] for the batch, on the host.
typedef struct {
  ws_runner *runner;
  ws_state_copy last;
  int64_t nodes;
  double *exact;
  float *rounded;
} map_maker;

// Fills `exact`, and for float32 also `rounded`.
static wavesim_status compute(const map_maker *self, ws_accumulated_map kind, int frequency,
                              wavesim_type type, wavesim_error *error) {
  WS_TRY(ws_model_map(self->runner->call.model, &self->last.state, kind, frequency, self->exact,
                      error));
  if (type == WAVESIM_FLOAT64) return WAVESIM_OK;
  for (int64_t n = 0; n < self->nodes; n++) self->rounded[n] = (float)self->exact[n];
  return WAVESIM_OK;
}

// The first computation goes to the caller, and the second must have the same sum.
static wavesim_status deliver(const map_maker *self, const wavesim_maps *maps, const map_info *map,
                              int frequency, wavesim_error *error) {
  ws_runner *runner = self->runner;
  const ws_model *model = runner->call.model;
  const wavesim_output *output = output_of(maps, map);
  char *values = output->type == WAVESIM_FLOAT64 ? (char *)self->exact : (char *)self->rounded;
  const size_t pitch = (size_t)model->nx * output->type, bytes = (size_t)self->nodes * output->type;
  WS_TRY(compute(self, map->kind, frequency, output->type, error));
  ws_inject_result(ws_solver_injector(runner->solver[WS_FORWARD_RUN]), WS_FAULT_DERIVED,
                   model->steps, values, bytes);
  uint64_t sent = 0;
  for (int shot = 0; shot < runner->call.batch.count; shot++) {
    const ws_plane_source plane = {&runner->host, values + pitch * model->ny * shot, pitch, shot};
    const int64_t first = (int64_t)(runner->call.batch.first + shot) * planes_in_shot(maps, map);
    WS_TRY(ws_deliver_plane(runner, plane, output, first + frequency, &sent, error));
  }
  if (!ws_runner_checks(runner)) return WAVESIM_OK;
  WS_TRY(compute(self, map->kind, frequency, output->type, error));
  return ws_runner_require(runner, ws_word_sum(values, bytes) == sent, "an accumulated map", error);
}

static wavesim_status deliver_all(map_maker *self, const wavesim_maps *maps, wavesim_error *error) {
  ws_runner *runner = self->runner;
  const ws_model *model = runner->call.model;
  self->nodes = (int64_t)runner->call.batch.count * model->nx * model->ny;
  self->exact = malloc((size_t)self->nodes * sizeof *self->exact);
  self->rounded = malloc((size_t)self->nodes * sizeof *self->rounded);
  if (!self->exact || !self->rounded) return WS_OUT_OF_MEMORY(error);
  WS_TRY(ws_solver_copy_state(runner->solver[WS_FORWARD_RUN], &self->last, error));
  for (const map_info *map = all_maps; map < all_maps + WS_COUNT(all_maps); map++) {
    if (!output_of(maps, map)->data) continue;
    for (int f = 0; f < planes_in_shot(maps, map); f++) WS_TRY(deliver(self, maps, map, f, error));
  }
  ws_alarm damage = {.step = model->steps};
  ws_check_state_copy(&model->problem, &self->last, &damage);
  WS_TRY(ws_runner_report(runner, damage, error));
  return ws_runner_require_inputs(runner, error);
}

wavesim_status ws_run_to_maps(ws_runner *runner, const wavesim_maps *maps, wavesim_error *error) {
  static const ws_recording nothing;
  ws_solver *solver = ws_runner_solver(runner, WS_FORWARD_RUN);
  WS_TRY(ws_start_forward(runner, NULL, NULL, error));
  WS_TRY(ws_solver_record(solver, &nothing, runner->call.model->steps, &(ws_recording_seals){0},
                          error));
  map_maker maker = {.runner = runner};
  const wavesim_status status = deliver_all(&maker, maps, error);
  ws_state_release(&maker.last.state);
  free(maker.exact);
  free(maker.rounded);
  if (status == WAVESIM_OK) runner->call.checksum += ws_solver_summary(solver)->checksum;
  return status;
}
