#include "sim/model/subcell.h"

#include "sim/model/cell_measure.h"
#include "sim/model/shapes.h"

// The way to a free outline counts as at least this, which bounds the couplings. Where a link
// passes the outline by, it counts as the second.
#define SHORTEST_WAY (1.0 / 256.0)
#define LONGEST_WAY 3.0

// ---- the cells that outlines cross ----

// The flags in a patch's `crossings`. The first is for the tops and bottoms of rectangles.
enum { LEVEL_EDGE = 1, OTHER_OUTLINE = 2 };

typedef struct {
  ws_medium_patch *patch;
  ws_interval half[2][WS_PATCH_SIDE][2];  // by axis, node and end; a little too wide
  bool any;
} marking;

static void mark_span(marking *marks, int j, ws_interval span, uint8_t flag) {
  const int width = marks->patch->line[0].count;
  for (int i = 0; i < width; i++) {
    if (!ws_overlap(marks->half[0][i][0], span) && !ws_overlap(marks->half[0][i][1], span))
      continue;
    marks->patch->crossings[j * width + i] |= flag;
    marks->any = true;
  }
}

static void mark_edge(ws_point from, ws_point to, void *context) {
  marking *marks = context;
  for (int h = 0; h < 2 * marks->patch->line[1].count; h++) {
    const ws_interval rows = marks->half[1][h / 2][h % 2];
    if (!ws_overlap(rows, ws_between(from.y, to.y))) continue;
    mark_span(marks, h / 2,
              from.y == to.y ? ws_between(from.x, to.x)
                             : ws_between(ws_crossing(from, to, 0, rows.low),
                                          ws_crossing(from, to, 0, rows.high)),
              OTHER_OUTLINE);
  }
}

// The outline lies within the shape's widest span in the rows, and outside its narrowest.
static void mark_rows(marking *marks, const ws_outline *outline, int j, ws_interval rows) {
  const ws_interval down = outline->bounds.along[1];
  if (!ws_overlap(rows, down)) return;
  ws_interval widest = outline->bounds.along[0], narrowest = widest;
  if (outline->kind == WS_SHAPE_CIRCLE) {
    const ws_point center = outline->shape->center;
    const double above = center.y - rows.low, below = rows.high - center.y;
    const double most = ws_half_chord(outline->shape->radius, WS_MAX(0.0, -WS_MIN(above, below)));
    const double least = ws_half_chord(outline->shape->radius, WS_MAX(above, below));
    widest = (ws_interval){center.x - most, center.x + most};
    narrowest = (ws_interval){center.x - least, center.x + least};
  }
  if (rows.low <= down.low || rows.high >= down.high) {
    mark_span(marks, j, widest, outline->kind == WS_SHAPE_CIRCLE ? OTHER_OUTLINE : LEVEL_EDGE);
  }
  if (isinf(widest.low) && isinf(widest.high)) return;  // a layer
  mark_span(marks, j, (ws_interval){widest.low, narrowest.low}, OTHER_OUTLINE);
  mark_span(marks, j, (ws_interval){narrowest.high, widest.high}, OTHER_OUTLINE);
}

// The halves of a cell at a periodic seam lie apart, and an outline may pass between them.
static bool mark_seams(const ws_builder *builder, ws_medium_patch *patch) {
  const int width = patch->line[0].count;
  bool any = false;
  for (int axis = 0; axis < 2; axis++) {
    for (int i = 0; i < patch->line[axis].count; i++) {
      if (builder->axis[axis].edge[0] != WS_EDGE_PERIODIC || patch->line[axis].node[i] != 0)
        continue;
      for (int j = 0; j < patch->line[1 - axis].count; j++) {
        patch->crossings[axis == 0 ? j * width + i : i * width + j] = OTHER_OUTLINE;
        any = true;
      }
    }
  }
  return any;
}

