// Predicts the errors of a run's outputs, and finds the resolution that would reach a given one. A
// few shots, sources and receivers stand for all, so the work hardly grows with a survey.
#include "sim/model/bands.h"
#include "sim/model/cached.h"
#include "sim/model/dispersion.h"
#include "sim/model/local_error.h"
#include "sim/model/outline.h"
#include "sim/model/prepared.h"
#include "sim/model/spread.h"
#include "sim/model/stages.h"

#define LARGE_ERROR 0.1      // deserves a warning
#define ADVISED_ERROR 0.01   // is what the warning tells how to reach
#define MAIN_SHARE 0.6       // of an error, from which its cause counts as the main one
#define SHORTEST_SHARE 1e-4  // of the automatic dt that is ever advised

enum { SPREAD_SHOTS = 4, MOST_SCENES = SPREAD_SHOTS + 2 };

typedef struct {
  const ws_builder *builder;
  int count;
  ws_scene scene[MOST_SCENES];
  ws_reflections reflections[MOST_SCENES];
  ws_features features;
} predictor;

// ---- Choosing the scenes

// The `index`-th of `picks` that are spread evenly over `count`, ends included.
static int64_t spread(int64_t index, int64_t picks, int64_t count) {
  return picks < 2 ? 0 : index * (count - 1) / (picks - 1);
}

// A long table takes a while to analyse, so an earlier emitter's spectrum of it is used again.
static wavesim_status find_spectrum(const predictor *self, ws_emitter *emitter,
                                    wavesim_error *error) {
  const ws_spec_source *source = emitter->source;
  const ws_wavelet_table *table = ws_table_of(self->builder, source);
  for (int s = 0; table && s <= self->count; s++) {
    for (int e = 0; e < self->scene[s].emitter_count; e++) {
      const ws_emitter *earlier = &self->scene[s].emitter[e];
      if (earlier == emitter || ws_table_of(self->builder, earlier->source) != table ||
          earlier->source->rate != source->rate || earlier->source->kind != source->kind ||
          earlier->source->reverse != source->reverse)
        continue;
      emitter->spectrum = earlier->spectrum;
      ws_delay_spectrum(&emitter->spectrum, source->delay - earlier->source->delay);
      return WAVESIM_OK;
    }
  }
  return ws_cached_spectrum(self->builder, source, &emitter->spectrum, error);
}

// `entries` is how many of the shot's sources it stands for.
static wavesim_status add_source(predictor *self, const ws_spec_source *source, ws_shift shift,
                                 double entries, wavesim_error *error) {
  ws_scene *scene = &self->scene[self->count];
  ws_emitter *emitter = &scene->emitter[scene->emitter_count++];
  const ws_points points = ws_source_points(self->builder->spec, source);
  const ws_point first = ws_point_moved(points, 0, shift);
  const ws_point last = ws_point_moved(points, points.count - 1, shift);
  emitter->source = source;
  emitter->center = points.is_line ? ws_point_on_line(first, last, 1, 3)
                                   : ws_point_moved(points, points.count / 2, shift);
  if (points.is_line && !source->focused) emitter->aperture = ws_distance(first, last);
  for (int a = 0; a < 2; a++) emitter->spans[a] = ws_source_spans(self->builder, source, a);
  // The points of a line add up in amplitude, and scattered ones in power.
  const double count = (double)points.count, power = source->amplitude * source->amplitude;
  emitter->strength = entries * power * (points.is_line ? count * count : count);
  return find_spectrum(self, emitter, error);
}

// The source that reaches the highest frequency, and a few of the others that are not silent.
static wavesim_status add_sources(predictor *self, const ws_spec_shot *shot, wavesim_error *error) {
  int64_t highest = 0, others = -1;
  double top = 0.0;
  for (int64_t s = 0; s < shot->source_count; s++) {
    const double high = ws_source_band(self->builder, &shot->sources[s]).high;
    others += high > 0.0;
    if (high > top) highest = s, top = high;
  }
  if (top == 0.0) return WAVESIM_OK;
  WS_TRY(add_source(self, &shot->sources[highest], shot->source_shift, 1.0, error));
  const int64_t picks = WS_MIN(others, WS_MAX_EMITTERS - 1);
  for (int64_t s = 0, seen = 0, picked = 0; picked < picks; s++) {
    if (s == highest || ws_source_band(self->builder, &shot->sources[s]).high == 0.0) continue;
    if (seen++ != spread(picked, picks, others)) continue;
    picked++;
    const double entries = (double)others / (double)picks;
    WS_TRY(add_source(self, &shot->sources[s], shot->source_shift, entries, error));
  }
  return WAVESIM_OK;
}

