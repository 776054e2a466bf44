// The physical description of a simulation, as plain data. docs/config.md gives the meaning of each
// member. Numbers are in SI units, and angles in degrees.
//
// Whoever fills in a spec ensures what the comments here state, and that its numbers are finite.
// The model checks the rest: the contents of arrays, positions, and the time step. Each `origin`
// says where a part came from, for messages.
//
// Positions are in the user's coordinates. The model works in grid coordinates, which are also in
// metres and are 0 at node (0, 0).
#pragma once

#include "base/array.h"
#include "base/setting.h"

enum {
  WS_MAX_SOURCES = 100000,  // points in one shot, with lines expanded
  WS_MAX_RECEIVERS = 1000000,
  WS_MAX_SHOTS = 100000,
  WS_MAX_SURVEY_POINTS = 50000000,  // sources and receivers, over all shots
  WS_MAX_SHAPES = 10000,
  WS_MAX_NODES = (1 << 30) - 1,  // along one axis
  WS_MAX_PML_WIDTH = 10000,
  WS_SPEC_MAX_FREQUENCIES = 16,
};

// Measurements in reverberation rooms give up to about 1.3.
#define WS_MAX_DIFFUSE_ABSORPTION 1.5

// A position within this many cells of a node or an outline counts as on it.
#define WS_SNAP 1e-6

typedef struct {
  double x, y;
} ws_point;

typedef struct {
  int64_t count;
  const ws_point *at;
  bool is_line;  // they are spread evenly from the first to the last
} ws_points;

// Maps and masks are [ny][nx], or the band of rows that a slab needs. A wavelet is float64
// [signal][samples], positions are float64 [count][2], and a list is float64 [1][count].
typedef enum {
  WS_ROLE_MAP,
  WS_ROLE_MASK,
  WS_ROLE_WAVELET,
  WS_ROLE_POSITIONS,
  WS_ROLE_LIST,
  WS_ROLE_TRACE_HEADERS,  // the model does not read these; sim/setup/ makes shots of them
} ws_array_role;

// Every member below that is called `array` is an index into ws_spec.arrays.
typedef struct {
  ws_array_role role;
  const char *path;  // of the file that it came from, for messages; or NULL
  const ws_array *values;
} ws_spec_array;

typedef enum {
  WS_MAP_ABSENT,
  WS_MAP_CONSTANT,  // value
  WS_MAP_ARRAY,     // scale * the array's value
  WS_MAP_GAUSSIAN,  // background + amplitude * exp(-|r - center|^2 / (2 width^2))
  WS_MAP_GRADIENT,  // value + gradient . r
  WS_MAP_RANDOM,    // mean + deviation * a unit field, correlated as exp(-(r / length)^2)
} ws_map_kind;

typedef struct {
  ws_map_kind kind;
  ws_origin origin;  // NULL if absent
  double value;
  int64_t array;
  double scale;
  double background, amplitude, width;
  ws_point center;
  ws_point gradient;
  double mean, deviation;
  ws_point correlation_length;  // along each axis; 0 for independent cells
  int64_t seed;
} ws_spec_map;

// The properties of a medium. A spec sets Q or attenuation, never both.
typedef enum {
  WS_SPEED,
  WS_DENSITY,      // if a shape sets it, the medium must too
  WS_Q,            // where nothing sets it there is no loss
  WS_ATTENUATION,  // in dB / (MHz^y cm); 0 where nothing sets it
  WS_PROPERTIES,
} ws_property;

typedef struct {
  const char *name;
  bool may_be_zero;  // otherwise it must be positive
  // If not 0, values from here up stand for infinity. Nodes where nothing sets the property get
  // this value.
  double infinity;
} ws_property_info;

extern const ws_property_info ws_properties[WS_PROPERTIES];

typedef enum {
  WS_SHAPE_LAYER,
  WS_SHAPE_RECTANGLE,
  WS_SHAPE_CIRCLE,
  WS_SHAPE_POLYGON,
  WS_SHAPE_MASK,
} ws_shape_kind;

