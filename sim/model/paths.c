#include "sim/model/paths.h"

#include "sim/model/bands.h"
#include "sim/model/stages.h"

// ---- The sides

static bool is_periodic(const ws_builder *builder, int axis) {
  return builder->axis[axis].edge[0] == WS_EDGE_PERIODIC;
}

double ws_extent(const ws_builder *builder, int axis) {
  return (builder->size[axis] - !is_periodic(builder, axis)) * builder->spacing[axis];
}

// The share of energy that a side returns. Every wall reflects some oblique waves.
static double reflectivity(const ws_builder *builder, int axis, int end) {
  const ws_spec_side *side = &builder->spec->boundary.side[axis][end];
  if (side->kind == WS_SIDE_WALL) return WS_MAX(1.0 - side->absorption, 0.03);
  return side->kind == WS_SIDE_ABSORBING ? 0.0 : 1.0;
}

bool ws_is_closed(const ws_builder *builder, int axis) {
  return reflectivity(builder, axis, 0) * reflectivity(builder, axis, 1) == 1.0;
}

static double after_hits(double reflectivity, double hits) {
  if (hits == 0.0 || reflectivity == 1.0) return 1.0;
  return reflectivity > 0.0 ? ws_power(reflectivity, hits) : 0.0;
}

double ws_survival(const ws_builder *builder, int axis, double from, double distance) {
  const int ahead = distance > 0.0;
  const double extent = ws_extent(builder, axis), behind = ahead ? from : extent - from;
  const double crossings = (behind + fabs(distance)) / extent * (1.0 - 1e-9);
  const double hits = floor(WS_MAX(crossings, 0.0));
  return after_hits(reflectivity(builder, axis, ahead), ceil(0.5 * hits)) *
         after_hits(reflectivity(builder, axis, !ahead), floor(0.5 * hits));
}

double ws_echo_path(const ws_builder *builder, int axis, double share) {
  const double low = reflectivity(builder, axis, 0), high = reflectivity(builder, axis, 1);
  if (ws_is_closed(builder, axis)) return INFINITY;
  if (low * high == 0.0) return low + high > 0.0 ? ws_extent(builder, axis) : 0.0;
  return 2.0 * ws_log(share) / ws_log(low * high) * ws_extent(builder, axis);
}

// Hardly any energy travels exactly along an axis, so the sides of the other one end a path too.
double ws_fading_path(const ws_builder *builder, const double direct[2], double share) {
  double alone[2], path[2];
  for (int a = 0; a < 2; a++) {
    alone[a] = direct[a] > 0.0 ? direct[a] + ws_echo_path(builder, a, share) : INFINITY;
  }
  if (isinf(alone[0]) && isinf(alone[1])) return INFINITY;
  for (int a = 0; a < 2; a++) {
    const double leaking = direct[a] + ws_extent(builder, a) + 3.0 * alone[!a];
    path[a] = direct[a] > 0.0 ? WS_MIN(alone[a], leaking) : 0.0;
  }
  return sqrt(path[0] * path[0] + path[1] * path[1]);
}

// In a duct, most of the energy goes toward the open ends.
double ws_longest_path(const ws_builder *builder) {
  double direct[2];
  for (int a = 0; a < 2; a++) direct[a] = ws_is_closed(builder, a) ? 0.0 : ws_extent(builder, a);
  return ws_fading_path(builder, direct, 1e-2);
}

bool ws_source_spans(const ws_builder *builder, const ws_spec_source *source, int axis) {
  const double extent = ws_extent(builder, axis);
  const double wavelength = builder->speed.low / ws_source_band(builder, source).high;
  const double widest_duct = is_periodic(builder, axis) ? wavelength : 0.5 * wavelength;
  if (ws_is_closed(builder, axis) && (extent < widest_duct || builder->size[axis] == 1))
    return true;
  if (!source->points.is_line || source->focused || source->steered) return false;
  const ws_point first = source->points.at[0], last = source->points.at[source->points.count - 1];
  const double length[2] = {fabs(last.x - first.x), fabs(last.y - first.y)};
  const double pitch = length[axis] / (double)WS_MAX(1, source->points.count - 1);
  return length[axis] + pitch > 0.9 * extent && length[!axis] < 0.1 * wavelength &&
         pitch < wavelength;
}

// ---- The medium

enum { SKETCH_SIDE = 64, SKETCH_CELLS = SKETCH_SIDE * SKETCH_SIDE };

// The medium at every `stride`-th node.
typedef struct ws_sketch {
  int stride, size[2];
  struct {
    float property[WS_PROPERTIES][SKETCH_CELLS], obstacle[SKETCH_CELLS];
  } at;
} ws_sketch;

