#include "tests/kernels/sample.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/bits.h"

const char *const side_pairs[SIDE_PAIRS] = {"aa", "ff", "rr", "pp", "af",
                                            "fa", "ar", "ra", "fr", "rf"};

bool select_tests(const char *pattern, const struct CMUnitTest *tests, size_t count) {
  cmocka_set_test_filter(pattern);
  for (size_t i = 0; i < count; i++) {
    if (fnmatch(pattern, tests[i].name, 0) == 0) return true;
  }
  fprintf(stderr, "no test matches \"%s\"\n", pattern);
  return false;
}

static double uniform(uint64_t *seed, double low, double high) {
  return low + (high - low) * 0x1p-53 * (double)(ws_next_random(seed) >> 11);
}

void *zeros(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  if (!memory) abort();
  return memory;
}

// Divides by the stretch at `depth` cells past the last undamped node.
static void set_filter(double depth, int width, int medium, double *filter) {
  const double part = WS_MAX(depth, 0) / width, kappa = 1 + (2 + medium) * part,
               sigma = 0.5 * part * part;
  filter[WS_DIRECT] = (1 - sigma / 2) / kappa;
  filter[WS_GAIN] = -sigma * filter[WS_DIRECT] / 2;
  filter[WS_RATE] = 0.05 + sigma / 2;
}

static ws_damping damping_at(int depth, double face, int width, int radius, int medium) {
  ws_damping damping = {0};
  double *term = damping.term;
  const int first = WS_MIN(0, width - radius + 1);
  term[WS_NODE_FILTER + WS_RATE] = term[WS_FACE_FILTER + WS_RATE] = 1;
  if (depth >= first) set_filter(depth, width, medium, term + WS_NODE_FILTER);
  if (face > first - 1 && face < width) set_filter(face, width, medium, term + WS_FACE_FILTER);
  if (depth == width) term[WS_NODE_FILTER + WS_GAIN] = 0;
  term[WS_FULL_ORDER] = face < width - radius + 1;
  term[WS_REPLACES] = depth >= first;
  term[WS_ADMITTANCE] = depth == width ? 2 : 0;
  return damping;
}

static ws_axis make_axis(int nodes, const char *sides, int radius, int width, int medium) {
  ws_axis axis = {.size = nodes};
  for (int end = 0; end < 2; end++) {
    static const char letters[] = "afrp";  // in the order of ws_edge
    axis.edge[end] = (ws_edge)(strchr(letters, sides[end]) - letters);
    axis.pml[end] = sides[end] == 'a' ? width + radius : 0;
    axis.size += axis.pml[end];
  }
  if (axis.size == nodes) return axis;
  axis.damping = zeros((size_t)axis.size, sizeof(ws_damping));
  for (int i = 0; i < axis.size; i++) {
    if (ws_region_index(&axis, WS_REGION_PML, i) < 0) continue;
    const int outward = i < axis.pml[0] ? -1 : 1;
    const int depth = outward < 0 ? width - i : i - (axis.size - 1 - width);
    axis.damping[i] = damping_at(depth, depth + 0.5 * outward, width, radius, medium);
  }
  if (axis.pml[1]) axis.damping[axis.size - 1 - axis.pml[1]].term[WS_FACE_FILTER + WS_DIRECT] = 1;
  return axis;
}

// A random value for each of the user's nodes, continued through the PML and past the edges.
static double medium_at(const ws_problem *problem, uint64_t seed, int x, int y, double low,
                        double high) {
  const int position[2] = {x, y};
  for (int a = 0; a < 2; a++) {
    const ws_axis *axis = &problem->axis[a];
    int sign;
    const int node = ws_fold(axis, position[a], &sign);
    seed =
        ws_mix(seed + (uint64_t)WS_MIN(WS_MAX(node, axis->pml[0]), axis->size - 1 - axis->pml[1]));
  }
  return uniform(&seed, low, high);
}

// Whether p is held at zero there.
static bool is_held(const ws_problem *problem, int x, int y) {
  const int position[2] = {x, y};
  for (int a = 0; a < 2; a++) {
    const ws_axis *axis = &problem->axis[a];
    int sign;
    const int node = ws_fold(axis, position[a], &sign);
    if (sign == 0 || (node == 0 && axis->edge[0] == WS_EDGE_ODD) ||
        (node == axis->size - 1 && axis->edge[1] == WS_EDGE_ODD)) {
      return true;
    }
  }
  return false;
}

