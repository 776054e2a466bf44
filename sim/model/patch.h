// Evaluates the medium's maps and shapes on a patch of nodes; the medium is never held whole.
// A node's values do not depend on the patch, so patches may overlap and be done in any order.
#pragma once

#include "sim/model/builder.h"
#include "sim/model/cut_cell.h"
#include "sim/model/maps.h"

struct ws_medium_patch {
  ws_line line[2];
  int first[2];                                    // where ws_patch_place put it
  double property[WS_PROPERTIES][WS_PATCH_CELLS];  // only those that the model has
  uint8_t obstacle[WS_PATCH_CELLS];                // a ws_obstacle
  uint8_t covered[WS_PATCH_CELLS];                 // scratch space for ws_shape_cover
  double scratch[2][WS_PATCH_CELLS];

  int nearby_count;
  int16_t nearby[WS_MAX_SHAPES];  // the shapes that may reach into its cells, in order

  int16_t top_shape[WS_PATCH_CELLS];                // the last that covers a node, or WS_BACKGROUND
  int16_t shape_of[WS_PROPERTIES][WS_PATCH_CELLS];  // whose map a node's value is from

  // Only where shapes cover parts of cells; see subcell.h.
  uint8_t crossings[WS_PATCH_CELLS];  // not 0 where an outline may cross the cell
  int cut_count;
  int cut_number[WS_PATCH_CELLS];  // from 1, or 0 for a whole cell; unset while the count is 0
  ws_cut_cell cut[WS_PATCH_CELLS];
};

// A stretch of one axis, in metres. The extent may be negative or zero.
typedef struct {
  double origin, extent;
} ws_ray;

static inline int ws_patch_cells(const ws_medium_patch *patch) {
  return patch->line[0].count * patch->line[1].count;
}

// From a cell to its neighbour at one end of an axis.
static inline int ws_stride_of(const ws_medium_patch *patch, int axis, int end) {
  return (end ? 1 : -1) * (axis == 0 ? 1 : patch->line[0].count);
}

static inline double ws_density_at(const ws_builder *builder, const ws_medium_patch *patch,
                                   int cell) {
  return builder->model->has_property[WS_DENSITY] ? patch->property[WS_DENSITY][cell] : 1.0;
}

// The node of the user's grid whose medium a position on an axis of the whole grid has.
int ws_user_node(const ws_builder *builder, int axis, int position);

// Puts the patch on `area`, widened by `halo` nodes on every side. The area is in the coordinates
// of the whole grid with its PML. Past the edges the medium continues as ws_fold says.
void ws_patch_place(const ws_builder *builder, ws_medium_patch *patch, ws_rect area, int halo);

// The stretch of the user's grid that fills one half of the cell at a position on an axis of the
// whole grid. It is turned round by a mirror, and in an absorbing layer it is a point on the edge.
ws_ray ws_half_of(const ws_builder *builder, int axis, int position, int end);

// Moves `values`, which lie on the patch's nodes, to where they lie once `halo` nodes have been
// taken off every side. The second call then does so for the properties and obstacles.
void ws_crop_values(const ws_medium_patch *patch, int halo, void *values, size_t value_bytes);
void ws_patch_crop(const ws_builder *builder, ws_medium_patch *patch, int halo);

// Fills in properties and obstacles at the nodes. Unless `shape_is_used` is NULL, sets its flag for
// every shape that covers a node.
void ws_patch_sample(const ws_builder *builder, ws_medium_patch *patch, bool *shape_is_used);

// A patch of the physics' `patch_bytes`, or NULL if memory has run out. The second takes NULL too.
ws_medium_patch *ws_patch_allocate(const ws_builder *builder);
void ws_patch_free(const ws_builder *builder, ws_medium_patch *patch);

// Calls `visit`, from several threads, with each tile of `area` and a patch to work in.
typedef void ws_tile_visitor(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                             void *context);
wavesim_status ws_each_tile(const ws_builder *builder, ws_rect area, ws_tile_visitor *visit,
                            void *context, wavesim_error *error);

// The part of `area` that holds all of the medium's values: one node if the medium is uniform.
ws_rect ws_representative_area(const ws_builder *builder, ws_rect area);

// The tiles of `area` that start in the slab's own rows. Together the ranks then visit the same
// tiles as one rank would, so results that are rounded tile by tile keep their bits.
ws_rect ws_own_tiles(const ws_builder *builder, ws_rect area);
