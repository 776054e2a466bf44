// wavesim doctor: examines CUDA, each GPU and the CPU, and reports what it finds. This process
// never touches a GPU, so that it can report one that crashes or hangs.

#include <stdio.h>

#include "base/machine.h"
#include "kernels/injection.h"
#include "sim/cli/command.h"
#include "sim/cli/doctor_advice.h"
#include "sim/cli/isolate.h"
#include "sim/cli/run_options.h"

typedef struct {
  const ws_call *call;
  double seconds, timeout;
  wavesim_options options;  // of the stress tests, without backend and device
  wavesim_fault faults[WS_MAX_INJECTIONS];
  ws_severity worst;
} doctor_run;

typedef struct {
  int device;
  ws_gpu_facts facts;
} gpu_query;

static const char *const severity_names[] = {
    [WS_FINE] = "ok", [WS_NOTE] = "note", [WS_WARNING] = "warning", [WS_FAULT] = "fault"};

static void print_findings(const char *title, const ws_diagnosis *diagnosis) {
  puts(title);
  for (int i = 0; i < diagnosis->count; i++) {
    const ws_finding *finding = &diagnosis->finding[i];
    printf("  %-8s %-9s %s\n", severity_names[finding->severity], finding->topic,
           finding->seen.message);
    if (finding->advice) printf("%21s%s\n", "", finding->advice);
  }
  putchar('\n');
  fflush(stdout);
}

static json_t *json_findings(const ws_diagnosis *diagnosis) {
  json_t *findings = json_array();
  for (int i = 0; i < diagnosis->count; i++) {
    const ws_finding *finding = &diagnosis->finding[i];
    json_t *entry = json_pack("{s:s, s:s, s:o, s:s?}", "topic", finding->topic, "severity",
                              severity_names[finding->severity], "seen",
                              ws_json_text(finding->seen.message), "advice", finding->advice);
    if (json_array_append_new(findings, entry) == 0) continue;
    json_decref(findings);
    return NULL;
  }
  return findings;
}

// Takes ownership of `facts`. It is stored with the findings under `key` in the JSON, or appended
// if that is a list.
static wavesim_status report(doctor_run *self, const char *title, const char *key, json_t *facts,
                             const ws_diagnosis *diagnosis, wavesim_error *error) {
  self->worst = WS_MAX(self->worst, ws_worst_of(diagnosis));
  json_t *json = self->call->json;
  if (!json) {
    json_decref(facts);
    print_findings(title, diagnosis);
    return WAVESIM_OK;
  }
  int failed = json_object_set_new(facts, "findings", json_findings(diagnosis));
  json_t *list = json_object_get(json, key);
  failed |= list ? json_array_append_new(list, facts) : json_object_set_new(json, key, facts);
  return failed ? WS_OUT_OF_MEMORY(error) : WAVESIM_OK;
}

static wavesim_status query_cuda(void *facts, WS_UNUSED wavesim_error *error) {
  ws_inspect_cuda(facts);
  return WAVESIM_OK;
}

static wavesim_status query_gpu(void *data, wavesim_error *error) {
  gpu_query *query = data;
  return ws_inspect_gpu(query->device, &query->facts, error);
}

static json_t *json_version(int number) {
  return number ? json_sprintf("%d.%d", number / 1000, number % 1000 / 10) : json_null();
}

static wavesim_status examine_cuda(doctor_run *self, ws_cuda_facts *cuda, wavesim_error *error) {
  const wavesim_status status = ws_isolate(query_cuda, cuda, sizeof *cuda, self->timeout, error);
  if (status == WAVESIM_FAULT) {
    *cuda = (ws_cuda_facts){.state = WS_CUDA_BROKEN, .why = *error};
  } else {
    WS_TRY(status);
  }
  ws_diagnosis diagnosis = {0};
  ws_diagnose_cuda(cuda, ws_has_nvidia_driver(), &diagnosis);
  json_t *facts = json_pack("{s:b, s:o, s:o}", "built", cuda->state != WS_CUDA_NOT_BUILT, "driver",
                            json_version(cuda->driver), "runtime", json_version(cuda->runtime));
  return report(self, "CUDA", "cuda", facts, &diagnosis, error);
}

static json_t *json_gpu(int device, const ws_gpu_facts *gpu) {
  static const char *const codes[] = {
      [WS_CODE_NATIVE] = "native", [WS_CODE_PORTABLE] = "ptx", [WS_CODE_NONE] = "none"};
  return json_pack("{s:i, s:o, s:o, s:s, s:b, s:b, s:I, s:I}", "device", device, "name",
                   ws_json_text(gpu->name), "compute_capability",
                   json_sprintf("%d.%d", gpu->major, gpu->minor), "code", codes[gpu->code],
                   "watchdog", gpu->watchdog, "ecc", gpu->ecc, "total_bytes",
                   (json_int_t)gpu->total_bytes, "free_bytes", (json_int_t)gpu->free_bytes);
}

