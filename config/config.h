// Text in, one validated plain struct out. docs/config.md gives each setting's meaning.
//
// Whatever can be judged from the text alone has been: names, types, ranges, and which settings go
// together. What needs a file's contents, the grid's extent or dt is for the caller to judge, and
// to refuse with WS_REJECT. Numbers are finite, in SI units, and angles are in degrees. A setting
// that was left out holds its default, or zero if it has none.
#pragma once

#include "base/basics.h"
#include "base/error.h"

enum {
  WS_CONFIG_MAX_BYTES = 16 << 20,  // of text, with all that it includes
  WS_CONFIG_MAX_DEPTH = 16,        // of brackets, and of includes
  WS_CONFIG_MAX_SOURCES = 100000,  // points in one shot, with lines expanded
  WS_CONFIG_MAX_RECEIVERS = 1000000,
  WS_CONFIG_MAX_SHOTS = 100000,
  WS_CONFIG_MAX_SURVEY_POINTS = 50000000,  // sources and receivers, over all shots
  WS_CONFIG_MAX_SHAPES = 10000,
  WS_CONFIG_MAX_FREQUENCIES = 16,
};

// Where a setting came from: its path, and a file and line or an override. Never NULL in a group
// such as `grid`, even one that was left out. It lives as long as the config.
typedef const struct ws_setting *ws_origin;

// Writes "file:line: setting: cause" for `member` of the group at `origin`, or for the group itself
// if `member` is NULL. A member that was left out is blamed on the group's line.
void ws_explain_setting(wavesim_error *error, ws_origin origin, const char *member,
                        const char *format, ...) __attribute__((format(printf, 4, 5)));

// WS_REJECT(error, config->time.origin, "dt", "%g s is past the limit", dt). The arguments may
// include error->message, to pass a cause on.
#define WS_REJECT(error, origin, member, ...) \
  (ws_explain_setting((error), (origin), (member), __VA_ARGS__), WAVESIM_BAD_INPUT)

typedef struct {
  double x, y;
} ws_point;

static inline ws_point ws_point_sum(ws_point a, ws_point b) {
  return (ws_point){a.x + b.x, a.y + b.y};
}

typedef struct {
  int64_t count;
  const ws_point *at;
  bool is_line;  // they were spread evenly from the first to the last
} ws_points;

// Where one of the points lies if the numbers that were typed for them are each moved by `shift`.
ws_point ws_point_moved(ws_points points, int64_t index, ws_point shift);

typedef enum { WS_FILE_MAP, WS_FILE_MASK, WS_FILE_WAVELET, WS_FILE_POSITIONS } ws_file_role;

// A file that a setting names. It has not been opened. Entries of lists that name one file to be
// read in one way all have the `key` and the `index` of the first.
typedef struct {
  const char *path;  // absolute; NULL where no file is named
  const char *key;   // the path of the group that names it: "medium.speed", "sources[2]"
  int64_t index;     // in ws_config.files
  ws_file_role role;
  ws_origin origin;  // of that group; the member is "file"
  // For the reader to judge; NULL or 0 unless given.
  const char *format, *dataset, *sample_format, *byte_order;
  char fastest;  // 'x' or 'y'
  bool check_spacing;
  double scale;  // of a map
} ws_config_file;

typedef enum {
  WS_MAP_ABSENT,
  WS_MAP_CONSTANT,  // value
  WS_MAP_FILE,      // file.scale * the file's value
  WS_MAP_GAUSSIAN,  // background + amplitude * exp(-|r - center|^2 / (2 width^2))
  WS_MAP_GRADIENT,  // value + gradient . r
  WS_MAP_RANDOM,    // mean + deviation * a unit field, correlated as exp(-(r / length)^2)
} ws_map_kind;

typedef struct {
  ws_map_kind kind;
  ws_origin origin;  // NULL if absent
  double value;
  ws_config_file file;
  double background, amplitude, width;
  ws_point center;
  ws_point gradient;
  double mean, deviation;
  ws_point correlation_length;  // along each axis; 0 for independent cells
  int64_t seed;
} ws_config_map;

// What a medium is made of. A config uses `q` or `attenuation`, never both.
typedef enum {
  WS_SPEED,
  WS_DENSITY,      // if a shape sets it, so does the medium
  WS_Q,            // where nothing sets it there is no loss
  WS_ATTENUATION,  // in dB / (MHz^y cm); likewise
  WS_PROPERTIES,
} ws_property;

typedef enum {
  WS_SHAPE_LAYER,
  WS_SHAPE_RECTANGLE,
  WS_SHAPE_CIRCLE,
  WS_SHAPE_POLYGON,
  WS_SHAPE_MASK,
} ws_shape_kind;

typedef enum { WS_OBSTACLE_NONE, WS_OBSTACLE_RIGID, WS_OBSTACLE_FREE } ws_obstacle;

// A shape is an obstacle or sets at least one property. Later shapes cover earlier ones.
typedef struct {
  ws_shape_kind kind;
  ws_origin origin;
  double top, bottom;  // layer: its range of y; -INFINITY and INFINITY if left out
  ws_point from, to;   // rectangle: opposite corners, sorted so that from < to
  ws_point center;     // circle
  double radius;
  ws_points points;     // polygon: at least 3
  ws_config_file file;  // mask: the nodes where the file is not zero,
  bool invert;          // or with this, where it is
  ws_obstacle obstacle;
  ws_config_map property[WS_PROPERTIES];
} ws_config_shape;

