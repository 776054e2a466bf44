// How the CPU backend cuts a grid into tiles: it takes the cut that a rough cost model favours.
#pragma once

#include "kernels/cpu/cpu.h"

// Chooses the tiles and their sweep for vectors of `lanes` numbers. Lowers `*threads` to as many
// as the grid can keep busy.
void ws_cpu_choose_shape(const ws_problem *problem, const ws_engine_options *options, int lanes,
                         int *threads, ws_shape *shape, ws_sweep *sweep);
