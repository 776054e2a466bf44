#include "sim/model/initial_mirrors.h"

#include "sim/model/smoothing.h"
#include "sim/model/subcell.h"

typedef struct ws_node_walls {
  bool is_closed;         // it has no pressure
  ws_wall towards[2][2];  // what lies before the next node, by axis and end
} node_walls;

ws_wall ws_wall_beside(const ws_builder *builder, const ws_medium_patch *patch, int axis, int end,
                       int cell) {
  const int next = cell + ws_stride_of(patch, axis, end);
  const ws_cut_cell *cut = ws_cut_of(patch, cell);
  if (!cut && !ws_cut_of(patch, next) && !patch->obstacle[next]) return (ws_wall){0};
  const double to_free = ws_way_to_free(patch, axis, end, cell, 1);
  if (isfinite(to_free) || patch->obstacle[next] == WS_OBSTACLE_FREE) {
    return (ws_wall){WS_OBSTACLE_FREE, (int8_t)rint(WS_WALL_STEPS * WS_MIN(to_free, 1.0))};
  }
  if (!patch->obstacle[next] &&
      ws_face_after(builder, patch, axis, WS_MIN(cell, next)).aperture > 0.0) {
    return (ws_wall){0};
  }
  if (!cut) return (ws_wall){WS_OBSTACLE_RIGID, WS_WALL_STEPS / 2};
  const double ahead = cut->half[axis][end].fluid.length,
               behind = cut->half[axis][1 - end].fluid.length;
  return (ws_wall){WS_OBSTACLE_RIGID,
                   (int8_t)rint(WS_WALL_STEPS * (ahead > 0.0 ? ahead : behind - 0.5))};
}

static node_walls *node_at(const ws_mirror_map *map, int x, int y) {
  return &map->nodes[(int64_t)(y - map->area.y) * map->area.width + (x - map->area.x)];
}

static void map_tile(const ws_builder *builder, const ws_medium_patch *patch, ws_rect tile,
                     const ws_mirror_map *map) {
  for (int j = 0; j < tile.height; j++) {
    for (int i = 0; i < tile.width; i++) {
      const int cell = (WS_WALL_HALO + j) * patch->line[0].count + WS_WALL_HALO + i;
      node_walls *node = node_at(map, tile.x + i, tile.y + j);
      node->is_closed = patch->obstacle[cell] != WS_OBSTACLE_NONE;
      for (int h = 0; h < 4 && !node->is_closed; h++) {
        node->towards[h / 2][h % 2] = ws_wall_beside(builder, patch, h / 2, h % 2, cell);
      }
    }
  }
}

static bool has_obstacles(const ws_medium_patch *patch) {
  for (int c = 0; c < patch->cut_count; c++) {
    const bool *has = patch->cut[c].has_obstacle;
    if (has[WS_OBSTACLE_RIGID] || has[WS_OBSTACLE_FREE]) return true;
  }
  const size_t cells = (size_t)ws_patch_cells(patch);
  return memchr(patch->obstacle, WS_OBSTACLE_RIGID, cells) ||
         memchr(patch->obstacle, WS_OBSTACLE_FREE, cells);
}

bool ws_map_mirrors(const ws_builder *builder, ws_lattice nodes, ws_medium_patch *patch,
                    ws_mirror_map *map) {
  enum { SIDE = WS_PATCH_SIDE - 2 * WS_WALL_HALO };
  const int across = ws_smoothing_reach(builder->spec, 0) + 1,
            down = ws_smoothing_reach(builder->spec, 1) + 1;
  const ws_rect area = {-across, -down, (nodes.width - 1) * nodes.stride + 1 + 2 * across,
                        (nodes.height - 1) * nodes.stride + 1 + 2 * down};
  const ws_node zero = {.x = nodes.x + builder->axis[0].pml[0],
                        .y = nodes.y + builder->axis[1].pml[0]};
  *map = (ws_mirror_map){area, NULL};
  for (int y = 0; y < area.height; y += SIDE) {
    for (int x = 0; x < area.width; x += SIDE) {
      const ws_rect tile = {area.x + x, area.y + y, WS_MIN(SIDE, area.width - x),
                            WS_MIN(SIDE, area.height - y)};
      const ws_rect in_grid = {zero.x + tile.x, zero.y + tile.y, tile.width, tile.height};
      ws_sample_cells(builder, patch, in_grid, WS_WALL_HALO, true);
      if (!has_obstacles(patch)) continue;
      if (!map->nodes) map->nodes = calloc((size_t)area.width * area.height, sizeof *map->nodes);
      if (!map->nodes) return false;
      map_tile(builder, patch, tile, map);
    }
  }
  return true;
}

