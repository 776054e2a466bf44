// What the stages of ws_model_build share. Only this folder includes it.
#pragma once

#include "sim/model/loss.h"
#include "sim/model/memory.h"
#include "sim/model/model.h"
#include "sim/model/ranks.h"
#include "sim/model/slab.h"

// Frequencies: where a spectrum begins, is strongest and ends. All zero if nothing is excited.
typedef struct {
  double low, peak, high;
} ws_band;

// A wavelet from a file, studied once for all the sources that share it.
typedef struct {
  const ws_array *samples;
  ws_band band;  // in cycles a sample
  double peak;
  uint64_t hash;
} ws_wavelet_table;

// All that follows from a shot's wavelets.
typedef struct {
  ws_band band;          // of all its sources together; `peak` is the geometric middle of theirs
  double pml_frequency;  // to which the absorbing layers are tuned
  ws_loss loss;
  double dt_limit;
} ws_tuning;

typedef struct ws_builder {
  const ws_spec *spec;
  ws_model_options options;
  ws_model *model;
  const ws_model *survey;  // of a batch, whose draft is a copy of the survey's and owns nothing
  ws_ranks ranks;

  int size[2];  // the user's nodes along x and y
  double spacing[2];
  ws_axis axis[2];  // of the whole grid, along which nodes count until they enter the problem
  ws_slab slab;

  // From the survey. The ranges leave out obstacles; that of the loss leaves out lossless nodes.
  ws_interval speed, density;
  ws_interval loss_amount;  // as loss.h counts it
  bool holds[3];            // by ws_obstacle: whether any node is of that kind
  bool lossy, coupled;      // whether the problem has attenuation, and planes of couplings
  double initial_wavenumber;

  ws_wavelet_table *tables;  // by the index of their files
  ws_tuning *tunings;        // one for each layout
  const ws_tuning *tuning;   // the problem's
  double strongest_wall;     // the largest g
  uint64_t points_hash;      // the slab's part
  double energy_slack;       // how many times the supplied energy a lossy model may hold
} ws_builder;

static inline const ws_tuning *ws_tuning_of(const ws_builder *builder, int shot) {
  return &builder->tunings[builder->spec->shots.list ? shot : 0];
}

// NULL unless its wavelet is from a file.
static inline const ws_wavelet_table *ws_table_of(const ws_builder *builder,
                                                  const ws_spec_source *source) {
  return source->wavelet == WS_SIGNAL_SAMPLES ? &builder->tables[source->array] : NULL;
}

// An area of the problem, as the whole grid counts it.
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

// The stages, in order. Each may count on what the earlier ones have left in draft and model.
wavesim_status ws_lay_out_grid(ws_builder *builder, wavesim_error *error);
wavesim_status ws_survey_medium(ws_builder *builder, wavesim_error *error);
wavesim_status ws_survey_initial(ws_builder *builder, wavesim_error *error);
wavesim_status ws_study_tables(ws_builder *builder, wavesim_error *error);
wavesim_status ws_choose_time(ws_builder *builder, wavesim_error *error);
wavesim_status ws_plan_maps(ws_builder *builder, wavesim_error *error);
wavesim_status ws_count_points(ws_builder *builder, wavesim_error *error);
wavesim_status ws_place_points(ws_builder *builder, wavesim_error *error);
wavesim_status ws_advise(ws_builder *builder, wavesim_error *error);
wavesim_status ws_make_layers(ws_builder *builder, wavesim_error *error);
wavesim_status ws_make_planes(ws_builder *builder, wavesim_error *error);
wavesim_status ws_make_walls(ws_builder *builder, wavesim_error *error);
wavesim_status ws_find_slack(ws_builder *builder, wavesim_error *error);
wavesim_status ws_hash_model(ws_builder *builder, wavesim_error *error);

// In a survey, puts the shot's number in front of a message.
void ws_name_shot(const ws_builder *builder, int shot, wavesim_error *message);

// Whether two tunings give the same planes and mechanisms.
bool ws_same_planes(const ws_builder *builder, const ws_tuning *a, const ws_tuning *b);

// A wall that absorbs nothing counts as rigid.
bool ws_has_side(const ws_builder *builder, ws_side_kind kind);

// Points `plane` at the members of `medium` that the physics needs, and returns their number.
int ws_needed_planes(const ws_builder *builder, ws_medium *medium, void **plane[WS_MAX_PLANES]);

// The longest stable step in a uniform medium, and in the real one.
double ws_uniform_limit(const ws_builder *builder, double speed);
wavesim_status ws_find_limit(ws_builder *builder, double *limit, wavesim_error *error);

// Sets `band` and `pml_frequency`, and refuses a source that the grid cannot carry at all.
wavesim_status ws_find_band(const ws_builder *builder, const ws_spec_shot *shot, double dt,
                            ws_tuning *tuning, wavesim_error *error);

// The first step at or after `time` >= 0, forgiving the rounding of the division. At most 2^62.
int64_t ws_step_at(double time, double dt);

// Refuses a pressure or force whose waves would overflow or vanish in the run's precision.
wavesim_status ws_check_magnitude(const ws_builder *builder, double magnitude, ws_origin origin,
                                  const char *member, wavesim_error *error);

// Adds a warning in the manner of WS_REJECT. Past the last slot, warnings replace one another.
#define WS_WARN(builder, ...) ws_explain_setting(ws_next_warning(builder), __VA_ARGS__)
wavesim_error *ws_next_warning(ws_builder *builder);
