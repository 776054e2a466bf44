// Launches a resident kernel. The engine sees one tile for each shot, and its passes mean nothing
// to the kernel, except that the reference needs the state before a segment's last one.
#include <algorithm>
#include <climits>
#include <cstdio>
#include <optional>
#include <utility>

#include "kernels/bits.h"
#include "kernels/cuda/launcher.cuh"
#include "kernels/cuda/placement.cuh"
#include "kernels/cuda/resident/point_lists.cuh"
#include "kernels/cuda/resident/routes.cuh"
#include "kernels/cuda/resident/tile_lists.cuh"
#include "kernels/frames.h"

namespace ws {
namespace {

// What it costs to load a shot, add it to the sum and store it; and for a warp to take a point in
// each lane.
constexpr double kLegClocks = 30000, kPointClocks = 400;

// Where the halo allows, a pass has an exchange in its middle, so that the reference checks one.
ws_shape shape_of(const ws_problem &problem, int period, int most_steps) {
  const int width = int(ws_round_up(problem.axis[0].size + 2 * WS_MARGIN, 16)),
            height = problem.axis[1].size + 2 * WS_MARGIN;
  return {std::min(2 * period, most_steps),
          1,
          {{width, width}, {height, height}},
          {{width, width}, {1, 1}},
          kTableBytes};
}

Terms terms_of(const ws_layout &layout, const ws_passes &passes) {
  if (!passes.sum) return {in_segment(layout, layout.first_step + layout.steps), 1};
  const int64_t next = (passes.first_step - passes.sum->first_step) / layout.stretch + 1;
  return {in_segment(layout, passes.sum->first_step + next * layout.stretch),
          in_segment(layout, layout.first_step + layout.stretch), int(next), passes.sum->memory,
          *passes.sum->sketches};
}

Frames frames_of(const ws_layout &layout, const ws_passes &passes) {
  const ws_frames *all = passes.frames;
  const int64_t first = all ? ws_next_frame_step(all, passes.first_step + 1) : INT64_MAX;
  if (first >= passes.first_step + passes.steps) return {0, 0, 1};
  return {in_segment(layout, first),
          in_segment(layout, all->first_step + (all->count - 1) * all->every + 1),
          in_segment(layout, layout.first_step + all->every),
          ws_frame_at(all, first) + all->offset[layout.driven], all->bytes};
}

class ResidentLauncher : public Launcher {
 public:
  ResidentLauncher(const Request &request, Cut cut, TileLists planned, bool is_half)
      : Launcher(request), cut_(std::move(cut)), planned_(std::move(planned)) {
    shape = shape_of(request.problem, cut_.rules.period,
                     ws_max_pass_steps(&request.problem, &request.options));
    step_clocks = cut_.clocks;
    leaves_room_for_twin = is_half;
    launch_.tile_count = int(cut_.tiles.size());
    launch_.groups = cut_.groups;
    launch_.period = cut_.rules.period;
    for (int a = 0; a < 2; a++) std::copy_n(request.problem.axis[a].pml, 2, launch_.pml[a]);
    launch_.first_exchange = 1;  // the mailboxes start as zeros
  }

  wavesim_status prepare(const ws_layout &, const ws_passes &, wavesim_error *error) override {
    std::vector<int> kinds;
    for (const TilePatches &tile : dealt_for(0)) kinds.push_back(tile.size.kind);
    while (kinds.size() < cut_.groups * cut_.tiles.size())
      kinds.push_back(int{kinds[kinds.size() - cut_.tiles.size()]});
    const std::vector<int> tile_at = place_tiles(queue_, kinds, leaves_room_for_twin);
    blocks_ = int(tile_at.size());
    WS_TRY(lists.publish([&] { add_tile_lists(), tile_at_ = lists.add(tile_at); }, error));
    lists.keep();
    if (!leaves_room_for_twin)
      WS_TRY(allocate(launch_.placement.claims, sizeof(unsigned) * blocks_, error));
    return allocate(launch_.mail, sizeof(uint4) * 2 * cut_.groups * std::max(launch_.mailboxes, 1),
                    error);
  }

  void advance(const ws_layout &layout, const ws_passes &passes) override {
    static_cast<Timetable &>(launch_) = timetable_of(layout);
    launch_.weights = weights_of(layout);
    launch_.terms = terms_of(layout, passes);
    launch_.frames = frames_of(layout, passes);
    choose_wrong_number(layout);
    const int64_t count = ws_pass_count(&layout, &passes);
    const int first = in_segment(layout, passes.first_step), end = first + int(passes.steps);
    char *head = passes.to[(count - 1) & 1];
    if (count == 1 || end < layout.steps) return take_steps(layout, passes.from, head, first, end);
    take_steps(layout, passes.from, passes.to[count & 1], first, end - layout.pass_steps);
    take_steps(layout, passes.to[count & 1], head, end - layout.pass_steps, end);
  }

 private:
  int warps() const { return cut_.rules.kernel.warps; }

  // A block asks for over half of the shared memory, so that a twin's go to other multiprocessors.
  void add_tile_lists() {
    const TileLists listed =
        planned_.tiles.empty() ? list_tiles(cut_) : std::exchange(planned_, {});
    launch_.mailboxes = listed.mailboxes;
    shared_bytes_ = std::max(listed.shared_bytes, card_.shared_bytes / 2);
    tiles_ = lists.add(listed.tiles), routes_ = lists.add(listed.routes),
    patches_ = lists.add(listed.patches);
  }

