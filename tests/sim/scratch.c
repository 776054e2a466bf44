#include "tests/sim/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/engine.h"

static char folder[] = "/tmp/wavesim-test-XXXXXX";

int enter_scratch(void **state) {
  (void)state;
  return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *entry, int type, struct FTW *walk) {
  (void)entry, (void)type, (void)walk;
  return remove(path);
}

int leave_scratch(void **state) {
  (void)state;
  return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

wavesim_options options_for(void **state) {
  const ws_backend *backend = ws_backend_named(*state);
  wavesim_error why;
  if (!backend || ws_backend_devices(backend, &why) == 0) skip();
  return (wavesim_options){.backend = *state, .threads = 1, .force = true};
}

wavesim *noisy_box(const char *override) {
  static const char text[] =
      "grid = { nx = 70; ny = 50; dx = 10; };"
      "time = { dt = 2e-3; steps = 200; }; scheme = { order = 4; };"
      "medium = { speed = 1500; };"
      "initial = { pressure = { type = \"random\"; mean = 0; deviation = 1;"
      "                         correlation_length = 30; }; };"
      "boundary = { all = \"free\"; };"
      "receivers = ( { x = 100; y = 200; }, { x = 400; y = 300; } );"
      "sentinels = { check_every = 50; twin = \"on\"; };";
  wavesim *simulation;
  wavesim_error error;
  assert_int_equal(wavesim_from_text(text, "box.cfg", &simulation, &error), WAVESIM_OK);
  if (override) assert_int_equal(wavesim_set(simulation, override, &error), WAVESIM_OK);
  return simulation;
}

static void note_event(void *context, const wavesim_event *event) {
  outcome *result = context;
  if (result->events++ == 0) result->first_event = *event;
}

outcome run_with(wavesim *simulation, wavesim_options options, const char *fault) {
  outcome result = {0};
  wavesim_fault parsed;
  if (fault) {
    assert_int_equal(wavesim_parse_fault(fault, &parsed, &result.error), WAVESIM_OK);
    options.faults = &parsed;
    options.fault_count = 1;
  }
  options.context = &result;
  options.on_event = note_event;
  result.status = wavesim_run(simulation, &options, &result.summary, &result.error);
  return result;
}

outcome run_and_free(wavesim *simulation, wavesim_options options, const char *fault) {
  const outcome result = run_with(simulation, options, fault);
  wavesim_free(simulation);
  return result;
}
