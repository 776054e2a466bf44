// Finds the spectrum of the initial field from overlapping windows, a tile at a time.
//
// A window resolves only short waves, and blurs those. So its transform only sorts the power into
// classes, by wavenumber and direction. The wavenumber of a class is the ratio of the field's
// curvature in it to its slope. That is exact for a plane wave of any length, and a broad
// background hardly changes it.
#include "sim/model/initial_values.h"
#include "sim/model/patch.h"
#include "sim/model/paths.h"
#include "sim/model/spectrum.h"
#include "sim/model/stages.h"
#include "sim/signal/fourier.h"

enum {
  SIDE = 64,         // of a window
  BLOCK = SIDE / 2,  // each block of a tile has a window centred on it
  BLOCKS = WS_TILE_SIDE / BLOCK,
  HALO = BLOCK / 2 + 1,
  FIRST_RING = 3,  // waves with fewer periods than this in a window all fall in class 0
  LAST_RING = 45,
  SECTORS = 3,
  CLASSES = 1 + (LAST_RING - FIRST_RING + 1) * SECTORS,
};
_Static_assert((int)CLASSES < WS_MAX_COMPONENTS, "each class makes a component");

// The differences of the field that are transformed.
enum { SLOPE_X, SLOPE_Y, CURVATURE, PARTS };

// Nothing but doubles, so that it can be added up as an array.
typedef struct {
  double power[CLASSES][PARTS];
  double speed[CLASSES];        // times the power of the curvature
  double nodes, sum, squares;   // of the pressure
  double detail, moment[2][2];  // the squared curvature, and that times x, x^2, y and y^2
} field_sums;

typedef struct {
  double taper[SIDE];  // the squares of two that overlap by half add up to 1
  uint8_t class_of[SIDE][SIDE];
  bool is_large;      // only the roughest block of each tile is transformed
  field_sums *tiles;  // of the current row
} analysis;

static int classify(int i, int j) {
  const int x = WS_MIN(i, SIDE - i), y = WS_MIN(j, SIDE - j);
  const int ring = (int)rint(sqrt(x * x + y * y));
  if (ring < FIRST_RING) return 0;
  return 1 + (ring - FIRST_RING) * SECTORS + (3 * y * y > x * x) + (y * y > 3 * x * x);
}

// How a plain field continues at a position: mirrored by the sides, and zero in the PML.
static double sign_at(const ws_builder *builder, int a, int position) {
  const ws_axis *axis = &builder->axis[a];
  int sign;
  const int node = ws_fold(axis, position, &sign);
  const bool is_inside = node >= axis->pml[0] && node < axis->size - axis->pml[1];
  return is_inside && !ws_is_on_edge(axis, node, WS_EDGE_ODD) ? sign : 0.0;
}

// Leaves the field in scratch[0].
static void sample(const ws_builder *builder, ws_medium_patch *patch, ws_rect area) {
  ws_patch_place(builder, patch, area, HALO);
  ws_patch_sample(builder, patch, NULL);
  ws_sample_initial(builder, patch);
  if (!ws_initial_is_plain(builder)) return;
  double *p = patch->scratch[0], across[WS_PATCH_SIDE];
  for (int i = 0; i < patch->line[0].count; i++) across[i] = sign_at(builder, 0, area.x - HALO + i);
  for (int j = 0; j < patch->line[1].count; j++) {
    const double down = sign_at(builder, 1, area.y - HALO + j);
    for (int i = 0; i < patch->line[0].count; i++) *p++ *= across[i] * down;
  }
}

static double part_at(const ws_medium_patch *patch, int part, int cell) {
  const double *p = patch->scratch[0] + cell;
  const int row = patch->line[0].count;
  if (part != CURVATURE) return p[part == SLOPE_X ? 1 : row] - *p;
  return (p[1] - *p) + (p[-1] - *p) + (p[row] - *p) + (p[-row] - *p);
}

static double detail_at(const ws_medium_patch *patch, int cell) {
  const double curvature = part_at(patch, CURVATURE, cell);
  return curvature * curvature;
}