// Densities are multiples of 1/8, so that their sums are the same in any order.
static double density_at(const ws_problem *problem, uint64_t seed, int x, int y) {
  return floor(medium_at(problem, seed + 1, x, y, 8, 13)) / 8;
}

static void fill_medium(ws_problem *problem, const recipe *how, int x, int y) {
  const int64_t at = ws_plane_index(ws_plane_pitch(problem->axis[0].size), x, y);
  const uint64_t seed = how->seed + 1000 * (uint64_t)how->medium;
  ws_medium *medium = &problem->medium;
  const double stiffness = is_held(problem, x, y) ? 0 : medium_at(problem, seed, x, y, 0.05, 0.2);
  ws_put(how->precision, medium->plane[WS_STIFFNESS], at, stiffness);
  if (medium->plane[WS_RELAXATION]) {
    ws_put(how->precision, medium->plane[WS_RELAXATION], at,
           medium_at(problem, seed + 2, x, y, 0, 0.1));
  }
  for (int a = 0; a < 2 && medium->plane[WS_COUPLING]; a++) {
    double sum = 0;
    for (int k = 1; k <= problem->radius; k++) {
      sum += density_at(problem, seed, x + (k - 1) * !a, y + (k - 1) * a) +
             density_at(problem, seed, x + k * !a, y + k * a);
      ws_put(how->precision, medium->plane[ws_coupling(a, k - 1)], at, 2 * k / sum);
    }
  }
}

static void make_medium(ws_problem *problem, const recipe *how) {
  const size_t bytes = ws_plane_bytes(problem);
  problem->medium.plane[WS_STIFFNESS] = zeros(bytes, 1);
  if (how->features & ATTENUATION) problem->medium.plane[WS_RELAXATION] = zeros(bytes, 1);
  for (int i = 0; i < 2 * problem->radius && (how->features & DENSITY); i++) {
    problem->medium.plane[ws_coupling(i % 2, i / 2)] = zeros(bytes, 1);
  }
  for (int m = 0; m < WS_MECHANISMS; m++) {
    problem->mechanism[m].rate = 0.5 / (1 + 4 * m);
    problem->mechanism[m].weight = 1 - 0.25 * m;
  }
  for (int y = -WS_MARGIN; y < problem->axis[1].size + WS_MARGIN; y++) {
    for (int x = -WS_MARGIN; x < problem->axis[0].size + WS_MARGIN; x++) {
      fill_medium(problem, how, x, y);
    }
  }
}

// Picks each of the user's nodes with one probability on the edges of the grid, and another inside.
static ws_nodes pick_nodes(const ws_problem *problem, uint64_t *seed, double edge, double inside) {
  const ws_rect grid = ws_user_grid(problem);
  ws_nodes nodes = {0, zeros((size_t)grid.width * (size_t)grid.height, sizeof(ws_node))};
  for (int j = 0; j < grid.height; j++) {
    for (int i = 0; i < grid.width; i++) {
      const bool on_edge = i == 0 || j == 0 || i == grid.width - 1 || j == grid.height - 1;
      if (uniform(seed, 0, 1) >= (on_edge ? edge : inside)) continue;
      if (!is_held(problem, grid.x + i, grid.y + j)) {
        nodes.at[nodes.count++] = (ws_node){grid.x + i, grid.y + j, 0};
      }
    }
  }
  return nodes;
}

// Row r takes column r, and one more at random.
static ws_taps make_taps(int64_t rows, int64_t columns, uint64_t *seed) {
  ws_taps taps = {rows, zeros((size_t)rows + 1, sizeof(int64_t)),
                  zeros(2 * (size_t)rows, sizeof(ws_tap))};
  for (int64_t r = 0; r < rows; r++) {
    taps.first[r + 1] = 2 * (r + 1);
    taps.taps[2 * r] = (ws_tap){r % columns, uniform(seed, -1, 1)};
    taps.taps[2 * r + 1] =
        (ws_tap){(int64_t)(ws_next_random(seed) % (uint64_t)columns), uniform(seed, -1, 1)};
  }
  return taps;
}

int rows_between(const ws_axis *axis, int from, int to) {
  const int rows = to - from;
  if (axis->edge[0] != WS_EDGE_PERIODIC || 2 * abs(rows) <= axis->size) return rows;
  return rows < 0 ? rows + axis->size : rows - axis->size;
}

