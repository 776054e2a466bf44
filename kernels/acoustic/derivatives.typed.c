// The acoustic derivatives on the host, for one precision. A row's regular nodes are summed a frame
// at a time, in loops that vectorize; each still gets the terms of ws_correlate_position, in order.
#include "kernels/acoustic/correlation.h"
#include "kernels/acoustic/scattering.h"
#include "kernels/avx2.h"
#include "kernels/host/host.h"

// The positions [begin, end) of row `y`.
typedef struct {
  int y, begin, end;
} row_part;

static row_part regular_part(const ws_medium_view *medium, int coefficient, int y) {
  int range[2][2] = {{1, medium->size[0] - 1}, {1, medium->size[1] - 1}};
  if (ws_is_coupling(coefficient)) {
    const ws_pair_shape pair = ws_shape_of_coupling(coefficient);
    range[pair.axis][0] = medium->regular[pair.axis][0];
    range[pair.axis][1] = medium->regular[pair.axis][1] - pair.reach;
  }
  const bool is_regular = y >= range[1][0] && y < range[1][1] && range[0][0] < range[0][1];
  return is_regular ? (row_part){y, range[0][0], range[0][1]} : (row_part){y, 0, 0};
}

WS_INLINE void add_node_terms(const ws_correlation *job, const ws_weights *w, int coefficient,
                              bool attenuates, row_part part) {
  const ws_medium_view *medium = &job->medium;
  const int64_t in_plane = ws_plane_index(medium->pitch, 0, part.y);
  const int64_t row = (int64_t)part.y * medium->size[0];
  const real *stiffness = medium->plane[WS_STIFFNESS], *relaxation = medium->plane[WS_RELAXATION];
  double *restrict sum = job->sum[coefficient] + in_plane;
  const ws_unrelaxing by = ws_unrelaxing_for(w, 0);
  const double factor = ws_term_factor(job, w, coefficient, 1);
  for (int64_t n = 0; n < job->count; n++) {
    const ws_frame forward = ws_nth_frame(&job->forward, n),
                   adjoint = ws_nth_frame(&job->adjoint, n);
    for (int x = part.begin; x < part.end; x++) {
      const ws_term_node node = {row + x, attenuates, attenuates ? stiffness[in_plane + x] : 0,
                                 attenuates ? relaxation[in_plane + x] : 0};
      sum[x] += factor * ws_node_term(coefficient, &by, false, node, forward, adjoint);
    }
  }
}

WS_INLINE void add_pair_terms(const ws_correlation *job, const ws_weights *w, int coefficient,
                              row_part part) {
  const ws_pair_shape pair = ws_shape_of_coupling(coefficient);
  const int64_t width = job->medium.size[0], row = part.y * width;
  const int64_t apart = pair.axis == 0 ? pair.reach : pair.reach * width;
  double *restrict sum = job->sum[coefficient] + ws_plane_index(job->medium.pitch, 0, part.y);
  const double factor = ws_term_factor(job, w, coefficient, 1);
  for (int64_t n = 0; n < job->count; n++) {
    const ws_frame forward = ws_nth_frame(&job->forward, n),
                   adjoint = ws_nth_frame(&job->adjoint, n);
    for (int x = part.begin; x < part.end; x++) {
      sum[x] += factor * ws_pair_term(forward, adjoint, row + x, row + x + apart);
    }
  }
}

WS_ALSO_AVX2 static void correlate_row(const ws_correlation *job, const ws_weights *w,
                                       int coefficient, int y) {
  const row_part part = regular_part(&job->medium, coefficient, y);
  for (int x = -job->medium.radius; x < job->medium.size[0]; x++) {
    if (x < part.begin || x >= part.end) ws_correlate_position(job, w, coefficient, x, y);
  }
  if (part.begin == part.end || coefficient == WS_WALL_LOSS) return;
  if (ws_is_coupling(coefficient)) {
    add_pair_terms(job, w, coefficient, part);
  } else if (coefficient == WS_RELAXATION) {
    add_node_terms(job, w, WS_RELAXATION, true, part);
  } else if (job->medium.plane[WS_RELAXATION]) {
    add_node_terms(job, w, WS_STIFFNESS, true, part);
  } else {
    add_node_terms(job, w, WS_STIFFNESS, false, part);
  }
}

// Frames are taken a few at a time, so that the rows which several sums read stay in the cache.
static void correlate(void *device, const ws_correlation *job) {
  enum { FRAMES = 24, ROWS = 16 };
  const ws_medium_view *medium = &job->medium;
  const ws_weights w = ws_weights_of(&medium->stencil);
#pragma omp parallel for num_threads(((const ws_host *)device)->threads) schedule(dynamic)
  for (int top = -medium->radius; top < medium->size[1]; top += ROWS) {
    ws_correlation few = *job;
    for (int64_t done = 0; done < job->count; done += FRAMES) {
      few.count = WS_MIN(FRAMES, job->count - done);
      few.forward.first = ws_nth_frame(&job->forward, done).memory;
      few.adjoint.first = ws_nth_frame(&job->adjoint, done).memory;
      for (int y = top; y < WS_MIN(top + ROWS, medium->size[1]); y++) {
        for (int c = 0; c < WS_COEFFICIENTS; c++) {
          if (medium->coefficients >> c & 1) correlate_row(&few, &w, c, y);
        }
      }
    }
  }
}

static void scatter(void *device, const ws_scattering *job) {
  const ws_weights w = ws_weights_of(&job->medium.stencil);
#pragma omp parallel for num_threads(((const ws_host *)device)->threads)
  for (int y = 0; y < job->medium.size[1]; y++) {
    for (int x = 0; x < job->medium.size[0]; x++) ws_scatter_node(job, &w, x, y);
  }
}

static void sample(WS_UNUSED void *device, const ws_layout *layout, const char *state,
                   void *samples) {
  for (int64_t r = 0; r < layout->receiver_taps.rows; r++) {
    ((real *)samples)[r] = ws_sample_of_state(layout, state, r);
  }
}

const ws_derivative_kernels WS_TYPED(ws_acoustic_host_derivatives) = {correlate, scatter, sample};
