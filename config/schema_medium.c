// The settings of maps, shapes and the medium.
#include <math.h>

#include "config/schema.h"

static const ws_choice axes[] = {{"x", 0}, {"y", 1}, {0}};

// Over rock, water and tissue, speed in m/s and density in kg/m^3 both peak in this range.
static const double usual_peak[2] = {900, 9000};

// clang-format off
#define MAP_FILE_RULES(variants)                                                    \
  {WS_LOOSE_RULE("file", ws_bind_path), .only = (variants), .required = true},      \
  {WS_LOOSE_RULE("format", ws_bind_string), .only = (variants)},                    \
  {WS_LOOSE_RULE("dataset", ws_bind_string), .only = (variants)},                   \
  {WS_LOOSE_RULE("fastest", ws_bind_choice), .only = (variants), .choices = axes},  \
  {WS_LOOSE_RULE("check_spacing", ws_bind_flag), .only = (variants)},               \
  {WS_LOOSE_RULE("sample_format", ws_bind_string), .only = (variants)},             \
  {WS_LOOSE_RULE("byte_order", ws_bind_string), .only = (variants)}

// For the medium itself, or for a shape.
#define PROPERTY_RULES(is_medium)                                                           \
  {WS_RULE_FOR("speed", property[WS_SPEED], ws_bind_map), .sign = WS_POSITIVE,              \
   .replaceable = (is_medium), .usual_peak = usual_peak, .required = (is_medium)},          \
  {WS_RULE_FOR("density", property[WS_DENSITY], ws_bind_map), .sign = WS_POSITIVE,          \
   .replaceable = (is_medium), .usual_peak = usual_peak},                                   \
  {WS_RULE_FOR("q", property[WS_Q], ws_bind_map), .sign = WS_POSITIVE,                      \
   .replaceable = (is_medium)},                                                             \
  {WS_RULE_FOR("attenuation", property[WS_ATTENUATION], ws_bind_map),                       \
   .sign = WS_NOT_NEGATIVE, .replaceable = (is_medium)}
// clang-format on

// ---- maps ----

#define WS_TARGET ws_spec_map
enum {
  FROM_FILE = WS_BIT(WS_MAP_ARRAY),
  GAUSSIAN = WS_BIT(WS_MAP_GAUSSIAN),
  GRADIENT = WS_BIT(WS_MAP_GRADIENT),
  RANDOM = WS_BIT(WS_MAP_RANDOM),
};

wavesim_status ws_bind_lengths(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                               void *field) {
  if (setting->type == WS_SETTING_LIST) return ws_bind_pair(binder, rule, setting, field);
  ws_point *lengths = field;
  WS_TRY(ws_bind_number(binder, rule, setting, &lengths->x));
  lengths->y = lengths->x;
  return WAVESIM_OK;
}

static const ws_choice map_kinds[] = {{"file", WS_MAP_ARRAY},
                                      {"gaussian", WS_MAP_GAUSSIAN},
                                      {"gradient", WS_MAP_GRADIENT},
                                      {"random", WS_MAP_RANDOM},
                                      {0}};
static const ws_rule map_rules[] = {
    {WS_RULE_FOR("type", kind, ws_bind_choice), .choices = map_kinds, .selects = true,
     .fallback = "file"},
    MAP_FILE_RULES(FROM_FILE),
    {WS_RULE(scale, ws_bind_number), .only = FROM_FILE, .fallback = "1"},
    {WS_RULE(center, ws_bind_pair), .only = GAUSSIAN, .required = true},
    {WS_RULE(width, ws_bind_number), .only = GAUSSIAN, .sign = WS_POSITIVE, .required = true},
    {WS_RULE(amplitude, ws_bind_number), .only = GAUSSIAN, .fallback = "1"},
    {WS_RULE(background, ws_bind_number), .only = GAUSSIAN},
    {WS_RULE(value, ws_bind_number), .only = GRADIENT, .required = true},
    {WS_RULE(gradient, ws_bind_pair), .only = GRADIENT, .required = true},
    {WS_RULE(mean, ws_bind_number), .only = RANDOM, .required = true},
    {WS_RULE(deviation, ws_bind_number), .only = RANDOM, .sign = WS_NOT_NEGATIVE, .required = true},
    {WS_RULE(correlation_length, ws_bind_lengths), .only = RANDOM, .sign = WS_NOT_NEGATIVE},
    {WS_RULE(seed, ws_bind_whole), .only = RANDOM},
    {0},
};
static const ws_schema map_schema = WS_SCHEMA(map_rules, NULL);
#undef WS_TARGET

