// One thread does all that concerns a line of the user's grid, so the order of sums is fixed.
#include "sim/model/lines.h"

#include <omp.h>

typedef struct {
  const ws_builder *builder;
  const ws_medium_chain *chain;
  int axis, first_plane, end_plane;
  int count;  // of a line's entries
  int *node;  // as in ws_line_chain
  // The images of a line are the planes' lines that have its medium. These list them, by their
  // position + WS_MARGIN, and end with -1.
  int *first_image, *next_image;
} line_walk;

// Neighbouring columns share cache lines, so they are read and written together, a few rows at a
// time. A row is a bundle of its own.
enum { BUNDLED_COLUMNS = 8, ROWS_AT_A_TIME = 16 };

typedef struct {
  int first, count;  // lines of the user's grid
  ws_line_chain line[BUNDLED_COLUMNS];
} bundle;

// `count` entries of a plane or a map.
typedef struct {
  int64_t start, stride;
  int count;
} run;

double ws_property_at(const ws_builder *builder, ws_property property, int64_t index) {
  const ws_spec_map *map = &builder->spec->medium.property[property];
  return map->scale * ws_array_get(builder->spec->arrays[map->array].values, index);
}

// As much as is taken at a time of line `index` in an array, from entry `from` of its `length`.
static run run_at(const line_walk *walk, int64_t pitch, int index, int from, int length) {
  if (walk->axis == 0) return (run){index * pitch + from, 1, length - from};
  return (run){from * pitch + index, pitch, WS_MIN(ROWS_AT_A_TIME, length - from)};
}

// ---- Between the maps and the lines

// The entry of a line that is the user's node 0.
static int origin_of(const line_walk *walk) {
  return WS_LINE_MARGIN + walk->builder->axis[walk->axis].pml[0];
}

// Adds to the entries outside the user's grid those whose medium they have; or the transpose.
static void continue_line(const line_walk *walk, bool transposed, double *line) {
  const int origin = origin_of(walk), end = origin + walk->builder->size[walk->axis];
  for (int t = 0; t < walk->count; t = t + 1 == origin ? end : t + 1) {
    ws_chain(transposed, &line[t], 1.0, &line[origin + walk->node[t]]);
  }
}

static void read_property(const line_walk *walk, ws_property property, const bundle *lines) {
  const ws_builder *builder = walk->builder;
  const ws_spec_map map = builder->spec->medium.property[property];
  const ws_array array = *builder->spec->arrays[map.array].values;
  const int length = builder->size[walk->axis];
  run at = {0};
  for (int from = 0; from < length; from += at.count) {
    for (int l = 0; l < lines->count; l++) {
      at = run_at(walk, builder->size[0], lines->first + l, from, length);
      double *value = lines->line[l].property[property] + origin_of(walk) + from;
      for (int i = 0; i < at.count; i++) {
        value[i] = map.scale * ws_array_get(&array, at.start + i * at.stride);
      }
    }
  }
  for (int l = 0; l < lines->count; l++)
    continue_line(walk, false, lines->line[l].property[property]);
}

static void chain_map(const line_walk *walk, ws_property property, const bundle *lines) {
  const bool transposed = walk->chain->transposed;
  const int *size = walk->builder->size;
  double *map = walk->chain->maps->property[property];
  for (int l = 0; transposed && l < lines->count; l++) {
    continue_line(walk, true, lines->line[l].property_change[property]);
  }
  run at = {0};
  for (int from = 0; from < size[walk->axis]; from += at.count) {
    for (int l = 0; l < lines->count; l++) {
      at = run_at(walk, size[0], lines->first + l, from, size[walk->axis]);
      const double *value = lines->line[l].property[property] + origin_of(walk) + from;
      double *change = lines->line[l].property_change[property] + origin_of(walk) + from;
      for (int i = 0; i < at.count; i++) {
        ws_chain(transposed, &change[i], 1.0 / value[i], &map[at.start + i * at.stride]);
      }
    }
  }
  for (int l = 0; !transposed && l < lines->count; l++) {
    continue_line(walk, false, lines->line[l].property_change[property]);
  }
}

static void chain_maps(const line_walk *walk, const bundle *lines) {
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (walk->builder->model->has_property[p] && walk->chain->maps->property[p]) {
      chain_map(walk, p, lines);
    }
  }
}

// ---- Between the lines and the planes

static void chain_image(const line_walk *walk, int p, run at, double *restrict change) {
  const ws_problem *problem = &walk->builder->model->problem;
  const bool transposed = walk->chain->transposed, is_single = problem->precision == WS_FLOAT32;
  const void *plane = problem->medium.plane[p];
  double *restrict values = walk->chain->medium->plane[p];
  for (int i = 0; i < at.count; i++) {
    const int64_t entry = at.start + i * at.stride;
    const double value = !plane      ? 1.0
                         : is_single ? ((const float *)plane)[entry]
                                     : ((const double *)plane)[entry];
    ws_chain(transposed, &values[entry], value, &change[i]);
  }
}

