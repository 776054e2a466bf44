// Snapshots that are far apart, or maps that start late, may hold only what is left once a pulse
// has gone. A fault that hides in the pulse's rounding could spoil such a faint field. Outputs
// past the run's end count too, since a run can be extended.
#include "sim/solver/repeats.h"

#include <math.h>

static bool has_pulse(const ws_model *model, const ws_model_scales *scales) {
  return scales->last_pulse_end > 0 || model->has_initial_field;
}

// The first snapshot that is taken when the last pulse has ended, or has sounded for as long as
// snapshots are apart. The field gets no louder after that.
static double end_for_snapshots(const ws_model *model, const ws_model_scales *scales,
                                const ws_sink *sink) {
  const ws_lattice nodes = sink->snapshot_nodes;
  const double every = (double)sink->snapshot_every;
  const double width = (double)nodes.width * nodes.stride,
               height = (double)nodes.height * nodes.stride;
  double step = fmin(scales->last_pulse_end, scales->last_pulse_start + every);
  double fading_steps = scales->fading_steps;
  if (width < model->nx || height < model->ny) {
    // A pulse can cross a window between two snapshots, at any time until it has crossed the grid.
    const double shortest_pulse = 2 / (model->highest_frequency * model->dt);
    const double half_crossing = 0.5 * fmax(width, height) / scales->courant;
    fading_steps = fmin(fading_steps, shortest_pulse + half_crossing);
    step += hypot(model->nx, model->ny) / scales->courant;
  }
  return every > fading_steps ? every * ceil(step / every) : 0;
}

static double end_for_maps(const ws_model *model, const ws_model_scales *scales) {
  const double start = (double)model->problem.maps.first_step;
  return ws_has_maps(&model->problem) && start > scales->fading_steps ? start : 0;
}

int64_t ws_end_of_repeats(const ws_model *model, const ws_model_scales *scales,
                          const ws_sink *sink) {
  static const double never = 0x1p62;
  if (scales->drifts) return (int64_t)never;
  if (!has_pulse(model, scales)) return 0;
  const double for_snapshots =
      sink->snapshot_every > 0 ? end_for_snapshots(model, scales, sink) : 0;
  return (int64_t)fmin(fmax(for_snapshots, end_for_maps(model, scales)), never);
}
