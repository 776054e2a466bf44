// The top level of a config, and its simple groups.
#include "config/schema.h"

#include <string.h>

// ---- grid, time, scheme ----

#define WS_TARGET WS_TYPE_OF(spec.grid)
static wavesim_status finish_grid(ws_binder *binder, ws_setting *group, void *target) {
  (void)binder, (void)group;
  WS_TARGET *grid = target;
  if (grid->dy == 0) grid->dy = grid->dx;
  return WAVESIM_OK;
}

static const ws_rule grid_rules[] = {
    {WS_RULE(nx, ws_bind_whole), .sign = WS_POSITIVE, .most = WS_MAX_NODES},
    {WS_RULE(ny, ws_bind_whole), .sign = WS_POSITIVE, .most = WS_MAX_NODES},
    {WS_RULE(dx, ws_bind_number), .sign = WS_POSITIVE, .required = true},
    {WS_RULE(dy, ws_bind_number), .sign = WS_POSITIVE},
    {WS_RULE_FOR("origin", first_node, ws_bind_pair)},
    {WS_RULE(aperture, ws_bind_number), .sign = WS_POSITIVE},
    {0},
};
static const ws_schema grid_schema = WS_SCHEMA(grid_rules, finish_grid);
#undef WS_TARGET

#define WS_TARGET WS_TYPE_OF(spec.time)
static wavesim_status read_dt(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                              void *field) {
  const bool automatic =
      setting->type == WS_SETTING_STRING &&
      (strcasecmp(setting->string, "auto") == 0 || strcasecmp(setting->string, "automatic") == 0);
  return automatic ? WAVESIM_OK : ws_bind_number(binder, rule, setting, field);
}

static wavesim_status finish_time(ws_binder *binder, ws_setting *group, void *target) {
  const WS_TARGET *time = target;
  if (time->steps != 0 && time->duration != 0) {
    return WS_REJECT(binder->error, group, "duration", "give steps or duration, not both");
  }
  return WAVESIM_OK;
}

static const ws_rule time_rules[] = {
    {WS_RULE(dt, read_dt), .sign = WS_POSITIVE},
    {WS_RULE(steps, ws_bind_whole), .sign = WS_POSITIVE},
    {WS_RULE(duration, ws_bind_number), .sign = WS_POSITIVE},
    {0},
};
static const ws_schema time_schema = WS_SCHEMA(time_rules, finish_time);
#undef WS_TARGET

#define WS_TARGET WS_TYPE_OF(spec.scheme)
static wavesim_status read_order(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                                 void *field) {
  WS_TRY(ws_bind_whole(binder, rule, setting, field));
  const int64_t order = *(const int64_t *)field;
  if (order >= 2 && order <= 8 && order % 2 == 0) return WAVESIM_OK;
  return WS_REFUSE(binder, setting, "must be 2, 4, 6 or 8, not %.0f", setting->number);
}

static const ws_choice precisions[] = {{"float32", 4}, {"float64", 8}, {0}};
static const ws_choice corrections[] = {
    {"auto", WS_CORRECTION_AUTO}, {"on", WS_CORRECTION_ON}, {"off", WS_CORRECTION_OFF}, {0}};
static const ws_choice weights[] = {
    {"taylor", WS_WEIGHTS_TAYLOR}, {"optimized", WS_WEIGHTS_OPTIMIZED}, {0}};
static const ws_rule scheme_rules[] = {
    {WS_RULE(order, read_order)},
    {WS_RULE(precision, ws_bind_choice), .choices = precisions, .fallback = "float32"},
    {WS_RULE(time_correction, ws_bind_choice), .choices = corrections, .fallback = "auto"},
    {WS_RULE(weights, ws_bind_choice), .choices = weights, .fallback = "taylor"},
    {0},
};
static const ws_schema scheme_schema = WS_SCHEMA(scheme_rules, NULL);
#undef WS_TARGET

// ---- checkpoint, sentinels ----

