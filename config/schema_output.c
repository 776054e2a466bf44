// The settings of what a run writes.
#include <string.h>

#include "config/schema.h"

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
  const bool averages = maps->rms || maps->intensity || maps->heating || maps->frequency_count > 0;
  if (maps->peak || maps->peak_negative || averages) return WAVESIM_OK;
  return WS_REFUSE(binder, group,
                   "accumulates nothing: give peak = true, rms = true or frequencies, or set "
                   "peak_negative, intensity or heating");
}

static const ws_rule maps_rules[] = {
    {WS_RULE(start, ws_bind_number), .sign = WS_NOT_NEGATIVE},
    {WS_RULE(peak_start, ws_bind_number), .sign = WS_NOT_NEGATIVE},
    {WS_RULE(peak, ws_bind_flag)},
    {WS_RULE(peak_negative, ws_bind_flag)},
    {WS_RULE(rms, ws_bind_flag)},
    {WS_RULE(intensity, ws_bind_flag)},
    {WS_RULE(heating, ws_bind_flag)},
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

static const ws_choice quantities[] = {{"pressure", false}, {"velocity", true}, {0}};

// Stores whether velocity is among them. The pressure is always recorded.
static wavesim_status bind_record(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                                  void *field) {
  const bool is_list = setting->type == WS_SETTING_LIST;
  if (is_list && setting->count == 0) return WS_REFUSE(binder, setting, "is empty");
  for (ws_setting *entry = is_list ? setting->first : setting; entry;
       entry = is_list ? entry->next : NULL) {
    int is_velocity;
    WS_TRY(ws_bind_choice(binder, rule, entry, &is_velocity));
    *(bool *)field |= is_velocity;
  }
  return WAVESIM_OK;
}

static const ws_rule output_rules[] = {
    {WS_RULE_FOR("file", output.file, ws_bind_path)},
    {WS_RULE_FOR("record", spec.traces.velocity, bind_record), .choices = quantities},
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
const ws_schema ws_output_schema = {output_rules, sizeof(ws_config),
                                    offsetof(ws_config, output.origin), finish_output};
