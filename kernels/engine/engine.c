// Opens an engine, and sets its problem and its state.
#include "kernels/engine.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/engine/faults.h"
#include "kernels/engine/setup.h"

enum { LONGEST_SEGMENT = 1 << 19, MOST_TRACE_BYTES = 16 << 20, TABLE_ALIGNMENT = 256 };
enum { LONGEST_RECORDED_SEGMENT = 1 << 13 };  // which leaves more memory for the recording
enum { MOST_BUILDS = 4 };  // of a set of constants; enough if any one of them is wrong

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
  return backend->shots ? backend->shots(problem, options, ws_engine_estimate_bytes(problem)) : 1;
}

wavesim_status ws_backend_copy(const ws_backend *backend, const ws_engine_options *options,
                               void *to, const void *from, size_t bytes, wavesim_error *error) {
  return bytes > 0 ? backend->copy_now(options, to, from, bytes, error) : WAVESIM_OK;
}

size_t ws_engine_estimate_bytes(const ws_problem *problem) {
  ws_field_layout fields[WS_FIELDS];
  size_t bytes = 3 * (size_t)ws_shots(problem) * ws_lay_out_fields(problem, fields);
  for (int i = 0; i < WS_MAX_PLANES; i++) {
    if (problem->medium.plane[i]) bytes += ws_media(problem) * ws_plane_bytes(problem);
  }
  return bytes;
}

static ws_fixed_sizes fixed_sizes_of(const ws_problem *problem) {
  ws_fixed_sizes sizes = {
      .physics = problem->physics,
      .precision = (int)problem->precision,
      .radius = problem->radius,
      .shots = ws_shots(problem),
      .media = ws_media(problem),
      .transposed = problem->transposed,
      .peak = problem->maps.peak,
      .peak_negative = problem->maps.peak_negative,
      .squares = problem->maps.squares,
      .lags = problem->maps.lags,
      .frequency_count = problem->maps.frequency_count,
      .is_slab = ws_is_slab(problem),
  };
  for (int i = 0; i < WS_MAX_PLANES; i++) sizes.planes |= (problem->medium.plane[i] != NULL) << i;
  for (int a = 0; a < 2; a++) {
    sizes.axis[a].size = problem->axis[a].size;
    for (int end = 0; end < 2; end++) {
      sizes.axis[a].edge[end] = (int)problem->axis[a].edge[end];
      sizes.axis[a].pml[end] = problem->axis[a].pml[end];
    }
  }
  return sizes;
}

bool ws_engine_fits(const ws_engine *engine, const ws_problem *problem) {
  const ws_fixed_sizes sizes = fixed_sizes_of(problem);
  return !sizes.is_slab && memcmp(&sizes, &engine->sizes, sizeof sizes) == 0;
}

static size_t table_room(const ws_layout *layout, ws_table table) {
  return (size_t)ws_round_up((int64_t)ws_table_bytes(layout, table), TABLE_ALIGNMENT);
}

// Sets the layout to the longest segment whose tables fit in `budget`, and to at least one pass.
// Returns the size of those tables.
static size_t plan_longest_segment(ws_layout *layout, size_t budget, bool records) {
  const size_t most_trace_bytes = records ? budget : MOST_TRACE_BYTES;
  for (int64_t steps = records ? LONGEST_RECORDED_SEGMENT : LONGEST_SEGMENT;;
       steps = steps * 3 / 4) {
    layout->steps = layout->active_steps = ws_round_up(steps, layout->pass_steps);
    layout->samples = ws_divide_up(layout->steps, layout->sample_every);
    size_t bytes = 0;
    for (ws_table t = 0; t < WS_TABLES; t++) bytes += table_room(layout, t);
    if (bytes <= budget && ws_table_bytes(layout, WS_TABLE_TRACES) <= most_trace_bytes) {
      return bytes;
    }
    if (steps <= layout->pass_steps) return bytes;
  }
}

