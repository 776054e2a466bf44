#include "tests/model/built.h"

#include <stdio.h>

void build(built *run, int threads, const char *format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  const ws_model_options options = {.threads = threads};
  wavesim_error error;
  if (ws_config_parse(text, "test.cfg", (ws_overrides){0}, &run->config, &error) != WAVESIM_OK ||
      ws_model_build(run->config, &run->inputs, options, &run->model, &error) != WAVESIM_OK) {
    fail_msg("%s", error.message);
  }
}

void release(built *run) {
  ws_model_release(&run->model);
  ws_inputs_release(&run->inputs);
  ws_config_free(run->config);
}
