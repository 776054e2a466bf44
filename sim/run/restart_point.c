#include "sim/run/restart_point.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "sim/run/checkpoint_contents.h"

void ws_restart_point_release(ws_restart_point *point) {
  if (point->exists) ws_checkpoint_release(&point->checkpoint);
  *point = (ws_restart_point){0};
}

wavesim_status ws_restart_point_result(const ws_restart_point *point, ws_path *result,
                                       wavesim_error *error) {
  ws_path folder = point->path;
  return ws_checkpoint_result(dirname(folder.text), result, error);
}

typedef struct {
  bool is_damaged;
  wavesim_error why;
} verdict;

static void keep_first_damage(void *value, const void *other, WS_UNUSED size_t bytes) {
  if (!((verdict *)value)->is_damaged) *(verdict *)value = *(const verdict *)other;
}

// All ranks verify the file at rank 0's `path`, unless that is empty.
static wavesim_status verify(ws_comm *comm, ws_path *path, verdict *found, wavesim_error *error) {
  *found = (verdict){0};
  WS_TRY(ws_comm_broadcast(comm, path, sizeof *path, error));
  if (!path->text[0]) return WAVESIM_OK;
  const wavesim_status status =
      ws_checkpoint_verify_share(path->text, comm->rank, comm->size, error);
  if (status != WAVESIM_OK && status != WAVESIM_BAD_INPUT) return status;
  if (!ws_comm_is_root(comm) && access(path->text, R_OK) != 0) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot read %s; all ranks need one file system",
                   path->text);
  }
  if (status != WAVESIM_OK) *found = (verdict){true, *error};
  return ws_comm_allreduce(comm, found, sizeof *found, keep_first_damage, error);
}

wavesim_status ws_end_verifying(ws_comm *comm, wavesim_error *error) {
  verdict unused;
  return verify(comm, &(ws_path){""}, &unused, error);
}

wavesim_status ws_help_verify(ws_comm *comm, wavesim_error *error) {
  ws_path path;
  verdict unused;
  do {
    WS_TRY(verify(comm, &path, &unused, error));
  } while (path.text[0]);
  return WAVESIM_OK;
}

wavesim_status ws_restart_point_read(const ws_run_request *request, const char *path,
                                     ws_restart_point *point, wavesim_error *error) {
  verdict found;
  WS_TRY(ws_path_print(&point->path, error, "%s", path));
  WS_TRY(ws_checkpoint_read(path, &point->checkpoint, error));
  point->exists = true;
  WS_TRY(verify(request->comm, &point->path, &found, error));
  return found.is_damaged ? WS_FAIL(error, WAVESIM_BAD_INPUT, "%s", found.why.message) : WAVESIM_OK;
}

static void warn_of_damage(void *request, const char *message) {
  ws_warn(request, "%s; looking for an earlier checkpoint", message);
}

static wavesim_status find_newest(const ws_run_request *request, const char *folder,
                                  int64_t latest_step, ws_restart_point *point,
                                  wavesim_error *error) {
  ws_checkpoint_search search = {
      .latest_step = latest_step, .on_damaged = warn_of_damage, .context = (void *)request};
  for (;;) {
    verdict found;
    WS_TRY(ws_checkpoint_read_newest(folder, &search, &point->checkpoint, &point->exists, error));
    if (!point->exists) return WAVESIM_OK;
    const int64_t step = point->checkpoint.progress.step;
    WS_TRY(ws_checkpoint_path(folder, step, &point->path, error));
    WS_TRY(verify(request->comm, &point->path, &found, error));
    if (!found.is_damaged) return WAVESIM_OK;
    warn_of_damage(search.context, found.why.message);
    search.latest_step = step - 1;
    ws_restart_point_release(point);
  }
}

wavesim_status ws_restart_point_find(const ws_run_request *request, const char *folder,
                                     const ws_result_progress *result, ws_restart_point *point,
                                     wavesim_error *error) {
  WS_TRY(find_newest(request, folder, result ? result->step : INT64_MAX, point, error));
  if (result && point->exists &&
      strcmp(point->checkpoint.progress.run_id.text, result->run_id.text) != 0) {
    ws_restart_point_release(point);  // left by a run whose result has been replaced
  }
  return WAVESIM_OK;
}

static wavesim_status check_has_field(const ws_checkpoint *checkpoint, const ws_field *field,
                                      wavesim_error *error) {
  const ws_array wanted = ws_field_array(field);
  for (int i = 0; i < checkpoint->field_count; i++) {
    const ws_array *array = &checkpoint->fields[i].array;
    if (strcmp(checkpoint->fields[i].name, field->name) == 0 && array->type == wanted.type &&
        array->rows == wanted.rows && array->columns == wanted.columns) {
      return WAVESIM_OK;
    }
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "the checkpoint lacks a field %s of %d by %d",
                 field->name, field->whole_width, field->whole_height);
}

wavesim_status ws_restart_point_load(const ws_restart_point *point, const ws_problem *problem,
                                     ws_comm *comm, ws_state *state, uint64_t *checksum,
                                     wavesim_error *error) {
  ws_field fields[WS_FIELDS];
  ws_checkpoint_band bands[WS_FIELDS];
  int count = 0;
  WS_TRY(ws_state_allocate(problem, state, error));
  state->step = point->checkpoint.progress.step;
  for (int i = 0; i < WS_FIELDS; i++) {
    fields[i] = ws_field_of(problem, i);
    if (fields[i].whole_width > 0) WS_TRY(check_has_field(&point->checkpoint, &fields[i], error));
    if (state->field[i]) bands[count++] = ws_field_band(&fields[i], state->field[i]);
  }
  WS_TRY(ws_checkpoint_read_bands(point->path.text, bands, count, error));
  WS_TRY(ws_room_sums_read(point->path.text, &point->checkpoint, &state->sums, error));
  uint64_t whole = *checksum = ws_state_checksum(problem, state);
  WS_TRY(ws_comm_allreduce(comm, &whole, sizeof whole, ws_reduce_sum, error));
  // Carry any checksum mismatch forward, so that the check after the upload fails.
  *checksum += point->checkpoint.state_checksum - whole;
  return WAVESIM_OK;
}
