// wavesim bench: picks the cases, and reports their speed as a table or as JSON.

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "sim/cli/bench_timing.h"
#include "sim/cli/command.h"

static bool is_chosen(const ws_call *call, const ws_bench_case *which) {
  const char *name;
  for (int i = 0; (name = ws_given_each(call, "case", i)); i++) {
    if (strcmp(name, which->name) == 0) return true;
  }
  return !ws_given(call, "case");
}

static wavesim_status check_case_name(const char *name, wavesim_error *error) {
  char names[512] = "";
  for (const ws_bench_case *which = ws_bench_cases; which->name; which++) {
    if (strcmp(name, which->name) == 0) return WAVESIM_OK;
    ws_text_list(names, sizeof names, which->name);
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "unknown case '%s'; choose among %s", name, names);
}

static wavesim_status check_usage(const ws_call *call, wavesim_error *error) {
  const char *name;
  for (int i = 0; (name = ws_given_each(call, "case", i)); i++) {
    WS_TRY(check_case_name(name, error));
  }
  const int64_t repeats = ws_given_whole(call, "repeats", 1);
  if (repeats >= 1 && repeats <= WS_MOST_SAMPLES) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "--repeats must be from 1 to %d", WS_MOST_SAMPLES);
}

static wavesim_status print_configs(const ws_call *call, wavesim_error *error) {
  enum { SHOWN_STEPS = 10000 };
  for (const ws_bench_case *which = ws_bench_cases; which->name; which++) {
    if (!is_chosen(call, which)) continue;
    const ws_bench_config config =
        ws_bench_config_of(which, which->steps ? which->steps : SHOWN_STEPS);
    if (!call->json) {
      printf("# %s\n%s\n", which->name, config.text);
    } else if (json_object_set_new(call->json, which->name, ws_json_text(config.text)) != 0) {
      return WS_OUT_OF_MEMORY(error);
    }
  }
  return WAVESIM_OK;
}

static double step_microseconds(const ws_bench_case *which, const ws_timing *timing) {
  return 1e6 * which->nx * which->ny / timing->checked.median;
}

// The time that the sentinels add, as a share of the time without them.
static double sentinel_cost(const ws_timing *timing) {
  return timing->unchecked.median / timing->checked.median - 1;
}

static bool has_twin(const ws_timing *timing) {
  return (timing->summary.sentinels & WAVESIM_TWIN) != 0;
}

static void print_head(const ws_bench *bench) {
  printf("%s: %s. A copy in its memory moves %.4g GB/s.\n\n", bench->backend, bench->device_name,
         1e-9 * bench->copy_rate);
  printf("%-15s %8s %6s %9s %9s %4s %7s %6s  %s\n", "case", "Gcell/s", "spread", "us/step",
         "sentinels", "twin", "cap", "ratio", "kernel shape");
}

static void print_row(const ws_bench *bench, const ws_bench_case *which, const ws_timing *timing) {
  const ws_rates *rates = &timing->checked;
  const double cap = ws_bench_cap(bench, which);
  char spread[16] = "-";
  if (rates->samples > 1) {
    snprintf(spread, sizeof spread, "%.1f%%",
             100 * (rates->highest - rates->lowest) / rates->median);
  }
  printf("%-15s %8.2f %6s %9.3f %+8.1f%% %4s %7.2f %6.2f  %s\n", which->name, 1e-9 * rates->median,
         spread, step_microseconds(which, timing), 100 * sentinel_cost(timing),
         has_twin(timing) ? "on" : "off", 1e-9 * cap, rates->median / cap,
         timing->summary.kernel_shape);
}

static void print_foot(void) {
  puts(
      "\nsentinels: the time that they add. cap: the bandwidth limit, in Gcell/s, of a kernel\n"
      "that takes one step a pass. ratio: Gcell/s divided by that cap.\n"
      "Every case that ran passed the reference's checks.");
}

static json_t *json_rates(const ws_rates *rates) {
  return json_pack("{s:f, s:f, s:f, s:i}", "median", 1e-9 * rates->median, "lowest",
                   1e-9 * rates->lowest, "highest", 1e-9 * rates->highest, "samples",
                   rates->samples);
}

static json_t *json_row(const ws_bench *bench, const ws_bench_case *which,
                        const ws_timing *timing) {
  const wavesim_summary *summary = &timing->summary;
  const double cap = ws_bench_cap(bench, which);
  // clang-format off
  return json_pack(
      "{s:s, s:i, s:i, s:o, s:o, s:f, s:f, s:b, s:f, s:f, s:o, s:I, s:I, s:I, s:o, s:s}",
      "name", which->name,
      "nx", which->nx,
      "ny", which->ny,
      "gcells_per_second", json_rates(&timing->checked),
      "gcells_per_second_unchecked", json_rates(&timing->unchecked),
      "microseconds_per_step", step_microseconds(which, timing),
      "sentinel_cost", sentinel_cost(timing),
      "twin", has_twin(timing),
      "cap_gcells_per_second", 1e-9 * cap,
      "ratio_to_cap", timing->checked.median / cap,
      "kernel_shape", ws_json_text(summary->kernel_shape),
      "device_bytes", (json_int_t)summary->device_bytes,
      "steps_done", (json_int_t)summary->steps_done,
      "reference_checks", (json_int_t)summary->windows,
      "checksum", ws_json_hex(summary->checksum),
      "config", timing->config.text);
  // clang-format on
}

