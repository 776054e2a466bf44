// A curve runs from each point to the nearest one, and to the nearest on its other side. So rings,
// boxes and several lines need no particular order. Where points have a third neighbour beside
// those two, the curve is thick or branches, or they fill an area.
#include "sim/model/curve.h"

#include "sim/model/paths.h"
#include "sim/model/strip.h"

#define WIDEST_GAP 5.0  // times the usual distance between neighbours; a wider one ends a curve

// A place with one or more elements.
typedef struct site {
  ws_point at;
  int64_t twins;
  const struct site *neighbour[2];  // or NULL
  bool branches;                    // it has a third
  bool is_thick;                    // several around it branch
  bool is_crowded;                  // a quarter of those around it fit no thin curve
  bool is_stepped;  // several around it turn sharply, as a slanted row of nodes does
  bool is_fitted;
  ws_strip strip;           // once it is fitted
  const ws_strip *lies_on;  // that, or one nearby; NULL on a smooth, thin curve
} site;

typedef struct {
  const ws_builder *builder;
  ws_point_tree tree;  // of the sites
  site *sites;
  site **site_of;  // each element
} site_list;

// ---- Points that coincide

// Points on opposite periodic sides coincide too.
static ws_point wrapped(const ws_builder *builder, ws_point point) {
  double along[2] = {point.x, point.y};
  for (int axis = 0; axis < 2; axis++) {
    const double past = along[axis] - ws_extent(builder, axis);
    if (ws_wraps(builder, axis) && fabs(past) <= ws_touching(builder)) along[axis] = past;
  }
  return (ws_point){along[0], along[1]};
}

static void join_last_site(ws_search *search, ws_near_point found) {
  const site_list *list = search->context;
  site **own = &list->site_of[found.point->index];
  if (*own) return;
  *own = &list->sites[list->tree.count - 1];
  (*own)->twins++;
}

// The caller releases the list, even after a failure.
static wavesim_status find_sites(site_list *list, const ws_element *elements, int64_t count,
                                 bool wraps, wavesim_error *error) {
  const ws_point_tree all = {calloc((size_t)count, sizeof *all.points), count};
  list->tree.points = all.points;
  list->sites = calloc((size_t)count, sizeof *list->sites);
  list->site_of = (site **)calloc((size_t)count, sizeof(site *));
  if (!all.points || !list->sites || !list->site_of) return WS_OUT_OF_MEMORY(error);
  for (int64_t e = 0; e < count; e++) {
    const ws_point at = elements[e].at;
    all.points[e] = (ws_tree_point){wraps ? wrapped(list->builder, at) : at, e, 0};
  }
  ws_sort_into_tree(all);
  for (const ws_tree_point *one = all.points; one < all.points + count; one++) {
    if (list->site_of[one->index]) continue;
    site *own = list->site_of[one->index] = &list->sites[list->tree.count++];
    *own = (site){.at = one->at, .twins = 1};
    ws_search_tree(all, &(ws_search){one->at, ws_touching(list->builder), join_last_site, list});
  }
  for (int64_t s = 0; s < list->tree.count; s++) {
    all.points[s] = (ws_tree_point){list->sites[s].at, s, 0};
  }
  ws_sort_into_tree(list->tree);
  return WAVESIM_OK;
}

static void release(site_list *list) {
  free(list->tree.points);
  free(list->sites);
  free((void *)list->site_of);
}

wavesim_status ws_count_twins(const ws_builder *builder, ws_element *elements, int64_t count,
                              wavesim_error *error) {
  site_list list = {.builder = builder};
  const wavesim_status status = find_sites(&list, elements, count, true, error);
  for (int64_t e = 0; e < count && status == WAVESIM_OK; e++) {
    elements[e].twins = list.site_of[e]->twins;
  }
  release(&list);
  return status;
}

// ---- Neighbours

static double distance_to(const site *own, int side) {
  return ws_distance(own->at, own->neighbour[side]->at);
}

static ws_point direction_to(const site *own, int side) {
  return own->neighbour[side] ? ws_direction(own->at, own->neighbour[side]->at) : (ws_point){0};
}

typedef struct {
  const site *sites, *found;
  ws_point away[2];
  double cosine;  // the most toward either
} neighbour_search;

