#include "sim/run/request.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ws_warn(const ws_run_request *request, const char *format, ...) {
  if (!ws_comm_is_root(request->comm)) return;
  wavesim_error warning;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(warning.message, sizeof warning.message, format, arguments);
  va_end(arguments);
  ws_report_warning(request->reporter, warning.message);
}

wavesim_status ws_refuse_resume(const ws_run_request *request, wavesim_status status) {
  return status == WAVESIM_BAD_INPUT && !request->comm->failure ? WS_CANNOT_RESUME : status;
}

bool ws_model_was_accepted(const ws_run_request *request) {
  return request->has_begun || request->options.take_over || request->simulation->from_checkpoint;
}

void ws_request_name_result(const ws_run_request *request, const ws_config *config) {
  snprintf(request->summary->output, sizeof request->summary->output, "%s", config->output.file);
}

wavesim_status ws_request_begin(ws_run_request *request, const ws_config *config,
                                wavesim_error *error) {
  if (request->has_begun) return WAVESIM_OK;
  ws_request_name_result(request, config);
  wavesim *simulation = request->simulation;
  free(simulation->config_text);
  simulation->config_text = strdup(config->text);
  if (!simulation->config_text) return WS_OUT_OF_MEMORY(error);
  request->has_begun = true;
  return ws_path_print(&simulation->output, error, "%s", config->output.file);
}

wavesim_status ws_agree_on_outcome(ws_comm *comm, wavesim_status status, wavesim_error *error) {
  // All ranks reach these three together.
  const bool is_shared =
      status == WS_RELOAD || status == WAVESIM_STOPPED || status == WAVESIM_UNSTABLE;
  const wavesim_status own = status == WS_CANNOT_RESUME ? WAVESIM_BAD_INPUT : status;
  const wavesim_status failure = ws_comm_agree(comm, is_shared ? WAVESIM_OK : own, error);
  return failure == WAVESIM_OK || failure == own ? status : failure;
}