// An even spread of the live receivers, and the farthest that the first emitter's waves reach.
static void add_receivers(const ws_builder *builder, const ws_spec_shot *shot, ws_scene *scene) {
  const ws_model *model = builder->model;
  const ws_emitter *emitter = &scene->emitter[0];
  const double time = (double)model->steps * model->dt - emitter->spectrum.time.low;
  const double reach = time * scene->whole.speed;
  const int64_t live = ws_live_receiver_count(builder, shot);
  const int64_t picks = WS_MIN(live, WS_MAX_LISTENERS - 1);
  const bool is_point = emitter->source && emitter->source->points.count == 1;
  const double touching = WS_SNAP * builder->spacing[0];
  ws_point farthest = emitter->center;
  scene->nearest = INFINITY;
  int64_t seen = 0;
  for (ws_spread receiver = ws_spread_of(builder, shot); ws_next_receiver(&receiver);) {
    if (!receiver.is_live) continue;
    const ws_point point = receiver.at;
    const double away = ws_squared_distance(point, emitter->center);
    if (away < reach * reach && away > ws_squared_distance(farthest, emitter->center)) {
      farthest = point;
    }
    if (is_point && away > touching * touching) scene->nearest = WS_MIN(scene->nearest, sqrt(away));
    if (seen++ == spread(scene->listener_count, picks, live)) {
      scene->listener[scene->listener_count++] = point;
    }
  }
  const bool has_farthest = ws_squared_distance(farthest, emitter->center) > 0.0;
  if (picks < live && has_farthest) scene->listener[scene->listener_count++] = farthest;
  scene->direct =
      has_farthest ? ws_medium_between(builder, emitter->center, farthest) : scene->whole;
}

// Keeps the scene that is being made, unless it is silent.
static void finish_scene(predictor *self, const ws_spec_shot *shot, ws_mean_medium whole) {
  ws_scene *scene = &self->scene[self->count];
  if (scene->emitter_count == 0) return;
  scene->whole = whole;
  add_receivers(self->builder, shot, scene);
  self->count++;
}

static int highest_geometry(const ws_builder *builder) {
  int highest = 0;
  for (int g = 1; g < ws_geometry_count(builder->spec); g++) {
    if (builder->fits[g].band.high > builder->fits[highest].band.high) highest = g;
  }
  return highest;
}

// The initial field has a scene of its own, since its strength cannot be compared with a source's.
static wavesim_status choose_scenes(predictor *self, wavesim_error *error) {
  const ws_builder *builder = self->builder;
  const ws_mean_medium whole = ws_whole_medium(builder);
  const int64_t shots = WS_MAX(builder->spec->shots.count, 1), picks = WS_MIN(shots, SPREAD_SHOTS);
  const int highest = highest_geometry(builder);
  for (int64_t p = 0; p < picks + (highest > 0); p++) {
    const ws_spec_shot shot =
        ws_spec_shot_at(builder->spec, p < picks ? spread(p, picks, shots) : highest);
    WS_TRY(add_sources(self, &shot, error));
    finish_scene(self, &shot, whole);
  }
  const ws_initial_field *field = builder->initial;
  if (builder->initial_band.peak == 0.0) return WAVESIM_OK;
  ws_scene *scene = &self->scene[self->count];
  scene->emitter[scene->emitter_count++] =
      (ws_emitter){.spectrum = field->spectrum,
                   .strength = 1.0,
                   .center = {field->center[0], field->center[1]},
                   .spans = {field->spans[0], field->spans[1]}};
  const ws_spec_shot first = ws_spec_shot_at(builder->spec, 0);
  finish_scene(self, &first, whole);
  return WAVESIM_OK;
}

// Free the predictor even after a failure.
static wavesim_status new_predictor(const ws_builder *builder, predictor **made,
                                    wavesim_error *error) {
  predictor *self = *made = calloc(1, sizeof *self);
  if (!self) return WS_OUT_OF_MEMORY(error);
  self->builder = builder;
  WS_TRY(choose_scenes(self, error));
  self->features = ws_find_features(builder, self->scene, self->count);
  for (int s = 0; s < self->count && self->features.peak > 0.0; s++) {
    ws_count_reflections(builder, &self->scene[s], self->features.peak, &self->reflections[s]);
  }
  return WAVESIM_OK;
}

// ---- Errors

