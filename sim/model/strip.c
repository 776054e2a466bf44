// The window around a point doubles until its points lie in a narrow rectangle that they span from
// end to end. Their weights fall smoothly to those ends, which evens out the steps between nodes.
#include "sim/model/strip.h"

// Half the sides of that rectangle, which lies inside the window of radius 1.
#define HALF_LENGTH 0.85
#define HALF_WIDTH 0.45

typedef struct {
  ws_point at[WS_LARGEST_WINDOW];  // from its center, in units of its radius
  int count;
} window;

// Its integral is 16 / 15.
static double taper(double square) {
  return square < 1.0 ? (1.0 - square) * (1.0 - square) : 0.0;
}

static double weight_of(ws_point turned) {
  return taper(turned.x * turned.x / (HALF_LENGTH * HALF_LENGTH));
}

// The direction in which the points spread most; zero if there is none.
static ws_point principal_axis(const window *near) {
  double total = 0.0, xx = 0.0, xy = 0.0, yy = 0.0;
  ws_point sum = {0};
  for (const ws_point *p = near->at; p < near->at + near->count; p++) {
    const double weight = taper(ws_dot(*p, *p));
    total += weight;
    sum = ws_point_along(sum, *p, weight);
    xx += weight * p->x * p->x;
    xy += weight * p->x * p->y;
    yy += weight * p->y * p->y;
  }
  const double half = 0.5 * (xx - yy - (sum.x * sum.x - sum.y * sum.y) / total);
  xy -= sum.x * sum.y / total;
  const double root = sqrt(half * half + xy * xy);
  if (root < 1e-9) return (ws_point){0};
  return ws_direction((ws_point){0},
                      half > 0.0 ? (ws_point){root + half, xy} : (ws_point){xy, root - half});
}

// Turns the window so that x runs along the strip, and keeps the points that have a weight.
static bool fills_rectangle(window *near, ws_point along) {
  ws_interval span = {0};
  int kept = 0;
  for (int i = 0; i < near->count; i++) {
    const ws_point turned = {ws_dot(along, near->at[i]), ws_cross(along, near->at[i])};
    ws_widen(&span, (ws_interval){turned.x, turned.x});
    if (weight_of(turned) == 0.0) continue;
    if (fabs(turned.y) > HALF_WIDTH) return false;
    near->at[kept++] = turned;
  }
  near->count = kept;
  return WS_MIN(-span.low, span.high) >= 0.9 * HALF_LENGTH;
}

// The centre line is the parabola y = offset + bend x^2 that fits best.
static ws_strip measure(const window *near, ws_point at, ws_point along, double radius) {
  double total = 0.0, xx = 0.0, xxxx = 0.0, y = 0.0, xxy = 0.0;
  for (const ws_point *p = near->at; p < near->at + near->count; p++) {
    const double weight = weight_of(*p), square = p->x * p->x;
    total += weight;
    xx += weight * square;
    xxxx += weight * square * square;
    y += weight * p->y;
    xxy += weight * square * p->y;
  }
  const double spread = xxxx - xx * xx / total;
  if (spread < 1e-3 * total) return (ws_strip){0};  // a cluster, far from the other points
  const double bend = (xxy - xx * y / total) / spread, offset = (y - bend * xx) / total;
  ws_interval across = {0};
  for (const ws_point *p = near->at; p < near->at + near->count; p++) {
    ws_widen(&across, (ws_interval){p->y - bend * p->x * p->x, p->y - bend * p->x * p->x});
  }
  const double length = 16.0 / 15.0 * HALF_LENGTH * sqrt(1.0 + 4.0 * bend * bend * xx / total);
  return (ws_strip){ws_point_along(at, (ws_point){-along.y, along.x}, offset * radius), along,
                    length * radius / total, (across.high - across.low) * radius, radius};
}

ws_strip ws_fit_strip(ws_point_tree tree, ws_point at) {
  for (int most = WS_LEAST_WINDOW; most <= WS_LARGEST_WINDOW; most *= 2) {
    ws_near_point found[WS_LARGEST_WINDOW];
    window near;
    near.count = ws_nearest_points(tree, at, most, found);
    const double radius = found[0].distance;
    for (int i = 0; i < near.count; i++) {
      near.at[i] =
          ws_point_along((ws_point){0}, ws_point_difference(found[i].point->at, at), 1.0 / radius);
    }
    const ws_point along = principal_axis(&near);
    if (fills_rectangle(&near, along)) return measure(&near, at, along, radius);
  }
  return (ws_strip){0};
}