// Moves each receiver's second tap on to a node as near its first as a real one would be.
static void move_taps_near(ws_problem *problem) {
  const ws_nodes *nodes = &problem->receivers.nodes;
  for (int64_t r = 0; r < problem->receivers.taps.rows; r++) {
    ws_tap *tap = &problem->receivers.taps.taps[2 * r];
    const int y = nodes->at[tap[0].index].y;
    while (abs(rows_between(&problem->axis[1], y, nodes->at[tap[1].index].y)) > WS_FRINGE_ROWS) {
      tap[1].index = (tap[1].index + 1) % nodes->count;
    }
  }
}

static void make_points(ws_problem *problem, const recipe *how, uint64_t *seed) {
  const double sparse = WS_MIN(0.2, 20.0 / how->nx / how->ny);
  const ws_wavelet wavelets[] = {
      {WS_WAVE_RICKER, 3, 24, .amplitude = 1, .delay = 12, .frequency = 0.1},
      {WS_WAVE_NOISE, 9, 30, .amplitude = 0.5, .frequency = 0.1, .length = 30, .bandwidth = 0.05},
  };
  problem->sources.count = WS_COUNT(wavelets);
  problem->sources.wavelets = memcpy(zeros(sizeof wavelets, 1), wavelets, sizeof wavelets);
  problem->sources.nodes = pick_nodes(problem, seed, 0.05, sparse);
  problem->sources.taps = make_taps(problem->sources.nodes.count, problem->sources.count, seed);
  problem->receivers.every = 1 + (int64_t)(ws_next_random(seed) % 5);
  problem->receivers.nodes = pick_nodes(problem, seed, 0.1, 3 * sparse);
  const int64_t probes = problem->receivers.nodes.count;
  problem->receivers.taps = make_taps(probes, probes, seed);
  move_taps_near(problem);
  if (!(how->features & WALLS)) return;
  problem->walls.nodes = pick_nodes(problem, seed, 0.9, 0.1);
  problem->walls.loss = zeros((size_t)problem->walls.nodes.count, sizeof(double));
  for (int64_t n = 0; n < problem->walls.nodes.count; n++) {
    problem->walls.loss[n] = uniform(seed, 0, 0.3) / (1 + how->medium);
  }
}

static void make_noise(sample *made, uint64_t *seed) {
  const ws_problem *problem = &made->problem;
  for (int y = 0; y < problem->axis[1].size; y++) {
    for (int x = 0; x < problem->axis[0].size; x++) {
      ws_put(problem->precision, made->state.field[WS_P], (int64_t)y * problem->axis[0].size + x,
             is_held(problem, x, y) ? 0 : uniform(seed, -1, 1));
    }
  }
  assert_ok(ws_reference_rest(problem, &made->state, &error));
}

sample make_sample(const recipe *how) {
  uint64_t seed = how->seed;
  const int radius = how->order / 2;
  const int width =
      WS_MAX(how->width ? how->width : 6, how->transposed ? WS_TRANSPOSABLE_WIDTH : 1);
  sample made = {.problem = {
                     .physics = &ws_acoustic,
                     .precision = how->precision,
                     .radius = radius,
                     .aspect = uniform(&seed, 0.6, 1.2),
                     .dt = 1,
                     .transposed = how->transposed,
                     .axis = {make_axis(how->nx, how->sides, radius, width, how->medium),
                              make_axis(how->ny, how->sides + 2, radius, width, how->medium)},
                 }};
  ws_problem *problem = &made.problem;
  make_medium(problem, how);
  make_points(problem, how, &seed);
  if (how->features & MAPS) {
    problem->maps.first_step = 6;
    problem->maps.peak_lead = 3;
    problem->maps.peak = problem->maps.peak_negative = problem->maps.squares = true;
    problem->maps.lags = how->features & ATTENUATION;
    problem->maps.frequency_count = 2;
    problem->maps.frequency[0] = 0.1;
    problem->maps.frequency[1] = 0.031;
  }
  assert_ok(ws_state_allocate(problem, &made.state, &error));
  make_noise(&made, &seed);
  return made;
}

static void release_points(ws_nodes *nodes, ws_taps *taps) {
  free(nodes->at);
  free(taps->first);
  free(taps->taps);
}

sample make_shot(const recipe *how, int shot) {
  sample made = make_sample(how);
  ws_problem *problem = &made.problem;
  uint64_t seed = ws_mix(how->seed) + (uint64_t)shot;
  const double sparse = WS_MIN(0.005, 10.0 / how->nx / how->ny);
  problem->first_shot = shot;
  problem->sources.wavelets[0].amplitude += shot;
  release_points(&problem->sources.nodes, &problem->sources.taps);
  problem->sources.nodes = pick_nodes(problem, &seed, 0.05, sparse);
  problem->sources.taps = make_taps(problem->sources.nodes.count, problem->sources.count, &seed);
  const int64_t receivers = problem->receivers.taps.rows;
  release_points(&problem->receivers.nodes, &problem->receivers.taps);
  problem->receivers.nodes = pick_nodes(problem, &seed, 0.2, 3 * sparse);
  problem->receivers.taps = make_taps(receivers, problem->receivers.nodes.count, &seed);
  make_noise(&made, &seed);
  return made;
}

