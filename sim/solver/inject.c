#include "sim/solver/inject.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

static const struct {
  const char *name;
  bool lasts;     // strikes every later segment on the same device
  bool is_fatal;  // to the process, so that later faults must wait for the next one
} kinds[WS_FAULT_KINDS] = {
    [WS_FAULT_FLIP] = {"flip", false, false},
    [WS_FAULT_NAN] = {"nan", false, false},
    [WS_FAULT_MISCOMPUTE] = {"miscompute", false, false},
    [WS_FAULT_STALL] = {"stall", false, false},
    [WS_FAULT_DEFECT] = {"defect", true, false},
    [WS_FAULT_HANG] = {"hang", false, true},
    [WS_FAULT_CRASH] = {"crash", false, true},
    [WS_FAULT_DEAD] = {"dead", true, true},
    [WS_FAULT_HALO] = {"halo", false, false},
    [WS_FAULT_MAP] = {"map", false, false},
    [WS_FAULT_TABLE] = {"table", false, false},
    [WS_FAULT_COEFFICIENT] = {"coefficient", false, false},
    [WS_FAULT_WORKLIST] = {"worklist", false, false},
    [WS_FAULT_DERIVED] = {"derived", false, false},
    [WS_FAULT_CHECK] = {"check", false, false},
    [WS_FAULT_RESIDENT] = {"resident", false, false},
};

static bool parse_numbers(const char *text, wavesim_fault *fault) {
  char *end;
  if (!isdigit((unsigned char)*text)) return false;
  const double step = strtod(text, &end);
  if (step != floor(step) || step > 0x1p53) return false;
  fault->step = (int64_t)step;
  if (end[0] == ':' && isdigit((unsigned char)end[1])) fault->seed = strtoull(end + 1, &end, 10);
  if (end[0] == '/' && isdigit((unsigned char)end[1])) {
    const long rank = strtol(end + 1, &end, 10);
    fault->rank = (int)WS_MIN(rank, INT_MAX);
  }
  return *end == '\0';
}

wavesim_status wavesim_parse_fault(const char *text, wavesim_fault *fault, wavesim_error *error) {
  for (int kind = 0; kind < WS_FAULT_KINDS; kind++) {
    const size_t length = strlen(kinds[kind].name);
    if (strncasecmp(text, kinds[kind].name, length) != 0 || text[length] != '@') continue;
    *fault = (wavesim_fault){.kind = kind};
    if (parse_numbers(text + length + 1, fault)) return WAVESIM_OK;
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "cannot inject '%s': write KIND@STEP[:SEED][/RANK], where KIND is flip, nan, "
                 "stall, miscompute, map, table, coefficient, worklist, derived, check, resident, "
                 "defect, hang, crash, dead or halo",
                 text);
}

static wavesim_status check_fault(const wavesim_fault *fault, int ranks, bool has_halos,
                                  wavesim_error *error) {
  if (fault->kind < 0 || fault->kind >= WS_FAULT_KINDS) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "a fault is not from wavesim_parse_fault");
  }
  if (fault->rank >= ranks) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "cannot inject a fault on rank %d: the run has %d, numbered from 0", fault->rank,
                   ranks);
  }
  if (fault->kind != WS_FAULT_HALO || has_halos) return WAVESIM_OK;
  return WS_FAIL(
      error, WAVESIM_BAD_INPUT, "cannot inject 'halo' %s",
      ranks > 1 ? "in a survey, whose ranks exchange none" : "without two ranks or more");
}

wavesim_status ws_check_faults(const wavesim_fault *faults, int count, int ranks, bool has_halos,
                               wavesim_error *error) {
  if (count > WS_MAX_INJECTIONS) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "at most %d faults can be injected",
                   WS_MAX_INJECTIONS);
  }
  for (int i = 0; i < count; i++) WS_TRY(check_fault(&faults[i], ranks, has_halos, error));
  return WAVESIM_OK;
}

typedef enum {
  DRAW_SIDE,
  DRAW_ENGINE,
  DRAW_TARGET,
  DRAW_BIT,
  DRAW_ARRAY,
  DRAW_NUMBER
} draw_purpose;

static uint64_t draw(const wavesim_fault *fault, draw_purpose purpose, uint64_t choices) {
  return XXH3_64bits_withSeed(&fault->seed, sizeof fault->seed, purpose) % choices;
}

static bool strikes_host(const wavesim_fault *fault) {
  return fault->kind == WS_FAULT_FLIP && fault->seed != 0 && draw(fault, DRAW_SIDE, 5) == 0;
}

