// The datasets of a new result, and the metadata that h5py, xarray and VTK need.
#include <stdio.h>

#include "io/result_format.h"
#include "io/writer.h"

static ws_dataset reals(const char *name, int size, int rank, const int64_t *shape) {
  ws_dataset dataset = {.kind = WS_REAL, .size = size, .rank = rank};
  snprintf(dataset.name, sizeof dataset.name, "%s", name);
  for (int axis = 0; axis < rank; axis++) dataset.shape[axis] = shape[axis];
  return dataset;
}

static void plan_outputs(const ws_result_description *run, ws_result_contents *contents) {
  const ws_lattice *region = &run->snapshot_region;
  const bool snapshots = run->snapshot_every > 0;
  const struct {
    bool present;
    int size, rank;
    int64_t shape[3];
  } plans[WS_OUTPUTS] = {
      {true, run->number_size, 2, {0, run->receivers.count}},
      {run->velocity, run->number_size, 2, {0, run->receivers.count}},
      {run->velocity, run->number_size, 2, {0, run->receivers.count}},
      {true,
       run->number_size,
       3,
       {0, snapshots ? region->height : run->ny, snapshots ? region->width : run->nx}},
      {true, run->number_size, 2, {run->ny, run->nx}},
      {run->peak, sizeof(double), 2, {run->ny, run->nx}},
      {run->rms, sizeof(double), 2, {run->ny, run->nx}},
      {run->frequency_count > 0, sizeof(double), 3, {run->frequency_count, run->ny, run->nx}},
      {run->frequency_count > 0, sizeof(double), 3, {run->frequency_count, run->ny, run->nx}},
      {run->intensity, sizeof(double), 2, {run->ny, run->nx}},
      {run->heating, sizeof(double), 2, {run->ny, run->nx}},
      {run->peak_negative, sizeof(double), 2, {run->ny, run->nx}},
  };
  ws_dataset *output = contents->datasets.output;
  for (int i = 0; i < WS_OUTPUTS; i++) {
    if (!plans[i].present) continue;
    output[i] = reals(ws_output_names[i], plans[i].size, plans[i].rank, plans[i].shape);
  }
  for (int series = 0; series < WS_SERIES; series++) {
    const int64_t every = ws_series_every(&contents->header, series);
    if (every == 0 || !plans[series].present || ws_dataset_columns(&output[series]) == 0) continue;
    output[series].shape[0] = run->steps / every + 1 - ws_series_first(&contents->header, series);
  }
}

static void plan_shots(int shots, ws_result_datasets *datasets) {
  for (ws_dataset *output = datasets->output; output < datasets->output + WS_OUTPUTS; output++) {
    if (output->rank > 0) *output = ws_dataset_stack(*output, shots);
  }
  datasets->steps_done = ws_dataset_stack(datasets->steps_done, shots);
  datasets->commits = ws_dataset_stack(datasets->commits, shots);
  datasets->samples_corrected = ws_dataset_stack(datasets->samples_corrected, shots);
  for (int c = 0; c < WS_COMPONENTS; c++) {
    datasets->corrected_checksum[c] = ws_dataset_stack(datasets->corrected_checksum[c], shots);
  }
  datasets->numerics_changed_at = ws_dataset_stack(datasets->numerics_changed_at, shots);
  datasets->history = (ws_dataset){0};
}

void ws_result_plan(const ws_result_description *run, const ws_run_id *run_id,
                    ws_result_contents *contents) {
  *contents = (ws_result_contents){
      .header = {.program_version = WAVESIM_VERSION,
                 .numerics_version = run->numerics_version,
                 .nx = run->nx,
                 .ny = run->ny,
                 .dx = run->dx,
                 .dy = run->dy,
                 .dt = run->dt,
                 .first_step = run->first_step,
                 .steps = run->steps,
                 .trace_every = run->trace_every,
                 .snapshot_every = run->snapshot_every,
                 .shots = run->shots,
                 .time_correction = run->corrects_time,
                 .trace_error = run->trace_error,
                 .snapshot_error = run->snapshot_error},
      .datasets = ws_result_template,
  };
  ws_result_header *header = &contents->header;
  snprintf(header->run_id, sizeof header->run_id, "%s", run_id->text);
  snprintf(header->precision, sizeof header->precision,
           run->number_size == 4 ? "float32" : "float64");
  plan_outputs(run, contents);
  contents->datasets.commits.shape[1] = ws_commit_words(contents->datasets.output);
  if (run->changes_numerics) contents->datasets.numerics_changed_at = ws_numerics_changed_at;
  if (run->shots > 0) plan_shots(run->shots, &contents->datasets);
  if (run->corrects_traces && ws_dataset_bytes(&contents->datasets.output[WS_TRACES]) > 0) {
    ws_plan_raw_traces(contents);
  }
}

