// The fit tries every set of poles from a geometric series of candidates. It finds the shares by
// linear least squares, and keeps the passive set whose worst error is least. If that is not close,
// it refines the poles and shares, and then gives ever less weight to frequencies that lose little.
//
// "Tangent" is tan(delta / 2), where delta is the modulus's phase. It equals attenuation over
// wavenumber, and nearly 1 / (2 Q).
#include "sim/model/acoustic/loss.h"

#include "sim/model/normal_equations.h"

enum { FREQUENCIES = 24, CANDIDATES = 28 };

// The fit's fixed tables, at frequencies spread over the band.
typedef struct {
  double wanted[3][FREQUENCIES];  // 1 / Q for the least amount, the mean and the most
  double weight[FREQUENCIES];     // of an error, up to 1
  double warped[FREQUENCIES], warped_middle;
  ws_interval poles;  // that may be used
} fit_tables;

typedef struct {
  ws_loss loss;
  double cost;
} best_fit;

static double between(ws_interval range, double part) {
  return range.low * ws_power(range.high / range.low, part);
}

static double tangent_of_turns(double turns) {
  double cosine, sine;
  ws_turn(turns, &cosine, &sine);
  return sine / cosine;
}

static double warp(const ws_loss *loss, double frequency) {
  const double dt = loss->law.dt;
  const double stepped = loss->law.corrects_time ? ws_leapfrog_frequency(frequency, dt) : frequency;
  return tangent_of_turns(0.5 * stepped * dt) / (WS_PI * dt);
}

static double inverse_q(double tangent) {
  return 2.0 * tangent / (1.0 - tangent * tangent);
}

// At the middle of the band, with the speed as given.
static double tangent_of(const ws_loss *loss, double amount) {
  if (loss->law.power_law) return amount * loss->tangent_per_unit;
  return amount / (1.0 + sqrt(1.0 + amount * amount));
}

// By the Kramers-Kronig relations, the speed at `frequency` is the given one times
// exp(tangent * dispersion).
static double dispersion(const ws_loss *loss, double frequency) {
  const double excess = loss->law.power - 1.0;
  if (fabs(excess) < 1e-6) return 2.0 / WS_PI * ws_log(frequency / loss->law.reference);
  return tangent_of_turns(0.25 * loss->law.power) *
         (ws_power(loss->law.reference / loss->middle, excess) -
          ws_power(frequency / loss->middle, excess));
}

static double wanted_tangent(const ws_loss *loss, double amount, double frequency) {
  const double tangent = tangent_of(loss, amount);
  if (!loss->law.power_law) return tangent;
  return tangent * ws_power(frequency / loss->middle, loss->law.power - 1.0) *
         ws_exp(tangent * dispersion(loss, frequency));
}

// The sum of share / (1 + i f / pole) is real - i imaginary.
static void respond(const ws_loss *loss, double warped, double *real, double *imaginary) {
  *real = *imaginary = 0.0;
  for (int m = 0; m < WS_MECHANISMS; m++) {
    if (loss->share[m] == 0.0) continue;
    const double ratio = warped / loss->pole[m], part = loss->share[m] / (1.0 + ratio * ratio);
    *real += part;
    *imaginary += part * ratio;
  }
}

double ws_loss_strength(const ws_loss *loss, double amount) {
  const double wanted = inverse_q(tangent_of(loss, amount));
  return wanted / (loss->middle_imaginary + wanted * loss->middle_real);
}

ws_relaxation ws_loss_relaxation(const ws_loss *loss, double amount) {
  const double strength = ws_loss_strength(loss, amount);
  const double real = 1.0 - strength * loss->anchor_real;
  const double imaginary = strength * loss->anchor_imaginary;
  const double square = real * real + imaginary * imaginary;
  const double extrapolation =
      loss->anchor_dispersion == 0.0
          ? 1.0
          : ws_exp(2.0 * tangent_of(loss, amount) * loss->anchor_dispersion);
  return (ws_relaxation){strength, extrapolation * (sqrt(square) + real) / (2.0 * square)};
}

ws_complex ws_loss_modulus(const ws_loss *loss, double amount, double frequency) {
  const ws_relaxation node = ws_loss_relaxation(loss, amount);
  double real, imaginary;
  respond(loss, warp(loss, frequency), &real, &imaginary);
  return (ws_complex){node.stiffening * (1.0 - node.strength * real),
                      node.stiffening * node.strength * imaginary};
}

ws_relaxation ws_loss_slopes(const ws_loss *loss, double amount) {
  const double strength = ws_loss_strength(loss, amount);
  const double of_strength = 1.0 - strength * loss->middle_real;
  const double real = 1.0 - strength * loss->anchor_real;
  const double imaginary = strength * loss->anchor_imaginary;
  const double size = sqrt(real * real + imaginary * imaginary);
  // These two are the derivatives by the logarithm of the strength.
  const double real_rise = real - 1.0, size_rise = size - real / size;
  const double of_modulus = (size_rise + real_rise) / (size + real) - 2.0 * size_rise / size;
  const double tangent_rise = tangent_of(loss, amount) / sqrt(1.0 + amount * amount);
  return (ws_relaxation){of_strength,
                         of_strength * of_modulus + 2.0 * tangent_rise * loss->anchor_dispersion};
}

