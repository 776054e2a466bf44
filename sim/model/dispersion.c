#include "sim/model/dispersion.h"

enum {
  SLANTS = 8,  // intervals of the squared cosine of a ray's angle, at whose ends errors are known
  DIRECTIONS = 24,  // of the rays that stand for a field,
  AGES = 8,         // and of the waves on each
  MOST_IMAGES = 6,  // of a receiver, to either side along an axis
};

// A ray's `across` if every component has a direction of its own.
#define OWN_DIRECTION (-1.0)

// One emitter's waves in one medium.
typedef struct {
  const ws_builder *builder;
  const ws_emitter *emitter;
  ws_clock clock;
  double speed, duration;
  struct {
    double in_space[SLANTS + 1], in_time;  // relative errors of the frequency
    double decay;                          // in nepers a second
  } of[WS_MAX_COMPONENTS];
} waves;

typedef struct {
  double weight;
  double distance, across;  // as in ws_component
  ws_interval emitted;      // the times of emission that it stands for
  double heard;             // for how long a step in the wavelet would be seen on it
  // How much later inverted echoes follow, in metres, by the axis of their free side; 0 for none.
  double ghost[2][2];  // from near the source, and from near the receiver
} ray;

typedef struct {
  double energy, error;
} tally;

static double duration_of(const ws_builder *builder) {
  return (double)builder->model->steps * builder->model->dt;
}

// ---- One ray

// The square of the wavenumber that the stencil gives a wave of `cycles` in a metre.
static double stencil_response(const double *weight, int radius, double cycles, double spacing) {
  double cosine, sine, before = 0.0, sum = 0.0;
  ws_turn(0.5 * cycles * spacing, &cosine, &sine);
  for (int k = 0; k < radius; k++) {
    sum += weight[k] * sine * sine;
    const double next = 2.0 * cosine * sine - before;
    before = sine;
    sine = next;
  }
  return 4.0 * sum / (spacing * spacing);
}

// The steps shift a phase by the cube of its frequency. A pulse's envelope feels only the curvature
// of that over its band, which is this share.
static double envelope_share(const ws_spectrum *spectrum) {
  double moment[3] = {0.0};
  for (const ws_component *one = spectrum->component; one < spectrum->component + spectrum->count;
       one++) {
    moment[0] += one->power;
    moment[1] += one->power * one->frequency;
    moment[2] += one->power * one->frequency * one->frequency;
  }
  if (moment[1] == 0.0) return 0.0;
  return WS_MIN(3.0 * (moment[2] * moment[0] / (moment[1] * moment[1]) - 1.0), 1.0);
}

static void find_errors(const ws_mean_medium *medium, ws_resolution resolution, waves *all) {
  const ws_problem *problem = &all->builder->model->problem;
  const ws_spectrum *spectrum = &all->emitter->spectrum;
  double weight[WS_MAX_RADIUS];
  for (int k = 0; k < problem->radius; k++) weight[k] = ws_second_derivative_weight(problem, k + 1);
  const double felt = all->clock == WS_CLOCK_SPREAD ? envelope_share(spectrum) : 1.0;
  all->speed = medium->speed;
  all->duration = duration_of(all->builder);
  memset(all->of, 0, sizeof all->of);
  for (int c = 0; c < spectrum->count; c++) {
    const double frequency = spectrum->component[c].frequency;
    const double cycles = frequency / medium->dispersing_speed;
    if (frequency == 0.0) continue;
    for (int s = 0; s <= SLANTS; s++) {
      const double x = cycles * sqrt((double)s / SLANTS),
                   y = cycles * sqrt(1.0 - (double)s / SLANTS);
      const double square = stencil_response(weight, problem->radius, x, resolution.dx) +
                            stencil_response(weight, problem->radius, y, resolution.dy);
      all->of[c].in_space[s] = sqrt(WS_MAX(square, 0.0)) / (2.0 * WS_PI * cycles) - 1.0;
    }
    const double carried = WS_MIN(frequency, 0.3 / resolution.dt);
    all->of[c].in_time = felt * (ws_leapfrog_frequency(carried, resolution.dt) / carried - 1.0);
    all->of[c].decay = ws_decay_rate(all->builder, medium, frequency);
  }
}

