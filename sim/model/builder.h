// The state that the stages of ws_model_build share. It lives as long as the model.
#pragma once

#include "sim/model/physics.h"
#include "sim/model/sampling.h"
#include "sim/model/slab.h"

#define WS_AUTOMATIC_DT_SHARE 0.9  // of the stability limit

typedef struct {
  double low, high;
} ws_interval;

// The frequencies at which a spectrum begins, peaks and ends. All zero if nothing is excited.
typedef struct {
  double low, peak, high;
} ws_band;

// A sampled wavelet, analysed once for all the sources that share it.
typedef struct {
  const ws_array *samples;
  ws_band band;    // in cycles per sample
  double peak;     // the largest magnitude
  bool is_steady;  // it sounds much the same from start to end
  uint64_t hash;
} ws_wavelet_table;

// The parameters that depend on the wavelets of one geometry (see ws_geometry_count).
typedef struct {
  ws_band band;          // of all its sources; `peak` is the geometric mean of their extreme peaks
  double pml_frequency;  // sets the PML's frequency shift
} ws_geometry_fit;

// Details that are too fine for cut cells.
typedef struct {
  bool has_narrow_gap;  // between rigid obstacles
  double softest_film;  // the width of the medium around it that is as soft, over its speed squared
} ws_unresolved;

typedef struct ws_outlines ws_outlines;

struct ws_builder {
  const ws_spec *spec;  // points to the next
  // The caller's, with an order that is not 0, no diffuse side, and shapes in grid coordinates.
  ws_spec own_spec;
  void *moved_shapes;  // those, if they differ from the caller's; one block from malloc
  const ws_model_physics *physics;
  ws_model_options options;
  ws_model *model;
  const ws_model *survey;  // in a batch, whose builder is a shallow copy of the survey's; else NULL
  int first_shot;          // of a batch, in its survey
  // In a stack, one for each medium; else NULL. The rest of its builder is that of the first.
  const ws_model **parts;
  ws_model *own_parts;  // the same, if they are the apertures of one survey; else NULL
  ws_ranks ranks;

  // In the model of one shot's aperture, the grid and the spec's maps have only its columns.
  bool is_aperture;
  int first_column;  // in the survey's grid; otherwise 0
  struct {
    ws_spec_array *arrays;
    ws_array *maps;  // indexed like the arrays
  } cropped;

  int size[2];  // the user's nodes along x and y
  double spacing[2];
  ws_axis axis[2];  // of the whole grid with its PML, not of the slab
  ws_slab slab;
  ws_outlines *outlines;  // of the shapes; one block from malloc

  // The medium, as the physics describes it.
  void *material;              // the physics' own findings; one block from malloc
  ws_interval speed, density;  // outside obstacles
  bool attenuates;
  bool divisor_varies;  // physics->source_divisor is not 1 everywhere
  bool has_free_obstacles, has_absorbing_obstacles;
  ws_unresolved unresolved;
  int plane_count;
  int planes[WS_MAX_PLANES];  // the indices of those that the problem needs
  struct ws_sketch *sketch;   // see sketch.h
  // How far waves go among obstacles that absorb, until a hundredth of their energy is left. The
  // low end is for sides that return nothing. Zeros without such obstacles, or without the sketch.
  ws_interval reverberation;

  void *moved_initial_shapes;        // like moved_shapes
  ws_outlines *initial_outlines;     // of the initial shapes; one block from malloc
  struct ws_initial_field *initial;  // see spectrum.h; NULL without one
  ws_band initial_band;
  double initial_wavenumber;                   // the RMS wavenumber of the initial field
  ws_wavelet_table *tables;                    // indexed like spec->arrays
  ws_geometry_fit *fits;                       // one for each geometry
  const ws_geometry_fit *fit;                  // the one for this problem
  double map_frequencies[WS_MAX_FREQUENCIES];  // true ones: the spec's, then those of power.h
  bool maps_start_settled;  // the waves of lasting sources have settled when the maps start
  uint64_t points_hash;     // of the sources and receivers that this slab owns
};

static inline bool ws_dt_is_given(const ws_spec *spec) {
  return spec->time.dt > 0.0 && spec->traces.interval == 0.0;
}

// The ws_planes_hash that a model had when it was sealed, unless its tables have changed since.
static inline uint64_t ws_seal_of_planes(const ws_model *model) {
  return model->seal - ws_tables_hash(&model->problem);
}

