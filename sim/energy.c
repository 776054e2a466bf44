#include "sim/energy.h"

#include <float.h>
#include <math.h>

#include "kernels/acoustic/acoustic.h"

static double largest_in(const ws_problem *problem, const void *plane) {
  const ws_rect own = ws_own_grid(problem);
  const int64_t pitch = ws_plane_pitch(own.width);
  const int64_t first = ws_plane_index(pitch, 0, own.y), end = first + own.height * pitch;
  const bool single = problem->precision == WS_FLOAT32;
  double largest = 0;
#pragma omp parallel for simd reduction(max : largest) if (end - first > 1 << 20)
  for (int64_t i = first; i < end; i++) {
    const double value = single ? ((const float *)plane)[i] : ((const double *)plane)[i];
    largest = WS_MAX(largest, value);
  }
  return largest;
}

wavesim_status ws_energy_scales_of(const ws_model *model, ws_comm *comm, ws_energy_scales *scales,
                                   wavesim_error *error) {
  const ws_problem *problem = &model->problem;
  const bool single = problem->precision == WS_FLOAT32;
  struct {
    double stiffness, coupling[2];
  } largest = {.stiffness = largest_in(problem, problem->medium.plane[WS_STIFFNESS])};
  for (int axis = 0; axis < 2; axis++) {
    const void *coupling = problem->medium.plane[ws_coupling(axis, 0)];
    largest.coupling[axis] = coupling ? largest_in(problem, coupling) : 1;
  }
  WS_TRY(ws_comm_allreduce(comm, &largest, sizeof largest, ws_reduce_max, error));
  const double width = problem->axis[0].size;
  const double height = ws_is_slab(problem) ? problem->whole.size : problem->axis[1].size;
  // A wave much longer than the grid dies within a few cells of a layer. The steep slope that it
  // has there counts as energy, by a factor that can grow with the grid's extent.
  *scales = (ws_energy_scales){
      .lossless = model->lossless,
      .headroom = WS_MAX(model->energy_slack, width + height),
      .epsilon = single ? FLT_EPSILON : DBL_EPSILON,
      .least_peak = single ? 1e-22 : 1e-120,
      .nodes = width * height * ws_shots(problem),
      .stiffness = largest.stiffness,
      .curvature = 8 * (largest.coupling[0] + problem->aspect * largest.coupling[1]),
  };
  return WAVESIM_OK;
}

ws_energy_books ws_energy_open_books(double energy, double peak) {
  return (ws_energy_books){.balance = energy, .supplied = fabs(energy), .reach = 4 * peak};
}

// How far rounding can move an energy of about `scale`. Each p is rounded by epsilon * peak, even
// where the peak is a mean pressure that holds no energy.
static double rounding_in(const ws_energy_scales *scales, double scale, double peak, double steps) {
  const double one_node = scales->curvature * peak * peak;  // the energy of a spike of that height
  const double all_nodes = scales->nodes * one_node;
  const double in_step = 16 * (sqrt(all_nodes) * sqrt(scale) + scale);  // every node erring alike
  const double drift = steps * (sqrt(one_node) * sqrt(scale) + scale);  // every step erring alike
  const double noise = 4 * steps * scales->epsilon * all_nodes;         // the errors' own energy
  return scales->epsilon * (in_step + drift + noise);
}

bool ws_energy_enter(ws_energy_books *books, const ws_energy_scales *scales,
                     const ws_energy_entry *entry, wavesim_error *breach) {
  const double steps = (double)entry->steps;
  const double energy = entry->energy[1];
  books->balance += entry->work;
  books->supplied = WS_MAX(books->supplied, books->balance);
  const double least_energy = scales->curvature * scales->least_peak * scales->least_peak;
  const double supplied = WS_MAX(books->supplied, least_energy);

  // Past the stability limit the energy is indefinite, and stays put while the field explodes.
  // Within the limit it bounds v, and so the growth of p.
  books->reach += 8 * steps * sqrt(scales->stiffness) * sqrt(supplied);
  if (entry->peak[1] > WS_MAX(books->reach, scales->least_peak)) {
    ws_explain(breach, "|p| is %.3g, though the energy supplied could raise it only to %.3g",
               entry->peak[1], books->reach);
    return false;
  }

  const double peak = WS_MAX(WS_MAX(entry->peak[0], entry->peak[1]), scales->least_peak);
  const double rounding =
      rounding_in(scales, WS_MAX(supplied, fabs(entry->energy[0])), peak, steps);
  books->rounding += rounding;
  double low = entry->energy[0] + entry->work - rounding;
  double high = entry->energy[0] + entry->work + rounding;
  if (!scales->lossless) {
    low = -supplied - books->rounding;
    high = scales->headroom * supplied + books->rounding;
  }
  if (energy >= low && energy <= high) return true;
  ws_explain(breach, "the energy is %.9g, though the sources' work allows %.9g to %.9g", energy,
             low, high);
  return false;
}