static ws_clock clock_of(const ws_model *model, ws_prediction output) {
  if (output == WS_OF_PEAK_MAPS) return WS_CLOCK_SPREAD;
  if (!model->corrects_time) return WS_CLOCK_TRAVEL;
  if (model->refocusing_step > 0 && output != WS_OF_AVERAGED_MAPS) {
    const bool is_image =
        output == WS_OF_FIELD && model->steps == model->refocusing_step && !model->takes_snapshots;
    return is_image ? WS_CLOCK_NONE : WS_CLOCK_TRAVEL;
  }
  const bool is_corrected =
      output == WS_OF_AVERAGED_MAPS || (output == WS_OF_TRACES && ws_corrects_traces(model));
  return is_corrected ? WS_CLOCK_NONE : WS_CLOCK_ABSOLUTE;
}

// The scenes are tasks, for threads that have no model of their own to build.
static double worst_dispersion(const predictor *self, ws_prediction output,
                               ws_resolution resolution) {
  const ws_clock clock = clock_of(self->builder->model, output);
  double errors[MOST_SCENES], worst = 0.0;
#pragma omp taskloop shared(errors)
  for (size_t s = 0; s < (size_t)self->count; s++) {
    const ws_scene *scene = &self->scene[s];
    errors[s] = output == WS_OF_TRACES
                    ? ws_trace_dispersion(self->builder, scene, resolution, clock)
                    : ws_field_dispersion(self->builder, scene, resolution, clock);
  }
  for (int s = 0; s < self->count; s++) worst = WS_MAX(worst, errors[s]);
  return worst;
}

static double error_with(const predictor *self, const ws_features *features, ws_prediction output,
                         ws_resolution resolution) {
  const double spacing = WS_MAX(resolution.dx, resolution.dy);
  const double dispersion = worst_dispersion(self, output, resolution);
  double local = 0.0;
  for (int s = 0; s < self->count; s++) {
    local = WS_MAX(local, ws_local_error(self->builder, features, &self->scene[s],
                                         &self->reflections[s], output == WS_OF_TRACES, spacing));
  }
  const ws_contact_errors contact =
      ws_find_contact_errors(self->builder, features, output == WS_OF_TRACES, spacing);
  // A uniform initial pressure has no scene, but a free obstacle makes waves of it.
  const bool has_output = output != WS_OF_TRACES || self->builder->model->receivers > 0;
  if (dispersion == 0.0 && (self->count > 0 || !has_output)) return 0.0;  // no wave gets there
  return sqrt(dispersion * dispersion + local * local + contact.abrupt * contact.abrupt +
              contact.mirrored * contact.mirrored);
}

static double error_at(const predictor *self, ws_prediction output, ws_resolution resolution) {
  return error_with(self, &self->features, output, resolution);
}

static ws_resolution own_resolution(const ws_builder *builder) {
  return (ws_resolution){builder->spacing[0], builder->spacing[1], builder->model->dt};
}

// The spacings times `scale`, and the automatic dt for those times `share`.
static ws_resolution scaled(const ws_builder *builder, double scale, double share) {
  return (ws_resolution){scale * builder->spacing[0], scale * builder->spacing[1],
                         scale * share * WS_AUTOMATIC_DT_SHARE * builder->model->dt_limit};
}

// The longest steps that reach `target` at the spacings times `scale`.
static ws_resolution shorten_steps(const predictor *self, ws_prediction output, double scale,
                                   double target) {
  const ws_builder *builder = self->builder;
  ws_interval share = {SHORTEST_SHARE, 1.0};
  if (error_at(self, output, scaled(builder, scale, 1.0)) <= target) share.low = 1.0;
  while (share.high > 1.01 * share.low) {
    const double middle = sqrt(share.low * share.high);
    const double error = error_at(self, output, scaled(builder, scale, middle));
    *(error <= target ? &share.low : &share.high) = middle;
  }
  return scaled(builder, scale, share.low);
}

// The spacing is chosen first. If the steps add an error, it gets only a part of the target.
static ws_resolution resolution_for(const predictor *self, ws_prediction output, double target) {
  const ws_builder *builder = self->builder;
  const bool steps_add = clock_of(builder->model, output) != WS_CLOCK_NONE;
  ws_interval scale = {1e-4, 4.0};
  while (scale.high > 1.01 * scale.low) {
    const double middle = sqrt(scale.low * scale.high);
    const double error = error_at(self, output, scaled(builder, middle, SHORTEST_SHARE));
    *(error <= (steps_add ? 0.7 : 1.0) * target ? &scale.low : &scale.high) = middle;
  }
  return shorten_steps(self, output, scale.low, target);
}

