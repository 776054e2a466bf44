#include "kernels/reference/reference.h"

#include <assert.h>
#include <math.h>

#include "kernels/bits.h"
#include "kernels/host/float_mode.h"
#include "kernels/reference/subgrid.h"

static void rest_rows(ws_subgrid *grid) {
  const ws_precision precision = grid->problem->precision;
  const ws_reference_physics *physics = grid->problem->physics->reference[precision == WS_FLOAT64];
#pragma omp parallel for if ((int64_t)grid->size[0] * grid->size[1] > 1 << 18)
  for (int j = 0; j < grid->size[1]; j++) {
    const unsigned mode = ws_enter_float_mode(precision);
    physics->rest_row(grid, j);
    ws_leave_float_mode(mode);
  }
}

wavesim_status ws_reference_rest(const ws_problem *problem, ws_state *state, wavesim_error *error) {
  const ws_rect grid = {0, 0, problem->axis[0].size, problem->axis[1].size};
  ws_subgrid subgrid;
  const wavesim_status status = ws_subgrid_allocate(&subgrid, problem, grid, error);
  const size_t bytes = (size_t)grid.width * (size_t)grid.height * problem->precision;
  for (size_t shot = 0; status == WAVESIM_OK && shot < (size_t)ws_shots(problem); shot++) {
    ws_subgrid view = subgrid;
    ws_subgrid_set_shot(&view, (int)shot);
    for (int f = 0; f < WS_EVOLVED_FIELDS; f++) {
      const ws_region *region = problem->physics->field[f].region;
      if (!state->field[f] || region[0] != WS_REGION_GRID || region[1] != WS_REGION_GRID) continue;
      view.field[f] = (char *)state->field[f] + shot * bytes;
    }
    rest_rows(&view);
  }
  ws_subgrid_release(&subgrid);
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

// Subgrid indices from `at` that hold consecutive indices of a field, from `index`.
typedef struct {
  int at, index, length;
} segment;

static segment next_segment(const ws_subgrid *subgrid, int axis, ws_region region, int at) {
  segment found = {at, 0, 0};
  for (int i = at; i < subgrid->size[axis]; i++) {
    const int index =
        ws_region_index(&subgrid->problem->axis[axis], region, ws_subgrid_node(subgrid, axis, i));
    if (found.length > 0 && index != found.index + found.length) break;
    if (index < 0) continue;
    if (found.length++ == 0) found = (segment){i, index, 1};
  }
  return found;
}

// Along each axis a field has at most two segments: in two PMLs, or either side of a periodic edge.
enum { MOST_READS = 4 * WS_FIELDS };

// Lists the reads that fill a subgrid, and returns their number.
static int list_reads(ws_state_id which, const ws_subgrid *subgrid, ws_read reads[MOST_READS]) {
  int count = 0;
  for (int f = 0; f < WS_FIELDS; f++) {
    if (!subgrid->field[f]) continue;
    const ws_field field = ws_field_of(subgrid->problem, f);
    for (segment y = next_segment(subgrid, 1, field.region[1], 0); y.length > 0;
         y = next_segment(subgrid, 1, field.region[1], y.at + y.length)) {
      for (segment x = next_segment(subgrid, 0, field.region[0], 0); x.length > 0;
           x = next_segment(subgrid, 0, field.region[0], x.at + x.length)) {
        char *to =
            (char *)subgrid->field[f] + ((int64_t)y.at * subgrid->size[0] + x.at) * field.precision;
        const ws_rect cells = {x.index, subgrid->shot * field.height + y.index, x.length, y.length};
        assert(count < MOST_READS);
        reads[count++] = (ws_read){which, f, cells, to, subgrid->size[0]};
      }
    }
  }
  return count;
}

static double number_at(const ws_subgrid *subgrid, int f, ws_precision precision, ws_node node) {
  const int64_t cell = (int64_t)ws_subgrid_index(subgrid, 1, node.y) * subgrid->size[0] +
                       ws_subgrid_index(subgrid, 0, node.x);
  return ws_get(precision, subgrid->field[f], cell);
}

// Processors differ in which NaN they produce.
static bool same_number(double a, double b) {
  return ws_double_bits(a) == ws_double_bits(b) || (isnan(a) && isnan(b));
}

static ws_difference first_difference(const ws_subgrid *expected, const ws_subgrid *found) {
  const ws_axis *axis = found->problem->axis;
  for (int f = 0; f < WS_FIELDS; f++) {
    if (!found->field[f]) continue;
    const ws_field field = ws_field_of(found->problem, f);
    for (int j = 0; j < found->size[1]; j++) {
      for (int i = 0; i < found->size[0]; i++) {
        const ws_node node = {ws_subgrid_node(found, 0, i), ws_subgrid_node(found, 1, j),
                              found->shot};
        if (ws_region_index(&axis[0], field.region[0], node.x) < 0 ||
            ws_region_index(&axis[1], field.region[1], node.y) < 0) {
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

// Limits the cone's next step to what lies within `distance` of the head's nodes.
static void narrow(ws_subgrid *cone, const ws_subgrid *head, int distance) {
  for (int a = 0; a < 2; a++) {
    const ws_axis *axis = &cone->problem->axis[a];
    if (axis->edge[0] == WS_EDGE_PERIODIC && cone->size[a] == axis->size) continue;
    const int first = ws_subgrid_index(cone, a, head->first[a]);
    cone->begin[a] = WS_MAX(first - distance, 0);
    cone->end[a] = WS_MIN(first + head->size[a] + distance, cone->size[a]);
  }
}

static wavesim_status redo_pass(const ws_problem *problem, ws_engine *engine,
                                const ws_report *report, int shot, ws_rect nodes, ws_subgrid *cone,
                                ws_subgrid *head, wavesim_error *error) {
  WS_TRY(ws_subgrid_allocate(head, problem, nodes, error));
  ws_subgrid_set_shot(head, shot);
  const int distance = ws_reach(problem) * (int)(report->end_step - report->last_pass_step);
  widen(&problem->axis[0], distance, &nodes.x, &nodes.width);
  widen(&problem->axis[1], distance, &nodes.y, &nodes.height);
  WS_TRY(ws_subgrid_allocate(cone, problem, nodes, error));
  ws_subgrid_set_shot(cone, shot);
  ws_read reads[2 * MOST_READS];
  int count = list_reads(WS_HEAD, head, reads);
  count += list_reads(WS_BEFORE_LAST_PASS, cone, reads + count);
  WS_TRY(ws_engine_read_all(engine, reads, count, error));
  for (int64_t step = report->last_pass_step; step < report->end_step; step++) {
    narrow(cone, head, ws_reach(problem) * (int)(report->end_step - 1 - step));
    ws_subgrid_set_wavelets(cone, step);
    WS_BY_PRECISION(problem->precision, ws_subgrid_step, cone, step);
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
  ws_subgrid cone = {0}, head = {0};
  const wavesim_status status =
      redo_pass(problem, engine, report, shot, nodes, &cone, &head, error);
  if (status == WAVESIM_OK) *difference = first_difference(&cone, &head);
  ws_subgrid_release(&cone);
  ws_subgrid_release(&head);
  return status;
}
