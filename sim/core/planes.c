#include "sim/core/planes.h"

static wavesim_status word_sum_of(ws_plane_source plane, size_t row_bytes, size_t rows,
                                  uint64_t *sum, wavesim_error *error) {
  const ws_device *device = plane.device;
  device->backend->clear(device->handle, device->sums, sizeof *sum);
  device->backend->add_rows(device->handle, plane.first, plane.pitch, row_bytes, rows,
                            device->sums);
  return ws_device_copy(device, sum, device->sums, sizeof *sum, error);
}

wavesim_status ws_deliver_plane(ws_runner *runner, ws_plane_source from,
                                const wavesim_output *output, int64_t index, uint64_t *sum,
                                wavesim_error *error) {
  const ws_model *model = runner->call.model;
  const ws_device *home = ws_runner_home_of(runner, output->on_device);
  const ws_device *copier = from.device == &runner->host ? home : from.device;
  const size_t rows = (size_t)model->ny, row_bytes = (size_t)model->nx * output->type;
  const size_t pitch = (size_t)runner->arguments.medium.nx * output->type, bytes = rows * pitch;
  const size_t left = (size_t)ws_model_first_column(model, from.shot) * output->type;
  char *to = (char *)output->data + (size_t)index * bytes;
  if (row_bytes < pitch) home->backend->clear(home->handle, to, bytes);
  copier->backend->copy(copier->handle, to + left, pitch, from.first, from.pitch, row_bytes, rows);
  uint64_t sent;
  WS_TRY(word_sum_of(from, row_bytes, rows, &sent, error));
  *sum += sent;
  return ws_runner_require_seal(runner, home, to, bytes, sent, "the field in the caller's array",
                                error);
}
