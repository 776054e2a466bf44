// Every sum here pairs opposite quadrants first, so that a mirror image has the same bits.
#include "sim/model/cell_measure.h"

#include "sim/model/parts.h"

_Static_assert(WS_WHOLE_SIDE == (1 << WS_LATTICE) - 1, "a side has a point for each line");

// A node stands for no smaller share of its cell. It is a little more than a strip of one sample.
#define LEAST_VOLUME 0.003

// Integrals over fluid, in shares of a quadrant.
enum { AREA, MASS, BUOYANCY, COMPLIANCE, INVERSE_Q, ATTENUATION, LEFT, INTEGRALS };

typedef struct {
  double length, mass, buoyancy;
} line_sums;

typedef struct {
  double integral[INTEGRALS];
  struct {
    line_sums line[WS_LINES];
    double true_mass, heaviest;  // on the first line
    unsigned left;               // the lines that end in a medium which is left to neighbours
    double left_on_side;         // that medium's share of the side there
  } along[2];
  ws_samples free;
} quadrant_sums;

typedef struct {
  const ws_builder *builder;
  bool *shape_is_used;
  double at_node[WS_PROPERTIES];
  double lightest;        // the least density at the nodes around; INFINITY if the node has none
  const ws_parts *parts;  // NULL to count every part
  int quadrant;           // the current one, as 2 * end of x + end of y

  int first_shape;
  bool is_mixed, has_thin_piece, has_obstacle[WS_OBSTACLE_KINDS];
  ws_interval range[WS_PROPERTIES];
  quadrant_sums sums[4];
  ws_samples rigid[4];
} measurement;

typedef struct {
  int cell;
  ws_ray half[2][2];  // by axis and end
} cell_place;

// The losses add as the imaginary parts of the compliances do.
static void integrate(measurement *cell, const double *property, double area) {
  const bool *has = cell->builder->model->has_property;
  double *integral = cell->sums[cell->quadrant].integral;
  const double speed = property[WS_SPEED], buoyancy = area / ws_density_in(cell->builder, property);
  const double compliance = buoyancy / (speed * speed);
  integral[AREA] += area;
  integral[BUOYANCY] += buoyancy;
  integral[COMPLIANCE] += compliance;
  if (has[WS_Q] && property[WS_Q] < ws_properties[WS_Q].infinity) {
    integral[INVERSE_Q] += compliance / property[WS_Q];
  }
  if (has[WS_ATTENUATION]) integral[ATTENUATION] += compliance * property[WS_ATTENUATION] * speed;
  for (int p = 0; p < WS_PROPERTIES && area > 0.0; p++) {
    if (has[p]) ws_widen(&cell->range[p], (ws_interval){property[p], property[p]});
  }
}

static double modulus_of(const ws_builder *builder, const double *property) {
  return ws_density_in(builder, property) * property[WS_SPEED] * property[WS_SPEED];
}

// Neighbours are left as much of a light medium as keeps the totals of compliance and buoyancy.
static void leave_to_neighbours(measurement *cell, const double *property,
                                const ws_samples *samples, double share) {
  const ws_builder *builder = cell->builder;
  quadrant_sums *sums = &cell->sums[cell->quadrant];
  const double softer = 1.0 - modulus_of(builder, property) / modulus_of(builder, cell->at_node);
  const double lighter =
      1.0 - ws_density_in(builder, property) / ws_density_in(builder, cell->at_node);
  sums->integral[LEFT] += share * WS_MAX(softer, 0.0) * ws_area_share(samples);
  for (int axis = 0; axis < 2; axis++) {
    sums->along[axis].left_on_side +=
        share * lighter * ws_line_share(samples->word[1 - axis][WS_LINES - 1]);
    for (int line = 0; line < WS_LINES; line++) {
      if (ws_line_has(samples->word[axis][line], WS_LINE_BITS - 1))
        sums->along[axis].left |= 1U << line;
    }
  }
}

