#include "kernels/cpu/transfer.h"

#include "kernels/bits.h"
#include "kernels/cpu/transpose.h"

// A step reads no zero that lies farther than this from a stored number.
enum { NEAR = LANES + WS_MAX_RADIUS };

static bool continues(const ws_column_run *run, int sign, int index) {
  if (sign != run->sign) return false;
  const int last = run->index + (run->length - 1) * run->direction;
  return sign == 0 || index == last + run->direction || (run->length == 1 && index == last - 1);
}

void ws_find_runs(ws_tile *tile) {
  const ws_span *span = &tile->span[0];
  for (ws_region region = 0; region < WS_REGION_USER; region++) {
    const int *fold = tile->layout->axis[0].index_map[region].fold + WS_MARGIN + span->load_begin;
    ws_column_runs *runs = &tile->runs[region];
    runs->count = 0;
    if (region == WS_REGION_PML && !span->has_pml) continue;
    for (int i = 0; i < span->load_end - span->load_begin;) {
      ws_column_run run = {i, 1, ws_fold_index(fold[i]), 1, (fold[i] > 0) - (fold[i] < 0)};
      for (i++; i < span->load_end - span->load_begin; i++, run.length++) {
        const int index = ws_fold_index(fold[i]);
        if (!continues(&run, (fold[i] > 0) - (fold[i] < 0), index)) break;
        if (index < run.index) run.direction = -1;
      }
      runs->run[runs->count++] = run;
    }
  }
}

WS_INLINE uint64_t total(ws_pairs parts) {
  uint64_t sum = 0;
  for (int i = 0; i < WS_VECTOR_BYTES / 8; i++) sum += parts[i];
  return sum;
}

WS_INLINE ws_vector reversed(ws_vector value) {
  ws_vector result = value;
  for (int i = 0; i < LANES; i++) result[i] = value[LANES - 1 - i];
  return result;
}

// The seal of many numbers, in parts that are quick to add to.
typedef struct {
  ws_pairs pairs, high_words_twice;
  uint64_t rest;
} seal_parts;

// A sum of doubled words is (1 + 2^32) times their sum, and modulo 2^64 the inverse is 1 - 2^32.
WS_INLINE uint64_t seal_of(const seal_parts *parts) {
  const uint64_t twice = total(parts->high_words_twice), high_words = twice - (twice << 32);
  return total(parts->pairs) - (high_words << 32) + high_words + parts->rest;
}

WS_INLINE void load_run(real *to, const real *from, int64_t length, real sign, int direction,
                        seal_parts *seal) {
  int64_t i = 0;
#pragma GCC unroll 4
  for (; i + LANES <= length; i += LANES) {
    const ws_vector value = ws_load_once(direction > 0 ? from + i : from - i - (LANES - 1));
    seal->pairs += (ws_pairs)value;
    seal->high_words_twice += ws_high_words_twice((ws_pairs)value);
    ws_store(to + i, sign * (direction > 0 ? value : reversed(value)));
  }
  for (; i < length; i++) {
    const real value = from[direction > 0 ? i : -i];
    seal->rest += ws_seal(ws_bits(value));
    to[i] = sign * value;
  }
}

// Writes the zeros of row j. Of a run of them, which for a PML's field may be as wide as the tile,
// it clears only the two ends.
static void clear_row(const ws_tile *tile, int field, int j, real *to) {
  const ws_field_layout *place = &tile->layout->field[field];
  const int width = tile->span[0].load_end - tile->span[0].load_begin;
  memset(to + width, 0, WS_MAX_RADIUS * sizeof(real));
  if (ws_row_fold(tile, place->region[1], j) == 0) {
    memset(to, 0, (size_t)width * sizeof(real));
    return;
  }
  const ws_column_runs *runs = &tile->runs[place->region[0]];
  for (const ws_column_run *run = runs->run; run < runs->run + runs->count; run++) {
    if (run->sign != 0) continue;
    const int end = WS_MIN(run->length, NEAR);
    memset(to + run->column, 0, (size_t)end * sizeof(real));
    memset(to + run->column + run->length - end, 0, (size_t)end * sizeof(real));
  }
}

// Copies the stored numbers of row j, and adds them to `seal`.
WS_INLINE void load_row(const ws_tile *tile, int field, int j, real *to, seal_parts *seal) {
  const ws_field_layout *place = &tile->layout->field[field];
  const int fold = ws_row_fold(tile, place->region[1], j);
  if (fold == 0) return;
  const real *from =
      (const real *)(tile->from + ws_state_offset(tile->layout, field, 0, ws_fold_index(fold)));
  const ws_column_runs *runs = &tile->runs[place->region[0]];
  for (const ws_column_run *run = runs->run; run < runs->run + runs->count; run++) {
    const real sign = (real)(fold < 0 ? -run->sign : run->sign);
    if (run->sign == 0) continue;
    if (run->direction < 0) {
      load_run(to + run->column, from + run->index, run->length, sign, -1, seal);
    } else if (sign > 0) {
      load_run(to + run->column, from + run->index, run->length, 1, 1, seal);
    } else {
      load_run(to + run->column, from + run->index, run->length, -1, 1, seal);
    }
  }
}

// Whether any step reads row j of the field. A PML is thicker than the radius.
static bool is_read(const ws_tile *tile, int field, int j) {
  const ws_region region = tile->layout->field[field].region[1];
  const int radius = tile->layout->radius;
  return region == WS_REGION_GRID || ws_row_fold(tile, region, j - radius) ||
         ws_row_fold(tile, region, j) || ws_row_fold(tile, region, j + radius);
}

