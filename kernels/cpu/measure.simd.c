// Surveys a state a row at a time, in loops that the compiler turns into vector code. The few
// cells that need care go through the plain functions of survey.h.
#include "kernels/acoustic/fields.h"
#include "kernels/cpu/simd.h"
#include "kernels/host/float_mode.h"
#include "kernels/host/sums.h"

typedef struct {
  int shot, y;
} shot_row;

// The own rows of a field are numbered on through the sheets.
static int64_t row_count(const ws_layout *layout, int field) {
  return (int64_t)layout->shots * (layout->field[field].own_end - layout->field[field].own_begin);
}

static shot_row row_numbered(const ws_layout *layout, int field, int64_t number) {
  const int first = layout->field[field].own_begin, rows = layout->field[field].own_end - first;
  return (shot_row){(int)(number / rows), first + (int)(number % rows)};
}

// Adds a row to the checksum and the seal. Returns the high word of its largest magnitude.
WS_INLINE uint32_t add_row(const ws_layout *layout, const char *state, int field, shot_row at,
                           int size, ws_field_sums *found) {
  const ws_field_layout *place = &layout->field[field];
  const char *row =
      state + at.shot * layout->shot_bytes + place->offset + at.y * place->pitch * size;
  const int *readers = ws_index_map_of(layout, field, 0)->readers;
  const int64_t width = place->width, first = ws_row_index(place, at.shot, at.y);
  uint64_t checksum = 0, seal = 0;
  uint32_t largest = 0;
  for (int64_t x = 0; x < width; x++) {
    const uint64_t bits = ws_bits_at(row, size, x);
    const uint32_t magnitude = (uint32_t)(bits >> (8 * size - 32)) & INT32_MAX;
    checksum += ws_cell_checksum(field, first + x, bits);
    seal += ws_seal(bits) * (uint32_t)readers[x];
    largest = WS_MAX(largest, magnitude);
  }
  found->checksum += checksum;
  found->seal += seal * (uint64_t)ws_index_map_of(layout, field, 1)->readers[at.y];
  return largest;
}

static void find_keys(const ws_layout *layout, const char *state, int field, shot_row at,
                      ws_field_sums *found) {
  ws_field_sums keys = *found;
  for (int x = 0; x < layout->field[field].width; x++) {
    ws_measure_cell(layout, state, field, at.shot, x, at.y, &keys);
  }
  found->bad_key = keys.bad_key;
  found->peak_key = keys.peak_key;
}

static void measure_field(const ws_layout *layout, const char *state, int field,
                          ws_state_sums *sums) {
  const bool wide = layout->field[field].size == WS_FLOAT64;
  const int fraction_bits = wide ? 20 : 23;  // of a high word
  const uint32_t infinity = (uint32_t)INT32_MAX >> fraction_bits << fraction_bits;
  ws_field_sums found = {0};
  shot_row peak_row = {.y = -1};
  uint32_t peak_rank = 0;
#pragma omp for schedule(static) nowait
  for (int64_t number = 0; number < row_count(layout, field); number++) {
    const shot_row at = row_numbered(layout, field, number);
    const uint32_t largest = wide ? add_row(layout, state, field, at, WS_FLOAT64, &found)
                                  : add_row(layout, state, field, at, WS_FLOAT32, &found);
    if (largest >= infinity && !found.bad_key) find_keys(layout, state, field, at, &found);
    const uint32_t rank = largest >> (fraction_bits - 12);  // in the order of ws_magnitude_rank
    if (peak_row.y < 0 || rank > peak_rank) {
      peak_row = at;
      peak_rank = rank;
    }
  }
  if (field == WS_P && peak_row.y >= 0) find_keys(layout, state, field, peak_row, &found);
#pragma omp critical(ws_state_sums)
  ws_add_field_sums(sums, field, &found);
}

enum { BATCH = 256 };