typedef enum {
  WS_SIDE_ABSORBING,
  WS_SIDE_FREE,
  WS_SIDE_RIGID,
  WS_SIDE_PERIODIC,  // so is the opposite side
  WS_SIDE_WALL,
} ws_side_kind;

typedef struct {
  ws_side_kind kind;
  double absorption;  // of a wall: the share of energy lost at normal incidence, from 0 to 1
  ws_origin origin;
} ws_config_side;

typedef enum {
  WS_SIGNAL_RICKER,      // frequency
  WS_SIGNAL_GAUSSIAN,    // frequency
  WS_SIGNAL_SINE,        // frequency, ramp_cycles, phase
  WS_SIGNAL_TONE_BURST,  // frequency, cycles, phase
  WS_SIGNAL_CHIRP,       // frequency, end_frequency, duration, phase
  WS_SIGNAL_NOISE,       // band, seed, duration (0: for ever)
  WS_SIGNAL_FILE,        // file, rate (0: the file's, and failing that one sample a step)
} ws_signal;

typedef enum { WS_APODIZATION_NONE, WS_APODIZATION_HANN } ws_apodization;

// One entry of `sources`: a point, or an array of them that share a wavelet.
typedef struct {
  ws_origin origin;
  ws_points points;  // at least 1; a line is expanded, from `from` to `to`
  ws_signal wavelet;
  double amplitude;
  double delay;  // the default is filled in: 1.5 / frequency for Ricker and Gaussian, else 0
  double frequency, end_frequency, duration, cycles, ramp_cycles, phase;
  double band[2];  // 0 <= low < high
  int64_t seed;
  ws_config_file file;
  double rate;
  // Arrays only; `steered` and `focused` exclude each other.
  bool steered, focused;
  double steer;  // from the array's normal; positive leans toward its last point
  ws_point focus;
  double speed;  // for those delays; 0 for the medium's at the array's middle
  ws_apodization apodization;
} ws_config_source;

// One entry of `receivers`: points (a line is expanded), or else a file of them.
typedef struct {
  ws_origin origin;
  ws_points points;
  ws_config_file file;
} ws_config_receiver;

// One shot: sources and receivers, each moved by a shift. A source's focus moves with it.
typedef struct {
  ws_origin origin;  // of its entry in a list of shots; otherwise NULL
  int64_t source_count, receiver_count;
  const ws_config_source *sources;
  const ws_config_receiver *receivers;
  ws_point source_shift, receiver_shift;
} ws_config_shot;

// A list of the files that @include has inserted.
typedef struct ws_included {
  const char *path;
  const struct ws_included *next;
} ws_included;

typedef enum { WS_TWIN_AUTO, WS_TWIN_ON, WS_TWIN_OFF } ws_twin_mode;

typedef struct ws_config {
  struct {
    ws_origin origin;
    int64_t nx, ny;  // below 2^30; 0 if left out, and then a map or a mask comes from a file
    double dx, dy;
  } grid;

  struct {
    ws_origin origin;
    double dt;      // 0 for automatic
    int64_t steps;  // exactly one of these two is not 0
    double duration;
  } time;

  struct {
    ws_origin origin;
    int64_t order;
    int precision;  // the bytes in a number: 4 or 8
  } scheme;

  struct {
    ws_origin origin;
    ws_config_map property[WS_PROPERTIES];  // the speed is never absent
    double q_frequency;        // at which the speed holds in a lossy medium; 0 for the sources' own
    double attenuation_power;  // y; given whenever an attenuation is
    int64_t shape_count;
    const ws_config_shape *shapes;
  } medium;

  struct {
    ws_origin origin;
    ws_config_map pressure;
  } initial;

  struct {
    ws_origin origin;
    ws_config_side side[2][2];  // {left, right}, {top, bottom}
    int64_t width;
  } boundary;

  int64_t source_count, receiver_count;  // entries, not points; either may be 0
  const ws_config_source *sources;
  const ws_config_receiver *receivers;

  // A survey, by a step or as a list. ws_config_shot_at reads both.
  struct {
    ws_origin origin;
    int64_t count;  // 0 for a run that is no survey; a survey may have one shot
    ws_point source_step, receiver_step;
    const ws_config_shot *list;  // or NULL
  } shots;

  struct {
    ws_origin origin;
    const char *file;  // absolute
    int64_t trace_every;
    int64_t snapshot_every;  // 0 for none
    int64_t snapshot_stride;
    struct {
      ws_origin origin;   // NULL for the whole grid
      ws_point from, to;  // opposite corners, sorted so that from <= to
    } snapshot_window;
    struct {
      ws_origin origin;  // NULL for none
      double start;      // the time from which they are gathered
      bool peak, rms;
      int64_t frequency_count;
      double frequencies[WS_CONFIG_MAX_FREQUENCIES];
    } maps;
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
  } sentinels;

  // Every file that a setting names, each once, in a fixed order.
  int64_t file_count;
  const ws_config_file *const *files;
  const ws_included *included;

  // The config as run, with includes, overrides and defaults applied and paths made absolute.
  // Parsing it gives this struct again, origins apart, whatever is on the disk.
  const char *text;

  struct ws_arena *arena;  // owns all of the above
} ws_config;

// Shots count from 0. A run that is no survey has shot 0 alone.
ws_config_shot ws_config_shot_at(const ws_config *config, int64_t index);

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
