// The settings of sources and receivers.
#include <inttypes.h>
#include <math.h>

#include "config/schema.h"

// ---- positions ----

// clang-format off
#define POSITION_RULES                                           \
  {WS_LOOSE_RULE("x", ws_bind_number)},                          \
  {WS_LOOSE_RULE("y", ws_bind_number)},                          \
  {WS_LOOSE_RULE("from", ws_bind_pair)},                         \
  {WS_LOOSE_RULE("to", ws_bind_pair)},                           \
  {WS_LOOSE_RULE("count", ws_bind_whole), .sign = WS_POSITIVE},  \
  {WS_RULE(points, ws_bind_points)}
// clang-format on

// The ways to give positions, and the settings that each needs. Only receivers can use the last.
typedef enum { POINT, LINE, LISTED, FROM_FILE, FORMS } form;
static const char *const form_settings[FORMS][4] = {
    {"x", "y"}, {"from", "to", "count"}, {"points"}, {"file"}};

static wavesim_status find_form(ws_binder *binder, const ws_setting *group, form end, form *found) {
  const ws_setting *first = NULL;
  for (form each = POINT; each < end; each++) {
    for (const char *const *name = form_settings[each]; *name; name++) {
      const ws_setting *given = ws_setting_member(group, *name);
      if (!given) continue;
      if (first && *found != each) {
        return WS_REFUSE(binder, given, "does not go with %s: give one position", first->name);
      }
      first = given;
      *found = each;
    }
  }
  if (!first) {
    return WS_REFUSE(binder, group, "the position is missing: give x and y; from, to and count; %s",
                     end > FROM_FILE ? "points; or file" : "or points");
  }
  for (const char *const *name = form_settings[*found]; *name; name++) {
    if (ws_setting_member(group, *name)) continue;
    return WS_REJECT(binder->error, group, *name, "this setting is missing; it goes with %s",
                     first->name);
  }
  return WAVESIM_OK;
}

static double number_in(const ws_setting *group, const char *name) {
  return ws_setting_member(group, name)->number;
}

static ws_point point_in(const ws_setting *group, const char *name) {
  const ws_setting *pair = ws_setting_member(group, name);
  return (ws_point){pair->first->number, pair->last->number};
}

static wavesim_status expand_line(ws_binder *binder, const ws_setting *group, ws_point *at,
                                  int64_t count) {
  const ws_point from = point_in(group, "from"), to = point_in(group, "to");
  for (int64_t k = 0; k < count; k++) {
    at[k] = ws_point_on_line(from, to, k, count);
    if (!isfinite(at[k].x) || !isfinite(at[k].y)) {
      return WS_REJECT(binder->error, group, "to", "the line is too long for a float64");
    }
  }
  return WAVESIM_OK;
}

// Fills in `points`, and adds them to `total`.
static wavesim_status read_points(ws_binder *binder, const ws_setting *group, form end,
                                  ws_points *points, int64_t *total, int64_t most) {
  form given = POINT;
  WS_TRY(find_form(binder, group, end, &given));
  if (given == POINT) points->count = 1;
  if (given == LINE) points->count = (int64_t)number_in(group, "count");
  *total += points->count;
  if (*total > most) {
    return WS_REFUSE(binder, group, "makes %" PRId64 " %s, past the limit of %" PRId64, *total,
                     group->parent->name, most);
  }
  if (given != POINT && given != LINE) return WAVESIM_OK;
  ws_point *at = ws_arena_take(binder->arena, (size_t)points->count * sizeof *at);
  if (!at) return WS_OUT_OF_MEMORY(binder->error);
  points->at = at;
  points->is_line = given == LINE;
  if (given == LINE) return expand_line(binder, group, at, points->count);
  *at = (ws_point){number_in(group, "x"), number_in(group, "y")};
  return WAVESIM_OK;
}

