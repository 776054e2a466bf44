#include "io/read/geometry.h"

#include <math.h>

#include "base/text.h"

typedef struct {
  const ws_trace_header *rows;
  int64_t count;
  const ws_geometry_options *options;
} survey;

typedef struct {
  double east, north;
} vector;

static vector on_map(const survey *all, ws_map_point point) {
  return (vector){point.east * all->options->scale, point.north * all->options->scale};
}

static vector difference(vector a, vector b) {
  return (vector){a.east - b.east, a.north - b.north};
}

static double dot(vector a, vector b) {
  return a.east * b.east + a.north * b.north;
}

static vector unit(vector a) {
  const double length = sqrt(dot(a, a));
  return (vector){a.east / length, a.north / length};
}

// A NaN leaves it as it is.
static void widen(double range[2], double value) {
  range[0] = fmin(range[0], value);
  range[1] = fmax(range[1], value);
}

// ---- Fitting the line. It is fitted to all shots, so that x does not depend on which are chosen.

// The stations are each trace's source and receiver. A missing receiver counts as its source.
static vector station(const survey *all, int64_t index) {
  const ws_trace_header *row = &all->rows[index / 2];
  return on_map(all, index % 2 && !isnan(row->receiver.east) ? row->receiver : row->source);
}

typedef struct {
  vector first;  // the station that lies farthest back
  double length;
} extent;

static extent extent_along(const survey *all, vector direction) {
  extent found = {station(all, 0), 0};
  double range[2] = {0, 0};
  for (int64_t i = 1; i < 2 * all->count; i++) {
    const double along = dot(difference(station(all, i), station(all, 0)), direction);
    if (along < range[0]) found.first = station(all, i);
    widen(range, along);
  }
  found.length = range[1] - range[0];
  return found;
}

// The stations' principal axis, with its larger component positive.
static vector principal_axis(const survey *all) {
  const double count = 2 * (double)all->count;
  vector mean = {0, 0};
  for (int64_t i = 0; i < 2 * all->count; i++) {
    mean.east += station(all, i).east / count;
    mean.north += station(all, i).north / count;
  }
  double excess = 0, cross = 0;
  for (int64_t i = 0; i < 2 * all->count; i++) {
    const vector away = difference(station(all, i), mean);
    excess += (away.east * away.east - away.north * away.north) / 2;
    cross += away.east * away.north;
  }
  const double larger = fabs(excess) + sqrt(excess * excess + cross * cross);
  if (larger == 0) return (vector){1, 0};
  return unit(excess >= 0 ? (vector){larger, cross} : (vector){cross, larger});
}

static wavesim_status fit_line(const survey *all, ws_map_line *line, wavesim_error *error) {
  const double east = extent_along(all, (vector){1, 0}).length;
  const double north = extent_along(all, (vector){0, 1}).length;
  if (fmin(east, north) <= 0.01 * fmax(east, north)) {
    *line = (ws_map_line){.to = {east >= north, east < north}};
    return WAVESIM_OK;
  }
  const vector axis = principal_axis(all);
  const extent along = extent_along(all, axis);
  const double width = extent_along(all, (vector){-axis.north, axis.east}).length;
  *line = (ws_map_line){
      {along.first.east, along.first.north},
      {along.first.east + along.length * axis.east, along.first.north + along.length * axis.north}};
  if (width <= 0.25 * along.length) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "its sources and receivers cover %.6g m by %.6g m, which is not a 2D line; to "
                 "project them onto one all the same, give `line`",
                 along.length, width);
}

// ---- Choosing shots

static int64_t end_of_shot(const survey *all, int64_t first) {
  int64_t end = first + 1;
  while (end < all->count && ws_is_same_shot(&all->rows[first], &all->rows[end])) end++;
  return end;
}

// Returns how many are chosen. `shots` may be NULL.
static int64_t choose_shots(const survey *all, ws_geometry_shot *shots) {
  const double *records = all->options->records;
  int64_t within = 0, chosen = 0;
  for (int64_t first = 0, end; first < all->count; first = end) {
    end = end_of_shot(all, first);
    const double record = all->rows[first].record;
    if (records && (record < records[0] || record > records[1])) continue;
    if (within++ % all->options->every != 0) continue;
    if (shots) shots[chosen] = (ws_geometry_shot){.first = first, .count = end - first};
    chosen++;
  }
  return chosen;
}

// ---- Projecting them

typedef struct {
  const survey *all;
  vector from, direction;
  double longest_offset;
  double shortening, shortened_record;  // the most that the projection takes from an offset
} projection;