// NULL unless the source's wavelet is sampled.
static inline const ws_wavelet_table *ws_table_of(const ws_builder *builder,
                                                  const ws_spec_source *source) {
  return source->wavelet == WS_SIGNAL_SAMPLES ? &builder->tables[source->array] : NULL;
}

// For messages.
static inline ws_point ws_user_point(const ws_builder *builder, ws_point point) {
  return ws_point_sum(point, builder->spec->grid.first_node);
}

// For messages: "spans x from 0 to 10 m and y from 0 to 5 m".
typedef struct {
  char text[128];
} ws_extent_text;
ws_extent_text ws_grid_extent(const ws_builder *builder);

// Converts an area from the slab's coordinates to those of the whole grid.
static inline ws_rect ws_in_whole(const ws_builder *builder, ws_rect area) {
  area.y += ws_slab_origin(&builder->slab);
  return area;
}

static inline void ws_widen(ws_interval *range, ws_interval other) {
  range->low = WS_MIN(range->low, other.low);
  range->high = WS_MAX(range->high, other.high);
}

static inline bool ws_is_on_edge(const ws_axis *axis, int node, ws_edge edge) {
  return (node == 0 && axis->edge[0] == edge) || (node == axis->size - 1 && axis->edge[1] == edge);
}

// For so many tasks of some tens of microseconds. It is all threads or one, since OpenMP ends the
// threads that a smaller team leaves out.
int ws_threads_for(const ws_builder *builder, int64_t tasks);

// A wall that absorbs nothing counts as rigid.
bool ws_has_side(const ws_builder *builder, ws_side_kind kind);

// Whether a side or an obstacle is a wall that absorbs; and whether any of them absorbs at all.
bool ws_has_walls(const ws_builder *builder);
bool ws_boundaries_absorb(const ws_builder *builder);

// Whether a side or an obstacle keeps the mean pressure from growing.
bool ws_holds_mean(const ws_builder *builder);

// The first step at or after `time`, allowing for rounding in the division. At most 2^62.
int64_t ws_step_at(double time, double dt);

// Leapfrog steps of `dt` turn a wave of a true frequency, below 1 / (pi dt), into one of this.
double ws_leapfrog_frequency(double frequency, double dt);

// The frequency at which a model steps a wave of a true one, which must be below the limit.
static inline double ws_stepped_frequency(const ws_model *model, double frequency) {
  return model->corrects_time ? ws_leapfrog_frequency(frequency, model->dt) : frequency;
}

static inline double ws_frequency_limit(const ws_model *model) {
  return (model->corrects_time ? 1.0 / WS_PI : 0.5) / model->dt;
}

// Of the user's grid, along one axis.
static inline int ws_nearest_node(const ws_builder *builder, ws_point point, int axis) {
  const double nearest = rint(ws_coordinate(point, axis) / builder->spacing[axis]);
  return (int)WS_MIN(WS_MAX(nearest, 0.0), builder->size[axis] - 1);
}

// That of a shot, counted in its survey.
static inline const ws_geometry_fit *ws_fit_of(const ws_builder *builder, int shot) {
  return &builder->fits[builder->spec->shots.list ? shot : 0];
}

// The builder that has the medium of one of a batch's shots.
static inline const ws_builder *ws_builder_of_shot(const ws_model *model, int shot) {
  const ws_model **parts = model->builder->parts;
  return (parts ? parts[ws_medium_of(&model->problem, shot)] : model)->builder;
}

// Refuses an initial field or a source whose waves would overflow or vanish in the run's precision.
wavesim_status ws_check_magnitude(const ws_builder *builder, double magnitude, ws_origin origin,
                                  const char *member, wavesim_error *error);

// Refuses a medium without a density, for an output whose size depends on that.
wavesim_status ws_require_density(const ws_builder *builder, ws_origin origin, const char *member,
                                  wavesim_error *error);

// In a survey, puts the shot's number in front of a message.
void ws_name_shot(const ws_builder *builder, int shot, wavesim_error *message);

// Adds a warning, with the arguments of WS_REJECT. Once the list is full, it replaces the last.
#define WS_WARN(builder, ...) ws_explain_setting(ws_next_warning(builder), __VA_ARGS__)
wavesim_error *ws_next_warning(ws_builder *builder);
