// wavesim export: a result's traces, or a config's model, for other programs.
#include "io/export/export.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "io/disk.h"
#include "kernels/injection.h"
#include "sim/cli/print.h"
#include "sim/cli/settings.h"
#include "sim/setup/setup.h"

static wavesim_status check_output(const ws_call *call, const char *output, wavesim_error *error) {
  if (!ws_exists(output)) return WAVESIM_OK;
  if (ws_same_file(call->operands[0], output)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s cannot be both the input and the output", output);
  }
  if (ws_given(call, "force")) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s exists; --force replaces it", output);
}

static wavesim_status export_model(const ws_call *call, const char *output, wavesim_error *error) {
  if (ws_given(call, "shot")) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--shot is for traces; a model lists every shot");
  }
  ws_config *config = NULL;
  ws_setup setup = {0};
  WS_TRY(ws_given_config(call, &config, error));
  wavesim_status status = ws_check_output_path(config, output, error);
  if (status == WAVESIM_OK) status = ws_setup_read(&setup, config, NULL, NULL, error);
  if (status == WAVESIM_OK) {
    const ws_model_options options = {.skip_stability_check = true};
    status = ws_setup_build(&setup, options, error);
  }
  if (status == WAVESIM_OK) status = ws_result_write_model(output, &setup.description, error);
  ws_setup_release(&setup);
  ws_config_free(config);
  return status;
}

static wavesim_status print_report(const ws_call *call, const char *output,
                                   const ws_export_report *report, wavesim_error *error) {
  if (report->unfinished) {
    ws_print_warning("the run has not finished; this is what it has so far%s",
                     report->awaits_correction ? ", not yet corrected for time dispersion" : "");
  }
  if (report->attempts_differed) {
    ws_print_warning("this machine miscomputed a number, so the export was made again");
  }
  if (report->shots_left_out > 0) {
    ws_print_warning("the survey has not finished; %d of its %d shots are left out",
                     report->shots_left_out, report->shots + report->shots_left_out);
  }
  if (report->power_kept < 0.99) {
    ws_print_warning(
        "resampling took away %.2g%% of the signal's power; a higher --rate keeps more",
        100 * (1 - report->power_kept));
  }
  if (call->json) {
    json_t *facts =
        json_pack("{s:o, s:i, s:I, s:I, s:f, s:f, s:b, s:f}", "output", ws_json_text(output),
                  "shots", report->shots, "receivers", (json_int_t)report->receivers, "samples",
                  (json_int_t)report->samples, "start", report->start, "interval", report->interval,
                  "resampled", report->resampled, "gain", report->gain);
    return json_object_update_new(call->json, facts) ? WS_OUT_OF_MEMORY(error) : WAVESIM_OK;
  }
  fprintf(stderr, "%s: ", output);
  if (report->shots > 1) fprintf(stderr, "%d shots of ", report->shots);
  fprintf(stderr, "%" PRId64 " x %" PRId64 " samples, %s %.9g s apart", report->receivers,
          report->samples, report->resampled ? "resampled to lie" : "as recorded,",
          report->interval);
  if (report->gain != 1) fprintf(stderr, "; 1.0 is %.6g Pa", 1 / report->gain);
  fputc('\n', stderr);
  return WAVESIM_OK;
}

static wavesim_status parse_fault(const char *text, wavesim_fault *fault, wavesim_error *error) {
  WS_TRY(wavesim_parse_fault(text, fault, error));
  if (fault->kind == WS_FAULT_DERIVED) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot inject '%s': an export takes only 'derived'",
                 text);
}

static wavesim_status export_traces(const ws_call *call, const char *format, const char *output,
                                    wavesim_error *error) {
  const char *injected = ws_given_text(call, "inject", NULL);
  wavesim_fault fault;
  if (injected) WS_TRY(parse_fault(injected, &fault, error));
  const ws_export_options options = {.format = ws_export_format_named(format),
                                     .shot = ws_given_whole(call, "shot", -1),
                                     .receivers = ws_given_text(call, "receivers", NULL),
                                     .rate = ws_given_number(call, "rate", 0),
                                     .stretch = ws_given_number(call, "stretch", 1),
                                     .keep_pascals = ws_given(call, "pascals"),
                                     .unchecked = ws_given(call, "no-sentinels"),
                                     .fault_seed = injected ? &fault.seed : NULL};
  if (!options.format) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "unknown format '%s'; end the output's name in .sgy, .csv or .wav, or give "
                   "--format segy, csv, wav or model",
                   format);
  }
  if (ws_given(call, "rate") && options.rate == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--rate must be above 0");
  }
  if (ws_given(call, "set"))
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--set is for --format model");
  ws_export_report report;
  WS_TRY(ws_export(call->operands[0], output, &options, &report, error));
  return print_report(call, output, &report, error);
}

static wavesim_status export_file(const ws_call *call, wavesim_error *error) {
  const char *output = ws_given_text(call, "output", "");
  if (!output[0]) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "name the file to write, as in --output shot.sgy");
  }
  const char *ending = strrchr(basename(output), '.');
  const char *format = ws_given_text(call, "format", ending ? ending + 1 : "");
  WS_TRY(check_output(call, output, error));
  return strcasecmp(format, "model") == 0 ? export_model(call, output, error)
                                          : export_traces(call, format, output, error);
}

const ws_command ws_export_command = {
    .name = "export",
    .usage = "FILE --output FILE",
    .summary = "Write a result's traces as SEG-Y, CSV or WAV",
    .details =
        "SEG-Y is resampled where its headers need a whole number of microseconds, and WAV to\n"
        "48000 samples a second. What a format cannot hold is refused. The format 'model' takes a\n"
        "config, and writes the medium, sources and receivers as a result would hold them.\n"
        "SEG-Y takes all finished shots of a survey; CSV and WAV take one.",
    .operand_count = 1,
    .options =
        (const ws_option[]){
            {"output", WS_TEXT, "FILE", "the file to write"},
            {"format", WS_TEXT, "segy|csv|wav|model", "if the output's name does not say"},
            {"shot", WS_WHOLE, "N", "only this shot of a survey, counted from 0"},
            {"receivers", WS_TEXT, "LIST", "only these, counted from 0: 0,4-7"},
            {"rate", WS_NUMBER, "HZ", "resample to this many samples a second"},
            {"stretch", WS_NUMBER, "FACTOR", "multiply times and lengths, as for ultrasound"},
            {"pascals", WS_FLAG, NULL, "do not scale a WAV file to a peak of 0.9"},
            {"force", WS_FLAG, NULL, "replace the output if it exists"},
            {"inject", WS_TEXT, "derived@0[:SEED]", "miscompute one sample of the traces"},
            {"no-sentinels", WS_FLAG, NULL, "compute the output once, not twice"},
            WS_OPTION_SET,
            WS_OPTION_JSON,
            {0}},
    .run = export_file,
};
