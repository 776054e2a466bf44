#include "sim/setup/description.h"

#include <stdio.h>
#include <xxhash.h>

#include "sim/model/common_wavelet.h"
#include "sim/model/prepared.h"
#include "sim/model/spread.h"

enum { PICTURE_SIDE = 2048 };

typedef struct {
  const ws_model *model;
  ws_result_description *result;
  ws_described_arrays *arrays;
} description_job;

// Appends to x and y, of which `listed` are taken, and returns the new number. The positions are in
// the user's coordinates.
static int64_t list_points(ws_points points, ws_shift shift, int64_t listed, double *x, double *y) {
  for (int64_t index = 0; index < points.count; index++, listed++) {
    const ws_point point = ws_point_moved(points, index, (ws_shift){.by = shift.by});
    x[listed] = point.x;
    y[listed] = point.y;
  }
  return listed;
}

static wavesim_status list_coordinates(const description_job *job, wavesim_error *error) {
  const ws_model *model = job->model;
  const int64_t shots = WS_MAX(model->shots, 1);
  const int64_t sources = shots * model->sources, receivers = shots * model->receivers;
  const size_t count = (size_t)(2 * (sources + receivers));
  job->arrays->coordinates = calloc(count + 1, sizeof(double));
  if (!job->arrays->coordinates) return WS_OUT_OF_MEMORY(error);
  double *source_x = job->arrays->coordinates, *source_y = source_x + sources;
  double *receiver_x = source_y + sources, *receiver_y = receiver_x + receivers;
  for (int64_t index = 0, source = 0, receiver = 0; index < shots; index++) {
    const ws_spec_shot shot = ws_spec_shot_at(model->spec, index);
    for (int64_t s = 0; s < shot.source_count; s++) {
      source = list_points(ws_source_points(model->spec, &shot.sources[s]), shot.source_shift,
                           source, source_x, source_y);
    }
    for (; source < (index + 1) * model->sources; source++) {
      source_x[source] = source_y[source] = NAN;
    }
    for (int64_t r = 0; r < shot.receiver_count; r++) {
      const ws_points points = ws_receiver_points(model->spec, &shot.receivers[r]);
      receiver = list_points(points, shot.receiver_shift, receiver, receiver_x, receiver_y);
    }
    for (; receiver < (index + 1) * model->receivers; receiver++) {
      receiver_x[receiver] = receiver_y[receiver] = NAN;
    }
  }
  job->result->sources = (ws_result_points){model->sources, source_x, source_y};
  job->result->receivers = (ws_result_points){model->receivers, receiver_x, receiver_y};
  job->arrays->hash = XXH3_64bits(job->arrays->coordinates, count * sizeof(double));
  return WAVESIM_OK;
}

static wavesim_status list_live_receivers(const description_job *job, wavesim_error *error) {
  const size_t count = (size_t)(WS_MAX(job->model->shots, 1) * job->model->receivers);
  int64_t *live = job->arrays->receiver_live = calloc(count + 1, sizeof *live);
  if (!live) return WS_OUT_OF_MEMORY(error);
  ws_mark_live_receivers(job->model, live);
  job->result->receiver_live = live;
  job->arrays->hash = XXH3_64bits_withSeed(live, count * sizeof *live, job->arrays->hash);
  return WAVESIM_OK;
}

static void name_wavelet(const ws_spec *spec, const ws_spec_source *source, char *text,
                         size_t size) {
  const double frequency = source->frequency;
  switch (source->wavelet) {
  case WS_SIGNAL_RICKER:
    snprintf(text, size, "ricker, %g Hz", frequency);
    break;
  case WS_SIGNAL_GAUSSIAN:
    snprintf(text, size, "gaussian, %g Hz", frequency);
    break;
  case WS_SIGNAL_SINE:
    snprintf(text, size, "sine, %g Hz", frequency);
    break;
  case WS_SIGNAL_TONE_BURST:
    snprintf(text, size, "tone_burst, %g Hz, %g cycles", frequency, source->cycles);
    break;
  case WS_SIGNAL_CHIRP:
    snprintf(text, size, "chirp, %g to %g Hz in %g s", frequency, source->end_frequency,
             source->duration);
    break;
  case WS_SIGNAL_NOISE:
    snprintf(text, size, "noise, %g to %g Hz", source->band[0], source->band[1]);
    break;
  case WS_SIGNAL_SAMPLES:
    snprintf(text, size, "file, %lld samples",
             (long long)spec->arrays[source->array].values->columns);
    break;
  }
}

static wavesim_status record_wavelet(const description_job *job, wavesim_error *error) {
  const ws_model *model = job->model;
  ws_common_wavelet common;
  WS_TRY(ws_find_common_wavelet(model, &common, error));
  if (!common.source) return WAVESIM_OK;
  job->arrays->wavelet = common.samples;
  ws_result_wavelet *wavelet = &job->result->wavelet;
  *wavelet = (ws_result_wavelet){.source_kind = ws_source_kind_names[common.source->kind],
                                 .delay = common.source->delay,
                                 .band = {common.band[0], common.band[1]},
                                 .jump_frequency = common.jump_frequency,
                                 .order = 2 * model->problem.radius,
                                 .first = common.first,
                                 .count = common.count,
                                 .samples = common.samples};
  if (common.band[1] > 0.0) {
    wavelet->points_per_wavelength =
        model->points_per_wavelength * model->highest_frequency / common.band[1];
  }
  name_wavelet(model->spec, common.source, wavelet->description, sizeof wavelet->description);
  job->arrays->hash = XXH3_64bits_withSeed(common.samples, (size_t)common.count * sizeof(double),
                                           job->arrays->hash);
  return WAVESIM_OK;
}