bool ws_find_outlines(const ws_builder *builder, ws_medium_patch *patch) {
  if (!ws_cuts_cells(builder)) return false;
  marking marks;
  marks.patch = patch;
  memset(patch->crossings, 0, (size_t)ws_patch_cells(patch));
  marks.any = mark_seams(builder, patch);
  for (int axis = 0; axis < 2; axis++) {
    const double spare = 4.0 * WS_SNAP * builder->spacing[axis];
    for (int h = 0; h < 2 * patch->line[axis].count; h++) {
      const int position = builder->axis[axis].pml[0] + patch->line[axis].node[h / 2];
      const ws_ray ray = ws_half_of(builder, axis, position, h % 2);
      const ws_interval half = ws_between(ray.origin, ray.origin + ray.extent);
      marks.half[axis][h / 2][h % 2] = (ws_interval){half.low - spare, half.high + spare};
    }
  }
  const ws_box window = ws_surroundings(builder, patch->line);
  for (int64_t s = 0; s < builder->spec->medium.shape_count; s++) {
    const ws_outline *outline = &builder->outlines->at[s];
    if (outline->kind == WS_SHAPE_MASK || !ws_boxes_overlap(&outline->bounds, &window)) continue;
    if (outline->kind == WS_SHAPE_POLYGON) {
      ws_each_edge(outline, &window, mark_edge, &marks);
      continue;
    }
    for (int h = 0; h < 2 * patch->line[1].count; h++) {
      mark_rows(&marks, outline, h / 2, marks.half[1][h / 2][h % 2]);
    }
  }
  return marks.any;
}

// ---- nodes and faces ----

// Of any cell, but without its fluid. A free obstacle in a whole cell begins at the node.
static ws_half_cell half_at(const ws_medium_patch *patch, int axis, int end, int cell) {
  const ws_cut_cell *cut = ws_cut_of(patch, cell);
  if (cut && cut->obstacle != WS_OBSTACLE_RIGID) return cut->half[axis][end];
  const bool is_free = patch->obstacle[cell] == WS_OBSTACLE_FREE;
  const unsigned open = patch->obstacle[cell] == WS_OBSTACLE_RIGID ? 0 : WS_WHOLE_SIDE;
  return (ws_half_cell){.free_from_node = is_free ? 0.0 : INFINITY,
                        .free_from_side = is_free ? 0.5 : INFINITY,
                        .aperture = 1.0,
                        .open = open,
                        .kept = open};
}

double ws_way_to_free(const ws_medium_patch *patch, int axis, int end, int cell, int links) {
  for (int link = 0; link < links; link++) {
    const double near = half_at(patch, axis, end, cell).free_from_node;
    if (isfinite(near)) return link + near;
    cell += ws_stride_of(patch, axis, end);
    const double far = half_at(patch, axis, 1 - end, cell).free_from_side;
    if (isfinite(far)) return link + 0.5 + far;
  }
  return INFINITY;
}

// Two nodes that both have pressure can only be coupled or insulated. So of two with a thin free
// wall between them, the nearer is held at zero.
static bool is_nearest_to_free_wall(const ws_medium_patch *patch, const ws_cut_cell *cut) {
  for (int h = 0; h < 4; h++) {
    const int axis = h / 2, end = h % 2, other = cut->cell + ws_stride_of(patch, axis, end);
    const double way = cut->half[axis][end].free_from_node;
    if (isinf(way) || !half_at(patch, axis, 1 - end, other).open) continue;
    if (way <= ws_way_to_free(patch, axis, 1 - end, other, 1)) return true;
  }
  return false;
}

unsigned ws_kept_beyond(const ws_medium_patch *patch, int axis, int end, int cell) {
  return half_at(patch, axis, 1 - end, cell + ws_stride_of(patch, axis, end)).kept;
}

// What a node leaves goes to the neighbours that stand for it: to each by how much of their side
// it touches, and how much of it lies that way.
static void find_gifts(const ws_medium_patch *patch, ws_cut_cell *cut) {
  double claim[2][2];
  for (int h = 0; h < 4; h++) {
    const int axis = h / 2, end = h % 2;
    const ws_half_cell *half = &cut->half[axis][end];
    const unsigned kept = ws_kept_beyond(patch, axis, end, cut->cell);
    claim[axis][end] = __builtin_popcount(half->left & kept) * half->left_area;
  }
  const double total = (claim[0][0] + claim[0][1]) + (claim[1][0] + claim[1][1]);
  for (int h = 0; h < 4 && total > 0.0; h++) {
    cut->half[h / 2][h % 2].gift = cut->left * (claim[h / 2][h % 2] / total);
  }
}

// The first of a line's nodes that is the same as the i-th and has the same neighbours. Margins and
// absorbing layers repeat many.
static int first_alike(const ws_line *line, int i) {
  int first = 1;
  while (memcmp(&line->node[first - 1], &line->node[i - 1], sizeof(int[3])) != 0) first++;
  return first;
}