#define WS_TARGET WS_TYPE_OF(checkpoint)
static const ws_rule checkpoint_rules[] = {
    {WS_RULE(every_seconds, ws_bind_number), .sign = WS_NOT_NEGATIVE, .fallback = "60"},
    {WS_RULE(every_steps, ws_bind_whole)},
    {WS_RULE(keep, ws_bind_whole), .sign = WS_POSITIVE, .most = INT32_MAX, .fallback = "2"},
    {WS_RULE(keep_every_steps, ws_bind_whole)},
    {0},
};
static const ws_schema checkpoint_schema = WS_SCHEMA(checkpoint_rules, NULL);
#undef WS_TARGET

#define WS_TARGET WS_TYPE_OF(sentinels)
static const ws_choice twin_modes[] = {
    {"auto", WS_TWIN_AUTO}, {"on", WS_TWIN_ON}, {"off", WS_TWIN_OFF}, {0}};
static const ws_rule sentinels_rules[] = {
    {WS_RULE(check_every, ws_bind_whole), .sign = WS_POSITIVE},
    {WS_RULE(reference_every, ws_bind_whole), .sign = WS_POSITIVE},
    {WS_RULE(twin, ws_bind_choice), .choices = twin_modes, .fallback = "auto"},
    {WS_RULE(superposition, ws_bind_flag), .fallback = "true"},
    {0},
};
static const ws_schema sentinels_schema = WS_SCHEMA(sentinels_rules, NULL);
#undef WS_TARGET

// ---- the top level ----

#define WS_TARGET ws_config
static wavesim_status finish_config(ws_binder *binder, ws_setting *group, void *target) {
  ws_config *config = target;
  if (!ws_length_is_given(&config->spec) && !ws_is_time_reversal(&config->spec)) {
    const ws_setting *time = ws_setting_member(group, "time");
    if (time->is_default)
      return WS_REJECT(binder->error, group, "time", "this required setting is missing");
    return WS_REFUSE(binder, time, "the run's length is missing: give steps or duration");
  }
  WS_TRY(ws_list_files(binder));
  bool has_shape = false;
  for (int64_t f = 0; f < config->file_count; f++) {
    has_shape |= ws_role_covers_grid(config->files[f]->role);
  }
  if (has_shape || (config->spec.grid.nx != 0 && config->spec.grid.ny != 0)) return WAVESIM_OK;
  return WS_REJECT(binder->error, config->spec.grid.origin, config->spec.grid.nx == 0 ? "nx" : "ny",
                   "this setting is missing, and no map comes from a file that could tell it");
}

static const ws_rule config_rules[] = {
    {WS_RULE_FOR("grid", spec.grid, ws_bind_group), .schema = &grid_schema, .required = true},
    {WS_RULE_FOR("time", spec.time, ws_bind_group), .schema = &time_schema, .fallback = "{}"},
    {WS_RULE_FOR("scheme", spec.scheme, ws_bind_group), .schema = &scheme_schema, .fallback = "{}"},
    {WS_RULE_FOR("medium", spec.medium, ws_bind_group), .schema = &ws_medium_schema,
     .required = true},
    {WS_RULE_FOR("initial", spec.initial, ws_bind_group), .schema = &ws_initial_schema,
     .fallback = "{}"},
    {WS_RULE_FOR("boundary", spec.boundary, ws_bind_group), .schema = &ws_boundary_schema,
     .fallback = "{}"},
    WS_LAYOUT_RULES(spec.),
    {WS_RULE_FOR("shots", spec.shots, ws_bind_shots)},
    {.name = "output", .read = ws_bind_group, .schema = &ws_output_schema, .fallback = "{}"},
    {WS_RULE(checkpoint, ws_bind_group), .schema = &checkpoint_schema, .fallback = "{}"},
    {WS_RULE(sentinels, ws_bind_group), .schema = &sentinels_schema, .fallback = "{}"},
    {0},
};
const ws_schema ws_config_schema = {config_rules, sizeof(ws_config), WS_NO_FIELD, finish_config};