// Where the steps stop at a free side, its nodes still read the next position in both planes and
// multiply it by zero. So that position must not hold a NaN from an earlier tile.
static void clear_border(const ws_tile *tile, int j) {
  real *values = ws_ring_row(tile, WS_PRIMARY, 1, j);
  const ws_index_range columns = tile->stepped[0], rows = tile->stepped[1];
  values[columns.begin - 1] = values[columns.end] = 0;
  if (j == rows.begin - 1 || j == rows.end) {
    memset(values + columns.begin, 0, (size_t)(columns.end - columns.begin) * sizeof(real));
  }
}

WS_INLINE void load_medium_in_strips(const ws_tile *tile, ws_index_range rows) {
  for (int m = 0; m < WS_MAX_PLANES; m++) {
    const real *plane = tile->layout->medium.plane[m];
    for (int j = rows.begin; plane && j < rows.end; j++) {
      ws_transpose(tile, tile->row[j] + tile->medium_plane[m], plane + ws_medium_row(tile, j));
    }
  }
}

void ws_load_rows(ws_tile *tile, ws_index_range rows) {
  const bool has_pml = tile->span[0].has_pml || tile->span[1].has_pml;
  _Alignas(WS_CACHE_LINE) real in_order[WS_MOST_COLUMNS + WS_MAX_RADIUS];
  seal_parts seal = {0};
  if (WS_IS_IN_STRIPS(tile)) load_medium_in_strips(tile, ws_overlap(rows, tile->stepped[1]));
  for (int j = rows.begin; j < rows.end; j++) clear_border(tile, j);
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    const int *plane = tile->plane[f];
    for (int j = rows.begin; plane[0] && j < rows.end; j++) {
      if (!is_read(tile, f, j)) continue;
      real *to = WS_IS_IN_STRIPS(tile) ? in_order : tile->row[j] + plane[0];
      clear_row(tile, f, j, to);
      load_row(tile, f, j, to, &seal);
      if (WS_IS_IN_STRIPS(tile)) ws_transpose(tile, tile->row[j] + plane[0], to);
      // The zeros around a PML are never stepped, so both planes must start with them.
      if (has_pml && plane[1] != plane[0]) clear_row(tile, f, j, tile->row[j] + plane[1]);
    }
  }
  tile->balance -= seal_of(&seal);
}

// The readers of the numbers that a vector's low words, and its high words, belong to.
WS_INLINE void read_readers(const int *readers, ws_pairs *low, ws_pairs *high) {
#if WS_BITS == 32
  memcpy(low, readers, sizeof *low);
  *high = ws_high_words_twice(*low);
#else
  typedef uint32_t counts __attribute__((vector_size(LANES * sizeof(int))));
  counts narrow;
  memcpy(&narrow, readers, sizeof narrow);
  *low = *high = __builtin_convertvector(narrow, ws_pairs);
#endif
}

// Returns the seal of what it wrote, each number times its readers.
static uint64_t store_run(real *to, const real *from, const int *readers, int length) {
  ws_pairs parts = {0};
  int64_t i = 0;
#pragma GCC unroll 4
  for (; i + LANES <= length; i += LANES) {
    const ws_vector value = ws_canonical(ws_load(from + i));
    ws_pairs low, high;
    read_readers(readers + i, &low, &high);
    parts += ws_low_products((ws_pairs)value, low) +
             ws_low_products(ws_high_words_twice((ws_pairs)value), high);
    ws_store(to + i, value);
  }
  uint64_t seal = total(parts);
  for (; i < length; i++) {
    const real value = ws_canonical(ws_spread(from[i]))[0];
    seal += ws_seal(ws_bits(value)) * (uint64_t)readers[i];
    to[i] = value;
  }
  return seal;
}

static uint64_t store_row(const ws_tile *tile, int field, int y, const real *from) {
  const ws_layout *layout = tile->layout;
  const ws_span *span = &tile->span[0];
  const ws_index_range owned = {span->begin - span->load_begin, span->end - span->load_begin};
  const ws_column_runs *runs = &tile->runs[layout->field[field].region[0]];
  const int *readers = ws_index_map_of(layout, field, 0)->readers;
  real *to = (real *)(tile->to + ws_state_offset(layout, field, 0, y));
  uint64_t seal = 0;
  for (const ws_column_run *run = runs->run; run < runs->run + runs->count; run++) {
    const ws_index_range part =
        ws_overlap(owned, (ws_index_range){run->column, run->column + run->length});
    if (run->sign == 0 || part.begin >= part.end) continue;
    const int x = run->index + (part.begin - run->column) * run->direction;
    seal += store_run(to + x, from + part.begin, readers + x, part.end - part.begin);
  }
  return seal * (uint64_t)ws_index_map_of(layout, field, 1)->readers[y];
}

void ws_store_rows(ws_tile *tile, int steps, ws_index_range rows) {
  _Alignas(WS_CACHE_LINE) real in_order[WS_MOST_COLUMNS];
  for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
    for (int j = rows.begin; tile->plane[f][0] && j < rows.end; j++) {
      const int fold = ws_row_fold(tile, tile->layout->field[f].region[1], j);
      if (!fold) continue;
      const real *from = ws_ring_row(tile, f, steps, j);
      if (WS_IS_IN_STRIPS(tile)) ws_transpose_back(tile, in_order, from);
      tile->balance += store_row(tile, f, fold - 1, WS_IS_IN_STRIPS(tile) ? in_order : from);
    }
  }
}
