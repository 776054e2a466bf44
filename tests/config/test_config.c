#include <math.h>
#include <sys/stat.h>

#include "config/config.h"
#include "tests/config/sample.h"
#include "tests/config/support.h"

#define MINIMAL                             \
  "grid = { nx = 10; ny = 20; dx = 2; };\n" \
  "time = { steps = 5; };\n"                \
  "medium = { speed = 1500; };\n"

#define SET(...)                                                       \
  (ws_overrides) {                                                     \
    WS_COUNT(((const char *[]){__VA_ARGS__})), (const char *const[]) { \
      __VA_ARGS__                                                      \
    }                                                                  \
  }

static const ws_overrides nothing = {0};

static ws_config *parsed(const char *text, ws_overrides overrides) {
  wavesim_error error;
  ws_config *config = NULL;
  if (ws_config_parse(text, "/in/a.cfg", overrides, &config, &error)) fail_msg("%s", error.message);
  return config;
}

static void assert_refused(const char *text, ws_overrides overrides, const char *message) {
  wavesim_error error = {"accepted"};
  ws_config *config = NULL;
  const wavesim_status status = ws_config_parse(text, "a.cfg", overrides, &config, &error);
  assert_contains(error.message, message);
  assert_int_equal(status, WAVESIM_BAD_INPUT);
  assert_null(config);
}

static bool is_at(ws_point point, double x, double y) {
  return point.x == x && point.y == y;
}

static void defaults_fill_what_is_left_out(void **folder) {
  ws_config *config = parsed(MINIMAL, nothing);
  assert_true(config->spec.grid.dy == 2 && config->spec.time.dt == 0);
  assert_true(config->spec.scheme.order == 0 && config->spec.scheme.precision == 4);
  assert_true(config->spec.boundary.side[1][1].kind == WS_SIDE_ABSORBING &&
              config->spec.boundary.width == 32);
  assert_true(config->spec.traces.every == 1 && config->output.snapshot_stride == 1);
  assert_true(config->checkpoint.every_seconds == 60 && config->checkpoint.keep == 2);
  assert_true(config->sentinels.twin == WS_TWIN_AUTO && config->file_count == 0);
  assert_true(config->spec.initial.origin && !config->spec.maps.origin);
  assert_contains(config->output.file, *folder);
  assert_string_equal(basename(config->output.file), "a.h5");
  ws_config_free(config);
}

static void assert_every_medium_setting(const ws_config *config) {
  const ws_spec_map *property = config->spec.medium.property;
  assert_true(property[WS_SPEED].scale == 1000 &&
              config->files[property[WS_SPEED].array]->fastest == 'y');
  assert_true(is_at(property[WS_DENSITY].gradient, 0, 2.5) && property[WS_DENSITY].value == 1000);
  assert_true(is_at(property[WS_Q].correlation_length, 2, 2) && property[WS_Q].seed == 7);
  assert_int_equal(property[WS_ATTENUATION].kind, WS_MAP_ABSENT);
  assert_true(config->spec.initial.pressure.amplitude == 1 &&
              config->spec.initial.pressure.width == 0.5);
  const ws_spec_shape *shape = config->spec.medium.shapes;
  assert_int_equal(config->spec.medium.shape_count, 5);
  assert_true(shape[0].top == 4 && shape[0].bottom == INFINITY);
  assert_true(is_at(shape[1].from, 2, 1) && is_at(shape[1].to, 3, 5));
  assert_true(shape[3].points.count == 3 && is_at(shape[3].points.at[2], 0, 1.5));
  assert_true(shape[4].invert && shape[4].obstacle == WS_OBSTACLE_FREE);
}

