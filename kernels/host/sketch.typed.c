#include "kernels/host/sketch.h"

#include "kernels/engine/sketch_entries.h"
#include "kernels/host/float_mode.h"

enum { LINE = 64 / sizeof(real), CHUNK = 4 * LINE };  // numbers in a cache line; between prefetches
enum { WORTH_THREADS = 1 << 14, PIECE_COLUMNS = 2560 };

// Some columns of one band, and what a term adds to their entries of the sketch. Adding that in
// one go rounds less than adding each number.
typedef struct {
  int shot, band, begin, end;
  real sum[PIECE_COLUMNS];
  double size[PIECE_COLUMNS];
} piece;

// Adds a rectangle of one field, which lies in the piece. Each row prefetches the next.
__attribute__((target_clones("avx2", "default"))) static void add_block(
    const ws_layout *layout, const ws_sketches *sketches, ws_term term, int field,
    ws_node_run columns, ws_node_run rows, piece *to) {
  const ws_field_layout *place = &layout->field[field];
  const ws_field_weight weight = sketches->weight[field];
  const real least = (real)sketches->least, to_sum = (real)term.to_sum;
  real *sums = to->sum + columns.begin - to->begin;
  double *sizes = to->size + columns.begin - to->begin;
  const int count = columns.end - columns.begin;
  const real *plane =
      (const real *)layout->medium.plane[sketches->stiffness] + ws_plane_start(layout, to->shot);
  for (int y = rows.begin; y < rows.end; y++) {
    const int64_t cell = (y - rows.shift) * place->pitch + columns.begin - columns.shift;
    const int64_t at = to->shot * layout->shot_bytes + place->offset + cell * place->size;
    const real *values = (const real *)(term.state + at);
    real *sum = (real *)(term.sum + at);
    const real *stiffness = plane + ws_plane_index(layout->plane_pitch, columns.begin, y);
    const real sign = (real)(term.to_sketch * ws_row_sign(ws_band_signs(field, to->band), y));
    const float row = ws_pml_weight(layout, sketches, to->shot, 1, y);
    for (int left = 0; left < count; left += CHUNK) {
      const int end = WS_MIN(left + CHUNK, count);
      for (int x = left; x < end; x += LINE) {
        __builtin_prefetch(values + x + place->pitch);
        __builtin_prefetch(stiffness + x + layout->plane_pitch);
        __builtin_prefetch(sum + x + place->pitch);
      }
#pragma omp simd
      for (int x = left; x < end; x++) {
        ws_sketch_number(weight, least, row, sign, values[x], stiffness[x], &sums[x], &sizes[x]);
        if (to_sum != 0) sum[x] += to_sum * values[x];
      }
    }
  }
}

static void add_piece(const ws_layout *layout, const ws_sketches *sketches, ws_term term,
                      piece *to) {
  const int count = to->end - to->begin;
  const int top = layout->field[WS_PRIMARY].own_begin + to->band * WS_BAND_ROWS;
  for (int x = 0; x < count; x++) to->size[x] = to->sum[x] = 0;
  for (int field = 0; field < WS_EVOLVED_FIELDS; field++) {
    const ws_field_layout *place = &layout->field[field];
    for (int run = 0; place->width > 0 && run < 4; run++) {
      const ws_node_run columns =
          ws_run_within(sketches->runs[0][place->region[0]][run % 2], to->begin, to->end);
      const ws_node_run rows =
          ws_run_within(sketches->runs[1][place->region[1]][run / 2], top, top + WS_BAND_ROWS);
      if (columns.begin >= columns.end || rows.begin >= rows.end) continue;
      add_block(layout, sketches, term, field, columns, rows, to);
    }
  }
  const int64_t first =
      ((int64_t)to->shot * sketches->bands + to->band) * layout->axis[0].size + to->begin;
  for (int x = 0; x < count; x++) {
    sketches->state.sum[first + x] += to->sum[x];
    sketches->state.size[first + x] += to->size[x];
  }
}

static void add_band(const ws_layout *layout, const ws_sketches *sketches, ws_term term, int shot,
                     int band) {
  const int width = layout->axis[0].size;
  const int columns = (int)ws_round_up(ws_divide_up(width, ws_divide_up(width, PIECE_COLUMNS)), 16);
  piece part;
  part.shot = shot;
  part.band = band;
  for (part.begin = 0; part.begin < width; part.begin = part.end) {
    part.end = WS_MIN(part.begin + columns, width);
    add_piece(layout, sketches, term, &part);
  }
}

void WS_TYPED(ws_host_add_term)(const ws_layout *layout, const ws_sketches *sketches, ws_term term,
                                int threads) {
  const int64_t bands = (int64_t)layout->shots * sketches->bands;
#pragma omp parallel num_threads(threads)
  {
    const unsigned mode = ws_enter_float_mode(layout->precision);
#pragma omp for schedule(static) nowait
    for (int64_t i = 0; i < bands; i++) {
      add_band(layout, sketches, term, (int)(i / sketches->bands), (int)(i % sketches->bands));
    }
    ws_leave_float_mode(mode);
  }
}

void WS_TYPED(ws_host_sketch_traces)(const ws_layout *layout, const ws_sketches *sketches,
                                     int threads) {
  const int64_t receivers = ws_sketched_receivers(layout, sketches);
#pragma omp parallel for num_threads(threads) if (layout->samples * receivers > WORTH_THREADS)
  for (int64_t i = 0; i < WS_BUCKETS * receivers; i++) ws_sketch_bucket(layout, sketches, i);
}

void WS_TYPED(ws_host_fill_residuals)(const ws_layout *layout, const ws_sketches *sketches,
                                      int threads) {
  const int64_t count = ws_region_count(layout, sketches) + ws_sketched_receivers(layout, sketches);
#pragma omp parallel for num_threads(threads) if (count * WS_BUCKETS > WORTH_THREADS)
  for (int64_t i = 0; i < count; i++) ws_write_residual(layout, sketches, i);
}
