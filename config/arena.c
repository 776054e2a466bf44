#include "config/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// One block for each request, so that sanitizers see the bounds of each.
struct ws_arena_block {
  struct ws_arena_block *next;
  max_align_t data[];
};

void *ws_arena_take(ws_arena *arena, size_t bytes) {
  struct ws_arena_block *block = calloc(1, sizeof *block + bytes);
  if (!block) return NULL;
  block->next = arena->blocks;
  arena->blocks = block;
  return block->data;
}

char *ws_arena_print(ws_arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *text = length < 0 ? NULL : ws_arena_take(arena, (size_t)length + 1);
  if (!text) return NULL;
  va_start(arguments, format);
  vsnprintf(text, (size_t)length + 1, format, arguments);
  va_end(arguments);
  return text;
}

void ws_arena_release(ws_arena *arena) {
  while (arena->blocks) {
    struct ws_arena_block *block = arena->blocks;
    arena->blocks = block->next;
    free(block);
  }
}
