#include "sim/model/random_field.h"

enum { REACH = 4, TAPS = 2 * REACH + 1 };

// Along one axis: which knots each node is made of, and their weights, whose squares sum to 1.
typedef struct {
  int knot_count;
  int knot[TAPS * WS_PATCH_SIDE];  // all that any node needs, in rising order
  int first[WS_PATCH_SIDE];        // a node's knots are knot[first] and the next TAPS - 1
  double weight[WS_PATCH_SIDE][TAPS];
} smoothing;

// `position` and `width`, the Gaussian's deviation, are in knots. Returns the first knot.
static int weigh_knots(double position, double width, double weight[TAPS]) {
  const double nearest = rint(position);
  double squares = 0.0;
  for (int tap = 0; tap < TAPS; tap++) {
    const double away = nearest + (tap - REACH) - position;
    weight[tap] = away == 0.0 ? 1.0 : ws_exp(-0.5 * (away / width) * (away / width));
    squares += weight[tap] * weight[tap];
  }
  for (int tap = 0; tap < TAPS; tap++) weight[tap] /= sqrt(squares);
  return (int)nearest;  // knots are numbered from REACH before the first node
}

static void plan_smoothing(const ws_line *line, int first_node, double length_in_cells,
                           smoothing *plan) {
  const double width = WS_MAX(0.5 * length_in_cells, 1e-3), pitch = WS_MAX(width, 1.0);
  int first_knot[WS_PATCH_SIDE];
  for (int i = 0; i < line->count; i++) {
    first_knot[i] =
        weigh_knots((first_node + line->node[i]) / pitch, WS_MIN(width, 1.0), plan->weight[i]);
  }
  plan->knot_count = 0;
  for (int last = -1;;) {
    int next = INT32_MAX;
    for (int i = 0; i < line->count; i++) {
      if (first_knot[i] == last) plan->first[i] = plan->knot_count - 1;
      if (first_knot[i] + TAPS - 1 > last) next = WS_MIN(next, WS_MAX(first_knot[i], last + 1));
    }
    if (next == INT32_MAX) return;
    last = plan->knot[plan->knot_count++] = next;
  }
}

// One row of knots, smoothed along x. Random stream 0 is reserved for the noise wavelet.
static void smooth_row(uint64_t seed, int row, const smoothing *across, int count, double *values) {
  double noise[TAPS * WS_PATCH_SIDE], pair[2] = {0.0, 0.0};
  for (int k = 0; k < across->knot_count; k++) {
    const int knot = across->knot[k];
    if (k == 0 || knot / 2 != across->knot[k - 1] / 2) {
      ws_random_normals(seed, (uint64_t)row + 1, (uint64_t)knot / 2, pair);
    }
    noise[k] = pair[knot % 2];
  }
  for (int i = 0; i < count; i++) {
    double sum = 0.0;
    for (int tap = 0; tap < TAPS; tap++) {
      sum += across->weight[i][tap] * noise[across->first[i] + tap];
    }
    values[i] = sum;
  }
}

void ws_random_field(const ws_builder *builder, const ws_spec_map *map, const ws_line line[2],
                     double *values) {
  const int width = line[0].count, height = line[1].count;
  smoothing across, down;
  plan_smoothing(&line[0], builder->first_column, map->correlation_length.x / builder->spacing[0],
                 &across);
  plan_smoothing(&line[1], 0, map->correlation_length.y / builder->spacing[1], &down);
  for (int cell = 0; cell < width * height; cell++) values[cell] = map->mean;
  for (int k = 0; k < down.knot_count; k++) {
    double row[WS_PATCH_SIDE];
    smooth_row((uint64_t)map->seed, down.knot[k], &across, width, row);
    for (int j = 0; j < height; j++) {
      const int tap = k - down.first[j];
      if (tap < 0 || tap >= TAPS) continue;
      const double weight = map->deviation * down.weight[j][tap];
      for (int i = 0; i < width; i++) values[j * width + i] += weight * row[i];
    }
  }
}