typedef enum {
  WS_OBSTACLE_NONE,
  WS_OBSTACLE_RIGID,
  WS_OBSTACLE_FREE,
  WS_OBSTACLE_KINDS
} ws_obstacle;

// A shape of the medium is an obstacle or sets at least one property; one of the initial field has
// only a pressure. Later shapes cover earlier ones.
typedef struct {
  ws_shape_kind kind;
  ws_origin origin;
  double top, bottom;  // layer: its range of y; -INFINITY and INFINITY if left out
  ws_point from, to;   // rectangle: opposite corners, sorted so that from < to
  ws_point center;     // circle
  double radius;
  ws_points points;  // polygon: at least 3
  int64_t array;     // mask: the nodes where the array is not zero,
  bool invert;       // or, if this is set, where it is zero
  ws_obstacle obstacle;
  double absorption;  // of a rigid obstacle's outline; these two are as in ws_spec_side
  bool is_diffuse;
  ws_spec_map property[WS_PROPERTIES];
  ws_spec_map pressure;
} ws_spec_shape;

// The Gaussian that smooths the initial pressure.
typedef struct {
  // Automatically it is on if there are shapes. On, it has the width that suits the grid.
  enum { WS_SMOOTHING_AUTO, WS_SMOOTHING_ON, WS_SMOOTHING_OFF, WS_SMOOTHING_GIVEN } kind;
  ws_point width;    // if given: the standard deviation along each axis, which may be 0
  ws_origin origin;  // of that width
} ws_spec_smoothing;

typedef enum {
  WS_SIDE_ABSORBING,
  WS_SIDE_FREE,
  WS_SIDE_RIGID,
  WS_SIDE_PERIODIC,  // the opposite side must be too
  WS_SIDE_WALL,
} ws_side_kind;

typedef struct {
  ws_side_kind kind;
  double absorption;  // of a wall: the share of energy lost at normal incidence, from 0 to 1
  ws_origin origin;
  bool is_diffuse;  // `absorption` is instead the share of a diffuse field's, and may exceed 1
} ws_spec_side;

typedef enum {
  WS_SIGNAL_RICKER,      // frequency
  WS_SIGNAL_GAUSSIAN,    // frequency
  WS_SIGNAL_SINE,        // frequency, ramp_cycles, phase
  WS_SIGNAL_TONE_BURST,  // frequency, cycles, phase
  WS_SIGNAL_CHIRP,       // frequency, end_frequency, duration, phase
  WS_SIGNAL_NOISE,       // band, seed, duration (0: for ever)
  WS_SIGNAL_SAMPLES,     // array, rate (0: the array's, and failing that one sample a step)
} ws_signal;

typedef enum { WS_APODIZATION_NONE, WS_APODIZATION_HANN } ws_apodization;

// A number for each point of a source, or none. See ws_list_values.
typedef struct {
  int64_t count;
  const double *at;
  bool is_array;  // the numbers are in `array` instead
  int64_t array;
} ws_spec_list;

// The flat face of each element of an array.
typedef struct {
  double width;     // 0 for points
  bool has_facing;  // only with a width; without it, the faces follow the array
  double facing;    // the angle of their normal
} ws_spec_face;

// What a source's amplitude times its wavelet is.
typedef enum {
  WS_SOURCE_MONOPOLE,  // w(t) of the wave equation, in Pa
  WS_SOURCE_PRESSURE,  // the pressure that an array radiates from its face, in Pa
  WS_SOURCE_FORCE,     // a line force along `direction`, in N/m
  WS_SOURCE_KINDS
} ws_source_kind;

extern const char *const ws_source_kind_names[WS_SOURCE_KINDS];

// One entry of `sources`: a point, or an array of them.
typedef struct {
  ws_origin origin;
  ws_points points;   // a line is expanded, from `from` to `to`; see ws_source_points
  int64_t positions;  // the array that holds them, if their count is 0
  ws_source_kind kind;
  ws_point direction;  // of a force; not zero, and its length does not matter
  ws_signal wavelet;
  ws_origin wavelet_origin;  // NULL if it is `origin`
  double amplitude;
  double delay;
  double frequency, end_frequency, duration, cycles, ramp_cycles, phase;
  double band[2];  // 0 <= low < high
  int64_t seed;
  int64_t array;
  double rate;
  bool reverse;  // the samples play backward
  ws_spec_face face;
  ws_spec_list delays, weights;
  // Only with several points; `steered` and `focused` exclude each other.
  bool steered, focused;
  double steer;  // from the array's normal; positive leans toward its last point
  ws_point focus;
  bool diverges;  // from the focus, even if that is not behind the array
  double speed;   // for those delays; 0 for the medium's at the array's middle
  ws_apodization apodization;
} ws_spec_source;

