// What the stages of ws_model_build share. Only this folder includes it.
#pragma once

#include "sim/model/loss.h"
#include "sim/model/pool.h"
#include "sim/model/slab.h"

// A position this near to a node or to an outline, in cells, is on it.
#define WS_SNAP 1e-6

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

typedef struct ws_draft {
  const ws_config *config;
  const ws_inputs *inputs;
  ws_model_options options;
  ws_model *model;
  const ws_model *survey;  // of a batch, whose draft is a copy of the survey's and owns nothing
  ws_pool pool;

  int size[2];  // the user's nodes along x and y
  double spacing[2];
  ws_axis axis[2];  // of the whole grid, along which nodes count until they enter the problem
  ws_slab slab;

  bool is_set[WS_PROPERTIES];  // by the medium or by any shape

  // From the survey. The ranges leave out obstacles; that of the loss leaves out lossless nodes.
  ws_range speed, density;
  ws_range loss_amount;  // as loss.h counts it
  bool holds[3];         // by ws_obstacle: whether any node is of that kind
  bool lossy, coupled;   // whether the problem has attenuation, and planes of couplings
  double initial_wavenumber;

  ws_wavelet_table *tables;  // by the index of their files
  ws_tuning *tunings;        // one for each layout
  const ws_tuning *tuning;   // the problem's
  double strongest_wall;     // the largest g
  uint64_t points_hash;      // the slab's part

  double *coordinates;
  float *pictures;
} ws_draft;

// The shots that may differ in more than position: each of a list, or else the first.
static inline int ws_layout_count(const ws_config *config) {
  return config->shots.list ? (int)config->shots.count : 1;
}

static inline const ws_tuning *ws_tuning_of(const ws_draft *draft, int shot) {
  return &draft->tunings[draft->config->shots.list ? shot : 0];
}

// NULL unless its wavelet is from a file.
static inline const ws_wavelet_table *ws_table_of(const ws_draft *draft,
                                                  const ws_config_source *source) {
  return source->wavelet == WS_SIGNAL_FILE ? &draft->tables[source->file.index] : NULL;
}

// An area of the problem, as the whole grid counts it.
static inline ws_rect ws_in_whole(const ws_draft *draft, ws_rect area) {
  area.y += ws_slab_origin(&draft->slab);
  return area;
}

static inline void ws_widen(ws_range *range, ws_range other) {
  range->low = WS_MIN(range->low, other.low);
  range->high = WS_MAX(range->high, other.high);
}

static inline bool ws_is_on_edge(const ws_axis *axis, int node, ws_edge edge) {
  return (node == 0 && axis->edge[0] == edge) || (node == axis->size - 1 && axis->edge[1] == edge);
}

static inline bool ws_has_obstacles(const ws_draft *draft) {
  return draft->holds[WS_OBSTACLE_RIGID] || draft->holds[WS_OBSTACLE_FREE];
}

// The stages, in order. Each may count on what the earlier ones have left in draft and model.
wavesim_status ws_lay_out_grid(ws_draft *draft, wavesim_error *error);
wavesim_status ws_check_memory(ws_draft *draft, wavesim_error *error);
wavesim_status ws_survey_medium(ws_draft *draft, wavesim_error *error);
wavesim_status ws_survey_initial(ws_draft *draft, wavesim_error *error);
wavesim_status ws_study_tables(ws_draft *draft, wavesim_error *error);
wavesim_status ws_choose_time(ws_draft *draft, wavesim_error *error);
wavesim_status ws_plan_output(ws_draft *draft, wavesim_error *error);
wavesim_status ws_describe_shots(ws_draft *draft, wavesim_error *error);
wavesim_status ws_place_points(ws_draft *draft, wavesim_error *error);
wavesim_status ws_advise(ws_draft *draft, wavesim_error *error);
wavesim_status ws_make_layers(ws_draft *draft, wavesim_error *error);
wavesim_status ws_make_planes(ws_draft *draft, wavesim_error *error);
wavesim_status ws_make_walls(ws_draft *draft, wavesim_error *error);
wavesim_status ws_find_slack(ws_draft *draft, wavesim_error *error);
wavesim_status ws_draw_pictures(ws_draft *draft, wavesim_error *error);
wavesim_status ws_hash_model(ws_draft *draft, wavesim_error *error);

// Counts a shot's receivers and the most sources in any, and holds them to the limits. A loader, if
// given, is first asked to add each of the shots' files to `inputs`.
typedef struct {
  int64_t sources, receivers;
} ws_point_counts;
typedef struct {
  wavesim_status (*load)(void *context, const ws_config_file *file, wavesim_error *error);
  void *context;
} ws_file_loader;
wavesim_status ws_count_points(const ws_config *config, const ws_inputs *inputs,
                               ws_file_loader loader, ws_point_counts *counts,
                               wavesim_error *error);

// In a survey, puts the shot's number in front of a message.
void ws_name_shot(const ws_draft *draft, int shot, wavesim_error *message);

// Whether two tunings give the same planes and mechanisms.
bool ws_same_planes(const ws_draft *draft, const ws_tuning *a, const ws_tuning *b);

// A wall that absorbs nothing counts as rigid.
bool ws_has_side(const ws_draft *draft, ws_side_kind kind);

// Whether the input of this name covers the grid.
bool ws_input_is_map(const char *name);

// The user's nx and ny: the config's, or else those of the first map among the inputs; else 0.
void ws_grid_size(const ws_config *config, const ws_inputs *inputs, int64_t size[2]);

// Refuses a grid that needs more than this machine's memory.
wavesim_status ws_require_memory(const ws_config *config, double bytes, wavesim_error *error);

// Points `plane` at the members of `medium` that the physics needs, and returns their number.
int ws_needed_planes(const ws_draft *draft, ws_medium *medium, void **plane[WS_MAX_PLANES]);

// The longest stable step in a uniform medium, and in the real one.
double ws_uniform_limit(const ws_draft *draft, double speed);
wavesim_status ws_find_limit(ws_draft *draft, double *limit, wavesim_error *error);

// Sets `band` and `pml_frequency`, and refuses a source that the grid cannot carry at all.
wavesim_status ws_find_band(const ws_draft *draft, const ws_config_shot *shot, double dt,
                            ws_tuning *tuning, wavesim_error *error);

// The first step at or after `time` >= 0, forgiving the rounding of the division. At most 2^62.
int64_t ws_step_at(double time, double dt);

// Refuses a pressure or force whose waves would overflow or vanish in the run's precision.
wavesim_status ws_check_magnitude(const ws_draft *draft, double magnitude, ws_origin origin,
                                  const char *member, wavesim_error *error);

// Adds a warning in the manner of WS_REJECT. Past the last slot, warnings replace one another.
#define WS_WARN(draft, ...) ws_explain_setting(ws_next_warning(draft), __VA_ARGS__)
wavesim_error *ws_next_warning(ws_draft *draft);
