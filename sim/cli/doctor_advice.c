#include "sim/cli/doctor_advice.h"

#include <assert.h>

// Returns the finding's `seen`, for the caller to fill in.
static wavesim_error *add(ws_diagnosis *diagnosis, const char *topic, ws_severity severity,
                          const char *advice) {
  assert(diagnosis->count < WS_MOST_FINDINGS);
  ws_finding *finding = &diagnosis->finding[diagnosis->count++];
  *finding = (ws_finding){.topic = topic, .severity = severity, .advice = advice};
  return &finding->seen;
}

// The arguments of "%d.%d" for a CUDA version.
#define VERSION(number) (number) / 1000, (number) % 1000 / 10

static void diagnose_missing_build(bool has_device_files, ws_diagnosis *diagnosis) {
  ws_explain(add(diagnosis, "build", has_device_files ? WS_WARNING : WS_NOTE,
                 "Runs use the CPU. To use an NVIDIA GPU, install the CUDA toolkit and run "
                 "./build.sh again."),
             "this build has no CUDA backend%s",
             has_device_files ? ", though the machine has NVIDIA's driver" : "");
}

static void diagnose_missing_driver(const ws_cuda_facts *cuda, bool has_device_files,
                                    ws_diagnosis *diagnosis) {
  if (has_device_files) {
    ws_explain(add(diagnosis, "driver", WS_WARNING,
                   "Runs use the CPU. Install the driver's libraries, or put libcuda.so.1 on the "
                   "library path; start a container with --gpus all or --nv."),
               "NVIDIA's kernel module is loaded, but its CUDA library was not found");
    return;
  }
  ws_explain(add(diagnosis, "driver", WS_NOTE,
                 "Runs use the CPU. If this machine has an NVIDIA GPU, install its driver; on a "
                 "cluster, run the doctor on a GPU node."),
             "no NVIDIA driver was found; this build is for CUDA %d.%d", VERSION(cuda->runtime));
}

static void diagnose_versions(const ws_cuda_facts *cuda, ws_diagnosis *diagnosis) {
  wavesim_error *seen;
  if (cuda->state == WS_CUDA_OLD_DRIVER) {
    seen = add(diagnosis, "driver", WS_FAULT,
               "No GPU can be used. Update the driver, or build with a toolkit that is no newer "
               "than it.");
  } else if (cuda->driver < cuda->runtime) {
    seen = add(diagnosis, "driver", WS_NOTE,
               "Native code runs, but the driver cannot compile this build for a GPU that it has "
               "none for. Update the driver if that is needed.");
  } else {
    seen = add(diagnosis, "driver", WS_FINE, NULL);
  }
  ws_explain(seen, "the driver supports CUDA %d.%d, and this build's runtime is %d.%d",
             VERSION(cuda->driver), VERSION(cuda->runtime));
}

void ws_diagnose_cuda(const ws_cuda_facts *cuda, bool has_device_files, ws_diagnosis *diagnosis) {
  if (cuda->state == WS_CUDA_NOT_BUILT) {
    diagnose_missing_build(has_device_files, diagnosis);
  } else if (cuda->state == WS_CUDA_NO_DRIVER) {
    diagnose_missing_driver(cuda, has_device_files, diagnosis);
  } else if (cuda->state == WS_CUDA_BROKEN) {
    ws_diagnose_unreachable(&cuda->why, diagnosis);
  } else {
    diagnose_versions(cuda, diagnosis);
  }
  if (cuda->state != WS_CUDA_NO_DEVICE) return;
  ws_explain(add(diagnosis, "devices", WS_WARNING,
                 "Runs use the CPU. Check CUDA_VISIBLE_DEVICES, and that the job or container was "
                 "given a GPU (Slurm: --gpus=1)."),
             "the driver shows no GPU");
}

void ws_diagnose_unreachable(const wavesim_error *why, ws_diagnosis *diagnosis) {
  *add(
      diagnosis, "access", WS_FAULT,
      "See in nvidia-smi whether another process holds the GPU, and in dmesg whether there are Xid "
      "errors. After those, or after an update of the driver, restart the machine.") = *why;
}

static void diagnose_code(const ws_gpu_facts *gpu, ws_diagnosis *diagnosis) {
  static const struct {
    ws_severity severity;
    const char *has, *advice;
  } cases[] = {
      [WS_CODE_NATIVE] = {WS_FINE, "native code", NULL},
      [WS_CODE_PORTABLE] = {WS_WARNING, "only PTX, to be compiled at start-up,",
                            "That can take minutes whenever the driver's cache lacks it. Run "
                            "./build.sh on this machine, with a toolkit that knows this GPU."},
      [WS_CODE_NONE] = {WS_FAULT, "no code that the driver can load",
                        "Run ./build.sh on this machine, with a toolkit that supports this GPU and "
                        "is no newer than the driver."},
  };
  ws_explain(add(diagnosis, "code", cases[gpu->code].severity, cases[gpu->code].advice),
             "this build has %s for compute capability %d.%d", cases[gpu->code].has, gpu->major,
             gpu->minor);
}

