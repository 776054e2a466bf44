// The lists that tell a launcher's thread blocks what to do. They lie in one array on the device,
// which is sealed like the engine's own tables.
#pragma once

#include <functional>
#include <vector>

#include "kernels/cuda/queue.cuh"
#include "kernels/engine/backend.h"

namespace ws {

// Where a list lies in that array.
template <class T>
struct List {
  size_t offset;
};

class WorkLists {
 public:
  WorkLists(Queue &queue, bool builds_twice) : queue_(queue), builds_twice_(builds_twice) {}
  WorkLists(const WorkLists &) = delete;
  ~WorkLists();

  // Replaces all lists but the kept ones by those that `build` adds. A wrong list could give a
  // wrong result that looks sound, so `build` may be called until two results in a row agree.
  wavesim_status publish(const std::function<void()> &build, wavesim_error *error);

  // For `build`. T must have no padding.
  template <class T>
  List<T> add(const std::vector<T> &list) {
    return {add_bytes(list.data(), list.size() * sizeof(T))};
  }

  // Keeps the present lists for good.
  void keep() { kept_ = sealed_; }

  // The device's copy, until the next `publish`.
  template <class T>
  const T *operator[](List<T> list) const {
    return reinterpret_cast<const T *>(sealed_.memory + list.offset);
  }

  ws_work_lists sealed() const { return sealed_; }
  size_t capacity() const { return capacity_; }
  bool builds_differed() const { return builds_differed_; }

 private:
  size_t add_bytes(const void *data, size_t bytes);
  wavesim_status build_until_agreed(const std::function<void()> &build, wavesim_error *error);
  wavesim_status reserve(size_t bytes, wavesim_error *error);

  Queue &queue_;
  const bool builds_twice_;
  bool builds_differed_ = false;
  std::vector<char> added_;
  ws_work_lists sealed_ = {}, kept_ = {};
  size_t capacity_ = 0;
};

}  // namespace ws
