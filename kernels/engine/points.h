// Sorts the nodes of walls, sources and receivers into the tiles that load them.
#pragma once

#include "kernels/engine/constants.h"

// Builds the list of one kind on the host, as tables of `constants`. False if memory runs out.
bool ws_list_points(const ws_problem *problem, const ws_tiling *tiling, ws_point_kind kind,
                    ws_point_list *list, ws_constants *constants);