bool ws_result_same_shapes(const ws_result_contents *a, const ws_result_contents *b) {
  for (int i = 0; i < WS_OUTPUTS; i++) {
    const ws_dataset *first = &a->datasets.output[i], *second = &b->datasets.output[i];
    const bool may_grow = i < WS_SERIES && a->header.shots == 0;
    if (first->size != second->size || !ws_dataset_same_shape(first, second, may_grow))
      return false;
  }
  return true;
}

// Sets a dataset's unit and attaches `axes`, which end with NULL. An extra leading axis is attached
// to /shot. If `axes` is NULL, the dataset is itself an axis.
static void describe(ws_writer *writer, const ws_dataset *dataset, const char *units,
                     const char *const *axes) {
  if (dataset->rank == 0) return;
  ws_writer_label(writer, dataset->name, "units", units);
  if (!axes) ws_writer_scale(writer, dataset->name);
  int named = 0;
  while (axes && axes[named]) named++;
  for (int axis = 0; axes && axis < dataset->rank; axis++) {
    const int index = axis - (dataset->rank - named);
    ws_writer_attach(writer, dataset->name, axis, index < 0 ? "/shot" : axes[index]);
  }
}

static void add_axis(ws_writer *writer, const char *name, const char *units, ws_sequence values) {
  ws_writer_store_sequence(writer, name, &values);
  ws_writer_label(writer, name, "units", units);
  ws_writer_scale(writer, name);
}

static ws_sequence times_of(const ws_result_contents *contents, int series) {
  const ws_result_header *header = &contents->header;
  const int64_t every = ws_series_every(header, series);
  return (ws_sequence){contents->datasets.output[series].shape[header->shots > 0],
                       ws_series_first(header, series) * every, every, header->dt, 0.0};
}

// `names` has y first, like the datasets.
static void add_grid(ws_writer *writer, const ws_result_description *run, const ws_lattice *region,
                     const char *const *names) {
  add_axis(writer, names[0], "m",
           (ws_sequence){region->height, region->y, region->stride, run->dy, run->origin_y});
  add_axis(writer, names[1], "m",
           (ws_sequence){region->width, region->x, region->stride, run->dx, run->origin_x});
}

// `names` is the axis, then x and y.
static void add_points(ws_writer *writer, int shots, const ws_result_points *points,
                       const char *const *names) {
  add_axis(writer, names[0], "1", (ws_sequence){.count = points->count, .stride = 1});
  const double *coordinates[] = {points->x, points->y};
  for (int i = 0; i < 2; i++) {
    ws_dataset dataset = reals(names[1 + i], sizeof(double), 1, &points->count);
    if (shots > 0) dataset = ws_dataset_stack(dataset, shots);
    ws_writer_store(writer, &dataset, coordinates[i]);
    describe(writer, &dataset, "m", (const char *[]){names[0], NULL});
  }
}

static void add_live_flags(ws_writer *writer, const ws_result_description *run) {
  if (!run->receiver_live) return;
  ws_dataset flags = {"/receiver_live", WS_INTEGER, sizeof(int64_t), 1,
                      .shape = {run->receivers.count}};
  if (run->shots > 0) flags = ws_dataset_stack(flags, run->shots);
  ws_writer_store(writer, &flags, run->receiver_live);
  describe(writer, &flags, "1", (const char *[]){"/receiver", NULL});
}

static void describe_traces(ws_writer *writer, const ws_dataset *traces, int component) {
  describe(writer, traces, ws_output_units[component],
           (const char *[]){"/time", "/receiver", NULL});
  ws_writer_label(writer, traces->name, "coordinates", "receiver_x receiver_y");
}

static void add_traces(ws_writer *writer, ws_result_contents *contents) {
  ws_result_datasets *datasets = &contents->datasets;
  add_axis(writer, "/time", "s", times_of(contents, WS_TRACES));
  ws_writer_reserve(writer, &datasets->samples_corrected);
  describe(writer, &datasets->samples_corrected, "1", (const char *[]){NULL});
  for (int c = 0; c < ws_component_count(contents); c++) {
    describe_traces(writer, &datasets->output[c], c);
    if (!ws_has_raw_traces(contents)) continue;
    ws_writer_reserve(writer, &datasets->corrected_checksum[c]);
    ws_writer_reserve(writer, &datasets->raw_traces[c]);
    describe_traces(writer, &datasets->raw_traces[c], c);
    if (datasets->earlier_traces[c].rank == 0) continue;
    ws_writer_reserve(writer, &datasets->earlier_traces[c]);
    ws_writer_numbers(writer, datasets->earlier_traces[c].name, "checksum", WS_UNSIGNED, 0,
                      &contents->earlier_traces_hash[c]);
  }
}

