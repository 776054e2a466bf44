// Ordinary kriging: the field is taken to be a random sum of waves on an unknown constant, and the
// weights are those of the least expected error. Each node's value lies where its distortion shifts
// it. The cubic of fit.c would not do: where all nodes lie on one side, its slope errs by a tenth.
// So this also uses that the slope across a rigid outline is zero.
#include "sim/model/kriging.h"

#include "sim/model/outline.h"
#include "sim/model/subcell.h"

#define WAVENUMBER 0.3      // the waves' RMS along each axis, in radians a cell
#define TILT 25.0           // the variance of the slope that much longer waves add
#define SCATTER 0.002       // of the values near an outline
#define SLOPE_SCATTER 0.01  // of the slope across one that is a cell long
#define DOUBT 0.05          // in a value, for each cell of distortion

enum { MOST_OBSERVATIONS = 2 * WS_SPAN_NODES, NO_NODE = -1 };

// Of `value` p + `slope` . grad p, at a place that is given in cells from the point.
typedef struct {
  double place[2], value, slope[2];
  double variance;  // of its error
  int node;         // or NO_NODE if it is known to be zero
} observation;

typedef struct {
  int count;
  observation at[MOST_OBSERVATIONS];
} observations;

static double dot(const double a[2], const double b[2]) {
  return a[0] * b[0] + a[1] * b[1];
}

// An observation counts for less and less towards the edge of the vicinity, so that the weights
// change smoothly as the point moves.
static void observe(observations *known, observation one) {
  const double fade = 1.0 - dot(one.place, one.place) / (WS_SINC_REACH * WS_SINC_REACH);
  if (fade <= 0.0 || known->count == MOST_OBSERVATIONS) return;
  one.variance /= fade * fade;
  known->at[known->count++] = one;
}

static double largest_admittance(const ws_builder *builder, const ws_medium_patch *patch) {
  double largest = 0.0;
  for (int n = 0; n < patch->nearby_count; n++) {
    largest = WS_MAX(largest, builder->outlines->at[patch->nearby[n]].admittance);
  }
  return largest;
}

// An outline closes the part of a cell that its faces leave open. So their apertures give its
// normal times its length, and the volume gives its distance from the node.
static void observe_rigid_outline(const ws_builder *builder, const ws_medium_patch *patch,
                                  const observation *of_node, observations *known) {
  const int width = patch->line[0].count, node = of_node->node;
  const int cell = (WS_VICINITY_HALO + node / WS_SPAN) * width + WS_VICINITY_HALO + node % WS_SPAN;
  observation across = {.variance = SLOPE_SCATTER * SLOPE_SCATTER, .node = NO_NODE};
  for (int a = 0; a < 2; a++) {
    across.slope[a] = ws_face_after(builder, patch, a, cell - (a == 0 ? 1 : width)).aperture -
                      ws_face_after(builder, patch, a, cell).aperture;
  }
  const double length = sqrt(dot(across.slope, across.slope));
  if (length == 0.0) return;
  // The slope across an outline that absorbs is not zero, but this share of a wave's.
  const double slope = largest_admittance(builder, patch) * WAVENUMBER * length;
  across.variance += 2.0 * slope * slope;
  const double distance = ws_volume_of(patch, cell) - 0.5;
  for (int a = 0; a < 2; a++) {
    across.place[a] = of_node->place[a] + distance * across.slope[a] / length;
  }
  observe(known, across);
}

static void observe_vicinity(const ws_builder *builder, const ws_medium_patch *patch,
                             const ws_vicinity *vicinity, observations *known) {
  for (int node = 0; node < WS_SPAN_NODES; node++) {
    const ws_distortion way = vicinity->distortion[node];
    if (isinf(way.size)) continue;
    // The shift accounts for the slope in the other medium, but not for the curvature.
    const double doubt = (DOUBT + WAVENUMBER * WAVENUMBER * way.size) * way.size;
    observation one = {.value = 1.0, .variance = SCATTER * SCATTER + doubt * doubt, .node = node};
    for (int a = 0; a < 2; a++) one.place[a] = ws_offset_of(vicinity, node, a) + way.shift[a];
    observe(known, one);
    if (way.size < 0.5) observe_rigid_outline(builder, patch, &one, known);
  }
  for (int z = 0; z < vicinity->zero_count; z++) {
    const double *place = vicinity->zero[z];
    observe(known, (observation){{place[0], place[1]}, 1.0, {0}, SCATTER * SCATTER, NO_NODE});
  }
}

// The waves' correlation is a Gaussian of the distance.
static double covariance(const observation *a, const observation *b) {
  const double square = WAVENUMBER * WAVENUMBER;
  const double apart[2] = {a->place[0] - b->place[0], a->place[1] - b->place[1]};
  const double of_waves =
      (a->value - square * dot(a->slope, apart)) * (b->value + square * dot(b->slope, apart)) +
      square * dot(a->slope, b->slope);
  double of_tilt = 0.0;
  for (int i = 0; i < 2; i++) {
    of_tilt += (a->value * a->place[i] + a->slope[i]) * (b->value * b->place[i] + b->slope[i]);
  }
  return of_waves * ws_exp(-0.5 * square * dot(apart, apart)) + TILT * of_tilt;
}

// Cholesky's factor of the observations' covariance.
static void factor(const observations *known, double lower[][MOST_OBSERVATIONS]) {
  for (int row = 0; row < known->count; row++) {
    for (int column = 0; column <= row; column++) {
      double rest = covariance(&known->at[row], &known->at[column]);
      for (int k = 0; k < column; k++) rest -= lower[row][k] * lower[column][k];
      lower[row][column] =
          column < row ? rest / lower[column][column] : sqrt(rest + known->at[row].variance);
    }
  }
}

// Replaces a right side by the weights that solve for it. Returns what they make of a field of 1.
static double solve(const observations *known, double lower[][MOST_OBSERVATIONS], double *side) {
  for (int row = 0; row < known->count; row++) {
    for (int k = 0; k < row; k++) side[row] -= lower[row][k] * side[k];
    side[row] /= lower[row][row];
  }
  double sum = 0.0;
  for (int row = known->count - 1; row >= 0; row--) {
    for (int k = row + 1; k < known->count; k++) side[row] -= lower[k][row] * side[k];
    side[row] /= lower[row][row];
    sum += side[row] * known->at[row].value;
  }
  return sum;
}

void ws_krige_slope(const ws_builder *builder, const ws_medium_patch *patch,
                    const ws_vicinity *vicinity, int axis, double weight[WS_SPAN_NODES]) {
  observations known;
  known.count = 0;
  observe_vicinity(builder, patch, vicinity, &known);
  double lower[MOST_OBSERVATIONS][MOST_OBSERVATIONS];
  factor(&known, lower);
  const observation wanted = {.slope = {!axis, axis}};
  double of_slope[MOST_OBSERVATIONS], of_constant[MOST_OBSERVATIONS];
  for (int i = 0; i < known.count; i++) {
    of_slope[i] = covariance(&known.at[i], &wanted);
    of_constant[i] = known.at[i].value;
  }
  const double excess = solve(&known, lower, of_slope), total = solve(&known, lower, of_constant);
  memset(weight, 0, WS_SPAN_NODES * sizeof *weight);
  for (int i = 0; i < known.count; i++) {
    if (known.at[i].node == NO_NODE) continue;
    weight[known.at[i].node] = of_slope[i] - excess * (of_constant[i] / total);
  }
}