static void assert_every_other_setting(const ws_config *config) {
  assert_true(config->spec.grid.ny == 80 && config->spec.grid.dy == 0.2 &&
              config->spec.scheme.precision == 8);
  assert_true(config->spec.boundary.side[0][1].kind == WS_SIDE_PERIODIC);
  assert_true(config->spec.boundary.side[1][0].kind == WS_SIDE_FREE);
  assert_true(config->spec.boundary.side[1][1].absorption == 0.3);
  const ws_spec_source *source = config->spec.sources;
  assert_true(config->spec.source_count == 6 && source[0].delay == 0.15 &&
              source[0].amplitude == 1);
  assert_true(source[1].wavelet == WS_SIGNAL_TONE_BURST && source[1].steered);
  assert_true(source[1].points.count == 5 && is_at(source[1].points.at[3], 1.75, 1));
  assert_true(source[2].focused && source[2].ramp_cycles == 3 && source[2].delay == 0);
  assert_true(source[4].band[1] == 9 && source[4].seed == 9007199254740991);
  assert_true(is_at(config->output.snapshot_window.from, 2, 1));
  assert_true(config->spec.maps.frequency_count == 2 && config->spec.maps.frequencies[1] == 7.5);
  assert_true(config->checkpoint.every_steps == 5000000000);
  assert_int_equal(config->sentinels.twin, WS_TWIN_OFF);

  static const char *const files[][2] = {{"medium.speed", "/in/vp.sgy"},
                                         {"medium.shapes[2].q", "/q.npy"},
                                         {"medium.shapes[4]", "/in/m.png"},
                                         {"sources[5]", "/in/w \"é\"\n.txt"},
                                         {"receivers[1]", "/in/r.csv"}};
  assert_int_equal(config->file_count, WS_COUNT(files));
  for (size_t i = 0; i < WS_COUNT(files); i++) {
    assert_string_equal(config->files[i]->key, files[i][0]);
    assert_string_equal(config->files[i]->path, files[i][1]);
  }
}

static void every_setting_survives_the_canonical_text(void **state) {
  (void)state;
  ws_config *both[2] = {parsed(every_setting, nothing)};
  wavesim_error error;
  assert_int_equal(ws_config_parse(both[0]->text, "elsewhere/b", nothing, &both[1], &error), 0);
  assert_string_equal(both[0]->output.file, both[1]->output.file);
  for (int i = 0; i < 2; i++) {
    assert_every_medium_setting(both[i]);
    assert_every_other_setting(both[i]);
    ws_config_free(both[i]);
  }
}

static void overrides_change_add_and_displace(void **folder) {
  ws_config *config = parsed(
      MINIMAL, SET("time.duration=2", "scheme.precision=float64", " boundary.top = free ",
                   "sources[0]={x=1; y=2; frequency=3}", "sources.[0].x=4", "sources.0.frequency=6",
                   "receivers[0].file=my list=2.csv", "time.dt=1", "time.dt=auto"));
  assert_true(config->spec.time.steps == 0 && config->spec.time.duration == 2 &&
              config->spec.time.dt == 0);
  assert_true(config->spec.scheme.precision == 8 &&
              config->spec.boundary.side[1][0].kind == WS_SIDE_FREE);
  assert_true(is_at(config->spec.sources[0].points.at[0], 4, 2) &&
              config->spec.sources[0].delay == 0.25);
  assert_contains(config->files[config->spec.receivers[0].array]->path, *folder);
  assert_contains(config->files[config->spec.receivers[0].array]->path, "/my list=2.csv");

  ws_config *longer = parsed(config->text, SET("time.steps=5000000000", "sources[0].frequency=3"));
  assert_true(longer->spec.time.steps == 5000000000 && longer->spec.time.duration == 0);
  assert_true(longer->spec.sources[0].delay == 0.5);
  ws_config_free(longer);
  ws_config_free(config);

  assert_true(ws_override_is_within("checkpoint.keep=3", "checkpoint"));
  assert_true(ws_override_is_within(" sources.0.x =3", "sources[0]"));
  assert_false(ws_override_is_within("time={dt=1}", "time.steps"));
  assert_false(ws_override_is_within("time.steps2=1", "time.steps"));
}

static void later_refusals_cite_the_origin(void **state) {
  (void)state;
  ws_config *config = parsed(every_setting, SET("time.dt=9"));
  wavesim_error error = {"gone"};
  ws_explain_setting(&error, config->spec.sources[1].origin, "cycles", "is %s", error.message);
  assert_string_equal(error.message, "/in/a.cfg:19: sources[1].cycles: is gone");
  ws_explain_setting(&error, config->spec.sources[1].origin, "delay", "bad");
  assert_string_equal(error.message, "/in/a.cfg:18: sources[1].delay: bad");
  ws_explain_setting(&error, config->spec.time.origin, "dt", "bad");
  assert_string_equal(error.message, "--set time.dt=9: time.dt: bad");
  ws_config_free(config);
}

