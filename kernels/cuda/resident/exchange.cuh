// Swaps halos between thread blocks, through mailboxes in global memory. A message has its
// exchange's number in the same atomic access as its contents, so it needs no fence and no flag.
//
// Two sets of mailboxes in turn are enough: a block hears from all its receivers in one exchange
// before it writes to the same set in the one after.
#pragma once

#include "kernels/cuda/resident/context.cuh"

namespace ws {
namespace {

WS_DEVICE void load_routes(const ResidentLaunch &launch, const ResidentTile &tile) {
  const auto *routes = reinterpret_cast<const uint4 *>(launch.routes + tile.first_route);
  for (int i = int(threadIdx.x); i < tile.route_count; i += int(blockDim.x)) {
    store_shared(shared_base() + tile.routes + i * sizeof(Route), __ldg(routes + i));
  }
}

// One warp's share of a leg's exchanges. Every step waits for these, so all that can be is done
// before a barrier or while messages are on their way. A thread has up to `Batch` in flight.
template <int Threads, int Batch>
class Exchanges {
 public:
  WS_DEVICE explicit Exchanges(const ResidentLaunch &launch)
      : number_(uniform(int(context.first_exchange))),
        shared_(uniform(int(shared_base()))),
        sent_(batches_of(context.tile.sent)),
        received_(batches_of(context.tile.received)),
        out_(opaque(shared_base() + context.tile.routes + threadIdx.x * sizeof(Route))),
        in_(uniform(context.tile.sent * sizeof(Route))),
        side_1_(uniform((context.tile.sent + context.tile.received) * sizeof(Route))) {
    boxes_ = launch.mail + (2 * uniform(context.group) + number_ % 2) * launch.mailboxes;
    to_other_boxes_ = number_ % 2 ? -launch.mailboxes : launch.mailboxes;
  }

  // Starts with a barrier.
  WS_DEVICE void send(unsigned side) const {
    const unsigned routes = out_ + (side ? side_1_ : 0);
    in_batches<true>(sent_, routes, [&](auto &route) { send_batch(route); });
  }

  // Ends with a barrier.
  WS_DEVICE void receive(unsigned side) {
    const unsigned routes = out_ + in_ + (side ? side_1_ : 0);
    in_batches<false>(received_, routes, [&](auto &route) { receive_batch(route); });
    barrier();
    number_++, boxes_ += to_other_boxes_, to_other_boxes_ = -to_other_boxes_;
  }

 private:
  // How many of a tile's messages each thread of this warp has.
  static WS_DEVICE int batches_of(int messages) {
    return uniform((messages - warp_index() * kLanes + Threads - 1) / Threads);
  }

  template <int Count, bool WithBarrier, class Take>
  static WS_DEVICE void take_batch(int left, unsigned routes, Take take) {
    if constexpr (Count > 1) {
      if (left < Count) return take_batch<Count - 1, WithBarrier>(left, routes, take);
    }
    uint4 route[Count];
    WS_UNROLL for (int b = 0; b < Count; b++) route[b] =
        load_shared<uint4>(routes + b * Threads * sizeof(Route));
    if (WithBarrier) barrier();
    take(route);
  }

  // Calls take(an array of routes) for this thread's `count` routes. The first ones are loaded
  // before the barrier.
  template <bool WithBarrier, class Take>
  static WS_DEVICE void in_batches(int count, unsigned routes, Take take) {
    if (count == 0) return WithBarrier ? barrier() : void();
    take_batch<Batch, WithBarrier>(count, routes, take);
    WS_ROLLED for (int done = Batch; done < count; done++) {
      take_batch<1, false>(1, routes + done * Threads * sizeof(Route), take);
    }
  }

  template <int Count>
  WS_DEVICE void send_batch(const uint4 (&route)[Count]) const {
    const auto number_at = [&](unsigned address) {
      return load_shared<unsigned>(shared_ + (address & ~kNegated)) ^ (address & kNegated);
    };
    uint4 message[Count];
    WS_UNROLL for (int b = 0; b < Count; b++) {
      message[b] = {number_at(route[b].x), number_at(route[b].y), number_at(route[b].z), number_};
    }
    WS_UNROLL for (int b = 0; b < Count; b++) store_atomic(boxes_ + route[b].w, message[b]);
  }

  // All blocks of the launch are running, so the wait is short. If it lasts for seconds, a route or
  // a mailbox has been corrupted, and the launch fails.
  template <int Count>
  WS_DEVICE void receive_batch(const uint4 (&route)[Count]) const {
    uint4 message[Count];
    WS_ROLLED for (int polls = 0;; polls++) {
      bool is_late = false;
      WS_UNROLL for (int b = 0; b < Count; b++) message[b] = load_atomic(boxes_ + route[b].w);
      for (const uint4 &each : message) is_late |= each.w != number_;
      if (!__any_sync(kAllLanes, is_late)) break;
      if (polls == 1 << 23) __trap();
    }
    WS_UNROLL for (int b = 0; b < Count; b++) {
      store_shared(shared_ + route[b].x, message[b].x);
      store_shared(shared_ + route[b].y, message[b].y);
      store_shared(shared_ + route[b].z, message[b].z);
    }
  }

  unsigned number_;
  uint4 *boxes_;
  int to_other_boxes_;
  const unsigned shared_;
  const int sent_, received_;
  const unsigned out_;          // the address of this thread's first route
  const unsigned in_, side_1_;  // from there to its first route in, and to those of side 1
};

}  // namespace
}  // namespace ws