static bool is_plane(const ws_emitter *emitter) {
  return emitter->spans[0] || emitter->spans[1];
}

// The squared response to a component, up to a factor. A plane wave is the integral of its wavelet,
// and so is that of a line until diffraction has spread it. The first component stands for all
// frequencies down to zero, which make the lasting step in that integral.
static double response(const waves *all, int component, const ray *path) {
  const ws_emitter *emitter = all->emitter;
  const double distance = path->distance, aperture = emitter->aperture;
  if (!emitter->source) return is_plane(emitter) ? 1.0 : 1.0 / distance;
  const double cycles = emitter->spectrum.component[component].frequency / all->speed;
  if (!is_plane(emitter)) {
    return 1.0 / ((cycles * distance + 0.16) * (1.0 + cycles * aperture * aperture / distance));
  }
  const double lowest = 1.0 / (4.0 * WS_PI * path->heard * all->speed);
  const double width = ws_extent(all->builder, emitter->spans[1]);
  return 1.0 / ((lowest * lowest + cycles * (component == 0 ? lowest : cycles)) * width * width);
}

// |1 - exp(i phase)|^2, by the series of the sine. From three quarters of a turn on it is the mean,
// since a band of frequencies averages out the rest.
static double mismatch(double phase) {
  const double square = phase * phase;
  if (!(square < 2.25 * WS_PI * WS_PI)) return 2.0;
  const double sinc = 1.0 - square / 24.0 * (1.0 - square / 80.0 * (1.0 - square / 168.0));
  return square * sinc * sinc;
}

static void add_ray(const waves *all, ray path, tally *sums) {
  if (!(path.weight > 0.0)) return;
  const ws_spectrum *spectrum = &all->emitter->spectrum;
  const double travel = path.distance / all->speed, weight = path.weight * all->emitter->strength;
  // A source's strength goes with the group speed, whose error is some times that of the phase's.
  const double gain = all->emitter->source ? 2.0 * all->builder->model->problem.radius + 1.0 : 0.0;
  for (int c = 0; c < spectrum->count; c++) {
    const ws_component one = spectrum->component[c];
    const double first = WS_MAX(one.time.low, path.emitted.low);
    const double length = WS_MIN(one.time.high, path.emitted.high) - first;
    if (!(length > 0.0)) continue;
    const double clocked[] = {[WS_CLOCK_NONE] = 0.0,
                              [WS_CLOCK_TRAVEL] = travel,
                              [WS_CLOCK_SPREAD] = travel,
                              [WS_CLOCK_ABSOLUTE] = first + 0.6 * length + travel};
    const double slant = SLANTS * (path.across < 0.0 ? one.across : path.across);
    const int s = WS_MIN((int)slant, SLANTS - 1);
    const double *known = &all->of[c].in_space[s], omega = 2.0 * WS_PI * one.frequency;
    const double in_space = known[0] + (slant - s) * (known[1] - known[0]);
    const double phase = omega * (in_space * travel + all->of[c].in_time * clocked[all->clock]);
    double energy = weight * one.power * length * response(all, c, &path);
    if (all->of[c].decay > 0.0) energy *= ws_exp(-2.0 * all->of[c].decay * travel);
    for (int g = 0; g < 4; g++) {
      const double lag = path.ghost[g / 2][g % 2] / all->speed;
      if (lag > 0.0) energy *= 0.5 * mismatch(omega * lag);
    }
    sums->energy += energy;
    sums->error += energy * mismatch(sqrt(phase * phase + gain * gain * in_space * in_space));
  }
}

