// The coefficients of absorbing sides: a perfectly matched layer (PML) that stretches its axis by
// kappa + sigma / (alpha + i omega), and an absorbing wall behind it for the longest waves.
#include "sim/model/ladder.h"
#include "sim/model/stages.h"

// Each of sigma, kappa and alpha has three numbers; see stretch_at.
enum { SIGMA = 0, KAPPA = 3, ALPHA = 6, SIGMA_POWER = 9, SHAPE_TERMS };

// Least-squares fits to the layer's discrete reflection coefficient, at orders 2 and 8. They weigh
// the echo of a pulse against the gain of evanescent waves, which makes trapped modes grow. These
// are for 25 points a wavelength, and `shape_slope` is their change with its logarithm.
static const struct {
  int width;
  double term[SHAPE_TERMS];
} shapes[] = {
    {1, {0.581, 3.931, 2.421, 1.048, -1.869, -3.301, -1.566, 1.248, -6.045, 0.594}},
    {5, {0.696, -3.258, -4.639, 2.267, -0.092, -5.017, -1.998, -1.953, -4.976, 1.213}},
    {10, {1.227, -3.413, -7.405, 3.195, 3.807, -5.762, -2.667, -3.330, -7.268, 1.583}},
    {20, {1.345, -4.070, -12.631, 3.535, 6.844, -3.584, -3.301, -4.555, -9.850, 1.764}},
    {32, {1.226, -6.276, -18.393, 4.288, 6.051, -18.755, -3.395, -3.936, -6.925, 1.758}},
};
static const double shape_slope[SHAPE_TERMS] = {-0.072, 0.884,  1.938,  0.812, -0.391,
                                                2.839,  -0.979, -0.244, 2.438, -0.069};
static const ws_interval fitted_points = {12.0, 2000.0};
// Beyond the fit, kappa and 1 / alpha rise with the wavelength. From here on kappa would begin so
// abruptly that short trapped waves would grow.
static const double most_points = 40000.0;

// The PML of one side. Depths are in cells, from its last undamped node to its wall at `width`.
typedef struct {
  int width, radius;
  ws_side_courants courant;
  double shape[SHAPE_TERMS];
  double wall_length;  // the stretched length of the half cell that the wall's node stands for
} layer;

typedef struct {
  double kappa, sigma, alpha;  // the last two times dt
} stretch;

static void choose_shape(layer *pml, double points_per_wavelength) {
  const double points = fmin(fmax(points_per_wavelength, fitted_points.low), fitted_points.high);
  size_t wider = 1;
  while (wider + 1 < WS_COUNT(shapes) && shapes[wider].width < pml->width) wider++;
  const double thin = shapes[wider - 1].width;
  const double part = fmin(ws_log(pml->width / thin) / ws_log(shapes[wider].width / thin), 1.0);
  for (int t = 0; t < SHAPE_TERMS; t++) {
    pml->shape[t] = (1.0 - part) * shapes[wider - 1].term[t] + part * shapes[wider].term[t] +
                    shape_slope[t] * ws_log(points / 25.0);
  }
  const double beyond = ws_log(fmax(fmin(points_per_wavelength, most_points) / points, 1.0));
  pml->shape[KAPPA] += beyond;
  pml->shape[ALPHA] -= beyond;
}

static double bell(const double term[3], double part) {
  const double offset = part - 0.7;
  return ws_exp(term[0] + offset * (term[1] + offset * term[2]));
}

static stretch stretch_at(const layer *pml, double depth) {
  const double part = depth / pml->width, *shape = pml->shape, courant = pml->courant.fastest;
  return (stretch){1.0 + part * part * bell(shape + KAPPA, part),
                   courant * ws_power(part, shape[SIGMA_POWER]) * bell(shape + SIGMA, part),
                   courant * bell(shape + ALPHA, part)};
}

// To the longest waves the layer is just a long stretch of the medium. They pass without an echo if
// its faces and its nodes add up to the same length. `dt_share` is dt over its limit.
static double wall_length(const layer *pml, double dt_share) {
  double length = -0.5;  // the undamped node's outer half
  for (int half = 1; half < 2 * pml->width; half++) {
    const stretch at = stretch_at(pml, 0.5 * half);
    length += (half % 2 ? 1 : -1) * (at.kappa + at.sigma / at.alpha);
  }
  // The wall's outflow lags by half a step. That makes its node act as a shorter one, and would
  // make a very short one unstable.
  const double courant = pml->courant.long_waves;
  return fmax(length + 0.5 * courant, dt_share * dt_share / courant);
}