// Whether nothing that may show in the patch changes along x but at the outlines of shapes.
static bool maps_are_level(const ws_builder *builder, const ws_medium_patch *patch) {
  for (int n = -1; n < patch->nearby_count; n++) {
    const int shape = n < 0 ? WS_BACKGROUND : patch->nearby[n];
    if (n >= 0 && builder->outlines->at[shape].kind == WS_SHAPE_MASK) return false;
    for (int p = 0; p < WS_PROPERTIES; p++) {
      const ws_spec_map map = ws_map_of(builder, shape, p);
      if (map.kind == WS_MAP_ABSENT || map.kind == WS_MAP_CONSTANT) continue;
      if (map.kind != WS_MAP_GRADIENT || map.gradient.x != 0.0) return false;
    }
  }
  return true;
}

// With level maps, whether a cell must measure as the one before it in its row, as in a medium of
// layers: only level edges cross the two and the cells around them.
static bool repeats_cell_before(const ws_medium_patch *patch, int cell) {
  for (int n = 0; n < 12; n++) {
    if (patch->crossings[cell + (n / 4 - 1) * patch->line[0].count + n % 4 - 2] & OTHER_OUTLINE)
      return false;
  }
  return true;
}

// Copies the measurements of the cell `alike`, unless that is the cell itself.
static void add_cell(const ws_builder *builder, ws_medium_patch *patch, int cell, int alike,
                     bool *shape_is_used) {
  ws_cut_cell *cut = &patch->cut[patch->cut_count];
  if (alike == cell) {
    if (!ws_measure_cell(builder, patch, cell, shape_is_used, cut)) return;
  } else {
    if (!patch->cut_number[alike]) return;
    *cut = *ws_cut_of(patch, alike);
    cut->cell = cell;
  }
  patch->cut_number[cell] = ++patch->cut_count;
}

static void measure_cells(const ws_builder *builder, ws_medium_patch *patch, bool *shape_is_used) {
  const int width = patch->line[0].count;
  const bool rows_may_repeat = maps_are_level(builder, patch);
  memset(patch->cut_number, 0, (size_t)ws_patch_cells(patch) * sizeof *patch->cut_number);
  int column_alike[WS_PATCH_SIDE];
  for (int i = 1; i < width - 1; i++) column_alike[i] = first_alike(&patch->line[0], i);
  for (int j = 1; j < patch->line[1].count - 1; j++) {
    const int row_alike = first_alike(&patch->line[1], j);
    for (int i = 1; i < width - 1; i++) {
      const int cell = j * width + i;
      if (!patch->crossings[cell]) continue;
      const bool repeats = rows_may_repeat && i > 1 && repeats_cell_before(patch, cell);
      add_cell(builder, patch, cell, repeats ? cell - 1 : row_alike * width + column_alike[i],
               shape_is_used);
    }
  }
}

void ws_average_cut_cells(const ws_builder *builder, ws_medium_patch *patch, bool *shape_is_used) {
  measure_cells(builder, patch, shape_is_used);
  const int count = patch->cut_count;
  for (int c = 0; c < count; c++) {
    const ws_cut_cell *cut = &patch->cut[c];
    patch->obstacle[cut->cell] = (uint8_t)cut->obstacle;
    for (int p = 0; p < WS_PROPERTIES && !cut->obstacle; p++) {
      if (builder->model->has_property[p]) patch->property[p][cut->cell] = cut->property[p];
    }
  }
  for (int c = 0; c < count; c++) {
    ws_cut_cell *cut = &patch->cut[c];
    if (cut->left > 0.0) find_gifts(patch, cut);
    if (!cut->obstacle && is_nearest_to_free_wall(patch, cut)) {
      patch->obstacle[cut->cell] = WS_OBSTACLE_FREE;
    }
  }
}

bool ws_sample_cells(const ws_builder *builder, ws_medium_patch *patch, ws_rect area, int halo,
                     bool needs_halo) {
  ws_patch_place(builder, patch, area, needs_halo || ws_cuts_cells(builder) ? halo : 0);
  const bool is_crossed = ws_find_outlines(builder, patch);
  if (!is_crossed && !needs_halo) ws_patch_place(builder, patch, area, 0);
  ws_patch_sample(builder, patch, NULL);
  if (is_crossed) ws_average_cut_cells(builder, patch, NULL);
  return is_crossed || needs_halo;
}

