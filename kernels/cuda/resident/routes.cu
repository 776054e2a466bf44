#include "kernels/cuda/resident/routes.cuh"

#include <algorithm>
#include <tuple>

namespace ws {
namespace {

// One number of an exchange. Addresses are as in Route.
struct Number {
  int sender;
  unsigned from, to;
  int turn;  // those of one sender and turn are in different banks, at both ends
};

class HaloFinder {
 public:
  HaloFinder(const TileRules &rules, const std::vector<TilePatches> &tiles)
      : rules_(rules), tiles_(tiles), first_of_band_(rules.axis[1].size) {
    for (int tile = int(tiles.size()) - 1; tile >= 0; tile--) {
      std::fill_n(&first_of_band_[tiles[tile].y.begin], tiles[tile].y.own(), tile);
    }
  }

  // What the tile needs for one period.
  std::vector<Number> numbers_for(const TilePatches &tile) {
    std::vector<Number> numbers;
    const int halo = rules_.period * rules_.reach;
    for (int y = tile.y.begin - halo; y < tile.y.end + halo; y++) {
      for (int x = tile.x.begin - halo; x < tile.x.end + halo; x++) {
        if (tile.owns(x, y)) x = tile.x.end;
        if (tile.steps_away(x, y) <= rules_.period) add_position(tile, x, y, numbers);
      }
    }
    return numbers;
  }

 private:
  int owner_of(int x, int y) {
    if (tiles_[last_owner_].owns(x, y)) return last_owner_;
    last_owner_ = first_of_band_[y];
    while (tiles_[last_owner_].x.end <= x) last_owner_++;
    return last_owner_;
  }

  // The farthest positions are only read, so they need only the fields that have a stencil.
  void add_position(const TilePatches &tile, int x, int y, std::vector<Number> &numbers) {
    int sign_x, sign_y;
    const int node_x = ws_fold(&rules_.axis[0], x, &sign_x),
              node_y = ws_fold(&rules_.axis[1], y, &sign_y);
    if (sign_x * sign_y == 0) return;
    const int sender = owner_of(node_x, node_y);
    const TilePatches &owner = tiles_[sender];
    const auto add = [&](unsigned from, unsigned to) {
      numbers.push_back({sender, sign_x * sign_y < 0 ? from | kNegated : from, to});
    };
    const unsigned from = owner.address(node_x, node_y), to = tile.address(x, y);
    const bool is_stepped = tile.steps_away(x, y) < rules_.period;
    add(from, to);
    if (is_stepped) add(from + kSideBytes, to + kSideBytes);
    for (int a = 0; a < 2; a++) {
      if (!rules_.is_in_pml(a, a == 0 ? x : y)) continue;
      const int fields =
          is_stepped ? rules_.pml_fields[a] : tile.reads_pml(a, x, y) * rules_.shared_fields(a);
      for (int i = 0; i < fields; i++) {
        add(owner.pml_address(a, i, node_x, node_y), tile.pml_address(a, i, x, y));
      }
    }
  }

  const TileRules &rules_;
  const std::vector<TilePatches> &tiles_;
  std::vector<int> first_of_band_;  // [y]
  int last_owner_ = 0;
};

// By sender, and then so that consecutive numbers have few bank conflicts.
void sort_numbers(std::vector<Number> &numbers, int senders) {
  constexpr int kTurns = 64;  // that are filled at a time
  struct Taken {
    uint64_t from[kLanes], to[kLanes];  // [bank]: a bit for each turn
    int first_turn;
  };
  std::vector<Taken> by_sender(senders);
  for (Number &number : numbers) {
    Taken &taken = by_sender[number.sender];
    uint64_t &from = taken.from[number.from / 4 % kLanes], &to = taken.to[number.to / 4 % kLanes];
    if ((from | to) == UINT64_MAX) taken = {{}, {}, taken.first_turn + kTurns};
    const int turn = __builtin_ctzll(~(from | to));
    from |= uint64_t{1} << turn, to |= uint64_t{1} << turn;
    number.turn = taken.first_turn + turn;
  }
  std::stable_sort(numbers.begin(), numbers.end(), [](const Number &a, const Number &b) {
    return std::tie(a.sender, a.turn) < std::tie(b.sender, b.turn);
  });
}

}  // namespace

Route on_other_side(Route route) {
  for (unsigned &address : route.address)
    address = on_other_side(address & ~kNegated) | (address & kNegated);
  return route;
}

// Consecutive messages take consecutive numbers. A message that is not full repeats its first.
Routes find_routes(const TileRules &rules, const std::vector<TilePatches> &tiles) {
  Routes routes = {std::vector<std::vector<Route>>(tiles.size()),
                   std::vector<std::vector<Route>>(tiles.size())};
  HaloFinder finder(rules, tiles);
  for (size_t tile = 0; tile < tiles.size(); tile++) {
    std::vector<Number> numbers = finder.numbers_for(tiles[tile]);
    sort_numbers(numbers, int(tiles.size()));
    for (auto first = numbers.begin(); first != numbers.end();) {
      const auto end = std::find_if(first, numbers.end(),
                                    [&](const Number &n) { return n.sender != first->sender; });
      const auto count = end - first, messages = ws_divide_up(count, kMessageNumbers);
      for (int m = 0; m < messages; m++) {
        Route out = {{}, routes.mailboxes++}, in = out;
        for (int i = 0; i < kMessageNumbers; i++) {
          const Number &number = first[m + i * messages < count ? m + i * messages : m];
          out.address[i] = number.from, in.address[i] = number.to;
        }
        routes.out[first->sender].push_back(out);
        routes.in[tile].push_back(in);
      }
      first = end;
    }
  }
  for (auto *direction : {&routes.out, &routes.in}) {
    for (std::vector<Route> &list : *direction) {
      while (list.size() % kLanes != 0) list.push_back(list.back());
    }
  }
  return routes;
}

}  // namespace ws