static void take_unless_toward(ws_search *search, ws_near_point found) {
  neighbour_search *wanted = search->context;
  const ws_point way = ws_point_difference(found.point->at, search->center);
  const double toward = WS_MAX(ws_dot(way, wanted->away[0]), ws_dot(way, wanted->away[1]));
  if (found.distance == 0.0 || toward > wanted->cosine * found.distance) return;
  wanted->found = &wanted->sites[found.point->index];
  search->reach = found.distance;
}

// The nearest site within `reach` that does not lie toward the neighbours so far, or NULL.
static const site *next_neighbour(const site_list *list, const site *own, double cosine,
                                  double reach) {
  neighbour_search wanted = {
      list->sites, NULL, {direction_to(own, 0), direction_to(own, 1)}, cosine};
  ws_search_tree(list->tree, &(ws_search){own->at, reach, take_unless_toward, &wanted});
  return wanted.found;
}

// Returns the mean distance to the farther neighbour.
static double find_second_neighbours(const site_list *list, double usual) {
  double mean = 0.0;
  for (site *own = list->sites; own < list->sites + list->tree.count; own++) {
    own->neighbour[1] = NULL;
    own->neighbour[1] =
        next_neighbour(list, own, 0.01, WIDEST_GAP * WS_MAX(usual, distance_to(own, 0)));
    mean += distance_to(own, own->neighbour[1] != NULL) / (double)list->tree.count;
  }
  return mean;
}

// A third neighbour is about as near as the others, or is the next node along a cell's long side.
static bool has_third_neighbour(const site_list *list, const site *own, double usual) {
  const double *cell = list->builder->spacing;
  const double longer = WS_MAX(cell[0], cell[1]), shorter = WS_MIN(cell[0], cell[1]);
  const double pitch =
      WS_MIN(distance_to(own, own->neighbour[1] != NULL), 2.0 * WS_MAX(usual, distance_to(own, 0)));
  const double reach = WS_MAX(1.45 * pitch, 1.01 * longer * WS_MIN(pitch / shorter, 1.0));
  return next_neighbour(list, own, 0.55, reach) != NULL;
}

// Three points with no obtuse angle are a ring.
static void close_triangle(site sites[3]) {
  if (sites[0].neighbour[1] || sites[1].neighbour[1] || sites[2].neighbour[1]) return;
  for (int s = 0; s < 3; s++) {
    sites[s].neighbour[1] = &sites[3 - s - (sites[s].neighbour[0] - sites)];
  }
}

// Returns false if all points coincide. Among unevenly spaced points the nearest neighbour is much
// nearer than usual, so the search for the other is repeated with a better measure.
static bool find_neighbours(const site_list *list) {
  double mean = 0.0;
  for (site *own = list->sites; own < list->sites + list->tree.count; own++) {
    own->neighbour[0] = next_neighbour(list, own, 1.0, INFINITY);
    if (!own->neighbour[0]) return false;
    mean += distance_to(own, 0) / (double)list->tree.count;
  }
  find_second_neighbours(list, find_second_neighbours(list, mean));
  if (list->tree.count == 3) close_triangle(list->sites);
  for (site *own = list->sites; own < list->sites + list->tree.count; own++) {
    own->branches = has_third_neighbour(list, own, mean);
  }
  return true;
}

static bool fits_thin_curve(const site *own) {
  for (int side = 0; side < 2; side++) {
    const site *next = own->neighbour[side];
    if (next && next->neighbour[0] != own && next->neighbour[1] != own) return false;
  }
  return !own->branches;
}

// Where thin curves meet, only a few points are irregular.
static void survey_surroundings(const site_list *list, site *own) {
  ws_near_point near[WS_LEAST_WINDOW];
  const int count = ws_nearest_points(list->tree, own->at, WS_LEAST_WINDOW, near);
  int branching = 0, irregular = 0, turning = 0;
  for (int i = 0; i < count; i++) {
    const site *other = &list->sites[near[i].point->index];
    branching += other->branches;
    irregular += !fits_thin_curve(other);
    turning += other->neighbour[1] && ws_dot(direction_to(other, 0), direction_to(other, 1)) > -0.8;
  }
  own->is_crowded = irregular > 1 && 4 * irregular >= count;
  own->is_thick = own->is_crowded || branching > 1;
  own->is_stepped = turning > 2;
}

// ---- Thin curves