static void add_planes(ws_writer *writer, const ws_result_description *run,
                       const ws_dataset *planes) {
  static const char *const axes[] = {"/frequency", "/y", "/x", NULL};
  add_grid(writer, run, &(ws_lattice){0, 0, run->nx, run->ny, 1}, axes + 1);
  if (run->frequency_count > 0) {
    ws_dataset axis = reals(axes[0], sizeof(double), 1, &(int64_t){run->frequency_count});
    ws_writer_store(writer, &axis, run->frequencies);
    describe(writer, &axis, "Hz", NULL);
  }
  for (int plane = 0; plane < WS_RESULT_PLANES; plane++) {
    describe(writer, &planes[plane], ws_output_units[WS_SERIES + plane],
             ws_plane_has_frequencies(plane) ? axes : axes + 1);
  }
}

static void add_snapshots(ws_writer *writer, const ws_result_description *run,
                          const ws_result_contents *contents) {
  const ws_dataset *snapshots = &contents->datasets.output[WS_SNAPSHOTS];
  const int64_t *image = snapshots->shape + snapshots->rank - 2;
  const bool whole = image[0] == run->ny && image[1] == run->nx;
  const char *const axes[] = {"/snapshot_time", whole ? "/y" : "/snapshot_y",
                              whole ? "/x" : "/snapshot_x", NULL};
  add_axis(writer, axes[0], "s", times_of(contents, WS_SNAPSHOTS));
  if (!whole) add_grid(writer, run, &run->snapshot_region, axes + 1);
  describe(writer, snapshots, "Pa", axes);
}

static void add_medium(ws_writer *writer, const ws_result_description *run) {
  const ws_result_medium *medium = &run->medium;
  const struct {
    const char *name, *units;
    const float *values;
  } maps[] = {
      {"/medium/speed", "m/s", medium->speed},
      {"/medium/density", "kg/m^3", medium->density},
      {"/medium/q", "1", medium->q},
      {"/medium/attenuation", "dB/(MHz^y cm)", medium->attenuation},
      {"/medium/obstacle", "1", medium->obstacle},
      {"/medium/material", "1", medium->material},
      {"/medium/absorption", "1", medium->absorption},
      {"/medium/initial_pressure", "Pa", medium->initial_pressure},
  };
  static const char *const axes[] = {"/medium/y", "/medium/x", NULL};
  ws_writer_group(writer, "/medium");
  ws_writer_label(writer, "/medium", "sides", medium->sides);
  add_grid(writer, run, &medium->region, axes);
  for (size_t i = 0; i < WS_COUNT(maps); i++) {
    if (!maps[i].values) continue;
    ws_dataset map = reals(maps[i].name, sizeof(float), 2,
                           (int64_t[]){medium->region.height, medium->region.width});
    ws_writer_store(writer, &map, maps[i].values);
    describe(writer, &map, maps[i].units, axes);
  }
}

// A result that began in 0.1.0 gets none, since its user may have added something of that name.
static void add_wavelet(ws_writer *writer, const ws_result_description *run) {
  const ws_result_wavelet *wavelet = &run->wavelet;
  if (!wavelet->description[0] || run->changes_numerics) return;
  add_axis(writer, "/wavelet_time", "s",
           (ws_sequence){wavelet->count, wavelet->first * run->trace_every, run->trace_every,
                         run->dt, 0.0});
  ws_dataset samples = reals("/wavelet", sizeof(double), 1, &wavelet->count);
  ws_writer_store(writer, &samples, wavelet->samples);
  ws_writer_attach(writer, samples.name, 0, "/wavelet_time");
  ws_writer_text(writer, samples.name, "description", wavelet->description);
  ws_writer_text(writer, samples.name, "source_kind", wavelet->source_kind);
  const struct {
    const char *name;
    double value;
  } numbers[] = {{"delay", wavelet->delay},
                 {"low_frequency", wavelet->band[0]},
                 {"high_frequency", wavelet->band[1]},
                 {"jump_frequency", wavelet->jump_frequency},
                 {"points_per_wavelength", wavelet->points_per_wavelength},
                 {"order", wavelet->order}};
  for (size_t i = 0; i < WS_COUNT(numbers); i++) {
    ws_writer_numbers(writer, samples.name, numbers[i].name, WS_REAL, 0, &numbers[i].value);
  }
}