wavesim_status ws_sketch_medium(ws_builder *builder, wavesim_error *error) {
  ws_sketch *sketch = builder->sketch = calloc(1, sizeof *sketch);
  if (!sketch) return WS_OUT_OF_MEMORY(error);
  sketch->stride = (int)ws_divide_up(WS_MAX(builder->size[0], builder->size[1]), SKETCH_SIDE);
  for (int a = 0; a < 2; a++) sketch->size[a] = (int)ws_divide_up(builder->size[a], sketch->stride);
  ws_medium_pictures pictures = {.stride = sketch->stride, .obstacle = sketch->at.obstacle};
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (builder->model->has_property[p]) pictures.property[p] = sketch->at.property[p];
  }
  WS_TRY(ws_model_draw(builder->model, pictures, error));
  return ws_ranks_reduce(&builder->ranks, &sketch->at, sizeof sketch->at, ws_reduce_or, error);
}

// Sums over cells of the sketch. Slowness is in units of the largest.
typedef struct {
  double cells, slowness, dispersion, inverse_q, attenuation;
  ws_interval impedance;
} medium_sums;

static const medium_sums no_cells = {.impedance = {INFINITY, 0.0}};

// The phase error in a metre grows as the slowness to the power of the order plus one.
static void add_cell(const ws_builder *builder, int cell, medium_sums *sums) {
  const ws_sketch *sketch = builder->sketch;
  const bool *has = builder->model->has_property;
  if (sketch->at.obstacle[cell] != 0.0F) return;
  const double speed =
      WS_MIN(WS_MAX(sketch->at.property[WS_SPEED][cell], builder->speed.low), builder->speed.high);
  const double slowness = builder->speed.low / speed;
  const double impedance = speed * (has[WS_DENSITY] ? sketch->at.property[WS_DENSITY][cell] : 1.0);
  double dispersion = slowness;
  for (int k = 0; k < builder->model->problem.radius; k++) dispersion *= slowness * slowness;
  sums->cells++;
  sums->slowness += slowness;
  sums->dispersion += dispersion;
  if (has[WS_Q]) sums->inverse_q += slowness / sketch->at.property[WS_Q][cell];
  sums->attenuation += sketch->at.property[WS_ATTENUATION][cell];
  ws_widen(&sums->impedance, (ws_interval){impedance, impedance});
}

static double contrast_of(ws_interval range) {
  return range.high > range.low ? 1.0 - 2.0 / (range.high / range.low + 1.0) : 0.0;
}

static ws_mean_medium mean_of(const ws_builder *builder, medium_sums sums) {
  const double slowest = builder->speed.low, order = 2.0 * builder->model->problem.radius;
  const double contrast = WS_MAX(contrast_of(sums.impedance), contrast_of(builder->speed));
  ws_mean_medium mean = {slowest, slowest,
                         .contrast = WS_MAX(contrast, builder->model->has_obstacles ? 0.15 : 0.0)};
  if (sums.dispersion == 0.0) return mean;
  mean.speed *= sums.cells / sums.slowness;
  mean.dispersing_speed *= ws_power(sums.slowness / sums.dispersion, 1.0 / order);
  mean.inverse_q = sums.inverse_q / sums.slowness;
  mean.attenuation = sums.attenuation / sums.cells;
  return mean;
}

ws_mean_medium ws_whole_medium(const ws_builder *builder) {
  const int cells = builder->sketch->size[0] * builder->sketch->size[1];
  medium_sums sums = no_cells;
  for (int cell = 0; cell < cells; cell++) add_cell(builder, cell, &sums);
  return mean_of(builder, sums);
}

static int sketch_index(const ws_builder *builder, int axis, double position) {
  const double index = rint(position / (builder->spacing[axis] * builder->sketch->stride));
  return (int)WS_MIN(WS_MAX(index, 0.0), builder->sketch->size[axis] - 1);
}

ws_mean_medium ws_medium_between(const ws_builder *builder, ws_point from, ws_point to) {
  medium_sums sums = no_cells;
  for (int i = 0; i < SKETCH_SIDE; i++) {
    const ws_point point = ws_point_on_line(from, to, i, SKETCH_SIDE);
    const int row = sketch_index(builder, 1, point.y);
    add_cell(builder, row * builder->sketch->size[0] + sketch_index(builder, 0, point.x), &sums);
  }
  return mean_of(builder, sums);
}

double ws_decay_rate(const ws_builder *builder, const ws_mean_medium *medium, double frequency) {
  if (medium->attenuation == 0.0 || frequency == 0.0) return WS_PI * frequency * medium->inverse_q;
  const double decibels_per_cm =
      medium->attenuation * ws_power(1e-6 * frequency, builder->spec->medium.attenuation_power);
  return 100.0 * WS_LN10 / 20.0 * decibels_per_cm * medium->speed;
}