double ws_loss_relaxed_fraction(const ws_loss *loss) {
  double real, imaginary;
  respond(loss, 0.0, &real, &imaginary);
  return 1.0 - ws_loss_strength(loss, loss->law.amount.high) * real;
}

static double amount_at(const ws_loss *loss, int level) {
  return loss->law.amount.low + 0.5 * level * (loss->law.amount.high - loss->law.amount.low);
}

// Errors count in full at frequencies that lose `slight` nepers or more in their lifetime.
static bool make_tables(const ws_loss *loss, double slight, fit_tables *table) {
  for (int f = 0; f < FREQUENCIES; f++) {
    const double frequency = between(loss->law.band, f / (FREQUENCIES - 1.0));
    table->warped[f] = warp(loss, frequency);
    for (int level = 0; level < 3; level++) {
      const double tangent = wanted_tangent(loss, amount_at(loss, level), frequency);
      if (!(tangent < 0.42)) return false;  // Q below 1
      table->wanted[level][f] = inverse_q(tangent);
    }
    const double nepers = WS_PI * frequency * table->wanted[2][f] * loss->law.lifetime;
    table->weight[f] = nepers < slight ? nepers / slight : 1.0;
  }
  // A pole at 1 / (pi dt) would need an infinite weight.
  table->poles = (ws_interval){table->warped[0] / 8.0, WS_MIN(10.0 * table->warped[FREQUENCIES - 1],
                                                              0.95 / (WS_PI * loss->law.dt))};
  table->warped_middle = warp(loss, loss->middle);
  return true;
}

// Fits the shares of the first `count` poles, with each frequency's squared error times `emphasis`.
// For the mean amount, 1 / Q = s imaginary / (1 - s real) is linear in the shares once multiplied
// out. They are scaled so that s is 1 / Q at the middle of the band.
static bool fit_shares(const fit_tables *table, const double *emphasis, int count, ws_loss *loss) {
  const double mean = inverse_q(tangent_of(loss, amount_at(loss, 1)));
  double system[WS_MECHANISMS][WS_MECHANISMS + 1] = {{0.0}};
  for (int f = 0; f < FREQUENCIES; f++) {
    double term[WS_MECHANISMS + 1] = {[WS_MECHANISMS] = 1.0};
    for (int m = 0; m < count; m++) {
      const double ratio = table->warped[f] / loss->pole[m], real = 1.0 / (1.0 + ratio * ratio);
      term[m] = mean * (real * ratio / table->wanted[1][f] + real);
    }
    for (int row = 0; row < count; row++) {
      for (int c = 0; c <= WS_MECHANISMS; c++) system[row][c] += emphasis[f] * term[row] * term[c];
    }
  }
  ws_solve_normal_equations(count, WS_MECHANISMS + 1, system);
  for (int m = 0; m < count; m++) {
    loss->share[m] = system[m][WS_MECHANISMS];
    if (!(loss->share[m] > 0.0)) return false;
  }
  respond(loss, table->warped_middle, &loss->middle_real, &loss->middle_imaginary);
  loss->middle_imaginary = 1.0 - mean * loss->middle_real;
  return loss->middle_imaginary > 0.0 && ws_loss_relaxed_fraction(loss) > 0.02;
}

// The weighted relative error at one frequency, for the worse of the least and the most amount.
static double error_at(const fit_tables *table, const ws_loss *loss, int f) {
  double real, imaginary, worse = 0.0;
  respond(loss, table->warped[f], &real, &imaginary);
  for (int level = 0; level < 3; level += 2) {
    const double strength = ws_loss_strength(loss, amount_at(loss, level));
    const double found = strength * imaginary / (1.0 - strength * real);
    worse = WS_MAX(worse, fabs(found / table->wanted[level][f] - 1.0));
  }
  return table->weight[f] * worse;
}

// Keeps `trial` if it is better. Between equal fits, the one that stiffens the medium least allows
// the longer step.
static void consider(const fit_tables *table, ws_loss *trial, best_fit *best) {
  const double penalty = 0.02 * (1.0 - ws_loss_relaxed_fraction(trial));
  trial->misfit = 0.0;
  for (int f = 0; f < FREQUENCIES && trial->misfit + penalty < best->cost; f++) {
    const double error = error_at(table, trial, f);
    trial->misfit = WS_MAX(trial->misfit, error);
  }
  if (trial->misfit + penalty < best->cost) *best = (best_fit){*trial, trial->misfit + penalty};
}

