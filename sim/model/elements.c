// An element's face follows the curve through its neighbours: the nearest point, and the nearest on
// its other side. So rings, boxes and several lines need no particular order.
#include "sim/model/elements.h"

#include "sim/model/outline.h"
#include "sim/model/paths.h"

#define WIDEST_GAP 5.0   // times the usual distance between neighbours; a wider one ends a curve
#define LEAST_DEPTH 0.2  // of the centroid behind each face, over the radius of a surrounding array
#define SORTING_ANGLE 37.7123  // a line that is normal to it takes quadratic time

// A point, in a list that is sorted by position along SORTING_ANGLE.
typedef struct {
  double key;
  ws_point at;
  int64_t element;
  int64_t neighbour[2];  // places in the list, or -1
  int64_t twins;         // the points that coincide with it, itself included
} site;

typedef struct {
  site *sites;
  int64_t count;
  double touching;  // points that are nearer coincide
} site_list;

static int by_key(const void *one, const void *other) {
  const site *a = one, *b = other;
  if (a->key != b->key) return a->key < b->key ? -1 : 1;
  return a->element < b->element ? -1 : 1;
}

// The place of the nearest point within `reach` that does not lie toward `away`, or -1.
static int64_t nearest(const site_list *list, int64_t place, ws_point away, double reach) {
  site *own = &list->sites[place];
  int64_t found = -1;
  own->twins = 1;
  for (int step = -1; step <= 1; step += 2) {
    for (int64_t p = place + step; p >= 0 && p < list->count; p += step) {
      const site *other = &list->sites[p];
      if (fabs(other->key - own->key) > reach) break;
      const double distance = ws_distance(own->at, other->at);
      if (distance <= list->touching) {
        own->twins++;
      } else if (distance < reach &&
                 ws_dot(ws_point_difference(other->at, own->at), away) <= 0.01 * distance) {
        found = p;
        reach = distance;
      }
    }
  }
  return found;
}

static double distance_to(const site_list *list, const site *own, int side) {
  return ws_distance(own->at, list->sites[own->neighbour[side]].at);
}

static ws_point direction_to(const site_list *list, const site *own, int side) {
  return ws_direction(own->at, list->sites[own->neighbour[side]].at);
}

// Returns the mean distance to the farther neighbour.
static double find_second_neighbours(const site_list *list, double usual) {
  double mean = 0.0;
  for (site *own = list->sites; own < list->sites + list->count; own++) {
    const double reach = WIDEST_GAP * WS_MAX(usual, distance_to(list, own, 0));
    own->neighbour[1] = nearest(list, own - list->sites, direction_to(list, own, 0), reach);
    mean += distance_to(list, own, own->neighbour[1] >= 0) / (double)list->count;
  }
  return mean;
}

// Returns false if all points coincide. Among unevenly spaced points the nearest neighbour is much
// nearer than usual, so the search for the other is repeated with a better measure.
static bool find_neighbours(const site_list *list) {
  double mean = 0.0;
  for (site *own = list->sites; own < list->sites + list->count; own++) {
    own->neighbour[0] = nearest(list, own - list->sites, (ws_point){0}, INFINITY);
    if (own->neighbour[0] < 0) return false;
    mean += distance_to(list, own, 0) / (double)list->count;
  }
  find_second_neighbours(list, find_second_neighbours(list, mean));
  return true;
}

// Of the circle through a point and both its neighbours. If they are about equally near, as a
// grid's nodes are, it is their chord's instead, which evens out the steps between nodes.
static ws_point tangent_between(const site_list *list, const site *own) {
  const double ratio = distance_to(list, own, 1) / distance_to(list, own, 0);
  const ws_point ahead =
      ws_point_along((ws_point){0}, direction_to(list, own, 0), ratio < 1.5 ? 1.0 / ratio : ratio);
  return ws_direction(direction_to(list, own, 1), ahead);
}

// An element stands for half of the way between its neighbours, along its tangent. So the steps of
// a curve that is drawn on a grid's nodes add little to its length. At a curve's end, the tangent
// is that of the neighbour, mirrored in the chord between them.
static ws_element element_at(const site_list *list, const site *own) {
  if (own->neighbour[1] >= 0) {
    const ws_point tangent = tangent_between(list, own);
    const ws_point way =
        ws_point_difference(list->sites[own->neighbour[0]].at, list->sites[own->neighbour[1]].at);
    return (ws_element){own->at, tangent, 0.5 * ws_dot(way, tangent), own->twins};
  }
  const site *next = &list->sites[own->neighbour[0]];
  const ws_point chord = direction_to(list, own, 0);
  const ws_point there = next->neighbour[1] >= 0 ? tangent_between(list, next) : chord;
  return (ws_element){own->at, ws_point_along(there, chord, -2.0 * ws_dot(there, chord)),
                      distance_to(list, own, 0), own->twins};
}

static wavesim_status follow_curve(ws_element *elements, int64_t count, double touching,
                                   wavesim_error *error) {
  const ws_point across = ws_point_on_circle((ws_point){0}, 1.0, SORTING_ANGLE);
  const site_list list = {calloc((size_t)count, sizeof(site)), count, touching};
  if (!list.sites) return WS_OUT_OF_MEMORY(error);
  for (int64_t e = 0; e < count; e++) {
    const ws_point at = elements[e].at;
    list.sites[e] = (site){.key = ws_dot(at, across), .at = at, .element = e};
  }
  qsort(list.sites, (size_t)count, sizeof(site), by_key);
  const bool has_extent = find_neighbours(&list);
  for (const site *own = list.sites; has_extent && own < list.sites + count; own++) {
    elements[own->element] = element_at(&list, own);
  }
  free(list.sites);
  return WAVESIM_OK;
}

