#include "sim/model/reflections.h"

#include "sim/model/ray_cast.h"

enum { DIRECTIONS = 48, MOST_STEPS = 512, MOST_BRANCHES = 3, PLAIN_REFLECTIONS = 16 };

typedef struct {
  ws_point at, direction;
  double time, energy;
  double count[WS_REFLECTORS];
  double leg[2];      // the time since the last reflection, and that between the last two
  double owed;        // to weaker branches; at 1 the ray takes one
  bool was_inverted;  // by the last reflection
  int reflections;    // that were followed, at sides too
} ray;

typedef struct {
  const ws_builder *builder;
  const ws_scene *scene;
  ws_caster caster;
  double frequency, duration;
  int branch_count;
  ray branch[MOST_BRANCHES];
  ws_reflections *found;
} tracer;

// ---- Tallies

static void tally_ray(const ray *path, double energy, ws_reflection_tally *tally) {
  double total = 1.0;
  for (int k = 0; k < WS_REFLECTORS; k++) total += path->count[k];
  const int group = WS_MIN(ilogb(total), WS_REFLECTION_GROUPS - 1);
  tally->energy[group] += energy;
  for (int k = 0; k < WS_REFLECTORS; k++) tally->count[group][k] += energy * path->count[k];
}

const ws_reflection_tally *ws_heard_by(const ws_reflections *found, int listener) {
  for (int g = 0; g < WS_REFLECTION_GROUPS; g++) {
    if (found->trace[listener].energy[g] > 0.0) return &found->trace[listener];
  }
  return &found->field;
}

double ws_accumulated_error(const ws_reflection_tally *tally, const double each[WS_REFLECTORS]) {
  double energy = 0.0, squares = 0.0;
  for (int g = 0; g < WS_REFLECTION_GROUPS; g++) {
    if (tally->energy[g] == 0.0) continue;
    double phase = 0.0;
    for (int k = 0; k < WS_REFLECTORS; k++)
      phase += each[k] * tally->count[g][k] / tally->energy[g];
    energy += tally->energy[g];
    squares += tally->energy[g] * WS_MIN(phase * phase, 2.0);
  }
  return energy > 0.0 ? sqrt(squares / energy) : 0.0;
}

// ---- Outlines

static double impedance_of(const ws_segment *part) {
  return part->property[WS_SPEED] * part->property[WS_DENSITY];
}

// The share of the amplitude that returns, given the cosines of the angles on the two sides.
static double reflected_share(const ws_segment *near, const ws_segment *far, double cosine,
                              double far_cosine) {
  if (far->obstacle || far_cosine == 0.0) return 1.0;
  const double own = impedance_of(near) * far_cosine, other = impedance_of(far) * cosine;
  return fabs(other - own) / (other + own);
}

static ws_reflector reflector_of(const ws_builder *builder, int crossed, ws_obstacle obstacle) {
  const ws_shape_kind kind = builder->outlines->at[crossed].kind;
  if (kind == WS_SHAPE_MASK && obstacle == WS_OBSTACLE_RIGID) return WS_AT_RIGID_MASK;
  if (kind == WS_SHAPE_MASK || !builder->spec->medium.subcell) return WS_AT_STAIRCASE;
  if (obstacle) return obstacle == WS_OBSTACLE_RIGID ? WS_AT_RIGID : WS_AT_FREE;
  return kind == WS_SHAPE_RECTANGLE ? WS_AT_LEVEL : WS_AT_CURVED;
}

// After the first few reflections each step stands for more and more, so that few cover any run.
static double repeats(const ray *path) {
  const int later = path->reflections - PLAIN_REFLECTIONS;
  return later > 0 ? ws_exp((double)later / PLAIN_REFLECTIONS) : 1.0;
}

static double repeated(const ray *path, double share) {
  return share > 0.0 ? ws_power(share, repeats(path)) : 0.0;
}

// From 0 to 1. Outlines that are too close for the band to resonate between them act as one. If
// only one of the two inverts a wave, they resonate at half the distance.
static double resonance(const tracer *self, const ray *path, bool inverts) {
  const double leg = WS_MAX(path->leg[0], path->leg[1]) * (inverts == path->was_inverted ? 1 : 2);
  const double periods = leg * self->frequency;
  const double square = periods * periods / (0.21 * 0.21),
               eighth = square * square * square * square;
  return eighth / (1.0 + eighth);
}

// Beside a much lighter medium, a source's or a receiver's ghost cancels most of the waves on its
// own side. Those that cross the outline then count this many times more.
static double ghost_gain(const tracer *self, const ws_segment *own, const ws_segment *other) {
  if (other->obstacle || impedance_of(other) > impedance_of(own)) return 1.0;
  const double phase = 4.0 * WS_PI * self->frequency * own->length / own->property[WS_SPEED];
  const double left = 1.0 - reflected_share(own, other, 1.0, 1.0);
  return 1.0 / WS_MIN(left * left + 0.5 * phase * phase, 1.0);
}

