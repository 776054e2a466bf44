// Measures a state a row at a time, in loops that the compiler vectorises. Only the rows that hold
// the peak or a number that is not finite go through ws_measure_cell.
#include "kernels/cpu/simd.h"
#include "kernels/host/float_mode.h"
#include "kernels/host/sums.h"

typedef struct {
  int shot, y;
} shot_row;

// The own rows of a field are numbered on through the shots.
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
  if (field == WS_PRIMARY && peak_row.y >= 0) find_keys(layout, state, field, peak_row, &found);
#pragma omp critical(ws_state_sums)
  ws_add_field_sums(sums, field, &found);
}

void WS_SIMD(ws_measure)(const ws_cpu *cpu, const ws_layout *layout, const char *state, bool energy,
                         ws_state_sums *sums) {
  const int64_t rows = energy ? row_count(layout, WS_PRIMARY) : 0;
  double sum = 0;
#pragma omp parallel num_threads(cpu->host.threads) reduction(+ : sum)
  {
    const unsigned mode = ws_enter_float_mode(layout->precision);
    for (int f = 0; f < WS_FIELDS; f++) {
      if (layout->field[f].width > 0) measure_field(layout, state, f, sums);
    }
#pragma omp for schedule(static) nowait
    for (int64_t number = 0; number < rows; number++) {
      const shot_row at = row_numbered(layout, WS_PRIMARY, number);
      sum += cpu->kernels.row_energy(layout, state, at.shot, at.y);
    }
    ws_leave_float_mode(mode);
  }
  sums->energy += sum;
}
