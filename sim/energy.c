#include "sim/energy.h"

#include <float.h>
#include <math.h>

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