// Adds up where the tile's detail lies, and how much of it each block has.
static void locate_detail(const ws_medium_patch *patch, ws_rect tile, double *in_block,
                          field_sums *sums) {
  for (int j = 0; j < tile.height; j++) {
    for (int i = 0; i < tile.width; i++) {
      const double detail = detail_at(patch, (HALO + j) * patch->line[0].count + HALO + i);
      const double node[2] = {patch->line[0].node[HALO + i], patch->line[1].node[HALO + j]};
      in_block[j / BLOCK * BLOCKS + i / BLOCK] += detail;
      sums->detail += detail;
      for (int a = 0; a < 2; a++) {
        sums->moment[a][0] += detail * node[a];
        sums->moment[a][1] += detail * node[a] * node[a];
      }
    }
  }
}

// Sums under the square of a window's taper.
typedef struct {
  double pressure, squares, detail;
  double speed;  // times the detail
} window_totals;

// `corner` is the window's first cell. Speeds in obstacles have not been checked.
static window_totals total_window(const ws_builder *builder, const analysis *all,
                                  const ws_medium_patch *patch, int corner) {
  window_totals totals = {0};
  for (int j = 0; j < SIDE; j++) {
    for (int i = 0, cell = corner + j * patch->line[0].count; i < SIDE; i++, cell++) {
      const double taper = all->taper[i] * all->taper[j];
      const double detail = taper * taper * detail_at(patch, cell);
      const double speed =
          patch->obstacle[cell] ? builder->speed.low : patch->property[WS_SPEED][cell];
      const double pressure = taper * patch->scratch[0][cell];
      totals.pressure += taper * pressure;
      totals.squares += pressure * pressure;
      totals.speed += detail * speed;
      totals.detail += detail;
    }
  }
  return totals;
}

// The result is transposed.
static void transform_window(ws_complex values[SIDE][SIDE]) {
  ws_complex spare[SIDE][SIDE];
  ws_fourier(values[0], spare[0], SIDE, SIDE);
  for (int j = 0; j < SIDE; j++) {
    for (int i = 0; i < SIDE; i++) spare[i][j] = values[j][i];
  }
  memcpy(values, spare, sizeof spare);
  ws_fourier(values[0], spare[0], SIDE, SIDE);
}

static void add_window(const analysis *all, const ws_medium_patch *patch, int corner,
                       window_totals totals, double scale, field_sums *sums) {
  sums->nodes += scale * BLOCK * BLOCK;
  sums->sum += scale * totals.pressure;
  sums->squares += scale * totals.squares;
  for (int part = 0; part < PARTS && totals.detail > 0.0; part++) {
    const double speed = part == CURVATURE ? totals.speed / totals.detail : 0.0;
    ws_complex values[SIDE][SIDE];
    for (int j = 0; j < SIDE; j++) {
      for (int i = 0, cell = corner + j * patch->line[0].count; i < SIDE; i++, cell++) {
        const double taper = all->taper[i] * all->taper[j] / SIDE;
        values[j][i] = (ws_complex){taper * part_at(patch, part, cell), 0.0};
      }
    }
    transform_window(values);
    for (int j = 0; j < SIDE; j++) {
      for (int i = 0; i < SIDE; i++) {
        const double power = scale * ws_times(values[i][j], ws_conjugate(values[i][j])).re;
        sums->power[all->class_of[j][i]][part] += power;
        sums->speed[all->class_of[j][i]] += power * speed;
      }
    }
  }
}

static void analyse_tile(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                         void *context) {
  const analysis *all = context;
  field_sums *sums = &all->tiles[(tile.x - builder->axis[0].pml[0]) / WS_TILE_SIDE];
  *sums = (field_sums){0};
  const int across = (int)ws_divide_up(tile.width, BLOCK),
            down = (int)ws_divide_up(tile.height, BLOCK);
  sample(builder, patch, (ws_rect){tile.x, tile.y, across * BLOCK, down * BLOCK});
  double in_block[BLOCKS * BLOCKS] = {0};
  locate_detail(patch, tile, in_block, sums);
  int roughest = 0;
  for (int block = 1; block < BLOCKS * BLOCKS; block++) {
    if (in_block[block] > in_block[roughest]) roughest = block;
  }
  for (int block = 0; block < BLOCKS * down; block++) {
    if (block % BLOCKS >= across || (all->is_large && block != roughest)) continue;
    const int corner =
        (1 + block / BLOCKS * BLOCK) * patch->line[0].count + 1 + block % BLOCKS * BLOCK;
    const window_totals totals = total_window(builder, all, patch, corner);
    const double whole_tile = sums->detail > 0.0 ? sums->detail / totals.detail : across * down;
    add_window(all, patch, corner, totals, all->is_large ? whole_tile : 1.0, sums);
  }
}

