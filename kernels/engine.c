// Opening an engine, and moving states in and out of it.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/acoustic/acoustic.h"
#include "kernels/engine_parts.h"
#include "kernels/layout.h"
#include "kernels/tiling.h"

enum { LONGEST_WINDOW = 1 << 19, MOST_TRACE_BYTES = 16 << 20 };

static const ws_backend *const backends[] = {
#ifdef WAVESIM_HAVE_CUDA
    &ws_cuda_backend,
#endif
    &ws_cpu_backend,
    &ws_reference_backend,
};

const ws_backend *ws_backend_named(const char *name) {
  for (size_t i = 0; i < WS_COUNT(backends); i++) {
    if (strcmp(backends[i]->name, name) == 0) return backends[i];
  }
  return NULL;
}

const char *ws_backend_name(const ws_backend *backend) {
  return backend->name;
}

bool ws_backend_is_host(const ws_backend *backend) {
  return !backend->queues;
}

int ws_backend_devices(const ws_backend *backend, wavesim_error *why) {
  return backend->devices(why);
}

int ws_backend_batch_size(const ws_backend *backend, const ws_problem *problem,
                          const ws_engine_options *options) {
  return backend->shots ? backend->shots(problem, options) : 1;
}

size_t ws_engine_estimate_bytes(const ws_problem *problem) {
  ws_placement placement[WS_FIELDS];
  const size_t planes = 1 + (problem->medium.plane[WS_RELAXATION] ? 1 : 0) +
                        (problem->medium.plane[WS_COUPLING] ? 2 * (size_t)problem->radius : 0);
  return 3 * (size_t)ws_shots(problem) * ws_place_fields(problem, placement) +
         planes * ws_plane_bytes(problem);
}

size_t ws_table_bytes(const ws_job *job, ws_table table) {
  const int64_t real = job->precision;
  const int64_t bytes[WS_TABLES] = {
      [WS_TABLE_WAVELETS] = job->loud_steps * job->source_count * WS_FLOAT64,
      [WS_TABLE_FORCES] = job->loud_steps * job->slots[WS_SOURCES].count * real,
      [WS_TABLE_RESPONSES] = job->loud_steps * job->slots[WS_SOURCES].count * real,
      [WS_TABLE_PHASORS] = job->steps * 2 * job->frequency_count * WS_FLOAT64,
      [WS_TABLE_PROBES] = job->samples * job->slots[WS_PROBES].count * real,
      [WS_TABLE_TRACES] = job->samples * job->receiver_taps.rows * real,
  };
  return (size_t)bytes[table];
}

// Sets the job to the longest window whose tables fit in `budget`, and at least one pass.
static void plan_longest_window(ws_job *job, size_t budget) {
  for (int64_t steps = LONGEST_WINDOW;; steps = steps * 3 / 4) {
    job->steps = job->loud_steps = ws_round_up(steps, job->pass_steps);
    job->samples = ws_divide_up(job->steps, job->sample_every);
    size_t bytes = 0;
    for (ws_table t = 0; t < WS_TABLES; t++) bytes += ws_table_bytes(job, t);
    if (bytes <= budget && ws_table_bytes(job, WS_TABLE_TRACES) <= MOST_TRACE_BYTES) return;
    if (steps <= job->pass_steps) return;
  }
}

static wavesim_status allocate(ws_engine *engine, size_t bytes, void *pointer,
                               wavesim_error *error) {
  void *memory = NULL;
  WS_TRY(engine->backend->allocate(engine->device, WS_MAX(bytes, 1), &memory, error));
  memcpy(pointer, (void *)&memory, sizeof memory);
  engine->traits.bytes += bytes;
  return WAVESIM_OK;
}

static wavesim_status allocate_tables(ws_engine *engine, size_t budget, wavesim_error *error) {
  ws_job *job = &engine->job;
  plan_longest_window(job, budget);
  engine->traits.max_window = job->steps;
  for (ws_table t = 0; t < WS_TABLES; t++) {
    WS_TRY(allocate(engine, ws_table_bytes(job, t), (void *)&engine->table[t], error));
  }
  job->wavelet_values = engine->table[WS_TABLE_WAVELETS];
  job->forces = engine->table[WS_TABLE_FORCES];
  job->responses = engine->table[WS_TABLE_RESPONSES];
  job->phasors = engine->table[WS_TABLE_PHASORS];
  job->probes = engine->table[WS_TABLE_PROBES];
  job->traces = engine->table[WS_TABLE_TRACES];
  engine->host_traces = malloc(ws_table_bytes(job, WS_TABLE_TRACES) + 1);
  if (!engine->host_traces) return WS_OUT_OF_MEMORY(error);
  // Its pages are touched here, so that no window has to wait for them.
  WS_TRY(ws_engine_move(engine, engine->host_traces, job->traces,
                        ws_table_bytes(job, WS_TABLE_TRACES), error));
  return allocate(engine, sizeof *job->ledger, (void *)&job->ledger, error);
}

