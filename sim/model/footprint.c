// Between nodes, the weights are a windowed sinc along each axis. Weights past a side are mirrored
// back. Near an obstacle or a jump in density they become those of a fit to the nodes on the
// point's own side. Without `subcell` they only avoid obstacles, by the widest Lagrange polynomial
// that can. The gradient's weights are the slope of a polynomial along an axis and the sinc across
// it, and give way to kriging as the others do to the fit, or beside an outline or a wall to the
// fluxes.
#include "sim/model/footprint.h"

#include <float.h>

#include "sim/model/fit.h"
#include "sim/model/flux.h"
#include "sim/model/kriging.h"

enum { SPAN = WS_SPAN, BEFORE = WS_SPAN_BEFORE };

// Holds the error under 4e-4 from 6 points a wavelength up.
#define SINC_TAPER 8.0

// The relative jumps in density between which the fit takes over from the sinc.
static const ws_interval troubling_jump = {0.05, 0.15};

// A point along one axis. Slot i of its weights is that of node `before` + i - BEFORE.
typedef struct {
  int before;       // the last node that is not past it, in the grid with its PML
  double fraction;  // of a cell past that node
  double weight[SPAN];
} axis_point;

static bool locate(const ws_builder *builder, int axis, double coordinate, axis_point *point) {
  const ws_axis *whole = &builder->axis[axis];
  double cells = coordinate / builder->spacing[axis];
  if (fabs(cells - rint(cells)) <= WS_SNAP) cells = rint(cells);
  const int last = builder->size[axis] - (whole->edge[0] != WS_EDGE_PERIODIC);
  // In float32, both a spacing and its product with the last index may have been rounded up.
  if (cells > last && cells <= last * (1.0 + FLT_EPSILON)) cells = last;
  if (!(cells >= 0.0 && cells <= last)) return false;
  *point = (axis_point){.before = (int)cells + whole->pml[0], .fraction = cells - floor(cells)};
  return true;
}

bool ws_is_on_grid(const ws_builder *builder, ws_point point) {
  axis_point along;
  return locate(builder, 0, point.x, &along) && locate(builder, 1, point.y, &along);
}

static double lagrange_weight(int node, int reach, double fraction) {
  if (node <= -reach || node > reach) return 0.0;
  double weight = 1.0;
  for (int other = 1 - reach; other <= reach; other++) {
    if (other != node) weight *= (fraction - other) / (node - other);
  }
  return weight;
}

static void weigh(axis_point *point, int reach) {
  double sum = 0.0;
  for (int i = 0; i < SPAN; i++) {
    point->weight[i] = reach == WS_SINC_REACH
                           ? ws_windowed_sinc(i - BEFORE - point->fraction, reach, SINC_TAPER)
                           : lagrange_weight(i - BEFORE, reach, point->fraction);
    sum += point->weight[i];
  }
  for (int i = 0; i < SPAN; i++) point->weight[i] /= sum;
}

// Returns whether the weights keep clear of obstacles. `patch` is NULL where there are none.
static bool try_reach(axis_point point[2], int reach, const ws_medium_patch *patch,
                      double *weight) {
  weigh(&point[0], reach);
  weigh(&point[1], reach);
  bool clear = true;
  for (int cell = 0; cell < SPAN * SPAN; cell++) {
    weight[cell] = point[0].weight[cell % SPAN] * point[1].weight[cell / SPAN];
    if (patch && patch->obstacle[cell] && weight[cell] != 0.0) clear = false;
  }
  return clear;
}

// For bilinear weights. A rigid node's weight is shared among the other nodes. A free node's is
// dropped, since the field is zero there.
static void leave_out_obstacles(const ws_medium_patch *patch, double *weight) {
  double kept = 0.0;
  for (int cell = 0; cell < SPAN * SPAN; cell++) {
    if (patch->obstacle[cell] != WS_OBSTACLE_RIGID) kept += weight[cell];
  }
  for (int cell = 0; cell < SPAN * SPAN; cell++) {
    if (weight[cell] != 0.0) weight[cell] = patch->obstacle[cell] ? 0.0 : weight[cell] / kept;
  }
}

