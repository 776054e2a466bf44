#include "config/schema_positions.h"

#include <inttypes.h>

// ---- Which form a group has

// Only receivers can use the last, since a source's `file` is its wavelet.
typedef enum { POINT, LINE, CIRCLE, LISTED, FROM_FILE, FORMS } form;

static const struct {
  const char *own[5];     // the settings that only this form has
  const char *needed[4];  // and those that it must have
} forms[FORMS] = {
    [POINT] = {{"x", "y"}, {"x", "y"}},
    [LINE] = {{"from", "to"}, {"from", "to", "count"}},
    [CIRCLE] = {{"center", "radius", "angles", "aperture"}, {"center", "radius", "count"}},
    [LISTED] = {.own = {"points"}},
    [FROM_FILE] = {.own = {"file"}},
};

static wavesim_status refuse_second(ws_binder *binder, const ws_setting *second,
                                    const ws_setting *first) {
  return WS_REFUSE(binder, second, "does not go with %s: give one position", first->name);
}

static wavesim_status find_form(ws_binder *binder, const ws_setting *group, form end, form *found) {
  const ws_setting *first = NULL;
  for (form each = POINT; each < end; each++) {
    for (const char *const *name = forms[each].own; *name; name++) {
      const ws_setting *given = ws_setting_member(group, *name);
      if (!given) continue;
      if (first && *found != each) return refuse_second(binder, given, first);
      first = given;
      *found = each;
    }
  }
  if (!first) {
    return WS_REFUSE(binder, group,
                     "the position is missing: give x and y; from, to and count; center, radius "
                     "and count; %s",
                     end > FROM_FILE ? "points; or file" : "or points");
  }
  const ws_setting *count = ws_setting_member(group, "count");
  if (count && *found != LINE && *found != CIRCLE) return refuse_second(binder, count, first);
  for (const char *const *name = forms[*found].needed; *name; name++) {
    if (ws_setting_member(group, *name)) continue;
    return WS_REJECT(binder->error, group, *name, "this setting is missing; it goes with %s",
                     first->name);
  }
  return WAVESIM_OK;
}

static bool has_position(const ws_setting *group) {
  for (form each = POINT; each < FROM_FILE; each++) {
    for (const char *const *name = forms[each].own; *name; name++) {
      if (ws_setting_member(group, *name)) return true;
    }
  }
  return ws_setting_member(group, "count") || ws_setting_member(group, "facing");
}

// ---- Its points

static double number_in(const ws_setting *group, const char *name) {
  return ws_setting_member(group, name)->number;
}

static ws_point point_in(const ws_setting *group, const char *name) {
  const ws_setting *pair = ws_setting_member(group, name);
  return (ws_point){pair->first->number, pair->last->number};
}

// The angles of the first point and from each to the next, in degrees.
typedef struct {
  double first, step;
} arc;

// An arc that goes all the way round does not repeat its first point.
static wavesim_status arc_between(ws_binder *binder, const ws_setting *angles, double count,
                                  arc *found) {
  const double from = angles->first->number, sweep = angles->last->number - from;
  if (sweep == 0 || fabs(sweep) > 360) {
    return WS_REFUSE(binder, angles, "must be two different angles, at most 360 degrees apart");
  }
  *found = (arc){from, sweep / (fabs(sweep) == 360 ? count : WS_MAX(count - 1, 1))};
  return WAVESIM_OK;
}

// The points are the middles of equal elements, which together span the aperture.
static wavesim_status arc_of_bowl(ws_binder *binder, const ws_setting *group, double count,
                                  arc *found) {
  const double radius = number_in(group, "radius"), aperture = number_in(group, "aperture");
  if (!ws_setting_member(group, "facing")) {
    return WS_REJECT(binder->error, group, "facing",
                     "this setting is missing; it goes with aperture, and is the direction from "
                     "the arc to its center, such as 90 for down");
  }
  if (aperture > 2 * radius) {
    return WS_REJECT(binder->error, group, "aperture",
                     "is the distance between the arc's ends, so at most twice the radius");
  }
  if (count == 1) {
    return WS_REJECT(binder->error, group, "count",
                     "a bowl is made of many points, even if the transducer has one element; give "
                     "enough to be under half a wavelength apart");
  }
  const double step = ws_degrees_of_chord(aperture, radius) / count;
  *found = (arc){number_in(group, "facing") - 180 + step * (count - 1) / 2, -step};
  return WAVESIM_OK;
}

static wavesim_status find_arc(ws_binder *binder, const ws_setting *group, arc *found) {
  const ws_setting *angles = ws_setting_member(group, "angles");
  const ws_setting *aperture = ws_setting_member(group, "aperture");
  const double count = number_in(group, "count");
  if (angles && aperture) return WS_REFUSE(binder, aperture, "give angles or aperture, not both");
  if (angles) return arc_between(binder, angles, count, found);
  if (aperture) return arc_of_bowl(binder, group, count, found);
  *found = (arc){0, 360 / count};
  return WAVESIM_OK;
}