static double relative_error(tally sums) {
  return sums.energy > 0.0 && isfinite(sums.error) ? sqrt(sums.error / sums.energy) : 0.0;
}

// The distance from a point to the nearer free side of an axis; INFINITY without one.
static double depth_below_free_side(const ws_builder *builder, int axis, double position) {
  const ws_edge *edge = builder->axis[axis].edge;
  const double low = edge[0] == WS_EDGE_ODD ? position : INFINITY;
  return WS_MIN(low, edge[1] == WS_EDGE_ODD ? ws_extent(builder, axis) - position : INFINITY);
}

static void find_ghosts(const ws_builder *builder, ws_point end, double across, double ghost[2]) {
  for (int a = 0; a < 2; a++) {
    const double depth = depth_below_free_side(builder, a, ws_coordinate(end, a));
    if (isfinite(depth)) ghost[a] = 2.0 * depth * sqrt(a == 0 ? across : 1.0 - across);
  }
}

// ---- Fields

// The unit vector of one of the rays that leave an emitter.
static void direction_of(const ws_emitter *emitter, int index, double unit[2]) {
  if (emitter->spans[0] == emitter->spans[1]) {
    ws_turn((index + 0.5) / DIRECTIONS, &unit[0], &unit[1]);
    return;
  }
  for (int a = 0; a < 2; a++) unit[a] = emitter->spans[a] ? 0.0 : index % 2 ? -1.0 : 1.0;
}

static double survival_along(const ws_builder *builder, const ws_emitter *emitter,
                             const double unit[2], double distance) {
  const double by_sides = ws_survival(builder, 0, emitter->center.x, unit[0] * distance) *
                          ws_survival(builder, 1, emitter->center.y, unit[1] * distance);
  return ws_survival_among_obstacles(builder, by_sides, distance);
}

// How far the waves go within the run, before only `share` of them are left in the grid.
static double reach_of(const waves *all, double share) {
  ws_interval reach = {all->builder->spacing[0], all->speed * all->duration};
  while (reach.high > 1.01 * reach.low) {
    const double middle = sqrt(reach.low * reach.high);
    double left = 0.0, unit[2];
    for (int d = 0; d < DIRECTIONS; d++) {
      direction_of(all->emitter, d, unit);
      left += survival_along(all->builder, all->emitter, unit, middle) / DIRECTIONS;
    }
    *(left > share ? &reach.low : &reach.high) = middle;
  }
  return reach.low;
}

// Adds the waves that have been under way for these times. They are observed at `time`, or if that
// is negative, throughout the run.
static void add_field(const waves *all, ws_interval ages, double time, tally *sums) {
  const ws_emitter *emitter = all->emitter;
  const bool has_own_directions = emitter->spans[0] && emitter->spans[1] && !emitter->source;
  const double step = (ages.high - ages.low) / AGES;
  for (int index = 0; index < DIRECTIONS * AGES && step > 0.0; index++) {
    const double age = ages.low + step * (index % AGES + 0.5);
    double unit[2];
    direction_of(emitter, index / AGES, unit);
    ray path = {.distance = age * all->speed,
                .across = has_own_directions ? OWN_DIRECTION : unit[0] * unit[0],
                .emitted = {time - age - 0.5 * step, time - age + 0.5 * step},
                .heard = ages.high};
    if (time < 0.0) path.emitted = (ws_interval){-INFINITY, all->duration - age};
    path.weight = survival_along(all->builder, emitter, unit, path.distance) *
                  (is_plane(emitter) ? ws_extent(all->builder, emitter->spans[1]) : path.distance);
    if (emitter->source) find_ghosts(all->builder, emitter->center, path.across, path.ghost[0]);
    add_ray(all, path, sums);
  }
}