static wavesim_status begin_json(json_t *json, const ws_bench *bench, wavesim_error *error) {
  json_t *head =
      json_pack("{s:s, s:i, s:o, s:i, s:f, s:[]}", "backend", bench->backend, "device",
                bench->device, "device_name", ws_json_text(bench->device_name), "threads",
                bench->threads, "copy_bytes_per_second", bench->copy_rate, "cases");
  return json_object_update_new(json, head) == 0 ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

static wavesim_status time_case(const ws_call *call, const ws_bench *bench,
                                const ws_bench_case *which, ws_timing *timing,
                                wavesim_error *error) {
  if (which->shots && !bench->on_gpu && !ws_given(call, "case")) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "it takes minutes without a GPU; ask for it with --case");
  }
  return ws_bench_time(bench, which, timing, error);
}

static wavesim_status report_case(const ws_call *call, const ws_bench *bench,
                                  const ws_bench_case *which, wavesim_error *error) {
  ws_timing timing;
  const wavesim_status status = time_case(call, bench, which, &timing, error);
  const bool skipped = status == WAVESIM_BAD_INPUT;
  if (status != WAVESIM_OK && !skipped) {
    ws_explain_where(error, "case %s", which->name);
    return status;
  }
  if (call->json) {
    json_t *row = skipped ? json_pack("{s:s, s:o}", "name", which->name, "skipped",
                                      ws_json_text(error->message))
                          : json_row(bench, which, &timing);
    const int failed = json_array_append_new(json_object_get(call->json, "cases"), row);
    return failed ? WS_OUT_OF_MEMORY(error) : WAVESIM_OK;
  }
  if (skipped) {
    printf("%-15s skipped: %s\n", which->name, error->message);
  } else {
    print_row(bench, which, &timing);
  }
  return WAVESIM_OK;
}

static wavesim_status open_bench(const ws_call *call, ws_bench *bench, wavesim_error *error) {
  const wavesim_options options = {.backend = ws_given_text(call, "backend", "auto"),
                                   .device = ws_given_int(call, "device"),
                                   .threads = ws_given_int(call, "threads")};
  WS_TRY(ws_bench_open(&options, bench, error));
  // On a CPU one sample of each case already takes seconds.
  bench->samples = (int)ws_given_whole(call, "repeats", bench->on_gpu ? 3 : 1);
  bench->batch_shots = ws_given_int(call, "batch");
  bench->seconds = ws_given_number(call, "seconds", bench->on_gpu ? 1 : 4);
  return WAVESIM_OK;
}

static wavesim_status run_bench(const ws_call *call, wavesim_error *error) {
  WS_TRY(check_usage(call, error));
  if (ws_given(call, "show")) return print_configs(call, error);
  ws_bench bench;
  WS_TRY(open_bench(call, &bench, error));
  if (call->json) {
    WS_TRY(begin_json(call->json, &bench, error));
  } else {
    print_head(&bench);
  }
  for (const ws_bench_case *which = ws_bench_cases; which->name; which++) {
    fflush(stdout);
    if (is_chosen(call, which)) WS_TRY(report_case(call, &bench, which, error));
  }
  if (!call->json) print_foot();
  return WAVESIM_OK;
}

const ws_command ws_bench_command = {
    .name = "bench",
    .summary = "Measure the solver's speed on this machine.",
    .details =
        "Each case runs as 'wavesim run' would run it but writes no file, and then again with the\n"
        "sentinels off. The cases are long-run, marmousi, marmousi-64, 1024, 2048, 8192,\n"
        "8192-order4, 8192-order8, 8192-float64, 8192-density, 8192-order8-density,\n"
        "8192-density-q and 8192-receivers.",
    .options =
        (const ws_option[]){
            {"case", WS_TEXT, "NAME", "run only this case; may be repeated"},
            {"repeats", WS_WHOLE, "N", "samples of each case: 3 on a GPU, 1 on the CPU"},
            {"seconds", WS_NUMBER, "S", "the length of a sample: 0.4 on a GPU, 2 on the CPU"},
            {"show", WS_FLAG, NULL, "print the cases' configs and run nothing"},
            {"backend", WS_TEXT, "NAME", "auto (the default), cuda, cpu or reference"},
            {"device", WS_WHOLE, "N", "the GPU to use, from 0"},
            {"threads", WS_WHOLE, "N", "CPU threads; by default one for each core"},
            {"batch", WS_WHOLE, "N", "the most shots of a survey to run side by side"},
            WS_OPTION_JSON,
            {0},
        },
    .run = run_bench,
};