static wavesim_status expand(ws_binder *binder, const ws_setting *group, form given, ws_point *at,
                             int64_t count) {
  if (given == POINT) {
    at[0] = (ws_point){number_in(group, "x"), number_in(group, "y")};
  } else if (given == LINE) {
    const ws_point from = point_in(group, "from"), to = point_in(group, "to");
    for (int64_t k = 0; k < count; k++) at[k] = ws_point_on_line(from, to, k, count);
  } else {
    arc angles = {0};
    WS_TRY(find_arc(binder, group, &angles));
    const ws_point center = point_in(group, "center");
    const double radius = number_in(group, "radius");
    for (int64_t k = 0; k < count; k++) {
      at[k] = ws_point_on_circle(center, radius, angles.first + (double)k * angles.step);
    }
  }
  for (int64_t k = 0; k < count; k++) {
    if (isfinite(at[k].x) && isfinite(at[k].y)) continue;
    return WS_REJECT(binder->error, group, given == LINE ? "to" : "radius",
                     "the line is too long for a float64");
  }
  return WAVESIM_OK;
}

static wavesim_status add_to_total(ws_binder *binder, const ws_setting *group,
                                   ws_points_owner owner, int64_t count) {
  int64_t *total = owner == WS_OF_SOURCES ? &binder->source_points : &binder->receiver_points;
  const int64_t most = owner == WS_OF_SOURCES ? WS_MAX_SOURCES : WS_MAX_RECEIVERS;
  *total += count;
  if (*total <= most) return WAVESIM_OK;
  return WS_REFUSE(binder, group, "makes %" PRId64 " %s, past the limit of %" PRId64, *total,
                   group->parent->name, most);
}

static bool is_placed_by_shots_file(const ws_setting *source) {
  return ws_setting_member(ws_setting_member(source->parent->parent, "shots"), "file") != NULL;
}

wavesim_status ws_finish_positions(ws_binder *binder, const ws_setting *group,
                                   ws_points_owner owner, ws_points *points, int64_t *array) {
  static const ws_point anywhere = {0, 0};
  if (owner == WS_OF_SOURCES && is_placed_by_shots_file(group) && !has_position(group)) {
    *points = (ws_points){.count = 1, .at = &anywhere};
    return add_to_total(binder, group, owner, 1);
  }
  form given = POINT;
  WS_TRY(find_form(binder, group, owner == WS_OF_SOURCES ? FROM_FILE : FORMS, &given));
  if (given == POINT) points->count = 1;
  if (given == LINE || given == CIRCLE) points->count = (int64_t)number_in(group, "count");
  if (points->count == 0) {
    const ws_setting *naming = given == LISTED ? ws_setting_member(group, "points") : group;
    return ws_note_file(binder, naming, (ws_config_file){.role = WS_ROLE_POSITIONS}, array);
  }
  WS_TRY(add_to_total(binder, group, owner, points->count));
  if (given == LISTED) return WAVESIM_OK;
  ws_point *at = ws_arena_take(binder->arena, (size_t)points->count * sizeof *at);
  if (!at) return WS_OUT_OF_MEMORY(binder->error);
  points->at = at;
  points->is_line = given == LINE;
  return expand(binder, group, given, at, points->count);
}

// A bowl's `facing` places it, and its elements face its center.
wavesim_status ws_finish_face(ws_binder *binder, const ws_setting *group, ws_spec_face *face) {
  if (ws_setting_member(group, "element_width")) face->width = number_in(group, "element_width");
  face->has_facing = ws_setting_member(group, "facing") && !ws_setting_member(group, "aperture");
  if (!face->has_facing) return WAVESIM_OK;
  face->facing = number_in(group, "facing");
  if (face->width > 0) return WAVESIM_OK;
  return WS_REJECT(binder->error, group, "facing", "goes only with aperture or element_width");
}

wavesim_status ws_bind_listed_points(ws_binder *binder, const ws_rule *rule, ws_setting *setting,
                                     void *field) {
  static const ws_rule rules[] = {
      {WS_LOOSE_RULE("file", ws_bind_path), .required = true},
      WS_POSITION_FILE_RULES,
      {0},
  };
  static const ws_schema schema = {rules, .origin = WS_NO_FIELD};
  if (setting->type == WS_SETTING_STRING) {
    return WS_REFUSE(binder, setting, "to name a file, write { file = \"%.80s\"; }",
                     setting->string);
  }
  if (setting->type != WS_SETTING_GROUP) return ws_bind_points(binder, rule, setting, field);
  return ws_bind_group(binder, &(ws_rule){.schema = &schema}, setting, field);
}
