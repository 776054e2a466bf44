#include "sim/solver/residual_map.h"

#include <stdlib.h>
#include <string.h>

static int64_t region_count(const ws_residual_map *map) {
  return (int64_t)map->shots * map->count[0] * map->count[1];
}

static int64_t index_of(const ws_residual_map *map, int shot, int x, int y) {
  return ((int64_t)shot * map->count[1] + y) * map->count[0] + x;
}

static int on_axis(const ws_residual_map *map, int axis, int i) {
  const int count = map->count[axis];
  if (i >= 0 && i < count) return i;
  return map->wraps[axis] ? (i % count + count) % count : i < 0 ? 0 : count - 1;
}

// Raises each entry of `loudest` to those that lie `distance` away along an axis.
static void spread(ws_residual_map *map, int axis, int distance) {
  const int dx = axis == 0 ? distance : 0, dy = distance - dx;
  const double *from = map->loudest;
  for (int shot = 0; shot < map->shots; shot++) {
    for (int y = 0; y < map->count[1]; y++) {
      const int64_t row = index_of(map, shot, 0, y);
      const double *before = from + index_of(map, shot, 0, on_axis(map, 1, y - dy));
      const double *after = from + index_of(map, shot, 0, on_axis(map, 1, y + dy));
      for (int x = 0; x < map->count[0]; x++) {
        const double left = before[on_axis(map, 0, x - dx)], right = after[on_axis(map, 0, x + dx)];
        const double larger = WS_MAX(left, right);
        map->scratch[row + x] = WS_MAX(larger, from[row + x]);
      }
    }
  }
  memcpy(map->loudest, map->scratch, (size_t)region_count(map) * sizeof(double));
}

// The extra region allows for the last one being narrow, and for a slab's being out of line.
static void find_loudest(ws_residual_map *map) {
  for (int64_t i = 0; i < region_count(map); i++) map->loudest[i] = map->regions[i].size;
  for (int axis = 0; axis < 2; axis++) {
    const int reach = (int)WS_MIN(ceil(map->reach / map->side) + 1, map->count[axis] - 1);
    for (int covered = 0; covered < reach;) {
      const int distance = WS_MIN(2 * covered + 1, reach - covered);
      spread(map, axis, distance);
      covered += distance;
    }
  }
}

static bool meets_pml(const ws_residual_map *map, int i, int size, const int pml[2]) {
  return i * map->side < pml[0] || (pml[1] > 0 && (i + 1) * map->side > size - pml[1]);
}

// Where two PMLs meet, a static field changes so slowly that successive steps round the same way.
// Little of what happens there comes out again.
static void discount_corners(const ws_problem *problem, ws_residual_map *map) {
  const ws_axis *axis = problem->axis;
  const ws_whole whole = ws_whole_of(problem);
  for (int y = 0; y < map->count[1]; y++) {
    if (!meets_pml(map, y, whole.size, whole.pml)) continue;
    for (int x = 0; x < map->count[0]; x++) {
      if (!meets_pml(map, x, axis[0].size, axis[0].pml)) continue;
      for (int shot = 0; shot < map->shots; shot++)
        map->regions[index_of(map, shot, x, y)].residual /= 3;
    }
  }
}

wavesim_status ws_residual_map_make(const ws_problem *problem, ws_comm *comm,
                                    const ws_residuals *own, double source_energy, double reach,
                                    ws_residual_map *map, wavesim_error *error) {
  const bool is_slab = ws_is_slab(problem);
  *map = (ws_residual_map){
      .side = own->side,
      .count = {own->across,
                is_slab ? (int)ws_divide_up(problem->whole.size, own->side) : own->down},
      .shots = ws_shots(problem),
      .wraps = {problem->axis[0].edge[0] == WS_EDGE_PERIODIC,
                problem->axis[1].edge[0] == WS_EDGE_PERIODIC || is_slab},
      .reach = reach};
  const size_t count = (size_t)region_count(map);
  map->regions = calloc(count, sizeof *map->regions);
  map->loudest = calloc(count, sizeof(double));
  map->scratch = calloc(count, sizeof(double));
  if (!map->regions || !map->loudest || !map->scratch) return WS_OUT_OF_MEMORY(error);
  memcpy(map->regions + index_of(map, 0, 0, problem->whole.first / map->side), own->regions,
         (size_t)map->shots * own->down * own->across * sizeof *own->regions);
  const ws_nodes *sources = &problem->sources.nodes;
  for (const ws_node *at = sources->at; at < sources->at + sources->count; at++) {
    const int y = ws_whole_row(problem, at->y);
    map->regions[index_of(map, at->shot, at->x / map->side, y / map->side)].size +=
        source_energy / (double)sources->count * sqrt(ws_stiffness_at(problem, *at));
  }
  WS_TRY(ws_comm_allreduce(comm, map->regions, count * sizeof *map->regions, ws_reduce_add, error));
  discount_corners(problem, map);
  find_loudest(map);
  return WAVESIM_OK;
}

void ws_residual_map_release(ws_residual_map *map) {
  free(map->regions);
  free(map->loudest);
  free(map->scratch);
}

double ws_residual_map_loudest(const ws_residual_map *map, ws_node node) {
  return map->loudest[index_of(map, node.shot, node.x / map->side, node.y / map->side)];
}

// Joins the regions in squares of four.
static void coarsen(ws_residual_map *map) {
  const ws_residual_map fine = *map;
  map->side *= 2;
  for (int axis = 0; axis < 2; axis++) map->count[axis] = (fine.count[axis] + 1) / 2;
  for (int shot = 0; shot < fine.shots; shot++) {
    for (int y = 0; y < fine.count[1]; y++) {
      for (int x = 0; x < fine.count[0]; x++) {
        const ws_residual part = fine.regions[index_of(&fine, shot, x, y)];
        ws_residual *whole = &map->regions[index_of(map, shot, x / 2, y / 2)];
        if (x % 2 == 0 && y % 2 == 0) *whole = (ws_residual){0};
        whole->residual += part.residual;
        whole->size += part.size;
      }
    }
  }
  find_loudest(map);
}

static double worst_region(const ws_residual_map *map, int64_t *index) {
  double worst = 0;
  *index = 0;
  for (int64_t i = 0; i < region_count(map); i++) {
    const double ratio = map->regions[i].residual / map->loudest[i];
    if (!ws_is_worse(ratio, worst)) continue;
    worst = ratio;
    *index = i;
  }
  return worst;
}

double ws_residual_map_worst(ws_residual_map *map, ws_node *peak) {
  int64_t index;
  double worst = worst_region(map, &index);
  const int64_t row = index / map->count[0];
  *peak =
      (ws_node){(int)(index % map->count[0]) * map->side + map->side / 2,
                (int)(row % map->count[1]) * map->side + map->side / 2, (int)(row / map->count[1])};
  while (map->count[0] > 1 || map->count[1] > 1) {
    coarsen(map);
    const double ratio = worst_region(map, &index);
    if (ws_is_worse(ratio, worst)) worst = ratio;
  }
  return worst;
}
