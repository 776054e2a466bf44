#include "kernels/reference/reference.h"

#include <math.h>

#include "kernels/bits.h"
#include "kernels/reference/patch.h"

wavesim_status ws_reference_rest(const ws_problem *problem, ws_state *state, wavesim_error *error) {
  const ws_rect grid = {0, 0, problem->axis[0].size, problem->axis[1].size};
  ws_patch patch;
  const wavesim_status status = ws_patch_allocate(&patch, problem, grid, error);
  const size_t bytes = (size_t)grid.width * (size_t)grid.height * problem->precision;
  for (size_t shot = 0; status == WAVESIM_OK && shot < (size_t)ws_shots(problem); shot++) {
    ws_patch view = patch;
    view.field[WS_P] = (char *)state->field[WS_P] + shot * bytes;
    view.field[WS_V] = (char *)state->field[WS_V] + shot * bytes;
    WS_BY_PRECISION(problem->precision, ws_patch_rest, &view);
  }
  ws_patch_release(&patch);
  return status;
}

// Widens [*first, *first + *size) to hold all that can reach it from `distance` nodes away.
static void widen(const ws_axis *axis, int distance, int *first, int *size) {
  int begin = *first - distance, end = *first + *size + distance;
  if (axis->edge[0] != WS_EDGE_PERIODIC || end - begin >= axis->size) {
    const bool whole = axis->edge[0] == WS_EDGE_PERIODIC;
    begin = whole ? 0 : WS_MAX(begin, 0);
    end = whole ? axis->size : WS_MIN(end, axis->size);
  }
  *first = begin < 0 ? begin + axis->size : begin;
  *size = end - begin;
}

// Patch indices from `at` that hold consecutive indices of a field, from `index`.
typedef struct {
  int at, index, length;
} stretch;

static stretch next_stretch(const ws_patch *patch, int axis, ws_cover cover, int at) {
  stretch found = {at, 0, 0};
  for (int i = at; i < patch->size[axis]; i++) {
    const int index =
        ws_cover_index(&patch->problem->axis[axis], cover, ws_patch_node(patch, axis, i));
    if (found.length > 0 && index != found.index + found.length) break;
    if (index < 0) continue;
    if (found.length++ == 0) found = (stretch){i, index, 1};
  }
  return found;
}

static wavesim_status read_patch(ws_engine *engine, ws_moment moment, ws_patch *patch,
                                 wavesim_error *error) {
  for (int f = 0; f < WS_FIELDS; f++) {
    if (!patch->field[f]) continue;
    const ws_field field = ws_field_of(patch->problem, f);
    for (stretch y = next_stretch(patch, 1, field.cover[1], 0); y.length > 0;
         y = next_stretch(patch, 1, field.cover[1], y.at + y.length)) {
      for (stretch x = next_stretch(patch, 0, field.cover[0], 0); x.length > 0;
           x = next_stretch(patch, 0, field.cover[0], x.at + x.length)) {
        char *to =
            (char *)patch->field[f] + ((int64_t)y.at * patch->size[0] + x.at) * field.precision;
        const ws_rect cells = {x.index, patch->shot * field.height + y.index, x.length, y.length};
        WS_TRY(ws_engine_read(engine, moment, f, cells, to, patch->size[0], error));
      }
    }
  }
  return WAVESIM_OK;
}

static double number_at(const ws_patch *patch, int f, ws_precision precision, ws_node node) {
  const int64_t cell =
      (int64_t)ws_patch_index(patch, 1, node.y) * patch->size[0] + ws_patch_index(patch, 0, node.x);
  return ws_get(precision, patch->field[f], cell);
}

// Processors differ in which NaN they produce.
static bool same_number(double a, double b) {
  return ws_double_bits(a) == ws_double_bits(b) || (isnan(a) && isnan(b));
}

static ws_difference first_difference(const ws_patch *expected, const ws_patch *found) {
  const ws_axis *axis = found->problem->axis;
  for (int f = 0; f < WS_FIELDS; f++) {
    if (!found->field[f]) continue;
    const ws_field field = ws_field_of(found->problem, f);
    for (int j = 0; j < found->size[1]; j++) {
      for (int i = 0; i < found->size[0]; i++) {
        const ws_node node = {ws_patch_node(found, 0, i), ws_patch_node(found, 1, j), found->shot};
        if (ws_cover_index(&axis[0], field.cover[0], node.x) < 0 ||
            ws_cover_index(&axis[1], field.cover[1], node.y) < 0) {
          continue;
        }
        if (!same_number(number_at(expected, f, field.precision, node),
                         number_at(found, f, field.precision, node))) {
          return (ws_difference){f, node};
        }
      }
    }
  }
  return (ws_difference){.field = -1};
}

static wavesim_status redo_pass(const ws_problem *problem, ws_engine *engine,
                                const ws_report *report, int shot, ws_rect nodes, ws_patch *cone,
                                ws_patch *head, wavesim_error *error) {
  WS_TRY(ws_patch_allocate(head, problem, nodes, error));
  head->shot = shot;
  WS_TRY(read_patch(engine, WS_HEAD, head, error));
  const int distance = ws_reach(problem) * (int)(report->end_step - report->last_pass_step);
  widen(&problem->axis[0], distance, &nodes.x, &nodes.width);
  widen(&problem->axis[1], distance, &nodes.y, &nodes.height);
  WS_TRY(ws_patch_allocate(cone, problem, nodes, error));
  cone->shot = shot;
  WS_TRY(read_patch(engine, WS_BEFORE_LAST_PASS, cone, error));
  for (int64_t step = report->last_pass_step; step < report->end_step; step++) {
    WS_BY_PRECISION(problem->precision, ws_patch_step, cone, step);
  }
  return WAVESIM_OK;
}

wavesim_status ws_reference_check(const ws_problem *problem, ws_engine *engine,
                                  const ws_report *report, int shot, ws_rect nodes,
                                  ws_difference *difference, wavesim_error *error) {
  const ws_rect own = ws_own_grid(problem);
  const int end = WS_MIN(nodes.y + nodes.height, own.y + own.height);
  nodes.y = WS_MAX(nodes.y, own.y);
  nodes.height = end - nodes.y;
  *difference = (ws_difference){.field = -1};
  if (nodes.height <= 0) return WAVESIM_OK;
  ws_patch cone = {0}, head = {0};
  const wavesim_status status =
      redo_pass(problem, engine, report, shot, nodes, &cone, &head, error);
  if (status == WAVESIM_OK) *difference = first_difference(&cone, &head);
  ws_patch_release(&cone);
  ws_patch_release(&head);
  return status;
}