static void project(const projection *onto, ws_map_point point, const double *depth, double at[2],
                    double (*range)[2]) {
  at[0] = dot(difference(on_map(onto->all, point), onto->from), onto->direction);
  at[1] = depth && !isnan(at[0]) ? *depth : point.depth * onto->all->options->scale;
  for (int axis = 0; axis < 2; axis++) widen(range[axis], at[axis]);
}

static void measure_offset(projection *onto, const ws_trace_header *row) {
  const vector apart = difference(on_map(onto->all, row->receiver), on_map(onto->all, row->source));
  const double offset = sqrt(dot(apart, apart)), lost = offset - fabs(dot(apart, onto->direction));
  onto->longest_offset = fmax(onto->longest_offset, offset);
  if (lost <= onto->shortening) return;
  onto->shortening = lost;
  onto->shortened_record = row->record;
}

static void project_shot(projection *onto, ws_geometry_shot *shot, ws_geometry *made) {
  const ws_geometry_options *options = onto->all->options;
  const ws_trace_header *rows = onto->all->rows;
  project(onto, rows[shot->first].source, options->source_depth, shot->source, made->source_range);
  for (int64_t i = shot->first; i < shot->first + shot->count; i++) {
    project(onto, rows[i].receiver, options->receiver_depth, made->receivers[i],
            made->receiver_range);
    made->is_dead[i] = rows[i].is_dead != 0;
    made->dead_traces += made->is_dead[i];
    if (!made->is_dead[i]) measure_offset(onto, &rows[i]);
  }
  made->traces += shot->count;
  made->fewest_receivers = WS_MIN(made->fewest_receivers, shot->count);
  made->most_receivers = WS_MAX(made->most_receivers, shot->count);
}

static wavesim_status project_shots(const survey *all, ws_geometry *made, wavesim_error *error) {
  const vector from = {made->line.from[0], made->line.from[1]};
  const vector to = {made->line.to[0], made->line.to[1]};
  projection onto = {all, from, .direction = unit(difference(to, from))};
  if (!(dot(onto.direction, onto.direction) > 0.5)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "`line` needs two different points");
  }
  for (int64_t s = 0; s < made->shot_count; s++) project_shot(&onto, &made->shots[s], made);
  // Coordinates in whole metres can cost an offset up to 1.5 m.
  if (onto.shortening > fmax(1e-3 * onto.longest_offset, 1.5 * all->options->scale)) {
    ws_explain(&made->warning,
               "its sources and receivers do not all lie on the line. Projecting them onto it "
               "shortens offsets by up to %.3g m, in record %.0f; the longest offset is %.6g m",
               onto.shortening, onto.shortened_record, onto.longest_offset);
  }
  return WAVESIM_OK;
}

wavesim_status ws_geometry_make(const ws_array *headers, const ws_geometry_options *options,
                                ws_geometry *geometry, wavesim_error *error) {
  const survey all = {headers->data, headers->rows, options};
  *geometry = (ws_geometry){.shot_count = choose_shots(&all, NULL),
                            .fewest_receivers = INT64_MAX,
                            .source_range = {{NAN, NAN}, {NAN, NAN}},
                            .receiver_range = {{NAN, NAN}, {NAN, NAN}}};
  if (geometry->shot_count == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "`records` chooses no shot: its records are numbered from %.0f to %.0f",
                   all.rows[0].record, all.rows[all.count - 1].record);
  }
  if (options->line) {
    geometry->line = *options->line;
  } else {
    WS_TRY(fit_line(&all, &geometry->line, error));
  }
  geometry->shots = calloc((size_t)geometry->shot_count, sizeof *geometry->shots);
  geometry->receivers = calloc((size_t)all.count, sizeof *geometry->receivers);
  geometry->is_dead = calloc((size_t)all.count, sizeof *geometry->is_dead);
  if (!geometry->shots || !geometry->receivers || !geometry->is_dead) {
    return WS_OUT_OF_MEMORY(error);
  }
  choose_shots(&all, geometry->shots);
  return project_shots(&all, geometry, error);
}

void ws_geometry_release(ws_geometry *geometry) {
  free(geometry->shots);
  free(geometry->receivers);
  free(geometry->is_dead);
  *geometry = (ws_geometry){0};
}

wavesim_error ws_describe_line(ws_map_line line) {
  const bool is_axis = line.from[0] == 0 && line.from[1] == 0 && fmin(line.to[0], line.to[1]) == 0;
  wavesim_error text;
  ws_explain(&text, "x is %s: line = { from = [%s, %s]; to = [%s, %s]; };",
             !is_axis         ? "the distance along the line"
             : line.to[0] > 0 ? "the headers' X"
                              : "the headers' Y",
             ws_number_to_text(line.from[0]).text, ws_number_to_text(line.from[1]).text,
             ws_number_to_text(line.to[0]).text, ws_number_to_text(line.to[1]).text);
  return text;
}