// ---- sources ----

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
  static const char *const for_arrays[] = {"steer", "focus", "speed", "apodization"};
  for (size_t i = 0; i < WS_COUNT(for_arrays) && source->points.count < 2; i++) {
    const ws_setting *given = ws_setting_member(group, for_arrays[i]);
    if (given) return WS_REFUSE(binder, given, "needs an array of at least two points");
  }
  source->steered = ws_setting_member(group, "steer") != NULL;
  source->focused = ws_setting_member(group, "focus") != NULL;
  if (source->steered && source->focused) {
    return WS_REJECT(binder->error, group, "focus", "give steer or focus, not both");
  }
  if (fabs(source->steer) > 90) {
    return WS_REJECT(binder->error, group, "steer", "must be from -90 to 90 degrees");
  }
  return WAVESIM_OK;
}

static wavesim_status finish_source(ws_binder *binder, ws_setting *group, void *target) {
  ws_spec_source *source = target;
  WS_TRY(read_points(binder, group, FROM_FILE, &source->points, &binder->source_points,
                     WS_MAX_SOURCES));
  WS_TRY(finish_array(binder, group, source));
  if ((WS_BIT(source->wavelet) & PULSE) && !ws_setting_member(group, "delay")) {
    source->delay = 1.5 / source->frequency;
  }
  if (source->wavelet == WS_SIGNAL_CHIRP && source->duration == 0) {
    return WS_REJECT(binder->error, group, "duration", "this required setting is missing");
  }
  if (source->wavelet == WS_SIGNAL_NOISE && source->band[0] >= source->band[1]) {
    return WS_REJECT(binder->error, group, "band", "must be [low, high], with low below high");
  }
  return ws_note_file(binder, group, (ws_config_file){.role = WS_ROLE_WAVELET}, &source->array);
}

static const ws_choice wavelets[] = {
    {"ricker", WS_SIGNAL_RICKER}, {"gaussian", WS_SIGNAL_GAUSSIAN},
    {"sine", WS_SIGNAL_SINE},     {"tone_burst", WS_SIGNAL_TONE_BURST},
    {"chirp", WS_SIGNAL_CHIRP},   {"noise", WS_SIGNAL_NOISE},
    {"file", WS_SIGNAL_SAMPLES},  {0}};
static const ws_choice apodizations[] = {
    {"none", WS_APODIZATION_NONE}, {"hann", WS_APODIZATION_HANN}, {0}};
static const ws_rule source_rules[] = {
    POSITION_RULES,
    {WS_RULE(wavelet, ws_bind_choice), .choices = wavelets, .selects = true, .fallback = "ricker"},
    {WS_LOOSE_RULE("file", ws_bind_path), .only = SAMPLED, .required = true},
    {WS_LOOSE_RULE("format", ws_bind_string), .only = SAMPLED},
    {WS_LOOSE_RULE("sample_format", ws_bind_string), .only = SAMPLED},
    {WS_LOOSE_RULE("byte_order", ws_bind_string), .only = SAMPLED},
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
    {WS_RULE(speed, ws_bind_number), .sign = WS_POSITIVE},
    {WS_RULE(apodization, ws_bind_choice), .choices = apodizations},
    {0},
};
const ws_schema ws_source_schema = WS_SCHEMA(source_rules, finish_source);
#undef WS_TARGET

// ---- receivers ----

#define WS_TARGET ws_spec_receiver
static wavesim_status finish_receiver(ws_binder *binder, ws_setting *group, void *target) {
  ws_spec_receiver *receiver = target;
  WS_TRY(read_points(binder, group, FORMS, &receiver->points, &binder->receiver_points,
                     WS_MAX_RECEIVERS));
  if (ws_setting_member(group, "format") && !ws_setting_member(group, "file")) {
    return WS_REJECT(binder->error, group, "format", "goes only with file");
  }
  return ws_note_file(binder, group, (ws_config_file){.role = WS_ROLE_POSITIONS}, &receiver->array);
}

static const ws_rule receiver_rules[] = {
    POSITION_RULES,
    {WS_LOOSE_RULE("file", ws_bind_path)},
    {WS_LOOSE_RULE("format", ws_bind_string)},
    {0},
};
const ws_schema ws_receiver_schema = WS_SCHEMA(receiver_rules, finish_receiver);
