// The blocks of nodes in which the medium is evaluated.
#pragma once

enum {
  WS_TILE_SIDE = 128,
  WS_CUT_REACH = 3,  // nodes from a cut cell to the last whose volume or faces it decides
  WS_MATERIAL_REACH = WS_CUT_REACH + 7,  // and to the last whose coefficients it can change
  WS_LIMIT_REACH = 32,                   // of the iterations that bound the time step
  WS_PATCH_HALO = WS_LIMIT_REACH + WS_MATERIAL_REACH,  // the widest around a tile
  WS_PATCH_SIDE = WS_TILE_SIDE + 2 * WS_PATCH_HALO,
  WS_PATCH_CELLS = WS_PATCH_SIDE * WS_PATCH_SIDE,
  WS_SINC_REACH = 4,  // nodes on each side of a source or receiver that can have a weight
};

// Nodes of the user's grid along one axis, in any order. A pair of these, for x and y, stands for
// their product, and arrays over it are dense with x fastest.
typedef struct {
  int count;
  int node[WS_PATCH_SIDE];
} ws_line;
