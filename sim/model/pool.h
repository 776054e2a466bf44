// How ranks that each see one slab come to the same findings and the same failure. For a rank that
// is alone, every call here does nothing.
//
// Each call starts by asking whether any rank has failed. So a rank that fails anywhere need only
// return, to the ws_pool_agree that ends every public call: that meets the others' next call.
#pragma once

#include "sim/model/model.h"

typedef struct {
  ws_share share;
  // How far this rank has got since the last call, in the order of a rank that is alone. Of several
  // failures the earliest counts, and of equally early ones the lowest rank's.
  int64_t order;
  bool failed;  // all know it, and call no more
} ws_pool;

// The status and message of the failure that counts, if any rank's `status` is one.
wavesim_status ws_pool_agree(ws_pool *pool, wavesim_status status, wavesim_error *error);

// Sums over all ranks. Where one rank has data and the others zeros, that is a copy for all.
wavesim_status ws_pool_add(ws_pool *pool, void *words, int64_t count, wavesim_error *error);

// The largest over all ranks.
wavesim_status ws_pool_largest(ws_pool *pool, double *number, wavesim_error *error);

// A warning that only some ranks have cause for.
typedef struct {
  bool made;
  int64_t order;  // as in ws_pool
  wavesim_error text;
} ws_remark;

// Gives every rank the earliest that any has made.
wavesim_status ws_pool_earliest(ws_pool *pool, ws_remark *remark, wavesim_error *error);