static void weigh_by_nodes(const ws_builder *builder, axis_point point[2], ws_medium_patch *patch,
                           double *weight, ws_footprint *footprint) {
  const ws_rect area = {point[0].before - BEFORE, point[1].before - BEFORE, SPAN, SPAN};
  ws_patch_place(builder, patch, area, 0);
  ws_patch_sample(builder, patch, NULL);
  int reach = WS_SINC_REACH;
  while (reach > 0 && !try_reach(point, reach, patch, weight)) reach--;
  if (reach == 0) leave_out_obstacles(patch, weight);
  int nearest = 0;
  for (int cell = 0; cell < SPAN * SPAN; cell++) {
    if (weight[cell] > weight[nearest]) nearest = cell;
  }
  footprint->in_obstacle = weight[nearest] == 0.0;
  if (!footprint->in_obstacle)
    footprint->divisor = builder->physics->source_divisor(builder, patch, nearest);
}

// The sinc errs by a jump's size times its weight there, and most halfway between nodes.
static double error_per_jump(const ws_vicinity *vicinity, int axis, double sinc) {
  const double part = vicinity->fraction[axis];
  return 4.0 * part * (1.0 - part) * fabs(sinc);
}

static double share_for_jump(double jump) {
  const double share = (jump - troubling_jump.low) / (troubling_jump.high - troubling_jump.low);
  return WS_MIN(WS_MAX(share, 0.0), 1.0);
}

static double share_of_fit(const ws_vicinity *vicinity, const double *sinc) {
  double jump = 0.0;
  for (int node = 0; node < SPAN * SPAN; node++) {
    if (sinc[node] == 0.0) continue;
    if (isinf(vicinity->distortion[node].size)) return 1.0;
    for (int axis = 0; axis < 2; axis++) {
      if (vicinity->fraction[axis] == 0.0) continue;
      jump += error_per_jump(vicinity, axis, sinc[node]) * vicinity->jump[node][axis];
    }
  }
  return share_for_jump(jump);
}

static bool is_on_edge(const ws_builder *builder, const axis_point point[2], int a, ws_edge edge) {
  return point[a].fraction == 0.0 && ws_is_on_edge(&builder->axis[a], point[a].before, edge);
}

static bool is_on_free_side(const ws_builder *builder, const axis_point point[2]) {
  return is_on_edge(builder, point, 0, WS_EDGE_ODD) || is_on_edge(builder, point, 1, WS_EDGE_ODD);
}

// A vicinity starts from the nearest node. Halfway between two, rounding must not choose it.
static void survey(const ws_builder *builder, const axis_point point[2], ws_medium_patch *patch,
                   ws_vicinity *vicinity) {
  for (int axis = 0; axis < 2; axis++) {
    const double fraction = point[axis].fraction;
    vicinity->fraction[axis] = fabs(fraction - 0.5) <= WS_SNAP ? 0.5 : fraction;
  }
  ws_survey_vicinity(builder, (int[]){point[0].before, point[1].before}, patch, vicinity);
}

// A point's weights are those of the sinc, and by `share` those of the fit.
typedef struct {
  ws_vicinity vicinity;
  double sinc[SPAN * SPAN], share;
  double fitted[SPAN * SPAN];  // unless the share is zero
} mixture;

static void weigh_by_vicinity(const ws_builder *builder, axis_point point[2],
                              ws_medium_patch *patch, mixture *mix, double *weight,
                              ws_footprint *footprint) {
  ws_vicinity *vicinity = &mix->vicinity;
  survey(builder, point, patch, vicinity);
  footprint->in_obstacle = vicinity->in_obstacle;
  mix->share = 0.0;
  if (vicinity->in_obstacle) {
    memset(weight, 0, sizeof mix->sinc);
    return;
  }
  footprint->divisor = vicinity->divisor;
  try_reach(point, WS_SINC_REACH, NULL, mix->sinc);
  memcpy(weight, mix->sinc, sizeof mix->sinc);
  // On a free side the sinc rightly gives no taps, but the fit's weights would only nearly cancel.
  if (vicinity->is_smooth && is_on_free_side(builder, point)) return;
  mix->share = share_of_fit(vicinity, mix->sinc);
  if (mix->share == 0.0) return;
  ws_fit_weights(vicinity, mix->fitted);
  for (int node = 0; node < SPAN * SPAN; node++) {
    weight[node] = (1.0 - mix->share) * weight[node] + mix->share * mix->fitted[node];
  }
}

// The node that stands at a slot, the sign of the field there (0 where it is always zero), and the
// first slot with that node.
typedef struct {
  int node, sign, first;
} folded_slot;

