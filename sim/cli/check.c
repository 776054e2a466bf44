// wavesim check: validates a config as `run` would, and prints what the run needs.
#include <inttypes.h>
#include <stdio.h>

#include "io/read/read.h"
#include "sim/cli/command.h"
#include "sim/cli/print.h"
#include "sim/cli/settings.h"
#include "sim/model/prepared.h"
#include "sim/setup/setup.h"

static int64_t trace_samples(const ws_result_description *result) {
  return result->steps / result->trace_every + 1;
}

// The data alone; HDF5 adds a little.
static double result_bytes(const ws_result_description *result) {
  const double cells = (double)result->nx * result->ny;
  const int64_t samples =
      trace_samples(result) * (1 + result->corrects_traces) * (result->velocity ? 3 : 1);
  const int64_t frames = result->snapshot_every ? result->steps / result->snapshot_every + 1 : 0;
  const double frame = (double)result->snapshot_region.width * result->snapshot_region.height;
  const double numbers = (double)samples * (double)result->receivers.count + (double)frames * frame;
  const int maps = result->peak + result->peak_negative + result->rms + result->intensity +
                   result->heating + 2 * result->frequency_count;
  const double shot = (numbers + cells) * result->number_size + cells * maps * sizeof(double);
  return WS_MAX(result->shots, 1) * shot;
}

// The checkpoints that are kept, plus the one being written. For a survey this counts those of one
// shot in progress, plus the checkpoint that holds the inputs.
static double checkpoint_bytes(const ws_config *config, const ws_model *model) {
  const int64_t every = config->checkpoint.keep_every_steps;
  const int64_t files = config->checkpoint.keep + 1 + (every ? model->steps / every : 0);
  const double survey = config->spec.shots.count > 0 ? model->input_bytes : 0.0;
  return (double)files * (model->state_bytes + model->input_bytes) + survey;
}

static void print_needs(const ws_setup *setup) {
  const ws_config *config = setup->config;
  const ws_model *model = &setup->model;
  const ws_result_description *result = &setup->description;
  const bool survey = result->shots > 0;
  const char *each = survey ? " a shot" : "";
  if (survey) printf("shots       %d\n", result->shots);
  printf("sources     %s%" PRId64 "%s\n", model->spec->shots.list ? "up to " : "",
         result->sources.count, each);
  printf("receivers   %s%" PRId64 "%s\n", model->spec->shots.list ? "up to " : "",
         result->receivers.count, each);
  printf("memory      %s on the host, and %s on the GPU or on the host\n",
         ws_bytes_text(model->host_bytes).text, ws_bytes_text(model->engine_bytes).text);
  if (survey) {
    printf("            %s and %s more for each further shot in a batch\n",
           ws_bytes_text(model->shot_host_bytes).text, ws_bytes_text(model->shot_bytes).text);
  }
  printf("disk        %s for the result, and up to %s for checkpoints%s\n",
         ws_bytes_text(result_bytes(result)).text,
         ws_bytes_text(checkpoint_bytes(config, model)).text,
         survey ? " of each shot in progress" : "");
}

#define TARGET_ERROR 0.01

// The resolutions that would reach the target.
typedef struct {
  ws_resolution of[WS_PREDICTIONS];
} advice;

static void print_errors(const ws_model *model, const advice *all) {
  const char *label = "error";
  for (ws_prediction output = 0; output < WS_PREDICTIONS; output++) {
    const ws_predicted predicted = ws_model_predicted(model, output);
    const ws_resolution needed = all->of[output];
    if (!predicted.name || needed.dx == 0.0) continue;
    const char *article = output == WS_OF_FIELD && !model->takes_snapshots ? "the " : "";
    printf("%-11s about %s in %s%s; %g%% needs dx = %.3g m", label,
           ws_percent_text(predicted.error).text, article, predicted.name, 100.0 * TARGET_ERROR,
           needed.dx);
    if (needed.dy != needed.dx) printf(", dy = %.3g m", needed.dy);
    printf(" and dt = %.3g s\n", needed.dt);
    label = "";
  }
  if (model->mask_error == 0.0) return;
  printf(
      "mask        that is for walls just where its pixels put them. A real wall may lie half a "
      "pixel away,\n"
      "            which changes the %s by up to %s",
      model->receivers > 0 ? "samples of traces" : "field",
      ws_percent_text(model->mask_error).text);
  if (model->decay_error > 0.0)
    printf(", and their decay by up to %s", ws_percent_text(model->decay_error).text);
  putchar('\n');
}

