#include "kernels/cuda/work_lists.cuh"

namespace ws {

WorkLists::~WorkLists() {
  if (sealed_.memory) CHECK(queue_, cudaFree, sealed_.memory);
}

size_t WorkLists::add_bytes(const void *data, size_t bytes) {
  const size_t offset = kept_.bytes + added_.size();
  const auto *first = static_cast<const char *>(data);
  added_.insert(added_.end(), first, first + bytes);
  added_.resize(ws_round_up(int64_t(added_.size()), sizeof(uint4)));
  return offset;
}

wavesim_status WorkLists::build_until_agreed(const std::function<void()> &build,
                                             wavesim_error *error) {
  constexpr int kMostBuilds = 4;  // enough if any one of them is wrong
  build();
  if (!builds_twice_) return WAVESIM_OK;
  for (int builds = 1; builds < kMostBuilds; builds++) {
    const std::vector<char> earlier = std::move(added_);
    added_.clear();
    build();
    if (added_ == earlier) return WAVESIM_OK;
    builds_differed_ = true;
  }
  return WS_FAIL(error, WAVESIM_FAULT,
                 "this machine computes the GPU's work lists differently each time");
}

wavesim_status WorkLists::reserve(size_t bytes, wavesim_error *error) {
  if (bytes <= capacity_) return WAVESIM_OK;
  void *larger;
  const size_t capacity = bytes + bytes / 4;
  WS_TRY(queue_.allocate(capacity, &larger, error));
  if (sealed_.memory) {
    queue_.copy(larger, sealed_.memory, kept_.bytes);
    CHECK(queue_, cudaStreamSynchronize, queue_.stream);
    CHECK(queue_, cudaFree, sealed_.memory);
  }
  sealed_.memory = static_cast<char *>(larger);
  capacity_ = capacity;
  return WAVESIM_OK;
}

wavesim_status WorkLists::publish(const std::function<void()> &build, wavesim_error *error) {
  added_.clear();
  WS_TRY(queue_.status(error));
  WS_TRY(build_until_agreed(build, error));
  const std::vector<char> added = std::move(added_);
  WS_TRY(reserve(kept_.bytes + added.size(), error));
  sealed_.bytes = kept_.bytes + added.size();
  sealed_.seal = kept_.seal + ws_word_sum(added.data(), added.size());
  queue_.copy(sealed_.memory + kept_.bytes, added.data(), added.size());
  return queue_.wait(error);
}

}  // namespace ws
