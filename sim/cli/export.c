// wavesim export: a result's traces, or a config's model, for other programs.
#include "io/export/export.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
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
  static const char *const of_traces[] = {"quantity", "bin", "remove-delay", "impulse-response",
                                          "band"};
  for (size_t i = 0; i < WS_COUNT(of_traces); i++) {
    if (!ws_given(call, of_traces[i])) continue;
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--%s is for traces, not for a model", of_traces[i]);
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

static void print_warnings(const ws_export_report *report) {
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
  if (report->dead_traces > 0) {
    ws_print_warning("%" PRId64
                     " %s dead (off the model, or marked so in shots.file), and written %s",
                     report->dead_traces, report->dead_traces > 1 ? "traces are" : "trace is",
                     report->dead_traces_written);
  }
  if (report->traces_left_out > 0) {
    ws_print_warning(
        "%" PRId64
        " dead %s left out for lack of a position; the others keep their channel numbers",
        report->traces_left_out, report->traces_left_out > 1 ? "traces are" : "trace is");
  }
  const ws_impulse_report *impulse = &report->impulse;
  if (impulse->band[1] > impulse->resolved) {
    ws_print_warning("the grid carries frequencies only up to about %.3g Hz", impulse->resolved);
  }
  if (impulse->late_share > 1e-4) {
    ws_print_warning(
        "the response is cut off before it has died away: its last tenth has %.2g%% of its "
        "energy; a longer time.duration gives the rest",
        100 * impulse->late_share);
  }
}

static wavesim_status add_facts(json_t *json, const char *output, const ws_export_report *report,
                                wavesim_error *error) {
  const double *band = report->impulse.band;
  json_t *facts = json_pack(
      "{s:o, s:i, s:I, s:I, s:f, s:f, s:b, s:f, s:o*, s:I, s:o*, s:o*, s:o*, s:o*}", "output",
      ws_json_text(output), "shots", report->shots, "receivers", (json_int_t)report->receivers,
      "samples", (json_int_t)report->samples, "start", report->start, "interval", report->interval,
      "resampled", report->resampled, "gain", report->gain, "delay",
      report->bin > 0 ? json_real(report->delay) : NULL, "dead_traces",
      (json_int_t)report->dead_traces, "bin", report->bin > 0 ? json_real(report->bin) : NULL,
      "fold", report->bin > 0 ? json_integer(report->fold) : NULL, "high_pass",
      report->high_pass > 0 ? json_real(report->high_pass) : NULL, "band",
      band[1] > 0 ? json_pack("[f, f]", band[0], band[1]) : NULL);
  return json_object_update_new(json, facts) ? WS_OUT_OF_MEMORY(error) : WAVESIM_OK;
}

static void print_summary(const char *output, const ws_export_options *options,
                          const ws_export_report *report) {
  const double *band = report->impulse.band;
  fprintf(stderr, "%s: ", output);
  if (report->shots > 1) fprintf(stderr, "%d shots of ", report->shots);
  fprintf(stderr, "%" PRId64 " x %" PRId64 " samples, %s %.9g s apart", report->receivers,
          report->samples, report->resampled ? "resampled to lie" : "as recorded,",
          report->interval);
  if (report->bin > 0) fprintf(stderr, "; CDP bins of %.6g m, fold %d", report->bin, report->fold);
  if (report->delay != 0) {
    fprintf(stderr, "; the wavelet's delay of %.6g s is %s", report->delay,
            options->remove_delay ? "removed" : "kept (see --remove-delay)");
  }
  if (band[1] > 0) {
    fprintf(stderr, "; impulse response from %.6g to %.6g Hz, 0 dB at %s", band[0], band[1],
            report->impulse.reference);
  } else if (report->gain != 1) {
    const char *unit = options->quantity->unit;
    fprintf(stderr, "; 1.0 is %.6g%s%s", 1 / report->gain, *unit ? " " : "", unit);
  }
  if (report->high_pass > 0) {
    fprintf(stderr, "; an offset is filtered out below %.3g Hz", report->high_pass);
  }
  fputc('\n', stderr);
}

static wavesim_status parse_band(const char *text, double band[2], wavesim_error *error) {
  char *rest = NULL;
  band[0] = ws_text_to_number(text, &rest);
  if (*rest == ',') band[1] = ws_text_to_number(rest + 1, &rest);
  if (!*rest && band[0] > 0 && band[1] > band[0] && isfinite(band[1])) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "--band takes a low and a high frequency in Hz, such as 40,1000, not '%s'", text);
}

