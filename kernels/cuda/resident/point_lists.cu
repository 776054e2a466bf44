#include "kernels/cuda/resident/point_lists.cuh"

#include <algorithm>

namespace ws {
namespace {

// Adds the points of one kind and shot that the tile needs to by_warp[warp][kind]. Those are the
// probes that it owns, and the other points that it steps.
void find_in_tile(const ws_layout &layout, const ShotPoints &from, int kind, int shot,
                  const TilePatches &tile, std::vector<std::vector<PatchPoint>> &by_warp) {
  const ws_tile_point *all = from.points[kind].data(), *end = all + from.first[kind][shot + 1];
  const ws_tile_point *point = std::partition_point(
      all + from.first[kind][shot], end,
      [&](const ws_tile_point &each) { return from.origin[1] + each.y < tile.y.first; });
  const int64_t plane_start = ws_plane_start(&layout, shot);
  for (; point < end && from.origin[1] + point->y <= tile.y.last; point++) {
    const int x = from.origin[0] + point->x, y = from.origin[1] + point->y;
    if (kind == WS_PROBES ? !tile.owns(x, y) : !tile.steps(x, y)) continue;
    by_warp[tile.warp_at(x, y) * WS_POINT_KINDS + kind].push_back(
        {tile.address(x, y), int(point - all),
         int(plane_start + ws_plane_index(layout.plane_pitch, x, y)), tile.owns(x, y)});
  }
}

}  // namespace

ShotPoints::ShotPoints(Queue &queue, const ws_layout &layout, TilePoints points)
    : TilePoints(std::move(points)) {
  for (int a = 0; a < 2; a++) origin[a] = queue.download(layout.axis[a].spans, 1)[0].load_begin;
}

PatchPointLists list_points(const ws_layout &layout, const ShotPoints &from,
                            const std::vector<TilePatches> &tiles, int warps) {
  PatchPointLists lists = {{0}};
  std::vector<std::vector<PatchPoint>> by_warp(warps * WS_POINT_KINDS);
  for (int shot = 0; shot < layout.shots; shot++) {
    for (const TilePatches &tile : tiles) {
      for (int kind = 0; kind < WS_POINT_KINDS; kind++)
        find_in_tile(layout, from, kind, shot, tile, by_warp);
      for (std::vector<PatchPoint> &list : by_warp) {
        lists.points.insert(lists.points.end(), list.begin(), list.end());
        lists.first_point.push_back(int(lists.points.size()));
        list.clear();
      }
    }
  }
  return lists;
}

int most_points_of_a_warp(const PatchPointLists &lists) {
  int most = 0;
  for (size_t end = WS_POINT_KINDS; end < lists.first_point.size(); end += WS_POINT_KINDS) {
    most = std::max(most, lists.first_point[end] - lists.first_point[end - WS_POINT_KINDS]);
  }
  return most;
}

}  // namespace ws