static void add_fluid(measurement *cell, const double *property, const ws_samples *samples) {
  quadrant_sums *sums = &cell->sums[cell->quadrant];
  const double true_density = ws_density_in(cell->builder, property), area = ws_area_share(samples);
  const double node_density = ws_density_in(cell->builder, cell->at_node);
  const double replaced = ws_contrast_share(node_density / WS_MAX(true_density, cell->lightest));
  integrate(cell, property, (1.0 - replaced) * area);
  if (replaced > 0.0) {
    integrate(cell, cell->at_node, replaced * area);
    leave_to_neighbours(cell, property, samples, replaced);
  }
  const double buoyancy = (1.0 - replaced) / true_density + replaced / node_density;
  const double density = 1.0 / buoyancy;
  sums->integral[MASS] += area * density;
  for (int axis = 0; axis < 2; axis++) {
    for (int l = 0; l < WS_LINES; l++) {
      const double length = ws_line_share(samples->word[axis][l]);
      line_sums *line = &sums->along[axis].line[l];
      *line = (line_sums){line->length + length, line->mass + length * density,
                          line->buoyancy + length * buoyancy};
      if (l > 0 || length == 0.0) continue;
      sums->along[axis].true_mass += length * true_density;
      sums->along[axis].heaviest = WS_MAX(sums->along[axis].heaviest, true_density);
    }
  }
}

static void add_piece(const ws_piece *piece, void *context) {
  measurement *cell = context;
  const int q = cell->quadrant;
  if (cell->shape_is_used && piece->shape != WS_BACKGROUND) {
#pragma omp atomic write
    cell->shape_is_used[piece->shape] = true;
  }
  ws_samples samples;
  memset(&samples, 0xff, sizeof samples);
  if (cell->first_shape == INT32_MAX) cell->first_shape = piece->shape;
  cell->is_mixed |= piece->shape != cell->first_shape || piece->is_thin ||
                    ws_samples_remove(&samples, &piece->samples);
  samples = piece->samples;
  if (piece->obstacle == WS_OBSTACLE_RIGID) {
    ws_samples_add(&cell->rigid[q], &samples);
  } else if (cell->parts && !ws_samples_keep(&samples, &cell->parts->own[q / 2][q % 2])) {
    cell->has_obstacle[WS_OBSTACLE_RIGID] = true;
    return;
  }
  cell->has_obstacle[piece->obstacle] = true;
  cell->has_thin_piece |= piece->is_thin;
  if (piece->obstacle == WS_OBSTACLE_FREE) ws_samples_add(&cell->sums[q].free, &samples);
  if (!piece->obstacle) add_fluid(cell, piece->property, &samples);
}

static void begin(const ws_builder *builder, const ws_medium_patch *patch, int index,
                  measurement *cell) {
  *cell = (measurement){.builder = builder, .lightest = INFINITY, .first_shape = INT32_MAX};
  for (int p = 0; p < WS_PROPERTIES; p++) {
    cell->range[p] = (ws_interval){INFINITY, 0.0};
    const bool is_known = builder->model->has_property[p] && !patch->obstacle[index];
    cell->at_node[p] = is_known ? patch->property[p][index] : 1.0;
  }
  if (patch->obstacle[index] || !builder->model->has_property[WS_DENSITY]) return;
  for (int n = 0; n < 9; n++) {
    const int near = index + (n / 3 - 1) * patch->line[0].count + n % 3 - 1;
    if (patch->obstacle[near]) continue;
    cell->lightest = WS_MIN(cell->lightest, patch->property[WS_DENSITY][near]);
  }
}

static void add_quadrants(const ws_medium_patch *patch, const cell_place *place,
                          measurement *cell) {
  for (int q = 0; q < 4; q++) {
    const ws_quadrant quadrant = {{place->half[0][q / 2], place->half[1][q % 2]}, place->cell};
    cell->quadrant = q;
    ws_each_piece(cell->builder, patch, &quadrant, add_piece, cell);
  }
}

static double mean_of(const double quadrant[4]) {
  return 0.25 * ((quadrant[0] + quadrant[3]) + (quadrant[1] + quadrant[2]));
}

static double integral_of(const measurement *cell, int kind) {
  const quadrant_sums *sums = cell->sums;
  return mean_of((double[]){sums[0].integral[kind], sums[1].integral[kind], sums[2].integral[kind],
                            sums[3].integral[kind]});
}

// Rounding must not take a mean outside the values that it is made of.
static void average_properties(const measurement *cell, double *property) {
  const double buoyancy = integral_of(cell, BUOYANCY), compliance = integral_of(cell, COMPLIANCE);
  const double inverse_q = integral_of(cell, INVERSE_Q);
  property[WS_SPEED] = sqrt(buoyancy / compliance);
  property[WS_DENSITY] = integral_of(cell, AREA) / buoyancy;
  property[WS_Q] = inverse_q > 0.0 ? compliance / inverse_q : INFINITY;
  for (int p = 0; p < WS_PROPERTIES; p++) {
    if (p == WS_ATTENUATION || !cell->builder->model->has_property[p]) continue;
    property[p] = WS_MIN(WS_MAX(property[p], cell->range[p].low), cell->range[p].high);
  }
  property[WS_ATTENUATION] = integral_of(cell, ATTENUATION) / compliance / property[WS_SPEED];
}