static void fold(const ws_axis *axis, const axis_point *point, folded_slot slot[SPAN]) {
  for (int i = 0; i < SPAN; i++) {
    slot[i].node = ws_fold(axis, point->before + i - BEFORE, &slot[i].sign);
    if (ws_is_on_edge(axis, slot[i].node, WS_EDGE_ODD)) slot[i].sign = 0;
    slot[i].first = 0;
    while (slot[slot[i].first].node != slot[i].node) slot[i].first++;
  }
}

// Sets tap_of[cell] to the number of its tap, from 1, times the field's sign there; or to 0.
static void fold_taps(const ws_axis axis[2], const axis_point point[2], const double *weight,
                      ws_footprint *footprint, int *tap_of) {
  folded_slot across[SPAN], down[SPAN];
  fold(&axis[0], &point[0], across);
  fold(&axis[1], &point[1], down);
  int tap_number[SPAN][SPAN] = {{0}};  // from 1
  for (int cell = 0; cell < SPAN * SPAN; cell++) {
    const folded_slot x = across[cell % SPAN], y = down[cell / SPAN];
    tap_of[cell] = 0;
    if (weight[cell] == 0.0 || x.sign == 0 || y.sign == 0) continue;
    int *number = &tap_number[y.first][x.first];
    if (*number == 0) *number = ++footprint->count;
    footprint->tap[*number - 1].node = (ws_node){.x = x.node, .y = y.node};
    footprint->tap[*number - 1].weight += x.sign * y.sign * weight[cell];
    tap_of[cell] = x.sign * y.sign * *number;
  }
}

static bool is_on_inner_node(const ws_builder *builder, const axis_point point[2]) {
  bool is_so = true;
  for (int a = 0; a < 2; a++) {
    is_so &= point[a].fraction == 0.0 && point[a].before > 0 &&
             point[a].before < builder->axis[a].size - 1;
  }
  return is_so;
}

static bool is_plain(const ws_builder *builder) {
  return !builder->divisor_varies && !builder->model->has_obstacles;
}

// Finds the point along each axis, and starts its footprint without taps.
static wavesim_status begin(const ws_builder *builder, ws_point point, ws_origin origin, int near,
                            axis_point along[2], ws_footprint *footprint, wavesim_error *error) {
  if (!locate(builder, 0, point.x, &along[0]) || !locate(builder, 1, point.y, &along[1])) {
    const ws_point given = ws_user_point(builder, point);
    return WS_REJECT(error, origin, NULL, "the point (%.10g, %.10g) is outside the grid, which %s",
                     given.x, given.y, ws_grid_extent(builder).text);
  }
  const int nearest_row = along[1].before + (along[1].fraction > 0.5);
  const int distance = ws_slab_distance(&builder->slab, nearest_row % builder->axis[1].size);
  *footprint = (ws_footprint){.is_near = distance <= near, .is_owned = distance == 0};
  footprint->divisor = 1.0;
  return WAVESIM_OK;
}

wavesim_status ws_footprint_of(const ws_builder *builder, ws_point point, ws_origin origin,
                               int near, ws_medium_patch *patch, ws_footprint *footprint,
                               wavesim_error *error) {
  axis_point along[2];
  WS_TRY(begin(builder, point, origin, near, along, footprint, error));
  if (!footprint->is_near) return WAVESIM_OK;
  double weight[SPAN * SPAN];
  if (is_plain(builder) && is_on_inner_node(builder, along)) {
    footprint->tap[0].node = (ws_node){.x = along[0].before, .y = along[1].before};
    footprint->tap[footprint->count++].weight = 1.0;
    return WAVESIM_OK;
  }
  if (is_plain(builder)) {
    try_reach(along, WS_SINC_REACH, NULL, weight);
  } else if (builder->spec->medium.subcell) {
    mixture mix;
    weigh_by_vicinity(builder, along, patch, &mix, weight, footprint);
  } else {
    weigh_by_nodes(builder, along, patch, weight, footprint);
  }
  int tap_of[SPAN * SPAN];
  fold_taps(builder->axis, along, weight, footprint, tap_of);
  return WAVESIM_OK;
}

// ---- The gradient

// The weights for the slope of the polynomial through all slots, or on a node through all that lie
// symmetrically about it.
static void weigh_slope(const axis_point *point, double slope[SPAN]) {
  const int slots = point->fraction == 0.0 ? SPAN - 1 : SPAN;
  for (int i = 0; i < SPAN; i++) {
    double value = i < slots, change = 0.0;
    for (int other = 0; other < slots; other++) {
      if (other == i) continue;
      const double offset = BEFORE + point->fraction - other;
      change = (change * offset + value) / (i - other);
      value = value * offset / (i - other);
    }
    slope[i] = change;
  }
  if (point->fraction == 0.0) slope[BEFORE] = 0.0;  // which rounding misses
}

