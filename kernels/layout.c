#include "kernels/layout.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/acoustic/acoustic.h"
#include "kernels/tiling.h"

size_t ws_place_fields(const ws_problem *problem, ws_placement placement[WS_FIELDS]) {
  int64_t offset = 0;
  for (int f = 0; f < WS_FIELDS; f++) {
    const ws_field field = ws_field_of(problem, f);
    if (field.width == 0) {
      const ws_placement *p = &placement[WS_P];
      placement[f] = (ws_placement){.offset = p->offset - p->pitch * p->size, .size = p->size};
      continue;
    }
    const int64_t pitch = ws_round_up(ws_round_up(field.width, 4) + 4, 16);
    offset += ws_round_up((pitch + 4) * field.precision, 256);
    placement[f] = (ws_placement){
        .offset = offset,
        .pitch = pitch,
        .width = field.width,
        .height = field.height,
        .own_begin = field.own_first,
        .own_end = field.own_first + field.own_rows,
        .first_index = ws_field_row_index(problem, &field, 0, 0),
        .shot_cells = (int64_t)field.whole_width * field.whole_height,
        .size = (uint8_t)field.precision,
        .cover = {(uint8_t)field.cover[0], (uint8_t)field.cover[1]},
    };
    offset += ws_round_up(placement[f].pitch * field.height * field.precision, 256);
  }
  return (size_t)offset;
}

static void borrow_medium(const ws_problem *problem, ws_job *job, ws_constants *constants) {
  const ws_medium *from = &problem->medium;
  ws_medium *to = &job->medium;
  const size_t bytes = ws_plane_bytes(problem);
  job->plane_pitch = ws_plane_pitch(problem->axis[0].size);
  ws_constants_borrow(constants, (void *)&to->plane[WS_STIFFNESS], from->plane[WS_STIFFNESS],
                      bytes);
  ws_constants_borrow(constants, (void *)&to->plane[WS_RELAXATION], from->plane[WS_RELAXATION],
                      bytes);
  for (int a = 0; a < 2; a++) {
    for (int k = 0; k < problem->radius; k++) {
      ws_constants_borrow(constants, (void *)&to->plane[ws_coupling(a, k)],
                          from->plane[ws_coupling(a, k)], bytes);
    }
  }
}

static bool make_damping(const ws_problem *problem, int a, ws_job *job, ws_constants *constants) {
  const ws_axis *axis = &problem->axis[a];
  const int64_t pitch = ws_plane_pitch(axis->size);
  void *table = ws_constants_make(constants, (void *)&job->axis[a].damping,
                                  (size_t)(WS_LAYER_TERMS * pitch), problem->precision);
  if (!table) return false;
  for (int node = 0; axis->damping && node < axis->size; node++) {
    const ws_damping *d = &axis->damping[node];
    const double terms[WS_LAYER_TERMS] = {d->decay, d->gain, d->inner_decay, d->inner_gain,
                                          d->slope};
    for (int t = 0; t < WS_LAYER_TERMS; t++) {
      ws_put(problem->precision, table, t * pitch + WS_MARGIN + node, terms[t]);
    }
  }
  return true;
}

static bool make_losses(const ws_problem *problem, ws_job *job, ws_constants *constants) {
  const ws_slots *walls = &job->slots[WS_WALLS];
  void *loss =
      ws_constants_make(constants, (void *)&job->loss, (size_t)walls->count, problem->precision);
  if (!loss) return false;
  for (int s = 0; s < walls->count; s++) {
    ws_put(problem->precision, loss, s, problem->walls.loss[walls->slots[s].node]);
  }
  return true;
}

// Returns the job's own copy of the taps.
static ws_tap *copy_taps(const ws_taps *from, ws_taps *to, ws_constants *constants) {
  const size_t count = from->rows > 0 ? (size_t)from->first[from->rows] : 0;
  to->rows = from->rows;
  ws_constants_borrow(constants, (void *)&to->first, from->first,
                      (size_t)(from->rows + 1) * sizeof *from->first);
  ws_tap *taps = ws_constants_make(constants, (void *)&to->taps, count, sizeof *taps);
  if (taps && count > 0) memcpy(taps, from->taps, count * sizeof *taps);
  return taps;
}

static bool copy_sources(const ws_problem *problem, ws_job *job, ws_constants *constants) {
  job->source_count = problem->sources.count;
  ws_constants_borrow(constants, (void *)&job->wavelets, problem->sources.wavelets,
                      (size_t)problem->sources.count * sizeof(ws_wavelet));
  ws_constants_borrow(constants, (void *)&job->wavelet_samples, problem->sources.samples,
                      (size_t)problem->sources.sample_count * sizeof(double));
  return copy_taps(&problem->sources.taps, &job->source_taps, constants) != NULL;
}

static bool copy_receivers(const ws_problem *problem, ws_job *job, ws_constants *constants) {
  const ws_slots *probes = &job->slots[WS_PROBES];
  const ws_taps *from = &problem->receivers.taps;
  job->sample_every = WS_MAX(problem->receivers.every, 1);
  ws_tap *taps = copy_taps(from, &job->receiver_taps, constants);
  int *slot_of_node = calloc((size_t)probes->count + 1, sizeof(int));
  const bool made = taps && slot_of_node;
  if (made && from->rows > 0) {
    for (int s = 0; s < probes->count; s++) slot_of_node[probes->slots[s].node] = s;
    for (int64_t t = 0; t < from->first[from->rows]; t++) {
      taps[t].index = slot_of_node[taps[t].index];
    }
  }
  free(slot_of_node);
  return made;
}

static void copy_maps(const ws_problem *problem, ws_job *job) {
  const bool any = problem->maps.peak || problem->maps.squares || problem->maps.frequency_count > 0;
  job->maps_from = any ? problem->maps.first_step : INT64_MAX;
  job->frequency_count = problem->maps.frequency_count;
  memcpy(job->frequency, problem->maps.frequency, sizeof job->frequency);
}

wavesim_status ws_lay_out(const ws_problem *problem, const ws_shape *shape, ws_job *job,
                          ws_constants *constants, wavesim_error *error) {
  job->precision = problem->precision;
  job->radius = problem->radius;
  job->pass_steps = shape->steps;
  job->stencil = ws_stencil_of(problem);
  job->dt = problem->dt;
  copy_maps(problem, job);
  borrow_medium(problem, job, constants);
  WS_TRY(ws_tile(problem, shape, job, constants, error));
  const bool made = make_damping(problem, 0, job, constants) &&
                    make_damping(problem, 1, job, constants) &&
                    make_losses(problem, job, constants) && copy_sources(problem, job, constants) &&
                    copy_receivers(problem, job, constants);
  return made ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}