// A segment writes each entry of its tables before it reads it, so reused tables are not cleared.
static wavesim_status reserve_tables(ws_engine *engine, wavesim_error *error) {
  ws_layout *layout = &engine->layout;
  const size_t bytes =
      plan_longest_segment(layout, engine->shape.table_bytes, engine->options.records);
  engine->traits.max_segment = layout->steps;
  WS_TRY(ws_device_reserve(&engine->device, &engine->tables, bytes, error));
  char *next = engine->tables.memory;
  for (ws_table t = 0; t < WS_TABLES; next += table_room(layout, t++)) engine->table[t] = next;
  layout->wavelet_values = (double *)engine->table[WS_TABLE_WAVELETS];
  layout->forces = engine->table[WS_TABLE_FORCES];
  layout->responses = engine->table[WS_TABLE_RESPONSES] +
                      (size_t)layout->points[WS_SOURCES].count * layout->precision;
  layout->phasors = (double *)engine->table[WS_TABLE_PHASORS];
  layout->probes = engine->table[WS_TABLE_PROBES];
  layout->traces = engine->table[WS_TABLE_TRACES];
  return WAVESIM_OK;
}

static void set_scalars(ws_engine *engine, const ws_problem *problem) {
  engine->problem = problem;
  engine->base_known = false;
  ws_lay_out_scalars(problem, &engine->shape, &engine->layout);
}

// Builds a set on the host, and returns whether there was memory. The tiling is made afresh, so
// that no unsealed table in host memory outlasts the call.
static bool build_constants(ws_engine *engine, int set, uint64_t *hash) {
  ws_lay_out_constants *lay_out = set == WS_MEDIUM_CONSTANTS ? ws_lay_out_medium : ws_lay_out_shots;
  ws_constants *constants = &engine->constants[set];
  ws_tiling tiling;
  ws_constants_end(constants);
  ws_constants_begin(constants);
  const bool made = ws_tiling_make(engine->problem, &engine->shape, &tiling) &&
                    lay_out(engine->problem, &tiling, &engine->layout, constants);
  ws_tiling_release(&tiling);
  if (!made) return false;
  ws_miscompute_constant(engine, set);
  const ws_tiled_axis *axis = engine->layout.axis;
  *hash = ws_constants_hash(constants, (uint64_t)axis[0].neighbours << 32 | axis[1].neighbours);
  return true;
}

// Kernels index with these tables, so none is uploaded before two builds in a row agree.
static wavesim_status build_until_agreed(ws_engine *engine, int set, wavesim_error *error) {
  uint64_t earlier, hash;
  if (!build_constants(engine, set, &hash)) return WS_OUT_OF_MEMORY(error);
  if (!engine->options.builds_twice) return WAVESIM_OK;
  for (int builds = 1; builds < MOST_BUILDS; builds++) {
    earlier = hash;
    if (!build_constants(engine, set, &hash)) return WS_OUT_OF_MEMORY(error);
    if (hash == earlier) return WAVESIM_OK;
    engine->traits.builds_differed = true;
  }
  return WS_FAIL(error, WAVESIM_FAULT,
                 "this machine computes the solver's tables differently each time");
}

static wavesim_status set_constants(ws_engine *engine, int set, wavesim_error *error) {
  ws_constants *constants = &engine->constants[set];
  wavesim_status status = build_until_agreed(engine, set, error);
  if (status == WAVESIM_OK) status = ws_constants_upload(constants, &engine->device, error);
  ws_constants_end(constants);
  return status;
}

static wavesim_status update_backend(ws_engine *engine, wavesim_error *error) {
  const ws_device *device = &engine->device;
  WS_TRY(device->backend->update(device->handle, engine->problem, &engine->layout, &engine->traits,
                                 error));
  engine->traits.bytes += device->bytes;
  if (!device->backend->work_lists) return WAVESIM_OK;
  const ws_work_lists lists = device->backend->work_lists(device->handle);
  engine->constants[WS_WORK_LISTS] =
      (ws_constants){.buffer.memory = lists.memory, .bytes = lists.bytes, .seal = lists.seal};
  return WAVESIM_OK;
}

wavesim_status ws_engine_set_medium(ws_engine *engine, const ws_problem *problem,
                                    wavesim_error *error) {
  assert(ws_engine_fits(engine, problem));
  set_scalars(engine, problem);
  WS_TRY(set_constants(engine, WS_MEDIUM_CONSTANTS, error));
  return update_backend(engine, error);
}

