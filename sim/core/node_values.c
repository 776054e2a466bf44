#include "sim/core/node_values.h"

// Each copy has a fixed cost, so the nodes of one row are fetched together if they are this near.
enum { WIDEST_GAP = 256 };

static int64_t end_of_group(const ws_nodes *nodes, int64_t first) {
  const ws_node *at = nodes->at;
  int64_t end = first + 1;
  while (end < nodes->count && at[end].shot == at[first].shot && at[end].y == at[first].y &&
         at[end].x - at[end - 1].x <= WIDEST_GAP) {
    end++;
  }
  return end;
}

// `rows` has room for a row of each frame.
static wavesim_status fetch_group(const ws_runner *runner, const ws_frames *frames,
                                  const ws_nodes *nodes, int64_t first, char *rows, double *values,
                                  wavesim_error *error) {
  const ws_problem *problem = &runner->call.model->problem;
  const ws_device *device = &runner->device;
  const int64_t end = end_of_group(nodes, first);
  const ws_node start = nodes->at[first];
  const int64_t width = nodes->at[end - 1].x - start.x + 1;
  const int64_t row = (int64_t)start.shot * problem->axis[1].size + start.y;
  const char *from = frames->memory + frames->offset[WS_PRIMARY] +
                     (row * problem->axis[0].size + start.x) * problem->precision;
  const size_t bytes = (size_t)width * problem->precision;
  const int64_t together = frames->bytes <= INT32_MAX ? frames->count : 1;  // CUDA limits a pitch
  for (int64_t k = 0; k < frames->count; k += together) {
    device->backend->copy(device->handle, rows + k * bytes, bytes, from + k * frames->bytes,
                          (size_t)frames->bytes, bytes, (size_t)together);
  }
  WS_TRY(device->backend->wait(device->handle, error));
  for (int64_t k = 0; k < frames->count; k++) {
    for (int64_t n = first; n < end; n++) {
      values[k * nodes->count + n] =
          ws_get(problem->precision, rows, k * width + nodes->at[n].x - start.x);
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_fetch_node_values(ws_runner *runner, const ws_frames *frames,
                                    const ws_nodes *nodes, double **values, wavesim_error *error) {
  const ws_problem *problem = &runner->call.model->problem;
  *values = malloc((size_t)(frames->count * nodes->count + 1) * sizeof **values);
  char *rows = malloc((size_t)frames->count * problem->axis[0].size * problem->precision);
  wavesim_status status = *values && rows ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  for (int64_t first = 0; first < nodes->count && status == WAVESIM_OK;
       first = end_of_group(nodes, first)) {
    status = fetch_group(runner, frames, nodes, first, rows, *values, error);
  }
  free(rows);
  return status;
}
