// The doctor's findings for made-up facts about a machine.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "sim/cli/doctor_advice.h"

static const ws_gpu_facts sound_gpu = {.major = 9,
                                       .code = WS_CODE_NATIVE,
                                       .ecc = true,
                                       .cooperative = true,
                                       .total_bytes = 80000000000,
                                       .free_bytes = 79000000000};

// The worst finding must be of this topic and severity, and have these words in it.
static void expect(const ws_diagnosis *diagnosis, const char *topic, ws_severity severity,
                   const char *seen, const char *advice) {
  assert_int_equal(ws_worst_of(diagnosis), severity);
  int matches = 0;
  for (int i = 0; i < diagnosis->count; i++) {
    const ws_finding *finding = &diagnosis->finding[i];
    assert_int_equal(finding->advice == NULL, finding->severity == WS_FINE);
    matches += strcmp(finding->topic, topic) == 0 && finding->severity == severity &&
               strstr(finding->seen.message, seen) &&
               strstr(finding->advice ? finding->advice : "", advice);
  }
  assert_int_equal(matches, 1);
}

static void each_state_of_cuda_gets_its_advice(void **unused) {
  (void)unused;
  static const struct {
    ws_cuda_state state;
    int driver;
    bool has_device_files;
    ws_severity severity;
    const char *topic, *seen, *advice;
  } cases[] = {
      {WS_CUDA_NOT_BUILT, 0, false, WS_NOTE, "build", "no CUDA backend", "toolkit"},
      {WS_CUDA_NOT_BUILT, 0, true, WS_WARNING, "build", "has NVIDIA's driver", "toolkit"},
      {WS_CUDA_NO_DRIVER, 0, false, WS_NOTE, "driver", "CUDA 13.2", "install its driver"},
      {WS_CUDA_NO_DRIVER, 0, true, WS_WARNING, "driver", "library", "libcuda"},
      {WS_CUDA_OLD_DRIVER, 12080, true, WS_FAULT, "driver", "CUDA 12.8", "Update the driver"},
      {WS_CUDA_NO_DEVICE, 13020, true, WS_WARNING, "devices", "no GPU", "CUDA_VISIBLE_DEVICES"},
      {WS_CUDA_BROKEN, 13020, true, WS_FAULT, "access", "unknown error", "Xid"},
      {WS_CUDA_READY, 13000, true, WS_NOTE, "driver", "CUDA 13.0", "Native code runs"},
      {WS_CUDA_READY, 13020, true, WS_FINE, "driver", "runtime is 13.2", ""},
  };
  for (size_t i = 0; i < WS_COUNT(cases); i++) {
    const ws_cuda_facts cuda = {cases[i].state, cases[i].driver, 13020, .why = {"unknown error"}};
    ws_diagnosis diagnosis = {0};
    ws_diagnose_cuda(&cuda, cases[i].has_device_files, &diagnosis);
    expect(&diagnosis, cases[i].topic, cases[i].severity, cases[i].seen, cases[i].advice);
  }
}

#define EXPECT_WITH(change, ...)       \
  do {                                 \
    ws_gpu_facts gpu = sound_gpu;      \
    ws_diagnosis diagnosis = {0};      \
    gpu.change;                        \
    ws_diagnose_gpu(&gpu, &diagnosis); \
    expect(&diagnosis, __VA_ARGS__);   \
  } while (0)

static void each_fact_about_a_gpu_gets_its_advice(void **unused) {
  (void)unused;
  EXPECT_WITH(minor = 1, "code", WS_FINE, "native code for compute capability 9.1", "");
  EXPECT_WITH(code = WS_CODE_PORTABLE, "code", WS_WARNING, "at start-up", "./build.sh");
  EXPECT_WITH(code = WS_CODE_NONE, "code", WS_FAULT, "no code", "./build.sh");
  EXPECT_WITH(watchdog = true, "watchdog", WS_NOTE, "watchdog", "no display");
  EXPECT_WITH(ecc = false, "ecc", WS_NOTE, "no ECC", "sentinels");
  EXPECT_WITH(free_bytes = 3000000000, "memory", WS_WARNING, "3.0 GB of 80.0", "--device");
  EXPECT_WITH(exclusive = true, "sharing", WS_NOTE, "one process", "--device");
  EXPECT_WITH(cooperative = false, "launches", WS_FAULT, "cooperative", "--backend cpu");
}

static void only_a_misbehaving_device_is_a_fault(void **unused) {
  (void)unused;
  static const struct {
    ws_stress_outcome outcome;
    ws_severity severity;
    const char *advice[2];  // for the CPU, and for a GPU
  } cases[] = {
      {WS_STRESS_PASSED, WS_FINE, {"", ""}},
      {WS_STRESS_ERRATIC, WS_FAULT, {"test the memory", "nvidia-smi"}},
      {WS_STRESS_WRONG, WS_FAULT, {"WAVESIM_SIMD", "Do not use this GPU"}},
      {WS_STRESS_FAILED, WS_FAULT, {"--timeout", "Xid"}},
      {WS_STRESS_UNTESTED, WS_WARNING, {"again", "again"}},
  };
  for (size_t i = 0; i < WS_COUNT(cases); i++) {
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
      const ws_stress stress = {cases[i].outcome, {"the detail"}};
      ws_diagnosis diagnosis = {0};
      ws_diagnose_stress(&stress, on_gpu, &diagnosis);
      expect(&diagnosis, "stress", cases[i].severity, "the detail", cases[i].advice[on_gpu]);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_state_of_cuda_gets_its_advice),
      cmocka_unit_test(each_fact_about_a_gpu_gets_its_advice),
      cmocka_unit_test(only_a_misbehaving_device_is_a_fault),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