  // The first two builds of the lists each have their own copy of the dealt patches, so a damaged
  // copy makes them differ. Later builds deal afresh.
  const std::vector<TilePatches> &dealt_for(int build) {
    std::vector<TilePatches> &dealt = dealt_[build % 2];
    if (dealt.empty() || build >= 2) dealt = deal_patches(cut_);
    return dealt;
  }

  wavesim_status update_lists(const ws_layout &layout, wavesim_error *error) override {
    TilePoints found(queue_, layout);
    if (listed_ && *listed_ == found) return WAVESIM_OK;
    listed_.reset();
    ShotPoints points(queue_, layout, std::move(found));
    int builds = 0;
    const auto build = [&] {
      const PatchPointLists listed = list_points(layout, points, dealt_for(builds++), warps());
      point_clocks_ = kPointClocks * ws_divide_up(most_points_of_a_warp(listed), kLanes);
      first_point_ = lists.add(listed.first_point), points_ = lists.add(listed.points);
    };
    WS_TRY(lists.publish(build, error));
    launch_.tiles = lists[tiles_], launch_.patches = lists[patches_],
    launch_.routes = lists[routes_];
    launch_.first_point = lists[first_point_], launch_.points = lists[points_];
    launch_.placement.tile_at = lists[tile_at_];
    listed_ = std::move(points);
    return WAVESIM_OK;
  }

  void describe(ws_engine_traits &traits) const override {
    snprintf(traits.shape, sizeof traits.shape, "%d resident tiles, period %d",
             launch_.tile_count * cut_.groups, launch_.period);
    traits.adds_terms = traits.records_frames = true;
    traits.sum_steps = kLegClocks / cut_.shot_clocks;
  }

  // Half of the faults strike a number that has just been received, and the others one that the
  // tile owns.
  void choose_wrong_number(const ws_layout &layout) {
    launch_.wrong = {};
    if (!layout.wrong.strikes_chip) return;
    uint64_t seed = layout.wrong.chip_seed;
    const auto draw = [&](size_t limit) { return int(ws_next_random(&seed) % limit); };
    const int index = draw(cut_.tiles.size());
    const std::vector<TilePatches> tiles = deal_patches(cut_);
    const TilePatches &tile = tiles[index];
    const std::vector<Route> in = find_routes(cut_.rules, tiles).in[index];
    const int x = tile.x.begin + draw(tile.x.own()), y = tile.y.begin + draw(tile.y.own());
    const unsigned address =
        !in.empty() && draw(2) ? in[draw(in.size())].address[0] : tile.address(x, y);
    launch_.wrong = {in_segment(layout, layout.wrong.chip_step - 1),
                     draw(layout.shots),
                     index,
                     {address, on_other_side(address)},
                     1U << draw(32)};
  }

  // Each node is loaded and stored by its owner alone, so later launches can work in place. They
  // are cooperative because their blocks wait for each other.
  void take_steps(const ws_layout &layout, const char *from, char *to, int first, int end) {
    const double term_clocks = launch_.terms.sum ? kLegClocks / launch_.terms.every : 0;
    const int most_steps =
        int(kLaunchSeconds / ((cut_.shot_clocks + point_clocks_ + term_clocks) * kClockSeconds));
    const int shots =
        cut_.groups * std::max(most_steps / (end - first + int(kLegClocks / cut_.shot_clocks)), 1);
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
        launch_.first_exchange +=  // at most one in each step
            (launch_.end_step - launch_.first_step) *
            unsigned(ws_divide_up(launch_.end_shot - launch_.first_shot, cut_.groups));
      }
    }
  }

  const Cut cut_;
  TileLists planned_;  // made to check the cut, and then used as the first build of the lists
  std::vector<TilePatches> dealt_[2];
  std::optional<TilePoints> listed_;  // the points that the present lists were made from
  double point_clocks_ = 0;           // the most that points can add to a step
  int blocks_ = 0, shared_bytes_ = 0;
  ResidentLaunch launch_ = {};
  List<ResidentTile> tiles_ = {};
  List<Patch> patches_ = {};
  List<Route> routes_ = {};
  List<int> tile_at_ = {}, first_point_ = {};
  List<PatchPoint> points_ = {};
};

TileRules rules_of(const ws_problem &problem, const ResidentKernel &kernel) {
  TileRules rules = {
      kernel, {problem.axis[0], problem.axis[1]}, ws_reach(&problem), problem.transposed};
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
  // A PatchPoint's plane index is an int.
  if (ws_media(&problem) * ws_plane_bytes(&problem) / problem.precision > INT_MAX) return nullptr;
  const int room = allow_shared_memory(request.queue, request.card, address_of(kernel.function));
  const int most = ws_max_pass_steps(&problem, &request.options);
  CutLimits limits = {request.card.multiprocessors, ws_shots(&problem),
                      request.options.max_steps > 0 ? most : 1, most};
  TileRules rules = rules_of(problem, kernel);
  // The cut only estimates the routes. If they need more room, it is made again with less.
  for (int excess = 0; excess < room;) {
    rules.shared_bytes = room - excess;
    Cut whole = cut_grid(rules, limits);
    if (whole.tiles.empty()) break;
    Cut half =
        cut_grid(rules, {limits.blocks / 2, limits.shots, limits.least_period, limits.most_period});
    const bool suits_twins = !half.tiles.empty() && half.clocks < 1.25 * whole.clocks;
    Cut &cut = suits_twins ? half : whole;
    TileLists lists = list_tiles(cut);
    const int bytes = lists.shared_bytes;
    if (bytes <= room) {
      return std::make_unique<ResidentLauncher>(request, std::move(cut), std::move(lists),
                                                suits_twins);
    }
    excess += std::max(bytes - room, room / 16);
  }
  return nullptr;
}

}  // namespace ws
