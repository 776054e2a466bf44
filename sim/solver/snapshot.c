#include "sim/solver/snapshot.h"

#include <string.h>

#include "base/machine.h"

enum { PIECE_BYTES = 1 << 15 };  // that a thread takes at a time

// How many rows of `nodes` lie above row `y` of the grid.
static int rows_above(ws_lattice nodes, int y) {
  return (int)WS_MIN(ws_divide_up(WS_MAX(y - nodes.y, 0), nodes.stride), nodes.height);
}

static int span(int count, int stride) {
  return count > 0 ? (count - 1) * stride + 1 : 0;
}

// Output may take half of the spare memory, and must have room there for two more snapshots.
static bool may_pin(const ws_engines *engines, size_t bytes) {
  static const double most_bytes = 0x1p30;
  return !ws_backend_is_host(engines->backend) && bytes > 0 &&
         (double)bytes <= WS_MIN(engines->model->spare_bytes / 6, most_bytes);
}

ws_snapshot_part ws_snapshot_part_of(const ws_engines *engines, ws_lattice wanted) {
  const ws_model *model = engines->model;
  const ws_problem *problem = &model->problem;
  const ws_rect user = ws_user_grid(problem);
  const int first = rows_above(wanted, model->first_row);
  const int rows = rows_above(wanted, model->first_row + model->rows) - first;
  const int below_top = rows > 0 ? wanted.y + first * wanted.stride - model->first_row : 0;
  const ws_lattice nodes = {user.x + wanted.x, user.y + below_top, wanted.width, rows,
                            wanted.stride};
  const ws_rect cover = {nodes.x, nodes.y, span(nodes.width, nodes.stride),
                         span(rows, nodes.stride)};
  const size_t node_bytes = (size_t)ws_shots(problem) * problem->precision;
  const size_t cover_bytes = node_bytes * cover.height * cover.width;
  return (ws_snapshot_part){.nodes = nodes,
                            .first_row = first,
                            .cover = cover,
                            .bytes = node_bytes * rows * nodes.width,
                            .cover_bytes = cover_bytes,
                            .is_pinned = may_pin(engines, cover_bytes)};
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

uint64_t ws_snapshot_sum(const void *snapshot, size_t bytes) {
  if (bytes < WS_PARALLEL_BYTES) return ws_word_sum(snapshot, bytes);
  uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (size_t at = 0; at < bytes; at += PIECE_BYTES) {
    sum += ws_word_sum((const char *)snapshot + at, WS_MIN(PIECE_BYTES, bytes - at));
  }
  return sum;
}

static void copy_whole(char *to, const char *from, size_t bytes) {
#pragma omp parallel for if (bytes >= WS_PARALLEL_BYTES)
  for (size_t at = 0; at < bytes; at += PIECE_BYTES) {
    memcpy(to + at, from + at, WS_MIN(PIECE_BYTES, bytes - at));
  }
}

// Otherwise the cover is the snapshot, and is read straight to its place.
static bool is_staged(const ws_snapshot_part *part) {
  return part->is_pinned || part->cover_bytes > part->bytes;
}

static ws_rect cover_of_shot(const ws_problem *problem, const ws_snapshot_part *part, int shot) {
  ws_rect cover = part->cover;
  cover.y += shot * problem->axis[1].size;
  return cover;
}

wavesim_status ws_snapshot_request(ws_engines *engines, const ws_snapshot_part *part,
                                   wavesim_error *error) {
  if (!is_staged(part)) return WAVESIM_OK;
  const ws_problem *problem = &engines->model->problem;
  const size_t shot_bytes = part->cover_bytes / ws_shots(problem);
  WS_TRY(ws_engines_reserve_staging(engines, part->cover_bytes, part->is_pinned, error));
  for (int shot = 0; shot < ws_shots(problem); shot++) {
    ws_engine_queue_read(engines->engine[0], WS_HEAD, WS_PRIMARY,
                         cover_of_shot(problem, part, shot),
                         engines->staging.memory + shot * shot_bytes, part->cover.width);
  }
  return WAVESIM_OK;
}

static wavesim_status read_directly(const ws_engines *engines, const ws_snapshot_part *part,
                                    char *to, wavesim_error *error) {
  const ws_problem *problem = &engines->model->problem;
  const size_t shot_bytes = part->bytes / ws_shots(problem);
  for (int shot = 0; shot < ws_shots(problem); shot++) {
    WS_TRY(ws_engine_read(engines->engine[0], WS_HEAD, WS_PRIMARY,
                          cover_of_shot(problem, part, shot), to + shot * shot_bytes,
                          part->cover.width, error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_snapshot_receive(const ws_engines *engines, const ws_snapshot_part *part,
                                   void *to, uint64_t *seal, wavesim_error *error) {
  if (!is_staged(part)) return read_directly(engines, part, to, error);
  const void *cover = engines->staging.memory;
  if (part->cover_bytes == part->bytes) {
    copy_whole(to, cover, part->bytes);
    return WAVESIM_OK;
  }
  const ws_lattice nodes = {0, 0, part->nodes.width, part->nodes.height, part->nodes.stride};
  const uint64_t picked =
      pick(&engines->model->problem, nodes, cover, part->cover.width, part->cover.height, to);
  // If the cover is damaged, the difference stays in the seal.
  *seal += picked - ws_snapshot_sum(cover, part->cover_bytes);
  return WAVESIM_OK;
}
