// The top level of a config, and its simple groups.
#include "config/schema.h"

#include <math.h>
#include <string.h>

// ---- grid, time, scheme, initial ----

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
  if (time->steps != 0 || time->duration != 0) return WAVESIM_OK;
  return WS_REFUSE(binder, group, "the run's length is missing: give steps or duration");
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

#define WS_TARGET WS_TYPE_OF(spec.initial)
static const ws_rule initial_rules[] = {{WS_RULE(pressure, ws_bind_map), .replaceable = true}, {0}};
static const ws_schema initial_schema = WS_SCHEMA(initial_rules, NULL);
#undef WS_TARGET

// ---- boundary ----

#define WS_TARGET ws_spec_side
static const ws_rule wall_rules[] = {
    {WS_RULE(absorption, ws_bind_number), .sign = WS_NOT_NEGATIVE, .most = 1, .required = true},
    {0},
};
static const ws_schema wall_schema = WS_SCHEMA(wall_rules, NULL);
#undef WS_TARGET

static wavesim_status read_side(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                                void *field) {
  static const ws_choice kinds[] = {{"absorbing", WS_SIDE_ABSORBING},
                                    {"free", WS_SIDE_FREE},
                                    {"rigid", WS_SIDE_RIGID},
                                    {"periodic", WS_SIDE_PERIODIC},
                                    {0}};
  static const ws_rule either = {.choices = kinds, .schema = &wall_schema};
  (void)rule;
  ws_spec_side *side = field;
  *side = (ws_spec_side){.kind = WS_SIDE_WALL, .origin = setting};
  if (setting->type == WS_SETTING_GROUP) return ws_bind_group(binder, &either, setting, side);
  if (ws_bind_choice(binder, &either, setting, &side->kind) == WAVESIM_OK) return WAVESIM_OK;
  const wavesim_error cause = *binder->error;
  return WS_FAIL(binder->error, WAVESIM_BAD_INPUT, "%s, and a wall such as { absorption = 0.3; }",
                 cause.message);
}

#define WS_TARGET WS_TYPE_OF(spec.boundary)
static wavesim_status read_all_sides(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                                     void *field) {
  ws_spec_side(*side)[2] = field;
  WS_TRY(read_side(binder, rule, setting, &side[0][0]));
  side[0][1] = side[1][0] = side[1][1] = side[0][0];
  return WAVESIM_OK;
}

static wavesim_status finish_boundary(ws_binder *binder, ws_setting *group, void *target) {
  static const char *const names[2][2] = {{"left", "right"}, {"top", "bottom"}};
  const WS_TARGET *boundary = target;
  for (int axis = 0; axis < 2; axis++) {
    const ws_spec_side *side = boundary->side[axis];
    if ((side[0].kind == WS_SIDE_PERIODIC) == (side[1].kind == WS_SIDE_PERIODIC)) continue;
    const int given = ws_setting_member(group, names[axis][1]) != NULL;
    return WS_REFUSE(binder, side[given].origin, "%s and %s must both be periodic, or neither",
                     names[axis][0], names[axis][1]);
  }
  return WAVESIM_OK;
}

static const ws_rule boundary_rules[] = {
    {WS_RULE_FOR("all", side, read_all_sides), .fallback = "absorbing"},
    {WS_RULE_FOR("left", side[0][0], read_side)},
    {WS_RULE_FOR("right", side[0][1], read_side)},
    {WS_RULE_FOR("top", side[1][0], read_side)},
    {WS_RULE_FOR("bottom", side[1][1], read_side)},
    {WS_RULE(width, ws_bind_whole), .sign = WS_POSITIVE, .most = WS_MAX_PML_WIDTH,
     .fallback = "32"},
    {0},
};
static const ws_schema boundary_schema = WS_SCHEMA(boundary_rules, finish_boundary);
#undef WS_TARGET

// ---- output ----

#define WS_TARGET WS_TYPE_OF(output.snapshot_window)
static wavesim_status finish_window(ws_binder *binder, ws_setting *group, void *target) {
  (void)binder, (void)group;
  WS_TARGET *window = target;
  ws_sort_corners(&window->from, &window->to);
  return WAVESIM_OK;
}

static const ws_rule window_rules[] = {
    {WS_RULE(from, ws_bind_pair), .required = true},
    {WS_RULE(to, ws_bind_pair), .required = true},
    {0},
};
static const ws_schema window_schema = WS_SCHEMA(window_rules, finish_window);
#undef WS_TARGET

#define WS_TARGET WS_TYPE_OF(spec.maps)
static wavesim_status finish_maps(ws_binder *binder, ws_setting *group, void *target) {
  WS_TARGET *maps = target;
  if (!ws_setting_member(group, "start")) maps->start = -1;
  if (!ws_setting_member(group, "peak_start")) maps->peak_start = maps->start < 0 ? 0 : maps->start;
  if (maps->peak || maps->rms || maps->frequency_count > 0) return WAVESIM_OK;
  return WS_REFUSE(binder, group,
                   "accumulates nothing: give peak = true, rms = true or frequencies");
}

