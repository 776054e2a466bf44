// Parses a config, applies its overrides, and binds it to a ws_config.
#include <stdlib.h>

#include "base/text.h"
#include "config/schema.h"

// A config and its arena, in one allocation.
typedef struct {
  ws_config config;
  ws_arena arena;
} owner;

static wavesim_status fill(ws_config *config, const char *text, const char *name,
                           ws_overrides overrides, wavesim_error *error) {
  ws_arena *arena = config->arena;
  const ws_location start = {ws_arena_print(arena, "%s", name), 1};
  char *cleaned = ws_arena_print(arena, "%s", text);
  if (!start.file || !cleaned) return WS_OUT_OF_MEMORY(error);
  ws_text_clean(cleaned);

  ws_setting *root = NULL;
  WS_TRY(ws_parse_settings(arena, cleaned, start, &root, error));
  for (int i = 0; i < overrides.count; i++) {
    WS_TRY(ws_apply_override(arena, root, overrides.list[i], error));
  }
  config->included = arena->included;
  ws_binder binder = {.arena = arena, .error = error, .config = config};
  WS_TRY(ws_bind_group(&binder, &(ws_rule){.schema = &ws_config_schema}, root, config));
  return ws_print_settings(arena, root, &config->text, error);
}

wavesim_status ws_config_parse(const char *text, const char *name, ws_overrides overrides,
                               ws_config **config, wavesim_error *error) {
  *config = NULL;
  owner *made = calloc(1, sizeof *made);
  if (!made) return WS_OUT_OF_MEMORY(error);
  made->config.arena = &made->arena;
  const wavesim_status status = fill(&made->config, text, name, overrides, error);
  if (status == WAVESIM_OK) {
    *config = &made->config;
  } else {
    ws_config_free(&made->config);
  }
  return status;
}

wavesim_status ws_config_load(const char *path, ws_overrides overrides, ws_config **config,
                              wavesim_error *error) {
  *config = NULL;
  char *text = NULL;
  WS_TRY(ws_text_read(path, WS_CONFIG_MAX_BYTES, &text, error));
  const wavesim_status status = ws_config_parse(text, path, overrides, config, error);
  free(text);
  return status;
}

void ws_config_free(ws_config *config) {
  if (config) ws_arena_release(config->arena);
  free(config);
}