recipe random_recipe(uint64_t number, ws_engine_options *options) {
  static char sides[8];
  uint64_t seed = number;
  int draws[11];
  for (size_t d = 0; d < WS_COUNT(draws); d++) draws[d] = (int)(ws_next_random(&seed) >> 40);
  snprintf(sides, sizeof sides, "%s%s", side_pairs[draws[0] % SIDE_PAIRS],
           side_pairs[draws[1] % SIDE_PAIRS]);
  *options = (ws_engine_options){
      .threads = 1 + draws[8] % 5, .max_steps = draws[9] % 9, .shape = draws[10] % 3};
  return (recipe){
      .nx = 2 + draws[3] % 150,
      .ny = 2 + draws[4] % 110,
      .order = 2 + 2 * (draws[2] % 4),
      .precision = draws[2] / 4 % 2 ? WS_FLOAT64 : WS_FLOAT32,
      .sides = sides,
      .features = draws[5] % 3 ? draws[5] % 16 : 0,
      .width = draws[6] % 8 ? 1 + draws[7] % 12 : 50,
      .seed = number,
  };
}

recipe transposed_recipe(recipe how) {
  how.transposed = true;
  how.features &= ~MAPS;
  return how;
}

uint64_t random_cases(uint64_t usual) {
  const char *asked = getenv("WAVESIM_TEST_CASES");
  return asked ? strtoull(asked, NULL, 10) : usual;
}

void release_sample(sample *made) {
  ws_state_release(&made->state);
  ws_problem_release(&made->problem);
}

const ws_backend *backend_of(void **state) {
  const ws_backend *backend = ws_backend_named(*state);
  wavesim_error why;
  if (!backend || ws_backend_devices(backend, &why) == 0) skip();
  return backend;
}

ws_engine *open_sample(const ws_backend *backend, const sample *made, ws_engine_options options) {
  ws_engine *engine;
  if (options.threads == 0) options.threads = 1;
  assert_ok(ws_engine_open(backend, &made->problem, &options, &engine, &error));
  assert_ok(ws_engine_load(engine, &made->state, &error));
  return engine;
}

void assert_has_shape(const ws_engine *engine, int shape) {
  const ws_engine_traits *traits = ws_engine_traits_of(engine);
  static const char *const words[] = {[PIPELINE] = "pipeline",
                                      [RESIDENT] = "resident",
                                      [TILES] = "tiles of",
                                      [WIDE_PIPELINE] = "384 wide"};
  if (shape < PIPELINE || strstr(traits->shape, words[shape])) return;
  if (!strstr(traits->device, "H100") && !strstr(traits->device, "H200")) skip();
  fail_msg("the shape is %s", traits->shape);
}

ws_report run_segment(ws_engine *engine, const ws_segment *segment, trace_buffer *traces) {
  ws_report report;
  assert_ok(ws_engine_start(engine, segment, &error));
  assert_ok(ws_engine_finish(engine, traces, &report, &error));
  return report;
}

ws_report run_window(ws_engine *engine, int64_t steps, const ws_injection *fault) {
  static trace_buffer traces;
  ws_segment segment = {.steps = steps, .checked = true};
  if (fault) segment.faults.list[segment.faults.count++] = *fault;
  return run_segment(engine, &segment, &traces);
}

ws_report record_window(ws_engine *engine, int64_t steps, trace_buffer *traces) {
  return run_segment(engine, &(ws_segment){.steps = steps, .checked = true}, traces);
}

unsigned broken_pairs(const ws_report *report) {
  unsigned broken = 0;
  for (int t = 0; t < WS_PAIRS; t++) {
    if (report->pair[t].expected != report->pair[t].found) broken |= 1U << t;
  }
  return broken;
}

void save_state(ws_engine *engine, sample *made, int64_t step) {
  made->state.step = step;
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(&made->problem, f);
    if (field.width == 0) continue;
    const ws_rect all = {0, 0, field.width, field.height * field.shots};
    assert_ok(ws_engine_read(engine, WS_BASE, f, all, made->state.field[f], field.width, &error));
  }
}
