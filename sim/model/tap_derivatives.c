// The derivatives of the taps' weights, which depend only on the densities around their points.
#include <omp.h>

#include "sim/model/derivatives.h"
#include "sim/model/footprint.h"
#include "sim/model/lines.h"
#include "sim/model/spread.h"

enum { WINDOW_NODES = WS_WINDOW * WS_WINDOW };

typedef struct {
  ws_point at;
  bool is_present;  // false past a shot's last source, and for a receiver that is not live
  bool has_gradient;
  int corner[2];  // of its window
} batch_point;

typedef struct {
  const ws_builder *builder;
  const ws_problem *problem;
  const ws_tap_values *taps;
  double *density;  // the change of the map, or its gradient
  bool transposed;
  int64_t sources, receivers;         // in a shot
  batch_point *points;                // [shot][sources + receivers]
  double (*gradients)[WINDOW_NODES];  // likewise, if transposed
  int64_t *taken;                     // how many taps of each source node earlier points have
} tap_chain;

// What one thread works in.
typedef struct {
  ws_linear_footprint linear;
  ws_medium_patch patch;
} workspace;

static int64_t index_of(const tap_chain *chain, int shot, int64_t slot) {
  return shot * (chain->sources + chain->receivers) + slot;
}

static void list_points(const tap_chain *chain, int shot) {
  const ws_spec *spec = chain->builder->spec;
  const ws_spec_shot layout = ws_spec_shot_at(spec, chain->builder->first_shot + shot);
  batch_point *point = &chain->points[index_of(chain, shot, 0)];
  for (int64_t s = 0; s < layout.source_count; s++) {
    const ws_points points = ws_source_points(chain->builder->spec, &layout.sources[s]);
    for (int64_t i = 0; i < points.count; i++) {
      *point++ = (batch_point){ws_point_moved(points, i, layout.source_shift), .is_present = true};
    }
  }
  point = &chain->points[index_of(chain, shot, chain->sources)];
  for (ws_spread receiver = ws_spread_of(chain->builder, &layout); ws_next_receiver(&receiver);) {
    *point++ = (batch_point){receiver.at, .is_present = receiver.is_live};
  }
}

// Adds the map's change to the window's; or if transposed, the window's gradient to the map's.
static void chain_window(const tap_chain *chain, const int corner[2], double *window) {
  const ws_builder *builder = chain->builder;
  int column[WS_WINDOW];
  for (int i = 0; i < WS_WINDOW; i++) column[i] = ws_user_node(builder, 0, corner[0] + i);
  for (int j = 0; j < WS_WINDOW; j++) {
    double *row =
        chain->density + (int64_t)ws_user_node(builder, 1, corner[1] + j) * builder->size[0];
    for (int i = 0; i < WS_WINDOW; i++) ws_chain(chain->transposed, window++, 1.0, &row[column[i]]);
  }
}

// The footprint's tap t is the matrix's tap place[t], whose number is values[place[t]].
static void chain_point(const tap_chain *chain, int64_t index, const ws_linear_footprint *linear,
                        const ws_taps *matrix, const int64_t *place, double *values) {
  double variable[WS_TAPE_VARIABLES];
  memset(variable, 0, (size_t)linear->tape.variables * sizeof *variable);
  if (!chain->transposed) {
    chain_window(chain, linear->corner, variable);
    ws_tape_apply(&linear->tape, variable);
  }
  for (int t = 0; t < linear->footprint.count; t++) {
    ws_chain(chain->transposed, &values[place[t]], matrix->taps[place[t]].weight,
             &variable[linear->first_tap + t]);
  }
  if (!chain->transposed) return;
  ws_tape_apply_transpose(&linear->tape, variable);
  memcpy(chain->gradients[index], variable, sizeof *chain->gradients);
  memcpy(chain->points[index].corner, linear->corner, sizeof linear->corner);
  chain->points[index].has_gradient = true;
}

static int compare_nodes(const void *one, const void *other) {
  const ws_node *a = one, *b = other;
  return a->shot != b->shot ? a->shot - b->shot : a->y != b->y ? a->y - b->y : a->x - b->x;
}

