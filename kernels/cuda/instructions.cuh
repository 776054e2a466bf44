// The instructions that CUDA C++ lacks, or that its compiler would rearrange.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace ws {
namespace {

extern __shared__ float4 dynamic_shared[];

// In assembly, since the compiler would regroup the sum and spend four instructions on it.
template <class T>
WS_DEVICE T *rows_down(T *from, int rows, int row_bytes) {
  T *to;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(to) : "r"(rows), "r"(row_bytes), "l"(from));
  __builtin_assume(__isGlobal(to));
  return to;
}

// The address of dynamic shared memory, for the functions below.
WS_DEVICE unsigned shared_base() {
  return unsigned(__cvta_generic_to_shared(dynamic_shared));
}

// These move a value of 4 or 8 bytes, or of a multiple of 16. The compiler keeps them in order.
template <class T>
WS_DEVICE T load_shared(unsigned address) {
  constexpr int kWords = sizeof(T) / 4;
  unsigned w[kWords];
  if constexpr (kWords == 1) {
    asm volatile("ld.shared.b32 %0, [%1];" : "=r"(w[0]) : "r"(address));
  } else if constexpr (kWords == 2) {
    asm volatile("ld.shared.v2.b32 {%0, %1}, [%2];" : "=r"(w[0]), "=r"(w[1]) : "r"(address));
  } else {
    WS_UNROLL for (int i = 0; i < kWords; i += 4) {
      asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(w[i]), "=r"(w[i + 1]), "=r"(w[i + 2]), "=r"(w[i + 3])
                   : "r"(address + 4 * i));
    }
  }
  T value;
  memcpy(&value, w, sizeof value);
  return value;
}

template <class T>
WS_DEVICE void store_shared(unsigned address, const T &value) {
  constexpr int kWords = sizeof(T) / 4;
  unsigned w[kWords];
  memcpy(w, &value, sizeof value);
  if constexpr (kWords == 1) {
    asm volatile("st.shared.b32 [%0], %1;" ::"r"(address), "r"(w[0]));
  } else if constexpr (kWords == 2) {
    asm volatile("st.shared.v2.b32 [%0], {%1, %2};" ::"r"(address), "r"(w[0]), "r"(w[1]));
  } else {
    WS_UNROLL for (int i = 0; i < kWords; i += 4) {
      asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(address + 4 * i), "r"(w[i]),
                   "r"(w[i + 1]), "r"(w[i + 2]), "r"(w[i + 3]));
    }
  }
}

// Starts to copy from global to shared memory, or to write zeros there unless `reads`. These three
// need compute capability 8.0.
template <int Bytes>
WS_DEVICE void start_copy(unsigned to, const void *from, bool reads) {
  const int size = reads ? Bytes : 0;
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(size));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(to), "l"(from), "r"(size),
                 "n"(Bytes));
  }
}

WS_DEVICE void end_copy_group() {
  asm volatile("cp.async.commit_group;");
}

// Waits for all but this thread's last `Pending` groups.
template <int Pending>
WS_DEVICE void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

// A barrier for the thread block, which its warps may reach in different code. A barrier for only
// some of them would be no faster, and makes compute-sanitizer report races across the others.
WS_DEVICE void barrier() {
  asm volatile("barrier.sync 0;" ::: "memory");
}

// For kernels whose launches may overlap; these need compute capability 9.0. Until it has waited, a
// thread must not touch what the launch before it writes or reads.
WS_DEVICE void let_next_launch_start() {
  asm volatile("griddepcontrol.launch_dependents;");
}
WS_DEVICE void await_previous_launch() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

// These move 16 bytes as one atomic access, which a vector access is not promised to be. They need
// CUDA 12.3.
#if CUDART_VERSION >= 12030
WS_DEVICE void store_atomic(uint4 *to, uint4 words) {
  asm volatile(
      "{.reg .b64 l, h; .reg .b128 w; mov.b64 l, {%1, %2}; mov.b64 h, {%3, %4};"
      "mov.b128 w, {l, h}; st.relaxed.gpu.global.b128 [%0], w;}" ::"l"(to),
      "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w));
}

WS_DEVICE uint4 load_atomic(const uint4 *from) {
  uint4 words;
  asm volatile(
      "{.reg .b64 l, h; .reg .b128 w; ld.relaxed.gpu.global.b128 w, [%4];"
      "mov.b128 {l, h}, w; mov.b64 {%0, %1}, l; mov.b64 {%2, %3}, h;}"
      : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
      : "l"(from));
  return words;
}
#endif

WS_DEVICE void prefetch(const void *global) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
}

WS_DEVICE unsigned multiprocessor() {
  unsigned number;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(number));
  return number;
}

// The same value, which the compiler now knows to be the whole warp's and keeps in one register.
WS_DEVICE int uniform(int value) {
#if __CUDA_ARCH__ >= 800
  value = __reduce_max_sync(kAllLanes, value);
#endif
  return value;
}

// The same value, which the compiler must keep. It would otherwise compute it again in every loop,
// from special registers that are slow to read.
WS_DEVICE unsigned opaque(unsigned value) {
  return __shfl_xor_sync(kAllLanes, value, 0);
}

}  // namespace
}  // namespace ws
