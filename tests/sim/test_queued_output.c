// The path that snapshots take from a GPU, tested without one. The linker wraps the engine's calls,
// so that the solver takes the CPU backend for a device whose copies arrive only at `finish`.
#include "config/config.h"
#include "sim/solver/solver.h"
#include "tests/sim/scratch.h"

enum { WIDTH = 420, HEIGHT = 330, SHOTS = 2, SNAPSHOTS = 13 };

typedef struct {
  ws_rect cells;
  void *to;
  int64_t pitch;
} queued_read;

static struct {
  bool is_in_use, damages_copies;
  size_t pinned_bytes, most_pinned_bytes;
  int reads;
  queued_read read[SHOTS];
} device;

bool __wrap_ws_backend_is_host(WS_UNUSED const ws_backend *backend) {
  return !device.is_in_use;
}

void __wrap_ws_engine_pin(WS_UNUSED ws_engine *engine, WS_UNUSED void *memory, size_t bytes,
                          bool pinned) {
  if (!pinned) device.reads = 0;  // unpinning waits for them
  device.pinned_bytes += pinned ? bytes : -bytes;
  device.most_pinned_bytes = WS_MAX(device.most_pinned_bytes, device.pinned_bytes);
}

void __wrap_ws_engine_queue_read(WS_UNUSED ws_engine *engine, WS_UNUSED ws_state_id which,
                                 WS_UNUSED int field, ws_rect cells, void *to, int64_t pitch) {
  assert_in_range(device.reads, 0, SHOTS - 1);
  device.read[device.reads++] = (queued_read){cells, to, pitch};
}

wavesim_status __real_ws_engine_finish(ws_engine *engine, void *traces, ws_report *report,
                                       wavesim_error *error);
wavesim_status __wrap_ws_engine_finish(ws_engine *engine, void *traces, ws_report *report,
                                       wavesim_error *error) {
  while (device.reads > 0) {
    const queued_read read = device.read[--device.reads];
    WS_TRY(ws_engine_read(engine, WS_HEAD, WS_PRIMARY, read.cells, read.to, read.pitch, error));
    if (device.damages_copies && device.reads == 0) *(char *)read.to ^= 1;
  }
  return __real_ws_engine_finish(engine, traces, report, error);
}

typedef struct {
  wavesim_status status;
  size_t bytes;  // of a snapshot
  int commits;
  uint64_t hash;  // of all snapshots, in order
} output;

static wavesim_status write_output(void *context, const ws_verified *verified,
                                   WS_UNUSED ws_alarm *damage, WS_UNUSED wavesim_error *error) {
  output *found = context;
  for (size_t i = 0; verified->snapshot && i < found->bytes / 4; i++) {
    found->hash = found->hash * 31 + ((const uint32_t *)verified->snapshot)[i];
  }
  return WAVESIM_OK;
}

static wavesim_status commit_output(void *context, const ws_verified *verified,
                                    WS_UNUSED wavesim_error *error) {
  ((output *)context)->commits += verified->snapshot != NULL;
  return WAVESIM_OK;
}

// `spare_snapshots` is how many whole snapshots fit in the spare memory.
static output solve(bool on_device, int stride, double spare_snapshots) {
  static const char text[] =
      "grid = { nx = 420; ny = 330; dx = 10; }; time = { steps = 36; }; medium = { speed = 1500; };"
      "sources = ( { x = 300; y = 300; wavelet = \"sine\"; frequency = 20; } );"
      "initial = { pressure = { type = \"random\"; mean = 0; deviation = 1; }; };"
      "shots = { count = 2; source_step = [900, 0]; };";
  const ws_lattice nodes = {0, 0, WIDTH / stride, HEIGHT / stride, stride};
  output found = {.bytes = sizeof(float) * SHOTS * nodes.width * nodes.height};
  const ws_sink sink = {&found, 3, nodes, .write = write_output, .commit = commit_output};
  const ws_solver_options options = {.backend = "cpu", .check_every = 12};
  wavesim_error error;
  ws_config *config;
  ws_model survey = {0}, batch = {0};
  ws_solver *solver;
  device.is_in_use = on_device;
  device.most_pinned_bytes = 0;
  assert_int_equal(ws_config_parse(text, "box", (ws_overrides){0}, &config, &error), WAVESIM_OK);
  assert_int_equal(ws_model_build(&config->spec, (ws_model_options){0}, &survey, &error),
                   WAVESIM_OK);
  assert_int_equal(ws_model_build_batch(&survey, (ws_batch){0, SHOTS}, &batch, &error), WAVESIM_OK);
  batch.spare_bytes = spare_snapshots * sizeof(float[SHOTS][HEIGHT][WIDTH]);
  assert_int_equal(ws_solver_open(&options, &solver, &error), WAVESIM_OK);
  found.status = ws_solver_solve(solver, &batch, &sink, &(ws_reloads){0}, &error);
  ws_solver_close(solver);
  assert_int_equal(device.pinned_bytes, 0);
  ws_model_release(&batch);
  ws_model_release(&survey);
  ws_config_free(config);
  return found;
}

static void snapshots_are_those_of_a_host_backend(WS_UNUSED void **state) {
  for (int stride = 1; stride <= 3; stride += 2) {
    const output expected = solve(false, stride, 1000);
    assert_int_equal(device.most_pinned_bytes, 0);
    for (int is_tight = 0; is_tight < 2; is_tight++) {
      const output found = solve(true, stride, is_tight ? 4 : 1000);
      assert_int_equal(found.status, WAVESIM_OK);
      assert_int_equal(found.commits, SNAPSHOTS);
      assert_int_equal(found.hash, expected.hash);
      assert_int_equal(device.most_pinned_bytes == 0, is_tight);
    }
  }
}

static void a_snapshot_that_is_damaged_on_its_way_is_not_committed(WS_UNUSED void **state) {
  device.damages_copies = true;
  for (int stride = 1; stride <= 3; stride += 2) {
    const output found = solve(true, stride, 1000);
    assert_int_equal(found.status, WS_RELOAD);
    assert_int_equal(found.commits, 1);  // that of step 0, which comes from the host
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(snapshots_are_those_of_a_host_backend),
      cmocka_unit_test(a_snapshot_that_is_damaged_on_its_way_is_not_committed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
