// Warnings about runs that are valid but probably not what the user wants.
#include "sim/model/prepared.h"
#include "sim/model/stages.h"

static void advise_on_sampling(ws_builder *builder) {
  const ws_model *model = builder->model;
  const double highest = model->highest_frequency, every = (double)model->trace_every;
  if (model->receivers == 0 || highest == 0.0 || every == 1.0 || ws_corrects_traces(model)) return;
  const bool would_correct = model->corrects_time && model->refocusing_step == 0;
  const double cycles = would_correct ? WS_CORRECTABLE_CYCLES : 0.5 * (1.0 + 1e-9);
  const double most = WS_MAX(1.0, floor(cycles / (highest * model->dt)));
  if (!would_correct && every <= most) return;
  const double interval = every * model->dt;
  wavesim_error cause;
  ws_explain(&cause, "%s the traces: they can hold %g Hz and the waves reach %g Hz%s",
             interval * highest > 0.5 ? "aliases" : "nearly aliases", 0.5 / interval, highest,
             would_correct ? ", so they will not be corrected for time dispersion" : "");
  const ws_spec *spec = builder->spec;
  if (spec->traces.interval == 0.0) {
    WS_WARN(builder, spec->traces.origin, "trace_every", "%.0f %s; use %.0f or less", every,
            cause.message, most);
    return;
  }
  // A sampled wavelet with a jump fills the whole band, however short its interval.
  WS_WARN(builder, spec->traces.origin, "trace_interval", "%g s %s; use less than %.3g s%s",
          interval, cause.message, cycles / highest,
          spec->from_arrays ? ", and wavelets that start and end smoothly" : "");
}

static void advise_on_zero_output(ws_builder *builder) {
  const ws_spec *spec = builder->spec;
  const ws_model *model = builder->model;
  const int64_t first = model->problem.maps.first_step;
  const bool starts_late = spec->maps.start > 0.0 && first > model->steps;
  if (starts_late ||
      (ws_maps_peaks(spec) && first - model->problem.maps.peak_lead > model->steps)) {
    WS_WARN(builder, spec->maps.origin, starts_late ? "start" : "peak_start",
            "is after the run's end at %g s, so the maps will be zero",
            (double)model->steps * model->dt);
  }
  if (model->sources == 0 && !model->has_initial_field) {
    WS_WARN(builder, spec->initial.origin, NULL,
            "there is neither a source nor an initial pressure, so the field will stay zero");
  }
}

static void advise_on_delays(ws_builder *builder) {
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    const ws_spec_shot shot = ws_spec_shot_at(builder->spec, geometry);
    for (int64_t s = 0; s < shot.source_count; s++) {
      const ws_spec_source *source = &shot.sources[s];
      const bool is_bell =
          source->wavelet == WS_SIGNAL_RICKER || source->wavelet == WS_SIGNAL_GAUSSIAN;
      if (!is_bell || source->delay * source->frequency >= 0.8) continue;
      WS_WARN(builder, ws_wavelet_origin(source), "delay",
              "is the time of the wavelet's peak, so time 0 cuts off its start, and no grid can "
              "carry that jump; use at least %.3g s",
              1.0 / source->frequency);
      return;
    }
  }
}

// Delays are often tabulated in microseconds or in samples.
static void advise_on_element_delays(ws_builder *builder) {
  const double end = (double)builder->model->steps * builder->model->dt;
  for (int geometry = 0; geometry < ws_geometry_count(builder->spec); geometry++) {
    const ws_spec_shot shot = ws_spec_shot_at(builder->spec, geometry);
    for (int64_t s = 0; s < shot.source_count; s++) {
      const ws_spec_list delays = ws_list_values(builder->spec, shot.sources[s].delays);
      for (int64_t e = 0; e < delays.count; e++) {
        if (delays.at[e] < end) continue;
        WS_WARN(builder, shot.sources[s].origin, "delays",
                "are in seconds, so point %lld fires after %g s, and the run ends at %g s",
                (long long)e, delays.at[e], end);
        return;
      }
    }
  }
}

// Other outputs may be wanted for a longer or a shorter time, but a near miss is a mistake.
static void advise_on_refocusing(ws_builder *builder) {
  const ws_model *model = builder->model;
  const ws_spec *spec = builder->spec;
  const int64_t step = model->refocusing_step;
  const bool has_other = model->receivers > 0 || spec->maps.origin || model->takes_snapshots;
  if (step == 0 || step == model->steps || (has_other && 50 * llabs(model->steps - step) > step))
    return;
  WS_WARN(builder, spec->time.origin, NULL,
          "the run ends at step %lld, but the reversed waves refocus at step %lld, at %g s; leave "
          "out steps and duration to end there",
          (long long)model->steps, (long long)step, (double)step * model->dt);
}

static void advise_on_shots(ws_builder *builder) {
  const ws_spec *spec = builder->spec;
  if (spec->shots.count < 2 || spec->shots.list) return;
  const ws_point source = spec->shots.source_step, receiver = spec->shots.receiver_step;
  if (spec->source_count > 0 && (source.x != 0.0 || source.y != 0.0)) return;
  if (spec->receiver_count > 0 && (receiver.x != 0.0 || receiver.y != 0.0)) return;
  WS_WARN(builder, spec->shots.origin, NULL,
          "nothing moves, so all shots are the same; give source_step or receiver_step");
}

wavesim_status ws_advise(ws_builder *builder, wavesim_error *error) {
  (void)error;
  advise_on_sampling(builder);
  advise_on_delays(builder);
  advise_on_element_delays(builder);
  advise_on_refocusing(builder);
  advise_on_shots(builder);
  advise_on_zero_output(builder);
  return WAVESIM_OK;
}
