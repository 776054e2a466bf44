// Attenuation: relaxation mechanisms fitted to constant Q or to a power law.
//
// Every node has the modulus  unrelaxed * (1 - strength * sum of share / (1 + i f / pole)).
// Poles and shares are fitted once; only the strength varies over the medium. The kernels' memory
// variables have this response exactly, at the frequency tan(pi f dt) / (pi dt), where f is the
// frequency at which a wave is stepped.
#pragma once

#include "kernels/complex.h"
#include "sim/model/builder.h"

// A node's amount of loss is 1 / Q, or for a power law its attenuation in dB / (MHz^y cm) times its
// speed. Zero is lossless.
typedef struct {
  bool power_law;
  bool corrects_time;  // waves are stepped at the leapfrog frequency of their true one
  double power;        // y; 1 for constant Q
  double reference;    // the frequency at which the speeds hold
  ws_interval band;
  ws_interval amount;  // over the lossy nodes
  double dt;
  double lifetime;  // the longest that the sides let a wave travel, in seconds; may be INFINITY
} ws_loss_law;

typedef struct {
  ws_loss_law law;
  double pole[WS_MECHANISMS], share[WS_MECHANISMS];
  // The largest relative error in 1 / Q over the band and the amounts. If the band is too wide to
  // be met everywhere, frequencies that lose little in their lifetime count for less.
  double misfit;

  // For ws_loss_relaxation. The anchor is the frequency of the band that is nearest the reference.
  double middle;            // of the band
  double tangent_per_unit;  // of a power law's amount
  double middle_real, middle_imaginary, anchor_real, anchor_imaginary, anchor_dispersion;
} ws_loss;

// False if no passive medium has that much loss over the band.
bool ws_loss_fit(ws_loss_law law, ws_loss *loss);

typedef struct {
  double strength;
  double stiffening;  // the unrelaxed speed over the given one, squared
} ws_relaxation;

ws_relaxation ws_loss_relaxation(const ws_loss *loss, double amount);
double ws_loss_strength(const ws_loss *loss, double amount);

// The modulus at a true frequency, over the one that the given speed would have without loss.
ws_complex ws_loss_modulus(const ws_loss *loss, double amount, double frequency);

// For constant Q: the derivatives of those numbers' logarithms by the logarithm of the amount.
ws_relaxation ws_loss_slopes(const ws_loss *loss, double amount);

// Sets the problem's mechanisms for its dt. Returns e such that, with s = 1 + e * strength, a
// node's stiffness is s times the unrelaxed one and its relaxation is strength / s.
double ws_loss_discretize(const ws_loss *loss, ws_problem *problem);

// The relaxed (zero-frequency) modulus over the unrelaxed one, at the node with the most loss.
double ws_loss_relaxed_fraction(const ws_loss *loss);
