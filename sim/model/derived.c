#include "sim/model/derived.h"

#include <math.h>

#include "kernels/derivatives.h"
#include "sim/model/derivatives.h"
#include "sim/model/taps.h"

void ws_derived_model_release(ws_derived_model *derived) {
  for (size_t i = 0; i < WS_COUNT(derived->owned); i++) free(derived->owned[i]);
  memset((void *)derived->owned, 0, sizeof derived->owned);
}

static ws_problem *copy_batch(const ws_model *batch, ws_derived_model *derived) {
  ws_derived_model_release(derived);
  derived->model = *batch;
  derived->model.builder = &derived->builder;
  derived->builder = *batch->builder;
  derived->builder.model = &derived->model;
  derived->builder.survey = NULL;
  derived->model.trace_every = derived->model.problem.receivers.every = 1;
  return &derived->model.problem;
}

// It shares the batch's planes.
static uint64_t seal_of(const ws_problem *derived, const ws_model *batch) {
  return ws_seal_of_planes(batch) + ws_tables_hash(derived);
}

double ws_power_of_two_near(double magnitude) {
  return isnormal(magnitude) ? ldexp(1, ilogb(magnitude)) : 1;
}

// ---- The adjoint

// A wavelet whose values are listed has no use for its amplitude, so that holds the scale.
double ws_adjoint_scale(const ws_model *adjoint, int shot) {
  return adjoint->problem.sources.wavelets[shot * adjoint->receivers].amplitude;
}

// Receivers without taps drive nothing, so their signals do not count.
static double scale_of(const ws_model *batch, ws_adjoint_signals signals, int shot) {
  const int64_t *first_tap = batch->problem.receivers.taps.first;
  double peak = 0;
#pragma omp parallel for reduction(max : peak) if (batch->receivers * signals.steps > 1 << 16)
  for (int64_t r = shot * batch->receivers; r < (shot + 1) * batch->receivers; r++) {
    if (first_tap[r] == first_tap[r + 1]) continue;
    const double *values = signals.values + r * signals.steps;
#pragma omp simd reduction(max : peak)
    for (int64_t i = 0; i < signals.steps; i++) peak = WS_MAX(peak, fabs(values[i]));
  }
  return ws_power_of_two_near(peak);
}

static void list_signals(const ws_model *batch, ws_adjoint_signals signals, ws_wavelet *wavelets) {
  const int64_t receivers = batch->receivers;
  for (int shot = 0; shot < ws_shots(&batch->problem); shot++) {
    const double scale = scale_of(batch, signals, shot);
    for (int64_t w = shot * receivers; w < (shot + 1) * receivers; w++) {
      wavelets[w] = (ws_wavelet){WS_WAVE_SAMPLES, .end_step = signals.steps, .amplitude = scale,
                                 .first_listed = w * signals.steps, .listed_steps = signals.steps};
    }
  }
}

static wavesim_status link_receivers(const ws_problem *forward, const ws_wavelet *wavelets,
                                     ws_links *links, wavesim_error *error) {
  const ws_taps *taps = &forward->receivers.taps;
  for (int64_t receiver = 0; receiver < taps->rows; receiver++) {
    for (int64_t t = taps->first[receiver]; t < taps->first[receiver + 1]; t++) {
      const ws_node node = forward->receivers.nodes.at[taps->taps[t].index];
      const double weight =
          taps->taps[t].weight / ws_cell_share(forward, node) / wavelets[receiver].amplitude;
      WS_TRY(ws_links_add(links, (ws_link){node, receiver, weight}, error));
    }
  }
  return WAVESIM_OK;
}

static wavesim_status link_sources(const ws_problem *forward, ws_links *links,
                                   wavesim_error *error) {
  const ws_taps *taps = &forward->sources.taps;
  for (int64_t n = 0; n < taps->rows; n++) {
    const ws_node node = forward->sources.nodes.at[n];
    for (const ws_tap *tap = &taps->taps[taps->first[n]]; tap < &taps->taps[taps->first[n + 1]];
         tap++) {
      const ws_link link = {node, tap->index, tap->weight * ws_cell_share(forward, node)};
      WS_TRY(ws_links_add(links, link, error));
    }
  }
  return WAVESIM_OK;
}

static wavesim_status swap_points(const ws_problem *forward, bool hears_sources, ws_links *links,
                                  ws_problem *problem, wavesim_error *error) {
  WS_TRY(link_receivers(forward, problem->sources.wavelets, links, error));
  WS_TRY(ws_links_by_node(links, &problem->sources.nodes, &problem->sources.taps, error));
  links->count = 0;
  if (hears_sources) WS_TRY(link_sources(forward, links, error));
  return ws_links_by_owner(links, hears_sources ? forward->sources.count : 0,
                           &problem->receivers.nodes, &problem->receivers.taps, error);
}

wavesim_status ws_derive_adjoint(const ws_model *batch, ws_adjoint_signals signals,
                                 bool hears_sources, ws_derived_model *adjoint,
                                 wavesim_error *error) {
  const int64_t count = batch->problem.receivers.taps.rows;
  ws_problem *problem = copy_batch(batch, adjoint);
  adjoint->model.steps = signals.steps;
  problem->transposed = problem->axis[0].damping || problem->axis[1].damping;
  problem->receivers = (__typeof__(problem->receivers)){.every = 1};
  problem->sources =
      (__typeof__(problem->sources)){count, malloc((size_t)count * sizeof(ws_wavelet)),
                                     count * signals.steps, .samples = (double *)signals.values};
  if (!problem->sources.wavelets) return WS_OUT_OF_MEMORY(error);
  list_signals(batch, signals, problem->sources.wavelets);
  ws_links links = {0};
  const wavesim_status status = swap_points(&batch->problem, hears_sources, &links, problem, error);
  free(links.at);
  void *const made[WS_COUNT(adjoint->owned)] = {
      problem->sources.wavelets,   problem->sources.nodes.at,   problem->sources.taps.first,
      problem->sources.taps.taps,  problem->receivers.nodes.at, problem->receivers.taps.first,
      problem->receivers.taps.taps};
  memcpy((void *)adjoint->owned, (const void *)made, sizeof made);
  if (status == WAVESIM_OK) adjoint->model.seal = seal_of(problem, batch);
  return status;
}

// ---- The scattered field

wavesim_status ws_derive_scattered(const ws_model *batch, const double *weights,
                                   ws_derived_model *scattered, wavesim_error *error) {
  ws_problem *problem = copy_batch(batch, scattered);
  const ws_taps *from = &batch->problem.sources.taps;
  ws_tap *taps = scattered->owned[0] = malloc((size_t)(ws_tap_count(from) + 1) * sizeof *taps);
  if (!taps) return WS_OUT_OF_MEMORY(error);
  for (int64_t t = 0; t < ws_tap_count(from); t++) {
    taps[t] = (ws_tap){from->taps[t].index, weights[t]};
  }
  problem->sources.taps.taps = taps;
  scattered->model.seal = seal_of(problem, batch);
  return WAVESIM_OK;
}