// Adds a note with `advice` if `notable`, and otherwise a finding that is fine.
static void diagnose_switch(ws_diagnosis *diagnosis, const char *topic, bool notable,
                            const char *seen, const char *advice) {
  ws_explain(add(diagnosis, topic, notable ? WS_NOTE : WS_FINE, notable ? advice : NULL), "%s",
             seen);
}

static void diagnose_memory(const ws_gpu_facts *gpu, ws_diagnosis *diagnosis) {
  const bool crowded = gpu->free_bytes < gpu->total_bytes / 2;
  ws_explain(add(diagnosis, "memory", crowded ? WS_WARNING : WS_FINE,
                 crowded ? "Other programs are using this GPU, and runs will share its time with "
                           "them. See nvidia-smi, or choose another GPU with --device."
                         : NULL),
             "%.1f GB of %.1f GB are free", 1e-9 * (double)gpu->free_bytes,
             1e-9 * (double)gpu->total_bytes);
}

void ws_diagnose_gpu(const ws_gpu_facts *gpu, ws_diagnosis *diagnosis) {
  diagnose_code(gpu, diagnosis);
  diagnose_switch(diagnosis, "watchdog", gpu->watchdog,
                  gpu->watchdog ? "a display's watchdog ends kernels that run for seconds"
                                : "no display limits how long a kernel may run",
                  "wavesim's launches are too short to trip it, but runs and the desktop slow each "
                  "other. Prefer a GPU that drives no display.");
  diagnose_switch(diagnosis, "ecc", !gpu->ecc,
                  gpu->ecc ? "the memory corrects errors" : "the memory has no ECC, or it is off",
                  "Leave the sentinels on: the seal catches flipped bits in its place. On a card "
                  "that has ECC, 'nvidia-smi -e 1' and a restart turn it on.");
  diagnose_memory(gpu, diagnosis);
  if (gpu->exclusive) {
    diagnose_switch(diagnosis, "sharing", true, "the GPU takes one process at a time",
                    "Give each run a GPU of its own with --device.");
  }
  if (gpu->cooperative) return;
  ws_explain(add(diagnosis, "launches", WS_FAULT,
                 "wavesim's kernels need them. Choose another GPU with --device, or use --backend "
                 "cpu."),
             "the GPU does not support cooperative launches here");
}

void ws_diagnose_stress(const ws_stress *stress, bool on_gpu, ws_diagnosis *diagnosis) {
  static const char untested[] =
      "Nothing is known about this device yet. Fix that cause and run the doctor again.";
  static const struct {
    ws_severity severity;
    const char *for_cpu, *for_gpu;
  } cases[] = {
      [WS_STRESS_PASSED] = {WS_FINE, NULL, NULL},
      [WS_STRESS_ERRATIC] =
          {WS_FAULT,
           "The processor or its memory makes occasional errors. Check cooling and overclocking, "
           "and "
           "test the memory. Until then, run with --set sentinels.twin=on.",
           "This GPU makes occasional errors. Check cooling, power and overclocking, and the error "
           "counts "
           "in 'nvidia-smi -q'. Until then, run with --set sentinels.twin=on."},
      [WS_STRESS_WRONG] =
          {WS_FAULT,
           "Try WAVESIM_SIMD=avx2 or portable. If this build fails on another machine too, suspect "
           "its compiler and flags; if not, the processor.",
           "Do not use this GPU. If this build fails on other GPUs too, suspect the toolkit or the "
           "driver; if not, the card."},
      [WS_STRESS_FAILED] =
          {WS_FAULT,
           "Look in dmesg for hardware errors or a lack of memory. If the machine is only busy, "
           "raise --timeout.",
           "Look in dmesg for Xid errors, and restart the machine if there are any. If it happens "
           "again, choose another GPU with --device."},
      [WS_STRESS_UNTESTED] = {WS_WARNING, untested, untested},
  };
  const ws_stress_outcome outcome = stress->outcome;
  *add(diagnosis, "stress", cases[outcome].severity,
       on_gpu ? cases[outcome].for_gpu : cases[outcome].for_cpu) = stress->detail;
}

ws_severity ws_worst_of(const ws_diagnosis *diagnosis) {
  ws_severity worst = WS_FINE;
  for (int i = 0; i < diagnosis->count; i++) worst = WS_MAX(worst, diagnosis->finding[i].severity);
  return worst;
}
