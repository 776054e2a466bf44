#include "io/writer.h"

#include <hdf5_hl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool failed(const ws_writer *writer) {
  return writer->status != WAVESIM_OK;
}

// Passes on what an HDF5 call returned, and records a failure. Later calls on the resulting invalid
// id fail harmlessly.
static hid_t check(ws_writer *writer, hid_t returned) {
  if (returned < 0 && !failed(writer)) {
    ws_hdf5_explain(writer->error);
    ws_explain_where(writer->error, "cannot write %s", writer->file->path.text);
    writer->status = WAVESIM_FAULT;
  }
  return returned;
}

static void write_header(ws_writer *writer, const ws_format *format, const void *header) {
  ws_writer_text(writer, "/", "format", format->name);
  ws_writer_numbers(writer, "/", "format_version", WS_INTEGER, 0, &format->version);
  for (size_t i = 0; i < format->attribute_count; i++) {
    const ws_attribute *attribute = &format->attributes[i];
    const char *value = (const char *)header + attribute->offset;
    if (attribute->kind == WS_STRING) {
      ws_writer_text(writer, "/", attribute->name, value);
    } else {
      ws_writer_numbers(writer, "/", attribute->name, attribute->kind, 0, value);
    }
  }
  const uint64_t hash = ws_header_hash(format, header);
  ws_writer_numbers(writer, "/", "header_checksum", WS_UNSIGNED, 0, &hash);
}