wavesim_status ws_model_resolution_for(const ws_model *model, double target,
                                       ws_resolution needed[WS_PREDICTIONS], wavesim_error *error) {
  predictor *self;
  const wavesim_status status = new_predictor(model->builder, &self, error);
  for (ws_prediction output = 0; output < WS_PREDICTIONS && status == WAVESIM_OK; output++) {
    const bool errs = ws_model_predicted(model, output).error > 0.0;
    needed[output] = errs ? resolution_for(self, output, target) : (ws_resolution){0};
  }
  free(self);
  return status;
}

// ---- Warnings. A finer grid is poor advice against an error that falls only slowly with the
// spacing.

static bool blames_initial(ws_builder *builder, const predictor *self, ws_prediction output,
                           const char *name, double error) {
  const double spacing = WS_MAX(builder->spacing[0], builder->spacing[1]);
  const ws_contact_errors contact =
      ws_find_contact_errors(builder, &self->features, output == WS_OF_TRACES, spacing);
  if (contact.abrupt < MAIN_SHARE * error) return false;
  WS_WARN(builder, builder->spec->initial.origin, NULL,
          "the pressure ends abruptly at an obstacle or an absorbing side, which will make the %s "
          "wrong by about %.0f%%; set smoothing = \"on\"",
          name, 100.0 * error);
  return true;
}

static bool blames_mask(ws_builder *builder, const predictor *self, ws_prediction output,
                        const char *name, double error) {
  ws_features smooth = self->features;
  if (smooth.steps == 0.0) return false;
  smooth.steps = 0.0;
  const double if_drawn = error_with(self, &smooth, output, own_resolution(builder));
  if (if_drawn > MAIN_SHARE * error) return false;
  wavesim_error decay = {""};
  if (output == WS_OF_TRACES && builder->model->decay_error > 0.0) {
    ws_explain(&decay, ", and their decay by up to %.0f%%", 100.0 * builder->model->decay_error);
  }
  WS_WARN(builder, smooth.rigid_mask->origin, NULL,
          "the steps in its slanted walls will make the %s wrong by about %.0f%%%s; polygons or "
          "circles in their place would reach %.2g%%",
          name, 100.0 * error, decay.message, 100.0 * if_drawn);
  return true;
}

// It blames the time steps if shorter ones alone would make the error small.
static void warn(ws_builder *builder, const predictor *self, ws_prediction output, const char *name,
                 double error) {
  // A config that gives dt loses the correction, unless it also asks for that.
  const bool from_arrays = builder->spec->from_arrays;
  const char *correction =
      builder->model->corrects_time && !from_arrays ? ", with time_correction = \"on\"" : "";
  const double in_space = error_at(self, output, scaled(builder, 1.0, SHORTEST_SHARE));
  if (in_space < 0.5 * LARGE_ERROR) {
    const double target = WS_MAX(ADVISED_ERROR, 1.5 * in_space);
    WS_WARN(builder, builder->spec->time.origin, "dt",
            "the time steps will make the %s wrong by about %.0f%%; a dt of %.3g s would reach "
            "%.2g%%%s",
            name, 100.0 * error, shorten_steps(self, output, 1.0, target).dt, 100.0 * target,
            correction);
    return;
  }
  if (blames_initial(builder, self, output, name, error) ||
      blames_mask(builder, self, output, name, error))
    return;
  const ws_resolution needed = resolution_for(self, output, ADVISED_ERROR);
  wavesim_error steps = {""};
  if (!from_arrays || clock_of(builder->model, output) != WS_CLOCK_NONE) {
    ws_explain(&steps, " with a dt of %.3g s", needed.dt);
  }
  const ws_model *model = builder->model;
  const bool is_raw = model->has_initial_field && model->smoothing.x + model->smoothing.y == 0.0;
  WS_WARN(builder, builder->spec->grid.origin, "dx",
          "the grid will make the %s wrong by about %.0f%%; a spacing of %.3g m%s would reach "
          "%g%%%s%s",
          name, 100.0 * error, needed.dx, steps.message, 100.0 * ADVISED_ERROR, correction,
          is_raw ? ". If the initial pressure has sharp edges, set its smoothing to \"on\"" : "");
}