static void name_sides(const ws_spec *spec, ws_result_medium *medium) {
  static const char *const names[] = {[WS_SIDE_ABSORBING] = "absorbing",
                                      [WS_SIDE_FREE] = "free",
                                      [WS_SIDE_RIGID] = "rigid",
                                      [WS_SIDE_PERIODIC] = "periodic",
                                      [WS_SIDE_WALL] = "wall"};
  const ws_spec_side(*side)[2] = spec->boundary.side;
  snprintf(medium->sides, sizeof medium->sides, "%s %s %s %s", names[side[0][0].kind],
           names[side[0][1].kind], names[side[1][0].kind], names[side[1][1].kind]);
}

static bool any_shape_absorbs(const ws_spec *spec) {
  for (int64_t s = 0; s < spec->medium.shape_count; s++) {
    if (spec->medium.shapes[s].absorption > 0.0) return true;
  }
  return false;
}

static wavesim_status draw_medium(const description_job *job, ws_ranks *ranks,
                                  wavesim_error *error) {
  const ws_model *model = job->model;
  const int stride = (int)ws_divide_up(WS_MAX(model->nx, model->ny), PICTURE_SIDE);
  const ws_lattice region = {0, 0, (int)ws_divide_up(model->nx, stride),
                             (int)ws_divide_up(model->ny, stride), stride};
  ws_medium_pictures pictures = {.stride = stride};
  float **wanted[WS_PROPERTIES + 4];
  size_t count = 0;
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (model->has_property[p]) wanted[count++] = &pictures.property[p];
  }
  if (model->has_obstacles) wanted[count++] = &pictures.obstacle;
  if (model->has_obstacles) wanted[count++] = &pictures.material;
  if (model->has_obstacles && any_shape_absorbs(model->spec))
    wanted[count++] = &pictures.absorption;
  if (model->has_initial_field) wanted[count++] = &pictures.initial_pressure;
  const size_t cells = (size_t)region.width * region.height, bytes = count * cells * sizeof(float);
  job->arrays->pictures = calloc(bytes + 1, 1);
  if (!job->arrays->pictures) return WS_OUT_OF_MEMORY(error);
  for (size_t i = 0; i < count; i++) *wanted[i] = job->arrays->pictures + i * cells;
  job->result->medium = (ws_result_medium){region,
                                           pictures.property[WS_SPEED],
                                           pictures.property[WS_DENSITY],
                                           pictures.property[WS_Q],
                                           pictures.property[WS_ATTENUATION],
                                           pictures.obstacle,
                                           pictures.material,
                                           pictures.absorption,
                                           pictures.initial_pressure,
                                           ""};
  name_sides(model->spec, &job->result->medium);
  WS_TRY(ws_model_draw(model, pictures, error));
  job->arrays->hash = XXH3_64bits_withSeed(job->arrays->pictures, bytes, job->arrays->hash);
  return ws_ranks_reduce(ranks, job->arrays->pictures, bytes, ws_reduce_or, error);
}

wavesim_status ws_describe_result(const ws_model *model, bool with_pictures, ws_ranks *ranks,
                                  ws_result_description *result, ws_described_arrays *arrays,
                                  wavesim_error *error) {
  const description_job *job = &(description_job){model, result, arrays};
  const ws_spec *spec = model->spec;
  *result = (ws_result_description){
      .numerics_version = WS_NUMERICS_VERSION,
      .number_size = spec->scheme.precision,
      .nx = model->nx,
      .ny = model->ny,
      .dx = spec->grid.dx,
      .dy = spec->grid.dy,
      .origin_x = spec->grid.first_node.x,
      .origin_y = spec->grid.first_node.y,
      .dt = model->dt,
      .steps = model->steps,
      .trace_every = model->trace_every,
      .velocity = spec->traces.velocity,
      .corrects_time = model->corrects_time,
      .corrects_traces = ws_corrects_traces(model),
      .trace_error = model->trace_error,
      .snapshot_error = model->snapshot_error,
      .peak = spec->maps.peak,
      .peak_negative = spec->maps.peak_negative,
      .rms = spec->maps.rms,
      .intensity = spec->maps.intensity,
      .heating = spec->maps.heating,
      .frequency_count = (int)spec->maps.frequency_count,
      .frequencies = spec->maps.frequencies,
      .shots = model->shots,
  };
  WS_TRY(list_coordinates(job, error));
  WS_TRY(list_live_receivers(job, error));
  WS_TRY(record_wavelet(job, error));
  return with_pictures ? draw_medium(job, ranks, error) : WAVESIM_OK;
}

void ws_described_arrays_release(ws_described_arrays *arrays) {
  free(arrays->coordinates);
  free(arrays->receiver_live);
  free(arrays->wavelet);
  free(arrays->pictures);
}
