// The state of step 0: the initial pressure, at rest.
#include "kernels/acoustic/acoustic.h"
#include "kernels/reference/reference.h"
#include "sim/model/acoustic/stages.h"
#include "sim/model/initial_values.h"

// The user's node (0, 0) in the slab's coordinates.
static ws_node first_user_node(const ws_builder *builder) {
  return (ws_node){.x = builder->axis[0].pml[0],
                   .y = builder->axis[1].pml[0] - ws_slab_origin(&builder->slab)};
}

static void fill_tile(const ws_builder *builder, ws_lattice tile, const double *value,
                      void *pressure) {
  const ws_problem *problem = &builder->model->problem;
  const int64_t pitch = ws_plane_pitch(problem->axis[0].size);
  tile.x += first_user_node(builder).x;
  tile.y += first_user_node(builder).y;
  for (int y = tile.y; y < tile.y + tile.height; y++) {
    for (int x = tile.x; x < tile.x + tile.width; x++, value++) {
      const int64_t index = ws_plane_index(pitch, x, y);
      if (ws_get(problem->precision, problem->medium.plane[WS_STIFFNESS], index) == 0.0) continue;
      ws_put(problem->precision, pressure, (int64_t)y * problem->axis[0].size + x, *value);
    }
  }
}

static wavesim_status fill_first_shot(const ws_model *model, ws_state *state,
                                      wavesim_error *error) {
  ws_problem shot = model->problem;
  shot.shots = 1;
  ws_rect area = ws_initial_is_plain(model->builder) ? ws_user_grid(&shot) : ws_own_grid(&shot);
  area.y -= shot.axis[1].ghost[0];
  area.height += shot.axis[1].ghost[0] + shot.axis[1].ghost[1];
  const ws_node first = first_user_node(model->builder);
  const ws_lattice nodes = {area.x - first.x, area.y - first.y, area.width, area.height, 1};
  WS_TRY(ws_each_initial_tile(model->builder, nodes, fill_tile, state->field[WS_P], error));
  return ws_reference_rest(&shot, state, error);
}

// The memory variables start half a step back, as v does. Otherwise a Q that varies would give the
// field a net push, and in a closed room the mean pressure would rise for ever.
static void rest_memory(const ws_problem *problem, ws_state *state) {
  const ws_precision precision = problem->precision;
  int64_t cell = 0;
  for (int y = 0; y < problem->axis[1].size; y++) {
    for (int x = 0; x < problem->axis[0].size; x++, cell++) {
      const double stiffness = ws_stiffness_at(problem, (ws_node){.x = x, .y = y});
      if (stiffness == 0.0) continue;
      const double force = ws_get(precision, state->field[WS_V], cell) / stiffness;
      for (int m = 0; m < WS_MECHANISMS; m++) {
        const double rate = problem->mechanism[m].rate;
        ws_put(precision, state->field[WS_MEMORY + m], cell, force * rate / (1.0 - rate));
      }
    }
  }
}

static void copy_to_other_shots(const ws_problem *problem, int index, char *data) {
  const ws_field field = ws_field_of(problem, index);
  const size_t bytes = ws_field_bytes(&field) / (size_t)field.shots;
  for (int shot = 1; shot < field.shots; shot++) memcpy(data + shot * bytes, data, bytes);
}

wavesim_status ws_acoustic_initial_state(const ws_builder *builder, ws_state *state,
                                         wavesim_error *error) {
  const ws_model *model = builder->model;
  WS_TRY(fill_first_shot(model, state, error));
  if (builder->attenuates) rest_memory(&model->problem, state);
  for (int field = 0; field < WS_EVOLVED_FIELDS; field++) {
    if (state->field[field]) copy_to_other_shots(&model->problem, field, state->field[field]);
  }
  return WAVESIM_OK;
}