static void add_sums(field_sums *total, const field_sums *parts, int64_t count) {
  for (int64_t p = 0; p < count; p++) {
    for (size_t i = 0; i < sizeof *total / sizeof(double); i++) {
      ((double *)total)[i] += ((const double *)&parts[p])[i];
    }
  }
}

// Each row of tiles has sums of its own, so that their total depends on neither threads nor ranks.
static wavesim_status analyse_rows(ws_builder *builder, field_sums *tiles, field_sums *rows,
                                   wavesim_error *error) {
  analysis all = {.is_large = (int64_t)builder->size[0] * builder->size[1] > 1 << 18,
                  .tiles = tiles};
  for (int j = 0; j < SIDE; j++) {
    const double sine = ws_sine_of_turns(0.5 * (j + 0.5) / SIDE);
    all.taper[j] = ws_sine_of_turns(0.25 * sine * sine);
    for (int i = 0; i < SIDE; i++) all.class_of[j][i] = (uint8_t)classify(i, j);
  }
  const ws_rect grid = {builder->axis[0].pml[0], builder->axis[1].pml[0], builder->size[0],
                        builder->size[1]};
  const ws_rect own = ws_own_tiles(builder, grid);
  for (int y = own.y; y < own.y + own.height; y += WS_TILE_SIDE) {
    const ws_rect row = {own.x, y, own.width, WS_MIN(WS_TILE_SIDE, own.y + own.height - y)};
    WS_TRY(ws_each_tile(builder, row, analyse_tile, &all, error));
    add_sums(&rows[(y - grid.y) / WS_TILE_SIDE], tiles, ws_divide_up(own.width, WS_TILE_SIDE));
  }
  const size_t bytes = (size_t)ws_divide_up(grid.height, WS_TILE_SIDE) * sizeof *rows;
  return ws_ranks_reduce(&builder->ranks, rows, bytes, ws_reduce_or, error);
}

// A wave of k radians in a cell has a squared slope of 4 sin^2(k / 2) times its own square, and the
// same factor, summed over both axes, leads from the slope to the curvature.
static ws_component component_of(const ws_builder *builder, const double *power, double speed) {
  const double slope = power[SLOPE_X] + power[SLOPE_Y], factor = power[CURVATURE] / slope;
  double square[2];
  for (int a = 0; a < 2; a++) {
    const double share = WS_MIN(1.0, 0.25 * factor * (power[SLOPE_X + a] / slope));
    const double cycles = ws_angle(sqrt(share), sqrt(1.0 - share)) / (WS_PI * builder->spacing[a]);
    square[a] = cycles * cycles;
  }
  return (ws_component){speed / power[CURVATURE] * sqrt(square[0] + square[1]), slope / factor,
                        .across = square[0] / (square[0] + square[1])};
}

static double total_power(const ws_spectrum *spectrum) {
  double total = 0.0;
  for (int c = 0; c < spectrum->count; c++) total += spectrum->component[c].power;
  return total;
}

// The share of the spectrum's power, each component's times its frequency to the `exponent` of 0
// or 2, that lies at or below `frequency`.
static double share_below(const ws_spectrum *spectrum, double frequency, int exponent) {
  double below = 0.0, total = 0.0;
  for (int c = 0; c < spectrum->count; c++) {
    const ws_component one = spectrum->component[c];
    const double power = one.power * (exponent ? one.frequency * one.frequency : 1.0);
    total += power;
    if (one.frequency <= frequency) below += power;
  }
  return below / total;
}