static void add_model(ws_writer *writer, const ws_result_description *run) {
  ws_writer_store_text(writer, "/config", run->config);
  if (run->shots > 0)
    add_axis(writer, "/shot", "1", (ws_sequence){.count = run->shots, .stride = 1});
  add_points(writer, run->shots, &run->sources,
             (const char *[]){"/source", "/source_x", "/source_y"});
  add_points(writer, run->shots, &run->receivers,
             (const char *[]){"/receiver", "/receiver_x", "/receiver_y"});
  add_live_flags(writer, run);
  add_medium(writer, run);
}

// To VTK the file is an image: the snapshots in time, or without any the final field.
static void add_vtk_view(ws_writer *writer, const ws_result_description *run,
                         const ws_result_contents *contents) {
  const ws_sequence times = times_of(contents, WS_SNAPSHOTS);
  const ws_lattice region =
      times.count ? run->snapshot_region : (ws_lattice){0, 0, run->nx, run->ny, 1};
  const double dx = region.stride * run->dx, dy = region.stride * run->dy;
  const char *image = "/VTKHDF";
  ws_writer_group(writer, image);
  ws_writer_text(writer, image, "Type", "ImageData");
  ws_writer_numbers(writer, image, "Version", WS_INTEGER, 2, (int64_t[]){2, 2});
  ws_writer_numbers(writer, image, "WholeExtent", WS_INTEGER, 6,
                    (int64_t[]){0, region.width - 1, 0, region.height - 1, 0, 0});
  ws_writer_numbers(
      writer, image, "Origin", WS_REAL, 3,
      (double[]){run->origin_x + region.x * run->dx, run->origin_y + region.y * run->dy, 0});
  ws_writer_numbers(writer, image, "Spacing", WS_REAL, 3, (double[]){dx, dy, dx});
  ws_writer_numbers(writer, image, "Direction", WS_REAL, 9, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1});
  ws_writer_group(writer, "/VTKHDF/PointData");
  ws_writer_link(writer, times.count ? "/snapshots" : "/final", "/VTKHDF/PointData/p");
  if (times.count == 0) return;
  ws_writer_group(writer, "/VTKHDF/Steps");
  ws_writer_numbers(writer, "/VTKHDF/Steps", "NSteps", WS_INTEGER, 0, &times.count);
  ws_writer_store_sequence(writer, "/VTKHDF/Steps/Values", &times);
}

wavesim_status ws_result_lay_out(const char *path, const ws_result_description *run,
                                 ws_result_contents *contents, ws_file *file,
                                 wavesim_error *error) {
  ws_result_datasets *datasets = &contents->datasets;
  ws_writer writer = ws_writer_begin(file, path, &ws_result_format, &contents->header, error);
  ws_writer_group(&writer, "/run");
  ws_writer_numbers(&writer, "/run", "model_hash", WS_UNSIGNED, 0, &run->model_hash);
  ws_writer_reserve(&writer, &datasets->steps_done);
  ws_writer_reserve(&writer, &datasets->commits);
  const ws_output_list later = ws_later_outputs(datasets->output);
  if (later.text[0]) ws_writer_text(&writer, datasets->commits.name, "later_outputs", later.text);
  if (datasets->history.rank > 0) ws_writer_reserve(&writer, &datasets->history);
  for (int i = 0; i < WS_OUTPUTS; i++) {
    if (datasets->output[i].rank > 0) ws_writer_reserve(&writer, &datasets->output[i]);
  }
  add_model(&writer, run);
  add_wavelet(&writer, run);
  add_traces(&writer, contents);
  add_planes(&writer, run, datasets->output + WS_SERIES);
  add_snapshots(&writer, run, contents);
  describe(&writer, &datasets->steps_done, "1", (const char *[]){NULL});
  if (run->changes_numerics) {
    ws_writer_reserve(&writer, &datasets->numerics_changed_at);
    describe(&writer, &datasets->numerics_changed_at, "1", (const char *[]){NULL});
  }
  if (run->shots == 0) add_vtk_view(&writer, run, contents);
  return ws_writer_finish(&writer);
}

wavesim_status ws_result_write_model(const char *path, const ws_result_description *description,
                                     wavesim_error *error) {
  static const ws_format format = {.name = "wavesim model", .version = 1};
  ws_path temporary;
  WS_TRY(ws_staging_path(path, &temporary, error));
  ws_file file;
  ws_writer writer = ws_writer_begin(&file, temporary.text, &format, NULL, error);
  add_model(&writer, description);
  if (ws_writer_finish(&writer) != WAVESIM_OK) return WAVESIM_BAD_INPUT;
  return ws_file_deliver(&file, error);
}