// Fits shares to the first `count` poles of `trial`. Each round after the first stresses the
// frequencies that came out worst, which leads toward the least worst error (Lawson's algorithm).
static void try_shares(const fit_tables *table, ws_loss trial, int count, int rounds,
                       best_fit *best) {
  double emphasis[FREQUENCIES];
  for (int f = 0; f < FREQUENCIES; f++) emphasis[f] = table->weight[f] * table->weight[f];
  while (fit_shares(table, emphasis, count, &trial)) {
    consider(table, &trial, best);
    if (--rounds == 0) return;
    for (int f = 0; f < FREQUENCIES; f++) emphasis[f] *= error_at(table, &trial, f);
  }
}

// Tries every way to add candidates from `first` on to the `count` poles of `trial`.
static void try_poles(const fit_tables *table, ws_loss trial, int count, int first,
                      best_fit *best) {
  for (int c = first; c < CANDIDATES && count < WS_MECHANISMS; c++) {
    trial.pole[count] = between(table->poles, c / (CANDIDATES - 1.0));
    try_shares(table, trial, count + 1, 1, best);
    try_poles(table, trial, count + 1, c + 1, best);
  }
}

// Moves each pole up, down or not at all, by a factor that shrinks.
static void refine(const fit_tables *table, best_fit *best) {
  int count = 0, moves = 1;
  for (; count < WS_MECHANISMS && best->loss.share[count] > 0.0; count++) moves *= 3;
  for (int round = 0; round < 12; round++) {
    const double step = 1.0 + 0.25 / (1 << round / 3), factors[] = {1.0, step, 1.0 / step};
    const ws_loss center = best->loss;
    for (int move = 0; move < moves; move++) {
      ws_loss trial = center;
      for (int m = 0, digits = move; m < count; m++, digits /= 3) {
        trial.pole[m] = WS_MIN(center.pole[m] * factors[digits % 3], table->poles.high);
      }
      try_shares(table, trial, count, 12, best);
    }
  }
}

// The law over its band times `margin` at each end, with nothing fitted yet.
static ws_loss unfitted(ws_loss_law law, double margin) {
  // With fewer than five steps per period, the error of the grid exceeds any misfit.
  law.band.high = WS_MIN(law.band.high * margin, 0.2 / law.dt);
  law.band.low = WS_MIN(law.band.low / margin, law.band.high / 1.4);
  ws_loss loss = {.law = law, .middle = between(law.band, 0.5)};
  const double nepers_per_metre = 100.0 * WS_LN10 / 20.0 * ws_power(1e-6 * loss.middle, law.power);
  loss.tangent_per_unit = nepers_per_metre / (2.0 * WS_PI * loss.middle);
  return loss;
}

// Its cost is infinite if there is no fit.
static best_fit fit_once(ws_loss_law law, double margin, double slight) {
  best_fit best = {unfitted(law, margin), INFINITY};
  fit_tables table;
  if (!make_tables(&best.loss, slight, &table)) return best;
  try_poles(&table, best.loss, 0, 0, &best);
  if (best.loss.misfit > 0.03) refine(&table, &best);
  return best;
}

bool ws_loss_fit(ws_loss_law law, ws_loss *loss) {
  // An error of 5% in the last of these changes a wave by 1.5% of its first amplitude.
  static const double slight_nepers[] = {0.0, 0.02, 0.06, 0.2, 0.5};
  best_fit best = fit_once(law, 1.2, 0.0);
  for (size_t s = 0; s < WS_COUNT(slight_nepers); s++) {
    if (isfinite(best.cost) && best.loss.misfit <= 0.045) break;
    const best_fit next = fit_once(law, 1.0, slight_nepers[s]);
    if (next.cost < best.cost) best = next;
  }
  if (isinf(best.cost)) return false;
  *loss = best.loss;

  // The fit holds only within the band. A speed that is given at a frequency outside it is first
  // converted to the nearest edge of the band, by the law's own dispersion.
  const double anchor = WS_MIN(WS_MAX(law.reference, loss->law.band.low), loss->law.band.high);
  respond(loss, warp(loss, anchor), &loss->anchor_real, &loss->anchor_imaginary);
  loss->anchor_dispersion = dispersion(loss, anchor);
  return true;
}

// r += rate (f - r) responds as g + (1 - g) / (1 + i f / pole), with g = pi pole dt and
// rate = 2 g / (1 + g). The stiffness compensates for the constant g.
double ws_loss_discretize(const ws_loss *loss, ws_problem *problem) {
  double excess = 0.0;
  for (int m = 0; m < WS_MECHANISMS; m++) {
    const double g = WS_PI * loss->pole[m] * problem->dt;
    problem->mechanism[m].rate = 2.0 * g / (1.0 + g);
    problem->mechanism[m].weight = loss->share[m] / (1.0 - g);
    excess += problem->mechanism[m].weight * g;
  }
  return excess;
}