// Of a wall beside `node`, on the `side` -1 or 1.
static ws_mirror mirror_of(ws_wall found, int node, int side) {
  const double way = (double)found.way / WS_WALL_STEPS, halves = floor(2.0 * way);
  if (found.obstacle == WS_OBSTACLE_FREE) return (ws_mirror){node + side * way, -1.0, 0.0};
  if (found.obstacle == WS_OBSTACLE_NONE) return (ws_mirror){side * INFINITY, 1.0, 0.0};
  return (ws_mirror){node + side * 0.5 * halves, 1.0, 2.0 * way - halves};
}

static double way_in_cell(ws_wall found) {
  return found.obstacle ? WS_MIN((double)found.way / WS_WALL_STEPS, 0.5) : 0.5;
}

ws_stretch ws_stretch_at(const ws_mirror_map *map, int axis, int x, int y, int reach) {
  const int node = axis == 0 ? x : y;
  const node_walls *own = node_at(map, x, y);
  ws_stretch stretch = {node, node, node - 1, .inside = {-0.5, 0.5}};
  if (own->is_closed) return stretch;
  const int start = axis == 0 ? map->area.x : map->area.y;
  const int size = axis == 0 ? map->area.width : map->area.height;
  const int limit[2] = {WS_MAX(node - reach - 1, start),
                        WS_MIN(node + reach + 1, start + size - 1)};
  const ptrdiff_t pitch = axis == 0 ? 1 : map->area.width;
  for (int end = 0; end < 2; end++) {
    const int side = end ? 1 : -1;
    int at = node;
    while (at != limit[end] && !own[(at - node) * pitch].towards[axis][end].obstacle) at += side;
    *(end ? &stretch.last : &stretch.first) = at;
    stretch.end[end] = mirror_of(own[(at - node) * pitch].towards[axis][end], at, side);
  }
  // Whole cells count in a gap that may be narrower than one, and along an axis without smoothing.
  if (reach == 0 || stretch.end[1].place - stretch.end[0].place < 1.0) {
    stretch.end[0] = (ws_mirror){stretch.first - 0.5, stretch.end[0].sign, 0.0};
    stretch.end[1] = (ws_mirror){stretch.last + 0.5, stretch.end[1].sign, 0.0};
  }
  const ws_interval inside = {-way_in_cell(own->towards[axis][0]),
                              way_in_cell(own->towards[axis][1])};
  if (inside.low < inside.high) stretch.inside = inside;
  return stretch;
}

static double share_at(const double *shares, double offset) {
  const int before = (int)floor(offset);
  const double part = offset - before;
  return part == 0.0 ? shares[before] : (1.0 - part) * shares[before] + part * shares[before + 1];
}

// What a target gets from a node, as in ws_mirrored_share.
typedef struct {
  int node, target;
  const double *shares;
  int direction, reach;
} transfer;

// Only the part of the node's cell that lies before a rigid mirror counts.
static double share_between(const transfer *way, const ws_mirror mirror[2]) {
  double sum = way->shares[(ptrdiff_t)way->direction * (way->target - way->node)], weight = 1.0;
  for (int first = 0; first < 2; first++) {
    const double gap = (first ? 1.0 : -1.0) * (mirror[first].place - way->node);
    if (mirror[first].sign > 0.0 && gap < 0.5) weight *= 0.5 + gap;
    double image = way->target, sign = 1.0;
    for (int end = first;; end = 1 - end) {
      image = 2.0 * mirror[end].place - image;
      sign *= mirror[end].sign;
      const double offset = way->direction * (image - way->node);
      if (fabs(offset) > way->reach) break;
      sum += sign * share_at(way->shares, offset);
    }
  }
  return weight * sum;
}

// Blends the mirrors at the first so many `ends`. Where the blend makes no difference it changes no
// bit, so it does not matter whether a distant mirror has been mapped.
// NOLINTNEXTLINE(misc-no-recursion): two deep
static double blended_share(const transfer *way, const ws_mirror mirror[2], int ends) {
  if (ends == 0) return share_between(way, mirror);
  const int end = ends - 1;
  const double inner = blended_share(way, mirror, end);
  if (mirror[end].blend == 0.0) return inner;
  ws_mirror moved[2] = {mirror[0], mirror[1]};
  moved[end].place += end ? 0.5 : -0.5;
  return inner + mirror[end].blend * (blended_share(way, moved, end) - inner);
}

double ws_mirrored_share(const ws_stretch *stretch, int target, const double *shares, int direction,
                         int reach) {
  return blended_share(&(transfer){stretch->node, target, shares, direction, reach}, stretch->end,
                       2);
}
