// The acoustic strip kernels for one precision. They take the plain interior of a large grid, where
// the tile kernel would spend half its time waiting for memory.
//
// A warp moves down a strip. Each row that it loads passes through a pipeline with a stage for each
// step of the pass, and the output of the last stage is stored. So loads, steps and stores overlap,
// and only the two ends of a strip have halos in y.
#include "kernels/acoustic/cuda/kernels.cuh"
#include "kernels/acoustic/cuda/stage.cuh"
#include "kernels/bits.h"

namespace ws {
namespace {

// Incoming rows in shared memory: a ring buffer of groups of U rows, of which one is being filled
// and one is in use. It also keeps the `Past` rows before those. Each lane sees only its own cells.
template <int U, int Past>
class RowRing {
  static constexpr int kGroups = 2 + (Past + U - 1) / U;

 public:
  static constexpr int rows = kGroups * U;

  // Takes its memory from `next`, and advances that.
  WS_DEVICE explicit RowRing(Cells *&next) : first_(next) { next += rows * kLanes; }

  // Row i of the group in use. Earlier groups have i < 0, and the next has i >= U.
  WS_DEVICE Cells &operator[](int i) const {
    const int row = (i + rows) % rows, group = current_ + row / U;
    return first_[((group < kGroups ? group : group - kGroups) * U + row % U) * kLanes];
  }

  // Volatile, or the compiler would keep in registers every row that a later stage needs.
  WS_DEVICE Cells read(int i) const {
    uint4 words;
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "r"(unsigned(__cvta_generic_to_shared(&(*this)[i]))));
    Cells cells;
    memcpy(&cells, &words, sizeof cells);
    return cells;
  }

  WS_DEVICE void rotate() { current_ = current_ + 1 < kGroups ? current_ + 1 : 0; }

 private:
  Cells *first_;
  int current_ = 0;
};

// The same value, which the compiler now knows to be the whole warp's and keeps in one register.
WS_DEVICE int uniform(int value) {
#if __CUDA_ARCH__ >= 800
  value = __reduce_max_sync(kAllLanes, value);
#endif
  return value;
}

WS_DEVICE uint64_t seal_of(const Cells &p, const Cells &v) {
  uint64_t sum = 0;
  WS_UNROLL for (int x = 0; x < kWidestRow; x++) {
    sum += ws_seal(ws_bits(p[x])) + ws_seal(ws_bits(v[x]));
  }
  return sum;
}

// One warp's work on one strip: T steps at radius R.
template <int R, int T, bool Checked>
class Pipeline {
  static constexpr int kHalo = R * T, kOwnRows = kLargeTile - 2 * kHalo;  // of a full tile
  static constexpr bool kRecompute = R > (WS_BITS == 32 ? 2 : 1);

  // The loop is unrolled over U rows. With U a multiple of R + 1, every row comes back to its
  // register and none needs to be moved.
  static constexpr int U = R == 1 ? 4 : R + 1;
  static_assert(U <= kStripOvershoot);

  static constexpr int kIdle = -1;

  using PRing = RowRing<U, 0>;
  using VRing = RowRing<U, R>;
  using StiffnessRing = RowRing<U, kHalo>;

 public:
  static constexpr int shared_rows = PRing::rows + VRing::rows + StiffnessRing::rows;

  WS_DEVICE Pipeline(const ws_layout &layout, const StripLaunch &launch, const Strip &strip,
                     Cells *shared)
      : layout_(layout), launch_(launch), p_(shared), v_(shared), stiffness_(shared) {
    const ws_span column = layout.axis[0].spans[strip.column],
                  top = layout.axis[1].spans[strip.row];
    const int x = column.load_begin + kWidestRow * int(threadIdx.x), y = top.load_begin;
    const int bottom = strip.tiles ? layout.axis[1].spans[strip.row + strip.tiles - 1].load_end : y;
    rows_ = uniform(bottom - y);
    readers_ = x < column.load_end ? 0 : kIdle;
    if (x >= column.begin && x < column.end) {
      readers_ = ws_index_map_of(&layout, WS_P, 0)->readers[x];
    }
    const int64_t corner = top.shot * layout.shot_bytes + layout.field[WS_P].offset +
                           y * row_bytes() + x * int64_t{sizeof(real)};
    from_ = launch.from + corner;
    to_ = launch.to + corner - kHalo * row_bytes();
    plane_ = static_cast<const real *>(layout.medium.plane[WS_STIFFNESS]) +
             ws_plane_index(layout.plane_pitch, x, y);
  }

  // Returns this thread's change to the balance.
  //
  // The warps of a block have neighbouring strips. They stay synchronised, so that each finds its
  // halo and its instructions in the caches.
  WS_DEVICE uint64_t run() {
    WS_UNROLL for (int i = 0; i < U; i++) fetch(i, rows_ > 0);
#pragma unroll 1
    for (int first = 0; __syncthreads_or(first < rows_); first += U) {
      take_group(first);
      p_.rotate(), v_.rotate(), stiffness_.rotate();
    }
    __pipeline_wait_prior(0);
    return readers_ == kIdle ? 0 : balance_;
  }

 private:
  WS_DEVICE int64_t row_bytes() const {
    return layout_.field[WS_P].pitch * int64_t{sizeof(real)};
  }
  WS_DEVICE int64_t p_to_v() const {
    return layout_.field[WS_V].offset - layout_.field[WS_P].offset;
  }