// One entry of `receivers`: points (a line is expanded), or with a count of 0, an array of them.
// A position may be NaN, for padding; see spread.h.
typedef struct {
  ws_origin origin;
  ws_points points;
  int64_t array;
  const bool *is_dead;  // for each point, whether it records nothing wherever it lies; or NULL
  ws_spec_face face;    // if it has a width, no position is NaN
} ws_spec_receiver;

// Takes a point that was given in the spec to grid coordinates: it adds `by`, and then subtracts
// `first_node`. Two roundings give a moved point the bits of one that was given there.
typedef struct {
  ws_point by, first_node;
} ws_shift;

// One shot: sources and receivers, each moved by a shift. A source's focus moves with it.
typedef struct {
  ws_origin origin;  // of its entry in a list of shots; otherwise NULL
  int64_t source_count, receiver_count;
  const ws_spec_source *sources;
  const ws_spec_receiver *receivers;
  ws_shift source_shift, receiver_shift;  // in a list of shots, only `by` is set
} ws_spec_shot;

typedef enum { WS_CORRECTION_AUTO, WS_CORRECTION_ON, WS_CORRECTION_OFF } ws_time_correction;
typedef enum { WS_WEIGHTS_TAYLOR, WS_WEIGHTS_OPTIMIZED } ws_weights_kind;

typedef enum { WS_ACOUSTIC } ws_physics_kind;

typedef struct {
  ws_physics_kind physics;
  bool from_arrays;  // not from a config, so messages must not advise a config's settings

  struct {
    ws_origin origin;
    int64_t nx, ny;  // a config may leave these 0, for its files to supply
    double dx, dy;
    ws_point first_node;  // where node (0, 0) lies
    double aperture;      // how far along x it counts past a shot's points; 0 for all of it
  } grid;

  struct {
    ws_origin origin;
    double dt;      // 0 for automatic
    int64_t steps;  // one of these two is not 0, except that a time reversal may have neither
    double duration;
  } time;

  struct {
    ws_origin origin;
    int64_t order;  // 0 for 8, or with a given dt the highest at which that is stable
    ws_time_correction time_correction;  // automatically, on unless dt is given
    ws_weights_kind weights;
    int precision;  // the bytes in a number: 4 or 8
  } scheme;

  struct {
    ws_origin origin;
    ws_spec_map property[WS_PROPERTIES];  // the speed is never absent
    double q_frequency;  // at which the speed holds in a lossy medium; 0 for the sources' peak
    double q_band[2];    // over which the loss is fitted; zeros for all that the shots excite
    double max_speed;    // a bound on the speed, which fixes dt and the PML; 0 for none
    bool subcell;        // shapes cover parts of cells
    double attenuation_power;  // y; given whenever an attenuation is
    int64_t shape_count;
    const ws_spec_shape *shapes;
  } medium;

  struct {
    ws_origin origin;
    ws_spec_map pressure;  // beneath the shapes
    int64_t shape_count;
    const ws_spec_shape *shapes;
    ws_spec_smoothing smoothing;
  } initial;

  struct {
    ws_origin origin;
    ws_spec_side side[2][2];  // {left, right}, {top, bottom}
    int64_t width;
  } boundary;

  int64_t source_count, receiver_count;  // entries, not points; either may be 0
  const ws_spec_source *sources;
  const ws_spec_receiver *receivers;

  // A survey, by a step or as a list. ws_spec_shot_at reads both.
  struct {
    ws_origin origin;
    int64_t count;  // 0 for a run that is not a survey; a survey may have one shot
    ws_point source_step, receiver_step;
    const ws_spec_shot *list;  // or NULL
    int first_number;          // that messages give shot 0
  } shots;

  struct {
    ws_origin origin;
    int64_t every;  // steps between samples; at least 1
    // Or else the time between samples. The step is then this over the least whole number that
    // makes it stable, and `every` and time.dt are ignored.
    double interval;
    bool velocity;  // is recorded besides the pressure
  } traces;

  // Maps of the field, accumulated over time.
  struct {
    ws_origin origin;   // NULL for none
    double start;       // the time at which accumulation starts; negative for automatic
    double peak_start;  // the same for the peaks; never negative
    bool peak, peak_negative, rms, intensity, heating;
    int64_t frequency_count;
    double frequencies[WS_SPEC_MAX_FREQUENCIES];
  } maps;

  int64_t array_count;
  const ws_spec_array *arrays;
} ws_spec;

