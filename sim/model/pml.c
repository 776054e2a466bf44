// The absorbing layers' coefficients: a convolutional PML with a quadratic profile.
#include "sim/model/builder.h"

typedef struct {
  const ws_axis *axis;
  int radius, width;
  double sigma, alpha;  // the largest of each, times dt
} profile;

typedef struct {
  double decay, gain;
} filter;

// At a node, or halfway between two; zero outside the layers. The profile runs on past their far
// ends: a jump there would enter the gain's slope, and make a static field grow.
static filter filter_at(const profile *layers, double position) {
  const ws_axis *axis = layers->axis;
  double depth = 0.0;
  if (axis->pml[0]) depth = WS_MAX(depth, layers->width - position);
  if (axis->pml[1]) depth = WS_MAX(depth, position - (axis->size - 1 - layers->width));
  if (depth == 0.0) return (filter){0.0, 0.0};
  const double part = depth / layers->width, sigma = layers->sigma * part * part;
  // Without some alpha at the far end, a static field drifts.
  const double rate = sigma + layers->alpha * (1.0 - 0.9 * WS_MIN(part, 1.0));
  const double decay = ws_exp(-rate);
  return (filter){decay, sigma * (decay - 1.0) / rate};
}

// The two faces that lie outside the grid have no memory, and so no gain.
static filter face_after(const profile *layers, int node) {
  const bool inside = node >= 0 && node < layers->axis->size - 1;
  return inside ? filter_at(layers, node + 0.5) : (filter){0.0, 0.0};
}

static ws_damping damping_at(const profile *layers, int node) {
  const filter here = filter_at(layers, node);
  if (layers->radius == 1) {
    const filter face = face_after(layers, node);
    return (ws_damping){here.decay, here.gain, face.decay, face.gain,
                        face_after(layers, node - 1).gain};
  }
  double slope = 0.0;
  for (int k = 1; k <= layers->radius; k++) {
    slope += ws_first_derivative_weight(layers->radius, k) *
             (filter_at(layers, node + k).gain - filter_at(layers, node - k).gain);
  }
  return (ws_damping){here.decay, here.gain, here.decay, here.gain, slope};
}

// In a continuous layer. A thin one cannot follow a steep profile: it reflects, and under six cells
// it turns unstable.
static double decades_of_loss(int width) {
  const double stable = 0.1 * width * width, least_echo = WS_MIN(10.0, 2.0 + 0.4 * width);
  return WS_MIN(stable, least_echo);
}

wavesim_status ws_make_layers(ws_builder *builder, wavesim_error *error) {
  ws_problem *problem = &builder->model->problem;
  const int width = (int)builder->spec->boundary.width;
  const double log_reflection = WS_LN10 * decades_of_loss(width);
  for (int a = 0; a < 2; a++) {
    ws_axis *axis = &problem->axis[a];
    if (!axis->pml[0] && !axis->pml[1]) continue;
    axis->damping = calloc((size_t)axis->size, sizeof *axis->damping);
    if (!axis->damping) return WS_OUT_OF_MEMORY(error);
    const ws_axis *whole = &builder->axis[a];
    const double tuned = builder->tuning->pml_frequency;
    const double frequency =
        tuned > 0.0 ? tuned : builder->speed.low / (whole->size * builder->spacing[a]);
    const double courant = builder->speed.high * problem->dt / builder->spacing[a];
    const profile layers = {whole, problem->radius, width, 1.5 * log_reflection * courant / width,
                            WS_PI * frequency * problem->dt};
    const int origin = a == 1 ? ws_slab_origin(&builder->slab) : 0;
    for (int index = 0; index < ws_cover_size(axis, WS_COVER_PML); index++) {
      const int node = ws_cover_node(axis, WS_COVER_PML, index);
      axis->damping[node] = damping_at(&layers, origin + node);
    }
  }
  return WAVESIM_OK;
}