// As ws_laplacian_term, away from the edges.
WS_INLINE real inner_term(const ws_weights *w, const real *p, int64_t stride,
                          void *const coupling[WS_MAX_RADIUS], int64_t at, int64_t plane_stride,
                          bool has_density, int radius) {
  real line[2 * WS_MAX_RADIUS + 1], d[2 * WS_MAX_RADIUS];
  real before[WS_MAX_RADIUS], after[WS_MAX_RADIUS];
  for (int k = 0; k <= 2 * radius; k++) line[k] = p[(k - radius) * stride];
  for (int k = 0; k < 2 * radius; k++) d[k] = line[k + 1] - line[k];
  for (int k = 0; has_density && k < radius; k++) {
    before[k] = ((const real *)coupling[k])[at - (k + 1) * plane_stride];
    after[k] = ((const real *)coupling[k])[at];
  }
  return has_density ? ws_divergence(w, radius, line, before, after) : ws_curvature(w, radius, d);
}

WS_INLINE void find_laplacians(const ws_layout *layout, const ws_weights *w, const real *p,
                               int64_t at, int count, real *restrict laplacians, bool has_density,
                               int radius) {
  const ws_medium medium = layout->medium;
  const int64_t pitch = layout->field[WS_P].pitch, plane_pitch = layout->plane_pitch;
  for (int64_t i = 0; i < count; i++) {
    laplacians[i] = ws_laplacian(
        w,
        inner_term(w, p + i, 1, medium.plane + ws_coupling(0, 0), at + i, 1, has_density, radius),
        inner_term(w, p + i, pitch, medium.plane + ws_coupling(1, 0), at + i, plane_pitch,
                   has_density, radius));
  }
}

// `value` or zero. A plain condition would keep the loop around it from being vectorised.
WS_INLINE double kept_if(double value, bool keep) {
  const uint64_t bits = ws_double_bits(value) & -(uint64_t)keep;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// The energy of up to BATCH nodes from (x, y), none of which reaches past an edge.
static double inner_energy(const ws_layout *layout, const ws_weights *w, const char *state, int x,
                           int y, int count) {
  const int64_t cell = y * layout->field[WS_P].pitch + x,
                at = ws_plane_index(layout->plane_pitch, x, y);
  const real *p = (const real *)(state + layout->field[WS_P].offset) + cell;
  const real *v = (const real *)(state + layout->field[WS_V].offset) + cell;
  const real *stiffness = (const real *)layout->medium.plane[WS_STIFFNESS] + at;
  real laplacians[BATCH];
  if (layout->medium.plane[WS_COUPLING]) {
    WS_BY_RADIUS(layout->radius, find_laplacians, layout, w, p, at, count, laplacians, true);
  } else {
    WS_BY_RADIUS(layout->radius, find_laplacians, layout, w, p, at, count, laplacians, false);
  }
  double energy = 0;
#pragma omp simd reduction(+ : energy)
  for (int i = 0; i < count; i++) {
    const double part = (double)v[i] * v[i] / stiffness[i] - ((double)p[i] - v[i]) * laplacians[i];
    energy += kept_if(part, stiffness[i] != 0);
  }
  return energy;
}

static double row_energy(const ws_layout *layout, const ws_weights *w, const char *state, int y) {
  const int radius = layout->radius, width = layout->axis[0].size;
  const bool inner_row = y >= radius && y < layout->axis[1].size - radius;
  double energy = 0;
  for (int x = 0; x < width;) {
    const int count = inner_row && x >= radius ? WS_MIN(BATCH, width - radius - x) : 0;
    energy += count > 0 ? inner_energy(layout, w, state, x, y, count)
                        : ws_node_energy(layout, w, radius, state, x, y);
    x += WS_MAX(count, 1);
  }
  return energy;
}

void WS_SIMD(ws_measure)(const ws_layout *layout, const char *state, bool energy,
                         ws_state_sums *sums, int threads) {
  const int64_t rows = energy ? row_count(layout, WS_P) : 0;
  double sum = 0;
#pragma omp parallel num_threads(threads) reduction(+ : sum)
  {
    const unsigned mode = ws_enter_float_mode(layout->precision);
    const ws_weights weights = ws_weights_of(&layout->stencil);
    for (int f = 0; f < WS_FIELDS; f++) {
      if (layout->field[f].width > 0) measure_field(layout, state, f, sums);
    }
#pragma omp for schedule(static) nowait
    for (int64_t number = 0; number < rows; number++) {
      const shot_row at = row_numbered(layout, WS_P, number);
      sum += row_energy(layout, &weights, state + at.shot * layout->shot_bytes, at.y);
    }
    ws_leave_float_mode(mode);
  }
  sums->energy += sum;
}
