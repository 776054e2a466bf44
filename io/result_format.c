#include "io/result_format.h"

#include <xxhash.h>

#define ATTRIBUTE(member, kind) WS_ATTRIBUTE(ws_result_header, member, kind)
static const ws_attribute attributes[] = {
    ATTRIBUTE(program_version, WS_STRING),
    ATTRIBUTE(numerics_version, WS_INTEGER),
    ATTRIBUTE(run_id, WS_STRING),
    ATTRIBUTE(precision, WS_STRING),
    ATTRIBUTE(nx, WS_INTEGER),
    ATTRIBUTE(ny, WS_INTEGER),
    ATTRIBUTE(dx, WS_REAL),
    ATTRIBUTE(dy, WS_REAL),
    ATTRIBUTE(dt, WS_REAL),
    ATTRIBUTE(first_step, WS_INTEGER),
    ATTRIBUTE(steps, WS_INTEGER),
    ATTRIBUTE(trace_every, WS_INTEGER),
    ATTRIBUTE(snapshot_every, WS_INTEGER),
};

const ws_format ws_result_format = {"wavesim result", 1, attributes, WS_COUNT(attributes)};

const char *const ws_output_names[WS_OUTPUTS] = {
    "/traces", "/snapshots", "/final", "/peak", "/rms", "/amplitude", "/phase",
};

uint64_t ws_commit_seal(const ws_commit *commit) {
  return XXH3_64bits(commit, offsetof(ws_commit, seal));
}

double ws_history_seal(const ws_history_entry *entry) {
  return (double)(XXH3_64bits(entry, offsetof(ws_history_entry, seal)) >> 11);  // fits exactly
}

int64_t ws_series_every(const ws_result_header *header, int series) {
  return series == WS_TRACES ? header->trace_every : header->snapshot_every;
}

int64_t ws_series_first(const ws_result_header *header, int series) {
  const int64_t every = ws_series_every(header, series);
  return every > 0 ? ws_divide_up(header->first_step, every) : 0;
}

int64_t ws_series_sample_rows(const ws_result_contents *contents, int series) {
  return series == WS_TRACES ? 1 : contents->datasets.output[series].shape[1];
}

int64_t ws_series_rows(const ws_result_contents *contents, int series, int64_t step) {
  const int64_t every = ws_series_every(&contents->header, series);
  if (every <= 0 || ws_dataset_columns(&contents->datasets.output[series]) == 0) return 0;
  const int64_t samples = step / every + 1 - ws_series_first(&contents->header, series);
  return samples * ws_series_sample_rows(contents, series);
}

// Finds a dataset that must hold just `bytes` bytes.
static wavesim_status find_sized(const ws_reader *reader, const char *name, size_t bytes,
                                 ws_dataset *dataset, wavesim_error *error) {
  WS_TRY(ws_reader_find(reader, name, dataset, error));
  if (ws_dataset_bytes(dataset) == (double)bytes) return WAVESIM_OK;
  return WS_DAMAGED(reader, error, "%s has the wrong size", name);
}

static wavesim_status find_datasets(const ws_reader *reader, ws_result_datasets *datasets,
                                    wavesim_error *error) {
  static const int ranks[WS_OUTPUTS] = {2, 3, 2, 2, 2, 3, 3};
  for (int i = 0; i < WS_OUTPUTS; i++) {
    const char *name = ws_output_names[i];
    if (i > WS_SERIES + WS_RESULT_FINAL && !ws_reader_has(reader, name)) continue;
    WS_TRY(ws_reader_find(reader, name, &datasets->output[i], error));
    if (datasets->output[i].kind != WS_REAL || datasets->output[i].rank != ranks[i]) {
      return WS_DAMAGED(reader, error, "%s has the wrong type or shape", name);
    }
  }
  WS_TRY(find_sized(reader, "/steps_done", sizeof(int64_t), &datasets->steps_done, error));
  WS_TRY(find_sized(reader, "/run/commits", sizeof(ws_commit[2]), &datasets->commits, error));
  return find_sized(reader, "/run/energy", sizeof(ws_history_entry[WS_HISTORY_SLOTS]),
                    &datasets->history, error);
}

static wavesim_status read_commit(const ws_reader *reader, ws_result_contents *contents,
                                  wavesim_error *error) {
  const ws_result_datasets *datasets = &contents->datasets;
  // A live run may commit twice between the two reads.
  for (int attempt = 0; attempt < 100; attempt++) {
    int64_t steps_done = 0;
    ws_commit slots[2] = {0};
    WS_TRY(ws_reader_rows(reader, &datasets->steps_done, 0, 1, &steps_done, error));
    WS_TRY(ws_reader_rows(reader, &datasets->commits, 0, 2, slots, error));
    for (const ws_commit *slot = slots; slot < slots + 2; slot++) {
      if (slot->seal == ws_commit_seal(slot) && slot->step == steps_done &&
          slot->number > contents->commit.number) {
        contents->commit = *slot;
      }
    }
    if (contents->commit.number > 0) return WAVESIM_OK;
  }
  return WS_DAMAGED(reader, error, "/steps_done does not agree with /run/commits");
}

wavesim_status ws_result_read(const ws_reader *reader, ws_result_contents *contents,
                              wavesim_error *error) {
  *contents = (ws_result_contents){0};
  WS_TRY(ws_reader_header(reader, &ws_result_format, &contents->header, error));
  WS_TRY(find_datasets(reader, &contents->datasets, error));
  WS_TRY(read_commit(reader, contents, error));
  for (int i = 0; i < WS_OUTPUTS; i++) {
    const ws_dataset *output = &contents->datasets.output[i];
    const int64_t rows = ws_dataset_bytes(output) > 0 ? ws_dataset_rows(output) : 0;
    if (contents->commit.rows[i] > rows) {
      return WS_DAMAGED(reader, error, "%s is missing or too short", ws_output_names[i]);
    }
  }
  return WAVESIM_OK;
}

static wavesim_status verify_history(const ws_reader *reader, const ws_result_contents *contents,
                                     wavesim_error *error) {
  const ws_dataset *history = &contents->datasets.history;
  ws_history_entry entries[WS_HISTORY_SLOTS];
  WS_TRY(ws_reader_rows(reader, history, 0, ws_dataset_rows(history), entries, error));
  for (const ws_history_entry *entry = entries; entry < entries + WS_HISTORY_SLOTS; entry++) {
    if (entry->step <= (double)contents->commit.step && entry->seal != ws_history_seal(entry)) {
      return WS_DAMAGED(reader, error, "%s does not match its checksum", history->name);
    }
  }
  return WAVESIM_OK;
}

wavesim_status ws_result_verify(const ws_reader *reader, const ws_result_contents *contents,
                                wavesim_error *error) {
  for (int i = 0; i < WS_OUTPUTS; i++) {
    WS_TRY(ws_reader_verify_rows(reader, &contents->datasets.output[i], contents->commit.rows[i],
                                 contents->commit.hash[i], error));
  }
  WS_TRY(verify_history(reader, contents, error));
  return ws_reader_verify_constants(reader, error);
}