static int quadrant_of(int axis, int end, int other_end) {
  return axis == 0 ? 2 * end + other_end : 2 * other_end + end;
}

// How much of a side is left to neighbours, from one of its corners on.
static double left_from_corner(const measurement *cell, const ws_parts *parts, int axis, int end,
                               int corner) {
  const int near = quadrant_of(axis, end, corner), far = quadrant_of(axis, end, 1 - corner);
  if (parts->side[axis][end].other & ws_corner_bit(corner)) {
    const double first = ws_share_after(cell->rigid[near].word[1 - axis][WS_LINES - 1]);
    const double second = ws_share_before(cell->rigid[far].word[1 - axis][WS_LINES - 1]);
    return 0.5 * (isfinite(first) ? first : 1.0 + WS_MIN(second, 1.0));
  }
  if (!(cell->sums[near].along[axis].left >> (WS_LINES - 1))) return 0.0;
  return 0.5 *
         (cell->sums[near].along[axis].left_on_side + cell->sums[far].along[axis].left_on_side);
}

static ws_half_fluid fluid_in(const quadrant_sums *a, const quadrant_sums *b, int axis) {
  ws_half_fluid fluid = {
      .length = 0.25 * (a->along[axis].line[0].length + b->along[axis].line[0].length),
      .mass = 0.25 * (a->along[axis].line[0].mass + b->along[axis].line[0].mass),
      .true_mass = 0.25 * (a->along[axis].true_mass + b->along[axis].true_mass),
      .area = 0.25 * (a->integral[AREA] + b->integral[AREA]),
      .area_mass = 0.25 * (a->integral[MASS] + b->integral[MASS]),
      .area_buoyancy = 0.25 * (a->integral[BUOYANCY] + b->integral[BUOYANCY]),
  };
  for (int l = 0; l < WS_LINES; l++) {
    const line_sums one = a->along[1 - axis].line[l], other = b->along[1 - axis].line[l];
    const double length = one.length + other.length, weight = 0.25 * ws_line_weight(l);
    if (length == 0.0) continue;
    fluid.crosswise_mass += weight * (one.mass + other.mass);
    fluid.series_mass += weight * length * length / (one.buoyancy + other.buoyancy);
  }
  return fluid;
}

// `left` is the share of each quadrant that is left to neighbours. A small obstacle resists the
// flow past it as the square of its width.
static ws_half_cell half_of(const measurement *cell, const ws_parts *parts, const double left[4],
                            int axis, int end) {
  const double shadow = parts->side[axis][end].shadow;
  ws_half_cell half = {.fluid = fluid_in(&cell->sums[quadrant_of(axis, end, 0)],
                                         &cell->sums[quadrant_of(axis, end, 1)], axis),
                       .free_from_node = INFINITY,
                       .free_from_side = INFINITY,
                       .open = parts->side[axis][end].own};
  unsigned light = 0;
  for (int other = 0; other < 2; other++) {
    const int q = quadrant_of(axis, end, other);
    const quadrant_sums *sums = &cell->sums[q];
    const uint64_t *free = sums->free.word[axis][0];
    half.left_from_corner[other] = left_from_corner(cell, parts, axis, end, other);
    half.heaviest = WS_MAX(half.heaviest, sums->along[axis].heaviest);
    half.left_area += 0.25 * left[q];
    half.free_from_node = WS_MIN(half.free_from_node, 0.5 * ws_share_before(free));
    half.free_from_side = WS_MIN(half.free_from_side, 0.5 * ws_share_after(free));
    half.aperture += 0.5 * ws_line_share(parts->own[q / 2][q % 2].word[1 - axis][WS_LINES - 1]);
    for (int line = 0; line < WS_LINES; line++) {
      light |= (sums->along[axis].left >> line & 1) << (other ? WS_WORDS + line : WS_WORDS - line);
    }
  }
  half.aperture *= 1.0 - shadow * (shadow + parts->side[axis][1 - end].shadow);
  half.kept = half.open & ~light;
  half.left = parts->side[axis][end].other | light;
  return half;
}