// A side that absorbs in part mirrors the field as a rigid one does, but its slope is not zero.
static bool absorbs(const ws_builder *builder, int axis, int end) {
  const ws_spec_side *side = &builder->spec->boundary.side[axis][end];
  return side->kind == WS_SIDE_WALL && side->absorption > 0.0;
}

static bool is_behind_wall(const ws_builder *builder, const axis_point point[2], int cell) {
  for (int a = 0; a < 2; a++) {
    const int position = point[a].before - BEFORE + (a == 0 ? cell % SPAN : cell / SPAN);
    const bool is_outside = position < 0 || position >= builder->axis[a].size;
    if (is_outside && absorbs(builder, a, position > 0)) return true;
  }
  return false;
}

static bool side_cancels_slope(const ws_builder *builder, const axis_point point[2], int axis) {
  return is_on_edge(builder, point, !axis, WS_EDGE_ODD) ||
         (is_on_edge(builder, point, axis, WS_EDGE_EVEN) &&
          !absorbs(builder, axis, point[axis].before > 0));
}

// Unlike the value, the slope along an axis feels a jump also if the point is on a node.
static double share_of_kriging(const ws_vicinity *vicinity, int axis, const double *weight) {
  double jump = 0.0;
  for (int node = 0; node < SPAN * SPAN; node++) {
    if (weight[node] == 0.0) continue;
    if (isinf(vicinity->distortion[node].size)) return 1.0;
    jump += fabs(weight[node]) * vicinity->jump[node][axis];
    if (vicinity->fraction[!axis] == 0.0) continue;
    jump += error_per_jump(vicinity, !axis, weight[node]) * vicinity->jump[node][!axis];
  }
  return share_for_jump(jump);
}

// Adds `factor` times the weights, to the taps of nodes that already have one.
static void add_taps(const ws_builder *builder, const axis_point point[2], const double *weight,
                     double factor, ws_footprint *sum) {
  ws_footprint part = {0};
  int tap_of[SPAN * SPAN];
  fold_taps(builder->axis, point, weight, &part, tap_of);
  const int earlier = sum->count;
  for (int t = 0; t < part.count; t++) {
    const ws_node node = part.tap[t].node;
    int same = 0;
    while (same < earlier && (sum->tap[same].node.x != node.x || sum->tap[same].node.y != node.y))
      same++;
    if (same == earlier) sum->tap[same = sum->count++].node = node;
    sum->tap[same].weight += factor * part.tap[t].weight;
  }
}

// Adds `factor` times the weights for the change over a cell along an axis. `vicinity` is NULL
// where the field is smooth.
static void add_slope(const ws_builder *builder, const ws_medium_patch *patch,
                      const ws_vicinity *vicinity, axis_point point[2], int axis, double factor,
                      ws_footprint *sum) {
  weigh_slope(&point[axis], point[axis].weight);
  weigh(&point[!axis], WS_SINC_REACH);
  double smooth[SPAN * SPAN], kriged[SPAN * SPAN] = {0};
  for (int cell = 0; cell < SPAN * SPAN; cell++) {
    smooth[cell] = point[0].weight[cell % SPAN] * point[1].weight[cell / SPAN];
  }
  const double share = vicinity ? share_of_kriging(vicinity, axis, smooth) : 0.0;
  const ws_slope_site site = {patch, vicinity, axis, point[axis].before, point[!axis].weight};
  ws_flux_weights fluxes = {0};
  const double by_flux = share > 0.0 ? share * ws_weigh_fluxes(builder, &site, &fluxes) : 0.0;
  if (share > by_flux) ws_krige_slope(builder, patch, vicinity, axis, kriged);
  for (int cell = 0; cell < SPAN * SPAN; cell++) {
    smooth[cell] = (1.0 - share) * smooth[cell] + (share - by_flux) * kriged[cell];
  }
  add_taps(builder, point, smooth, factor, sum);
  for (int f = 0; f < fluxes.count; f++) {
    axis_point moved[2] = {point[0], point[1]};
    moved[axis].before += fluxes.face[f].shift;
    add_taps(builder, moved, fluxes.face[f].weight, by_flux * factor, sum);
  }
}