static const char *correction_of(const ws_model *model) {
  if (!model->corrects_time) return "off: the time steps are plain leapfrog";
  if (model->refocusing_step > 0) return "on, for the field at the step where the waves refocus";
  if (model->receivers == 0 || ws_corrects_traces(model))
    return "on; to keep it with a given dt, set scheme.time_correction = \"on\"";
  return "on, but not for the traces, which are sampled too sparsely";
}

static bool is_smoothed(const ws_model *model) {
  return model->smoothing.x > 0.0 || model->smoothing.y > 0.0;
}

// With all the digits that are needed to give them back.
static void print_defaults(const ws_model *model) {
  printf("correction  %s\n", correction_of(model));
  if (model->q_frequency > 0.0) {
    printf("loss        fitted within %.2g%% over the band\n", 100.0 * model->loss_misfit);
    printf("            q_band = [%.17g, %.17g]; q_frequency = %.17g;\n", model->q_band[0],
           model->q_band[1], model->q_frequency);
  }
  if (is_smoothed(model)) {
    printf("initial     smoothing = [%.17g, %.17g]; give that to keep it on a finer grid\n",
           model->smoothing.x, model->smoothing.y);
  }
  if (ws_averages(model->spec)) printf("maps        start = %.17g;\n", model->maps_start);
}

static void print_report(const ws_setup *setup, const advice *needed) {
  const ws_model *model = &setup->model;
  const ws_result_description *result = &setup->description;
  printf("grid        %d x %d = %" PRId64 " cells, %g m by %g m each; order %d, float%d\n",
         result->nx, result->ny, (int64_t)result->nx * result->ny, result->dx, result->dy,
         2 * model->problem.radius, 8 * result->number_size);
  if (result->origin_x != 0.0 || result->origin_y != 0.0) {
    printf("origin      node (0, 0) at x = %.10g m, y = %.10g m\n", result->origin_x,
           result->origin_y);
  }
  if (model->aperture_columns > 0) {
    printf("aperture    each shot is stepped on %d of the %d columns\n", model->aperture_columns,
           model->nx);
  } else if (model->spec->grid.aperture > 0.0) {
    printf("aperture    has no effect, since a shot needs every column\n");
  }
  printf("speed       %g to %g m/s\n", model->slowest, model->fastest);
  printf("dt          %.9g s, %.3g of the limit\n", model->dt, model->dt / model->dt_limit);
  printf("dt limit    %.9g s\n", model->dt_limit);
  printf("length      %" PRId64 " steps, %g s\n", model->steps, (double)model->steps * model->dt);
  if (result->receivers.count > 0) {
    printf("traces      %" PRId64 " samples, %g s apart; trace_every = %" PRId64 ";\n",
           trace_samples(result), (double)result->trace_every * model->dt, result->trace_every);
  }
  if (model->highest_frequency > 0.0) {
    printf("resolution  %.3g points per wavelength at %g Hz\n", model->points_per_wavelength,
           model->highest_frequency);
  }
  print_defaults(model);
  print_errors(model, needed);
  print_needs(setup);
}

enum { MOST_NOTES = 8 };

// How files were read, where a user might expect otherwise.
typedef struct {
  int count;
  wavesim_error at[MOST_NOTES];
} notes;

