// Surveys a state a row at a time, in loops that the compiler turns into vector code. The few
// cells that need care go through the plain functions of survey.h.
#include "kernels/acoustic/acoustic.h"
#include "kernels/cpu/simd.h"
#include "kernels/host/findings.h"
#include "kernels/host/float_mode.h"

typedef struct {
  int shot, y;
} shot_row;

// The own rows of a field are numbered on through the sheets.
static int64_t row_count(const ws_job *job, int field) {
  return (int64_t)job->shots * (job->field[field].own_end - job->field[field].own_begin);
}

static shot_row row_numbered(const ws_job *job, int field, int64_t number) {
  const int first = job->field[field].own_begin, rows = job->field[field].own_end - first;
  return (shot_row){(int)(number / rows), first + (int)(number % rows)};
}

// Adds a row to the checksum and the seal. Returns the high word of its largest magnitude.
WS_INLINE uint32_t add_row(const ws_job *job, const char *state, int field, shot_row at, int size,
                           ws_field_findings *found) {
  const ws_placement *place = &job->field[field];
  const char *row = state + at.shot * job->shot_bytes + place->offset + at.y * place->pitch * size;
  const int *readers = ws_ruler_of(job, field, 0)->readers;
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
  found->seal += seal * (uint64_t)ws_ruler_of(job, field, 1)->readers[at.y];
  return largest;
}

static void find_keys(const ws_job *job, const char *state, int field, shot_row at,
                      ws_field_findings *found) {
  ws_field_findings keys = *found;
  for (int x = 0; x < job->field[field].width; x++) {
    ws_survey_cell(job, state, field, at.shot, x, at.y, &keys);
  }
  found->bad_key = keys.bad_key;
  found->peak_key = keys.peak_key;
}

static void survey_field(const ws_job *job, const char *state, int field, ws_findings *findings) {
  const bool wide = job->field[field].size == WS_FLOAT64;
  const int fraction_bits = wide ? 20 : 23;  // of a high word
  const uint32_t infinity = (uint32_t)INT32_MAX >> fraction_bits << fraction_bits;
  ws_field_findings found = {0};
  shot_row peak_row = {.y = -1};
  uint32_t peak_rank = 0;
#pragma omp for schedule(static) nowait
  for (int64_t number = 0; number < row_count(job, field); number++) {
    const shot_row at = row_numbered(job, field, number);
    const uint32_t largest = wide ? add_row(job, state, field, at, WS_FLOAT64, &found)
                                  : add_row(job, state, field, at, WS_FLOAT32, &found);
    if (largest >= infinity && !found.bad_key) find_keys(job, state, field, at, &found);
    const uint32_t rank = largest >> (fraction_bits - 12);  // in the order of ws_magnitude_rank
    if (peak_row.y < 0 || rank > peak_rank) {
      peak_row = at;
      peak_rank = rank;
    }
  }
  if (field == WS_P && peak_row.y >= 0) find_keys(job, state, field, peak_row, &found);
#pragma omp critical(ws_findings)
  ws_add_findings(findings, field, &found);
}

enum { BATCH = 256 };

// As ws_survey_term, away from the edges.
WS_INLINE real inner_term(const ws_weights *w, const real *p, int64_t stride,
                          void *const coupling[WS_MAX_RADIUS], int64_t at, int64_t plane_stride,
                          bool dense, int radius) {
  real line[2 * WS_MAX_RADIUS + 1], d[2 * WS_MAX_RADIUS];
  real before[WS_MAX_RADIUS], after[WS_MAX_RADIUS];
  for (int k = 0; k <= 2 * radius; k++) line[k] = p[(k - radius) * stride];
  for (int k = 0; k < 2 * radius; k++) d[k] = line[k + 1] - line[k];
  for (int k = 0; dense && k < radius; k++) {
    before[k] = ((const real *)coupling[k])[at - (k + 1) * plane_stride];
    after[k] = ((const real *)coupling[k])[at];
  }
  return dense ? ws_divergence(w, radius, line, before, after) : ws_curvature(w, radius, d);
}

WS_INLINE void find_laplacians(const ws_job *job, const ws_weights *w, const real *p, int64_t at,
                               int count, real *restrict laplacians, bool dense, int radius) {
  const ws_medium medium = job->medium;
  const int64_t pitch = job->field[WS_P].pitch, plane_pitch = job->plane_pitch;
  for (int64_t i = 0; i < count; i++) {
    laplacians[i] = ws_laplacian(
        w, inner_term(w, p + i, 1, medium.plane + ws_coupling(0, 0), at + i, 1, dense, radius),
        inner_term(w, p + i, pitch, medium.plane + ws_coupling(1, 0), at + i, plane_pitch, dense,
                   radius));
  }
}

// `value` or zero. A plain condition would keep the loop around it from being vectorised.
WS_INLINE double kept_if(double value, bool keep) {
  const uint64_t bits = ws_double_bits(value) & -(uint64_t)keep;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// The energy of up to BATCH nodes from (x, y), none of which reaches past an edge.
static double inner_energy(const ws_job *job, const ws_weights *w, const char *state, int x, int y,
                           int count) {
  const int64_t cell = y * job->field[WS_P].pitch + x, at = ws_plane_index(job->plane_pitch, x, y);
  const real *p = (const real *)(state + job->field[WS_P].offset) + cell;
  const real *v = (const real *)(state + job->field[WS_V].offset) + cell;
  const real *stiffness = (const real *)job->medium.plane[WS_STIFFNESS] + at;
  real laplacians[BATCH];
  if (job->medium.plane[WS_COUPLING]) {
    WS_BY_RADIUS(job->radius, find_laplacians, job, w, p, at, count, laplacians, true);
  } else {
    WS_BY_RADIUS(job->radius, find_laplacians, job, w, p, at, count, laplacians, false);
  }
  double energy = 0;
#pragma omp simd reduction(+ : energy)
  for (int i = 0; i < count; i++) {
    const double part = (double)v[i] * v[i] / stiffness[i] - ((double)p[i] - v[i]) * laplacians[i];
    energy += kept_if(part, stiffness[i] != 0);
  }
  return energy;
}

static double row_energy(const ws_job *job, const ws_weights *w, const char *state, int y) {
  const int radius = job->radius, width = job->axis[0].size;
  const bool inner_row = y >= radius && y < job->axis[1].size - radius;
  double energy = 0;
  for (int x = 0; x < width;) {
    const int count = inner_row && x >= radius ? WS_MIN(BATCH, width - radius - x) : 0;
    energy += count > 0 ? inner_energy(job, w, state, x, y, count)
                        : ws_node_energy(job, w, radius, state, x, y);
    x += WS_MAX(count, 1);
  }
  return energy;
}

void WS_SIMD(ws_survey)(const ws_job *job, const char *state, bool energy, ws_findings *findings,
                        int threads) {
  const int64_t rows = energy ? row_count(job, WS_P) : 0;
  double sum = 0;
#pragma omp parallel num_threads(threads) reduction(+ : sum)
  {
    const unsigned mode = ws_enter_float_mode(job->precision);
    const ws_weights weights = ws_weights_of(&job->stencil);
    for (int f = 0; f < WS_FIELDS; f++) {
      if (job->field[f].width > 0) survey_field(job, state, f, findings);
    }
#pragma omp for schedule(static) nowait
    for (int64_t number = 0; number < rows; number++) {
      const shot_row at = row_numbered(job, WS_P, number);
      sum += row_energy(job, &weights, state + at.shot * job->shot_bytes, at.y);
    }
    ws_leave_float_mode(mode);
  }
  findings->energy += sum;
}
