// The books of the energy sentinel: what the sources have supplied, and how large the field may
// therefore be. Every bound is relative to the run's own scale.
#pragma once

#include "sim/comm/comm.h"
#include "sim/model/model.h"

// The running figures, which a checkpoint carries.
typedef struct {
  double balance;   // the first energy plus all work since
  double supplied;  // the largest balance so far
  double rounding;  // the most that rounding may have added
  double reach;     // the largest |p| that a stable scheme could have built from that supply
} ws_energy_books;

// A window, over the whole grid.
typedef struct {
  int64_t steps;
  double energy[2], peak[2];  // at its start, and at its end
  double work;
} ws_energy_entry;

ws_energy_books ws_energy_open_books(double energy, double peak);

// Enters a window. Returns whether it was within bounds, and if not, says why in `breach`.
//
// A long window can hide a rise and fall whose rounding then looks like a breach. Only the bounds
// on a single step are strict; the caller must try shorter windows before it blames the model.
bool ws_energy_enter(ws_energy_books *books, const ws_energy_scales *scales,
                     const ws_energy_entry *entry, wavesim_error *breach);