// Refuses what is wrong whatever the result holds.
static wavesim_status check_options(const ws_call *call, wavesim_error *error) {
  static const char *const positive[] = {"rate", "bin"};
  for (size_t i = 0; i < WS_COUNT(positive); i++) {
    if (ws_given_number(call, positive[i], 1) > 0) continue;
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--%s must be above 0", positive[i]);
  }
  if (ws_given(call, "set"))
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--set is for --format model");
  const bool is_response = ws_given(call, "impulse-response");
  if (ws_given(call, "band") && !is_response) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--band is for --impulse-response");
  }
  if (ws_given(call, "pascals") && is_response) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "an impulse response has a fixed scale and no unit; leave out --pascals");
  }
  return WAVESIM_OK;
}

static wavesim_status choose_quantity(const ws_call *call, ws_export_options *options,
                                      wavesim_error *error) {
  const char *name = ws_given_text(call, "quantity", "pressure");
  const ws_quantity *quantity = options->quantity = ws_quantity_named(name);
  if (!quantity) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "--quantity takes pressure, vx, vy or wavelet, not '%s'", name);
  }
  if (options->impulse_response && quantity != ws_quantity_named("pressure")) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--impulse-response is for the pressure");
  }
  if (!quantity->is_wavelet || !options->receivers) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "the wavelet is one trace; leave out --receivers");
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
  ws_export_options options = {.format = ws_export_format_named(format),
                               .shot = ws_given_whole(call, "shot", -1),
                               .receivers = ws_given_text(call, "receivers", NULL),
                               .rate = ws_given_number(call, "rate", 0),
                               .stretch = ws_given_number(call, "stretch", 1),
                               .bin = ws_given_number(call, "bin", 0),
                               .remove_delay = ws_given(call, "remove-delay"),
                               .impulse_response = ws_given(call, "impulse-response"),
                               .keep_pascals = ws_given(call, "pascals"),
                               .unchecked = ws_given(call, "no-sentinels"),
                               .fault_seed = injected ? &fault.seed : NULL};
  if (!options.format) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "unknown format '%s'; end the output's name in .sgy, .csv or .wav, or give "
                   "--format segy, csv, wav or model",
                   format);
  }
  WS_TRY(check_options(call, error));
  WS_TRY(choose_quantity(call, &options, error));
  const char *band = ws_given_text(call, "band", NULL);
  if (band) WS_TRY(parse_band(band, options.band, error));
  ws_export_report report;
  WS_TRY(ws_export(call->operands[0], output, &options, &report, error));
  print_warnings(&report);
  if (call->json) return add_facts(call->json, output, &report, error);
  print_summary(output, &options, &report);
  return WAVESIM_OK;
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
        "SEG-Y is resampled to a round interval, and WAV to 48000 samples a second. What a format\n"
        "cannot hold is refused. SEG-Y takes all finished shots of a survey, with CDP numbers; "
        "CSV\n"
        "and WAV take one shot, or its impulse response. The format 'model' takes a config, and\n"
        "writes the medium, sources and receivers as a result would hold them.",
    .operand_count = 1,
    .options =
        (const ws_option[]){
            {"output", WS_TEXT, "FILE", "the file to write"},
            {"format", WS_TEXT, "segy|csv|wav|model", "if the output's name does not say"},
            {"quantity", WS_TEXT, "pressure|vx|vy|wavelet", "what to write"},
            {"shot", WS_WHOLE, "N", "only this shot of a survey, counted from 0"},
            {"receivers", WS_TEXT, "LIST", "only these, counted from 0: 0,4-7"},
            {"rate", WS_NUMBER, "HZ", "resample to this many samples a second"},
            {"stretch", WS_NUMBER, "FACTOR", "multiply times and lengths, as for ultrasound"},
            {"bin", WS_NUMBER, "METRES", "the size of SEG-Y's CDP bins"},
            {"remove-delay", WS_FLAG, NULL, "put SEG-Y's time zero at the wavelet's delay"},
            {"impulse-response", WS_FLAG, NULL, "remove the wavelet and a line source's colouring"},
            {"band", WS_TEXT, "LOW,HIGH", "the band of the impulse response, in Hz"},
            {"pascals", WS_FLAG, NULL, "do not scale a WAV file, nor take out its offset"},
            {"force", WS_FLAG, NULL, "replace the output if it exists"},
            {"inject", WS_TEXT, "derived@0[:SEED]", "miscompute one sample of the traces"},
            {"no-sentinels", WS_FLAG, NULL, "compute the output once, not twice"},
            WS_OPTION_SET,
            WS_OPTION_JSON,
            {0}},
    .run = export_file,
};