// A node's taps are in the order of their points.
static void chain_sources(const tap_chain *chain, int shot, workspace *work) {
  const ws_nodes *nodes = &chain->problem->sources.nodes;
  const ws_taps *matrix = &chain->problem->sources.taps;
  const ws_footprint *footprint = &work->linear.footprint;
  for (int64_t s = 0; s < chain->sources; s++) {
    const int64_t index = index_of(chain, shot, s);
    if (!chain->points[index].is_present) break;
    ws_linearize_footprint(chain->builder, chain->points[index].at, true, &work->patch,
                           &work->linear);
    int64_t place[WS_SPAN_NODES];
    for (int t = 0; t < footprint->count; t++) {
      const ws_node node = {footprint->tap[t].node.x, footprint->tap[t].node.y, shot};
      const ws_node *found = bsearch(&node, nodes->at, nodes->count, sizeof node, compare_nodes);
      place[t] = matrix->first[found - nodes->at] + chain->taken[found - nodes->at]++;
    }
    chain_point(chain, index, &work->linear, matrix, place, chain->taps->sources);
  }
}

// One receiver of every shot, since shots often share it.
static void chain_receivers(const tap_chain *chain, int64_t receiver, workspace *work) {
  const ws_taps *matrix = &chain->problem->receivers.taps;
  ws_point last = {NAN, NAN};
  for (int shot = 0; shot < ws_shots(chain->problem); shot++) {
    const int64_t index = index_of(chain, shot, chain->sources + receiver);
    if (!chain->points[index].is_present) continue;
    const ws_point at = chain->points[index].at;
    if (at.x != last.x || at.y != last.y) {
      ws_linearize_footprint(chain->builder, last = at, false, &work->patch, &work->linear);
    }
    if (work->linear.tape.count == 0) continue;
    int64_t place[WS_SPAN_NODES];
    for (int t = 0; t < work->linear.footprint.count; t++) {
      place[t] = matrix->first[shot * chain->receivers + receiver] + t;
    }
    chain_point(chain, index, &work->linear, matrix, place, chain->taps->receivers);
  }
}

static void chain_points(const tap_chain *chain, workspace *work, int threads) {
  const int shots = ws_shots(chain->problem);
  for (int shot = 0; shot < shots; shot++) list_points(chain, shot);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (int64_t task = 0; task < shots + chain->receivers; task++) {
    workspace *own = &work[omp_get_thread_num()];
    if (task < shots && chain->taps->sources) chain_sources(chain, (int)task, own);
    if (task >= shots && chain->taps->receivers) chain_receivers(chain, task - shots, own);
  }
  for (int64_t index = 0; index < index_of(chain, shots, 0); index++) {
    const batch_point *point = &chain->points[index];
    if (point->has_gradient) chain_window(chain, point->corner, chain->gradients[index]);
  }
}

static wavesim_status chain_taps(const ws_model *model, const ws_property_values *maps,
                                 const ws_tap_values *taps, bool transposed, wavesim_error *error) {
  if (!model->has_property[WS_DENSITY] || !maps->property[WS_DENSITY]) return WAVESIM_OK;
  const ws_problem *problem = &model->problem;
  const int64_t count = ws_shots(problem) * (model->sources + model->receivers);
  const int threads = ws_threads_for(model->builder, count / 32);
  const tap_chain chain = {
      .builder = model->builder,
      .problem = problem,
      .taps = taps,
      .density = maps->property[WS_DENSITY],
      .transposed = transposed,
      .sources = model->sources,
      .receivers = model->receivers,
      .points = calloc((size_t)count + 1, sizeof *chain.points),
      .gradients = malloc((size_t)(transposed ? count + 1 : 1) * sizeof *chain.gradients),
      .taken = calloc((size_t)problem->sources.nodes.count + 1, sizeof *chain.taken),
  };
  workspace *work = malloc(threads * sizeof *work);
  const bool has_memory = chain.points && chain.gradients && chain.taken && work;
  if (has_memory) chain_points(&chain, work, threads);
  free(chain.points);
  free(chain.gradients);
  free(chain.taken);
  free(work);
  return has_memory ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

static void clear(const ws_taps *matrix, double *values) {
  if (values) memset(values, 0, ws_tap_count(matrix) * sizeof *values);
}

wavesim_status ws_perturb_taps(const ws_model *model, const ws_property_values *maps,
                               const ws_tap_values *changes, wavesim_error *error) {
  clear(&model->problem.sources.taps, changes->sources);
  clear(&model->problem.receivers.taps, changes->receivers);
  return chain_taps(model, maps, changes, false, error);
}

wavesim_status ws_add_tap_gradient(const ws_model *model, const ws_tap_values *gradient,
                                   const ws_property_values *maps, wavesim_error *error) {
  return chain_taps(model, maps, gradient, true, error);
}