// Of the CPU if `gpu` is NULL.
static wavesim_status stress_device(const doctor_run *self, const gpu_query *gpu,
                                    ws_diagnosis *diagnosis, wavesim_error *error) {
  enum { COMPILING_FACTOR = 20 };  // there are no heartbeats while the driver compiles PTX
  wavesim_options options = self->options;
  options.backend = gpu ? "cuda" : "cpu";
  options.device = gpu ? gpu->device : 0;
  const bool compiles = gpu && gpu->facts.code == WS_CODE_PORTABLE;
  const double timeout = self->timeout * (compiles ? COMPILING_FACTOR : 1);
  ws_stress stress;
  WS_TRY(ws_stress_test(&options, self->seconds, timeout, &stress, error));
  ws_diagnose_stress(&stress, gpu != NULL, diagnosis);
  return WAVESIM_OK;
}

static wavesim_status examine_gpu(doctor_run *self, int device, wavesim_error *error) {
  gpu_query gpu = {.device = device};
  const wavesim_status status = ws_isolate(query_gpu, &gpu, sizeof gpu, self->timeout, error);
  char title[sizeof gpu.facts.name + 32];
  snprintf(title, sizeof title, "GPU %d%s%s", device, *gpu.facts.name ? ": " : "", gpu.facts.name);
  ws_diagnosis diagnosis = {0};
  if (status == WAVESIM_FAULT) {
    ws_diagnose_unreachable(error, &diagnosis);
    return report(self, title, "gpus", json_pack("{s:i}", "device", device), &diagnosis, error);
  }
  WS_TRY(status);
  ws_diagnose_gpu(&gpu.facts, &diagnosis);
  if (ws_worst_of(&diagnosis) < WS_FAULT) WS_TRY(stress_device(self, &gpu, &diagnosis, error));
  return report(self, title, "gpus", json_gpu(device, &gpu.facts), &diagnosis, error);
}

static wavesim_status examine_gpus(doctor_run *self, int count, wavesim_error *error) {
  json_t *json = self->call->json;
  if (json && json_object_set_new(json, "gpus", json_array()) != 0) return WS_OUT_OF_MEMORY(error);
  const int64_t only = ws_given_whole(self->call, "device", -1);
  if (only >= count && self->worst < WS_FAULT) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "there is no GPU %lld: this build sees %d here, numbered from 0",
                   (long long)only, count);
  }
  for (int device = 0; device < count; device++) {
    if (only < 0 || device == only) WS_TRY(examine_gpu(self, device, error));
  }
  return WAVESIM_OK;
}

// The CPU is tested even if there is a GPU, since it checks the GPU's results and is the fallback.
static wavesim_status examine_cpu(doctor_run *self, wavesim_error *error) {
  ws_diagnosis diagnosis = {0};
  WS_TRY(stress_device(self, NULL, &diagnosis, error));
  return report(self, "CPU", "cpu", json_object(), &diagnosis, error);
}

static wavesim_status read_options(const ws_call *call, doctor_run *self, wavesim_error *error) {
  *self = (doctor_run){.call = call,
                       .seconds = ws_given_number(call, "seconds", 3),
                       .timeout = ws_given_number(call, "timeout", 60)};
  if (self->timeout < 1) return WS_FAIL(error, WAVESIM_BAD_INPUT, "--timeout must be at least 1");
  self->options.faults = self->faults;
  return ws_given_faults(call, self->faults, &self->options.fault_count, error);
}

static wavesim_status run_doctor(const ws_call *call, wavesim_error *error) {
  doctor_run self;
  ws_cuda_facts cuda = {0};
  WS_TRY(read_options(call, &self, error));
  WS_TRY(examine_cuda(&self, &cuda, error));
  WS_TRY(examine_gpus(&self, cuda.gpus, error));
  WS_TRY(examine_cpu(&self, error));
  if (self.worst == WS_FAULT) return WS_FAIL(error, WAVESIM_DIFFERENT, "the doctor found a fault");
  if (!call->json)
    printf("No fault found%s.\n", self.worst == WS_WARNING ? ", but see the warnings" : "");
  return WAVESIM_OK;
}

const ws_command ws_doctor_command = {
    .name = "doctor",
    .summary = "Test this machine's GPUs, its CPU and this build.",
    .details =
        "It looks at the driver and at each GPU, gives every device a stress test that is checked\n"
        "against the reference solver, and advises on what it finds. It exits with 1 on a fault.",
    .options =
        (const ws_option[]){
            {"device", WS_WHOLE, "N", "leave out the other GPUs"},
            {"seconds", WS_NUMBER, "S", "the time under load for each device; 3 by default"},
            {"timeout", WS_NUMBER, "S", "the silence that counts as a hang; 60 by default"},
            {"inject", WS_TEXT, "KIND@STEP[:SEED]", "inject a fault under load; may be repeated"},
            WS_OPTION_JSON,
            {0},
        },
    .run = run_doctor,
};
