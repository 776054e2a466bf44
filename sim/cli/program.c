#include "sim/cli/program.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

wavesim_status ws_find_program(ws_path *program, wavesim_error *error) {
  return realpath("/proc/self/exe", program->text) ? WAVESIM_OK
                                                   : WS_DISK_FAULT(error, "find", "wavesim");
}

wavesim_status ws_find_installed_file(const char *name, const char *installed_in, ws_path *path,
                                      wavesim_error *error) {
  ws_path program;
  WS_TRY(ws_find_program(&program, error));
  const char *folder = dirname(program.text);
  WS_TRY(ws_path_print(path, error, "%s/%s", folder, name));
  if (access(path->text, R_OK) == 0) return WAVESIM_OK;
  WS_TRY(ws_path_print(path, error, "%s/%s/wavesim/%s", folder, installed_in, name));
  if (access(path->text, R_OK) == 0) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s is missing", path->text);
}