wavesim_status ws_gradient_footprint_of(const ws_builder *builder, ws_point point,
                                        ws_point direction, ws_origin origin, int near,
                                        ws_medium_patch *patch, ws_footprint *footprint,
                                        wavesim_error *error) {
  axis_point along[2];
  // At an absorbing wall the taps reach twice as far as elsewhere.
  WS_TRY(begin(builder, point, origin, near + WS_SINC_REACH, along, footprint, error));
  if (!footprint->is_near) return WAVESIM_OK;
  const bool is_smooth = is_plain(builder) && !is_behind_wall(builder, along, 0) &&
                         !is_behind_wall(builder, along, SPAN * SPAN - 1);
  ws_vicinity vicinity;
  if (!is_smooth) {
    survey(builder, along, patch, &vicinity);
    footprint->in_obstacle = vicinity.in_obstacle;
    if (vicinity.in_obstacle) return WAVESIM_OK;
    footprint->divisor = vicinity.divisor;
    for (int cell = 0; cell < SPAN * SPAN; cell++) {
      if (is_behind_wall(builder, along, cell)) vicinity.distortion[cell].size = INFINITY;
    }
  }
  for (int axis = 0; axis < 2; axis++) {
    const double factor = ws_coordinate(direction, axis) / builder->spacing[axis];
    if (factor == 0.0 || side_cancels_slope(builder, along, axis)) continue;
    add_slope(builder, patch, is_smooth ? NULL : &vicinity, along, axis, factor, footprint);
  }
  return WAVESIM_OK;
}

// ---- The derivative by the densities

// Returns the first variable of the weights' changes.
static int tape_mixture(const mixture *mix, const ws_medium_patch *patch,
                        ws_vicinity_variables *variables, ws_tape *tape) {
  const ws_vicinity *vicinity = &mix->vicinity;
  const int share = ws_tape_variables(tape, 1), weight = ws_tape_variables(tape, SPAN * SPAN);
  for (int n = 0; n < 2 * SPAN * SPAN && mix->share < 1.0; n++) {
    const int node = n / 2, axis = n % 2;
    const double factor = error_per_jump(vicinity, axis, mix->sinc[node]) /
                          (troubling_jump.high - troubling_jump.low);
    ws_tape_jump(vicinity, patch, variables, node, axis, factor, share, tape);
  }
  ws_tape_distortions(vicinity, patch, tape, variables);
  const int fitted = ws_tape_fit(vicinity, variables, tape);
  for (int node = 0; node < SPAN * SPAN; node++) {
    ws_tape_add(tape, weight + node, mix->fitted[node] - mix->sinc[node], share);
    ws_tape_add(tape, weight + node, mix->share, fitted + node);
  }
  return weight;
}

void ws_linearize_footprint(const ws_builder *builder, ws_point point, bool is_source,
                            ws_medium_patch *patch, ws_linear_footprint *linear) {
  ws_footprint *footprint = &linear->footprint;
  ws_tape *tape = &linear->tape;
  tape->count = 0;
  axis_point along[2];
  if (!locate(builder, 0, point.x, &along[0]) || !locate(builder, 1, point.y, &along[1])) return;
  const bool is_on_node = along[0].fraction == 0.0 && along[1].fraction == 0.0;
  if (!is_source && (is_on_node || !builder->divisor_varies)) return;
  mixture mix;
  double weight[SPAN * SPAN];
  *footprint = (ws_footprint){0};
  weigh_by_vicinity(builder, along, patch, &mix, weight, footprint);
  if (!is_source && mix.share == 0.0) return;
  int tap_of[SPAN * SPAN];
  fold_taps(builder->axis, along, weight, footprint, tap_of);
  for (int a = 0; a < 2; a++) linear->corner[a] = along[a].before - BEFORE - WS_WINDOW_HALO;

  ws_vicinity_variables variables;
  ws_tape_divisor(&mix.vicinity, patch, tape, &variables);
  linear->first_tap = ws_tape_variables(tape, footprint->count);
  for (int t = 0; is_source && t < footprint->count; t++) {
    ws_tape_add(tape, linear->first_tap + t, -1.0, variables.divisor);
  }
  if (mix.share == 0.0) return;
  const int change = tape_mixture(&mix, patch, &variables, tape);
  for (int cell = 0; cell < SPAN * SPAN; cell++) {
    const int t = abs(tap_of[cell]) - 1;
    if (t < 0 || footprint->tap[t].weight == 0.0) continue;
    const double sign = tap_of[cell] < 0 ? -1.0 : 1.0;
    ws_tape_add(tape, linear->first_tap + t, sign / footprint->tap[t].weight, change + cell);
  }
}