static void chain_planes(const line_walk *walk, const bundle *lines) {
  const ws_axis *axis = walk->builder->axis;
  const int64_t pitch = ws_plane_pitch(axis[0].size);
  const int length = axis[walk->axis].size + 2 * WS_MARGIN;
  for (int p = walk->first_plane; p < walk->end_plane; p++) {
    if (!walk->chain->medium->plane[p]) continue;
    run at = {0};
    for (int from = 0; from < length; from += at.count) {
      for (int l = 0; l < lines->count; l++) {
        int image = walk->first_image[lines->first + l];
        for (; image >= 0; image = walk->next_image[image]) {
          at = run_at(walk, pitch, image, from, length);
          chain_image(walk, p, at, lines->line[l].plane_change[p] + WS_MAX_RADIUS + from);
        }
      }
    }
  }
}

// ---- All lines

static double *take_zeros(double **memory, int count) {
  *memory += count;
  return memset(*memory - count, 0, (size_t)count * sizeof **memory);
}

// Its arrays are taken from `memory`.
static ws_line_chain start_line(const line_walk *walk, int index, double *work, double **memory) {
  const ws_builder *builder = walk->builder;
  ws_line_chain line = {.transposed = walk->chain->transposed,
                        .axis = walk->axis,
                        .count = walk->count,
                        .across = builder->axis[!walk->axis].pml[0] + index,
                        .node = walk->node};
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (!builder->model->has_property[p]) continue;
    line.property[p] = take_zeros(memory, line.count);
    line.property_change[p] = take_zeros(memory, line.count);
  }
  for (int p = walk->first_plane; p < walk->end_plane; p++) {
    line.plane_change[p] = take_zeros(memory, line.count);
  }
  for (int w = 0; w < WS_LINE_WORK; w++) line.work[w] = work + (int64_t)w * line.count;
  return line;
}

static void chain_bundle(const line_walk *walk, int first, int count, ws_line_visitor *visit,
                         double *work) {
  const bool transposed = walk->chain->transposed;
  bundle lines = {.first = first, .count = count};
  double *memory = work + (int64_t)WS_LINE_WORK * walk->count;
  for (int l = 0; l < count; l++) lines.line[l] = start_line(walk, first + l, work, &memory);
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (walk->builder->model->has_property[p]) read_property(walk, p, &lines);
  }
  (transposed ? chain_planes : chain_maps)(walk, &lines);
  for (int l = 0; l < count; l++) visit(walk->builder, &lines.line[l]);
  (transposed ? chain_maps : chain_planes)(walk, &lines);
}

static void list_nodes(const line_walk *walk, int images) {
  const int other = !walk->axis;
  for (int t = 0; t < walk->count; t++) {
    walk->node[t] = ws_user_node(walk->builder, walk->axis, t - WS_LINE_MARGIN);
  }
  for (int index = 0; index < walk->builder->size[other]; index++) walk->first_image[index] = -1;
  for (int image = images - 1; image >= 0; image--) {
    int *first = &walk->first_image[ws_user_node(walk->builder, other, image - WS_MARGIN)];
    walk->next_image[image] = *first;
    *first = image;
  }
}

wavesim_status ws_chain_lines(const ws_builder *builder, const ws_medium_chain *chain, int axis,
                              int first, int count, ws_line_visitor *visit, wavesim_error *error) {
  const int lines = builder->size[!axis], images = builder->axis[!axis].size + 2 * WS_MARGIN;
  const int entries = builder->axis[axis].size + 2 * WS_LINE_MARGIN;
  const int width = axis == 0 ? 1 : BUNDLED_COLUMNS, bundles = (int)ws_divide_up(lines, width);
  const int threads = ws_threads_for(builder, (int64_t)lines * entries / 16384);
  const size_t per_thread = (size_t)entries * (WS_LINE_WORK + width * (2 * WS_PROPERTIES + count));
  double *memory = malloc(threads * per_thread * sizeof *memory);
  int *lists = malloc(((size_t)entries + lines + images) * sizeof *lists);
  const wavesim_status status = memory && lists ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  if (status == WAVESIM_OK) {
    const line_walk walk = {
        .builder = builder,
        .chain = chain,
        .axis = axis,
        .first_plane = first,
        .end_plane = first + count,
        .count = entries,
        .node = lists,
        .first_image = lists + entries,
        .next_image = lists + entries + lines,
    };
    list_nodes(&walk, images);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int n = 0; n < bundles; n++) {
      // The two outer lines have the most images, so they are begun first.
      const int start = (n + bundles - 1) % bundles * width;
      chain_bundle(&walk, start, WS_MIN(width, lines - start), visit,
                   memory + omp_get_thread_num() * per_thread);
    }
  }
  free(memory);
  free(lists);
  return status;
}
