// Launches a resident kernel. The engine sees one tile for each shot, and its passes mean nothing to
// the kernel, except that the reference needs the state before a segment's last one.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "kernels/bits.h"
#include "kernels/cuda/launcher.cuh"
#include "kernels/cuda/placement.cuh"
#include "kernels/cuda/resident/cut.cuh"
#include "kernels/cuda/resident/point_lists.cuh"
#include "kernels/cuda/resident/routes.cuh"

namespace ws {
namespace {

// Shared memory is taken from the L1 cache, which needs this much for the routes.
constexpr int kCacheBytes = 32 << 10;

// A pass has an exchange in its middle, so that the reference checks one.
ws_shape shape_of(const ws_problem &problem, int period, int most_steps) {
  const int width = int(ws_round_up(problem.axis[0].size + 2 * WS_MARGIN, 16)), height = problem.axis[1].size + 2 * WS_MARGIN;
  return {std::min(2 * period, most_steps), 1, {{width, width}, {height, height}}, {{width, width}, {1, 1}}, size_t{128} << 20};
}

template <class T>
void append(std::vector<T> &to, const std::vector<T> &more) {
  to.insert(to.end(), more.begin(), more.end());
}

class ResidentLauncher : public Launcher {
 public:
  ResidentLauncher(const Request &request, Cut cut, bool is_half)
      : Launcher(request), cut_(std::move(cut)) {
    shape = shape_of(request.problem, cut_.rules.period, ws_max_pass_steps(&request.problem, &request.options));
    step_clocks = cut_.clocks;
    leaves_room_for_twin = is_half;
    launch_.tile_count = int(cut_.tiles.size());
    launch_.groups = cut_.groups;
    launch_.period = cut_.rules.period;
    launch_.first_exchange = 1;  // the mailboxes start as zeros
  }

  wavesim_status prepare(const ws_layout &, const ws_passes &, wavesim_error *error) override {
    std::vector<int> kinds;
    for (int group = 0; group < cut_.groups; group++) {
      for (const Box &own : cut_.tiles) kinds.push_back(TilePatches(cut_.rules, own).size.kind);
    }
    const std::vector<int> tile_at = place_tiles(queue_, kinds, leaves_room_for_twin);
    blocks_ = int(tile_at.size());
    WS_TRY(lists.publish([&] { list_tiles(), tile_at_ = lists.add(tile_at); }, error));
    lists.keep();
    if (!leaves_room_for_twin) WS_TRY(allocate(launch_.placement.claims, sizeof(unsigned) * blocks_, error));
    return allocate(launch_.mail, sizeof(uint4) * 2 * cut_.groups * std::max(launch_.mailboxes, 1), error);
  }

  void advance(const ws_layout &layout, const ws_passes &passes) override {
    static_cast<Timetable &>(launch_) = timetable_of(layout);
    launch_.weights = weights_of(layout);
    choose_wrong_number(layout);
    const int64_t count = ws_pass_count(&layout, &passes);
    const int first = in_segment(layout, passes.first_step), end = first + int(passes.steps);
    char *head = passes.to[(count - 1) & 1];
    if (count == 1 || end < layout.steps) return take_steps(layout, passes.from, head, first, end);
    take_steps(layout, passes.from, passes.to[count & 1], first, end - layout.pass_steps);
    take_steps(layout, passes.to[count & 1], head, end - layout.pass_steps, end);
  }

 private:
  std::vector<TilePatches> deal_patches() const {
    std::vector<TilePatches> tiles;
    for (const Box &own : cut_.tiles) tiles.emplace_back(cut_.rules, own);
    return tiles;
  }

  int warps() const { return cut_.rules.kernel.warps; }

  // A block asks for over half of the shared memory, so that a twin's go to other multiprocessors.
  void list_tiles() {
    const std::vector<TilePatches> tiles = deal_patches();
    const Routes found = find_routes(cut_.rules, tiles);
    std::vector<ResidentTile> described;
    std::vector<Route> routes;
    std::vector<Patch> patches;
    launch_.mailboxes = int(found.mailboxes);
    shared_bytes_ = card_.shared_bytes / 2;
    for (size_t i = 0; i < tiles.size(); i++) {
      const TilePatches &tile = tiles[i];
      const TileSize &size = tile.size;
      described.push_back({{{tile.x.first, tile.y.first}, {tile.x.last + 1, tile.y.last + 1}},
                           size.kind, size.pml_sets, tile.sets(), tile.rim_sets(), int(routes.size()),
                           int(found.out[i].size()), int(found.in[i].size()), {size.damping[0], size.damping[1]}});
      append(routes, found.out[i]), append(routes, found.in[i]), append(patches, tile.list());
      if (getenv("X_DEBUG")) fprintf(stderr, "tile %d+%d %d+%d kind %d sets %d/%d got %zu bytes %u rim %d\n", tile.x.begin, tile.x.own(), tile.y.begin, tile.y.own(), size.kind, size.pml_sets, size.sets, found.in[i].size(), size.bytes, __builtin_popcount(tile.rim_sets()));
      shared_bytes_ = std::max(shared_bytes_, int(size.bytes));
    }
    tiles_ = lists.add(described), routes_ = lists.add(routes), patches_ = lists.add(patches);
  }