// Of the circle through a point and both its neighbours. If they are about equally near, as a
// grid's nodes are, it is their chord's instead, which evens out the steps between nodes.
static ws_point tangent_between(const site *own) {
  const double ratio = distance_to(own, 1) / distance_to(own, 0);
  const ws_point ahead =
      ws_point_along((ws_point){0}, direction_to(own, 0), ratio < 1.5 ? 1.0 / ratio : ratio);
  return ws_direction(direction_to(own, 1), ahead);
}

// An element stands for half of the way between its neighbours, along its tangent. So the steps of
// a curve that is drawn on a grid's nodes add little to its length. At a curve's end, the tangent
// is that of the neighbour, mirrored in the chord between them.
static void lay_on_curve(const site *own, ws_element *element) {
  const site *next = own->neighbour[0];
  if (own->neighbour[1]) {
    element->along = tangent_between(own);
    element->pitch =
        0.5 * ws_dot(ws_point_difference(next->at, own->neighbour[1]->at), element->along);
    return;
  }
  const ws_point chord = direction_to(own, 0);
  const ws_point there = next->neighbour[1] ? tangent_between(next) : chord;
  element->along = ws_point_along(there, chord, -2.0 * ws_dot(there, chord));
  element->pitch = distance_to(own, 0);
}

// ---- Strips

static const ws_strip *own_strip(const site_list *list, site *own) {
  if (!own->is_fitted) own->strip = ws_fit_strip(list->tree, own->at);
  own->is_fitted = true;
  return own->strip.radius > 0.0 ? &own->strip : NULL;
}

// The end or corner of a strip takes after the nearest part that has a fit. May be NULL.
static const ws_strip *strip_at(const site_list *list, site *own) {
  if (!own->is_thick && !own->is_stepped) return NULL;
  if (own_strip(list, own) || !own->is_crowded) return own_strip(list, own);
  ws_near_point near[WS_LARGEST_WINDOW];
  const int count = ws_nearest_points(list->tree, own->at, WS_LARGEST_WINDOW, near);
  const ws_strip *nearest = NULL;
  double least = INFINITY;
  for (const ws_near_point *one = near; one < near + count; one++) {
    site *other = &list->sites[one->point->index];
    const ws_strip *strip =
        other->is_thick && one->distance < least ? own_strip(list, other) : NULL;
    if (!strip || one->distance > 1.5 * strip->radius) continue;
    nearest = strip;
    least = one->distance;
  }
  return nearest;
}

// A thin curve with steps takes only its length and direction from the fit.
static void lay_on_strip(const site *own, ws_element *element) {
  const ws_strip *strip = own->lies_on;
  element->along = strip->along;
  element->pitch = strip->pitch;
  if (!own->is_thick) return;
  element->thickness = strip->thickness;
  element->to_middle = ws_cross(strip->along, ws_point_difference(strip->middle, element->at));
}

// Returns a site that lies on no curve, or NULL.
static const site *lay_elements(const site_list *list, ws_element *elements, int64_t count) {
  if (!find_neighbours(list)) return NULL;
  for (int64_t s = 0; s < list->tree.count; s++) survey_surroundings(list, &list->sites[s]);
  for (int64_t s = 0; s < list->tree.count; s++) {
    site *own = &list->sites[s];
    own->lies_on = strip_at(list, own);
    if (own->is_crowded && !own->lies_on) return own;
  }
  for (int64_t e = 0; e < count; e++) {
    const site *own = list->site_of[e];
    if (own->lies_on) {
      lay_on_strip(own, &elements[e]);
    } else {
      lay_on_curve(own, &elements[e]);
    }
  }
  return NULL;
}

wavesim_status ws_follow_curve(const ws_builder *builder, ws_element *elements, int64_t count,
                               ws_origin origin, wavesim_error *error) {
  site_list list = {.builder = builder};
  wavesim_status status = find_sites(&list, elements, count, false, error);
  const site *stray = status == WAVESIM_OK ? lay_elements(&list, elements, count) : NULL;
  if (stray) {
    status = WS_REJECT(error, origin, NULL,
                       "its points around (%.10g, %.10g) fill an area and form no curve, so they "
                       "have no face. Give one row of points along the face, or each row as an "
                       "entry of its own; or give both element_width and facing. Plain monopoles "
                       "and receivers need no face",
                       stray->at.x, stray->at.y);
  }
  release(&list);
  return status;
}
