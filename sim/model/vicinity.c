#include "sim/model/vicinity.h"

#include "sim/model/quadrant.h"
#include "sim/model/subcell.h"

enum { WIDTH = WS_SPAN + 2 * WS_VICINITY_HALO };

static const ws_distortion unreached = {.size = INFINITY};

// The way from the point to a node, along one axis and then the other.
typedef struct {
  ws_distortion distortion;
  double rigid, free;  // lengths inside obstacles
} path;

typedef struct {
  const ws_builder *builder;
  ws_medium_patch *patch;
  ws_vicinity *vicinity;
  double point[2];       // in metres
  int nearest;           // of the four corners, which count with x fastest
  ws_obstacle obstacle;  // at the point
  double density;        // at the point; 0 in an obstacle
  path to[4];
  bool corner_is_fluid[4];
} point_view;

static int node_of_corner(int corner) {
  return (WS_SPAN_BEFORE + corner / 2) * WS_SPAN + WS_SPAN_BEFORE + corner % 2;
}

static int cell_of(int node) {
  return (WS_VICINITY_HALO + node / WS_SPAN) * WIDTH + WS_VICINITY_HALO + node % WS_SPAN;
}

// ---- from the point to the four nodes around it ----

static void note_medium(const ws_piece *piece, void *context) {
  point_view *view = context;
  view->obstacle = piece->obstacle;
  if (piece->obstacle) return;
  view->density = ws_density_in(view->builder, piece->property);
}

static double slope_at(const point_view *view, int cell, int stride) {
  const ws_medium_patch *patch = view->patch;
  if (patch->obstacle[cell - stride] || patch->obstacle[cell + stride]) return 0.0;
  double row[3];
  for (int n = 0; n < 3; n++) row[n] = ws_density_at(view->builder, patch, cell + (n - 1) * stride);
  return ws_limit_slope(view->vicinity->is_smooth, row).value;
}

static void find_medium(point_view *view) {
  const int node = node_of_corner(view->nearest), cell = cell_of(node);
  const ws_quadrant spot = {{{view->point[0], 0.0}, {view->point[1], 0.0}}, cell};
  view->obstacle = WS_OBSTACLE_RIGID;
  ws_each_piece(view->builder, view->patch, &spot, note_medium, view);
  if (view->obstacle || view->patch->obstacle[cell]) return;
  if (view->density != ws_density_at(view->builder, view->patch, cell)) return;
  const double change = slope_at(view, cell, 1) * ws_offset_of(view->vicinity, node, 0) +
                        slope_at(view, cell, WIDTH) * ws_offset_of(view->vicinity, node, 1);
  view->density = WS_MAX(view->density - change, 0.5 * view->density);
}

typedef struct {
  const ws_builder *builder;
  int axis;
  double mean;
} compliance_along;

static void add_compliance(const ws_piece *piece, void *context) {
  compliance_along *line = context;
  if (piece->obstacle) return;
  const double speed = piece->property[WS_SPEED];
  line->mean += ws_line_share(piece->samples.word[line->axis][0]) /
                (ws_density_in(line->builder, piece->property) * speed * speed);
}

static double compliance_before(const point_view *view, int axis, bool is_crossed) {
  const int node = node_of_corner(view->nearest), cell = cell_of(node);
  const double before = 0.5 - ws_offset_of(view->vicinity, node, axis);
  if (!is_crossed || !view->patch->crossings[cell]) return before;
  double part[2];
  for (int end = 0; end < 2; end++) {
    ws_quadrant to_side = {{{view->point[0], 0.0}, {view->point[1], 0.0}}, cell};
    to_side.ray[axis].extent = (end - before) * view->builder->spacing[axis];
    compliance_along line = {view->builder, axis, 0.0};
    ws_each_piece(view->builder, view->patch, &to_side, add_compliance, &line);
    part[end] = fabs(end - before) * line.mean;
  }
  return part[0] + part[1] > 0.0 ? part[0] / (part[0] + part[1]) : before;
}

// `length` is negative towards the lower end of the axis.
static void distort(const point_view *view, double density, int axis, double length,
                    ws_distortion *distortion) {
  const double shift = length * (density / view->density - 1.0);
  distortion->shift[axis] += shift;
  distortion->size += ws_magnitude(view->vicinity->is_smooth, shift).value;
}

typedef struct {
  const point_view *view;
  double offset[2];
  path by_first_axis[2];
} two_paths;

