// Memory that is freed all at once.
#pragma once

#include <stddef.h>

typedef struct ws_arena {
  struct ws_arena_block *blocks;
  const struct ws_included *included;  // the files whose text has been read into it
} ws_arena;

// Zeroed memory, or a formatted string; NULL when out of memory.
void *ws_arena_take(ws_arena *arena, size_t bytes);
char *ws_arena_print(ws_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void ws_arena_release(ws_arena *arena);
