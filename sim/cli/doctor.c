// wavesim doctor: examines CUDA, each GPU and the CPU, and reports what it finds. This process
// never touches a GPU, so that it lives to tell of one that crashes or hangs.
#include "sim/cli/doctor.h"

#include <stdio.h>
#include <unistd.h>

#include "kernels/damage.h"
#include "sim/cli/cli.h"

typedef struct {
  const ws_call *call;
  double seconds, patience;
  wavesim_options options;  // of the stress tests, but for where they run
  wavesim_fault faults[WS_MAX_DAMAGES];
  ws_severity worst;
} visit;

typedef struct {
  int device;
  ws_gpu_facts facts;
} gpu_question;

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

// Takes `facts`, which with the findings becomes the JSON's member `key`, or joins the list there.
static wavesim_status report(visit *self, const char *title, const char *key, json_t *facts,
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

static wavesim_status ask_cuda(void *facts, const ws_path *folder, wavesim_error *error) {
  (void)folder;
  (void)error;
  ws_inspect_cuda(facts);
  return WAVESIM_OK;
}

static wavesim_status ask_gpu(void *data, const ws_path *folder, wavesim_error *error) {
  (void)folder;
  gpu_question *question = data;
  return ws_inspect_gpu(question->device, &question->facts, error);
}

static json_t *json_version(int number) {
  return number ? json_sprintf("%d.%d", number / 1000, number % 1000 / 10) : json_null();
}

static wavesim_status examine_cuda(visit *self, ws_cuda_facts *cuda, wavesim_error *error) {
  const wavesim_status status = ws_isolate(ask_cuda, cuda, sizeof *cuda, self->patience, error);
  if (status == WAVESIM_FAULT) {
    *cuda = (ws_cuda_facts){.state = WS_CUDA_BROKEN, .why = *error};
  } else {
    WS_TRY(status);
  }
  ws_diagnosis diagnosis = {0};
  ws_diagnose_cuda(cuda, access("/dev/nvidiactl", F_OK) == 0, &diagnosis);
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
static wavesim_status stress_device(const visit *self, const gpu_question *gpu,
                                    ws_diagnosis *diagnosis, wavesim_error *error) {
  enum { COMPILING_FACTOR = 20 };  // the driver compiles in silence
  wavesim_options options = self->options;
  options.backend = gpu ? "cuda" : "cpu";
  options.device = gpu ? gpu->device : 0;
  const bool compiles = gpu && gpu->facts.code == WS_CODE_PORTABLE;
  const double patience = self->patience * (compiles ? COMPILING_FACTOR : 1);
  ws_stress stress;
  WS_TRY(ws_stress_test(&options, self->seconds, patience, &stress, error));
  ws_diagnose_stress(&stress, gpu != NULL, diagnosis);
  return WAVESIM_OK;
}

static wavesim_status examine_gpu(visit *self, int device, wavesim_error *error) {
  gpu_question gpu = {.device = device};
  const wavesim_status status = ws_isolate(ask_gpu, &gpu, sizeof gpu, self->patience, error);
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

static wavesim_status examine_gpus(visit *self, int count, wavesim_error *error) {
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

// With a GPU too, since the CPU is its judge and its stand-in.
static wavesim_status examine_cpu(visit *self, wavesim_error *error) {
  ws_diagnosis diagnosis = {0};
  WS_TRY(stress_device(self, NULL, &diagnosis, error));
  return report(self, "CPU", "cpu", json_object(), &diagnosis, error);
}

static wavesim_status read_options(const ws_call *call, visit *self, wavesim_error *error) {
  *self = (visit){.call = call,
                  .seconds = ws_given_number(call, "seconds", 3),
                  .patience = ws_given_number(call, "timeout", 60)};
  if (self->patience < 1) return WS_FAIL(error, WAVESIM_BAD_INPUT, "--timeout must be at least 1");
  wavesim_options *options = &self->options;
  options->faults = self->faults;
  for (const char *text; (text = ws_given_each(call, "inject", options->fault_count));) {
    if (options->fault_count == WS_MAX_DAMAGES) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT, "at most %d faults can be injected", WS_MAX_DAMAGES);
    }
    WS_TRY(wavesim_parse_fault(text, &self->faults[options->fault_count++], error));
  }
  return WAVESIM_OK;
}

static wavesim_status run_doctor(const ws_call *call, wavesim_error *error) {
  visit self;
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