wavesim_status ws_engine_set_shots(ws_engine *engine, const ws_problem *problem,
                                   wavesim_error *error) {
  assert(ws_engine_fits(engine, problem));
  set_scalars(engine, problem);
  WS_TRY(set_constants(engine, WS_SHOT_CONSTANTS, error));
  WS_TRY(reserve_tables(engine, error));
  return update_backend(engine, error);
}

// It is aligned to its size, so that it shares no page with other memory.
static wavesim_status reserve_pinned(ws_engine *engine, wavesim_error *error) {
  if (!engine->device.backend->pin) return WAVESIM_OK;
  engine->pinned = aligned_alloc(WS_PINNED_BYTES, WS_PINNED_BYTES);
  if (!engine->pinned) return WS_OUT_OF_MEMORY(error);
  ws_engine_pin(engine, engine->pinned, WS_PINNED_BYTES, true);
  return WAVESIM_OK;
}

static wavesim_status prepare_backend(ws_engine *engine, wavesim_error *error) {
  const ws_device *device = &engine->device;
  if (!device->backend->prepare) return WAVESIM_OK;
  const ws_passes trial = {.steps = engine->shape.steps,
                           .from = engine->state[0],
                           .to = {engine->state[1], engine->state[2]}};
  engine->layout.first_sample = 1;
  engine->layout.checked = true;
  WS_TRY(device->backend->prepare(device->handle, &engine->layout, &trial, error));
  // A driver may initialise itself at the first read of a rectangle. No window should wait for
  // that.
  double corner[2];
  const ws_rect cells = {0, 0, 1, WS_MIN(2, engine->layout.axis[1].size)};
  return ws_engine_read(engine, WS_BASE, WS_PRIMARY, cells, corner, 1, error);
}

static wavesim_status set_up(ws_engine *engine, const ws_problem *problem,
                             const ws_engine_options *options, wavesim_error *error) {
  ws_device *device = &engine->device;
  ws_layout *layout = &engine->layout;
  assert(ws_shots(problem) == 1 || !ws_is_slab(problem));
  if (ws_max_pass_steps(problem, options) < 1) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the grid has too few rows for this many ranks; use fewer");
  }
  WS_TRY(device->backend->open(problem, options, &device->handle, &engine->shape, error));
  engine->sizes = fixed_sizes_of(problem);
  engine->traits.pass_steps = engine->shape.steps;
  engine->traits.halo_rows = ws_halo_rows(problem, engine->shape.steps);
  set_scalars(engine, problem);
  for (int i = 0; i < 3; i++) {
    WS_TRY(ws_device_reserve(device, &engine->copy[i], (size_t)(layout->shots * layout->shot_bytes),
                             error));
    engine->state[i] = engine->copy[i].memory;
  }
  // The second set of counters takes what is added outside a window's own steps, and is never read.
  WS_TRY(ws_device_reserve(device, &engine->counter_buffer, 2 * sizeof(ws_counters), error));
  layout->counters = (ws_counters *)engine->counter_buffer.memory;
  for (int set = 0; set < WS_WORK_LISTS; set++) WS_TRY(set_constants(engine, set, error));
  WS_TRY(reserve_tables(engine, error));
  WS_TRY(reserve_pinned(engine, error));
  WS_TRY(prepare_backend(engine, error));
  return update_backend(engine, error);
}

wavesim_status ws_engine_open(const ws_backend *backend, const ws_problem *problem,
                              const ws_engine_options *options, ws_engine **engine,
                              wavesim_error *error) {
  *engine = calloc(1, sizeof **engine);
  if (!*engine) return WS_OUT_OF_MEMORY(error);
  (*engine)->device.backend = backend;
  (*engine)->options = *options;
  const wavesim_status status = set_up(*engine, problem, options, error);
  if (status != WAVESIM_OK) {
    ws_engine_close(*engine);
    *engine = NULL;
  }
  return status;
}