static inline bool ws_role_covers_grid(ws_array_role role) {
  return role == WS_ROLE_MAP || role == WS_ROLE_MASK;
}

static inline ws_point ws_point_sum(ws_point a, ws_point b) {
  return (ws_point){a.x + b.x, a.y + b.y};
}

static inline ws_point ws_point_difference(ws_point a, ws_point b) {
  return (ws_point){a.x - b.x, a.y - b.y};
}

static inline ws_point ws_shifted(ws_point point, ws_shift shift) {
  return ws_point_difference(ws_point_sum(point, shift.by), shift.first_node);
}

static inline double ws_coordinate(ws_point point, int axis) {
  return axis == 0 ? point.x : point.y;
}

static inline double ws_squared_distance(ws_point a, ws_point b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

static inline bool ws_length_is_given(const ws_spec *spec) {
  return spec->time.steps != 0 || spec->time.duration != 0.0;
}

static inline bool ws_maps_peaks(const ws_spec *spec) {
  return spec->maps.peak || spec->maps.peak_negative;
}

// Whether it asks for a map that needs the mean square.
static inline bool ws_sums_squares(const ws_spec *spec) {
  return spec->maps.rms || spec->maps.intensity || spec->maps.heating;
}

// Whether it asks for a map other than the peaks.
static inline bool ws_averages(const ws_spec *spec) {
  return ws_sums_squares(spec) || spec->maps.frequency_count > 0;
}

static inline ws_origin ws_wavelet_origin(const ws_spec_source *source) {
  return source->wavelet_origin ? source->wavelet_origin : source->origin;
}

// One of `count` points spread evenly from `from` to `to`.
ws_point ws_point_on_line(ws_point from, ws_point to, int64_t index, int64_t count);

// Angles run from +x toward +y.
ws_point ws_point_on_circle(ws_point center, double radius, double degrees);
double ws_degrees_of_chord(double chord, double radius);  // as seen from the circle's center

// One of the points, moved by `shift`. A line is moved by its ends, so that the result has the bits
// of a line that was given there.
ws_point ws_point_moved(ws_points points, int64_t index, ws_shift shift);

// Shots count from 0. A run that is not a survey has only shot 0.
ws_spec_shot ws_spec_shot_at(const ws_spec *spec, int64_t index);

ws_points ws_source_points(const ws_spec *spec, const ws_spec_source *entry);
ws_points ws_receiver_points(const ws_spec *spec, const ws_spec_receiver *entry);
ws_spec_list ws_list_values(const ws_spec *spec, ws_spec_list list);  // sets `count` and `at`

// Whether there are sources, and all of them are reversed.
bool ws_is_time_reversal(const ws_spec *spec);

// An acquisition geometry is a set of sources and receivers. Each listed shot has its own; shots
// made by a step are shifted copies of one.
static inline int ws_geometry_count(const ws_spec *spec) {
  return spec->shots.list ? (int)spec->shots.count : 1;
}

typedef struct {
  int64_t sources, receivers;  // the most in any shot
} ws_point_counts;

// Updates `counts`, which start at zero, with each geometry in turn, and holds them to the limits.
wavesim_status ws_count_geometry(const ws_spec *spec, int geometry, ws_point_counts *counts,
                                 wavesim_error *error);