static void turn_back(ray *path, double kept, bool inverts) {
  path->was_inverted = inverts;
  path->energy *= repeated(path, kept);
  path->reflections++;
  path->leg[1] = path->leg[0];
  path->leg[0] = 0.0;
}

// How strong an outline is, at any angle.
static double contrast_of(const ws_segment *near, const ws_segment *far) {
  const ws_interval speeds = ws_between(near->property[WS_SPEED], far->property[WS_SPEED]);
  return WS_MAX(reflected_share(near, far, 1.0, 1.0), ws_contrast_of(speeds));
}

// Adds to a ray's count for the outline between two segments, by the cosine of its angle there.
static void count(const ws_builder *builder, const ws_segment *near, const ws_segment *far,
                  double times, ray *path) {
  const ws_reflector kind = reflector_of(builder, near->crossed, far->obstacle);
  const double slowness = WS_MIN(builder->speed.low / near->property[WS_SPEED], 1.0);
  const double cosine = fabs(ws_dot(path->direction, near->normal));
  path->count[kind] += times * cosine * (kind >= WS_AT_CURVED ? slowness : slowness * slowness);
}

// To pass an outline errs far less than to be reflected.
static void count_passage(const ws_builder *builder, const ws_segment *near, const ws_segment *far,
                          ray *path) {
  const double contrast = contrast_of(near, far);
  count(builder, near, far, 0.25 * contrast * contrast, path);
}

// `share` is the weaker branch's. If that is large and cannot be followed apart, the ray keeps all
// its energy, and takes each branch in proportion. Not so among thin layers, which act as one.
static void choose_branch(tracer *self, ray strong, ray weak, double share, ray *path) {
  const bool is_worth_following =
      share > 0.01 || (share > 0.0 && strong.reflections > weak.reflections);
  if (is_worth_following && self->branch_count < MOST_BRANCHES) {
    self->branch[self->branch_count++] = weak;
  } else if (share > 0.05 && path->leg[0] * self->frequency > 0.5 && repeats(path) == 1.0) {
    const double owed = path->owed + share;
    if (owed >= 1.0) strong = weak;
    strong.owed = owed - floor(owed);
    strong.energy = path->energy;
  }
  *path = strong;
}

static void meet_outline(tracer *self, const ws_segment *near, const ws_segment *far, bool is_first,
                         ray *path) {
  const double along = ws_dot(path->direction, near->normal);
  const double ratio = far->obstacle ? 1.0 : far->property[WS_SPEED] / near->property[WS_SPEED];
  const double far_cosine = sqrt(WS_MAX(0.0, 1.0 - ratio * ratio * (1.0 - along * along)));
  const double share = reflected_share(near, far, fabs(along), far_cosine), kept = share * share;
  const bool inverts =
      far->obstacle ? far->obstacle == WS_OBSTACLE_FREE : impedance_of(far) < impedance_of(near);
  const double strength = sqrt(share * contrast_of(near, far)) * resonance(self, path, inverts);
  ray back = *path, on = *path;
  count(self->builder, near, far, repeats(path) * strength, &back);
  count_passage(self->builder, near, far, &on);
  back.direction = ws_point_along(path->direction, near->normal, -2.0 * along);
  const double echo = ws_echo_from(self->builder, far, fabs(along));
  turn_back(&back, kept * echo * echo, inverts);
  const ws_point sideways = ws_point_along(path->direction, near->normal, -along);
  on.direction = ws_point_along((ws_point){ratio * sideways.x, ratio * sideways.y}, near->normal,
                                copysign(far_cosine, along));
  on.energy *= (1.0 - kept) * (is_first ? ghost_gain(self, near, far) : 1.0);
  choose_branch(self, kept > 0.5 ? back : on, kept > 0.5 ? on : back, WS_MIN(kept, 1.0 - kept),
                path);
}

// ---- Sides

static double way_to_sides(const ws_builder *builder, const ray *path) {
  return ws_way_to_sides(builder, path->at, path->direction);
}

static void meet_side(const ws_builder *builder, ray *path) {
  const ws_side_place side = ws_turn_at_side(builder, &path->at, &path->direction);
  turn_back(path, ws_reflectivity(builder, side.axis, side.end),
            builder->axis[side.axis].edge[side.end] == WS_EDGE_ODD);
}

// ---- Receivers

// Sends a ray straight to a point, and weakens it as if it met each outline squarely. An obstacle
// that holds the point does not stop it, since a receiver may lie on a wall.
static void send_to(tracer *self, ws_point to, ray *path) {
  double left = ws_distance(path->at, to);
  if (left <= 0.0) return;
  path->direction = ws_direction(path->at, to);
  ws_segment near = ws_cast(&self->caster, path->at, path->direction, left);
  while (near.crossed != WS_BACKGROUND && path->energy > 0.0 && self->caster.work > 0) {
    path->at = ws_point_along(path->at, path->direction, near.length);
    left -= near.length;
    const ws_segment far = ws_cast(&self->caster, path->at, path->direction, left);
    if (far.obstacle && far.crossed == WS_BACKGROUND) return;
    const double share = reflected_share(&near, &far, 1.0, 1.0);
    path->energy *= 1.0 - share * share;
    if (far.crossed == WS_BACKGROUND) path->energy *= ghost_gain(self, &far, &near);
    count_passage(self->builder, &near, &far, path);
    near = far;
  }
}

