#include "sim/model/stack.h"

#include "base/machine.h"
#include "kernels/hash.h"
#include "sim/model/memory.h"
#include "sim/model/rooms.h"

// Closed rooms, the initial state and the maps' start are found in one medium only.
bool ws_models_can_stack(const ws_model *survey, const ws_model *other) {
  const ws_problem *a = &survey->problem, *b = &other->problem;
  bool agree = !ws_may_have_rooms(survey) && !survey->has_initial_field &&
               !survey->spec->maps.origin && survey->aperture_columns == 0 && a->dt == b->dt &&
               survey->steps == other->steps && a->receivers.every == b->receivers.every &&
               a->radius == b->radius && survey->corrects_time == other->corrects_time;
  for (int m = 0; m < WS_MECHANISMS; m++) {
    agree &= a->mechanism[m].rate == b->mechanism[m].rate &&
             a->mechanism[m].weight == b->mechanism[m].weight;
  }
  for (int p = 0; p < WS_MAX_PLANES; p++) agree &= !a->medium.plane[p] == !b->medium.plane[p];
  return agree;
}

// ---- Sources and receivers

// How much of a stack's nodes and matrix the parts before some part take.
typedef struct {
  int64_t nodes, rows, taps;
} extent;

enum { SOURCES, RECEIVERS, POINT_KINDS };

typedef struct {
  extent of[POINT_KINDS];
  int64_t wavelets, samples;
} offsets;

static bool are_equal(const void *a, const void *b, size_t bytes) {
  return bytes == 0 || memcmp(a, b, bytes) == 0;
}

static bool have_same_wavelets(const ws_problem *one, const ws_problem *other) {
  const __typeof__(one->sources) *a = &one->sources, *b = &other->sources;
  return a->count == b->count && a->sample_count == b->sample_count &&
         are_equal(a->wavelets, b->wavelets, (size_t)a->count * sizeof *a->wavelets) &&
         are_equal(a->samples, b->samples, (size_t)a->sample_count * sizeof *a->samples);
}

static extent extend(extent before, const ws_nodes *nodes, const ws_taps *taps) {
  return (extent){before.nodes + nodes->count, before.rows + taps->rows,
                  before.taps + taps->first[taps->rows]};
}

// Fills in[0] to in[count], the last of which is the total. A part's wavelets take no room if
// the next part has the same.
static void find_offsets(const ws_model *const *parts, int count, offsets *in) {
  in[0] = (offsets){0};
  for (int m = 0; m < count; m++) {
    const ws_problem *part = &parts[m]->problem;
    const bool is_shared = m + 1 < count && have_same_wavelets(part, &parts[m + 1]->problem);
    in[m + 1] = (offsets){
        {
            [SOURCES] = extend(in[m].of[SOURCES], &part->sources.nodes, &part->sources.taps),
            [RECEIVERS] =
                extend(in[m].of[RECEIVERS], &part->receivers.nodes, &part->receivers.taps),
        },
        in[m].wavelets + (is_shared ? 0 : part->sources.count),
        in[m].samples + (is_shared ? 0 : part->sources.sample_count)};
  }
}

static bool allocate_points(extent total, ws_nodes *nodes, ws_taps *taps) {
  *nodes = (ws_nodes){total.nodes, malloc((size_t)(total.nodes + 1) * sizeof *nodes->at)};
  *taps = (ws_taps){total.rows, malloc((size_t)(total.rows + 1) * sizeof *taps->first),
                    malloc((size_t)(total.taps + 1) * sizeof *taps->taps)};
  if (taps->first) taps->first[total.rows] = total.taps;
  return nodes->at && taps->first && taps->taps;
}

static void copy_nodes(const ws_nodes *from, extent at, int first_shot, const ws_nodes *to) {
  for (int64_t n = 0; n < from->count; n++) {
    to->at[at.nodes + n] = (ws_node){from->at[n].x, from->at[n].y, first_shot + from->at[n].shot};
  }
}

static void copy_taps(const ws_taps *from, extent at, int64_t first_index, const ws_taps *to) {
  for (int64_t row = 0; row < from->rows; row++) {
    to->first[at.rows + row] = at.taps + from->first[row];
  }
  for (int64_t t = 0; t < from->first[from->rows]; t++) {
    to->taps[at.taps + t] = (ws_tap){first_index + from->taps[t].index, from->taps[t].weight};
  }
}

static void copy_wavelets(const ws_problem *part, offsets at, const ws_problem *stack) {
  for (int64_t w = 0; w < part->sources.count; w++) {
    ws_wavelet *wavelet = &stack->sources.wavelets[at.wavelets + w];
    *wavelet = part->sources.wavelets[w];
    wavelet->first_sample += at.samples;
    wavelet->first_listed += at.samples;
  }
  for (int64_t s = 0; s < part->sources.sample_count; s++) {
    stack->sources.samples[at.samples + s] = part->sources.samples[s];
  }
}

// ---- The problem

// Allocates `count` times `bytes` if the first part has the array `like`. Otherwise returns NULL.
static void *allocate_like(const void *like, size_t bytes, int count, bool *has_failed) {
  void *memory = like ? ws_allocate_huge(WS_MAX(bytes * count, 1)) : NULL;
  *has_failed |= like && !memory;
  return memory;
}

static void *duplicate(const void *array, size_t bytes, bool *has_failed) {
  void *copy = allocate_like(array, bytes, 1, has_failed);
  return copy ? memcpy(copy, array, bytes) : NULL;
}

