// The medium is never held whole. Whoever needs it evaluates maps and shapes on a patch of nodes.
// A node's values do not depend on the patch, so tiles may overlap and run in any order.
#pragma once

#include "sim/model/builder.h"

enum {
  WS_TILE_SIDE = 128,
  WS_PATCH_RIM = 32,  // the widest around a tile
  WS_PATCH_SIDE = WS_TILE_SIDE + 2 * WS_PATCH_RIM,
  WS_PATCH_CELLS = WS_PATCH_SIDE * WS_PATCH_SIDE,
};

// Where nothing sets Q.
#define WS_LOSSLESS_Q 1e30

// Nodes of the user's grid along one axis, in any order.
typedef struct {
  int count;
  int node[WS_PATCH_SIDE];
} ws_line;

// The nodes of line[0] times those of line[1]. Arrays are dense, with x fastest.
typedef struct {
  ws_line line[2];
  double property[WS_PROPERTIES][WS_PATCH_CELLS];  // those that the config sets anywhere
  uint8_t obstacle[WS_PATCH_CELLS];                // a ws_obstacle

  // From ws_patch_stiffen. Density is in units of the largest.
  double modulus[WS_PATCH_CELLS];   // density * unrelaxed speed^2; zero in obstacles
  double strength[WS_PATCH_CELLS];  // of the relaxation, if the medium is lossy
  // From ws_patch_couple: as in ws_medium, wherever the pair's far node is in the patch.
  double coupling[2][WS_MAX_RADIUS][WS_PATCH_CELLS];

  uint8_t covered[WS_PATCH_CELLS];  // from ws_shape_cover
  double scratch[2][WS_PATCH_CELLS];
} ws_medium_patch;

static inline int ws_patch_cells(const ws_medium_patch *patch) {
  return patch->line[0].count * patch->line[1].count;
}

// In units of the largest.
static inline double ws_patch_density(const ws_builder *builder, const ws_medium_patch *patch,
                                      int cell) {
  return builder->model->has_property[WS_DENSITY]
             ? patch->property[WS_DENSITY][cell] / builder->density.high
             : 1.0;
}

// The amount of loss, as loss.h counts it, in a medium that sets Q or attenuation.
static inline double ws_patch_loss(const ws_builder *builder, const ws_medium_patch *patch,
                                   int cell) {
  if (builder->model->has_property[WS_Q]) {
    return patch->property[WS_Q][cell] < WS_LOSSLESS_Q ? 1.0 / patch->property[WS_Q][cell] : 0.0;
  }
  return patch->property[WS_ATTENUATION][cell] * patch->property[WS_SPEED][cell];
}

// Puts the patch on `area` and `rim` more nodes all round. Both count in the whole grid with its
// layers, and may pass its edges, beyond which the medium continues as the kernels expect.
void ws_patch_place(const ws_builder *builder, ws_medium_patch *patch, ws_rect area, int rim);

// Fills in properties and obstacles. Unless `shape_is_seen` is NULL, sets the flag of every shape
// that covers a node.
void ws_patch_sample(const ws_builder *builder, ws_medium_patch *patch, uint64_t *shape_is_seen);
void ws_patch_stiffen(const ws_builder *builder, ws_medium_patch *patch);
void ws_patch_couple(const ws_builder *builder, ws_medium_patch *patch);

// Calls `visit`, from several threads, with each tile of `area` and a patch to work in.
typedef void ws_tile_visitor(const ws_builder *builder, ws_medium_patch *patch, ws_rect tile,
                             void *context);
wavesim_status ws_each_tile(const ws_builder *builder, ws_rect area, ws_tile_visitor *visit,
                            void *context, wavesim_error *error);

// As much of `area` as shows all the medium's values: one node, if the medium is uniform.
ws_rect ws_telling_area(const ws_builder *builder, ws_rect area);

// The tiles of `area` that start in the slab's own rows. Ranks that look at these see the very
// tiles that one rank would, so even what is rounded tile by tile comes out the same.
ws_rect ws_own_tiles(const ws_builder *builder, ws_rect area);

// The names of the settings, by ws_property.
extern const char *const ws_property_names[WS_PROPERTIES];

// A map that is not absent, on the nodes of line[0] times those of line[1]. (Declared as an
// array, `line` draws a false warning from GCC 12 under the sanitizers.)
void ws_map_fill(const ws_builder *builder, const ws_spec_map *map, const ws_line *line,
                 double *values);
void ws_random_field(const ws_builder *builder, const ws_spec_map *map, const ws_line line[2],
                     double *values);

// Whether the shape covers any of the patch. If so, `covered` says where.
bool ws_shape_cover(const ws_builder *builder, const ws_spec_shape *shape, ws_medium_patch *patch);