static void bad_settings_name_their_cause(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"medium.sped=1", "medium.sped: unknown setting; did you mean \"speed\"?"},
      {"recievers=()", "did you mean \"receivers\"?"},
      {"grid.NX=1", "did you mean \"nx\"?"},
      {"grid.colour=1", "the settings here are nx, ny, dx, dy"},
      {"boundary.top=rigd", "did you mean \"rigid\"?"},
      {"boundary.left=free", "left and right must both be periodic"},
      {"boundary.bottom.absorption=1.5", "past the limit of 1"},
      {"boundary.bottom.diffuse_absorption=30", "past the limit of 1.5"},
      {"boundary.bottom={}", "give either absorption"},
      {"boundary.bottom={absorption=0.1; diffuse_absorption=0.1}", "give only one of"},
      {"grid.nx=2.7", "must be a whole number, not 2.7"},
      {"grid.nx=5000000000", "past the limit"},
      {"grid.dx=0", "must be positive"},
      {"grid.dx=1e999", "out of the range"},
      {"grid.dx=nan", "expected a number"},
      {"grid.dx=", "expected PATH=VALUE"},
      {"grid..dx=1", "expected PATH=VALUE"},
      {"grid.dx.y=1", "grid.dx is not a group"},
      {"sources.x=1", "pick an entry"},
      {"sources[7].x=1", "sources has no entry 7"},
      {"sources[0].x=[1]; y=2", "more than one value"},
      {"time={steps=1; duration=1}", "not both"},
      {"time={dt=1}", "give steps or duration"},
      {"time.steps=9007199254740993", "past the limit"},
      {"scheme.order=3", "must be 2, 4, 6 or 8"},
      {"medium.speed=-1", "must be positive"},
      {"medium.attenuation=1", "q or as attenuation"},
      {"medium={speed=1; attenuation=1}", "needs medium.attenuation_power"},
      {"medium={speed=1; shapes=({type=\"layer\"; density=1})}", "needs medium.density"},
      {"medium.shapes[0].radius=1", "does not go with type = \"layer\""},
      {"medium.shapes[0].bottom=3", "more than top"},
      {"medium.shapes[1].speed=1", "no wave enters an obstacle"},
      {"medium.shapes[3].points=([0,0],[1,1])", "at least three"},
      {"sources[0].cycles=3", "does not go with wavelet = \"ricker\""},
      {"sources[0].count=3", "give one position"},
      {"sources[0].steer=3", "needs an array"},
      {"sources[1].focus=[1,2]", "steer or focus"},
      {"sources[1].count=100000", "past the limit of 100000"},
      {"sources[4].band=[9,5]", "low below high"},
      {"receivers[0]={x=1}", "receivers[0].y: this setting is missing"},
      {"receivers[0]={from=[0,0]; to=[1,1]; count=9e15}", "past the limit of 1000000"},
      {"output={trace_every=1; trace_interval=1}", "not both"},
      {"output.trace_interval=0", "must be positive"},
      {"output.maps={start=1}", "accumulates nothing"},
      {"output.maps.frequencies=[1,2,3,4,5,6,7,8,9,1,2,3,4,5,6,7,8]", "past the limit of 16"},
  };
  for (size_t i = 0; i < WS_COUNT(cases); i++) {
    assert_refused(every_setting, SET(cases[i][0]), cases[i][1]);
  }
  assert_refused(MINIMAL, SET("grid={dx=1; nx=4}"), "grid.ny: this setting is missing");
  assert_refused("", nothing, "a.cfg:1: grid: this required setting is missing");
}

static void what_libconfig_would_misread_is_read(void **state) {
  (void)state;
  static const char *const spellings[] = {
      MINIMAL "checkpoint = { every_steps = 5000000000; };",
      MINIMAL "checkpoint = { every_steps = 5000000000L; };",
      MINIMAL "checkpoint = { every_steps = 5e9; };",
      MINIMAL "checkpoint = { every_steps = 0x12A05F200; };",
      MINIMAL "checkpoint : { every_steps = +5000000000.0, } # no final newline",
      "\xEF\xBB\xBF" MINIMAL "// \"\r\ncheckpoint = {\r\n every_steps = 5e9;\r\n};\r\n",
      MINIMAL "# an old Mac\rcheckpoint = { every_steps = 5e9; };\r",
  };
  for (size_t i = 0; i < WS_COUNT(spellings); i++) {
    ws_config *config = parsed(spellings[i], nothing);
    assert_true(config->checkpoint.every_steps == 5000000000);
    ws_config_free(config);
  }
  ws_config *config = parsed(MINIMAL "receivers = ( { points = ([1, 2.5,],); }, );", nothing);
  assert_true(config->spec.receiver_count == 1 &&
              is_at(config->spec.receivers[0].points.at[0], 1, 2.5));
  ws_config_free(config);
}