// Where the two kinds of obstacle meet, holding the node keeps the joint tight.
static ws_obstacle obstacle_of(const measurement *cell, const ws_cut_cell *cut) {
  if (cut->volume < LEAST_VOLUME) return WS_OBSTACLE_RIGID;
  const bool has_fluid = integral_of(cell, AREA) > 0.0;
  if (!cell->has_obstacle[WS_OBSTACLE_FREE])
    return has_fluid ? WS_OBSTACLE_NONE : WS_OBSTACLE_RIGID;
  bool is_held = cell->has_obstacle[WS_OBSTACLE_RIGID] || !has_fluid;
  for (int h = 0; h < 4; h++) is_held |= cut->half[h / 2][h % 2].free_from_node == 0.0;
  return is_held ? WS_OBSTACLE_FREE : WS_OBSTACLE_NONE;
}

static void summarize(const measurement *cell, const ws_parts *parts, ws_cut_cell *cut) {
  double own[4], left[4];
  for (int q = 0; q < 4; q++) {
    own[q] = cell->has_obstacle[WS_OBSTACLE_RIGID] ? ws_area_share(&parts->own[q / 2][q % 2]) : 1.0;
    left[q] = cell->sums[q].integral[LEFT];
    if (parts->is_divided) left[q] += WS_MAX(1.0 - ws_area_share(&cell->rigid[q]) - own[q], 0.0);
  }
  for (int h = 0; h < 4; h++) cut->half[h / 2][h % 2] = half_of(cell, parts, left, h / 2, h % 2);
  cut->has_thin_piece = cell->has_thin_piece;
  cut->volume = mean_of(own);
  cut->left = mean_of(left);
  cut->obstacle = obstacle_of(cell, cut);
  if (!cut->obstacle) average_properties(cell, cut->property);
}

static void make_whole(ws_parts *parts) {
  *parts = (ws_parts){0};
  memset(parts->own, 0xff, sizeof parts->own);
  for (int h = 0; h < 4; h++) parts->side[h / 2][h % 2].own = WS_WHOLE_SIDE;
}

// Returns false, and measures nothing, if the cell has one medium and `always` is not set.
static bool measure(const ws_builder *builder, const ws_medium_patch *patch,
                    const cell_place *place, bool always, bool *shape_is_used, ws_cut_cell *cut) {
  measurement found;
  begin(builder, patch, place->cell, &found);
  found.shape_is_used = shape_is_used;
  add_quadrants(patch, place, &found);
  if (!found.is_mixed && !always) return false;
  *cut = (ws_cut_cell){.cell = place->cell};
  memcpy(cut->has_obstacle, found.has_obstacle, sizeof cut->has_obstacle);
  ws_parts parts;
  if (found.has_obstacle[WS_OBSTACLE_RIGID]) {
    ws_find_parts(found.rigid, &parts);
  } else {
    make_whole(&parts);
  }
  if (parts.is_divided) {
    begin(builder, patch, place->cell, &found);
    found.parts = &parts;
    add_quadrants(patch, place, &found);
  }
  summarize(&found, &parts, cut);
  // A node at an absorbing side is held by any free obstacle on its inner link, so that the layer
  // can tell from this cell alone.
  for (int h = 0; h < 4 && !cut->obstacle; h++) {
    const bool faces_layer = place->half[h / 2][1 - h % 2].extent == 0.0;
    if (faces_layer && isfinite(cut->half[h / 2][h % 2].free_from_node))
      cut->obstacle = WS_OBSTACLE_FREE;
  }
  return true;
}

// An absorbing layer takes its nodes to be like the one at the edge. So where that has no pressure,
// neither have they.
bool ws_measure_cell(const ws_builder *builder, const ws_medium_patch *patch, int cell,
                     bool *shape_is_used, ws_cut_cell *cut) {
  const int index[2] = {cell % patch->line[0].count, cell / patch->line[0].count};
  cell_place here = {.cell = cell}, in_grid = here;
  bool is_in_layer = false;
  for (int axis = 0; axis < 2; axis++) {
    const int node = builder->axis[axis].pml[0] + patch->line[axis].node[index[axis]];
    for (int end = 0; end < 2; end++) {
      here.half[axis][end] = ws_half_of(builder, axis, patch->first[axis] + index[axis], end);
      in_grid.half[axis][end] = ws_half_of(builder, axis, node, end);
    }
    is_in_layer |= here.half[axis][0].extent == 0.0 && here.half[axis][1].extent == 0.0;
  }
  const bool edge_is_cut = is_in_layer && measure(builder, patch, &in_grid, false, NULL, cut);
  const ws_obstacle at_edge = edge_is_cut ? cut->obstacle : WS_OBSTACLE_NONE;
  if (!measure(builder, patch, &here, at_edge != WS_OBSTACLE_NONE, shape_is_used, cut))
    return false;
  if (!cut->obstacle) cut->obstacle = at_edge;
  return true;
}