static void add_to_paths(const ws_piece *piece, void *context) {
  two_paths *paths = context;
  const point_view *view = paths->view;
  for (int leg = 0; leg < 4; leg++) {
    const int first = leg / 2, axis = leg % 2, line = axis == first ? 0 : WS_LINES - 1;
    const double length = paths->offset[axis] * ws_line_share(piece->samples.word[axis][line]);
    path *way = &paths->by_first_axis[first];
    if (piece->obstacle == WS_OBSTACLE_RIGID) way->rigid += fabs(length);
    if (piece->obstacle == WS_OBSTACLE_FREE) way->free += fabs(length);
    if (piece->obstacle || view->obstacle) continue;
    distort(view, ws_density_in(view->builder, piece->property), axis, length, &way->distortion);
  }
}

static bool is_better(path a, path b) {
  if (fabs(a.free - b.free) > WS_TIED_WAYS) return a.free < b.free;
  if (fabs(a.rigid - b.rigid) > WS_TIED_WAYS) return a.rigid < b.rigid;
  return b.distortion.size - a.distortion.size > WS_TIED_WAYS;
}

static path trace_to(const point_view *view, int node) {
  ws_quadrant between = {.cell = cell_of(node)};
  two_paths paths = {.view = view};
  for (int axis = 0; axis < 2; axis++) {
    paths.offset[axis] = ws_offset_of(view->vicinity, node, axis);
    between.ray[axis] =
        (ws_ray){view->point[axis], paths.offset[axis] * view->builder->spacing[axis]};
  }
  ws_each_piece(view->builder, view->patch, &between, add_to_paths, &paths);
  return paths.by_first_axis[is_better(paths.by_first_axis[1], paths.by_first_axis[0])];
}

static bool is_whole_obstacle(const point_view *view, int corner) {
  const int cell = cell_of(node_of_corner(corner));
  return view->patch->obstacle[cell] && !ws_cut_of(view->patch, cell);
}

static double distance_to(const point_view *view, int corner) {
  const int node = node_of_corner(corner);
  return fabs(ws_offset_of(view->vicinity, node, 0)) + fabs(ws_offset_of(view->vicinity, node, 1));
}

static bool may_start_at(const point_view *view, int corner) {
  const int node = node_of_corner(corner), cell = cell_of(node);
  if (view->patch->obstacle[cell] == WS_OBSTACLE_RIGID || view->to[corner].free > 0.0) return false;
  if (!view->corner_is_fluid[corner] && (corner != view->nearest || view->patch->obstacle[cell]))
    return false;
  for (int axis = 0; axis < 2; axis++) {
    if (fabs(ws_offset_of(view->vicinity, node, axis)) == 1.0) return false;
  }
  // Two nodes of a mask that meet at their corners are a wall, and the point is on its nearer side.
  if (!is_whole_obstacle(view, corner ^ 1) || !is_whole_obstacle(view, corner ^ 2)) return true;
  const double own = distance_to(view, corner), opposite = distance_to(view, corner ^ 3);
  return own < opposite || (own == opposite && corner < 2) || is_whole_obstacle(view, corner ^ 3);
}

// The point starts from the nodes that it can see. Failing those it takes one: the node that stands
// for its cell from inside an obstacle, or if the point is inside too, the one with the least of
// the obstacle in between. Returns one of them, or -1 for none.
static int start_at_corners(const point_view *view, ws_distortion *distortion) {
  int best = -1;
  for (int corner = 0; corner < 4; corner++) {
    if (!may_start_at(view, corner)) continue;
    const path way = view->to[corner];
    if (!view->obstacle && way.rigid == 0.0) {
      distortion[node_of_corner(corner)] = way.distortion;
    } else if (!view->obstacle && view->corner_is_fluid[corner]) {
      continue;
    }
    const bool is_tied = best >= 0 && !is_better(view->to[best], way);
    if (best < 0 || is_better(way, view->to[best]) ||
        (is_tied && distance_to(view, corner) < distance_to(view, best))) {
      best = corner;
    }
  }
  if (best >= 0) distortion[node_of_corner(best)] = view->to[best].distortion;
  return best < 0 ? -1 : node_of_corner(best);
}

static bool is_in_grid(const point_view *view, int node) {
  for (int axis = 0; axis < 2; axis++) {
    const double index =
        view->point[axis] / view->builder->spacing[axis] + ws_offset_of(view->vicinity, node, axis);
    if (index < -0.5 || index > view->builder->size[axis] - 0.5) return false;
  }
  return true;
}

