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

const ws_command ws_plot_command = {
    .name = "plot",
    .usage = "FILE",
    .summary = "Draw a result, or the model of a config",
    .unparsed = true,
    .run = plot,
};