static void take_notes(const ws_config *config, const ws_inputs *inputs, notes *taken) {
  for (int64_t f = 0; f < config->file_count && taken->count < MOST_NOTES; f++) {
    const ws_config_file *file = config->files[f];
    const double start = inputs->list[f].array.start;
    if (file->role == WS_ROLE_WAVELET && start != 0) {
      ws_explain(&taken->at[taken->count++],
                 "%s starts at %g s. Its first sample plays at the source's delay, so its time 0 "
                 "comes %g s %s that",
                 file->path, start, fabs(start), start < 0 ? "after" : "before");
    } else if (file->role == WS_ROLE_POSITIONS &&
               ws_is_stations(&(ws_input){.path = file->path, .format = file->format})) {
      ws_explain(&taken->at[taken->count++], "%s: its z is taken as y, which points down",
                 file->path);
    } else if (file->role == WS_ROLE_TRACE_HEADERS) {
      const ws_geometry *geometry = &inputs->shots_file.geometry;
      ws_explain(&taken->at[taken->count++],
                 "%s: %" PRId64 " traces, %" PRId64 " of them marked as dead; %s", file->path,
                 geometry->traces, geometry->dead_traces, ws_describe_line(geometry->line).message);
    }
  }
}

static json_t *messages_as_json(const wavesim_error *messages, int count) {
  json_t *list = json_array();
  for (int i = 0; i < count; i++) {
    if (json_array_append_new(list, ws_json_text(messages[i].message)) == 0) continue;
    json_decref(list);
    return NULL;
  }
  return list;
}

// An integer if it fits in 64 bits.
static json_t *json_bytes(double bytes) {
  return bytes < 0x1p63 ? json_integer((json_int_t)bytes) : json_real(bytes);
}

static json_t *resolution_as_json(ws_resolution resolution) {
  if (resolution.dx == 0.0) return json_null();
  return json_pack("{s:f, s:f, s:f}", "dx", resolution.dx, "dy", resolution.dy, "dt",
                   resolution.dt);
}

static wavesim_status fill_json(const ws_setup *setup, const advice *needed, const notes *taken,
                                json_t *object, wavesim_error *error) {
  const ws_config *config = setup->config;
  const ws_model *model = &setup->model;
  const ws_result_description *result = &setup->description;
  const double result_size = result_bytes(result), checkpoints = checkpoint_bytes(config, model);
  const bool excited = model->highest_frequency > 0.0, lossy = model->q_frequency > 0.0;
  int failed = 0;
  const struct {
    const char *key;
    json_t *value;
  } members[] = {
      {"nx", json_integer(result->nx)},
      {"ny", json_integer(result->ny)},
      {"cells", json_integer((json_int_t)result->nx * result->ny)},
      {"steps", json_integer(model->steps)},
      {"dt", json_real(model->dt)},
      {"dt_limit", json_real(model->dt_limit)},
      {"trace_every", json_integer(result->trace_every)},
      {"min_speed", json_real(model->slowest)},
      {"max_speed", json_real(model->fastest)},
      {"max_frequency", ws_json_number(excited ? model->highest_frequency : NAN)},
      {"points_per_wavelength", ws_json_number(excited ? model->points_per_wavelength : NAN)},
      {"loss_misfit", json_real(model->loss_misfit)},
      {"order", json_integer((json_int_t)2 * model->problem.radius)},
      {"time_correction", json_boolean(model->corrects_time)},
      {"q_band", lossy ? json_pack("[f, f]", model->q_band[0], model->q_band[1]) : json_null()},
      {"q_frequency", ws_json_number(lossy ? model->q_frequency : NAN)},
      {"smoothing", is_smoothed(model) ? json_pack("[f, f]", model->smoothing.x, model->smoothing.y)
                                       : json_null()},
      {"maps_start", ws_json_number(ws_averages(model->spec) ? model->maps_start : NAN)},
      {"trace_error", ws_json_number(model->receivers > 0 ? model->trace_error : NAN)},
      {"snapshot_error", ws_json_number(model->snapshot_error)},
      {"peak_error", ws_json_unless_zero(model->peak_error)},
      {"map_error", ws_json_unless_zero(model->map_error)},
      {"mask_error", ws_json_unless_zero(model->mask_error)},
      {"decay_error", ws_json_unless_zero(model->decay_error)},
      {"traces_need", resolution_as_json(needed->of[WS_OF_TRACES])},
      {"snapshots_need", resolution_as_json(needed->of[WS_OF_FIELD])},
      {"peak_need", resolution_as_json(needed->of[WS_OF_PEAK_MAPS])},
      {"maps_need", resolution_as_json(needed->of[WS_OF_AVERAGED_MAPS])},
      {"shots", json_integer(result->shots)},
      {"sources", json_integer(result->sources.count)},
      {"receivers", json_integer(result->receivers.count)},
      {"memory_bytes", json_bytes(model->host_bytes + model->engine_bytes)},
      {"device_bytes", json_bytes(model->engine_bytes)},
      {"shot_device_bytes", json_bytes(model->shot_bytes)},
      {"disk_bytes", json_bytes(result_size + checkpoints)},
      {"result_bytes", json_bytes(result_size)},
      {"warnings", messages_as_json(model->warnings, model->warning_count)},
      {"notes", messages_as_json(taken->at, taken->count)},
  };
  for (size_t m = 0; m < WS_COUNT(members); m++) {
    failed |= json_object_set_new(object, members[m].key, members[m].value);
  }
  return failed ? WS_OUT_OF_MEMORY(error) : WAVESIM_OK;
}

