// Replaces this folder in a build without CUDA.
#include "kernels/inspect.h"
#include "kernels/range.h"

static wavesim_status no_such_gpu(int device, wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot use GPU %d in a build without CUDA", device);
}

void ws_inspect_cuda(ws_cuda_facts *facts) {
  *facts = (ws_cuda_facts){.state = WS_CUDA_NOT_BUILT};
}

wavesim_status ws_inspect_gpu(int device, ws_gpu_facts *facts, wavesim_error *error) {
  (void)facts;
  return no_such_gpu(device, error);
}

wavesim_status ws_time_gpu_copy(int device, size_t bytes, double *seconds, wavesim_error *error) {
  (void)bytes;
  (void)seconds;
  return no_such_gpu(device, error);
}

void ws_range_begin(const char *name) {
  (void)name;
}

void ws_range_end(void) {}
