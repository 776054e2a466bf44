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
// between the barrier and the first message. A thread has up to `Batch` in flight.
template <int Threads, int Batch>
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
    uint4 route[Batch];
    load_routes(0, sent_, route);
    barrier();
    const auto number_at = [&](unsigned address) {
      return load_shared<unsigned>(shared_ + ((address & ~kNegated) ^ side)) ^ (address & kNegated);
    };
    WS_ROLLED for (int left = sent_; left > 0;) {
      uint4 message[Batch];
      WS_UNROLL for (int b = 0; b < Batch; b++) {
        if (b * Threads < left) message[b] = {number_at(route[b].x), number_at(route[b].y), number_at(route[b].z), number_};
      }
      WS_UNROLL for (int b = 0; b < Batch; b++) {
        if (b * Threads < left) store_atomic(boxes() + route[b].w, message[b]);
      }
      left -= Batch * Threads;
      load_routes(sent_ - left, left, route);
    }
  }

  // Ends with a barrier.
  WS_DEVICE void receive(unsigned side) {
    WS_ROLLED for (int left = received_; left > 0; left -= Batch * Threads) receive_batch(left, side);
    number_++;
    barrier();
  }

 private:
  // From the tile's route `first` on, which has `left` after it for this warp and later ones.
  WS_DEVICE void load_routes(int first, int left, uint4 (&route)[Batch]) const {
    const auto *routes = reinterpret_cast<const uint4 *>(launch_.routes + (first_out_ + first));
    WS_UNROLL for (int b = 0; b < Batch; b++) {
      if (b * Threads < left) route[b] = __ldg(routes + b * Threads);
    }
  }

  WS_DEVICE uint4 *boxes() const { return launch_.mail + (first_box_ + number_ % 2 * launch_.mailboxes); }

  // All blocks of the launch are running, so the wait is short. If it lasts for seconds, a route or
  // a mailbox has been corrupted, and the launch fails.
  WS_DEVICE void receive_batch(int left, unsigned side) const {
    uint4 route[Batch], message[Batch];
    load_routes(first_in_ + received_ - left, left, route);
    WS_ROLLED for (int polls = 0;; polls++) {
      bool is_late = false;
      WS_UNROLL for (int b = 0; b < Batch; b++) {
        message[b].w = number_;
        if (b * Threads < left) message[b] = load_atomic(boxes() + route[b].w);
      }
      for (const uint4 &each : message) is_late |= each.w != number_;
      if (!__any_sync(kAllLanes, is_late)) break;
      if (polls == 1 << 23) __trap();
    }
    WS_UNROLL for (int b = 0; b < Batch; b++) {
      if (b * Threads >= left) continue;
      store_shared(shared_ + (route[b].x ^ side), message[b].x);
      store_shared(shared_ + (route[b].y ^ side), message[b].y);
      store_shared(shared_ + (route[b].z ^ side), message[b].z);
    }
  }

  const ResidentLaunch &launch_;
  unsigned number_;
  const unsigned shared_, first_box_;
  const int sent_, received_;  // the tile's messages, less those of the warps before
  const int first_in_;         // the tile's route, counted from its first out
  const int first_out_;        // this thread's route
};

}  // namespace
}  // namespace ws
