// Multiprocessors share instruction caches, in pairs and in clusters of about sixteen, and the code
// for all kinds of tile does not fit in them. With tiles placed at random, a grid of order 8 with a
// PML is a fifth slower. So tiles of one kind are placed together.
#include "kernels/cuda/placement.cuh"

#include <algorithm>
#include <numeric>

#include "kernels/cuda/instructions.cuh"

namespace ws {
namespace {

// No call says which multiprocessors form a cluster, but a thread block cluster always runs within
// one. So many of those are launched as probes.
constexpr int kProbeBlocks = 8, kProbeThreads = 512, kProbes = 4096;

// Sleeps for a time that varies, so that later probes get other combinations of multiprocessors.
__global__ void record_multiprocessor(unsigned *numbers) {
  numbers[blockIdx.x] = multiprocessor();
  __nanosleep(2000 + blockIdx.x / kProbeBlocks % 7 * 500);
}

// The multiprocessor of each block of every probe. Empty where clusters cannot be launched, as on
// cards before Hopper and on small MIG slices.
std::vector<unsigned> probe_clusters(Queue &queue) {
  std::vector<unsigned> numbers(kProbeBlocks * kProbes);
  const size_t bytes = numbers.size() * sizeof(unsigned);
  unsigned *recorded;
  if (!CHECK(queue, cudaMalloc, &recorded, bytes)) return {};
  cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {kProbeBlocks, 1, 1};
  const cudaLaunchConfig_t launch = {kProbeBlocks * kProbes, kProbeThreads, 0,
                                     queue.stream,           &attribute,    1};
  int has_clusters = 0;
  CHECK(queue, cudaDeviceGetAttribute, &has_clusters, cudaDevAttrClusterLaunch, queue.index);
  if (has_clusters && cudaLaunchKernelEx(&launch, record_multiprocessor, recorded) == cudaSuccess) {
    queue.copy(numbers.data(), recorded, bytes);
  } else {
    numbers.clear();
  }
  CHECK(queue, cudaStreamSynchronize, queue.stream);
  CHECK(queue, cudaFree, recorded);
  return numbers;
}

// The multiprocessors' numbers, cluster by cluster.
std::vector<int> order_by_cluster(const std::vector<unsigned> &probed, int count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::vector<int> cluster = order;  // identified by its lowest member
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

std::vector<int> place_tiles(Queue &queue, const std::vector<int> &kinds,
                             bool leaves_room_for_twin) {
  const int capacity = queue.properties.multiProcessorCount, tiles = int(kinds.size());
  std::vector<int> sequence;
  int spare = capacity / (1 + leaves_room_for_twin) - tiles;
  for (int kind = kTileKinds - 1; kind >= 0; kind--) {
    if (sequence.size() % 2 && spare-- > 0) sequence.push_back(-1);
    for (int tile = 0; tile < tiles; tile++) {
      if (kinds[tile] == kind) sequence.push_back(tile);
    }
  }
  if (leaves_room_for_twin) return sequence;
  const std::vector<int> order = order_by_cluster(probe_clusters(queue), capacity);
  std::vector<int> tile_at(capacity, -1);
  for (size_t i = 0; i < sequence.size(); i++) tile_at[order[i]] = sequence[i];
  return tile_at;
}

}  // namespace ws