  wavesim_status update_lists(const ws_layout &layout, wavesim_error *error) override {
    const ShotPoints points(queue_, layout);
    const auto build = [&] {
      const PatchPointLists listed = list_points(layout, points, deal_patches(), warps());
      first_point_ = lists.add(listed.first_point), points_ = lists.add(listed.points);
    };
    WS_TRY(lists.publish(build, error));
    launch_.tiles = lists[tiles_], launch_.patches = lists[patches_], launch_.routes = lists[routes_];
    launch_.first_point = lists[first_point_], launch_.points = lists[points_];
    launch_.placement.tile_at = lists[tile_at_];
    return WAVESIM_OK;
  }

  void describe(ws_engine_traits &traits) const override {
    snprintf(traits.shape, sizeof traits.shape, "%d resident tiles, period %d",
             launch_.tile_count * cut_.groups, launch_.period);
  }

  // Half of the faults strike a number that has just been received, and the others one that the
  // tile owns.
  void choose_wrong_number(const ws_layout &layout) {
    launch_.wrong = {};
    if (!layout.wrong.strikes_chip) return;
    uint64_t seed = layout.wrong.chip_seed;
    const auto draw = [&](size_t limit) { return int(ws_next_random(&seed) % limit); };
    const int index = draw(cut_.tiles.size());
    const std::vector<TilePatches> tiles = deal_patches();
    const TilePatches &tile = tiles[index];
    const std::vector<Route> in = find_routes(cut_.rules, tiles).in[index];
    const int x = tile.x.begin + draw(tile.x.own()), y = tile.y.begin + draw(tile.y.own());
    launch_.wrong = {in_segment(layout, layout.wrong.chip_step - 1), draw(layout.shots), index, tile.address(x, y), 1U << draw(32)};
    if (!in.empty() && draw(2)) launch_.wrong.address = in[draw(in.size())].address[0];
  }

  // Each node is loaded and stored by its owner alone, so later launches can work in place. They
  // are cooperative because their blocks wait for each other.
  void take_steps(const ws_layout &layout, const char *from, char *to, int first, int end) {
    const int most_steps = int(kLaunchSeconds / (cut_.shot_clocks * kClockSeconds));
    const int shots = cut_.groups * std::max(most_steps / (end - first + kLoadSteps), 1);
    for (launch_.first_shot = 0; launch_.first_shot < layout.shots; launch_.first_shot += shots) {
      launch_.end_shot = std::min(launch_.first_shot + shots, layout.shots);
      launch_.from = from, launch_.to = to;
      for (launch_.first_step = first; launch_.first_step < end; launch_.first_step += most_steps) {
        launch_.end_step = std::min(launch_.first_step + most_steps, end);
        launch_.placement.launch++;
        void *arguments[] = {const_cast<ws_layout *>(&layout), &launch_};
        CHECK(queue_, cudaLaunchCooperativeKernel, address_of(cut_.rules.kernel.function), blocks_,
              warps() * kLanes, arguments, shared_bytes_, queue_.stream);
        launch_.from = to;
        launch_.first_exchange += exchanges_of_shot(launch_) * unsigned(ws_divide_up(launch_.end_shot - launch_.first_shot, cut_.groups));
      }
    }
  }

  static constexpr int kLoadSteps = 16;  // take about as long as loading and storing a shot

  const Cut cut_;
  int blocks_ = 0, shared_bytes_ = 0;
  ResidentLaunch launch_ = {};
  List<ResidentTile> tiles_ = {};
  List<Patch> patches_ = {};
  List<Route> routes_ = {};
  List<int> tile_at_ = {}, first_point_ = {};
  List<PatchPoint> points_ = {};
};

TileRules rules_of(const ws_problem &problem, const ResidentKernel &kernel) {
  TileRules rules = {kernel, {problem.axis[0], problem.axis[1]}, ws_reach(&problem)};
  for (int a = 0; a < 2; a++) {
    rules.axis[a].damping = nullptr;
    for (const ws_field_info &field : problem.physics->field) {
      rules.pml_fields[a] += field.name && field.region[a] == WS_REGION_PML;
    }
  }
  return rules;
}

}  // namespace

std::unique_ptr<Launcher> resident_launcher(const Request &request) {
  const ws_problem &problem = request.problem;
  const ResidentKernel &kernel = request.kernels.resident;
  if (!kernel.function || ws_has_maps(&problem) || ws_is_slab(&problem)) return nullptr;
  const int room = allow_shared_memory(request.queue, request.card, address_of(kernel.function));
  const int most = ws_max_pass_steps(&problem, &request.options);
  CutLimits limits = {request.card.multiprocessors, ws_shots(&problem), request.options.max_steps > 0 ? most : 1, most};
  if (getenv("X_PERIOD")) limits.least_period = limits.most_period = atoi(getenv("X_PERIOD"));
  TileRules rules = rules_of(problem, kernel);
  rules.shared_bytes = std::min(room, kMostSharedBytes - kCacheBytes);
  if (getenv("X_PML")) rules.kernel.pml_instructions = atoi(getenv("X_PML"));
  Cut whole = cut_grid(rules, limits);
  if (whole.tiles.empty()) return nullptr;
  limits.blocks /= 2;
  Cut half = cut_grid(rules, limits);
  const bool suits_twins = !half.tiles.empty() && half.clocks < 1.25 * whole.clocks;
  return std::make_unique<ResidentLauncher>(request, std::move(suits_twins ? half : whole), suits_twins);
}

}  // namespace ws
