// The list of the files that a config names, with one entry for settings that read a file alike.
#include <stdlib.h>
#include <string.h>

#include "config/schema.h"

// One setting that names a file.
typedef struct ws_file_use {
  ws_config_file file;
  int64_t order;              // among all uses
  int64_t *index;             // the spec's reference to the file
  struct ws_file_use *first;  // the earliest use that reads the file alike; perhaps this one
  struct ws_file_use *earlier;
} ws_file_use;

static const char *string_in(const ws_setting *group, const char *name) {
  const ws_setting *member = ws_setting_member(group, name);
  return member ? member->string : NULL;
}

wavesim_status ws_note_file(ws_binder *binder, const ws_setting *group, ws_config_file file,
                            int64_t *index) {
  file.path = string_in(group, "file");
  if (!file.path) return WAVESIM_OK;
  ws_file_use *use = ws_arena_take(binder->arena, sizeof *use);
  file.key = ws_arena_print(binder->arena, "%s", ws_path_of(group).text);
  if (!use || !file.key) return WS_OUT_OF_MEMORY(binder->error);
  file.origin = group;
  file.format = string_in(group, "format");
  file.dataset = string_in(group, "dataset");
  file.sample_format = string_in(group, "sample_format");
  file.byte_order = string_in(group, "byte_order");
  const char *fastest = string_in(group, "fastest");
  if (fastest) file.fastest = fastest[0];
  const ws_setting *check = ws_setting_member(group, "check_spacing");
  file.check_spacing = check ? check->number != 0 : ws_role_covers_grid(file.role);
  const ws_setting *shot = ws_setting_member(group, "shot");
  file.has_shot = shot != NULL;
  if (shot) file.shot = (int64_t)shot->number;
  const ws_setting *transpose = ws_setting_member(group, "transpose");
  file.transpose = transpose && transpose->number != 0;
  const int64_t order = binder->files ? binder->files->order + 1 : 0;
  *use = (ws_file_use){.file = file, .order = order, .index = index, .earlier = binder->files};
  binder->files = use;
  return WAVESIM_OK;
}

// 0 for files that can share an entry.
static int compare_files(const ws_config_file *a, const ws_config_file *b) {
  const char *texts[][2] = {{a->path, b->path},
                            {a->format, b->format},
                            {a->dataset, b->dataset},
                            {a->sample_format, b->sample_format},
                            {a->byte_order, b->byte_order},
                            {a->replaceable ? a->key : NULL, b->replaceable ? b->key : NULL}};
  for (size_t i = 0; i < WS_COUNT(texts); i++) {
    const int order = strcmp(texts[i][0] ? texts[i][0] : "", texts[i][1] ? texts[i][1] : "");
    if (order != 0) return order;
  }
  const int64_t numbers[][2] = {
      {a->role, b->role},         {a->fastest, b->fastest}, {a->check_spacing, b->check_spacing},
      {a->has_shot, b->has_shot}, {a->shot, b->shot},       {a->transpose, b->transpose}};
  for (size_t i = 0; i < WS_COUNT(numbers); i++) {
    if (numbers[i][0] != numbers[i][1]) return numbers[i][0] < numbers[i][1] ? -1 : 1;
  }
  return 0;
}

static int by_file_then_order(const void *first, const void *second) {
  const ws_file_use *a = *(ws_file_use *const *)first, *b = *(ws_file_use *const *)second;
  const int order = compare_files(&a->file, &b->file);
  return order != 0 ? order : (int)(a->order - b->order);
}

wavesim_status ws_list_files(ws_binder *binder) {
  ws_config *config = binder->config;
  const size_t count = binder->files ? (size_t)binder->files->order + 1 : 0;
  ws_file_use **uses = ws_arena_take(binder->arena, count * sizeof(ws_file_use *));
  const ws_config_file **files = ws_arena_take(binder->arena, count * sizeof(ws_config_file *));
  if (!uses || !files) return WS_OUT_OF_MEMORY(binder->error);
  for (ws_file_use *use = binder->files; use; use = use->earlier) uses[use->order] = use;
  qsort((void *)uses, count, sizeof(ws_file_use *), by_file_then_order);
  for (size_t i = 0; i < count; i++) {
    const bool repeats = i > 0 && compare_files(&uses[i - 1]->file, &uses[i]->file) == 0;
    uses[i]->first = repeats ? uses[i - 1]->first : uses[i];
    uses[i]->first->file.for_array |= uses[i]->file.for_array;
  }
  for (ws_file_use *use = binder->files; use; use = use->earlier) uses[use->order] = use;
  for (size_t i = 0; i < count; i++) {
    if (uses[i]->first == uses[i]) {
      *uses[i]->index = config->file_count;
      files[config->file_count++] = &uses[i]->file;
    } else {
      *uses[i]->index = *uses[i]->first->index;
    }
  }
  config->files = files;
  return WAVESIM_OK;
}