static void follow_line(ws_element *elements, int64_t count, double touching) {
  const ws_point first = elements[0].at, last = elements[count - 1].at;
  const double length = ws_distance(first, last);
  for (int64_t e = 0; e < count && length > touching; e++) {
    elements[e].along = ws_direction(first, last);
    elements[e].pitch = length / (double)(count - 1);
  }
}

static bool wraps(const ws_builder *builder, int axis) {
  return builder->axis[axis].edge[0] == WS_EDGE_PERIODIC;
}

// The ends of an array that runs from one periodic side to the other are twins.
static void share_ends(const ws_builder *builder, ws_element *first, ws_element *last,
                       double touching) {
  for (int axis = 0; axis < 2; axis++) {
    const ws_point way = ws_point_difference(last->at, first->at);
    if (wraps(builder, axis) && fabs(ws_coordinate(way, !axis)) <= touching &&
        fabs(fabs(ws_coordinate(way, axis)) - ws_extent(builder, axis)) <= touching) {
      first->twins++;
      last->twins++;
    }
  }
}

wavesim_status ws_find_elements(const ws_builder *builder, ws_points points, ws_shift shift,
                                ws_spec_face face, ws_origin origin, ws_element **elements,
                                wavesim_error *error) {
  const double touching = WS_SNAP * WS_MIN(builder->spacing[0], builder->spacing[1]);
  if (face.width > ws_extent(builder, 0) + ws_extent(builder, 1)) {
    return WS_REJECT(error, origin, "element_width", "%g m is wider than the grid, which %s",
                     face.width, ws_grid_extent(builder).text);
  }
  ws_element *all = *elements = calloc((size_t)points.count, sizeof *all);
  if (!all) return WS_OUT_OF_MEMORY(error);
  const ws_point normal = ws_point_on_circle((ws_point){0}, 1.0, face.facing);
  for (int64_t e = 0; e < points.count; e++) {
    all[e] = (ws_element){
        .at = ws_point_moved(points, e, shift), .along = {normal.y, -normal.x}, .twins = 1};
  }
  if (!face.has_facing && points.is_line) follow_line(all, points.count, touching);
  if (!face.has_facing && !points.is_line) WS_TRY(follow_curve(all, points.count, touching, error));
  share_ends(builder, all, all + points.count - 1, touching);
  if (face.has_facing || all[0].pitch > 0.0) return WAVESIM_OK;
  return WS_REJECT(error, origin, NULL,
                   "a lone point has no face; give several, or both element_width and the angle "
                   "that it is facing, such as 90 for down");
}

bool ws_turn_inward(ws_element *elements, int64_t count) {
  ws_point centroid = {0};
  for (int64_t e = 0; e < count; e++) {
    centroid = ws_point_along(centroid, elements[e].at, 1.0 / (double)count);
  }
  double radius = 0.0, least_depth = INFINITY;
  for (const ws_element *one = elements; one < elements + count; one++) {
    const ws_point inward = ws_point_difference(centroid, one->at);
    radius = WS_MAX(radius, ws_distance(centroid, one->at));
    least_depth = WS_MIN(least_depth, fabs(ws_dot(inward, ws_element_normal(one))));
  }
  if (!(least_depth > LEAST_DEPTH * radius)) return false;
  for (ws_element *one = elements; one < elements + count; one++) {
    if (ws_dot(ws_point_difference(centroid, one->at), ws_element_normal(one)) > 0.0) continue;
    one->along = (ws_point){-one->along.x, -one->along.y};
  }
  return true;
}

// ---- A face

// Gauss's rule of two points, on panels of at most a cell.
ws_face_points ws_points_of_face(const ws_builder *builder, const ws_element *element,
                                 double width) {
  ws_face_points points = {.count = 1, .share = 1.0, .builder = builder, .element = *element};
  if (width == 0.0) return points;
  ws_interval part = {-0.5 * width, 0.5 * width};
  for (int axis = 0; axis < 2; axis++) {
    const double slope = ws_coordinate(element->along, axis);
    const double middle = ws_coordinate(element->at, axis);
    if (wraps(builder, axis) || fabs(slope) * width <= WS_SNAP * builder->spacing[axis]) continue;
    const ws_interval inside =
        ws_between(-middle / slope, (ws_extent(builder, axis) - middle) / slope);
    part = (ws_interval){WS_MAX(part.low, inside.low), WS_MIN(part.high, inside.high)};
  }
  const double length = WS_MAX(part.high - part.low, 0.0);
  const double cell = WS_MIN(builder->spacing[0], builder->spacing[1]);
  const double panels = WS_MAX(1.0, ceil(length / cell - WS_SNAP));
  points.count = 2 * (int64_t)panels;
  points.first = part.low;
  points.panel = length / panels;
  points.share = 0.5 * points.panel / width;
  return points;
}

static double onto_grid(const ws_builder *builder, int axis, double coordinate) {
  const double extent = ws_extent(builder, axis);
  if (wraps(builder, axis)) coordinate -= extent * floor(coordinate / extent);
  return WS_MIN(WS_MAX(coordinate, 0.0), extent);
}

ws_point ws_face_point(const ws_face_points *points, int64_t index) {
  if (points->count == 1) return points->element.at;
  const int64_t panel = index / 2;
  const double within = 0.5 + (index % 2 ? 0.5 : -0.5) / sqrt(3.0);
  const ws_point at = ws_point_along(points->element.at, points->element.along,
                                     points->first + ((double)panel + within) * points->panel);
  return (ws_point){onto_grid(points->builder, 0, at.x), onto_grid(points->builder, 1, at.y)};
}
