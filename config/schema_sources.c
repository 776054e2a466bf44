// The settings of sources.
#include "config/schema_positions.h"

#define WS_TARGET ws_spec_source
enum {
  PULSE = WS_BIT(WS_SIGNAL_RICKER) | WS_BIT(WS_SIGNAL_GAUSSIAN),
  SINE = WS_BIT(WS_SIGNAL_SINE),
  BURST = WS_BIT(WS_SIGNAL_TONE_BURST),
  CHIRP = WS_BIT(WS_SIGNAL_CHIRP),
  NOISE = WS_BIT(WS_SIGNAL_NOISE),
  SAMPLED = WS_BIT(WS_SIGNAL_SAMPLES),
};

static wavesim_status finish_array(ws_binder *binder, const ws_setting *group,
                                   ws_spec_source *source) {
  static const char *const for_arrays[] = {"steer", "focus", "virtual_source", "speed",
                                           "apodization"};
  for (size_t i = 0; i < WS_COUNT(for_arrays) && source->points.count == 1; i++) {
    const ws_setting *given = ws_setting_member(group, for_arrays[i]);
    if (given) return WS_REFUSE(binder, given, "needs an array of at least two points");
  }
  source->steered = ws_setting_member(group, "steer") != NULL;
  source->focused = ws_setting_member(group, "focus") != NULL;
  source->diverges = ws_setting_member(group, "virtual_source") != NULL;
  if (source->steered && source->focused) {
    return WS_REJECT(binder->error, group, "focus", "give steer or focus, not both");
  }
  if (source->diverges && (source->steered || source->focused)) {
    return WS_REJECT(binder->error, group, "virtual_source", "does not go with steer or focus");
  }
  source->focused |= source->diverges;
  if (fabs(source->steer) > 90) {
    return WS_REJECT(binder->error, group, "steer", "must be from -90 to 90 degrees");
  }
  return WAVESIM_OK;
}

static wavesim_status check_direction(ws_binder *binder, const ws_setting *group,
                                      const ws_spec_source *source) {
  const ws_setting *given = ws_setting_member(group, "direction");
  if (source->kind != WS_SOURCE_FORCE) {
    return given ? WS_REFUSE(binder, given, "goes only with kind = \"force\"") : WAVESIM_OK;
  }
  if (source->direction.x != 0 || source->direction.y != 0) return WAVESIM_OK;
  return WS_REJECT(binder->error, group, "direction", "%s, such as [0, 1] for down",
                   given ? "must not be zero; give one" : "a force needs this setting");
}

static wavesim_status finish_source(ws_binder *binder, ws_setting *group, void *target) {
  ws_spec_source *source = target;
  WS_TRY(ws_finish_positions(binder, group, WS_OF_SOURCES, &source->points, &source->positions));
  WS_TRY(ws_finish_face(binder, group, &source->face));
  WS_TRY(finish_array(binder, group, source));
  WS_TRY(check_direction(binder, group, source));
  if ((WS_BIT(source->wavelet) & PULSE) && !ws_setting_member(group, "delay")) {
    source->delay = 1.5 / source->frequency;
  }
  if (source->wavelet == WS_SIGNAL_CHIRP && source->duration == 0) {
    return WS_REJECT(binder->error, group, "duration", "this required setting is missing");
  }
  if (source->wavelet == WS_SIGNAL_NOISE && source->band[0] >= source->band[1]) {
    return WS_REJECT(binder->error, group, "band", "must be [low, high], with low below high");
  }
  const ws_config_file file = {.role = WS_ROLE_WAVELET, .for_array = source->points.count != 1};
  return ws_note_file(binder, group, file, &source->array);
}

// A ws_spec_list: numbers, or a group that names a file of them.
static wavesim_status read_list(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                                void *field) {
  static const ws_rule file_rules[] = {
      {WS_LOOSE_RULE("file", ws_bind_path), .required = true},
      {WS_LOOSE_RULE("format", ws_bind_string)},
      {WS_LOOSE_RULE("dataset", ws_bind_string)},
      {0},
  };
  static const ws_schema file_schema = {file_rules, .origin = WS_NO_FIELD};
  ws_spec_list *list = field;
  if (setting->type == WS_SETTING_GROUP) {
    list->is_array = true;
    WS_TRY(ws_bind_group(binder, &(ws_rule){.schema = &file_schema}, setting, field));
    return ws_note_file(binder, setting, (ws_config_file){.role = WS_ROLE_LIST}, &list->array);
  }
  if (setting->type != WS_SETTING_LIST || setting->count == 0) {
    return WS_REFUSE(binder, setting,
                     "expected a number for each point in [ ], or { file = ...; }");
  }
  double *at = ws_arena_take(binder->arena, (size_t)setting->count * sizeof *at);
  if (!at) return WS_OUT_OF_MEMORY(binder->error);
  *list = (ws_spec_list){.count = setting->count, .at = at};
  for (ws_setting *entry = setting->first; entry; entry = entry->next) {
    WS_TRY(ws_bind_number(binder, rule, entry, &at[entry->index]));
  }
  return WAVESIM_OK;
}

