// Swaps halos between thread blocks, through mailboxes in global memory. A message has its
// exchange's number in the same atomic access as its contents, so it needs no fence and no flag.
//
// Two sets of mailboxes in turn are enough: a block hears from all its receivers in one exchange
// before it writes to the same set in the one after.
#pragma once

#include "kernels/cuda/resident/context.cuh"

namespace ws {
namespace {

// One warp's share of a shot's exchanges. Each waits for the slowest block, so little is left to do
// between the barrier and the first message.
class Exchanges {
 public:
  WS_DEVICE explicit Exchanges(const ResidentLaunch &launch)
      : launch_(launch),
        number_(uniform(int(context.first_exchange))),
        shared_(uniform(int(shared_base()))),
        first_box_(uniform(2 * context.group * launch.mailboxes)),
        sent_(uniform(context.tile.sent - warp_index() * kLanes)),
        received_(uniform(context.tile.received - warp_index() * kLanes)),
        first_in_(uniform(context.tile.sent)),
        first_out_(context.tile.first_route + int(threadIdx.x)) {}

  // Starts with a barrier.
  WS_DEVICE void send(unsigned side) const {
    uint4 route = route_at(first_out_);
    barrier();
    const auto number_at = [&](unsigned address) {
      return load_shared<unsigned>(shared_ + ((address & ~kNegated) ^ side)) ^ (address & kNegated);
    };
    WS_ROLLED for (int m = 0; m < sent_;) {
      const uint4 message = {number_at(route.x), number_at(route.y), number_at(route.z), number_};
      uint4 *box = boxes() + route.w;
      m += int(blockDim.x);
      if (m < sent_) route = route_at(first_out_ + m);
      store_atomic(box, message);
    }
  }

  // Ends the exchange, with a barrier.
  WS_DEVICE void receive(unsigned side) {
    const int threads = int(blockDim.x);
    WS_ROLLED for (int m = 0; m < received_; m += kMessageBatch * threads) {
      m + threads < received_ ? receive<kMessageBatch>(m, side) : receive<1>(m, side);
    }
    number_++;
    barrier();
  }

 private:
  WS_DEVICE uint4 route_at(int index) const {
    return __ldg(reinterpret_cast<const uint4 *>(launch_.routes + index));
  }
  WS_DEVICE uint4 *boxes() const { return launch_.mail + (first_box_ + number_ % 2 * launch_.mailboxes); }

  // All blocks of the launch are running, so the wait is short. If it lasts for seconds, a route or
  // a mailbox has been corrupted, and the launch fails.
  template <int Count>
  WS_DEVICE void receive(int first, unsigned side) const {
    uint4 route[Count], message[Count];
    WS_UNROLL for (int b = 0; b < Count; b++) route[b] = route_at(first_out_ + first_in_ + first + b * blockDim.x);
    WS_ROLLED for (int polls = 0;; polls++) {
      bool is_late = false;
      WS_UNROLL for (int b = 0; b < Count; b++) message[b] = load_atomic(boxes() + route[b].w);
      for (const uint4 &each : message) is_late |= each.w != number_;
      if (!__any_sync(kAllLanes, is_late)) break;
      if (polls == 1 << 23) __trap();
    }
    WS_UNROLL for (int b = 0; b < Count; b++) {
      store_shared(shared_ + (route[b].x ^ side), message[b].x);
      store_shared(shared_ + (route[b].y ^ side), message[b].y);
      store_shared(shared_ + (route[b].z ^ side), message[b].z);
    }
  }

  const ResidentLaunch &launch_;
  unsigned number_;
  const unsigned shared_, first_box_;
  const int sent_, received_;  // the tile's, less those of the warps before
  const int first_in_;         // the route, counted from the first out
  const int first_out_;        // this thread's
};

}  // namespace
}  // namespace ws
