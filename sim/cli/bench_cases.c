#include "sim/cli/bench_cases.h"

#include <stdio.h>

#include "kernels/problem.h"

#define SPACING 10.0

// The source never stops, so the absorbing sides cannot empty the grid.
static const char open_water[] =
    "sources = ( { x = 3000; y = 4000; wavelet = \"sine\"; frequency = 12; } );\n"
    "receivers = ( { from = [2000, 5000]; to = [9500, 5000]; count = 16; } );\n"
    "output = { trace_every = 10; };\n";

static const char long_cable[] =
    "sources = ( { x = 3000; y = 4000; wavelet = \"sine\"; frequency = 12; } );\n"
    "receivers = ( { from = [1000, 5000]; to = [80920, 5000]; count = 1000; } );\n";

// A water tank at a Courant number of about 0.015, scaled up to the others' spacing.
static const char tank[] =
    "boundary = { all = \"free\"; };\n"
    "sources = ( { x = 900; y = 1300; wavelet = \"ricker\"; frequency = 5; } );\n"
    "receivers = ( { from = [300, 600]; to = [2100, 600]; count = 4; } );\n"
    "output = { trace_every = 100; snapshot_every = 100000; };\n"
    "sentinels = { twin = \"on\"; };\n";

static const char surface_shot[] =
    "sources = ( { x = 8000; y = 40; wavelet = \"ricker\"; frequency = 10; } );\n"
    "receivers = ( { from = [4000, 40]; to = [12000, 40]; count = 101; } );\n"
    "output = { trace_every = 2; };\n";

// The first of a line of such shots.
static const char surface_line[] =
    "sources = ( { x = 4800; y = 40; wavelet = \"ricker\"; frequency = 10; } );\n"
    "receivers = ( { from = [800, 40]; to = [8800, 40]; count = 101; } );\n"
    "output = { trace_every = 2; };\n";

const ws_bench_case ws_bench_cases[] = {
    {"long-run", 240, 240, tank, .order = 2, .dt = 1e-4},
    {"marmousi", 1601, 401, surface_shot, .order = 8, .steps = 4000},
    {"marmousi-64", 1601, 401, surface_line, .order = 8, .steps = 4000, .shots = 64},
    {"1024", 1024, 1024, open_water, .order = 2},
    {"2048", 2048, 2048, open_water, .order = 2},
    {"8192", 8192, 8192, open_water, .order = 2},
    {"8192-order4", 8192, 8192, open_water, .order = 4},
    {"8192-order8", 8192, 8192, open_water, .order = 8},
    {"8192-float64", 8192, 8192, open_water, .order = 2, .float64 = true},
    {"8192-density", 8192, 8192, open_water, .order = 2, .density = true},
    {"8192-order8-density", 8192, 8192, open_water, .order = 8, .density = true},
    {"8192-density-q", 8192, 8192, open_water, .order = 2, .density = true, .q = true},
    {"8192-receivers", 8192, 8192, long_cable, .order = 2},
    {0},
};

typedef struct {
  char text[160];
} map_setting;

// Rises by half from the first corner to the last.
static map_setting slope(const ws_bench_case *which, const char *name, double value) {
  map_setting map;
  snprintf(map.text, sizeof map.text,
           "  %s = { type = \"gradient\"; value = %g; gradient = [%.6g, %.6g]; };\n", name, value,
           0.1 * value / (which->nx * SPACING), 0.4 * value / (which->ny * SPACING));
  return map;
}

ws_bench_config ws_bench_config_of(const ws_bench_case *which, int64_t steps) {
  char dt[32] = "\"auto\"";
  if (which->dt > 0) snprintf(dt, sizeof dt, "%g", which->dt);
  char shots[128] = "";
  if (which->shots) {
    snprintf(shots, sizeof shots,
             "shots = { count = %d; source_step = [100, 0]; receiver_step = [100, 0]; };\n",
             which->shots);
  }
  ws_bench_config config;
  snprintf(
      config.text, sizeof config.text,
      "grid = { nx = %d; ny = %d; dx = %g; };\n"
      "time = { dt = %s; steps = %lld; };\n"
      "scheme = { order = %d; precision = \"float%d\"; };\n"
      "medium = {\n%s%s%s};\n"
      "initial = {\n"
      "  pressure = { type = \"random\"; mean = 0; deviation = 0.01; correlation_length = 200; };\n"
      "};\n%s%s",
      which->nx, which->ny, SPACING, dt, (long long)steps, which->order, which->float64 ? 64 : 32,
      slope(which, "speed", 1500).text, which->density ? slope(which, "density", 1000).text : "",
      which->q ? slope(which, "q", 200).text : "", which->acquisition, shots);
  return config;
}

int ws_bench_step_bytes(const ws_bench_case *which) {
  const int plain = 4;  // p at two times and the speed in, and p out
  const int numbers = plain + which->density + (which->q ? 1 + 2 * WS_MECHANISMS : 0);
  return numbers * (which->float64 ? WS_FLOAT64 : WS_FLOAT32);
}