static bool strikes_engine(const ws_injector *injector, const wavesim_fault *fault, int64_t step) {
  if (fault->kind == WS_FAULT_COEFFICIENT || fault->kind == WS_FAULT_DERIVED) return false;
  if (fault->kind == WS_FAULT_TABLE && step <= 0) return false;  // it is for the first sample
  if (fault->rank != injector->rank || fault->step > step || strikes_host(fault)) return false;
  if (!fault->struck) return true;
  return kinds[fault->kind].lasts && fault->device == injector->device &&
         strcmp(fault->backend, injector->backend) == 0;
}

static void note_strike(const ws_injector *injector, wavesim_fault *fault) {
  snprintf(fault->backend, sizeof fault->backend, "%s", injector->backend);
  fault->device = injector->device;
  fault->struck = true;
}

// The last step that the segment will reach, given what is about to strike it.
static int64_t last_step_reached(const ws_injector *injector, int64_t end_step) {
  for (int i = 0; i < injector->count; i++) {
    const wavesim_fault *fault = &injector->faults[i];
    const bool fatal = kinds[fault->kind].is_fatal;
    if (fatal && strikes_engine(injector, fault, end_step)) end_step = fault->step;
  }
  return end_step;
}

void ws_inject_segment(ws_injector *injector, int64_t end_step, int engines,
                       ws_injections faults[]) {
  end_step = last_step_reached(injector, end_step);
  for (int i = 0; i < injector->count; i++) {
    wavesim_fault *fault = &injector->faults[i];
    if (!strikes_engine(injector, fault, end_step)) continue;
    note_strike(injector, fault);
    const int victim = fault->kind == WS_FAULT_FLIP ? (int)draw(fault, DRAW_ENGINE, engines) : 0;
    for (int engine = 0; engine < engines; engine++) {
      if (engine != victim && !kinds[fault->kind].lasts) continue;
      faults[engine].list[faults[engine].count++] =
          (ws_injection){(ws_fault_kind)fault->kind, fault->step, fault->seed};
    }
  }
}

static bool is_pending(const ws_injector *injector, const wavesim_fault *fault, ws_fault_kind kind,
                       int64_t step) {
  return fault->kind == (int)kind && fault->rank == injector->rank && fault->step <= step &&
         !fault->struck;
}

static void strike(const ws_injector *injector, wavesim_fault *fault, void *data, size_t bytes) {
  note_strike(injector, fault);
  const uint64_t bit = draw(fault, DRAW_BIT, 8 * bytes);
  ((unsigned char *)data)[bit / 8] ^= 1U << bit % 8;
}

void ws_inject_array(ws_injector *injector, ws_target target, int64_t step, void *data,
                     size_t bytes) {
  for (int i = 0; i < injector->count && bytes > 0; i++) {
    wavesim_fault *fault = &injector->faults[i];
    if (!strikes_host(fault) || !is_pending(injector, fault, WS_FAULT_FLIP, step)) continue;
    if (target != WS_TARGET_STATE && target != draw(fault, DRAW_TARGET, WS_TARGETS)) continue;
    strike(injector, fault, data, bytes);
  }
}

void ws_inject_model(ws_injector *injector, int64_t step, const ws_model *model) {
  if (injector->count == 0) return;
  const ws_problem *problem = &model->problem;
  ws_inject_array(injector, WS_TARGET_MEDIUM, step, problem->medium.plane[0],
                  (size_t)ws_media(problem) * ws_plane_bytes(problem));
  for (int64_t i = 0; i < model->spec->array_count; i++) {
    const ws_array *input = model->spec->arrays[i].values;
    ws_inject_array(injector, WS_TARGET_INPUT, step, input->data, ws_array_bytes(input));
  }
}

void ws_inject_result(ws_injector *injector, ws_fault_kind kind, int64_t step, void *data,
                      size_t bytes) {
  for (int i = 0; i < injector->count && bytes > 0; i++) {
    wavesim_fault *fault = &injector->faults[i];
    if (is_pending(injector, fault, kind, step)) strike(injector, fault, data, bytes);
  }
}

void ws_inject_sums(ws_injector *injector, ws_room_sums *sums) {
  for (int i = 0; i < injector->count; i++) {
    wavesim_fault *fault = &injector->faults[i];
    if (fault->seed % 2 == 0 || !is_pending(injector, fault, WS_FAULT_DERIVED, sums->step))
      continue;
    strike(injector, fault, sums->row, (size_t)sums->count * sizeof *sums->row);
  }
}

