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

// `count` entries of a plane or a map.
typedef struct {
  int64_t start, stride;
  int count;
} run;

int ws_user_node(const ws_builder *builder, int axis, int position) {
  int sign;
  const int node = ws_fold(&builder->axis[axis], position, &sign) - builder->axis[axis].pml[0];
  return WS_MIN(WS_MAX(node, 0), builder->size[axis] - 1);
}

double ws_property_at(const ws_builder *builder, ws_property property, int64_t index) {
  const ws_spec_map *map = &builder->spec->medium.property[property];
  return map->scale * ws_array_get(builder->spec->arrays[map->array].values, index);
}

// ---- Between the maps and a line

static run map_run(const line_walk *walk, int index) {
  const int *size = walk->builder->size;
  return walk->axis == 0 ? (run){(int64_t)index * size[0], 1, size[0]}
                         : (run){index, size[0], size[1]};
}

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

static void read_property(const line_walk *walk, ws_property property, run from, double *line) {
  const ws_spec *spec = walk->builder->spec;
  const ws_spec_map map = spec->medium.property[property];
  const ws_array array = *spec->arrays[map.array].values;
  double *own = line + origin_of(walk);
  for (int i = 0; i < from.count; i++) {
    own[i] = map.scale * ws_array_get(&array, from.start + i * from.stride);
  }
  continue_line(walk, false, line);
}

static void chain_maps(const line_walk *walk, run at, const ws_line_chain *line) {
  const bool transposed = line->transposed;
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (!line->property[p] || !walk->chain->maps->property[p]) continue;
    double *map = walk->chain->maps->property[p] + at.start;
    double *change = line->property_change[p] + origin_of(walk);
    const double *value = line->property[p] + origin_of(walk);
    if (transposed) continue_line(walk, true, line->property_change[p]);
    for (int i = 0; i < at.count; i++) {
      ws_chain(transposed, &change[i], 1.0 / value[i], &map[i * at.stride]);
    }
    if (!transposed) continue_line(walk, false, line->property_change[p]);
  }
}

// ---- Between a line and the planes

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

static void chain_planes(const line_walk *walk, int index, const ws_line_chain *line) {
  const ws_axis *axis = walk->builder->axis;
  const int64_t pitch = ws_plane_pitch(axis[0].size);
  const int count = axis[walk->axis].size + 2 * WS_MARGIN;
  for (int image = walk->first_image[index]; image >= 0; image = walk->next_image[image]) {
    const run at = walk->axis == 0 ? (run){image * pitch, 1, count} : (run){image, pitch, count};
    for (int p = walk->first_plane; p < walk->end_plane; p++) {
      if (!walk->chain->medium->plane[p]) continue;
      chain_image(walk, p, at, line->plane_change[p] + WS_MAX_RADIUS);
    }
  }
}

// ---- All lines

enum { ARRAYS = 2 * WS_PROPERTIES + WS_MAX_PLANES + WS_LINE_WORK };  // the most that a line has

static double *take_zeros(double **memory, int count) {
  *memory += count;
  return memset(*memory - count, 0, (size_t)count * sizeof **memory);
}

static void chain_line(const line_walk *walk, int index, ws_line_visitor *visit, double *memory) {
  const ws_builder *builder = walk->builder;
  const run in_maps = map_run(walk, index);
  ws_line_chain line = {.transposed = walk->chain->transposed,
                        .axis = walk->axis,
                        .count = walk->count,
                        .across = builder->axis[!walk->axis].pml[0] + index,
                        .node = walk->node};
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (!builder->model->has_property[p]) continue;
    line.property[p] = take_zeros(&memory, line.count);
    line.property_change[p] = take_zeros(&memory, line.count);
    read_property(walk, p, in_maps, line.property[p]);
  }
  for (int p = walk->first_plane; p < walk->end_plane; p++) {
    line.plane_change[p] = take_zeros(&memory, line.count);
  }
  for (int w = 0; w < WS_LINE_WORK; w++) line.work[w] = memory + (int64_t)w * line.count;
  if (line.transposed) {
    chain_planes(walk, index, &line);
    visit(builder, &line);
    chain_maps(walk, in_maps, &line);
  } else {
    chain_maps(walk, in_maps, &line);
    visit(builder, &line);
    chain_planes(walk, index, &line);
  }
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
  const int threads = ws_threads_for(builder, (int64_t)lines * entries / 16384);
  const size_t per_thread = (size_t)ARRAYS * entries;
  double *memory = malloc(threads * per_thread * sizeof *memory);
  int *lists = malloc(((size_t)entries + lines + images) * sizeof *lists);
  const wavesim_status status = memory && lists ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  if (status == WAVESIM_OK) {
    const line_walk walk = {builder, chain,           axis,
                            first,   first + count,   entries,
                            lists,   lists + entries, lists + entries + lines};
    list_nodes(&walk, images);
    // The two outer lines have the most images, so the first two threads begin with them.
    const int chunk = axis == 0 ? 4 : 32;
#pragma omp parallel for num_threads(threads) schedule(dynamic, chunk)
    for (int n = 0; n < lines; n++) {
      const int index = (n + lines - WS_MIN(chunk, lines)) % lines;
      chain_line(&walk, index, visit, memory + omp_get_thread_num() * per_thread);
    }
  }
  free(memory);
  free(lists);
  return status;
}

int ws_threads_for(const ws_builder *builder, int64_t tasks) {
  const int given = builder->options.threads;
  return (int)WS_MIN(given > 0 ? given : omp_get_max_threads(), 1 + tasks);
}