void ws_engine_close(ws_engine *engine) {
  if (!engine) return;
  ws_device *device = &engine->device;
  ws_halo_close(&engine->halo);
  if (engine->pinned) ws_engine_pin(engine, engine->pinned, WS_PINNED_BYTES, false);
  free(engine->pinned);
  for (int i = 0; i < 3; i++) ws_device_release(device, &engine->copy[i]);
  for (int set = 0; set < WS_WORK_LISTS; set++) {
    ws_device_release(device, &engine->constants[set].buffer);
  }
  ws_device_release(device, &engine->sum);
  ws_device_release(device, &engine->tables);
  ws_device_release(device, &engine->counter_buffer);
  if (device->handle) device->backend->close(device->handle);
  free(engine->residuals);
  free(engine);
}

const ws_engine_traits *ws_engine_traits_of(const ws_engine *engine) {
  return &engine->traits;
}

ws_slab_traits ws_slab_traits_of(const ws_engine *engine) {
  const ws_engine_traits *own = &engine->traits;
  return (ws_slab_traits){own->pass_steps, own->halo_rows, own->max_segment};
}

ws_slab_traits ws_shared_slab_traits(ws_slab_traits first, ws_slab_traits second) {
  return (ws_slab_traits){WS_MIN(first.pass_steps, second.pass_steps),
                          WS_MAX(first.halo_rows, second.halo_rows),
                          WS_MIN(first.max_segment, second.max_segment)};
}

wavesim_status ws_engine_connect(ws_engine *engine, const ws_channel *channel,
                                 ws_slab_traits shared, wavesim_error *error) {
  if (!ws_is_slab(engine->problem)) return WAVESIM_OK;
  ws_engine_traits *traits = &engine->traits;
  assert(engine->halo.rows == 0 && shared.pass_steps >= 1 &&
         shared.pass_steps <= traits->pass_steps);
  assert(shared.halo_rows >= traits->halo_rows && shared.max_segment <= traits->max_segment);
  traits->pass_steps = shared.pass_steps;
  traits->halo_rows = shared.halo_rows;
  traits->max_segment = shared.max_segment;
  engine->halo = (ws_halo_exchange){.device = &engine->device,
                                    .layout = &engine->layout,
                                    .channel = *channel,
                                    .rows = shared.halo_rows};
  WS_TRY(ws_halo_open(&engine->halo, &engine->problem->axis[0],
                      &engine->constants[WS_MEDIUM_CONSTANTS].seal, error));
  return update_backend(engine, error);
}

static void load_field(const ws_engine *engine, int field, int shot, const char *from) {
  const ws_field_layout *place = &engine->layout.field[field];
  char *to = engine->state[WS_BASE] + shot * engine->layout.shot_bytes + place->offset;
  const size_t pitch = (size_t)place->pitch * place->size;
  const size_t row = (size_t)place->width * place->size, rows = (size_t)place->height;
  engine->device.backend->copy(engine->device.handle, to, pitch, from + (size_t)shot * rows * row,
                               row, row, rows);
}

wavesim_status ws_engine_load(ws_engine *engine, const ws_state *state, wavesim_error *error) {
  const ws_layout *layout = &engine->layout;
  // This also clears the rows' padding, where an earlier run that diverged may have left NaNs.
  engine->device.backend->clear(engine->device.handle, engine->state[WS_BASE],
                                (size_t)(layout->shots * layout->shot_bytes));
  engine->base_step = state->step;
  return ws_engine_replace(engine, state, error);
}

wavesim_status ws_engine_replace(ws_engine *engine, const ws_state *state, wavesim_error *error) {
  const ws_layout *layout = &engine->layout;
  for (int f = 0; f < WS_FIELDS; f++) {
    if (layout->field[f].width == 0 || !state->field[f]) continue;
    for (int shot = 0; shot < layout->shots; shot++) load_field(engine, f, shot, state->field[f]);
  }
  engine->base_known = false;
  if (ws_is_slab(engine->problem)) {
    WS_TRY(ws_halo_fill(&engine->halo, engine->state[WS_BASE], error));
  }
  ws_state_stats stats;
  return ws_engine_base(engine, &stats, error);
}
