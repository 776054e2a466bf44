// Reads results and checkpoints, even while a run writes them or after h5repack.
//
// A file that is missing or of the wrong kind gives WAVESIM_BAD_INPUT. A damaged one gives
// WAVESIM_DIFFERENT, which `info` reports as it is and other callers turn into WAVESIM_BAD_INPUT.
#pragma once

#include "base/array.h"
#include "io/dataset.h"

typedef struct ws_reader ws_reader;

// `path` must outlive the reader.
wavesim_status ws_reader_open(const char *path, ws_reader **reader, wavesim_error *error);
void ws_reader_close(ws_reader *reader);           // accepts NULL
bool ws_reader_lacks_signature(const char *path);  // whether it is readable, and not HDF5
const char *ws_reader_path(const ws_reader *reader);

// Writes "PATH is damaged: ..." and yields WAVESIM_DIFFERENT.
#define WS_DAMAGED(reader, error, ...) \
  (ws_explain((error), __VA_ARGS__),   \
   ws_explain_where((error), "%s is damaged", ws_reader_path(reader)), WAVESIM_DIFFERENT)

static inline wavesim_status ws_damage_is_bad_input(wavesim_status status) {
  return status == WAVESIM_DIFFERENT ? WAVESIM_BAD_INPUT : status;
}

// Tests the file's "format" attribute.
bool ws_reader_is(const ws_reader *reader, const ws_format *format);

// The version of `format` that the file has, or `format` itself if it has none of them.
const ws_format *ws_reader_version(const ws_reader *reader, const ws_format *format);

// Reads and verifies the header. Members that the file's version lacks are left alone.
wavesim_status ws_reader_header(const ws_reader *reader, const ws_format *format, void *header,
                                wavesim_error *error);

// A float64 or a uint64 attribute of a dataset or a group.
wavesim_status ws_reader_number(const ws_reader *reader, const char *object, const char *name,
                                double *value, wavesim_error *error);
wavesim_status ws_reader_hash(const ws_reader *reader, const char *object, const char *name,
                              uint64_t *value, wavesim_error *error);

// An attribute that is text of a fixed length, cut to `size` bytes with its final zero.
wavesim_status ws_reader_text(const ws_reader *reader, const char *object, const char *name,
                              char *text, size_t size, wavesim_error *error);

bool ws_reader_has(const ws_reader *reader, const char *name);
wavesim_status ws_reader_find(const ws_reader *reader, const char *name, ws_dataset *dataset,
                              wavesim_error *error);

// The dataset that was added to `group` as number `index`.
wavesim_status ws_reader_member(const ws_reader *reader, const char *group, int64_t index,
                                ws_dataset *dataset, wavesim_error *error);

// Reads `count` rows from row `first`, as values of the dataset's kind and size. The caller may
// change the size of reals to have them converted.
wavesim_status ws_reader_rows(const ws_reader *reader, const ws_dataset *dataset, int64_t first,
                              int64_t count, void *rows, wavesim_error *error);

// The first finds the checksum of the first `rows` rows, and the second verifies them against one.
wavesim_status ws_reader_hash_rows(const ws_reader *reader, const ws_dataset *dataset, int64_t rows,
                                   uint64_t *checksum, wavesim_error *error);
wavesim_status ws_reader_verify_rows(const ws_reader *reader, const ws_dataset *dataset,
                                     int64_t rows, uint64_t checksum, wavesim_error *error);

// Verifies a dataset against its own checksum. Unless `data` is NULL it gets the dataset, from
// malloc and with a zero byte after it.
wavesim_status ws_reader_load(const ws_reader *reader, const ws_dataset *dataset, void **data,
                              wavesim_error *error);
wavesim_status ws_reader_load_text(const ws_reader *reader, const char *name, char **text,
                                   wavesim_error *error);

// Reads and verifies a list of float64, such as an axis, as one row that may be empty. A list that
// has a shot axis gives a row for each shot.
wavesim_status ws_reader_axis(const ws_reader *reader, const char *name, ws_array *axis,
                              wavesim_error *error);

// Verifies every dataset that has a checksum of its own.
wavesim_status ws_reader_verify_constants(const ws_reader *reader, wavesim_error *error);
