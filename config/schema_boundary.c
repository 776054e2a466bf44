// The settings of the sides, and of any wall that absorbs.
#include "config/schema.h"

#define WS_TARGET ws_spec_side
static wavesim_status finish_wall(ws_binder *binder, ws_setting *group, void *target) {
  ws_spec_side *wall = target;
  wall->is_diffuse = ws_setting_member(group, "diffuse_absorption") != NULL;
  if (group->count == 1) return WAVESIM_OK;
  return WS_REFUSE(binder, group,
                   "give %s absorption, at normal incidence, or diffuse_absorption, as in tables",
                   group->count ? "only one of" : "either");
}

static const ws_rule wall_rules[] = {
    {WS_RULE(absorption, ws_bind_number), .sign = WS_NOT_NEGATIVE, .most = 1},
    {WS_RULE_FOR("diffuse_absorption", absorption, ws_bind_number), .sign = WS_NOT_NEGATIVE,
     .most = WS_MAX_DIFFUSE_ABSORPTION},
    {0},
};
static const ws_schema wall_schema = WS_SCHEMA(wall_rules, finish_wall);
#undef WS_TARGET

wavesim_status ws_bind_wall_or_choice(ws_binder *binder, const ws_choice *choices,
                                      ws_setting *setting, ws_spec_side *wall, void *choice) {
  const ws_rule either = {.choices = choices, .schema = &wall_schema};
  if (setting->type == WS_SETTING_GROUP) return ws_bind_group(binder, &either, setting, wall);
  if (ws_bind_choice(binder, &either, setting, choice) == WAVESIM_OK) return WAVESIM_OK;
  const wavesim_error cause = *binder->error;
  return WS_FAIL(binder->error, WAVESIM_BAD_INPUT, "%s, and a wall such as { absorption = 0.3; }",
                 cause.message);
}

static wavesim_status read_side(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                                void *field) {
  static const ws_choice kinds[] = {{"absorbing", WS_SIDE_ABSORBING},
                                    {"free", WS_SIDE_FREE},
                                    {"rigid", WS_SIDE_RIGID},
                                    {"periodic", WS_SIDE_PERIODIC},
                                    {0}};
  (void)rule;
  ws_spec_side *side = field;
  *side = (ws_spec_side){.kind = WS_SIDE_WALL, .origin = setting};
  return ws_bind_wall_or_choice(binder, kinds, setting, side, &side->kind);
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
const ws_schema ws_boundary_schema = WS_SCHEMA(boundary_rules, finish_boundary);