static const ws_choice wavelets[] = {
    {"ricker", WS_SIGNAL_RICKER}, {"gaussian", WS_SIGNAL_GAUSSIAN},
    {"sine", WS_SIGNAL_SINE},     {"tone_burst", WS_SIGNAL_TONE_BURST},
    {"chirp", WS_SIGNAL_CHIRP},   {"noise", WS_SIGNAL_NOISE},
    {"file", WS_SIGNAL_SAMPLES},  {0}};
static const ws_choice kinds[] = {{"monopole", WS_SOURCE_MONOPOLE},
                                  {"pressure", WS_SOURCE_PRESSURE},
                                  {"force", WS_SOURCE_FORCE},
                                  {0}};
static const ws_choice apodizations[] = {
    {"none", WS_APODIZATION_NONE}, {"hann", WS_APODIZATION_HANN}, {0}};
static const ws_rule source_rules[] = {
    WS_POSITION_RULES,
    {WS_RULE(kind, ws_bind_choice), .choices = kinds},
    {WS_RULE(direction, ws_bind_pair)},
    {WS_RULE(wavelet, ws_bind_choice), .choices = wavelets, .selects = true, .fallback = "ricker"},
    {WS_LOOSE_RULE("file", ws_bind_path), .only = SAMPLED, .required = true},
    {WS_LOOSE_RULE("format", ws_bind_string), .only = SAMPLED},
    {WS_LOOSE_RULE("dataset", ws_bind_string), .only = SAMPLED},
    {WS_LOOSE_RULE("shot", ws_bind_whole), .only = SAMPLED},
    {WS_LOOSE_RULE("sample_format", ws_bind_string), .only = SAMPLED},
    {WS_LOOSE_RULE("byte_order", ws_bind_string), .only = SAMPLED},
    {WS_LOOSE_RULE("transpose", ws_bind_flag), .only = SAMPLED},
    {WS_RULE(reverse, ws_bind_flag), .only = SAMPLED},
    {WS_RULE(rate, ws_bind_number), .only = SAMPLED, .sign = WS_POSITIVE},
    {WS_RULE(frequency, ws_bind_number), .only = PULSE | SINE | BURST | CHIRP, .sign = WS_POSITIVE,
     .required = true},
    {WS_RULE(amplitude, ws_bind_number), .fallback = "1"},
    {WS_RULE(delay, ws_bind_number)},
    {WS_RULE(phase, ws_bind_number), .only = SINE | BURST | CHIRP},
    {WS_RULE(ramp_cycles, ws_bind_number), .only = SINE, .sign = WS_NOT_NEGATIVE, .fallback = "3"},
    {WS_RULE(cycles, ws_bind_number), .only = BURST, .sign = WS_POSITIVE, .required = true},
    {WS_RULE(end_frequency, ws_bind_number), .only = CHIRP, .sign = WS_POSITIVE, .required = true},
    {WS_RULE(duration, ws_bind_number), .only = CHIRP | NOISE, .sign = WS_POSITIVE},
    {WS_RULE(band, ws_bind_pair), .only = NOISE, .sign = WS_NOT_NEGATIVE, .required = true},
    {WS_RULE(seed, ws_bind_whole), .only = NOISE},
    {WS_RULE(steer, ws_bind_number)},
    {WS_RULE(focus, ws_bind_pair)},
    {WS_RULE_FOR("virtual_source", focus, ws_bind_pair)},
    {WS_RULE(delays, read_list)},
    {WS_RULE(weights, read_list)},
    {WS_RULE(speed, ws_bind_number), .sign = WS_POSITIVE},
    {WS_RULE(apodization, ws_bind_choice), .choices = apodizations},
    {0},
};
const ws_schema ws_source_schema = WS_SCHEMA(source_rules, finish_source);