static double quantile(const ws_spectrum *spectrum, double share, int exponent) {
  double least = INFINITY;
  for (int c = 0; c < spectrum->count; c++) {
    const double frequency = spectrum->component[c].frequency;
    if (frequency < least && share_below(spectrum, frequency, exponent) >= share) least = frequency;
  }
  return least;
}

// The peak and the top are those of the field's slope, in which a broad background is weak. Class 0
// stands for a wide range of `long_waves`. It reaches the lower, the more of the field's `variance`
// is left unexplained by the other classes.
static ws_band band_of(const ws_builder *builder, const ws_spectrum *spectrum,
                       ws_component long_waves, double variance) {
  ws_band band = {quantile(spectrum, 1e-3, 0), quantile(spectrum, 0.5, 2),
                  quantile(spectrum, 1.0 - 1e-4, 2)};
  if (long_waves.power < 1e-3 * total_power(spectrum)) return band;
  const double rest = variance - (total_power(spectrum) - long_waves.power);
  const double rms = long_waves.frequency * sqrt(long_waves.power / WS_MAX(rest, long_waves.power));
  const double extent = WS_MAX(ws_extent(builder, 0), ws_extent(builder, 1));
  band.low = WS_MIN(band.low, WS_MAX(rms / 6.0, builder->speed.low / (4.0 * extent)));
  band.high = WS_MAX(band.high, 2.0 * long_waves.frequency);
  return band;
}

// The last component holds the power that hardly moves.
static void describe(ws_builder *builder, const field_sums *sums, ws_initial_field *field) {
  ws_spectrum *spectrum = &field->spectrum;
  ws_component long_waves = {0};
  for (int c = 0; c < CLASSES; c++) {
    const double *power = sums->power[c];
    if (power[CURVATURE] == 0.0 || power[SLOPE_X] + power[SLOPE_Y] == 0.0) continue;
    ws_component one = component_of(builder, power, sums->speed[c]);
    if (!(one.power > 1e-24 * sums->squares)) continue;
    one.power = WS_MIN(one.power, sums->squares);
    spectrum->component[spectrum->count++] = one;
    if (c == 0) long_waves = one;
  }
  if (spectrum->count == 0 || sums->detail == 0.0) return;
  const double variance = sums->squares - sums->sum * (sums->sum / sums->nodes);
  builder->initial_band = band_of(builder, spectrum, long_waves, variance);
  const double still = WS_MAX(0.0, sums->squares - total_power(spectrum));
  spectrum->component[spectrum->count++] = (ws_component){.power = still};
  spectrum->time = (ws_interval){0.0, 0.01 / builder->initial_band.high};
  for (int c = 0; c < spectrum->count; c++) spectrum->component[c].time = spectrum->time;
  for (int a = 0; a < 2; a++) {
    const double mean = sums->moment[a][0] / sums->detail, last = builder->size[a] - 1.0;
    field->center[a] = mean * builder->spacing[a];
    // An even spread has a variance of a twelfth of the length squared.
    field->spans[a] = sums->moment[a][1] / sums->detail - mean * mean >= last * last / 20.0;
  }
}

wavesim_status ws_analyse_initial_field(ws_builder *builder, wavesim_error *error) {
  if (!builder->model->has_initial_field) return WAVESIM_OK;
  const int64_t across = ws_divide_up(builder->size[0], WS_TILE_SIDE);
  const int64_t down = ws_divide_up(builder->size[1], WS_TILE_SIDE);
  field_sums *rows = calloc((size_t)(down + across), sizeof *rows), total = {0};
  builder->initial = calloc(1, sizeof *builder->initial);
  const wavesim_status status = rows && builder->initial
                                    ? analyse_rows(builder, rows + down, rows, error)
                                    : WS_OUT_OF_MEMORY(error);
  if (status == WAVESIM_OK) {
    add_sums(&total, rows, down);
    describe(builder, &total, builder->initial);
  }
  free(rows);
  WS_TRY(status);
  return ws_measure_contact(builder, &builder->initial->contact, error);
}
