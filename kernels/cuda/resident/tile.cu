#include "kernels/cuda/resident/tile.cuh"

#include <algorithm>

namespace ws {

// Past a void edge there is nothing to step.
TileSpan::TileSpan(const TileRules &rules, int a, int begin, int end)
    : begin(begin), end(end), first(begin - rules.depth()), last(end - 1 + rules.depth()) {
  const ws_axis &axis = rules.axis[a];
  if (axis.edge[0] == WS_EDGE_VOID) first = std::max(first, 0);
  if (axis.edge[1] == WS_EDGE_VOID) last = std::min(last, axis.size - 1);
  patches = ws_divide_up(stepped(), kPatch);
  const int high = axis.size - axis.pml[1];
  pml_patches[0] =
      axis.pml[0] > 0 ? ws_divide_up(std::clamp(axis.pml[0] - first, 0, stepped()), kPatch) : 0;
  pml_patches[1] = axis.pml[1] > 0 && last >= high
                       ? patches - std::max((high - first) / kPatch, pml_patches[0])
                       : 0;
  reads_ring[0] = rules.is_in_pml(a, first - 1);
  reads_ring[1] = rules.transposed && rules.is_in_pml(a, first + patches * kPatch);
}

double estimate_messages(const TileRules &rules, const TileSpan &x, const TileSpan &y) {
  double fields = 2, rim = 2 * rules.reach * (x.stepped() + y.stepped());
  for (int a = 0; a < 2; a++) {
    const TileSpan &span = a == 0 ? x : y;
    fields += rules.pml_fields[a] * (1 - 1.0 * span.plain_patches() / span.patches);
    if (!rules.transposed) continue;
    const int ends = rules.is_in_pml(a, span.first - 1) + rules.is_in_pml(a, span.last + 1);
    rim += ends * rules.reach * rules.pml_fields[a] * (a == 0 ? y : x).stepped();
  }
  const double halo = x.stepped() * y.stepped() - x.own() * y.own();
  return (halo * fields + rim) / kMessageNumbers;
}

TileSize::TileSize(const TileRules &rules, const TileSpan &x, const TileSpan &y, int padding) {
  const TileSpan *spans[] = {&x, &y};
  const int patches = x.patches * y.patches;
  kind = x.has_pml() | y.has_pml() << 1;
  pml_sets = ws_divide_up(patches - x.plain_patches() * y.plain_patches(), kLanes);
  sets = ws_divide_up(patches, kLanes);
  pitch = x.patches + 2 + padding;
  int page = 1 + ws_divide_up(pitch * (y.patches + 2), kLanes);
  for (int a = 0; a < 2; a++) {
    pml_page[a] = page;
    if (spans[a]->has_pml()) page += pml_sets * rules.pml_fields[a];
    ring_page[a] = page;
    const int ring = (spans[a]->reads_ring[0] + spans[a]->reads_ring[1]) * spans[!a]->patches;
    page += ws_divide_up(ring, kLanes) * rules.shared_fields(a);
  }
  routes = page * kPageBytes;
  for (int a = 0; a < 2; a++) {
    damping[a] = routes;
    if (spans[a]->has_pml())
      routes += (spans[a]->patches + 2 * rules.transposed) * kPatchDampingBytes;
  }
  const auto messages = unsigned(1.1 * estimate_messages(rules, x, y)) + 2 * kLanes;
  bytes = routes + 2 * messages * rules.route_sides() * sizeof(Route);
}

}  // namespace ws