// A filter without memory.
static void set_factor(double factor, double filter[WS_FILTER_TERMS]) {
  filter[WS_DIRECT] = factor;
  filter[WS_RATE] = 1.0;
}

// Divides by the stretch, with the trapezoidal rule in time.
static void set_filter(const layer *pml, double depth, double filter[WS_FILTER_TERMS]) {
  if (depth <= 0.0) {
    set_factor(1.0, filter);
    return;
  }
  const stretch at = stretch_at(pml, depth);
  const double half_rate = 0.5 * (at.alpha + at.sigma / at.kappa);
  const double weight = -0.5 * at.sigma / (at.kappa * at.kappa * (1.0 + half_rate));
  filter[WS_DIRECT] = 1.0 / at.kappa + weight;
  filter[WS_GAIN] = 2.0 * weight / (1.0 + half_rate);
  filter[WS_RATE] = 2.0 * half_rate / (1.0 + half_rate);
}

// No stencil may reach past the wall, so the last fluxes are plain differences. In the thinnest
// layers the filters therefore take over before the damping begins.
static ws_damping damping_at(const layer *pml, int depth, double face_depth) {
  const int first = WS_MIN(0, pml->width - pml->radius + 1);
  ws_damping damping = {0};
  double *term = damping.term;
  if (face_depth > first - 1 && face_depth < pml->width) {
    set_filter(pml, face_depth, term + WS_FACE_FILTER);
    term[WS_FULL_ORDER] = face_depth < pml->width - pml->radius + 1;
  } else {
    set_factor(0.0, term + WS_FACE_FILTER);
  }
  term[WS_REPLACES] = depth >= first;
  if (depth == pml->width) {
    set_factor(1.0 / pml->wall_length, term + WS_NODE_FILTER);
    term[WS_ADMITTANCE] = 1.0 / pml->courant.long_waves;
  } else if (depth >= first) {
    set_filter(pml, depth, term + WS_NODE_FILTER);
  } else {
    set_factor(0.0, term + WS_NODE_FILTER);
  }
  return damping;
}

// A given max_speed stands for all speeds. Otherwise only the side's own medium counts, since a
// layer that is tuned to much faster waves reflects more.
static wavesim_status find_courants(ws_builder *builder, int a, int end, ws_side_courants *courant,
                                    wavesim_error *error) {
  const double given = builder->spec->medium.max_speed;
  const double most =
      (given > 0.0 ? given : builder->speed.high) * builder->model->dt / builder->spacing[a];
  *courant = (ws_side_courants){0};
  if (given == 0.0) WS_TRY(builder->physics->measure_side(builder, a, end, courant, error));
  if (courant->fastest == 0.0) *courant = (ws_side_courants){most, most};
  courant->fastest = fmin(courant->fastest, most);
  return WAVESIM_OK;
}

static wavesim_status make_side(ws_builder *builder, int a, int end, wavesim_error *error) {
  ws_problem *problem = &builder->model->problem;
  ws_axis *axis = &problem->axis[a];
  layer pml = {.width = (int)builder->spec->boundary.width, .radius = problem->radius};
  WS_TRY(find_courants(builder, a, end, &pml.courant, error));
  const double cycles_per_step = builder->fit->pml_frequency * problem->dt;
  choose_shape(
      &pml, cycles_per_step > 0.0 ? pml.courant.fastest / cycles_per_step : builder->axis[a].size);
  const double share = problem->dt / builder->model->dt_limit;
  pml.wall_length = wall_length(&pml, ws_coarse_range(builder, (ws_interval){share, share}).high);
  for (int inset = 0; inset < axis->pml[end]; inset++) {
    const int depth = pml.width - inset;
    axis->damping[end ? axis->size - 1 - inset : inset] =
        damping_at(&pml, depth, end ? depth + 0.5 : depth - 0.5);
  }
  if (end) axis->damping[axis->size - 1 - axis->pml[1]].term[WS_FACE_FILTER + WS_DIRECT] = 1.0;
  return WAVESIM_OK;
}

wavesim_status ws_make_pml(ws_builder *builder, wavesim_error *error) {
  for (int a = 0; a < 2; a++) {
    ws_axis *axis = &builder->model->problem.axis[a];
    if (!axis->pml[0] && !axis->pml[1]) continue;
    axis->damping = calloc((size_t)axis->size, sizeof *axis->damping);
    if (!axis->damping) return WS_OUT_OF_MEMORY(error);
    for (int end = 0; end < 2; end++) {
      if (axis->pml[end]) WS_TRY(make_side(builder, a, end, error));
    }
  }
  return WAVESIM_OK;
}