static wavesim_status set_up(ws_engine *engine, const ws_engine_options *options,
                             wavesim_error *error) {
  ws_job *job = &engine->job;
  ws_constants *constants = &engine->constants;
  ws_shape shape;
  assert(ws_shots(engine->problem) == 1 || !ws_is_slab(engine->problem));
  if (ws_max_pass_steps(engine->problem, options) < 1) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the grid has too few rows for this many ranks; use fewer");
  }
  WS_TRY(engine->backend->open(engine->problem, options, &engine->device, &shape, error));
  job->shots = ws_shots(engine->problem);
  job->shot_bytes = (int64_t)ws_place_fields(engine->problem, job->field);
  for (int i = 0; i < 3; i++) {
    WS_TRY(
        allocate(engine, (size_t)(job->shots * job->shot_bytes), (void *)&engine->copy[i], error));
    engine->moment[i] = engine->copy[i];
  }
  WS_TRY(ws_lay_out(engine->problem, &shape, job, constants, error));
  WS_TRY(allocate(engine, constants->bytes, (void *)&constants->block, error));
  WS_TRY(ws_constants_move(constants, engine->backend, engine->device, error));
  WS_TRY(allocate_tables(engine, shape.table_bytes, error));
  engine->traits.pass_steps = shape.steps;
  engine->traits.halo_rows = ws_halo_rows(engine->problem, shape.steps);
  const ws_passes trial = {
      .steps = shape.steps, .from = engine->copy[0], .to = {engine->copy[1], engine->copy[2]}};
  job->first_sample = 1;
  job->checked = true;
  WS_TRY(engine->backend->prepare(engine->device, job, &trial, &engine->traits, error));
  // A driver may set itself up at the first read of a rectangle, which no window should wait for.
  double corner[2];
  const ws_rect cells = {0, 0, 1, WS_MIN(2, job->axis[1].size)};
  return ws_engine_read(engine, WS_BASE, WS_P, cells, corner, 1, error);
}

wavesim_status ws_engine_open(const ws_backend *backend, const ws_problem *problem,
                              const ws_engine_options *options, ws_engine **engine,
                              wavesim_error *error) {
  *engine = calloc(1, sizeof **engine);
  if (!*engine) return WS_OUT_OF_MEMORY(error);
  (*engine)->backend = backend;
  (*engine)->problem = problem;
  const wavesim_status status = set_up(*engine, options, error);
  ws_constants_release_host(&(*engine)->constants);
  if (status != WAVESIM_OK) {
    ws_engine_close(*engine);
    *engine = NULL;
  }
  return status;
}

void ws_engine_close(ws_engine *engine) {
  if (!engine) return;
  if (engine->device) {
    const ws_backend *backend = engine->backend;
    ws_halo_release(engine);
    for (int i = 0; i < 3; i++) backend->release(engine->device, engine->copy[i]);
    for (ws_table t = 0; t < WS_TABLES; t++) backend->release(engine->device, engine->table[t]);
    backend->release(engine->device, engine->constants.block);
    backend->release(engine->device, engine->job.ledger);
    backend->close(engine->device);
  }
  free(engine->host_traces);
  free(engine);
}

const ws_engine_traits *ws_engine_traits_of(const ws_engine *engine) {
  return &engine->traits;
}

wavesim_status ws_engine_move(ws_engine *engine, void *to, const void *from, size_t bytes,
                              wavesim_error *error) {
  engine->backend->copy(engine->device, to, bytes, from, bytes, bytes, 1);
  return engine->backend->wait(engine->device, error);
}

static void load_field(const ws_engine *engine, int field, int shot, const char *from) {
  const ws_placement *place = &engine->job.field[field];
  char *to = engine->moment[WS_BASE] + shot * engine->job.shot_bytes + place->offset;
  const size_t pitch = (size_t)place->pitch * place->size;
  const size_t row = (size_t)place->width * place->size, rows = (size_t)place->height;
  if (from) {
    from += (size_t)shot * rows * row;
    engine->backend->copy(engine->device, to, pitch, from, row, row, rows);
  } else {
    engine->backend->clear(engine->device, to, pitch * rows);
  }
}

wavesim_status ws_engine_load(ws_engine *engine, const ws_state *state, wavesim_error *error) {
  for (int f = 0; f < WS_FIELDS; f++) {
    for (int shot = 0; engine->job.field[f].width > 0 && shot < engine->job.shots; shot++) {
      load_field(engine, f, shot, state->field[f]);
    }
  }
  engine->base_step = state->step;
  engine->base_known = false;
  if (ws_is_slab(engine->problem)) WS_TRY(ws_halo_fill_base(engine, error));
  ws_state_stats survey;
  return ws_engine_base(engine, &survey, error);
}

wavesim_status ws_engine_read(ws_engine *engine, ws_moment moment, int field, ws_rect cells,
                              void *to, int64_t pitch, wavesim_error *error) {
  const ws_placement *place = &engine->job.field[field];
  const size_t size = place->size;
  for (int done = 0; done < cells.height;) {
    const int shot = (cells.y + done) / place->height, y = (cells.y + done) % place->height;
    const int rows = WS_MIN(cells.height - done, place->height - y);
    const char *from = engine->moment[moment] + shot * engine->job.shot_bytes + place->offset +
                       (y * place->pitch + cells.x) * place->size;
    engine->backend->copy(engine->device, (char *)to + done * pitch * place->size,
                          (size_t)pitch * size, from, (size_t)place->pitch * size,
                          (size_t)cells.width * size, (size_t)rows);
    done += rows;
  }
  return engine->backend->wait(engine->device, error);
}