ws_writer ws_writer_begin(ws_file *file, const char *path, const ws_format *format,
                          const void *header, wavesim_error *error) {
  ws_hdf5_start();
  ws_writer writer = {file, H5I_INVALID_HID, ws_file_create(file, path, error), error};
  if (failed(&writer)) return writer;
  const hid_t access = check(&writer, ws_hdf5_access());
  writer.root = check(&writer, H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
  H5Pclose(access);
  write_header(&writer, format, header);
  return writer;
}

wavesim_status ws_writer_finish(ws_writer *writer) {
  if (writer->root >= 0) check(writer, H5Fclose(writer->root));
  if (failed(writer)) ws_file_discard(writer->file);
  return writer->status;
}

void ws_writer_group(ws_writer *writer, const char *name) {
  if (failed(writer)) return;
  const hid_t creation = check(writer, H5Pcreate(H5P_GROUP_CREATE));
  check(writer,
        H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  const hid_t group =
      check(writer, H5Gcreate2(writer->root, name, H5P_DEFAULT, creation, H5P_DEFAULT));
  check(writer, H5Gclose(group));
  H5Pclose(creation);
}

void ws_writer_link(ws_writer *writer, const char *target, const char *name) {
  if (failed(writer)) return;
  check(writer, H5Lcreate_hard(writer->root, target, writer->root, name, H5P_DEFAULT, H5P_DEFAULT));
}

static void create_dataset(ws_writer *writer, ws_dataset *dataset) {
  hsize_t shape[WS_MAX_RANK] = {0};
  for (int axis = 0; axis < dataset->rank; axis++) shape[axis] = (hsize_t)dataset->shape[axis];
  const hid_t space = check(writer, H5Screate_simple(dataset->rank, shape, NULL));
  const hid_t type = check(writer, ws_hdf5_type(dataset->kind, (size_t)dataset->size));
  const hid_t creation = check(writer, H5Pcreate(H5P_DATASET_CREATE));
  check(writer, H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  check(writer, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  const hid_t id = check(writer, H5Dcreate2(writer->root, dataset->name, type, space, H5P_DEFAULT,
                                            creation, H5P_DEFAULT));
  dataset->offset = (int64_t)H5Dget_offset(id);
  if (ws_dataset_bytes(dataset) > 0) check(writer, dataset->offset);
  check(writer, H5Dclose(id));
  H5Pclose(creation);
  H5Tclose(type);
  H5Sclose(space);
}

void ws_writer_reserve(ws_writer *writer, ws_dataset *dataset) {
  if (failed(writer)) return;
  const double bytes = ws_dataset_bytes(dataset);
  if (bytes > 0x1p60) {
    writer->status = WS_FAIL(writer->error, WAVESIM_FAULT, "no disk has the %.4g GB that %s needs",
                             1e-9 * bytes, dataset->name);
    return;
  }
  create_dataset(writer, dataset);
  if (failed(writer) || bytes == 0) return;
  writer->status = ws_file_reserve(writer->file, dataset->offset, (int64_t)bytes, writer->error);
}

// Returns the rows' part of the checksum.
static uint64_t write_rows(ws_writer *writer, const ws_dataset *dataset, int64_t first,
                           int64_t count, const void *rows) {
  const uint64_t hash = ws_dataset_hash(dataset, first, count, rows);
  const int64_t offset = dataset->offset + first * ws_dataset_row_bytes(dataset);
  const int64_t bytes = count * ws_dataset_row_bytes(dataset);
  writer->status = ws_file_write(writer->file, offset, rows, bytes, writer->error);
  if (count == ws_dataset_block_rows(dataset)) ws_file_start_sync(writer->file, offset, bytes);
  return hash;
}

void ws_writer_store(ws_writer *writer, ws_dataset *dataset, const void *data) {
  ws_writer_reserve(writer, dataset);
  const int64_t rows = ws_dataset_rows(dataset), block = ws_dataset_block_rows(dataset);
  uint64_t hash = 0;
  for (int64_t row = 0; row < rows && !failed(writer); row += block) {
    hash += write_rows(writer, dataset, row, WS_MIN(block, rows - row),
                       (const char *)data + row * ws_dataset_row_bytes(dataset));
  }
  ws_writer_numbers(writer, dataset->name, "checksum", WS_UNSIGNED, 0, &hash);
}

void ws_writer_store_text(ws_writer *writer, const char *name, const char *text) {
  ws_dataset dataset = {.kind = WS_STRING, .size = (int64_t)strlen(text) + 1};
  snprintf(dataset.name, sizeof dataset.name, "%s", name);
  ws_writer_store(writer, &dataset, text);
}

void ws_writer_store_sequence(ws_writer *writer, const char *name, const ws_sequence *sequence) {
  ws_dataset dataset = {.kind = sequence->unit ? WS_REAL : WS_INTEGER,
                        .size = 8,
                        .rank = 1,
                        .shape = {sequence->count}};
  snprintf(dataset.name, sizeof dataset.name, "%s", name);
  ws_writer_reserve(writer, &dataset);
  union {
    double real;
    int64_t integer;
  } *values = ws_dataset_allocate_block(&dataset);
  if (!values && !failed(writer)) writer->status = WS_OUT_OF_MEMORY(writer->error);
  const int64_t block = ws_dataset_block_rows(&dataset);
  uint64_t hash = 0;
  for (int64_t row = 0; row < sequence->count && values && !failed(writer); row += block) {
    const int64_t count = WS_MIN(block, sequence->count - row);
    for (int64_t i = 0; i < count; i++) {
      values[i].integer = sequence->first + (row + i) * sequence->stride;
      if (sequence->unit)
        values[i].real = sequence->offset + (double)values[i].integer * sequence->unit;
    }
    hash += write_rows(writer, &dataset, row, count, values);
  }
  free(values);
  ws_writer_numbers(writer, name, "checksum", WS_UNSIGNED, 0, &hash);
}

// Closes `type`.
static void add_attribute(ws_writer *writer, const char *object, const char *name, hid_t type,
                          hsize_t count, const void *values) {
  if (!failed(writer)) {
    const hid_t space = check(writer, H5Screate_simple(count > 0, &count, NULL));
    const hid_t id = check(writer, H5Acreate_by_name(writer->root, object, name, type, space,
                                                     H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    check(writer, H5Awrite(id, type, values));
    check(writer, H5Aclose(id));
    H5Sclose(space);
  }
  H5Tclose(type);
}

void ws_writer_numbers(ws_writer *writer, const char *object, const char *name, ws_value_kind kind,
                       int count, const void *values) {
  add_attribute(writer, object, name, ws_hdf5_type(kind, 8), (hsize_t)count, values);
}

void ws_writer_text(ws_writer *writer, const char *object, const char *name, const char *text) {
  // ASCII and no terminator, as VTK demands of its own attributes.
  const hid_t type = ws_hdf5_type(WS_STRING, strlen(text));
  H5Tset_cset(type, H5T_CSET_ASCII);
  H5Tset_strpad(type, H5T_STR_NULLPAD);
  add_attribute(writer, object, name, type, 0, text);
}

void ws_writer_label(ws_writer *writer, const char *object, const char *name, const char *text) {
  add_attribute(writer, object, name, ws_hdf5_type(WS_STRING, H5T_VARIABLE), 0, &text);
}

void ws_writer_scale(ws_writer *writer, const char *scale) {
  if (failed(writer)) return;
  const char *folder_end = strrchr(scale, '/');
  const hid_t id = check(writer, H5Dopen2(writer->root, scale, H5P_DEFAULT));
  check(writer, H5DSset_scale(id, folder_end ? folder_end + 1 : scale));
  check(writer, H5Dclose(id));
}

void ws_writer_attach(ws_writer *writer, const char *dataset, int axis, const char *scale) {
  if (failed(writer)) return;
  const hid_t id = check(writer, H5Dopen2(writer->root, dataset, H5P_DEFAULT));
  const hid_t scale_id = check(writer, H5Dopen2(writer->root, scale, H5P_DEFAULT));
  check(writer, H5DSattach_scale(id, scale_id, (unsigned)axis));
  check(writer, H5Dclose(scale_id));
  check(writer, H5Dclose(id));
}