  // Rows are fetched one at a time between the stages, since a whole group would stall the warp.
  // Past the end of the strip the same row is fetched again, which saves a branch.
  WS_DEVICE void fetch(int i, bool go_on) {
    fetch_row(p_[i], reinterpret_cast<const real *>(from_));
    fetch_row(v_[i], reinterpret_cast<const real *>(from_ + p_to_v()));
    fetch_row(stiffness_[i], plane_);
    __pipeline_commit();
    from_ += go_on ? row_bytes() : 0;
    plane_ += go_on ? layout_.plane_pitch : 0;
  }

  // Whether the strip's i-th row lies where two tiles overlap. The seal expects two loads of it.
  static WS_DEVICE bool is_overlap(int i) {
    return unsigned(i) % kOwnRows < 2 * kHalo;
  }

  // A branch that is never taken, and that the compiler moves nothing across. Without it, the
  // compiler interleaves so many stages that their values do not fit in the registers.
  WS_DEVICE void fence(int i) const {
    if (rows_ < -i) __trap();
  }

  WS_DEVICE void take_group(int first) {
    // Bit i of each mask describes the group's i-th input row, or the output row of the same
    // iteration.
    const auto mask = [](bool bit) { return __ballot_sync(kAllLanes, bit); };
    const int in = first + int(threadIdx.x), out = in - kHalo;
    const unsigned loaded = mask(in < rows_);
    const unsigned loaded_twice =
        mask(is_overlap(in) & (in >= 2 * kHalo) & (in < rows_ - 2 * kHalo));
    const unsigned owned = mask((out >= kHalo) & (out < rows_ - kHalo));
    const unsigned read_twice = mask(is_overlap(out) | (out >= rows_ - 2 * kHalo));
    WS_UNROLL for (int i = 0; i < U; i++) {
      __pipeline_wait_prior(U - 1);
      Cells p = p_.read(i);
      const unsigned loads = (loaded >> i & 1) + (loaded_twice >> i & 1);
      if (Checked) balance_ -= seal_of(p, v_.read(i)) * loads;
      Cells v = v_.read(i - R);
      const ws_weights &w = *reinterpret_cast<const ws_weights *>(launch_.weights);
      WS_UNROLL for (int t = 0; t < T; t++) {
        if (t > 0) v = delays_[t - 1].pass(v);
        stages_[t].take(w, launch_.ones, stiffness_.read(i - R * (t + 1)), p, v);
        if (t == T / 2 - 1) {
          fence(i);
          fetch(U + i, first + U < rows_);
        }
      }
      if (readers_ > 0 && (owned >> i & 1)) store(p, v, readers_ << (read_twice >> i & 1));
      to_ += row_bytes();
    }
  }

  WS_DEVICE void store(Cells p, Cells v, unsigned readers) {
    WS_UNROLL for (int x = 0; x < kWidestRow; x++) {
      p[x] = ws_canonical(p[x]), v[x] = ws_canonical(v[x]);
    }
    *reinterpret_cast<Cells *>(to_) = p;
    *reinterpret_cast<Cells *>(to_ + p_to_v()) = v;
    if (Checked) balance_ += seal_of(p, v) * readers;
  }

  const ws_layout &layout_;
  const StripLaunch &launch_;
  PRing p_;
  VRing v_;
  StiffnessRing stiffness_;
  Stage<R, kRecompute> stages_[T];
  Delay<R> delays_[T - 1];
  const char *from_;   // this thread's cells of p in the next row to fetch
  const real *plane_;  // and of the stiffness
  char *to_;           // of p in the next row to come out
  int rows_;           // that the strip loads
  int readers_;        // of its column: 0 in the halo, and kIdle beyond it
  uint64_t balance_ = 0;
};

template <int R, int T, bool Checked>
__global__ void __launch_bounds__(kThreads, 1)
    step_strips(const __grid_constant__ ws_layout layout,
                const __grid_constant__ StripLaunch launch) {
  using Work = Pipeline<R, T, Checked>;
  extern __shared__ Cells rings[];
  const int index = blockIdx.x * kWarps + threadIdx.y;
  Strip strip = launch.strips[min(index, launch.count - 1)];
  if (index >= launch.count) strip.tiles = 0;
  Cells *shared = rings + threadIdx.y * Work::shared_rows * kLanes + threadIdx.x;
  const uint64_t balance = Work(layout, launch, strip, shared).run();
  if (!Checked) return;
  add_from_warp(&layout.counters->balance, balance);
  if (threadIdx.x == 0) add_from_thread(&layout.counters->tile_steps, strip.tiles * T);
}

template <int R, int T>
StripKernel describe() {
  return {{step_strips<R, T, false>, step_strips<R, T, true>},
          T,
          Pipeline<R, T, true>::shared_rows * kLanes * sizeof(Cells)};
}

}  // namespace

// As many steps as the registers hold.
template <>
StripKernel acoustic::strip_kernel<WS_BITS>(int radius) {
#if WS_BITS == 32
  if (radius == 1) return describe<1, 12>();
  if (radius == 2) return describe<2, 6>();
  return radius == 3 ? describe<3, 5>() : describe<4, 4>();
#else
  if (radius == 1) return describe<1, 10>();
  return radius == 2 ? describe<2, 6>() : StripKernel{};
#endif
}

}  // namespace ws
