#include "kernels/problem.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "kernels/hash.h"

size_t ws_plane_bytes(const ws_problem *problem) {
  return (size_t)ws_plane_pitch(problem->axis[0].size) *
         ((size_t)problem->axis[1].size + (size_t)2 * WS_MARGIN) * problem->precision;
}

int ws_whole_row(const ws_problem *problem, int y) {
  if (!ws_is_slab(problem)) return y;
  const ws_whole *whole = &problem->whole;
  return (whole->first + y - problem->axis[1].ghost[0] + whole->size) % whole->size;
}

int ws_fold(const ws_axis *axis, int position, int *sign) {
  const int last = axis->size - 1;
  *sign = 1;
  while (position < 0 || position > last) {
    const bool high = position > last;
    const int wall = high ? last : 0;
    if (axis->edge[high] == WS_EDGE_VOID || axis->edge[high] == WS_EDGE_CUT) {
      *sign = 0;
      return wall;
    }
    if (axis->edge[high] == WS_EDGE_PERIODIC) {
      position += high ? -axis->size : axis->size;
    } else {
      position = wall - (position - wall);
      if (axis->edge[high] == WS_EDGE_ODD) *sign = -*sign;
    }
  }
  return position;
}

ws_damping ws_damping_at(const ws_problem *problem, int axis, int medium, int position) {
  const ws_axis *along = &problem->axis[axis];
  const bool inside = position >= 0 && position < along->size;
  ws_damping damping = {0};
  if (inside && along->damping) damping = along->damping[(int64_t)medium * along->size + position];
  if (!problem->transposed || (!inside && along->edge[position > 0] == WS_EDGE_VOID)) {
    return damping;
  }
  double *term = damping.term;
  if (term[WS_REPLACES] != 0) {
    term[WS_ADMITTANCE] *= term[WS_NODE_FILTER + WS_DIRECT];
    return damping;
  }
  const bool in_pml =
      inside && (position < along->pml[0] || position >= along->size - along->pml[1]);
  return (ws_damping){{
      [WS_NODE_FILTER + WS_DIRECT] = 1,
      [WS_NODE_FILTER + WS_RATE] = 1,
      [WS_FACE_FILTER + WS_DIRECT] = 1,
      [WS_FACE_FILTER + WS_RATE] = 1,
      [WS_FULL_ORDER] = 1,
      [WS_REPLACES] = in_pml,
  }};
}

ws_rect ws_own_grid(const ws_problem *problem) {
  const ws_axis *y = &problem->axis[1];
  return (ws_rect){0, y->ghost[0], problem->axis[0].size, y->size - y->ghost[0] - y->ghost[1]};
}

ws_rect ws_user_grid(const ws_problem *problem) {
  const ws_rect own = ws_own_grid(problem);
  const int *x = problem->axis[0].pml, *y = problem->axis[1].pml;
  return (ws_rect){x[0], own.y + y[0], own.width - x[0] - x[1], own.height - y[0] - y[1]};
}

double ws_stiffness_at(const ws_problem *problem, ws_node node) {
  const char *plane = problem->medium.plane[problem->physics->stiffness];
  return ws_get(problem->precision,
                plane + ws_medium_of(problem, node.shot) * ws_plane_bytes(problem),
                ws_plane_index(ws_plane_pitch(problem->axis[0].size), node.x, node.y));
}

ws_node ws_receiver_node(const ws_problem *problem, int64_t receiver) {
  const ws_taps *taps = &problem->receivers.taps;
  const int64_t middle = (taps->first[receiver] + taps->first[receiver + 1]) / 2;
  return problem->receivers.nodes.at[taps->taps[middle].index];
}

int ws_reach(const ws_problem *problem) {
  return problem->physics->radii_per_step * problem->radius;
}

double ws_second_derivative_weight(const ws_problem *problem, int k) {
  static const double taylor[WS_MAX_RADIUS][WS_MAX_RADIUS] = {
      {1},
      {4.0 / 3, -1.0 / 12},
      {3.0 / 2, -3.0 / 20, 1.0 / 90},
      {8.0 / 5, -1.0 / 5, 8.0 / 315, -1.0 / 560},
  };
  // These keep the phase speed within 1e-5 over the widest band: up to 0.32, 0.81 and 1.25 radians
  // a cell. The sum of k^2 times the weights is 1, so the longest waves are exact.
  static const double optimized[WS_MAX_RADIUS][WS_MAX_RADIUS] = {
      {1},
      {1.337125464, -0.084281366},
      {1.525022511, -0.160221230, 0.012873601},
      {1.655212857, -0.229058195, 0.034443563, -0.003060759},
  };
  const int row = problem->radius - 1;
  return problem->optimized ? optimized[row][k - 1] : taylor[row][k - 1];
}

double ws_rounded(ws_precision precision, double value) {
  if (precision == WS_FLOAT64) return value + 0.0;
  return fabs(value) < 0x1p-126 ? 0 : (float)value;
}

