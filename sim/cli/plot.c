// wavesim plot: executes python/wavesim/plot. No other command needs Python.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "sim/cli/command.h"
#include "sim/cli/program.h"

static wavesim_status plot(const ws_call *call, wavesim_error *error) {
  ws_path program, script;
  WS_TRY(ws_find_program(&program, error));
  WS_TRY(ws_find_installed_file("plot/__main__.py", WAVESIM_BIN_TO_DATA, &script, error));
  // The script calls this program to verify results and to build models.
  if (setenv("WAVESIM", program.text, true) != 0) return WS_OUT_OF_MEMORY(error);

  // The distribution's interpreter is the one that sees the distribution's matplotlib.
  const char *python = getenv("WAVESIM_PYTHON");
  if (!python || !python[0]) python = "/usr/bin/python3";
  const char *start[] = {python, "-B", script.text};
  const char **arguments = calloc(WS_COUNT(start) + call->operand_count + 1, sizeof *arguments);
  if (!arguments) return WS_OUT_OF_MEMORY(error);
  memcpy(arguments, start, sizeof start);
  memcpy(arguments + WS_COUNT(start), call->operands, call->operand_count * sizeof *arguments);
  ws_unbind_thread();
  execvp(python, (char *const *)arguments);
  ws_explain_errno(error, "start", python);
  ws_explain_where(error, "plot needs Python 3; install it, or name it in WAVESIM_PYTHON");
  free(arguments);
  return WAVESIM_BAD_INPUT;
}

// For the help, the man page and the completion. python/wavesim/plot/command.py parses them.
static const ws_option options[] = {
    {"view", WS_TEXT, "VIEW", "one of those above"},
    {"output", WS_TEXT, "PICTURE", "by default NAME.png, or NAME-VIEW.png"},
    {"shot", WS_WHOLE, "N", "this shot of a survey, counted from 0"},
    {"time", WS_TEXT, "SECONDS", "show the snapshot nearest to this time"},
    {"receivers", WS_TEXT, "LIST", "only these, counted from 0: 0,4-7"},
    {"quantity", WS_TEXT, "pressure|vx|vy", "which traces to draw"},
    {"gain", WS_TEXT, "auto|agc|none", "of gathers; a number is a power of time"},
    {"range", WS_NUMBER, "DB", "how far below their maximum maps reach (40)"},
    {"linear", WS_FLAG, NULL, "draw maps on a linear scale"},
    {"clip", WS_NUMBER, "PERCENTILE", "where gathers and snapshots saturate (98)"},
    {"frames", WS_WHOLE, "N", "at most so many in an animation (150)"},
    {"dpi", WS_WHOLE, "N", "dots an inch (130; 90 in an animation)"},
    WS_OPTION_SET,
    {"force", WS_FLAG, NULL, "replace a file that plot did not draw"},
    {"no-verify", WS_FLAG, NULL, "skip the checksums, as for a very large file"},
    {0},
};

const ws_command ws_plot_command = {
    .name = "plot",
    .usage = "FILE [OTHER]",
    .summary = "Draw a result, or the model of a config",
    .details =
        "Views:\n"
        "  overview    the model, a snapshot, the traces and more; the default\n"
        "  model       the medium and the initial pressure, with sides, sources and receivers\n"
        "  gather      all traces as one image\n"
        "  section     one trace of each shot, side by side\n"
        "  traces      a few traces as lines\n"
        "  spectra     their amplitude spectra\n"
        "  decay       a room's decay curves and reverberation times\n"
        "  snapshot    the pressure at one time\n"
        "  maps        peaks, RMS, intensity, heating, amplitude and phase\n"
        "  energy      energy over time, with sentinel events\n"
        "  difference  FILE minus the result OTHER\n"
        "  animation   the snapshots, as .gif or (with ffmpeg) .mp4",
    .unparsed = true,
    .options = options,
    .run = plot,
};
