// Multiprocessors share instruction caches, in pairs and in clusters of about sixteen, and the code
// for all kinds of tile does not fit in them: seated at random, a grid of order 8 with layers is a
// fifth slower. So tiles of one kind sit together.
#include "kernels/cuda/placement.cuh"

#include <algorithm>
#include <numeric>

namespace ws {
namespace {

// No call says which multiprocessors form a cluster, but a party of blocks always runs within one.
constexpr int kProbeBlocks = 8, kProbes = 4096;

// Stays for a time that varies, so that later parties mix the multiprocessors in other ways.
__global__ void record_multiprocessor(unsigned *numbers) {
  asm volatile("mov.u32 %0, %%smid;" : "=r"(numbers[blockIdx.x]));
  __nanosleep(2000 + blockIdx.x / kProbeBlocks % 7 * 500);
}

// The multiprocessor of each block of many parties; none where they cannot be launched, as on
// cards before Hopper and on small slices of one.
std::vector<unsigned> probe_clusters(Queue &queue) {
  std::vector<unsigned> numbers(kProbeBlocks * kProbes);
  const size_t bytes = numbers.size() * sizeof(unsigned);
  unsigned *noted;
  if (!CHECK(queue, cudaMalloc, &noted, bytes)) return {};
  cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {kProbeBlocks, 1, 1};
  const cudaLaunchConfig_t launch = {kProbeBlocks * kProbes, 2 * kThreads, 0,
                                     queue.stream,           &attribute,   1};
  int has_clusters = 0;
  CHECK(queue, cudaDeviceGetAttribute, &has_clusters, cudaDevAttrClusterLaunch, queue.index);
  if (has_clusters && cudaLaunchKernelEx(&launch, record_multiprocessor, noted) == cudaSuccess) {
    CHECK(queue, cudaMemcpyAsync, numbers.data(), noted, bytes, cudaMemcpyDefault, queue.stream);
  } else {
    numbers.clear();
  }
  CHECK(queue, cudaStreamSynchronize, queue.stream);
  CHECK(queue, cudaFree, noted);
  return numbers;
}

// The multiprocessors' numbers, cluster by cluster.
std::vector<int> order_by_cluster(const std::vector<unsigned> &probed, int count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::vector<int> cluster = order;  // known by its least member
  for (size_t block = 0; block < probed.size(); block++) {
    const int a = cluster[probed[block] % count],
              b = cluster[probed[block / kProbeBlocks * kProbeBlocks] % count];
    if (a != b) std::replace(cluster.begin(), cluster.end(), std::max(a, b), std::min(a, b));
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return cluster[a] < cluster[b]; });
  return order;
}

}  // namespace

std::vector<int> place_tiles(Queue &queue, const Tiling &tiling, const Plan &plan) {
  std::vector<int> row;
  int spare = plan.capacity - plan.tiles;
  for (int kind = kTileKinds - 1; kind >= 0; kind--) {
    if (row.size() % 2 && spare-- > 0) row.push_back(-1);
    for (int tile = 0; tile < plan.tiles; tile++) {
      if (tiling.kind_of(tile) == kind) row.push_back(tile);
    }
  }
  if (plan.leaves_room_for_twin) return row;
  const std::vector<int> order = order_by_cluster(probe_clusters(queue), plan.capacity);
  std::vector<int> tile_of_block(plan.capacity, -1);
  for (size_t i = 0; i < row.size(); i++) tile_of_block[order[i]] = row[i];
  return tile_of_block;
}

}  // namespace ws