void ws_put(ws_precision precision, void *array, int64_t index, double value) {
  if (precision == WS_FLOAT32) {
    ((float *)array)[index] = (float)ws_rounded(precision, value);
  } else {
    ((double *)array)[index] = ws_rounded(precision, value);
  }
}

double ws_get(ws_precision precision, const void *array, int64_t index) {
  return precision == WS_FLOAT32 ? ((const float *)array)[index] : ((const double *)array)[index];
}

typedef struct {
  void *data;
  size_t bytes;
} array;

enum { FIRST_POINT_ARRAY = 4, ARRAYS = 12 };

static size_t first_bytes(const ws_taps *taps) {
  return (size_t)(taps->rows + 1) * sizeof *taps->first;
}

static size_t tap_bytes(const ws_taps *taps) {
  return taps->first ? (size_t)taps->first[taps->rows] * sizeof *taps->taps : 0;
}

// Every array of a problem but its planes. Pass `sized` as false if it may be half built.
static void list_arrays(const ws_problem *p, bool sized, array list[ARRAYS]) {
  const size_t media = (size_t)ws_media(p);
  const array fixed[ARRAYS] = {
      {p->axis[0].damping, media * (size_t)p->axis[0].size * sizeof(ws_damping)},
      {p->axis[1].damping, media * (size_t)p->axis[1].size * sizeof(ws_damping)},
      {p->walls.nodes.at, (size_t)p->walls.nodes.count * sizeof(ws_node)},
      {p->walls.loss, media * (size_t)p->walls.nodes.count * sizeof(double)},
      {p->sources.wavelets, (size_t)p->sources.count * sizeof(ws_wavelet)},
      {p->sources.samples, (size_t)p->sources.sample_count * sizeof(double)},
      {p->sources.nodes.at, (size_t)p->sources.nodes.count * sizeof(ws_node)},
      {p->sources.taps.first, first_bytes(&p->sources.taps)},
      {p->sources.taps.taps, sized ? tap_bytes(&p->sources.taps) : 0},
      {p->receivers.nodes.at, (size_t)p->receivers.nodes.count * sizeof(ws_node)},
      {p->receivers.taps.first, first_bytes(&p->receivers.taps)},
      {p->receivers.taps.taps, sized ? tap_bytes(&p->receivers.taps) : 0},
  };
  memcpy(list, fixed, sizeof fixed);
}

static uint64_t hash_arrays(const ws_problem *problem, int first, int end, uint64_t hash) {
  array list[ARRAYS];
  list_arrays(problem, true, list);
  for (int i = first; i < end; i++) {
    hash += ws_hash_blocks(list[i].data, list[i].data ? list[i].bytes : 0, 1, hash + i);
  }
  return hash;
}

uint64_t ws_points_hash(const ws_problem *problem) {
  const int64_t numbers[] = {problem->receivers.every, problem->first_shot};
  return hash_arrays(problem, FIRST_POINT_ARRAY, ARRAYS, XXH3_64bits(numbers, sizeof numbers));
}

uint64_t ws_tables_hash(const ws_problem *p) {
  const double numbers[] = {
      p->precision,
      p->radius,
      p->aspect,
      p->dt,
      p->maps.peak,
      p->maps.peak_negative,
      p->maps.squares,
      p->maps.lags,
      (double)p->maps.first_step,
      (double)p->maps.peak_lead,
      ws_shots(p),
      p->optimized,
      ws_media(p),
      p->transposed,
  };
  uint64_t hash = XXH3_64bits(numbers, sizeof numbers);
  for (int a = 0; a < 2; a++) {
    const ws_axis *axis = &p->axis[a];
    const int shape[] = {axis->size,   (int)axis->edge[0], (int)axis->edge[1], axis->pml[0],
                         axis->pml[1], axis->ghost[0],     axis->ghost[1]};
    hash = XXH3_64bits_withSeed(shape, sizeof shape, hash);
  }
  hash = XXH3_64bits_withSeed(&p->whole, sizeof p->whole, hash);
  hash = XXH3_64bits_withSeed(p->mechanism, sizeof p->mechanism, hash);
  hash = XXH3_64bits_withSeed(p->maps.frequency, (size_t)p->maps.frequency_count * sizeof(double),
                              hash);
  return hash_arrays(p, 0, FIRST_POINT_ARRAY, hash) + ws_points_hash(p);
}

uint64_t ws_planes_hash(const ws_problem *problem) {
  uint64_t sum = 0;
  for (int i = 0; i < WS_MAX_PLANES; i++) {
    const void *plane = problem->medium.plane[i];
    if (plane) sum += ws_hash_blocks(plane, ws_plane_bytes(problem), ws_media(problem), i);
  }
  return sum;
}

uint64_t ws_problem_hash(const ws_problem *problem) {
  return ws_tables_hash(problem) + ws_planes_hash(problem);
}

void ws_problem_release(ws_problem *problem) {
  array list[ARRAYS];
  list_arrays(problem, false, list);
  for (int i = 0; i < ARRAYS; i++) free(list[i].data);
  for (int i = 0; i < WS_MAX_PLANES; i++) free(problem->medium.plane[i]);
  *problem = (ws_problem){0};
}
