// Text in, one validated plain struct out. docs/config.md gives each setting's meaning.
//
// Everything that the text alone can show is checked here: names, types, ranges, and which settings
// go together. Checks that need a file's contents, the grid's extent or dt are left to the caller.
// A setting that was left out holds its default, or zero if it has none. The origin of a group such
// as `grid` is never NULL, even if the group was left out, and lives as long as the config.
#pragma once

#include "sim/model/spec.h"

enum {
  WS_CONFIG_MAX_BYTES = 16 << 20,  // of text, with all that it includes
  WS_CONFIG_MAX_DEPTH = 16,        // of brackets, and of includes
};

// A file that a setting names. It has not been opened. Settings that read one file in the same way
// share one entry, which has the `key` and `origin` of the first.
typedef struct {
  const char *path;  // absolute
  const char *key;   // the path of the group that names it: "medium.speed", "sources[2]"
  ws_origin origin;  // of that group; the member is "file"
  ws_array_role role;
  bool replaceable;  // a caller may replace it with an array, so it is never shared
  // Options for the reader; NULL or 0 unless given.
  const char *format, *dataset, *sample_format, *byte_order;
  char fastest;  // 'x' or 'y'
  bool has_shot, transpose;
  int64_t shot;
  bool for_array;  // a source of several points has this wavelet
  bool check_spacing;
  double usual_peak[2];  // the range in which its largest value is expected
} ws_config_file;

// A list of the files that @include has inserted.
typedef struct ws_included {
  const char *path;
  const struct ws_included *next;
} ws_included;

typedef enum { WS_TWIN_AUTO, WS_TWIN_ON, WS_TWIN_OFF } ws_twin_mode;

typedef struct ws_config {
  ws_spec spec;  // without arrays; its indices refer to `files`

  // shots = { file; ... }. The spec then counts one shot, until sim/setup/ has read the file.
  struct {
    ws_origin origin;  // NULL for other shots
    int64_t array;
    double scale, source_depth, receiver_depth, records[2];
    int64_t every;
    struct {
      ws_origin origin;  // NULL to fit one
      ws_point from, to;
    } line;
  } shots_file;

  struct {
    ws_origin origin;
    const char *file;        // absolute
    int64_t snapshot_every;  // 0 for none
    int64_t snapshot_stride;
    struct {
      ws_origin origin;   // NULL for the whole grid
      ws_point from, to;  // opposite corners, sorted so that from <= to
    } snapshot_window;
  } output;

  struct {
    ws_origin origin;
    double every_seconds;                   // 0 for never
    int64_t every_steps, keep_every_steps;  // 0 for never
    int64_t keep;
  } checkpoint;

  struct {
    ws_origin origin;
    int64_t check_every, reference_every;  // 0 for automatic
    ws_twin_mode twin;
    bool superposition;
  } sentinels;

  // Every file that a setting names, each once, in a fixed order.
  int64_t file_count;
  const ws_config_file *const *files;
  const ws_included *included;

  // The config as run, with includes, overrides and defaults applied and paths made absolute.
  // Parsing it gives the same struct, except for origins, and reads no file.
  const char *text;

  struct ws_arena *arena;  // owns all of the above
} ws_config;

// Each is "path=value", as in `--set sources[0].x=12.5`, and they apply in order. A path in one is
// relative to the current folder.
typedef struct {
  int count;
  const char *const *list;
} ws_overrides;

// On failure `*config` is NULL.
wavesim_status ws_config_load(const char *path, ws_overrides overrides, ws_config **config,
                              wavesim_error *error);

// As if `text` were in a file called `name`, which need not exist: messages cite it, paths are
// relative to its folder, and the default output is named after it.
wavesim_status ws_config_parse(const char *text, const char *name, ws_overrides overrides,
                               ws_config **config, wavesim_error *error);

// Whether an override sets `path` or something inside it, however it spells the path.
bool ws_override_is_within(const char *override, const char *path);

void ws_config_free(ws_config *config);  // takes NULL too