static void what_libconfig_would_drop_is_refused(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {MINIMAL "/* a\nscheme = {};", "a.cfg:4: syntax error: this /* comment is never closed"},
      {MINIMAL "\"\nscheme = {};", "a.cfg:4: syntax error: a quote is not closed"},
      {MINIMAL "/*\n*/ scheme = {\n order = 2;", "a.cfg:5: syntax error: this '{' is never closed"},
      {MINIMAL "sources = ( { x = 1; );", "')' does not close the '{' of line 4"},
      {MINIMAL "sources = ( {}\n {} );", "a.cfg:5: syntax error: expected a comma"},
      {MINIMAL "sources = ( {},, {} );", "expected a value"},
      {MINIMAL "scheme = { order = 1e999; };", "out of the range"},
      {MINIMAL "scheme = { order = 7,5; };", "a comma within a number"},
      {MINIMAL "scheme = { order = 4Hz; };", "with no unit"},
      {MINIMAL "scheme = { precision = float32; };", "double quotes"},
      {MINIMAL "scheme = { precision = “float32”; };", "plain ASCII"},
      {MINIMAL "output = { file = \"a\\x00b\"; };", "cannot hold"},
      {MINIMAL "\ntime = { steps = 6; };", "a.cfg:5: duplicate setting name"},
      {MINIMAL "a = (((((((((((((((((", "nested past the limit"},
      {MINIMAL "@include \"/\"", "a.cfg:4: @include: /: Is a directory"},
  };
  for (size_t i = 0; i < WS_COUNT(cases); i++) assert_refused(cases[i][0], nothing, cases[i][1]);
}

static void includes_keep_their_own_folder_and_lines(void **state) {
  (void)state;
  assert_int_equal(mkdir("mé dia", 0700), 0);
  write_text("mé dia/list.cfg", "\xEF\xBB\xBF# one\r\nreceivers = ({ file = \"r.csv\"; }); # two");
  write_text("top.cfg", MINIMAL "@include \"mé dia/list.cfg\"\nscheme = { order = 2; };");
  wavesim_error error;
  ws_config *config = NULL;
  assert_int_equal(ws_config_load("top.cfg", nothing, &config, &error), WAVESIM_OK);
  assert_contains(config->files[config->spec.receivers[0].array]->path, "/mé dia/r.csv");
  assert_null(strstr(config->text, "@include"));
  ws_explain_setting(&error, config->spec.receivers[0].origin, "file", "bad");
  assert_string_equal(error.message, "mé dia/list.cfg:2: receivers[0].file: bad");
  ws_explain_setting(&error, config->spec.scheme.origin, "order", "bad");
  assert_string_equal(error.message, "top.cfg:5: scheme.order: bad");
  ws_config_free(config);

  write_text("loop.cfg", "@include \"loop.cfg\"");
  assert_refused("@include \"loop.cfg\"", nothing, "does a file include itself?");
  assert_refused("@include \"absent.cfg\"", nothing, "absent.cfg: No such file");
  write_bytes("wide.cfg", "\xFF\xFEg\0r\0", 6);
  assert_refused("@include \"wide.cfg\"", nothing, "save it as UTF-8");
}

// `start`, then `part` many times.
static void assert_repeats_refused(const char *start, const char *part, size_t times,
                                   const char *end, const char *message) {
  char *text = malloc(strlen(start) + times * strlen(part) + strlen(end) + 1);
  assert_non_null(text);
  char *at = stpcpy(text, start);
  for (size_t i = 0; i < times; i++) at = stpcpy(at, part);
  stpcpy(at, end);
  assert_refused(text, nothing, message);
  free(text);
}

static void input_past_a_limit_is_refused(void **state) {
  (void)state;
  assert_repeats_refused(MINIMAL, "# padding, padding\n", 1 << 20, "", "limit of 16 MiB");
  assert_repeats_refused("", "a = 1;", 201, "", "more settings in one group");
  assert_repeats_refused(MINIMAL "sources = (", "{},", 100001, ")", "past the limit of 100000");
  assert_repeats_refused("grid = {dx = 1}; time = {steps = 1}; medium = { speed = 1; shapes = (",
                         "{},", 10001, ")}", "past the limit of 10000");
}

static void numbers_keep_every_bit(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int i = 0; i < 1000; i++) {
    const ws_point point = {random_number(&seed), random_number(&seed)};
    char text[256];
    snprintf(text, sizeof text, MINIMAL "receivers = ({ x = %.17g; y = %a; });", point.x, point.y);
    ws_config *config = parsed(text, nothing);
    ws_config *again = parsed(config->text, nothing);
    assert_memory_equal(again->spec.receivers[0].points.at, &point, sizeof point);
    ws_config_free(again);
    ws_config_free(config);
  }
}

