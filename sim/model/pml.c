// The coefficients of absorbing sides: a convolutional PML with a quadratic profile.
#include "sim/model/stages.h"

typedef struct {
  const ws_axis *axis;
  int radius, width;
  double sigma, alpha;  // the largest of each, times dt
} profile;

typedef struct {
  double decay, gain;
} filter;

// At a node, or halfway between two; zero outside the PML. The profile continues past the outer
// edge, because a jump there would enter the gain's slope and make a static field grow.
static filter filter_at(const profile *pml, double position) {
  const ws_axis *axis = pml->axis;
  double depth = 0.0;
  if (axis->pml[0]) depth = WS_MAX(depth, pml->width - position);
  if (axis->pml[1]) depth = WS_MAX(depth, position - (axis->size - 1 - pml->width));
  if (depth == 0.0) return (filter){0.0, 0.0};
  const double part = depth / pml->width, sigma = pml->sigma * part * part;
  // Without some alpha at the far end, a static field drifts.
  const double rate = sigma + pml->alpha * (1.0 - 0.9 * WS_MIN(part, 1.0));
  const double decay = ws_exp(-rate);
  return (filter){decay, sigma * (decay - 1.0) / rate};
}

// The two faces that lie outside the grid have no memory, and so no gain.
static filter face_after(const profile *pml, int node) {
  const bool inside = node >= 0 && node < pml->axis->size - 1;
  return inside ? filter_at(pml, node + 0.5) : (filter){0.0, 0.0};
}

static ws_damping damping_at(const profile *pml, int node) {
  const filter here = filter_at(pml, node);
  if (pml->radius == 1) {
    const filter face = face_after(pml, node);
    return (ws_damping){here.decay, here.gain, face.decay, face.gain,
                        face_after(pml, node - 1).gain};
  }
  double slope = 0.0;
  for (int k = 1; k <= pml->radius; k++) {
    slope += ws_first_derivative_weight(pml->radius, k) *
             (filter_at(pml, node + k).gain - filter_at(pml, node - k).gain);
  }
  return (ws_damping){here.decay, here.gain, here.decay, here.gain, slope};
}

// The attenuation that the profile would give in the continuum, in powers of ten. A thin PML gets
// less, because a steep profile reflects, and is unstable in under six cells.
static double decades_of_loss(int width) {
  const double stable = 0.1 * width * width, least_reflection = WS_MIN(10.0, 2.0 + 0.4 * width);
  return WS_MIN(stable, least_reflection);
}

wavesim_status ws_make_pml(ws_builder *builder, wavesim_error *error) {
  ws_problem *problem = &builder->model->problem;
  const int width = (int)builder->spec->boundary.width;
  const double log_reflection = WS_LN10 * decades_of_loss(width);
  for (int a = 0; a < 2; a++) {
    ws_axis *axis = &problem->axis[a];
    if (!axis->pml[0] && !axis->pml[1]) continue;
    axis->damping = calloc((size_t)axis->size, sizeof *axis->damping);
    if (!axis->damping) return WS_OUT_OF_MEMORY(error);
    const ws_axis *whole = &builder->axis[a];
    const double fitted = builder->fit->pml_frequency;
    const double frequency =
        fitted > 0.0 ? fitted : builder->speed.low / (whole->size * builder->spacing[a]);
    const double courant = builder->speed.high * problem->dt / builder->spacing[a];
    const profile pml = {whole, problem->radius, width, 1.5 * log_reflection * courant / width,
                         WS_PI * frequency * problem->dt};
    const int origin = a == 1 ? ws_slab_origin(&builder->slab) : 0;
    for (int index = 0; index < ws_region_size(axis, WS_REGION_PML); index++) {
      const int node = ws_region_node(axis, WS_REGION_PML, index);
      axis->damping[node] = damping_at(&pml, origin + node);
    }
  }
  return WAVESIM_OK;
}
