// The fit tries every set of poles from a geometric series of candidates. It finds the shares by
// linear least squares, and keeps the passive set whose worst error is least.
//
// "Tangent" is tan(delta / 2), where delta is the modulus's phase. It equals attenuation over
// wavenumber, and nearly 1 / (2 Q).
#include "sim/model/acoustic/loss.h"

enum { FREQUENCIES = 24, CANDIDATES = 28 };

// The fit's fixed tables, at frequencies spread over the band.
typedef struct {
  double wanted[3][FREQUENCIES];  // 1 / Q for the least amount, the mean and the most
  double warped[FREQUENCIES], warped_middle;
  double pole[CANDIDATES];
  // The normal equations for all candidates at once; the last column is the right side.
  double normal[CANDIDATES][CANDIDATES + 1];
} fit_tables;

static double between(ws_interval range, double part) {
  return range.low * ws_power(range.high / range.low, part);
}

static double tangent_of_turns(double turns) {
  double cosine, sine;
  ws_turn(turns, &cosine, &sine);
  return sine / cosine;
}

static double warp(const ws_loss *loss, double frequency) {
  return tangent_of_turns(0.5 * frequency * loss->law.dt) / (WS_PI * loss->law.dt);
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

static double strength_of(const ws_loss *loss, double amount) {
  const double wanted = inverse_q(tangent_of(loss, amount));
  return wanted / (loss->middle_imaginary + wanted * loss->middle_real);
}

ws_relaxation ws_loss_relaxation(const ws_loss *loss, double amount) {
  const double strength = strength_of(loss, amount);
  const double real = 1.0 - strength * loss->anchor_real;
  const double imaginary = strength * loss->anchor_imaginary;
  const double square = real * real + imaginary * imaginary;
  const double extrapolation =
      loss->anchor_dispersion == 0.0
          ? 1.0
          : ws_exp(2.0 * tangent_of(loss, amount) * loss->anchor_dispersion);
  return (ws_relaxation){strength, extrapolation * (sqrt(square) + real) / (2.0 * square)};
}

double ws_loss_relaxed_fraction(const ws_loss *loss) {
  double real, imaginary;
  respond(loss, 0.0, &real, &imaginary);
  return 1.0 - strength_of(loss, loss->law.amount.high) * real;
}

static double amount_at(const ws_loss *loss, int level) {
  return loss->law.amount.low + 0.5 * level * (loss->law.amount.high - loss->law.amount.low);
}

// For the mean amount, 1 / Q = s imaginary / (1 - s real) is linear in the shares once multiplied
// out. They are scaled so that s is 1 / Q at the middle of the band.
static void make_normal_equations(const ws_loss *loss, fit_tables *table) {
  const double mean = inverse_q(tangent_of(loss, amount_at(loss, 1)));
  memset(table->normal, 0, sizeof table->normal);
  for (int f = 0; f < FREQUENCIES; f++) {
    double term[CANDIDATES + 1] = {[CANDIDATES] = 1.0};
    for (int c = 0; c < CANDIDATES; c++) {
      const ws_loss single = {.pole = {table->pole[c]}, .share = {1.0}};
      double real, imaginary;
      respond(&single, table->warped[f], &real, &imaginary);
      term[c] = mean * (imaginary / table->wanted[1][f] + real);
    }
    for (int row = 0; row < CANDIDATES; row++) {
      for (int c = 0; c <= CANDIDATES; c++) table->normal[row][c] += term[row] * term[c];
    }
  }
}

static bool make_tables(const ws_loss *loss, fit_tables *table) {
  for (int f = 0; f < FREQUENCIES; f++) {
    const double frequency = between(loss->law.band, f / (FREQUENCIES - 1.0));
    table->warped[f] = warp(loss, frequency);
    for (int level = 0; level < 3; level++) {
      const double tangent = wanted_tangent(loss, amount_at(loss, level), frequency);
      if (!(tangent < 0.42)) return false;  // Q below 1
      table->wanted[level][f] = inverse_q(tangent);
    }
  }
  // A pole at 1 / (pi dt) would need an infinite weight.
  const ws_interval poles = {table->warped[0] / 8.0, WS_MIN(10.0 * table->warped[FREQUENCIES - 1],
                                                            0.95 / (WS_PI * loss->law.dt))};
  for (int c = 0; c < CANDIDATES; c++) table->pole[c] = between(poles, c / (CANDIDATES - 1.0));
  table->warped_middle = warp(loss, loss->middle);
  make_normal_equations(loss, table);
  return true;
}

// Gauss-Jordan on normal equations, whose last column is the right side.
static void solve(double system[WS_MECHANISMS][WS_MECHANISMS + 1], int count, double *solution) {
  for (int pivot = 0; pivot < count; pivot++) {
    for (int row = 0; row < count; row++) {
      if (row == pivot) continue;
      const double factor = system[row][pivot] / system[pivot][pivot];
      for (int c = 0; c <= WS_MECHANISMS; c++) system[row][c] -= factor * system[pivot][c];
    }
  }
  for (int m = 0; m < count; m++) solution[m] = system[m][WS_MECHANISMS] / system[m][m];
}

static bool fit_shares(const fit_tables *table, const int *candidate, int count, ws_loss *loss) {
  const double mean = inverse_q(tangent_of(loss, amount_at(loss, 1)));
  double system[WS_MECHANISMS][WS_MECHANISMS + 1] = {{0.0}};
  for (int row = 0; row < count; row++) {
    const double *normal = table->normal[candidate[row]];
    for (int m = 0; m < count; m++) system[row][m] = normal[candidate[m]];
    system[row][WS_MECHANISMS] = normal[CANDIDATES];
  }
  solve(system, count, loss->share);
  for (int m = 0; m < count; m++) {
    if (!(loss->share[m] > 0.0)) return false;
    loss->pole[m] = table->pole[candidate[m]];
  }
  respond(loss, table->warped_middle, &loss->middle_real, &loss->middle_imaginary);
  loss->middle_imaginary = 1.0 - mean * loss->middle_real;
  return loss->middle_imaginary > 0.0 && ws_loss_relaxed_fraction(loss) > 0.02;
}

// Sets the misfit, and returns the cost of the fit. It gives up once that reaches `bound`.
static double cost_of(const fit_tables *table, ws_loss *loss, double bound) {
  // Between equal fits, the one that stiffens the medium least allows the longer step.
  const double penalty = 0.02 * (1.0 - ws_loss_relaxed_fraction(loss));
  for (int f = 0; f < FREQUENCIES && loss->misfit + penalty < bound; f++) {
    double real, imaginary;
    respond(loss, table->warped[f], &real, &imaginary);
    for (int level = 0; level < 3; level += 2) {
      const double strength = strength_of(loss, amount_at(loss, level));
      const double found = strength * imaginary / (1.0 - strength * real);
      loss->misfit = WS_MAX(loss->misfit, fabs(found / table->wanted[level][f] - 1.0));
    }
  }
  return loss->misfit + penalty;
}

typedef struct {
  ws_loss loss;
  double cost;
} best_fit;

// Tries the `count` poles chosen so far, and every way to add higher ones.
static void try_poles(const fit_tables *table, const ws_loss *blank, int *candidate, int count,
                      best_fit *best) {
  ws_loss trial = *blank;
  if (count > 0 && fit_shares(table, candidate, count, &trial)) {
    const double cost = cost_of(table, &trial, best->cost);
    if (cost < best->cost) *best = (best_fit){trial, cost};
  }
  if (count == WS_MECHANISMS) return;
  for (candidate[count] = count ? candidate[count - 1] + 1 : 0; candidate[count] < CANDIDATES;
       candidate[count]++) {
    try_poles(table, blank, candidate, count + 1, best);
  }
}

bool ws_loss_fit(ws_loss_law law, ws_loss *loss) {
  // With fewer than five steps per period, the error of time stepping exceeds any misfit.
  law.band.high = WS_MIN(law.band.high, 0.2 / law.dt);
  law.band.low = WS_MIN(law.band.low, law.band.high / 1.4);
  ws_loss blank = {.law = law, .middle = between(law.band, 0.5)};
  const double nepers_per_metre = 100.0 * WS_LN10 / 20.0 * ws_power(1e-6 * blank.middle, law.power);
  blank.tangent_per_unit = nepers_per_metre / (2.0 * WS_PI * blank.middle);

  fit_tables table;
  int candidate[WS_MECHANISMS];
  best_fit best = {blank, INFINITY};
  if (!make_tables(&blank, &table)) return false;
  try_poles(&table, &blank, candidate, 0, &best);
  *loss = best.loss;
  if (loss->share[0] == 0.0) return false;

  // The fit holds only within the band. A speed that is given at a frequency outside it is first
  // converted to the nearest edge of the band, by the law's own dispersion.
  const double anchor = WS_MIN(WS_MAX(law.reference, law.band.low), law.band.high);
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
