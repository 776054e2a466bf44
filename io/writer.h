// Writes a new HDF5 file of contiguous datasets. HDF5 writes only the metadata; data goes straight
// to each dataset's offset, now or at any time later.
//
// A writer remembers its first failure and from then on does nothing, so that laying out a file
// reads as a list of what is in it. `ws_writer_finish` reports the failure.
#pragma once

#include "io/disk.h"
#include "io/hdf5.h"

typedef struct {
  ws_file *file;
  hid_t root;
  wavesim_status status;
  wavesim_error *error;
} ws_writer;

// Creates `file` at `path`, with its header.
ws_writer ws_writer_begin(ws_file *file, const char *path, const ws_format *format,
                          const void *header, wavesim_error *error);

// Leaves the file open and not yet synced, or after a failure removes it.
wavesim_status ws_writer_finish(ws_writer *writer);

// A group that remembers the order of its members.
void ws_writer_group(ws_writer *writer, const char *name);
void ws_writer_link(ws_writer *writer, const char *target, const char *name);

// Adds a dataset of zeros with its disk space reserved, and fills in its offset.
void ws_writer_reserve(ws_writer *writer, ws_dataset *dataset);

// These add a dataset that never changes, with its checksum in the attribute "checksum".
void ws_writer_store(ws_writer *writer, ws_dataset *dataset, const void *data);
void ws_writer_store_text(ws_writer *writer, const char *name, const char *text);

// The values offset + (first + i stride) unit, for i < count; without a unit, as integers.
typedef struct {
  int64_t count, first, stride;
  double unit, offset;
} ws_sequence;
void ws_writer_store_sequence(ws_writer *writer, const char *name, const ws_sequence *sequence);

// These add an attribute to `object`. Numbers have 8 bytes each, and a `count` of 0 gives a scalar.
// Text has a fixed length, so HDF5's own checksums cover it. A label has a variable length, so
// Python reads it as str rather than bytes.
void ws_writer_numbers(ws_writer *writer, const char *object, const char *name, ws_value_kind kind,
                       int count, const void *values);
void ws_writer_text(ws_writer *writer, const char *object, const char *name, const char *text);
void ws_writer_label(ws_writer *writer, const char *object, const char *name, const char *text);

// The first makes a dataset a dimension scale. The second attaches one to an axis of a dataset.
void ws_writer_scale(ws_writer *writer, const char *scale);
void ws_writer_attach(ws_writer *writer, const char *dataset, int axis, const char *scale);