static const ws_rule maps_rules[] = {
    {WS_RULE(start, ws_bind_number), .sign = WS_NOT_NEGATIVE},
    {WS_RULE(peak_start, ws_bind_number), .sign = WS_NOT_NEGATIVE},
    {WS_RULE(peak, ws_bind_flag)},
    {WS_RULE(rms, ws_bind_flag)},
    {WS_RULE(frequencies, ws_bind_numbers), .sign = WS_POSITIVE, .most = WS_SPEC_MAX_FREQUENCIES,
     .count_offset = offsetof(WS_TARGET, frequency_count)},
    {0},
};
static const ws_schema maps_schema = WS_SCHEMA(maps_rules, finish_maps);
#undef WS_TARGET

// Some of this group belongs to the spec, so its target is the whole config.
#define WS_TARGET ws_config
// With an automatic dt the model divides the interval into steps. A given dt must divide it.
static wavesim_status take_trace_interval(ws_binder *binder, ws_setting *group, ws_spec *spec) {
  if (!ws_setting_member(group, "trace_every")->is_default) {
    return WS_REJECT(binder->error, group, "trace_interval",
                     "give trace_every or trace_interval, not both");
  }
  ws_setting_remove(group, "trace_every");
  if (spec->time.dt == 0) return WAVESIM_OK;
  const double steps = spec->traces.interval / spec->time.dt, whole = round(steps);
  const double tolerance = 1e-8;  // for a dt with the nine digits that `check` prints
  if (whole < 1 || whole > INT32_MAX || fabs(steps - whole) > tolerance * whole) {
    return WS_REJECT(binder->error, group, "trace_interval",
                     "is %.9g steps of time.dt; make it a whole number from 1 to %d, or leave dt "
                     "out for one that fits",
                     steps, INT32_MAX);
  }
  spec->traces.every = (int64_t)whole;
  spec->traces.interval = 0;
  return WAVESIM_OK;
}

// The result is named after the config unless `file` says otherwise.
static wavesim_status finish_output(ws_binder *binder, ws_setting *group, void *target) {
  ws_config *config = target;
  config->spec.traces.origin = group;
  if (config->spec.traces.interval > 0) WS_TRY(take_trace_interval(binder, group, &config->spec));
  if (config->output.file) return WAVESIM_OK;
  const char *name = basename(group->parent->location.file);
  const char *dot = strrchr(name, '.');
  const int stem = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
  const char *path = ws_arena_print(binder->arena, "%.*s.h5", stem, name);
  ws_setting *file = ws_setting_new(binder->arena, WS_SETTING_STRING, group->location);
  if (!path || !file) return WS_OUT_OF_MEMORY(binder->error);
  WS_TRY(ws_absolute_path(binder, path, &config->output.file));
  file->string = config->output.file;
  ws_setting_append(group, "file", file);
  return WAVESIM_OK;
}

static const ws_rule output_rules[] = {
    {WS_RULE_FOR("file", output.file, ws_bind_path)},
    {WS_RULE_FOR("trace_every", spec.traces.every, ws_bind_whole), .sign = WS_POSITIVE,
     .fallback = "1"},
    {WS_RULE_FOR("trace_interval", spec.traces.interval, ws_bind_number), .sign = WS_POSITIVE},
    {WS_RULE_FOR("snapshot_every", output.snapshot_every, ws_bind_whole)},
    {WS_RULE_FOR("snapshot_stride", output.snapshot_stride, ws_bind_whole), .sign = WS_POSITIVE,
     .most = WS_MAX_NODES, .fallback = "1"},
    {WS_RULE_FOR("snapshot_window", output.snapshot_window, ws_bind_group),
     .schema = &window_schema},
    {WS_RULE_FOR("maps", spec.maps, ws_bind_group), .schema = &maps_schema},
    {0},
};
static const ws_schema output_schema = {output_rules, sizeof(ws_config),
                                        offsetof(ws_config, output.origin), finish_output};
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
  (void)group;
  ws_config *config = target;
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
    {WS_RULE_FOR("time", spec.time, ws_bind_group), .schema = &time_schema, .required = true},
    {WS_RULE_FOR("scheme", spec.scheme, ws_bind_group), .schema = &scheme_schema, .fallback = "{}"},
    {WS_RULE_FOR("medium", spec.medium, ws_bind_group), .schema = &ws_medium_schema,
     .required = true},
    {WS_RULE_FOR("initial", spec.initial, ws_bind_group), .schema = &initial_schema,
     .fallback = "{}"},
    {WS_RULE_FOR("boundary", spec.boundary, ws_bind_group), .schema = &boundary_schema,
     .fallback = "{}"},
    WS_LAYOUT_RULES(spec.),
    {WS_RULE_FOR("shots", spec.shots, ws_bind_shots)},
    {.name = "output", .read = ws_bind_group, .schema = &output_schema, .fallback = "{}"},
    {WS_RULE(checkpoint, ws_bind_group), .schema = &checkpoint_schema, .fallback = "{}"},
    {WS_RULE(sentinels, ws_bind_group), .schema = &sentinels_schema, .fallback = "{}"},
    {0},
};
const ws_schema ws_config_schema = {config_rules, sizeof(ws_config), WS_NO_FIELD, finish_config};