// The area that a node is given by its two neighbours along an axis.
static double gift_to(const ws_medium_patch *patch, int axis, int cell) {
  double sum = 0.0;
  for (int end = 0; end < 2; end++) {
    const ws_cut_cell *giver = ws_cut_of(patch, cell + ws_stride_of(patch, axis, end));
    if (giver) sum += giver->half[axis][1 - end].gift;
  }
  return sum;
}

double ws_volume_of(const ws_medium_patch *patch, int cell) {
  const ws_cut_cell *cut = ws_cut_of(patch, cell);
  return (cut ? cut->volume : 1.0) + (gift_to(patch, 0, cell) + gift_to(patch, 1, cell));
}

static ws_half_cell half_with_fluid(const ws_builder *builder, const ws_medium_patch *patch,
                                    int axis, int end, int cell) {
  ws_half_cell half = half_at(patch, axis, end, cell);
  if (ws_cut_of(patch, cell) || patch->obstacle[cell]) return half;
  half.heaviest = ws_density_at(builder, patch, cell);
  const double mass = 0.5 * half.heaviest;
  half.fluid = (ws_half_fluid){0.5, mass, mass, 0.5, mass, 0.5 / half.heaviest, mass, mass};
  return half;
}

// Buoyancies add across the link, and the densities that this gives add along it. The lines across
// are few, so they only supply the ratio to the mean density. But light fluid beside the link is no
// way round a much heavier one on it, and then only the link counts.
static double density_between(const ws_half_cell *near, const ws_half_cell *far) {
  const ws_half_fluid a = near->fluid, b = far->fluid;
  const double length = a.length + b.length, area = a.area + b.area;
  const double on_link = length > 0.0 ? (a.true_mass + b.true_mass) / length : INFINITY;
  if (area == 0.0 || a.crosswise_mass + b.crosswise_mass == 0.0) return on_link;
  double mean = (a.area_mass + b.area_mass) / area *
                ((a.series_mass + b.series_mass) / (a.crosswise_mass + b.crosswise_mass));
  if (length == 0.0) return mean;
  mean *= (a.true_mass + b.true_mass) / (a.mass + b.mass);
  const double buoyancy = (a.area_buoyancy + b.area_buoyancy) / area;
  const double barred = ws_contrast_share(WS_MAX(near->heaviest, far->heaviest) * buoyancy);
  return 1.0 / (barred / on_link + (1.0 - barred) / mean);
}

// A face takes over what the two faces in line with it leave, if it reaches the corner between
// them.
static double widening(const ws_medium_patch *patch, int axis, int cell, unsigned kept) {
  double sum = 0.0;
  for (int corner = 0; corner < 2; corner++) {
    if (!(kept & ws_corner_bit(corner))) continue;
    const int beside = cell + ws_stride_of(patch, 1 - axis, corner);
    const ws_cut_cell *near = ws_cut_of(patch, beside);
    const ws_cut_cell *far = ws_cut_of(patch, beside + ws_stride_of(patch, axis, 1));
    sum += WS_MAX(near ? near->half[axis][1].left_from_corner[1 - corner] : 0.0,
                  far ? far->half[axis][0].left_from_corner[1 - corner] : 0.0);
  }
  return sum;
}

ws_face ws_face_after(const ws_builder *builder, const ws_medium_patch *patch, int axis, int cell) {
  const int next = cell + ws_stride_of(patch, axis, 1);
  const ws_half_cell near = half_with_fluid(builder, patch, axis, 1, cell);
  const ws_half_cell far = half_with_fluid(builder, patch, axis, 0, next);
  if (!(near.open & far.open)) return (ws_face){.density = INFINITY};
  ws_face face = {WS_MIN(near.aperture, far.aperture), density_between(&near, &far),
                  near.fluid.length + far.fluid.length == 1.0};
  if (face.aperture == 0.0) return (ws_face){.density = INFINITY};
  face.aperture += widening(patch, axis, cell, near.kept & far.kept);
  // A wide face on a sliver would need much added volume to keep the time step.
  const double volume = WS_MIN(ws_volume_of(patch, cell), ws_volume_of(patch, next));
  face.aperture = WS_MIN(face.aperture, 2.0 * sqrt(volume));
  if (!patch->obstacle[cell] != !patch->obstacle[next]) {
    const int end = patch->obstacle[next] != 0;
    const double way = ws_way_to_free(patch, axis, end, end ? cell : next, 2);
    face.density *= WS_MIN(WS_MAX(way, SHORTEST_WAY), LONGEST_WAY);
  }
  return face;
}