// A point in a recess of an obstacle may see none of the four, but some of the twelve around them.
static int start_further_out(const point_view *view, ws_distortion *distortion) {
  int start = -1;
  for (int n = 0; n < 16; n++) {
    const int node = node_of_corner(0) + (n / 4 - 1) * WS_SPAN + n % 4 - 1;
    if (!is_in_grid(view, node) || view->patch->obstacle[cell_of(node)]) continue;
    const path way = trace_to(view, node);
    if (way.rigid > 0.0 || way.free > 0.0) continue;
    distortion[node] = way.distortion;
    start = node;
  }
  return start;
}

// Also averages the patch's cut cells, once it has no more need of the values at their nodes.
static int find_start(point_view *view, bool is_crossed) {
  ws_medium_patch *patch = view->patch;
  ws_distortion *distortion = view->vicinity->distortion;
  const int nearest = node_of_corner(view->nearest), cell = cell_of(nearest);
  const bool is_plain = !patch->obstacle[cell] && !(is_crossed && patch->crossings[cell]);
  for (int corner = 0; corner < 4 && !is_plain; corner++) {
    view->to[corner] = trace_to(view, node_of_corner(corner));
    view->corner_is_fluid[corner] = !patch->obstacle[cell_of(node_of_corner(corner))];
  }
  if (is_crossed) ws_average_cut_cells(view->builder, patch, NULL);
  if (is_plain) {
    distortion[nearest] = (ws_distortion){0};
    return nearest;
  }
  const int start = start_at_corners(view, distortion);
  return start < 0 && !view->obstacle ? start_further_out(view, distortion) : start;
}

// ---- on from those nodes ----

// Replaces the way to a node by a shorter one. A smooth vicinity blends ways of about equal length.
static void offer_way(ws_vicinity *vicinity, int from, int to, ws_distortion further) {
  ws_distortion *own = &vicinity->distortion[to];
  const ws_sloped share = ws_share_of_shorter(vicinity->is_smooth, own->size - further.size);
  if (share.value == 0.0) return;
  const ws_distortion gain = {{further.shift[0] - own->shift[0], further.shift[1] - own->shift[1]},
                              further.size - own->size};
  vicinity->link[vicinity->link_count++] = (ws_way_link){from, to, share, gain};
  const double rest = 1.0 - share.value;
  *own = further;
  if (rest == 0.0) return;
  for (int axis = 0; axis < 2; axis++) own->shift[axis] -= rest * gain.shift[axis];
  own->size -= rest * gain.size;
}

// Takes the way to a node on along a link.
static void extend(const point_view *view, int node, int axis, int end) {
  const int step = end ? 1 : -1, next = node + step * (axis == 0 ? 1 : WS_SPAN);
  const int cell = cell_of(node), next_cell = cell_of(next);
  ws_distortion *distortion = view->vicinity->distortion;
  if (isinf(distortion[node].size)) return;
  const ws_face face = ws_face_after(view->builder, view->patch, axis, WS_MIN(cell, next_cell));
  // A node that is held at zero may lie in fluid, beside a thin wall, and lead on to others.
  const bool is_held = view->patch->obstacle[cell] || view->patch->obstacle[next_cell];
  if (face.aperture == 0.0 || (is_held && !face.link_is_fluid)) return;
  ws_distortion further = distortion[node];
  if (!is_held) distort(view, face.density, axis, step, &further);
  offer_way(view->vicinity, node, next, further);
}

static void cross_from(const point_view *view, int corner, int axis) {
  extend(view, node_of_corner(corner), axis, !(corner >> axis & 1));
}

// A smooth vicinity would count a way twice if it came round again, so there they only lead away
// from the nearest corner.
static void join_corners(const point_view *view) {
  if (!view->vicinity->is_smooth) {
    for (int n = 0; n < 16; n++) cross_from(view, n % 4, n / 4 % 2);
    return;
  }
  for (int axis = 0; axis < 2; axis++) {
    cross_from(view, view->nearest, axis);
    cross_from(view, view->nearest ^ (1 << axis), !axis);
  }
}

// Past the four corners ways only lead outward, so that none bends back behind the end of a wall.
static void spread(const point_view *view) {
  view->vicinity->link_count = 0;
  join_corners(view);
  for (int corner = 0; corner < 4; corner++) {
    const int end[2] = {corner % 2, corner / 2};
    for (int j = 0; j < WS_SINC_REACH; j++) {
      for (int i = 0; i < WS_SINC_REACH; i++) {
        const int node = node_of_corner(corner) + (end[1] ? j : -j) * WS_SPAN + (end[0] ? i : -i);
        if (i + 1 < WS_SINC_REACH) extend(view, node, 0, end[0]);
        if (j + 1 < WS_SINC_REACH) extend(view, node, 1, end[1]);
      }
    }
  }
}

