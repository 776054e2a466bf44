#include "kernels/cuda/resident/tile_lists.cuh"

#include <algorithm>

#include "kernels/cuda/resident/routes.cuh"

namespace ws {
namespace {

template <class T>
void append(std::vector<T> &to, const std::vector<T> &more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

std::vector<TilePatches> deal_patches(const Cut &cut) {
  std::vector<TilePatches> tiles;
  for (const Box &own : cut.tiles) tiles.emplace_back(cut.rules, own);
  return tiles;
}

TileLists list_tiles(const Cut &cut) {
  const std::vector<TilePatches> tiles = deal_patches(cut);
  const Routes found = find_routes(cut.rules, tiles);
  TileLists lists = {};
  lists.mailboxes = int(found.mailboxes);
  for (size_t i = 0; i < tiles.size(); i++) {
    const TilePatches &tile = tiles[i];
    const TileSize &size = tile.size;
    const int sent = int(found.out[i].size()), received = int(found.in[i].size());
    const int first = int(lists.routes.size()), count = (sent + received) * cut.rules.route_sides();
    const Box stepped = {{tile.x.first, tile.y.first}, {tile.x.last + 1, tile.y.last + 1}};
    lists.tiles.push_back({cut.tiles[i],
                           stepped,
                           size.pitch,
                           size.kind,
                           size.pml_sets,
                           tile.sets(),
                           tile.rim_sets(),
                           first,
                           count,
                           sent,
                           received,
                           size.routes,
                           {size.damping[0], size.damping[1]}});
    append(lists.patches, tile.list());
    append(lists.routes, found.out[i]);
    append(lists.routes, found.in[i]);
    for (int r = first; int(lists.routes.size()) < first + count; r++) {
      lists.routes.push_back(on_other_side(lists.routes[r]));
    }
    lists.shared_bytes = std::max(lists.shared_bytes, int(size.routes + count * sizeof(Route)));
  }
  return lists;
}

}  // namespace ws