wavesim_status ws_bind_map(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                           void *field) {
  ws_spec_map *map = field;
  if (setting->type == WS_SETTING_NUMBER) {
    *map = (ws_spec_map){.kind = WS_MAP_CONSTANT, .origin = setting};
    return ws_bind_number(binder, rule, setting, &map->value);
  }
  if (setting->type == WS_SETTING_GROUP && setting->count > 0) {
    WS_TRY(ws_bind_group(binder, &(ws_rule){.schema = &map_schema}, setting, map));
    if (map->kind != WS_MAP_ARRAY) return WAVESIM_OK;
    ws_config_file file = {.role = WS_ROLE_MAP, .replaceable = rule->replaceable};
    for (int end = 0; rule->usual_peak && end < 2; end++) {
      file.usual_peak[end] = rule->usual_peak[end] / fabs(map->scale);
    }
    return ws_note_file(binder, setting, file, &map->array);
  }
  return WS_REFUSE(binder, setting,
                   "expected a number without quotes, { file = \"...\"; }, or a generated map "
                   "such as { type = \"gradient\"; ... }");
}

// ---- shapes ----

#define WS_TARGET ws_spec_shape
enum {
  LAYER = WS_BIT(WS_SHAPE_LAYER),
  RECTANGLE = WS_BIT(WS_SHAPE_RECTANGLE),
  CIRCLE = WS_BIT(WS_SHAPE_CIRCLE),
  POLYGON = WS_BIT(WS_SHAPE_POLYGON),
  MASK = WS_BIT(WS_SHAPE_MASK),
  MAX_CORNERS = 100000,
};

// clang-format off
#define OUTLINE_RULES                                                                          \
  {WS_RULE_FOR("type", kind, ws_bind_choice), .choices = shape_kinds, .selects = true,         \
   .required = true},                                                                          \
  {WS_RULE(top, ws_bind_number), .only = LAYER},                                               \
  {WS_RULE(bottom, ws_bind_number), .only = LAYER},                                            \
  {WS_RULE(from, ws_bind_pair), .only = RECTANGLE, .required = true},                          \
  {WS_RULE(to, ws_bind_pair), .only = RECTANGLE, .required = true},                            \
  {WS_RULE(center, ws_bind_pair), .only = CIRCLE, .required = true},                           \
  {WS_RULE(radius, ws_bind_number), .only = CIRCLE, .sign = WS_POSITIVE, .required = true},    \
  {WS_RULE(points, ws_bind_points), .only = POLYGON, .most = MAX_CORNERS, .required = true},   \
  MAP_FILE_RULES(MASK),                                                                        \
  {WS_RULE(invert, ws_bind_flag), .only = MASK}
// clang-format on

static wavesim_status finish_outline(ws_binder *binder, ws_setting *group, void *target) {
  ws_spec_shape *shape = target;
  ws_sort_corners(&shape->from, &shape->to);
  if (shape->kind == WS_SHAPE_LAYER) {
    if (!ws_setting_member(group, "top")) shape->top = -INFINITY;
    if (!ws_setting_member(group, "bottom")) shape->bottom = INFINITY;
    if (shape->top >= shape->bottom) {
      return WS_REJECT(binder->error, group, "bottom", "must be more than top: y points down");
    }
  }
  if (shape->kind == WS_SHAPE_RECTANGLE &&
      (shape->from.x == shape->to.x || shape->from.y == shape->to.y)) {
    return WS_REJECT(binder->error, group, "to", "must differ from `from` in both x and y");
  }
  if (shape->kind == WS_SHAPE_POLYGON && shape->points.count < 3) {
    return WS_REJECT(binder->error, group, "points", "a polygon needs at least three");
  }
  return ws_note_file(binder, group, (ws_config_file){.role = WS_ROLE_MASK}, &shape->array);
}