static void find_zeros(const point_view *view, int node) {
  ws_vicinity *vicinity = view->vicinity;
  for (int h = 0; h < 4; h++) {
    const int axis = h / 2, end = h % 2;
    const double way = ws_way_to_free(view->patch, axis, end, cell_of(node), 1);
    if (isinf(way) || vicinity->distortion[node].size > 0.5) continue;
    double *place = vicinity->zero[vicinity->zero_count++];
    for (int a = 0; a < 2; a++) place[a] = ws_offset_of(vicinity, node, a);
    place[axis] += end ? way : -way;
  }
}

// A jump shows in the third difference of the faces' densities, and a smooth change hardly does.
static void find_jumps(const point_view *view, int axis, int line) {
  const int first = axis == 0 ? line * WS_SPAN : line, step = axis == 0 ? 1 : WS_SPAN;
  const int stride = axis == 0 ? 1 : WIDTH;
  double density[WS_SPAN + 3];
  bool is_clear[WS_SPAN + 3];
  for (int f = 0; f < WS_SPAN + 3; f++) {
    const int cell = cell_of(first) + (f - 2) * stride;
    const ws_face face = ws_face_after(view->builder, view->patch, axis, cell);
    is_clear[f] = face.aperture == 1.0 && !view->patch->obstacle[cell] &&
                  !view->patch->obstacle[cell + stride];
    density[f] = face.density / view->density;
  }
  for (int i = 0; i < WS_SPAN; i++) {
    const double *d = density + i;
    const bool *clear = is_clear + i;
    double *jump = &view->vicinity->jump[first + i * step][axis];
    *jump = ws_magnitude(view->vicinity->is_smooth, (d[3] - d[0]) - 3.0 * (d[2] - d[1])).value;
    if (!(clear[0] && clear[1] && clear[2] && clear[3])) *jump = 0.0;
    if (!clear[i <= WS_SPAN_BEFORE ? 2 : 1]) *jump = INFINITY;
  }
}

void ws_survey_vicinity(const ws_builder *builder, const int before[2], ws_medium_patch *patch,
                        ws_vicinity *vicinity) {
  const ws_rect area = {before[0] - WS_SPAN_BEFORE, before[1] - WS_SPAN_BEFORE, WS_SPAN, WS_SPAN};
  ws_patch_place(builder, patch, area, WS_VICINITY_HALO);
  const bool is_crossed = ws_find_outlines(builder, patch);
  ws_patch_sample(builder, patch, NULL);
  point_view view = {.builder = builder, .patch = patch, .vicinity = vicinity};
  for (int axis = 0; axis < 2; axis++) {
    const double cells = before[axis] - builder->axis[axis].pml[0] + vicinity->fraction[axis];
    view.point[axis] = cells * builder->spacing[axis];
    view.nearest += (vicinity->fraction[axis] > 0.5) << axis;
  }
  vicinity->nearest = node_of_corner(view.nearest);
  vicinity->is_smooth =
      builder->spec->medium.max_speed > 0.0 && builder->spec->medium.shape_count == 0;
  find_medium(&view);
  for (int a = 0; a < 2; a++)
    vicinity->compliance_before[a] = compliance_before(&view, a, is_crossed);
  for (int node = 0; node < WS_SPAN_NODES; node++) vicinity->distortion[node] = unreached;
  const int start = find_start(&view, is_crossed);
  vicinity->in_obstacle = start < 0;
  if (start < 0) return;
  const int cell = cell_of(start);
  const double at_start = ws_density_at(builder, patch, cell);
  if (view.obstacle) view.density = at_start;
  vicinity->density = view.density;
  vicinity->divisor =
      builder->physics->source_divisor(builder, patch, cell) * (view.density / at_start);
  spread(&view);
  vicinity->zero_count = 0;
  for (int node = 0; node < WS_SPAN_NODES; node++) {
    find_zeros(&view, node);
    if (patch->obstacle[cell_of(node)]) vicinity->distortion[node] = unreached;
  }
  for (int n = 0; n < 2 * WS_SPAN; n++) find_jumps(&view, n % 2, n / 2);
}
