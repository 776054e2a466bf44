// A tree of settings as text that parses to the same tree.
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "config/setting.h"

static void print_value(FILE *out, const ws_setting *setting, int indent);

static void print_string(FILE *out, const char *string) {
  fputc('"', out);
  for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
    if (*at < ' ') {
      fprintf(out, "\\x%02x", *at);
    } else {
      if (*at == '"' || *at == '\\') fputc('\\', out);
      fputc(*at, out);
    }
  }
  fputc('"', out);
}

static void print_member(FILE *out, const ws_setting *member, int indent) {
  fprintf(out, "%s = ", member->name);
  print_value(out, member, indent);
  fputc(';', out);
}

// Groups get a line each; numbers and points share one.
static void print_list(FILE *out, const ws_setting *list, int indent) {
  const bool numbers = list->first && list->first->type == WS_SETTING_NUMBER;
  const bool groups = list->first && list->first->type == WS_SETTING_GROUP;
  fputc(numbers ? '[' : '(', out);
  for (const ws_setting *entry = list->first; entry; entry = entry->next) {
    if (groups) fprintf(out, "\n%*s", indent + 2, "");
    print_value(out, entry, indent + 2);
    if (entry->next) fputs(groups ? "," : ", ", out);
  }
  if (groups) fprintf(out, "\n%*s", indent, "");
  fputc(numbers ? ']' : ')', out);
}

static void print_value(FILE *out, const ws_setting *setting, int indent) {
  switch (setting->type) {
  case WS_SETTING_NUMBER:
    fputs(ws_number_to_text(setting->number).text, out);
    break;
  case WS_SETTING_FLAG:
    fputs(setting->number != 0 ? "true" : "false", out);
    break;
  case WS_SETTING_STRING:
    print_string(out, setting->string);
    break;
  case WS_SETTING_LIST:
    print_list(out, setting, indent);
    break;
  case WS_SETTING_GROUP:
    fputs("{ ", out);
    for (const ws_setting *member = setting->first; member; member = member->next) {
      print_member(out, member, indent);
      fputc(' ', out);
    }
    fputc('}', out);
    break;
  }
}

wavesim_status ws_print_settings(ws_arena *arena, const ws_setting *root, const char **text,
                                 wavesim_error *error) {
  char *printed = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&printed, &length);
  if (!out) return WS_OUT_OF_MEMORY(error);
  for (const ws_setting *member = root->first; member; member = member->next) {
    if (member->count == 0) continue;
    print_member(out, member, 0);
    fputc('\n', out);
  }
  const bool spoilt = ferror(out);
  *text = fclose(out) == 0 && !spoilt && printed ? ws_arena_print(arena, "%s", printed) : NULL;
  free(printed);
  if (!*text) return WS_OUT_OF_MEMORY(error);
  if (length <= WS_CONFIG_MAX_BYTES) return WAVESIM_OK;
  // Longer text could not be parsed again from a checkpoint.
  return WS_REJECT(error, root, NULL, "in full, the config is larger than the limit of %d MiB",
                   WS_CONFIG_MAX_BYTES >> 20);
}