// The times at which any component sounds that is not far weaker than the strongest.
static ws_interval emission_of(const ws_spectrum *spectrum) {
  double strongest = 0.0;
  for (int c = 0; c < spectrum->count; c++)
    strongest = WS_MAX(strongest, spectrum->component[c].power);
  ws_interval time = spectrum->time;
  for (int c = 0; c < spectrum->count; c++) {
    if (spectrum->component[c].power > 1e-6 * strongest)
      ws_widen(&time, spectrum->component[c].time);
  }
  return time;
}

double ws_field_dispersion(const ws_builder *builder, const ws_scene *scene,
                           ws_resolution resolution, ws_clock clock) {
  waves all[WS_MAX_EMITTERS];
  double time = 0.0;
  for (int e = 0; e < scene->emitter_count; e++) {
    all[e] = (waves){builder, &scene->emitter[e], .clock = clock};
    find_errors(&scene->whole, resolution, &all[e]);
    const ws_interval emitted = scene->emitter[e].spectrum.time;
    if (emitted.low >= all[e].duration) continue;
    const double gone = 0.5 * (emitted.low + emitted.high) + reach_of(&all[e], 0.1) / all[e].speed;
    time = WS_MAX(time, WS_MIN(WS_MAX(gone, emitted.high), all[e].duration));
  }
  tally sums = {0};
  for (int e = 0; e < scene->emitter_count; e++) {
    const ws_interval emitted = emission_of(&scene->emitter[e].spectrum);
    const double oldest = WS_MIN(time - emitted.low, reach_of(&all[e], 1e-3) / all[e].speed);
    add_field(&all[e], (ws_interval){WS_MAX(0.0, time - emitted.high), oldest}, time, &sums);
  }
  return relative_error(sums);
}

// ---- Traces

// The offsets from an emitter to a receiver and to its images in the sides of one axis. Of many
// images only every `stride`-th is listed.
typedef struct {
  int count;
  double stride;
  double offset[2 * MOST_IMAGES + 1], survival[2 * MOST_IMAGES + 1];  // the receiver is first
} images;

static images images_of(const waves *all, int axis, double from, double to) {
  const ws_builder *builder = all->builder;
  if (all->emitter->spans[axis]) return (images){1, 1.0, {0.0}, {1.0}};
  const double extent = ws_extent(builder, axis);
  const double echoes = ws_path_among_obstacles(builder, ws_echo_path(builder, axis, 1e-4), 1e-4);
  const double farthest = ceil(WS_MIN(all->speed * all->duration, echoes) / extent);
  images found = {.stride = WS_MAX(1.0, ceil(farthest / MOST_IMAGES))};
  const bool mirrors = builder->axis[axis].edge[0] != WS_EDGE_PERIODIC;
  for (int i = 0; i <= 2 * MOST_IMAGES; i++) {
    const double cell = found.stride * (i % 2 ? 0.5 * (i + 1) : -0.5 * i);
    const bool is_mirrored = mirrors && 0.5 * cell != floor(0.5 * cell);
    const double offset = cell * extent + (is_mirrored ? extent - to : to) - from;
    found.offset[found.count] = offset;
    // On average a path is pi / 4 times the sum of its parts along the two axes.
    found.survival[found.count] = ws_survival_among_obstacles(
        builder, ws_survival(builder, axis, from, offset), 0.25 * WS_PI * fabs(offset));
    found.count += found.survival[found.count] > 0.0 || i == 0;
  }
  return found;
}

// A receiver hears what was emitted early enough to arrive within the run.
static void add_arrival(const waves *all, ray path, tally *sums) {
  const ws_interval time = all->emitter->spectrum.time;
  path.emitted = (ws_interval){-INFINITY, all->duration - path.distance / all->speed};
  path.heard = path.emitted.high - time.low;
  if (path.heard > 0.0) add_ray(all, path, sums);
}

