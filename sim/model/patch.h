// Evaluates the medium's maps and shapes on a patch of nodes; the medium is never held whole.
// A node's values do not depend on the patch, so patches may overlap and be done in any order.
#pragma once

#include "sim/model/builder.h"

struct ws_medium_patch {
  ws_line line[2];
  double property[WS_PROPERTIES][WS_PATCH_CELLS];  // only those that the model has
  uint8_t obstacle[WS_PATCH_CELLS];                // a ws_obstacle
  uint8_t covered[WS_PATCH_CELLS];                 // scratch space for ws_shape_cover
  double scratch[2][WS_PATCH_CELLS];
};

static inline int ws_patch_cells(const ws_medium_patch *patch) {
  return patch->line[0].count * patch->line[1].count;
}

// Puts the patch on `area`, widened by `halo` nodes on every side. The area is in the coordinates
// of the whole grid with its PML. Past the edges the medium continues as ws_fold says.
void ws_patch_place(const ws_builder *builder, ws_medium_patch *patch, ws_rect area, int halo);

// Fills in properties and obstacles. Unless `shape_is_used` is NULL, sets its flag for every shape
// that covers a node.
void ws_patch_sample(const ws_builder *builder, ws_medium_patch *patch, bool *shape_is_used);

// Calls `visit`, from several threads, with each tile of `area` and a patch to work in. The patch
// has the physics' `patch_bytes`.
typedef void ws_tile_visitor(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                             void *context);
wavesim_status ws_each_tile(const ws_builder *builder, ws_rect area, ws_tile_visitor *visit,
                            void *context, wavesim_error *error);

// The part of `area` that holds all of the medium's values: one node if the medium is uniform.
ws_rect ws_representative_area(const ws_builder *builder, ws_rect area);

// The tiles of `area` that start in the slab's own rows. Together the ranks then visit the same
// tiles as one rank would, so results that are rounded tile by tile keep their bits.
ws_rect ws_own_tiles(const ws_builder *builder, ws_rect area);
