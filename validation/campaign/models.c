#include "validation/campaign/models.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "kernels/bits.h"

static const double speed = 2000, spacing = 10;

typedef struct {
  FILE *text;
  uint64_t state;
  purpose use;
  int nx, ny;
  double width, height;  // in metres
  double amplitude, frequency;
  int64_t steps;
  double dt;  // 0 if it is automatic
  bool is_lossy;
} model;

static double between(model *self, double low, double high) {
  return low + (high - low) * 0x1p-53 * (double)(ws_next_random(&self->state) >> 11);
}

static double log_between(model *self, double low, double high) {
  return exp(between(self, log(low), log(high)));
}

static int below(model *self, int count) {
  return (int)(ws_next_random(&self->state) % (uint64_t)count);
}

static bool one_in(model *self, int count) {
  return below(self, count) == 0;
}

typedef struct {
  double x, y;
} point;

// Obstacles keep to the right third, and points to the rest. A survey moves them a little.
static point open_point(model *self) {
  const double x = between(self, 0, 0.55) * self->width;
  return (point){x, between(self, 0, 1) * self->height};
}

static void write_grid_and_time(model *self) {
  const bool is_long = one_in(self, 12), any = self->use == FOR_ALARMS;
  const double usual = any ? 130 : 60, large = any ? 700 : 130;
  const double most = is_long ? 60 : one_in(self, any ? 8 : 5) ? large : usual;
  self->nx = (int)log_between(self, any ? 4 : 30, most);
  self->ny = (int)log_between(self, any ? 3 : 30, most);
  const double dy = one_in(self, 3) ? spacing * between(self, 0.6, 1.4) : spacing;
  self->width = (self->nx - 1) * spacing;
  self->height = (self->ny - 1) * dy;
  self->frequency = speed / spacing / log_between(self, any ? 2.5 : 8, any ? 150 : 30);
  const double crossing = 4.0 * WS_MAX(self->nx, self->ny) + 6 * speed / spacing / self->frequency;
  double steps = any ? log_between(self, 1, 4000) : crossing * between(self, 1, 2.5);
  if (is_long) steps = log_between(self, 5000, any ? 200000 : 30000);
  self->steps = (int64_t)steps;
  fprintf(self->text, "grid = { nx = %d; ny = %d; dx = %g; dy = %.17g; };\n", self->nx, self->ny,
          spacing, dy);
  fprintf(self->text, "time = { steps = %" PRId64 "; ", self->steps);
  if ((any || is_long) && one_in(self, 5)) {
    self->dt = log_between(self, any ? 1e-6 : 1e-4, 4e-4);
    fprintf(self->text, "dt = %g; ", self->dt);
  }
  const int order = 2 + 2 * below(self, 4);
  fprintf(self->text, "};\nscheme = { order = %d; precision = \"float%d\"; };\n", order,
          one_in(self, 4) ? 64 : 32);
}

static void write_map(model *self, const char *name, double mean) {
  if (one_in(self, 2)) {
    fprintf(self->text, "%s = %g; ", name, mean);
    return;
  }
  fprintf(self->text,
          "%s = { type = \"random\"; mean = %g; deviation = %g; correlation_length = %d; }; ", name,
          mean, mean / 12, 30 * below(self, 3));
}

static void write_medium(model *self) {
  static const char *const fillings[] = {"obstacle = \"rigid\";", "obstacle = \"free\";",
                                         "speed = 3500;", "speed = 1000;",
                                         "speed = 1000; density = 1.2;"};
  const bool has_density = one_in(self, 2);
  fputs("medium = { ", self->text);
  write_map(self, "speed", speed);
  if (has_density) write_map(self, "density", 1000);
  self->is_lossy = one_in(self, 3);
  if (self->is_lossy) fprintf(self->text, "q = %g; ", log_between(self, 8, 200));
  if (self->nx >= 20 && one_in(self, 2)) {
    const double y = between(self, 0, 1) * self->height;
    fprintf(self->text,
            "\n  shapes = ( { type = \"circle\"; center = [%g, %g]; radius = %g; %s } );",
            0.85 * self->width, y, 0.12 * self->width, fillings[below(self, 4 + has_density)]);
  }
  fputs(" };\n", self->text);
}

// Modes that are trapped near a thin absorbing layer can grow, so only short runs have thin ones.
static void write_boundary(model *self) {
  static const char *const names[] = {"left", "right", "top", "bottom"};
  static const char *const kinds[] = {"\"absorbing\"", "\"absorbing\"", "\"free\"", "\"rigid\"",
                                      "{ absorption = 0.5; }"};
  const int common = one_in(self, 2) ? below(self, WS_COUNT(kinds)) : -1;
  fputs("boundary = { ", self->text);
  for (int axis = 0; axis < 2; axis++) {
    const bool is_periodic = one_in(self, 7);
    for (int end = 0; end < 2; end++) {
      const char *kind = kinds[common >= 0 ? common : below(self, WS_COUNT(kinds))];
      fprintf(self->text, "%s = %s; ", names[2 * axis + end], is_periodic ? "\"periodic\"" : kind);
    }
  }
  fprintf(self->text, "width = %d; };\n", self->steps < 5000 && one_in(self, 2) ? 10 : 32);
}