#define SOURCE "sources = ( { x = 1; y = 2; frequency = 3; } );"

static void shots_step_the_layout_along(void **state) {
  (void)state;
  ws_config *config =
      parsed(MINIMAL SOURCE
             "receivers = ( { from = [0, 1]; to = [0.3, 1]; count = 4; } );"
             "shots = { count = 3; source_step = [2, 0.5]; receiver_step = [0.7, 0]; };",
             nothing);
  const ws_spec_shot shot = ws_spec_shot_at(&config->spec, 2);
  assert_true(config->spec.shots.count == 3 && shot.source_count == 1);
  assert_true(is_at(ws_point_moved(shot.sources[0].points, 0, shot.source_shift), 5, 3));
  ws_config *typed =
      parsed(config->text, SET("receivers[0].from[0]=1.4", "receivers[0].to[0]=1.7", "shots=()"));
  assert_int_equal(typed->spec.shots.count, 0);
  for (int k = 0; k < 4; k++) {
    const ws_point moved = ws_point_moved(shot.receivers[0].points, k, shot.receiver_shift);
    assert_true(is_at(moved, typed->spec.receivers[0].points.at[k].x, 1));
  }
  ws_config_free(typed);
  ws_config_free(config);
}

static void listed_shots_take_what_they_lack_from_the_top(void **state) {
  (void)state;
  ws_config *config = parsed(every_setting, nothing);
  const ws_spec_shot first = ws_spec_shot_at(&config->spec, 0),
                     second = ws_spec_shot_at(&config->spec, 1);
  assert_int_equal(config->spec.shots.count, 2);
  assert_true(first.sources == config->spec.sources && first.receiver_count == 2);
  assert_true(is_at(first.source_shift.by, 1, 0) && is_at(first.receiver_shift.by, 0, 2));
  assert_true(second.source_count == 1 && second.sources[0].frequency == 20 &&
              second.receiver_count == 0);
  ws_config_free(config);
}

static void bad_shots_name_their_cause(void **state) {
  (void)state;
  assert_refused(MINIMAL "shots = 5;", nothing, "a.cfg:4: shots: expected { count");
  assert_refused(MINIMAL "shots = { source_step = [1, 0]; };", nothing,
                 "shots.count: this required");
  assert_refused(MINIMAL "shots = { count = 0; };", nothing, "must be positive");
  assert_refused(MINIMAL "shots = { count = 1e6; };", nothing, "past the limit");
  assert_refused(MINIMAL "shots = ( { " SOURCE " }, { } );", nothing, "shots[1]: has no source");
  assert_refused(MINIMAL SOURCE "shots = ( { " SOURCE " } );", nothing, "sources: no shot uses");
  assert_refused(MINIMAL SOURCE "shots = ( { source_step = [1, 0]; } );", nothing, "source_shift");
}

static void damaged_text_is_refused_or_stable(void **state) {
  (void)state;
  static const char *const overrides[] = {"medium.shapes[3].points[2][1]=1.5e3",
                                          "sources.1={x=1;y=2;frequency=3;wavelet=\"sine\"}"};
  uint64_t seed = 2;
  for (int i = 0; i < 2000; i++) {
    const char *original = i % 4 < 2 ? overrides[i % 4] : every_setting;
    uint8_t bytes[4096];
    const size_t size = (size_t)snprintf((char *)bytes, sizeof bytes, "%s", original);
    assert_int_equal(LLVMFuzzerTestOneInput(bytes, mutate(&seed, bytes, size)), 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(defaults_fill_what_is_left_out),
      cmocka_unit_test(every_setting_survives_the_canonical_text),
      cmocka_unit_test(overrides_change_add_and_displace),
      cmocka_unit_test(later_refusals_cite_the_origin),
      cmocka_unit_test(bad_settings_name_their_cause),
      cmocka_unit_test(what_libconfig_would_misread_is_read),
      cmocka_unit_test(what_libconfig_would_drop_is_refused),
      cmocka_unit_test(includes_keep_their_own_folder_and_lines),
      cmocka_unit_test(input_past_a_limit_is_refused),
      cmocka_unit_test(numbers_keep_every_bit),
      cmocka_unit_test(shots_step_the_layout_along),
      cmocka_unit_test(listed_shots_take_what_they_lack_from_the_top),
      cmocka_unit_test(bad_shots_name_their_cause),
      cmocka_unit_test(damaged_text_is_refused_or_stable),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