// Turns a shallow copy of the first part's problem into one with arrays of its own. All parts have
// the same wall nodes.
static bool allocate(ws_problem *stack, offsets total, bool with_planes) {
  const int media = stack->media;
  bool has_failed = false;
  for (int p = 0; p < WS_MAX_PLANES; p++) {
    const void *like = with_planes ? stack->medium.plane[p] : NULL;
    stack->medium.plane[p] = allocate_like(like, ws_plane_bytes(stack), media, &has_failed);
  }
  for (ws_axis *axis = stack->axis; axis < stack->axis + 2; axis++) {
    axis->damping =
        allocate_like(axis->damping, axis->size * sizeof(ws_damping), media, &has_failed);
  }
  const size_t walls = (size_t)stack->walls.nodes.count;
  stack->walls.loss = allocate_like(stack->walls.loss, walls * sizeof(double), media, &has_failed);
  stack->walls.nodes.at = duplicate(stack->walls.nodes.at, walls * sizeof(ws_node), &has_failed);
  __typeof__(stack->sources) *sources = &stack->sources;
  sources->count = total.wavelets;
  sources->sample_count = total.samples;
  sources->wavelets = malloc((size_t)(total.wavelets + 1) * sizeof *sources->wavelets);
  sources->samples = malloc((size_t)(total.samples + 1) * sizeof *sources->samples);
  has_failed |= !sources->wavelets || !sources->samples;
  has_failed |= !allocate_points(total.of[SOURCES], &sources->nodes, &sources->taps);
  has_failed |=
      !allocate_points(total.of[RECEIVERS], &stack->receivers.nodes, &stack->receivers.taps);
  return !has_failed;
}

static void copy_block(const void *from, size_t bytes, int block, void *to) {
  if (to) memcpy((char *)to + block * bytes, from, bytes);
}

static void copy_part(const ws_problem *part, int medium, offsets at, const ws_problem *stack) {
  for (int p = 0; p < WS_MAX_PLANES; p++) {
    copy_block(part->medium.plane[p], ws_plane_bytes(part), medium, stack->medium.plane[p]);
  }
  for (int a = 0; a < 2; a++) {
    const size_t bytes = part->axis[a].size * sizeof(ws_damping);
    copy_block(part->axis[a].damping, bytes, medium, stack->axis[a].damping);
  }
  copy_block(part->walls.loss, part->walls.nodes.count * sizeof(double), medium, stack->walls.loss);
  const int first_shot = medium * part->shots;
  copy_nodes(&part->sources.nodes, at.of[SOURCES], first_shot, &stack->sources.nodes);
  copy_taps(&part->sources.taps, at.of[SOURCES], at.wavelets, &stack->sources.taps);
  copy_nodes(&part->receivers.nodes, at.of[RECEIVERS], first_shot, &stack->receivers.nodes);
  copy_taps(&part->receivers.taps, at.of[RECEIVERS], at.of[RECEIVERS].nodes,
            &stack->receivers.taps);
}

// A part's seal is read after its tables have been copied, so damage to those spoils the stack's.
static wavesim_status fill(ws_model *stack, bool with_planes, ws_problem problem,
                           wavesim_error *error) {
  const ws_model *const *parts = stack->builder->parts;
  offsets *at = malloc((size_t)(problem.media + 1) * sizeof *at);
  if (!at) return WS_OUT_OF_MEMORY(error);
  find_offsets(parts, problem.media, at);
  const bool is_allocated = allocate(&problem, at[problem.media], with_planes);
  stack->problem = problem;
  uint64_t planes = 0;
#pragma omp parallel for reduction(+ : planes)
  for (int m = 0; m < (is_allocated ? problem.media : 0); m++) {
    copy_part(&parts[m]->problem, m, at[m], &problem);
    if (at[m + 1].wavelets > at[m].wavelets) copy_wavelets(&parts[m]->problem, at[m], &problem);
    planes += ws_block_weight(m) * ws_seal_of_planes(parts[m]);
  }
  free(at);
  if (!is_allocated) return WS_OUT_OF_MEMORY(error);
  stack->seal = planes + ws_tables_hash(&problem);
  return WAVESIM_OK;
}

// ---- The model

static void take_the_worst(ws_model *stack, const ws_model *part) {
  stack->dt_limit = WS_MIN(stack->dt_limit, part->dt_limit);
  stack->slowest = WS_MIN(stack->slowest, part->slowest);
  stack->fastest = WS_MAX(stack->fastest, part->fastest);
  stack->points_per_wavelength = WS_MIN(stack->points_per_wavelength, part->points_per_wavelength);
  stack->trace_error = WS_MAX(stack->trace_error, part->trace_error);
  stack->loss_misfit = WS_MAX(stack->loss_misfit, part->loss_misfit);
}

wavesim_status ws_model_stack(const ws_model *const *parts, int count, bool with_planes,
                              ws_model *stack, wavesim_error *error) {
  *stack = (ws_model){0};
  ws_builder *builder = malloc(sizeof *builder);
  const ws_model **list = malloc((size_t)count * sizeof(ws_model *));
  if (!builder || !list) {
    free(builder);
    free((void *)list);
    return WS_OUT_OF_MEMORY(error);
  }
  *builder = *parts[0]->builder;
  builder->model = stack;
  builder->parts = list;
  *stack = *parts[0];
  stack->builder = builder;
  for (int m = 0; m < count; m++) take_the_worst(stack, list[m] = parts[m]);
  stack->problem.media = count;
  stack->problem.shots = stack->batch.count = count * parts[0]->batch.count;
  const wavesim_status status = ws_check_memory(builder, error);
  const ws_problem shallow = stack->problem;
  stack->problem = (ws_problem){0};
  return status == WAVESIM_OK ? fill(stack, with_planes, shallow, error) : status;
}