ws_predicted ws_model_predicted(const ws_model *model, ws_prediction output) {
  const ws_spec *spec = model->builder->spec;
  const bool has_other = model->receivers > 0 || ws_maps_peaks(spec) || ws_averages(spec);
  const char *field = model->takes_snapshots ? "snapshots" : has_other ? NULL : "final field";
  const ws_predicted all[] = {
      [WS_OF_TRACES] = {model->receivers > 0 ? "traces" : NULL, model->trace_error},
      [WS_OF_FIELD] = {field, model->snapshot_error},
      [WS_OF_PEAK_MAPS] = {ws_maps_peaks(spec) ? "peak maps" : NULL, model->peak_error},
      [WS_OF_AVERAGED_MAPS] = {ws_averages(spec) ? "maps" : NULL, model->map_error}};
  return all[output];
}

static void predict_for_mask(ws_builder *builder, const predictor *self) {
  ws_model *model = builder->model;
  if (ws_sketched_outline(builder).faces == 0) return;
  ws_features features = self->features;
  features.counts_pixels = true;
  const bool has_traces = model->receivers > 0;
  model->mask_error =
      error_with(self, &features, has_traces ? WS_OF_TRACES : WS_OF_FIELD, own_resolution(builder));
  if (has_traces && model->mask_error > 0.0 && builder->has_absorbing_obstacles) {
    model->decay_error = ws_decay_error(builder, &features);
  }
}

// Warns of the first output that was asked for and has a large error.
static void predict(ws_builder *builder, const predictor *self) {
  ws_model *model = builder->model;
  const ws_resolution own = own_resolution(builder);
  model->trace_error = error_at(self, WS_OF_TRACES, own);
  model->snapshot_error = error_at(self, WS_OF_FIELD, own);
  if (ws_maps_peaks(builder->spec)) model->peak_error = error_at(self, WS_OF_PEAK_MAPS, own);
  if (ws_averages(builder->spec)) model->map_error = error_at(self, WS_OF_AVERAGED_MAPS, own);
  predict_for_mask(builder, self);
  for (ws_prediction output = 0; output < WS_PREDICTIONS; output++) {
    const ws_predicted predicted = ws_model_predicted(model, output);
    if (!predicted.name || predicted.error < LARGE_ERROR) continue;
    warn(builder, self, output, predicted.name, predicted.error);
    return;
  }
}

wavesim_status ws_predict_errors(ws_builder *builder, wavesim_error *error) {
  predictor *self;
  const wavesim_status status = new_predictor(builder, &self, error);
  if (status == WAVESIM_OK) predict(builder, self);
  free(self);
  return status;
}

wavesim_status ws_model_predict_traces(ws_model *survey, wavesim_error *error) {
  ws_builder *builder = survey->builder;
  if (!builder->sketch) {
    WS_TRY(ws_sketch_medium(builder, error));
    WS_TRY(ws_trace_reverberation(builder, error));
  }
  predictor *self;
  const wavesim_status status = new_predictor(builder, &self, error);
  if (status == WAVESIM_OK)
    survey->trace_error = error_at(self, WS_OF_TRACES, own_resolution(builder));
  free(self);
  return status;
}

wavesim_status ws_model_warn_of_traces(ws_model *survey, wavesim_error *error) {
  if (survey->trace_error < LARGE_ERROR) return WAVESIM_OK;
  predictor *self;
  const wavesim_status status = new_predictor(survey->builder, &self, error);
  if (status == WAVESIM_OK)
    warn(survey->builder, self, WS_OF_TRACES, "traces", survey->trace_error);
  free(self);
  return status;
}

// Warns of the first of these outputs that was asked for and has a large error.
static wavesim_status warn_of_first(ws_model *survey, ws_prediction first, ws_prediction last,
                                    wavesim_error *error) {
  predictor *self;
  const wavesim_status status = new_predictor(survey->builder, &self, error);
  for (ws_prediction output = first; status == WAVESIM_OK && output <= last; output++) {
    const char *name =
        output == WS_OF_FIELD ? "final field" : ws_model_predicted(survey, output).name;
    const double predicted = name ? error_at(self, output, own_resolution(survey->builder)) : 0.0;
    if (predicted < LARGE_ERROR) continue;
    warn(survey->builder, self, output, name, predicted);
    break;
  }
  free(self);
  return status;
}

wavesim_status ws_model_warn_of_field(ws_model *survey, wavesim_error *error) {
  return warn_of_first(survey, WS_OF_FIELD, WS_OF_FIELD, error);
}

wavesim_status ws_model_warn_of_maps(ws_model *survey, wavesim_error *error) {
  return warn_of_first(survey, WS_OF_PEAK_MAPS, WS_OF_AVERAGED_MAPS, error);
}
