#include "sim/solver/engines.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"

static wavesim_status use_backend(ws_engines *engines, const char *name, wavesim_error *error) {
  engines->backend = ws_backend_named(name);
  if (!engines->backend && strcmp(name, "cuda") == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "this build of wavesim has no CUDA backend");
  }
  if (!engines->backend) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "unknown backend '%s'; choose auto, cuda, cpu or reference", name);
  }
  engines->device_count = ws_backend_devices(engines->backend, error);
  return engines->device_count > 0 ? WAVESIM_OK : WAVESIM_BAD_INPUT;
}

wavesim_status ws_engines_choose(ws_engines *engines, const ws_solver_options *options,
                                 wavesim_error *error) {
  *engines = (ws_engines){.comm = options->comm};
  char name[16];
  snprintf(name, sizeof name, "%s", options->backend ? options->backend : "auto");
  for (char *letter = name; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
  if (strcmp(name, "auto") != 0) {
    WS_TRY(use_backend(engines, name, error));
  } else if (use_backend(engines, "cuda", error) != WAVESIM_OK) {
    if (engines->backend) engines->why_no_gpu = *error;
    WS_TRY(use_backend(engines, "cpu", error));
  }
  if (options->device < 0 || options->device >= engines->device_count) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "there is no device %d: the %s backend has %d here, numbered from 0",
                   options->device, ws_backend_name(engines->backend), engines->device_count);
  }
  engines->options = (ws_engine_options){
      .device = (options->device + options->comm->self.local_rank) % engines->device_count,
      .threads = options->threads,
      .stream = options->stream,
      .records = options->records,
      .builds_twice = !(options->sentinels_off & WAVESIM_SEAL)};
  return WAVESIM_OK;
}

wavesim_status ws_engines_add(ws_engines *engines, wavesim_error *error) {
  ws_engine_options options = engines->options;
  if (engines->count > 0) options.stream = NULL;  // on a stream of its own it runs beside the first
  ws_inject_constant(engines->injector, engines->model, &options);
  WS_TRY(ws_engine_open(engines->backend, &engines->model->problem, &options,
                        &engines->engine[engines->count], error));
  engines->count++;
  return WAVESIM_OK;
}

wavesim_status ws_engines_set_model(ws_engines *engines, const ws_model *model,
                                    wavesim_error *error) {
  // The seal is the sum of these two.
  const uint64_t points = ws_points_hash(&model->problem), medium = model->seal - points;
  const bool sets_medium = medium != engines->medium_hash;
  // Either setter also points an engine at the new problem.
  const bool sets_shots =
      points != engines->points_hash || (!sets_medium && model != engines->model);
  engines->model = model;
  engines->points_hash = points;
  engines->medium_hash = medium;
  engines->are_new = engines->count == 0 || !ws_engine_fits(engines->engine[0], &model->problem);
  if (engines->are_new) {
    ws_engines_close(engines);
    return ws_engines_add(engines, error);
  }
  for (int i = 0; i < engines->count; i++) {
    if (sets_medium) WS_TRY(ws_engine_set_medium(engines->engine[i], &model->problem, error));
    if (sets_shots) WS_TRY(ws_engine_set_shots(engines->engine[i], &model->problem, error));
  }
  return WAVESIM_OK;
}

typedef struct {
  ws_slab_traits traits;
  int gpu_ranks;
} limits;

static void combine_limits(void *value, const void *other, WS_UNUSED size_t bytes) {
  limits *ours = value;
  const limits *theirs = other;
  ours->traits = ws_shared_slab_traits(ours->traits, theirs->traits);
  ours->gpu_ranks += theirs->gpu_ranks;
}

// A sink may gather the traces of all ranks on one, so a segment's must fit there.
static int64_t longest_gathered_segment(const ws_model *model) {
  enum { TRACE_BYTES = 1 << 26 };
  const int64_t sample_bytes =
      WS_MAX(model->receivers * model->components, 1) * model->problem.precision;
  return WS_MAX(TRACE_BYTES / sample_bytes, 1) * WS_MIN(model->problem.receivers.every, INT32_MAX);
}

wavesim_status ws_engines_connect(ws_engines *engines, wavesim_error *error) {
  const bool on_host = ws_backend_is_host(engines->backend);
  limits all = {ws_slab_traits_of(engines->engine[0]), !on_host};
  WS_TRY(ws_comm_allreduce(engines->comm, &all, sizeof all, combine_limits, error));
  engines->max_segment = all.traits.max_segment;
  engines->gpu_ranks = all.gpu_ranks;
  if (engines->comm->size == 1) return WAVESIM_OK;

  engines->max_segment = WS_MIN(all.traits.max_segment, longest_gathered_segment(engines->model));
  engines->exchange.comm = engines->comm;
  engines->exchange.host_is_busy = on_host;
  const ws_channel channel = ws_exchange_channel(&engines->exchange);
  for (int i = 0; i < engines->count; i++) {
    WS_TRY(ws_engine_connect(engines->engine[i], &channel, all.traits, error));
  }
  return WAVESIM_OK;
}

static void release_staging(ws_engines *engines) {
  ws_staging *staging = &engines->staging;
  if (staging->is_pinned) ws_engine_pin(engines->engine[0], staging->memory, staging->bytes, false);
  free(staging->memory);
  *staging = (ws_staging){0};
}

wavesim_status ws_engines_reserve_staging(ws_engines *engines, size_t bytes, bool pinned,
                                          wavesim_error *error) {
  if (bytes <= engines->staging.bytes && pinned == engines->staging.is_pinned) return WAVESIM_OK;
  release_staging(engines);
  if (pinned) bytes = (size_t)ws_round_up((int64_t)bytes, WS_HUGE_PAGE);  // so it shares no page
  char *memory = ws_allocate_huge(bytes);
  if (!memory) return WS_OUT_OF_MEMORY(error);
  if (pinned) ws_engine_pin(engines->engine[0], memory, bytes, true);
  engines->staging = (ws_staging){memory, bytes, pinned};
  return WAVESIM_OK;
}

void ws_engines_close(ws_engines *engines) {
  release_staging(engines);
  while (engines->count > 0) ws_engine_close(engines->engine[--engines->count]);
  free(engines->exchange.log.checksums);
  engines->exchange = (ws_exchange){0};
}

wavesim_status ws_engines_read(const ws_engines *engines, ws_state_id which, int field, void *to,
                               wavesim_error *error) {
  const ws_field shape = ws_field_of(&engines->model->problem, field);
  const ws_rect all = {0, 0, shape.width, shape.height * shape.shots};
  return ws_engine_read(engines->engine[0], which, field, all, to, all.width, error);
}