void ws_inject_amendment(ws_injector *injector, const ws_problem *problem, ws_state *state) {
  const ws_rect own = ws_own_grid(problem);
  const size_t row_bytes = (size_t)own.width * problem->precision;
  ws_inject_result(injector, WS_FAULT_DERIVED, state->step,
                   (char *)state->field[WS_PRIMARY] + own.y * row_bytes, own.height * row_bytes);
}

// ---- Coefficients

typedef enum { IN_MODEL, IN_ENGINE, IN_BATCH, IN_STATE } build_stage;

// The next fault for `stage`, or NULL. The seed picks among the stages that the model goes through.
static wavesim_fault *next_in(ws_injector *injector, const ws_model *model, build_stage stage) {
  build_stage stages[] = {IN_MODEL, IN_ENGINE, IN_BATCH, IN_STATE};
  if (model->shots == 0) stages[2] = IN_STATE;
  const uint64_t count = 2U + (model->shots > 0) + model->has_initial_field;
  for (int i = 0; i < injector->count; i++) {
    wavesim_fault *fault = &injector->faults[i];
    if (!is_pending(injector, fault, WS_FAULT_COEFFICIENT, INT64_MAX)) continue;
    if (stages[draw(fault, DRAW_SIDE, count)] == stage) return fault;
  }
  return NULL;
}

typedef struct {
  void *data;
  size_t bytes;
} number_array;

// One of the weights of a sparse matrix.
static number_array draw_weight(const wavesim_fault *fault, const ws_taps *taps) {
  const uint64_t count = taps->rows > 0 ? (uint64_t)taps->first[taps->rows] : 0;
  if (count == 0) return (number_array){0};
  return (number_array){&taps->taps[draw(fault, DRAW_NUMBER, count)].weight, sizeof(double)};
}

// One of a model's arrays of coefficients. A batch may share its planes and walls with its survey.
static number_array draw_coefficients(const wavesim_fault *fault, ws_model *model) {
  enum { OWN_ARRAYS = 5 };
  ws_problem *problem = &model->problem;
  const ws_axis *axis = problem->axis;
  const size_t media = (size_t)ws_media(problem);
  number_array arrays[OWN_ARRAYS + 1 + WS_MAX_PLANES] = {
      {&problem->dt, sizeof problem->dt},
      {axis[0].damping, media * (size_t)axis[0].size * sizeof(ws_damping)},
      {axis[1].damping, media * (size_t)axis[1].size * sizeof(ws_damping)},
      draw_weight(fault, &problem->sources.taps),
      draw_weight(fault, &problem->receivers.taps),
      {problem->walls.loss, media * (size_t)problem->walls.nodes.count * sizeof(double)},
  };
  for (int p = 0; p < WS_MAX_PLANES; p++) {
    arrays[OWN_ARRAYS + 1 + p] =
        (number_array){problem->medium.plane[p], media * ws_plane_bytes(problem)};
  }
  uint64_t count = 0;
  for (size_t i = 0; i < (model->batch.count > 0 ? OWN_ARRAYS : WS_COUNT(arrays)); i++) {
    if (arrays[i].data && arrays[i].bytes > 0) arrays[count++] = arrays[i];
  }
  return arrays[draw(fault, DRAW_ARRAY, count)];
}

void ws_inject_coefficient(ws_injector *injector, ws_model *model) {
  wavesim_fault *fault = next_in(injector, model, model->batch.count > 0 ? IN_BATCH : IN_MODEL);
  if (!fault) return;
  const number_array target = draw_coefficients(fault, model);
  strike(injector, fault, target.data, target.bytes);
  model->seal = ws_problem_hash(&model->problem);
}

// Of a survey only the batches' states are stepped.
void ws_inject_initial_state(ws_injector *injector, const ws_model *model, ws_state *state) {
  wavesim_fault *fault = next_in(injector, model, IN_STATE);
  if (!fault || (model->shots > 0 && model->batch.count == 0)) return;
  const ws_rect own = ws_own_grid(&model->problem);
  const size_t row_bytes = (size_t)own.width * model->problem.precision;
  strike(injector, fault, (char *)state->field[WS_PRIMARY] + own.y * row_bytes,
         own.height * row_bytes);
}

void ws_inject_constant(ws_injector *injector, const ws_model *model, ws_engine_options *options) {
  wavesim_fault *fault = next_in(injector, model, IN_ENGINE);
  if (!fault) return;
  note_strike(injector, fault);
  options->miscomputes = true;
  options->seed = fault->seed;
}
