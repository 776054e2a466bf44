#include "sim/model/pool.h"

#include <string.h>

// One rank's failure or remark, as words that can be added to the others' zeros.
typedef union {
  struct {
    int64_t status, order;  // WAVESIM_OK for none
    wavesim_error text;
  };
  uint64_t words[2 + sizeof(wavesim_error) / sizeof(uint64_t)];
} report;

static wavesim_status add(ws_pool *pool, void *words, int64_t count, wavesim_error *error) {
  const wavesim_status status = pool->share.add(pool->share.context, words, count, error);
  pool->failed = status != WAVESIM_OK;
  return status;
}

// Ranks speak in turn, which is slow but needs no memory, and is over at once if none has news.
static wavesim_status find_earliest(ws_pool *pool, report *mine, wavesim_error *error) {
  uint64_t reports = mine->status != WAVESIM_OK;
  WS_TRY(add(pool, &reports, 1, error));
  report earliest = {0};
  for (int rank = 0; reports > 0 && rank < pool->share.ranks; rank++) {
    report heard = rank == pool->share.rank ? *mine : (report){0};
    WS_TRY(add(pool, heard.words, WS_COUNT(heard.words), error));
    if (heard.status == WAVESIM_OK) continue;
    if (earliest.status == WAVESIM_OK || heard.order < earliest.order) earliest = heard;
  }
  *mine = earliest;
  return WAVESIM_OK;
}

wavesim_status ws_pool_agree(ws_pool *pool, wavesim_status status, wavesim_error *error) {
  if (pool->share.ranks <= 1 || pool->failed) return status;
  report failure = {.status = status, .order = pool->order};
  if (status != WAVESIM_OK) ws_explain(&failure.text, "%s", error->message);
  WS_TRY(find_earliest(pool, &failure, error));
  if (failure.status == WAVESIM_OK) return status;
  pool->failed = true;
  const bool is_own = status != WAVESIM_OK && strcmp(error->message, failure.text.message) == 0;
  *error = failure.text;
  status = (wavesim_status)failure.status;
  return pool->share.blame ? pool->share.blame(pool->share.context, is_own, status, error) : status;
}

wavesim_status ws_pool_add(ws_pool *pool, void *words, int64_t count, wavesim_error *error) {
  WS_TRY(ws_pool_agree(pool, WAVESIM_OK, error));
  return pool->share.ranks > 1 ? add(pool, words, count, error) : WAVESIM_OK;
}

wavesim_status ws_pool_largest(ws_pool *pool, double *number, wavesim_error *error) {
  if (pool->share.ranks <= 1) return WAVESIM_OK;
  double *all = calloc((size_t)pool->share.ranks, sizeof *all);
  if (!all) return WS_OUT_OF_MEMORY(error);
  all[pool->share.rank] = *number;
  const wavesim_status status = ws_pool_add(pool, all, pool->share.ranks, error);
  for (int rank = 0; rank < pool->share.ranks; rank++) *number = WS_MAX(*number, all[rank]);
  free(all);
  return status;
}

wavesim_status ws_pool_earliest(ws_pool *pool, ws_remark *remark, wavesim_error *error) {
  if (pool->share.ranks <= 1) return WAVESIM_OK;
  WS_TRY(ws_pool_agree(pool, WAVESIM_OK, error));
  report earliest = {.status = remark->made, .order = remark->order, .text = remark->text};
  WS_TRY(find_earliest(pool, &earliest, error));
  *remark = (ws_remark){earliest.status != WAVESIM_OK, earliest.order, earliest.text};
  return WAVESIM_OK;
}
