#include "tests/config/sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config/config.h"

const char every_setting[] =
    "grid = { nx = 100; ny = 8e1; dx = 0.1; dy = 0.2; origin = [-1, 0.5]; aperture = 3; };\n"
    "time = { dt = 1e-5; duration = 0.5; };\n"
    "scheme = { order = 8; precision = \"Float64\"; };\n"
    "medium = {\n"
    "  speed = { file = \"vp.sgy\"; scale = 1000; sample_format = \"ieee\"; fastest = \"Y\"; };\n"
    "  density = { type = \"gradient\"; value = 1000; gradient = [0, 2.5]; };\n"
    "  q = { type = \"random\"; mean = 50; deviation = 5; correlation_length = 2; seed = 7; };\n"
    "  q_frequency = 25;\n"
    "  shapes = ( { type = \"layer\"; top = 4; speed = 2000; },\n"
    "    { type = \"rectangle\"; from = [3, 1]; to = [2, 5]; obstacle = \"rigid\"; },\n"
    "    { type = \"circle\"; center = [5, 5]; radius = 1; q = { file = \"/q.npy\"; }; },\n"
    "    { type = \"polygon\"; points = ([0, 0], [1, 0], [0, 1.5]); density = 1.2; },\n"
    "    { type = \"mask\"; file = \"m.png\"; invert = true; obstacle = \"free\"; } );\n"
    "};\n"
    "initial = { pressure = { type = \"gaussian\"; center = [1, 2]; width = 0.5; };"
    "  shapes = ( { type = \"circle\"; center = [1, 2]; radius = 0.5; pressure = -3; } );"
    "  smoothing = [0.1, 0.2]; };\n"
    "boundary = { all = \"periodic\"; top = \"free\"; bottom = { absorption = 0.3; }; };\n"
    "sources = ( { x = 1; y = 2; frequency = 10; },\n"
    "  { from = [1, 1]; to = [2, 1]; count = 5; wavelet = \"Tone-Burst\"; frequency = 1e3;\n"
    "    cycles = 4; steer = 0; apodization = \"hann\"; },\n"
    "  { points = ([1, 1], [2, 3]); wavelet = \"sine\"; frequency = 5; focus = [4, 4]; },\n"
    "  { x = 1; y = 1; wavelet = \"chirp\"; frequency = 5; end_frequency = 9; duration = 2;\n"
    "    kind = \"force\"; direction = [0, 1]; element_width = 0.5; facing = 30; },\n"
    "  { center = [4, 4]; radius = 2; aperture = 1; facing = 90; count = 2; kind = \"pressure\";\n"
    "    virtual_source = [0, 0]; delays = [0, 1e-3]; weights = [1, -1];\n"
    "    wavelet = \"noise\"; band = [5, 9]; seed = 9007199254740991; },\n"
    "  { x = 1; y = 1; wavelet = \"file\"; file = \"w \\\"é\\\"\\n.txt\"; rate = 8000;\n"
    "    reverse = true; transpose = false; } );\n"
    "receivers = ( { x = 0; y = 0; }, { file = \"r.csv\"; } ); # a comment\n"
    "shots = ( { source_shift = [1, 0]; receiver_shift = [0, 2]; },\n"
    "  { sources = ( { x = 3; y = 4; frequency = 20; } ); receivers = (); } );\n"
    "output = { trace_interval = 9; record = [\"pressure\", \"Velocity\"];"
    "  snapshot_every = 10; snapshot_window = { from = [5, 1]; to = [2, 3]; };\n"
    "  maps = { start = 0.1; rms = true; heating = true; peak_negative = true;"
    " frequencies = [5, 7.5]; }; }; /* another */\n"
    "checkpoint = { every_steps = 5e9; keep = 3; };\n"
    "sentinels = { check_every = 100; twin = \"OFF\"; };\n";

static void require(bool holds, const char *what, const char *detail) {
  if (holds) return;
  fprintf(stderr, "%s: %s\n", what, detail);
  abort();
}

static void check_text(const char *text, ws_overrides overrides) {
  wavesim_error error = {""};
  ws_config *config = NULL;
  const wavesim_status status = ws_config_parse(text, "a.cfg", overrides, &config, &error);
  if (status != WAVESIM_OK) {
    require(status == WAVESIM_BAD_INPUT && !config, "not a clean refusal", error.message);
    require(strncmp(error.message, "a.cfg:", 6) == 0 || strncmp(error.message, "--set ", 6) == 0,
            "no place in the message", error.message);
    return;
  }
  ws_config *again = NULL;
  ws_config_parse(config->text, "b/c.cfg", (ws_overrides){0}, &again, &error);
  require(again, "its own text is refused", error.message);
  require(strcmp(again->text, config->text) == 0, "its own text changes", config->text);
  ws_config_free(again);
  ws_config_free(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  char *text = strndup((const char *)bytes, size);
  require(text, "out of memory", "");
  if (!strstr(text, "@include")) {  // what that reads depends on the machine
    check_text(text, (ws_overrides){0});
    check_text(every_setting, (ws_overrides){1, (const char *const[]){text}});
  }
  free(text);
  return 0;
}
