#include "config/changes.h"

#include <stdarg.h>
#include <stdio.h>

void ws_changes_add(ws_changes *changes, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(changes->text[changes->count++], sizeof changes->text[0], format, arguments);
  va_end(arguments);
}

wavesim_status ws_config_change(const ws_config *config, const ws_changes *changes,
                                ws_config **changed, wavesim_error *error) {
  const char *list[WS_MAX_CHANGES];
  for (int i = 0; i < changes->count; i++) list[i] = changes->text[i];
  const char *name = config->spec.grid.origin->parent->location.file;
  return ws_config_parse(config->text, name, (ws_overrides){changes->count, list}, changed, error);
}

bool ws_config_gives(ws_origin group, const char *member) {
  const ws_setting *setting = ws_setting_member(group, member);
  return setting && !setting->is_default;
}
