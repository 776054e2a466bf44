#include "sim/model/sketch.h"

#include "sim/model/shapes.h"
#include "sim/model/stages.h"

enum { SKETCH_SIDE = 64, SKETCH_CELLS = SKETCH_SIDE * SKETCH_SIDE };

// The medium at every `stride`-th node.
typedef struct ws_sketch {
  int stride, size[2];
  struct {
    float property[WS_PROPERTIES][SKETCH_CELLS], obstacle[SKETCH_CELLS];
  } at;
  int mask[SKETCH_CELLS];
  ws_mask_outline outline;
} ws_sketch;

double ws_block_size(const ws_builder *builder, int axis) {
  return builder->spacing[axis] * builder->sketch->stride;
}

static int block_of(const ws_builder *builder, ws_point point) {
  int index[2];
  for (int a = 0; a < 2; a++) {
    const double nearest = rint(ws_coordinate(point, a) / ws_block_size(builder, a));
    index[a] = (int)WS_MIN(WS_MAX(nearest, 0.0), builder->sketch->size[a] - 1);
  }
  return index[1] * builder->sketch->size[0] + index[0];
}

double ws_sketched_property(const ws_builder *builder, ws_property property, ws_point point) {
  const int block = block_of(builder, point);
  return builder->sketch->at.obstacle[block] != 0.0F
             ? NAN
             : builder->sketch->at.property[property][block];
}

int ws_sketched_mask(const ws_builder *builder, ws_point point) {
  return builder->sketch->mask[block_of(builder, point)];
}

static void sketch_mask(const ws_builder *builder, int index) {
  const ws_model *model = builder->model;
  for (int y = model->first_row; y < model->first_row + model->rows; y++) {
    for (int x = 0; x < builder->size[0]; x++) {
      if (!ws_mask_covers(builder, &builder->spec->medium.shapes[index], x, y)) continue;
      const ws_point node = {x * builder->spacing[0], y * builder->spacing[1]};
      builder->sketch->mask[block_of(builder, node)] = index;
    }
  }
}

ws_mask_outline ws_sketched_outline(const ws_builder *builder) {
  return builder->sketch->outline;
}

// Looks at each square of four nodes.
static void count_outline(const ws_builder *builder, const ws_spec_shape *mask) {
  const ws_model *model = builder->model;
  ws_mask_outline *outline = &builder->sketch->outline;
  for (int y = model->first_row; y < model->first_row + model->rows; y++) {
    const int below = WS_MIN(y + 1, builder->size[1] - 1);
    int left[2] = {ws_mask_covers(builder, mask, 0, y), ws_mask_covers(builder, mask, 0, below)};
    for (int x = 0; x < builder->size[0]; x++) {
      const int right[2] = {ws_mask_covers(builder, mask, x, y),
                            ws_mask_covers(builder, mask, x, below)};
      const int covered = left[0] + left[1] + right[0] + right[1];
      outline->faces += (left[0] != right[0]) + (right[0] != right[1]);
      outline->corners += covered == 2 && left[0] == right[1] ? 2 : covered == 1;
      memcpy(left, right, sizeof left);
    }
  }
}

static void keep_later_masks(void *value, const void *other, WS_UNUSED size_t bytes) {
  int *all = value;
  const int *found = other;
  for (int block = 0; block < SKETCH_CELLS; block++) all[block] = WS_MAX(all[block], found[block]);
}

static wavesim_status sketch_masks(ws_builder *builder, wavesim_error *error) {
  ws_sketch *sketch = builder->sketch;
  for (int block = 0; block < SKETCH_CELLS; block++) sketch->mask[block] = WS_BACKGROUND;
  for (int s = 0; s < builder->spec->medium.shape_count; s++) {
    const ws_spec_shape *shape = &builder->spec->medium.shapes[s];
    if (shape->kind != WS_SHAPE_MASK) continue;
    sketch_mask(builder, s);
    if (shape->obstacle == WS_OBSTACLE_RIGID) count_outline(builder, shape);
  }
  WS_TRY(ws_ranks_reduce(&builder->ranks, &sketch->outline, sizeof sketch->outline, ws_reduce_sum,
                         error));
  return ws_ranks_reduce(&builder->ranks, sketch->mask, sizeof sketch->mask, keep_later_masks,
                         error);
}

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
  WS_TRY(sketch_masks(builder, error));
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

double ws_contrast_of(ws_interval range) {
  return range.high > range.low ? 1.0 - 2.0 / (range.high / range.low + 1.0) : 0.0;
}

static ws_mean_medium mean_of(const ws_builder *builder, medium_sums sums) {
  const double slowest = builder->speed.low, order = 2.0 * builder->model->problem.radius;
  const double contrast = WS_MAX(ws_contrast_of(sums.impedance), ws_contrast_of(builder->speed));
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

ws_mean_medium ws_medium_between(const ws_builder *builder, ws_point from, ws_point to) {
  medium_sums sums = no_cells;
  for (int i = 0; i < SKETCH_SIDE; i++) {
    add_cell(builder, block_of(builder, ws_point_on_line(from, to, i, SKETCH_SIDE)), &sums);
  }
  return mean_of(builder, sums);
}

double ws_decay_rate(const ws_builder *builder, const ws_mean_medium *medium, double frequency) {
  if (medium->attenuation == 0.0 || frequency == 0.0) return WS_PI * frequency * medium->inverse_q;
  const double decibels_per_cm =
      medium->attenuation * ws_power(1e-6 * frequency, builder->spec->medium.attenuation_power);
  return 100.0 * WS_LN10 / 20.0 * decibels_per_cm * medium->speed;
}