// Nearness is the integral along the stretch of one over the squared distance, which counts as at
// least a wavelength.
static void reach_receivers(tracer *self, const ray *path, double length, double speed) {
  const double wavelength = speed / self->frequency;
  for (int r = 0; r < self->scene->listener_count; r++) {
    const ws_point receiver = self->scene->listener[r];
    const double abreast = ws_dot(ws_point_along(receiver, path->at, -1.0), path->direction);
    const double way = WS_MIN(WS_MAX(abreast, 0.01 * length), 0.99 * length);
    ray heard = *path;
    heard.at = ws_point_along(path->at, path->direction, way);
    const double square = ws_squared_distance(heard.at, receiver) + wavelength * wavelength;
    heard.energy *= repeats(path) * WS_MIN(length / square, WS_PI / sqrt(square)) / speed;
    send_to(self, receiver, &heard);
    tally_ray(&heard, heard.energy, &self->found->trace[r]);
  }
}

// ---- Rays

static double decay_rate(const tracer *self, const ws_segment *part) {
  const bool *has = self->builder->model->has_property;
  const ws_mean_medium medium = {
      .speed = part->property[WS_SPEED],
      .inverse_q = has[WS_Q] ? 1.0 / part->property[WS_Q] : 0.0,
      .attenuation = has[WS_ATTENUATION] ? part->property[WS_ATTENUATION] : 0.0};
  return ws_decay_rate(self->builder, &medium, self->frequency);
}

// Returns whether the ray gets to the end of the stretch within the run.
static bool travel(tracer *self, const ws_segment *part, ray *path) {
  const double speed = part->property[WS_SPEED];
  const double reach = (self->duration - path->time) * speed / repeats(path);
  const double length = WS_MIN(part->length, reach), time = repeats(path) * length / speed;
  reach_receivers(self, path, length, speed);
  path->time += time;
  path->leg[0] += length / speed;
  path->energy *= ws_exp(-2.0 * decay_rate(self, part) * time);
  return part->length < reach;
}

// A ray that starts in an obstacle first leaves it.
static void follow(tracer *self, ray path, bool is_direct) {
  const double start = path.energy;
  ray last_strong = path;
  for (int step = 0; step < MOST_STEPS && path.energy > 1e-4 * start; step++) {
    if (path.energy > 0.1 * start) last_strong = path;
    if (self->caster.work <= 0) break;
    const ws_segment near =
        ws_cast(&self->caster, path.at, path.direction, way_to_sides(self->builder, &path));
    if (!near.obstacle && !travel(self, &near, &path)) break;
    path.at = ws_point_along(path.at, path.direction, near.length);
    if (near.crossed == WS_BACKGROUND) {
      meet_side(self->builder, &path);
    } else if (!near.obstacle) {
      const ws_segment far =
          ws_cast(&self->caster, path.at, path.direction, way_to_sides(self->builder, &path));
      meet_outline(self, &near, &far, is_direct && step == 0, &path);
    }
  }
  tally_ray(&last_strong, start, &self->found->field);
}

// Turns by the golden angle keep the directions spread out, if the work runs out early. They are
// then drawn toward the axes, since the few rays that cross a layer squarely stay in it longest.
static void emit(tracer *self, const ws_emitter *emitter, int index) {
  const bool is_plane = emitter->spans[0] != emitter->spans[1];
  const double quarters = is_plane ? 2 * index + emitter->spans[0] : 1.527864045 * (index + 0.5);
  const double aside = quarters - rint(quarters), crowding = 2.0 * fabs(aside);
  ray path = {.at = emitter->center,
              .time = WS_MAX(emitter->spectrum.time.low, 0.0),
              .owed = aside + 0.5,
              .energy = emitter->strength * (is_plane ? 0.5 : 2.0 * crowding / DIRECTIONS)};
  if ((is_plane && index >= 2) || path.time >= self->duration) return;
  ws_turn(0.25 * (rint(quarters) + aside * crowding), &path.direction.x, &path.direction.y);
  self->branch_count = 0;
  follow(self, path, true);
  for (int b = 0; b < self->branch_count; b++) follow(self, self->branch[b], false);
}

void ws_count_reflections(const ws_builder *builder, const ws_scene *scene, double frequency,
                          ws_reflections *found) {
  const double duration = (double)builder->model->steps * builder->model->dt;
  tracer self = {builder, scene, ws_new_caster(builder), frequency, duration, .found = found};
  if (self.caster.shapes == 0) return;
  for (int n = 0; n < DIRECTIONS * scene->emitter_count && self.caster.work > 0; n++) {
    emit(&self, &scene->emitter[n % scene->emitter_count], n / scene->emitter_count);
  }
}