static void write_source(model *self) {
  const point at = open_point(self);
  const double f = self->frequency;
  fprintf(self->text, "{ x = %g; y = %g; amplitude = %.17g; ", at.x,
          0.05 * self->height + 0.9 * at.y, self->amplitude);
  if (self->use == FOR_ALARMS && one_in(self, 4)) {
    fprintf(self->text, "delay = %g; ", log_between(self, 0.01, 10));
  }
  switch (below(self, 8)) {
  case 0:
    fprintf(self->text, "wavelet = \"noise\"; band = [%g, %g]; }", f / 3, f);
    break;
  case 1:
    fprintf(self->text, "wavelet = \"tone_burst\"; frequency = %g; cycles = 3; }", f);
    break;
  case 2:
    fprintf(self->text, "wavelet = \"gaussian\"; frequency = %g; }", f);
    break;
  case 3:
    fprintf(self->text, "wavelet = \"sine\"; frequency = %g; }", f);
    break;
  case 4:
    fprintf(self->text, "wavelet = \"chirp\"; frequency = %g; end_frequency = %g; duration = %g; }",
            f / 2, f, 5 / f);
    break;
  default:
    fprintf(self->text, "wavelet = \"ricker\"; frequency = %g; }", f);
  }
}

static void write_excitation(model *self) {
  const bool has_initial = one_in(self, 3);
  const double length = speed / self->frequency / 3;
  if (has_initial && one_in(self, 2)) {
    fprintf(self->text,
            "initial = { pressure = { type = \"random\"; mean = 0; deviation = %.17g; "
            "correlation_length = %g; }; };\n",
            self->amplitude, length);
  } else if (has_initial) {
    const point at = open_point(self);
    fprintf(self->text,
            "initial = { pressure = { type = \"gaussian\"; center = [%g, %g]; width = %g; "
            "amplitude = %.17g; background = %.17g; }; };\n",
            at.x, at.y, length, self->amplitude, one_in(self, 4) ? self->amplitude : 0);
  }
  fputs("sources = ( ", self->text);
  for (int i = 0, count = below(self, 2) + (!has_initial || self->is_lossy); i < count; i++) {
    if (i > 0) fputs(",\n  ", self->text);
    write_source(self);
  }
  fputs(" );\n", self->text);
}

// An automatic step is rarely shorter than this assumes.
static double least_duration(const model *self) {
  return (double)self->steps * (self->dt > 0 ? self->dt : 0.25 * spacing / speed);
}

static void write_output(model *self) {
  const point from = open_point(self), to = open_point(self);
  fprintf(self->text, "receivers = ( { from = [%g, %g]; to = [%g, %g]; count = %d; } );\n", from.x,
          0.05 * self->height + 0.9 * from.y, to.x, 0.05 * self->height + 0.9 * to.y,
          2 + below(self, 12));
  const int64_t sparse = WS_MAX(self->steps / 12, 1);
  const int64_t every = one_in(self, 2) ? 1 : one_in(self, 4) ? sparse : 2 + below(self, 6);
  const int snapshots = one_in(self, 2) ? 1 + below(self, 3) : 4 + below(self, 12);
  fprintf(self->text, "output = { trace_every = %" PRId64 "; snapshot_every = %" PRId64 "; ", every,
          WS_MAX(self->steps / snapshots, 1));
  if (one_in(self, 3)) {
    fprintf(self->text, "maps = { peak = true; rms = true; frequencies = [%g]; start = %g; }; ",
            self->frequency / 2, one_in(self, 3) ? between(self, 0, 1) * least_duration(self) : 0);
  }
  fputs("};\n", self->text);
  if (one_in(self, 8)) {
    fprintf(self->text, "shots = { count = 3; source_step = [%g, 0]; };\n", 0.04 * self->width);
  }
}

char *random_model(uint64_t seed, purpose use, double gain) {
  char *text = NULL;
  size_t bytes;
  model self = {.text = open_memstream(&text, &bytes), .state = ws_mix(seed), .use = use};
  if (!self.text) return NULL;
  self.amplitude = gain * log_between(&self, 1e-12, 1e12);
  write_grid_and_time(&self);
  write_medium(&self);
  write_boundary(&self);
  write_excitation(&self);
  write_output(&self);
  return fclose(self.text) == 0 ? text : NULL;
}