// Where the waves that reach a receiver first come from: of an array, about its nearest point.
static ws_point origin_of(const ws_emitter *emitter, ws_point receiver) {
  if (emitter->aperture == 0.0) return emitter->center;
  const ws_points line = emitter->source->points;
  const double x = line.at[line.count - 1].x - line.at[0].x;
  const double y = line.at[line.count - 1].y - line.at[0].y;
  const double along =
      ((receiver.x - emitter->center.x) * x + (receiver.y - emitter->center.y) * y) /
      (x * x + y * y);
  const double share = WS_MIN(WS_MAX(along, -0.5), 0.5);
  return ws_point_sum(emitter->center, (ws_point){share * x, share * y});
}

static ray ray_over(const ws_builder *builder, double x, double y) {
  const double square = x * x + y * y, cell = WS_MAX(builder->spacing[0], builder->spacing[1]);
  return (ray){.weight = 1.0,
               .distance = WS_MAX(sqrt(square), cell),
               .across = square > 0.0 ? x * x / square : 0.5};
}

// On the direct path the two ghosts of a free side are one and the same echo.
static void find_direct_ghosts(const waves *all, ws_point from, ws_point to, ray *path) {
  for (int a = 0; a < 2; a++) {
    const double depths = depth_below_free_side(all->builder, a, ws_coordinate(from, a)) *
                          depth_below_free_side(all->builder, a, ws_coordinate(to, a));
    if (!isfinite(depths) || is_plane(all->emitter)) continue;
    path->ghost[0][a] = sqrt(path->distance * path->distance + 4.0 * depths) - path->distance;
  }
}

static void add_trace(const waves *all, const ws_scene *scene, ws_point receiver, tally *sums) {
  const ws_builder *builder = all->builder;
  const ws_emitter *emitter = all->emitter;
  if (emitter->spans[0] && emitter->spans[1]) {
    add_field(all, (ws_interval){0.0, reach_of(all, 1e-3) / all->speed}, -1.0, sums);
    return;
  }
  const ws_point from = origin_of(emitter, receiver);
  const images x = images_of(all, 0, from.x, receiver.x), y = images_of(all, 1, from.y, receiver.y);
  ray direct = ray_over(builder, x.offset[0], y.offset[0]);
  find_direct_ghosts(all, from, receiver, &direct);
  add_arrival(all, direct, sums);
  for (int index = 1; index < x.count * y.count; index++) {
    const int i = index % x.count, j = index / x.count;
    ray echo = ray_over(builder, x.offset[i], y.offset[j]);
    echo.weight = x.survival[i] * y.survival[j] * x.stride * y.stride;
    if (x.count <= 2 && y.count <= 2) {
      memcpy(echo.ghost, direct.ghost, sizeof echo.ghost);
    } else {
      find_ghosts(builder, from, echo.across, echo.ghost[0]);
      find_ghosts(builder, receiver, echo.across, echo.ghost[1]);
    }
    add_arrival(all, echo, sums);
  }
  // What a varied medium scatters is taken to have crossed the grid's shorter side as well.
  ray scattered = direct;
  scattered.weight = scene->whole.contrast * scene->whole.contrast;
  scattered.distance += WS_MIN(ws_extent(builder, 0), ws_extent(builder, 1));
  add_arrival(all, scattered, sums);
}

double ws_trace_dispersion(const ws_builder *builder, const ws_scene *scene,
                           ws_resolution resolution, ws_clock clock) {
  tally sums[WS_MAX_LISTENERS] = {0};
  for (int e = 0; e < scene->emitter_count && scene->listener_count > 0; e++) {
    waves all = {builder, &scene->emitter[e], .clock = clock};
    find_errors(&scene->direct, resolution, &all);
    for (int r = 0; r < scene->listener_count; r++) {
      add_trace(&all, scene, scene->listener[r], &sums[r]);
    }
  }
  double worst = 0.0;
  for (int r = 0; r < scene->listener_count; r++) worst = WS_MAX(worst, relative_error(sums[r]));
  return worst;
}
