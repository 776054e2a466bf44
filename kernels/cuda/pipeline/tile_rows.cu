#include "kernels/cuda/pipeline/tile_rows.cuh"

#include <algorithm>

namespace ws {

TileRows::TileRows(Queue &queue, const ws_layout &layout) : TilePoints(queue, layout) {
  const ws_tiled_axis &y = layout.axis[1];
  for (int a = 0; a < 2; a++)
    spans[a] = queue.download(layout.axis[a].spans, layout.axis[a].span_count);
  for (const ws_region region : {WS_REGION_GRID, WS_REGION_PML}) {
    folds[region] = queue.download(y.index_map[region].fold, ws_plane_pitch(y.size));
  }
  readers = queue.download(y.index_map[WS_REGION_GRID].readers, y.size);
}

int TileRows::first_point(int kind, int tile, int position) const {
  const auto begin = points[kind].begin();
  const int y = position - rows(tile).load_begin;
  return int(std::partition_point(begin + first[kind][tile], begin + first[kind][tile + 1],
                                  [&](const ws_tile_point &point) { return point.y < y; }) -
             begin);
}

int TileRows::events(int tile, int position) const {
  int found = fold(WS_REGION_PML, position) != 0 ? kLayerEvent : 0;
  for (int kind = 0; kind < WS_POINT_KINDS; kind++) {
    if (first[kind][tile] == first[kind][tile + 1]) continue;
    found |= (first_point(kind, tile, position) != first_point(kind, tile, position + 1)) << kind;
  }
  return found;
}

}  // namespace ws
