// The list of the files that a config names, in which each is once however many settings share it.
#include <stdlib.h>
#include <string.h>

#include "config/schema.h"

struct ws_file_link {
  ws_config_file *file;
  struct ws_file_link *earlier;
};

wavesim_status ws_note_file(ws_binder *binder, const ws_setting *group, ws_config_file *file,
                            ws_file_role role) {
  if (!file->path) return WAVESIM_OK;
  struct ws_file_link *link = ws_arena_take(binder->arena, sizeof *link);
  file->key = ws_arena_print(binder->arena, "%s", ws_path_of(group, NULL).text);
  if (!link || !file->key) return WS_OUT_OF_MEMORY(binder->error);
  file->index = binder->config->file_count++;
  file->role = role;
  file->origin = group;
  *link = (struct ws_file_link){file, binder->files};
  binder->files = link;
  return WAVESIM_OK;
}

// A map of the medium itself shares with no other, since a caller may replace it from memory.
static const char *own_key(const ws_config_file *file) {
  return strchr(file->key, '[') ? NULL : file->key;
}

// 0 for files that are read alike.
static int compare_readings(const ws_config_file *a, const ws_config_file *b) {
  const char *texts[][2] = {{a->path, b->path},
                            {a->format, b->format},
                            {a->dataset, b->dataset},
                            {a->sample_format, b->sample_format},
                            {a->byte_order, b->byte_order},
                            {own_key(a), own_key(b)}};
  for (size_t i = 0; i < WS_COUNT(texts); i++) {
    const int order = strcmp(texts[i][0] ? texts[i][0] : "", texts[i][1] ? texts[i][1] : "");
    if (order != 0) return order;
  }
  if (a->role != b->role) return (int)a->role - (int)b->role;
  return a->fastest != b->fastest ? a->fastest - b->fastest : a->check_spacing - b->check_spacing;
}

static int by_index(const void *first, const void *second) {
  return (int)((*(ws_config_file *const *)first)->index -
               (*(ws_config_file *const *)second)->index);
}

static int by_reading(const void *first, const void *second) {
  const int order =
      compare_readings(*(ws_config_file *const *)first, *(ws_config_file *const *)second);
  return order != 0 ? order : by_index(first, second);
}

wavesim_status ws_list_files(ws_binder *binder) {
  ws_config *config = binder->config;
  const size_t count = (size_t)config->file_count, size = sizeof(ws_config_file *);
  ws_config_file **all = ws_arena_take(binder->arena, count * size);
  ws_config_file **distinct = ws_arena_take(binder->arena, count * size);
  if (!all || !distinct) return WS_OUT_OF_MEMORY(binder->error);
  for (struct ws_file_link *link = binder->files; link; link = link->earlier) {
    all[link->file->index] = link->file;
  }
  qsort((void *)all, count, size, by_reading);
  config->file_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || compare_readings(all[i - 1], all[i]) != 0)
      distinct[config->file_count++] = all[i];
  }
  qsort((void *)distinct, (size_t)config->file_count, size, by_index);
  for (int64_t i = 0; i < config->file_count; i++) distinct[i]->index = i;
  for (size_t i = 1; i < count; i++) {
    if (compare_readings(all[i - 1], all[i]) != 0) continue;
    all[i]->key = all[i - 1]->key;
    all[i]->index = all[i - 1]->index;
  }
  config->files = (const ws_config_file *const *)distinct;
  return WAVESIM_OK;
}
