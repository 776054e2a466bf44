// Text to a tree of settings, by way of libconfig.
#include <libconfig.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "config/scan.h"

// NULL when out of memory.
static ws_setting *convert(ws_arena *arena, const ws_scanned *scanned,
                           const config_setting_t *from) {
  const ws_location location = ws_scanned_place(scanned, (int)config_setting_source_line(from));
  ws_setting *setting = ws_setting_new(arena, WS_SETTING_NUMBER, location);
  if (!setting) return NULL;
  switch (config_setting_type(from)) {
  case CONFIG_TYPE_FLOAT:
    setting->number = config_setting_get_float(from);
    return setting;
  case CONFIG_TYPE_BOOL:
    setting->type = WS_SETTING_FLAG;
    setting->number = config_setting_get_bool(from);
    return setting;
  case CONFIG_TYPE_STRING:
    setting->type = WS_SETTING_STRING;
    setting->string = ws_arena_print(arena, "%s", config_setting_get_string(from));
    return setting->string ? setting : NULL;
  default:
    setting->type = config_setting_is_group(from) ? WS_SETTING_GROUP : WS_SETTING_LIST;
  }
  for (int i = 0; i < config_setting_length(from); i++) {
    const config_setting_t *element = config_setting_get_elem(from, (unsigned)i);
    const char *name = config_setting_name(element);
    if (name && !(name = ws_arena_print(arena, "%s", name))) return NULL;
    ws_setting *child = convert(arena, scanned, element);
    if (!child) return NULL;
    ws_setting_append(setting, name, child);
  }
  return setting;
}

static wavesim_status parse_scanned(ws_arena *arena, const ws_scanned *scanned, ws_setting **root,
                                    wavesim_error *error) {
  config_t parsed;
  config_init(&parsed);
  const locale_t callers = uselocale(NULL);  // libconfig resets it
  const bool sound = config_read_string(&parsed, scanned->text);
  uselocale(callers);
  wavesim_status status = WAVESIM_OK;
  if (!sound) {
    const char *cause = config_error_text(&parsed);
    status = WS_REJECT_AT(error, ws_scanned_place(scanned, config_error_line(&parsed)), "%s%s",
                          cause, strstr(cause, "syntax") ? ": expected NAME = VALUE;" : "");
  } else if (!(*root = convert(arena, scanned, config_root_setting(&parsed)))) {
    status = WS_OUT_OF_MEMORY(error);
  }
  config_destroy(&parsed);
  return status;
}

wavesim_status ws_parse_settings(ws_arena *arena, const char *text, ws_location location,
                                 ws_setting **root, wavesim_error *error) {
  ws_scanned scanned;
  wavesim_status status = ws_scan(arena, text, location, &scanned, error);
  if (status == WAVESIM_OK) status = parse_scanned(arena, &scanned, root, error);
  free(scanned.text);
  return status;
}

static wavesim_status parse_bracketed(ws_arena *arena, const char *text, ws_location location,
                                      ws_setting **value, wavesim_error *error) {
  const char *statement = ws_arena_print(arena, "value = %s", text);
  if (!statement) return WS_OUT_OF_MEMORY(error);
  ws_setting *root = NULL;
  WS_TRY(ws_parse_settings(arena, statement, location, &root, error));
  if (root->count != 1) return WS_REJECT_AT(error, location, "gives more than one value");
  *value = root->first;
  return WAVESIM_OK;
}

wavesim_status ws_parse_value(ws_arena *arena, const char *text, ws_location location,
                              ws_setting **value, wavesim_error *error) {
  if (strspn(text, "{([\"") > 0) return parse_bracketed(arena, text, location, value, error);
  ws_setting *scalar = *value = ws_setting_new(arena, WS_SETTING_NUMBER, location);
  if (!scalar) return WS_OUT_OF_MEMORY(error);
  const ws_number_reading reading = ws_scan_number(text, strlen(text), &scalar->number);
  if (reading == WS_NUMBER_OUT_OF_RANGE) {
    return WS_REJECT_AT(error, location, "the number is out of the range of a float64");
  }
  if (reading == WS_NOT_A_NUMBER) {
    scalar->number = strcasecmp(text, "true") == 0;
    const bool is_flag = scalar->number != 0 || strcasecmp(text, "false") == 0;
    scalar->type = is_flag ? WS_SETTING_FLAG : WS_SETTING_STRING;
    scalar->string = text;
  }
  return WAVESIM_OK;
}
