// Random problems that use every feature of the kernels, and ways to run them.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernels/acoustic/acoustic.h"
#include "kernels/reference/reference.h"

enum { DENSITY = 1, ATTENUATION = 2, WALLS = 4, MAPS = 8, EVERYTHING = 15 };

typedef struct {
  int nx, ny, order;
  ws_precision precision;
  const char *sides;  // left, right, top, bottom: a(bsorbing), f(ree), r(igid) or p(eriodic)
  int features;
  int width;  // of the PML; 0 for 6
  uint64_t seed;
  int medium;       // picks the planes, the damping and the losses among those of one seed
  bool transposed;  // widens the PML, if that needs it
} recipe;

typedef struct {
  ws_problem problem;
  ws_state state;  // noise
} sample;

sample make_sample(const recipe *how);
void release_sample(sample *made);

// The same medium and as many receivers, with the shot's own points and noise.
sample make_shot(const recipe *how, int shot);

enum { SIDE_PAIRS = 10 };
extern const char *const side_pairs[SIDE_PAIRS];  // all that one axis can have

// Its `sides` are valid until the next call.
recipe random_recipe(uint64_t number, ws_engine_options *options);

recipe transposed_recipe(recipe how);  // without the maps

// WAVESIM_TEST_CASES asks for more or fewer.
uint64_t random_cases(uint64_t usual);

void *zeros(size_t count, size_t size);

// The signed distance in rows; on a periodic axis, the shorter way round.
int rows_between(const ws_axis *axis, int from, int to);

#define assert_ok(call)                                      \
  do {                                                       \
    wavesim_error error = {{0}};                             \
    if ((call) != WAVESIM_OK) fail_msg("%s", error.message); \
  } while (0)

// The backend that a test's state names. Skips the test if it cannot run here.
const ws_backend *backend_of(void **state);

#define ON_BACKEND(test, name) \
  { #test " on " name, test, NULL, NULL, (void *)(name) }
#define ON_FAST_BACKENDS(test) ON_BACKEND(test, "cpu"), ON_BACKEND(test, "cuda")
#define ON_ALL_BACKENDS(test) ON_BACKEND(test, "reference"), ON_FAST_BACKENDS(test)

// Limits the run to the tests whose names match `pattern`. False, with a message, if none does.
bool select_tests(const char *pattern, const struct CMUnitTest *tests, size_t count);

// An engine loaded with the sample's state.
ws_engine *open_sample(const ws_backend *backend, const sample *made, ws_engine_options options);

// The CUDA backend's shapes that ask for one of its kernels, and the one with the shared memory of
// a small card.
enum { SMALL_CARD = 3, PIPELINE, RESIDENT, TILES, WIDE_PIPELINE };

// Fails if the engine lacks the kernel that `shape` asks for. Skips the test instead on a card that
// may have too little shared memory for it.
void assert_has_shape(const ws_engine *engine, int shape);

// Runs a checked window, with at most one injected fault.
ws_report run_window(ws_engine *engine, int64_t steps, const ws_injection *fault);

// Enough for the traces of any segment in the tests.
typedef struct {
  _Alignas(double) char bytes[1 << 20];
} trace_buffer;

// Runs a checked window without faults, and keeps its traces.
ws_report record_window(ws_engine *engine, int64_t steps, trace_buffer *traces);

ws_report run_segment(ws_engine *engine, const ws_segment *segment, trace_buffer *traces);

// A bit for each pair whose figures differ.
unsigned broken_pairs(const ws_report *report);

// Copies the engine's base into the sample's state, as that of `step`.
void save_state(ws_engine *engine, sample *made, int64_t step);
