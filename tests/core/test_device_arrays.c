// The in-memory calls with arrays on a GPU, and on the caller's stream.
#include "tests/core/example.h"

#ifdef WAVESIM_HAVE_CUDA
#include <cuda_runtime_api.h>
#include <unistd.h>

#define assert_cuda(call) assert_int_equal((call), cudaSuccess)

static void pause_stream(void *unused) {
  (void)unused;
  usleep(50000);
}

// Moves an array to the device. It holds NaN until a copy that waits on `stream` behind a pause, so
// a solver that did not follow the stream would refuse it. Returns the allocation.
static void *move_to_device(wavesim_array *array, cudaStream_t stream) {
  const size_t bytes = (size_t)array->count * array->type;
  char *memory;
  assert_cuda(cudaMalloc((void **)&memory, 2 * bytes));
  assert_cuda(cudaMemset(memory, 0xff, bytes));
  assert_cuda(cudaMemcpy(memory + bytes, array->data, bytes, cudaMemcpyHostToDevice));
  assert_cuda(cudaStreamSynchronize(cudaStreamLegacy));
  assert_cuda(cudaLaunchHostFunc(stream, pause_stream, NULL));
  assert_cuda(cudaMemcpyAsync(memory, memory + bytes, bytes, cudaMemcpyDeviceToDevice, stream));
  array->data = memory;
  array->on_device = true;
  return memory;
}

static void run_on_stream(void **state, cudaStream_t stream) {
  example *given = make_example(0);
  given->medium.density = DOUBLES(given->density);
  const result wanted = run_fresh(&(void *){"cpu"}, (wavesim_solver_options){0}, given);
  wavesim_solver *solver = open_solver(state, (wavesim_solver_options){.stream = stream});
  void *memory[6];
  memory[0] = move_to_device(&given->medium.density, stream);
  memory[1] = move_to_device(&given->medium.speed, stream);
  assert_ok(wavesim_set_medium(solver, &given->medium, &error));
  memory[2] = move_to_device(&given->shots.wavelets, stream);
  memory[3] = move_to_device(&given->shots.receiver_positions, stream);
  memory[4] = move_to_device(&given->shots.source_positions, stream);
  assert_ok(wavesim_set_shots(solver, &given->shots, &error));

  // A solver that did not follow the stream would have its traces overwritten by these zeros.
  result found = {0};
  memory[5] =
      move_to_device(&(wavesim_array){found.values, TRACE_VALUES, WAVESIM_FLOAT32, false}, stream);
  const wavesim_output traces = {memory[5], TRACE_VALUES, WAVESIM_FLOAT32, true};
  assert_ok(wavesim_forward(solver, &traces, &found.summary, &error));
  assert_cuda(cudaStreamSynchronize(stream));
  assert_cuda(
      cudaMemcpy(found.values, traces.data, sizeof(float) * TRACE_VALUES, cudaMemcpyDeviceToHost));
  assert_same_result(&found, &wanted);
  assert_string_equal(found.summary.backend, "cuda");
  wavesim_solver_close(solver);
  for (int i = 0; i < 6; i++) assert_cuda(cudaFree(memory[i]));
  free(given);
}
#endif

static void device_arrays_follow_the_callers_stream(void **state) {
  wavesim_solver_close(open_solver(state, (wavesim_solver_options){0}));
#ifdef WAVESIM_HAVE_CUDA
  cudaStream_t stream;
  assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  run_on_stream(state, stream);
  assert_cuda(cudaStreamDestroy(stream));
  run_on_stream(state, NULL);
#else
  fail_msg("the library has CUDA, but this test was built without it");
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {ON_BACKEND(device_arrays_follow_the_callers_stream, "cuda")};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
