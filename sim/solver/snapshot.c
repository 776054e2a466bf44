#include "sim/solver/snapshot.h"

#include <stdlib.h>

// How many rows of `nodes` lie above row `y` of the grid.
static int rows_above(ws_lattice nodes, int y) {
  return (int)WS_MIN(ws_divide_up(WS_MAX(y - nodes.y, 0), nodes.stride), nodes.height);
}

static int span(int count, int stride) {
  return count > 0 ? (count - 1) * stride + 1 : 0;
}

ws_snapshot_part ws_snapshot_part_of(const ws_model *model, ws_lattice wanted) {
  const ws_problem *problem = &model->problem;
  const ws_rect user = ws_user_grid(problem);
  const int first = rows_above(wanted, model->first_row);
  const int rows = rows_above(wanted, model->first_row + model->rows) - first;
  const int below_top = rows > 0 ? wanted.y + first * wanted.stride - model->first_row : 0;
  const ws_lattice nodes = {user.x + wanted.x, user.y + below_top, wanted.width, rows,
                            wanted.stride};
  return (ws_snapshot_part){
      .nodes = nodes,
      .first_row = first,
      .cover = {nodes.x, nodes.y, span(nodes.width, nodes.stride), span(rows, nodes.stride)},
      .bytes = (size_t)ws_shots(problem) * rows * nodes.width * problem->precision};
}

// Copies `nodes` from an array that has `width` by `height` numbers for each shot. Returns the sum
// of their words, for which they are read a second time.
static uint64_t pick(const ws_problem *problem, ws_lattice nodes, const uint32_t *from, int width,
                     int height, uint32_t *to) {
  const int64_t words = problem->precision / sizeof *from, step = nodes.stride * words;
  uint64_t sum = 0;
  for (int64_t row = 0; row < (int64_t)ws_shots(problem) * nodes.height; row++) {
    const int64_t y = row / nodes.height * height + nodes.y + row % nodes.height * nodes.stride;
    const uint32_t *first = from + (y * width + nodes.x) * words;
    for (int64_t word = 0; word < words; word++) {
      for (int64_t i = 0; i < nodes.width; i++) to[i * words + word] = first[i * step + word];
      for (int64_t i = 0; i < nodes.width; i++) sum += first[i * step + word];
    }
    to += nodes.width * words;
  }
  return sum;
}

uint64_t ws_snapshot_copy(const ws_problem *problem, const ws_snapshot_part *part,
                          const void *primary, void *to) {
  return pick(problem, part->nodes, primary, problem->axis[0].size, problem->axis[1].size, to);
}

static wavesim_status read_cover(const ws_engines *engines, ws_rect cover, char *to,
                                 wavesim_error *error) {
  const ws_problem *problem = &engines->model->problem;
  for (int shot = 0; shot < ws_shots(problem); shot++) {
    WS_TRY(ws_engine_read(engines->engine[0], WS_HEAD, WS_PRIMARY, cover, to, cover.width, error));
    to += (size_t)cover.width * cover.height * problem->precision;
    cover.y += problem->axis[1].size;
  }
  return WAVESIM_OK;
}

wavesim_status ws_snapshot_read(const ws_engines *engines, const ws_snapshot_part *part,
                                void **scratch, void *to, uint64_t *seal, wavesim_error *error) {
  const ws_problem *problem = &engines->model->problem;
  const ws_rect cover = part->cover;
  const size_t bytes = (size_t)ws_shots(problem) * cover.width * cover.height * problem->precision;
  if (bytes == part->bytes) return read_cover(engines, cover, to, error);
  void *all = realloc(*scratch, bytes);
  if (!all) return WS_OUT_OF_MEMORY(error);
  *scratch = all;
  WS_TRY(read_cover(engines, cover, all, error));
  const ws_lattice nodes = {0, 0, part->nodes.width, part->nodes.height, part->nodes.stride};
  const uint64_t picked = pick(problem, nodes, all, cover.width, cover.height, to);
  // If the cover is damaged, the difference stays in the seal.
  *seal += picked - ws_word_sum(all, bytes);
  return WAVESIM_OK;
}
