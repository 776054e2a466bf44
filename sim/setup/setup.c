#include "sim/setup/setup.h"

#include <string.h>

#include "base/machine.h"
#include "config/changes.h"

wavesim_status ws_setup_read(ws_setup *setup, const ws_config *config, const ws_array *replacements,
                             ws_comm *comm, wavesim_error *error) {
  setup->config = config;
  setup->comm = comm;
  ws_ranks ranks = ws_ranks_of(comm);
  const wavesim_status status = ws_inputs_read(&setup->inputs, config, replacements, &ranks, error);
  return ws_ranks_agree(&ranks, status, error);
}

wavesim_status ws_setup_restore(ws_setup *setup, const ws_config *config, const char *path,
                                const ws_checkpoint *listed, ws_comm *comm, wavesim_error *error) {
  setup->config = config;
  setup->comm = comm;
  ws_ranks ranks = ws_ranks_of(comm);
  const wavesim_status status =
      ws_inputs_restore(&setup->inputs, config, path, listed, &ranks, error);
  return ws_ranks_agree(&ranks, status, error);
}

static wavesim_status find_snapshot_region(const ws_setup *setup, ws_lattice *region,
                                           wavesim_error *error) {
  const ws_config *config = setup->config;
  const ws_spec *spec = &setup->inputs.spec;
  const ws_origin window = config->output.snapshot_window.origin;
  const ws_point from = config->output.snapshot_window.from, to = config->output.snapshot_window.to;
  const struct {
    double from, to, start, spacing, last;
  } axis[2] = {{from.x, to.x, spec->grid.first_node.x, spec->grid.dx, (double)spec->grid.nx - 1},
               {from.y, to.y, spec->grid.first_node.y, spec->grid.dy, (double)spec->grid.ny - 1}};
  const int stride = (int)WS_MIN(config->output.snapshot_stride, 1 << 30);
  int first[2], count[2];
  for (int a = 0; a < 2; a++) {
    double low = 0.0, high = WS_MIN(axis[a].last, 1 << 30);
    if (window) {
      low = WS_MAX(low, ceil((axis[a].from - axis[a].start) / axis[a].spacing - WS_SNAP));
      high = WS_MIN(high, floor((axis[a].to - axis[a].start) / axis[a].spacing + WS_SNAP));
    }
    if (low > high) {
      return WS_REJECT(error, window, NULL,
                       "holds no node; along %c the grid spans %.10g to %.10g m", "xy"[a],
                       axis[a].start, axis[a].start + axis[a].last * axis[a].spacing);
    }
    first[a] = (int)low;
    count[a] = (int)(high - low) / stride + 1;
  }
  *region = (ws_lattice){first[0], first[1], count[0], count[1], stride};
  return WAVESIM_OK;
}

// Version 1 fitted the loss to each shot. If those fits differ, none of them can stay.
static wavesim_status keep_old_loss(ws_spec *spec, ws_model_options options, wavesim_error *error) {
  if (spec->medium.q_band[1] > 0) return WAVESIM_OK;
  ws_model model;
  options.plan_only = true;
  const wavesim_status status = ws_model_build(spec, options, &model, error);
  double first[3] = {0}, other[3];
  bool is_shared = status == WAVESIM_OK && model.q_band[1] > 0;
  for (int shot = 0; is_shared && shot < ws_geometry_count(spec); shot++) {
    double *fit = shot == 0 ? first : other;
    ws_model_version_1_band(&model, shot, fit, &fit[2]);
    is_shared = fit[0] == first[0] && fit[1] == first[1] && fit[2] == first[2];
  }
  ws_model_release(&model);
  if (!is_shared) return status;
  memcpy(spec->medium.q_band, first, sizeof spec->medium.q_band);
  spec->medium.q_frequency = first[2];
  return WAVESIM_OK;
}