static wavesim_status report(const ws_call *call, const ws_setup *setup, wavesim_error *error) {
  const ws_model *model = &setup->model;
  advice needed;
  WS_TRY(ws_model_resolution_for(model, TARGET_ERROR, needed.of, error));
  notes taken = {0};
  take_notes(setup->config, &setup->inputs, &taken);
  for (int w = 0; w < model->warning_count; w++) ws_print_warning("%s", model->warnings[w].message);
  if (call->json) return fill_json(setup, &needed, &taken, call->json, error);
  print_report(setup, &needed);
  for (int n = 0; n < taken.count; n++) printf("note        %s\n", taken.at[n].message);
  return WAVESIM_OK;
}

static wavesim_status check(const ws_call *call, wavesim_error *error) {
  ws_config *config = NULL;
  ws_setup setup = {0};
  WS_TRY(ws_given_config(call, &config, error));
  const ws_solver_options solver = ws_solver_options_of(config, &(wavesim_options){0});
  const ws_model_options options = {.plan_only = true,
                                    .has_sum = ws_may_superpose(&solver),
                                    .skip_stability_check = ws_given(call, "no-stability-check")};
  wavesim_status status = ws_setup_read(&setup, config, NULL, NULL, error);
  if (status == WAVESIM_OK) status = ws_setup_build(&setup, options, error);
  if (status == WAVESIM_OK) status = report(call, &setup, error);
  ws_setup_release(&setup);
  ws_config_free(config);
  return status;
}

const ws_command ws_check_command = {
    .name = "check",
    .usage = "CONFIG",
    .summary = "Validate a config; print the dt limit, predicted error, memory and disk needed",
    .details =
        "It reads the model's files and writes nothing. A run too large for this machine gets a\n"
        "warning here, since it may be meant for another; 'wavesim run' refuses it. But the\n"
        "check is one process, so the files must fit in its memory, and the grid in 2^35 cells.",
    .operand_count = 1,
    .options =
        (const ws_option[]){WS_OPTION_SET,
                            {"no-stability-check", WS_FLAG, NULL, "accept a dt past the limit"},
                            WS_OPTION_JSON,
                            {0}},
    .run = check,
};
