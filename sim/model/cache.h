// Keeps what builds have computed from wavelets, for later builds with the same wavelets and steps.
// Entries are found by a hash of all that they depend on, so none is ever out of date.
//
// Nothing checks an entry. Two builds that are compared must therefore have a cache each.
#pragma once

#include "base/basics.h"

enum { WS_CACHE_BUCKETS = 256 };

typedef struct ws_cache_entry {
  struct ws_cache_entry *next;
  uint64_t key;
  size_t bytes;
  double data[];
} ws_cache_entry;

// Starts zeroed.
typedef struct ws_cache {
  ws_cache_entry *bucket[WS_CACHE_BUCKETS];
  size_t bytes;
  struct ws_cache_spare *spare;  // scratch memory that is not in use
} ws_cache;

// Threads may call these two at once, and `cache` may be NULL. The first returns NULL if there is
// no such entry. The second does nothing if the cache is full or memory has run out.
const void *ws_cache_find(ws_cache *cache, uint64_t key, size_t *bytes);
void ws_cache_add(ws_cache *cache, uint64_t key, const void *data, size_t bytes);

// Like malloc and free, for blocks of scratch memory that all have one size. The cache keeps them,
// which saves the page faults of fresh ones. Threads and `cache` are as above.
void *ws_cache_take_scratch(ws_cache *cache, size_t bytes);
void ws_cache_return_scratch(ws_cache *cache, void *scratch);

bool ws_cache_is_full(const ws_cache *cache);
void ws_cache_clear(ws_cache *cache);
