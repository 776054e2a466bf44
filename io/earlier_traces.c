#include "io/earlier_traces.h"

#include <stdlib.h>
#include <string.h>

#include "io/result_parts.h"

// The earlier result may itself have continued another.
static wavesim_status read_earlier(const ws_earlier_traces *earlier, int component, int64_t first,
                                   int64_t count, char *rows, wavesim_error *error) {
  const ws_result_datasets *datasets = &earlier->contents.datasets;
  const int64_t own_first = ws_series_first(&earlier->contents.header, WS_TRACES);
  const int64_t before = WS_MAX(0, WS_MIN(count, own_first - first));
  if (before > 0) {
    WS_TRY(ws_reader_rows(earlier->reader, &datasets->earlier_traces[component], first, before,
                          rows, error));
  }
  if (before == count) return WAVESIM_OK;
  const ws_dataset *raw = &datasets->raw_traces[component];
  return ws_reader_rows(earlier->reader, raw, first + before - own_first, count - before,
                        rows + before * ws_dataset_row_bytes(raw), error);
}

static wavesim_status copy_component(const ws_earlier_traces *earlier, int component,
                                     const ws_file *file, const ws_dataset *dataset, uint64_t *hash,
                                     wavesim_error *error) {
  const int64_t block = ws_dataset_block_rows(dataset), bytes = ws_dataset_row_bytes(dataset);
  char *rows = ws_dataset_allocate_block(dataset);
  wavesim_status status = rows ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
  *hash = 0;
  for (int64_t row = 0; row < dataset->shape[0] && status == WAVESIM_OK; row += block) {
    const int64_t count = WS_MIN(block, dataset->shape[0] - row);
    status = read_earlier(earlier, component, row, count, rows, error);
    if (status != WAVESIM_OK) break;
    *hash += ws_dataset_hash(dataset, row, count, rows);
    if (file)
      status = ws_file_write(file, dataset->offset + row * bytes, rows, count * bytes, error);
  }
  free(rows);
  return status;
}

wavesim_status ws_earlier_traces_copy(const ws_earlier_traces *earlier, const ws_file *file,
                                      const ws_result_contents *to, uint64_t *hash,
                                      wavesim_error *error) {
  const ws_dataset *datasets = to->datasets.earlier_traces;
  for (int c = 0; c < WS_COMPONENTS && datasets[c].rank > 0; c++) {
    WS_TRY(copy_component(earlier, c, file, &datasets[c], &hash[c], error));
  }
  return WAVESIM_OK;
}

wavesim_status ws_verify_earlier_traces(const ws_reader *reader, const ws_result_contents *contents,
                                        wavesim_error *error) {
  const ws_dataset *earlier = contents->datasets.earlier_traces;
  for (int c = 0; c < WS_COMPONENTS && earlier[c].rank > 0; c++) {
    WS_TRY(ws_reader_load(reader, &earlier[c], NULL, error));
  }
  return WAVESIM_OK;
}

static wavesim_status open_earlier(ws_earlier_traces *earlier, const ws_result_progress *progress,
                                   wavesim_error *error) {
  const char *path = earlier->path.text;
  const ws_result_contents *contents = &earlier->contents;
  WS_TRY(ws_reader_open(path, &earlier->reader, error));
  WS_TRY(ws_result_read(earlier->reader, &earlier->contents, error));
  if (!ws_has_raw_traces(contents) || strcmp(contents->header.run_id, progress->run_id.text) != 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s does not hold the checkpoint's raw traces", path);
  }
  WS_TRY(ws_verify_earlier_traces(earlier->reader, contents, error));
  ws_commit commit;
  return ws_verify_traces_at(earlier->reader, contents, progress, &commit, error);
}

wavesim_status ws_earlier_traces_open(const char *path, const ws_result_progress *progress,
                                      ws_earlier_traces **earlier, wavesim_error *error) {
  *earlier = calloc(1, sizeof **earlier);
  if (!*earlier) return WS_OUT_OF_MEMORY(error);
  WS_TRY(ws_path_print(&(*earlier)->path, error, "%s", path));
  return ws_damage_is_bad_input(open_earlier(*earlier, progress, error));
}

void ws_earlier_traces_close(ws_earlier_traces *earlier) {
  if (earlier) ws_reader_close(earlier->reader);
  free(earlier);
}
