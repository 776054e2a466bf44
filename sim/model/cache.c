#include "sim/model/cache.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 25 };

static const ws_cache_entry *find(const ws_cache *cache, uint64_t key) {
  const ws_cache_entry *found = cache->bucket[key % WS_CACHE_BUCKETS];
  while (found && found->key != key) found = found->next;
  return found;
}

const void *ws_cache_find(ws_cache *cache, uint64_t key, size_t *bytes) {
  if (!cache) return NULL;
  const ws_cache_entry *found;
#pragma omp critical(ws_cache)
  found = find(cache, key);
  if (!found) return NULL;
  *bytes = found->bytes;
  return found->data;
}

static void add(ws_cache *cache, uint64_t key, const void *data, size_t bytes) {
  if (ws_cache_is_full(cache) || find(cache, key)) return;
  ws_cache_entry *added = malloc(sizeof *added + bytes),
                 **bucket = &cache->bucket[key % WS_CACHE_BUCKETS];
  if (!added) return;
  *added = (ws_cache_entry){*bucket, key, bytes};
  memcpy(added->data, data, bytes);
  *bucket = added;
  cache->bytes += sizeof *added + bytes;
}

void ws_cache_add(ws_cache *cache, uint64_t key, const void *data, size_t bytes) {
  if (!cache || bytes > MOST_BYTES) return;
#pragma omp critical(ws_cache)
  add(cache, key, data, bytes);
}

typedef struct ws_cache_spare {
  struct ws_cache_spare *next;
} spare;

void *ws_cache_take_scratch(ws_cache *cache, size_t bytes) {
  spare *taken = NULL;
#pragma omp critical(ws_cache)
  if (cache && cache->spare) {
    taken = cache->spare;
    cache->spare = taken->next;
  }
  return taken ? taken : malloc(bytes);
}

void ws_cache_return_scratch(ws_cache *cache, void *scratch) {
  if (!cache || !scratch) {
    free(scratch);
    return;
  }
#pragma omp critical(ws_cache)
  {
    ((spare *)scratch)->next = cache->spare;
    cache->spare = scratch;
  }
}

bool ws_cache_is_full(const ws_cache *cache) {
  return cache->bytes >= MOST_BYTES;
}

void ws_cache_clear(ws_cache *cache) {
  for (int b = 0; b < WS_CACHE_BUCKETS; b++) {
    for (ws_cache_entry *first = cache->bucket[b], *next; first; first = next) {
      next = first->next;
      free(first);
    }
  }
  while (cache->spare) free(ws_cache_take_scratch(cache, 0));
  *cache = (ws_cache){0};
}