static wavesim_status finish_shape(ws_binder *binder, ws_setting *group, void *target) {
  ws_spec_shape *shape = target;
  ws_origin property = NULL;
  for (int i = 0; i < WS_PROPERTIES && !property; i++) property = shape->property[i].origin;
  if (property && shape->obstacle != WS_OBSTACLE_NONE) {
    return WS_REFUSE(binder, property, "no wave enters an obstacle, so it has no medium");
  }
  if (!property && shape->obstacle == WS_OBSTACLE_NONE) {
    return WS_REFUSE(binder, group,
                     "does nothing: give obstacle, speed, density, q or attenuation");
  }
  return finish_outline(binder, group, shape);
}

// `field` is the whole shape. An obstacle that absorbs is a rigid one with walls on its outline.
static wavesim_status read_obstacle(ws_binder *binder, WS_UNUSED const ws_rule *rule,
                                    ws_setting *setting, void *field) {
  static const ws_choice kinds[] = {{"rigid", WS_OBSTACLE_RIGID}, {"free", WS_OBSTACLE_FREE}, {0}};
  ws_spec_shape *shape = field;
  ws_spec_side wall = {0};
  shape->obstacle = WS_OBSTACLE_RIGID;
  WS_TRY(ws_bind_wall_or_choice(binder, kinds, setting, &wall, &shape->obstacle));
  shape->absorption = wall.absorption;
  shape->is_diffuse = wall.is_diffuse;
  return WAVESIM_OK;
}

static const ws_choice shape_kinds[] = {
    {"layer", WS_SHAPE_LAYER},     {"rectangle", WS_SHAPE_RECTANGLE}, {"circle", WS_SHAPE_CIRCLE},
    {"polygon", WS_SHAPE_POLYGON}, {"mask", WS_SHAPE_MASK},           {0}};
static const ws_rule shape_rules[] = {
    OUTLINE_RULES,
    {.name = "obstacle", .read = read_obstacle},
    PROPERTY_RULES(false),
    {0},
};
static const ws_schema shape_schema = WS_SCHEMA(shape_rules, finish_shape);

static const ws_rule initial_shape_rules[] = {
    OUTLINE_RULES,
    {WS_RULE(pressure, ws_bind_map), .required = true},
    {0},
};
const ws_schema ws_initial_shape_schema = WS_SCHEMA(initial_shape_rules, finish_outline);
#undef WS_TARGET

// ---- the medium ----

#define WS_TARGET WS_TYPE_OF(spec.medium)

// The first setting of a property, in the medium or in a shape; NULL if there is none.
static ws_origin first_use(const WS_TARGET *medium, ws_property property) {
  ws_origin origin = medium->property[property].origin;
  for (int64_t i = 0; i < medium->shape_count && !origin; i++) {
    origin = medium->shapes[i].property[property].origin;
  }
  return origin;
}

static wavesim_status finish_medium(ws_binder *binder, ws_setting *group, void *target) {
  const WS_TARGET *medium = target;
  const ws_origin density = first_use(medium, WS_DENSITY);
  const ws_origin attenuation = first_use(medium, WS_ATTENUATION);
  if (density != medium->property[WS_DENSITY].origin) {
    return WS_REFUSE(binder, density, "needs medium.density, the density around the shape");
  }
  if (attenuation && first_use(medium, WS_Q)) {
    return WS_REFUSE(binder, attenuation, "give the loss as q or as attenuation, not both");
  }
  if (attenuation && !ws_setting_member(group, "attenuation_power")) {
    return WS_REFUSE(binder, attenuation, "needs medium.attenuation_power, the y of dB/(MHz^y cm)");
  }
  if (medium->q_band[0] > medium->q_band[1]) {
    return WS_REJECT(binder->error, group, "q_band", "must be [low, high]");
  }
  return WAVESIM_OK;
}

static const ws_rule medium_rules[] = {
    PROPERTY_RULES(true),
    {WS_RULE(q_frequency, ws_bind_number), .sign = WS_POSITIVE},
    {WS_RULE(q_band, ws_bind_pair), .sign = WS_POSITIVE},
    {WS_RULE(max_speed, ws_bind_number), .sign = WS_POSITIVE},
    {WS_RULE(subcell, ws_bind_flag), .fallback = "true"},
    {WS_RULE(attenuation_power, ws_bind_number), .sign = WS_NOT_NEGATIVE, .most = 2},
    {WS_RULE(shapes, ws_bind_groups), .schema = &shape_schema, .most = WS_MAX_SHAPES,
     .count_offset = offsetof(WS_TARGET, shape_count)},
    {0},
};
const ws_schema ws_medium_schema = WS_SCHEMA(medium_rules, finish_medium);