static wavesim_status write_down_defaults(ws_setup *setup, wavesim_error *error) {
  const ws_model *model = &setup->model;
  ws_changes changes = {0};
  ws_changes_add(&changes, "time.dt=%.17g", model->dt);
  if (!ws_length_is_given(model->spec)) {
    ws_changes_add(&changes, "time.steps=%lld", (long long)model->steps);
  }
  ws_changes_add(&changes, "scheme.order=%d", 2 * model->problem.radius);
  ws_changes_add(&changes, "scheme.time_correction=%s", model->corrects_time ? "on" : "off");
  if (model->q_band[1] > 0) {
    ws_changes_add(&changes, "medium.q_band=[%.17g,%.17g]", model->q_band[0], model->q_band[1]);
    ws_changes_add(&changes, "medium.q_frequency=%.17g", model->q_frequency);
  }
  if (model->smoothing.x > 0 || model->smoothing.y > 0) {
    ws_changes_add(&changes, "initial.smoothing=[%.17g,%.17g]", model->smoothing.x,
                   model->smoothing.y);
  }
  if (model->spec->maps.origin) {
    ws_changes_add(&changes, "output.maps.start=%.17g", model->maps_start);
    if (model->peak_start != model->maps_start) {
      ws_changes_add(&changes, "output.maps.peak_start=%.17g", model->peak_start);
    }
  }
  const ws_map_line *line = &setup->inputs.shots_file.geometry.line;
  if (setup->config->shots_file.origin) {
    ws_changes_add(&changes, "shots.line.from=[%.17g,%.17g]", line->from[0], line->from[1]);
    ws_changes_add(&changes, "shots.line.to=[%.17g,%.17g]", line->to[0], line->to[1]);
  }
  return ws_config_change(setup->config, &changes, &setup->as_run, error);
}

wavesim_status ws_setup_build(ws_setup *setup, ws_model_options options, wavesim_error *error) {
  const ws_spec *spec = &setup->inputs.spec;
  ws_lattice snapshot_region;
  WS_TRY(find_snapshot_region(setup, &snapshot_region, error));
  options.comm = setup->comm;
  options.takes_snapshots = setup->config->output.snapshot_every > 0;
  options.memory_limit = ws_machine_memory();
  if (setup->keeps_old_loss) WS_TRY(keep_old_loss(&setup->inputs.spec, options, error));
  WS_TRY(ws_model_build(spec, options, &setup->model, error));
  const wavesim_error *warning = &setup->inputs.shots_file.geometry.warning;
  if (warning->message[0] && setup->model.warning_count < WS_MAX_WARNINGS) {
    setup->model.warnings[setup->model.warning_count++] = *warning;
  }
  ws_ranks ranks = ws_ranks_of(setup->comm);
  wavesim_status status = write_down_defaults(setup, error);
  if (status == WAVESIM_OK) {
    status = ws_describe_result(&setup->model, !options.plan_only, &ranks, &setup->description,
                                &setup->described, error);
    setup->description.snapshot_every = setup->config->output.snapshot_every;
    setup->description.config = setup->as_run->text;
    setup->description.snapshot_region = snapshot_region;
  }
  return ws_ranks_agree(&ranks, status, error);
}

void ws_setup_release(ws_setup *setup) {
  ws_config_free(setup->as_run);
  ws_described_arrays_release(&setup->described);
  ws_model_release(&setup->model);
  ws_inputs_release(&setup->inputs);
  *setup = (ws_setup){0};
}

ws_checkpoint_band ws_setup_input_band(const ws_setup *setup, int index) {
  const ws_named_array *input = &setup->inputs.list[index];
  const ws_array *array = &input->array;
  if (!ws_role_covers_grid(setup->inputs.spec.arrays[index].role)) {
    const int64_t rows = ws_ranks_of(setup->comm).rank == 0 ? array->rows : 0;
    return (ws_checkpoint_band){true, input->name, 0, rows, array->data};
  }
  const ws_model *model = &setup->model;
  char *rows = (char *)array->data + ws_array_row_start(array, model->first_row) * array->type;
  return (ws_checkpoint_band){true, input->name, model->first_row, model->rows, rows};
}

wavesim_status ws_check_output_path(const ws_config *config, const char *output,
                                    wavesim_error *error) {
  bool is_input = false;
  for (int64_t f = 0; f < config->file_count; f++) {
    is_input |= ws_same_file(output, config->files[f]->path);
  }
  for (const ws_included *file = config->included; file; file = file->next) {
    is_input |= ws_same_file(output, file->path);
  }
  if (!is_input) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s is an input of this config; choose another output",
                 output);
}

ws_solver_options ws_solver_options_of(const ws_config *config, const wavesim_options *given) {
  const ws_twin_mode twin = config->sentinels.twin;
  return (ws_solver_options){
      .backend = given->backend,
      .device = given->device,
      .threads = given->threads,
      .sentinels_off = given->sentinels_off | (twin == WS_TWIN_OFF ? WAVESIM_TWIN : 0) |
                       (config->sentinels.superposition ? 0 : WAVESIM_SUPERPOSITION),
      .supervised = given->supervised,
      .stop_after = given->stop_after,
      .faults = given->faults,
      .fault_count = given->fault_count,
      .check_every = config->sentinels.check_every,
      .reference_every = config->sentinels.reference_every,
      .require_twin = twin == WS_TWIN_ON};
}
