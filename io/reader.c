#include "io/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/disk.h"
#include "io/hdf5.h"

struct ws_reader {
  const char *path;
  hid_t root;
  ws_file file;  // HDF5's descriptor, for reading contiguous data directly
};

// To be called straight after the HDF5 call that failed.
static wavesim_status unreadable(const ws_reader *reader, const char *part, wavesim_error *error) {
  wavesim_error cause;
  ws_hdf5_explain(&cause);
  return WS_DAMAGED(reader, error, "cannot read %s (%s)", part, cause.message);
}

bool ws_reader_lacks_signature(const char *path) {
  ws_hdf5_start();
  return H5Fis_hdf5(path) == 0;
}

static wavesim_status open_root(ws_reader *reader, wavesim_error *error) {
  struct stat entry;
  if (stat(reader->path, &entry) != 0 || access(reader->path, R_OK) != 0) {
    ws_explain_errno(error, "read", reader->path);
    return WAVESIM_BAD_INPUT;
  }
  if (S_ISDIR(entry.st_mode)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s is a folder; name a file in it", reader->path);
  }
  if (!S_ISREG(entry.st_mode) || ws_reader_lacks_signature(reader->path)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s is not an HDF5 file", reader->path);
  }
  WS_TRY(ws_hdf5_open(reader->path, H5F_ACC_RDONLY, &reader->root, error));
  if (reader->root < 0) {
    const wavesim_error cause = *error;
    return WS_DAMAGED(reader, error, "cannot read it (%s)", cause.message);
  }
  int *descriptor = NULL;
  H5Fget_vfd_handle(reader->root, H5P_DEFAULT, (void **)&descriptor);
  reader->file.descriptor = descriptor ? *descriptor : -1;
  snprintf(reader->file.path.text, sizeof reader->file.path.text, "%s", reader->path);
  return WAVESIM_OK;
}

wavesim_status ws_reader_open(const char *path, ws_reader **reader, wavesim_error *error) {
  *reader = malloc(sizeof **reader);
  if (!*reader) return WS_OUT_OF_MEMORY(error);
  (*reader)->path = path;
  const wavesim_status status = open_root(*reader, error);
  if (status != WAVESIM_OK) {
    free(*reader);
    *reader = NULL;
  }
  return status;
}

void ws_reader_close(ws_reader *reader) {
  if (reader) H5Fclose(reader->root);
  free(reader);
}

const char *ws_reader_path(const ws_reader *reader) {
  return reader->path;
}

static wavesim_status read_attribute(const ws_reader *reader, const char *object,
                                     const ws_attribute *attribute, void *base,
                                     wavesim_error *error) {
  const hid_t type = ws_hdf5_type(attribute->kind, attribute->size);
  if (attribute->kind == WS_STRING) H5Tset_cset(type, H5T_CSET_ASCII);
  const hid_t id = H5Aopen_by_name(reader->root, object, attribute->name, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Aget_space(id);
  const bool read = H5Sget_simple_extent_npoints(space) == 1 &&
                    H5Aread(id, type, (char *)base + attribute->offset) >= 0;
  H5Sclose(space);
  H5Aclose(id);
  H5Tclose(type);
  if (read) return WAVESIM_OK;
  return WS_DAMAGED(reader, error, "cannot read the attribute %s of %s", attribute->name, object);
}

static wavesim_status read_number(const ws_reader *reader, const char *object, const char *name,
                                  ws_value_kind kind, void *value, wavesim_error *error) {
  return read_attribute(reader, object, &(ws_attribute){name, kind, 0, 8}, value, error);
}

wavesim_status ws_reader_number(const ws_reader *reader, const char *object, const char *name,
                                double *value, wavesim_error *error) {
  return read_number(reader, object, name, WS_REAL, value, error);
}

wavesim_status ws_reader_hash(const ws_reader *reader, const char *object, const char *name,
                              uint64_t *value, wavesim_error *error) {
  return read_number(reader, object, name, WS_UNSIGNED, value, error);
}

wavesim_status ws_reader_text(const ws_reader *reader, const char *object, const char *name,
                              char *text, size_t size, wavesim_error *error) {
  return read_attribute(reader, object, &(ws_attribute){name, WS_STRING, 0, size}, text, error);
}

bool ws_reader_is(const ws_reader *reader, const ws_format *format) {
  char name[64];
  wavesim_error ignored;
  return ws_reader_text(reader, "/", "format", name, sizeof name, &ignored) == WAVESIM_OK &&
         strcmp(name, format->name) == 0;
}

const ws_format *ws_reader_version(const ws_reader *reader, const ws_format *format) {
  int64_t version = 0;
  wavesim_error ignored;
  read_number(reader, "/", "format_version", WS_INTEGER, &version, &ignored);
  for (const ws_format *known = format; known; known = known->earlier) {
    if (known->version == version) return known;
  }
  return format;
}

wavesim_status ws_reader_header(const ws_reader *reader, const ws_format *format, void *header,
                                wavesim_error *error) {
  if (H5Aexists(reader->root, "format") < 0) return unreadable(reader, "its header", error);
  if (!ws_reader_is(reader, format)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s is not a %s", reader->path, format->name);
  }
  format = ws_reader_version(reader, format);
  int64_t version = 0;
  WS_TRY(read_number(reader, "/", "format_version", WS_INTEGER, &version, error));
  if (version != format->version) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s has format version %" PRId64
                   ", and this wavesim reads up to version %" PRId64,
                   reader->path, version, format->version);
  }
  for (size_t i = 0; i < format->attribute_count; i++) {
    WS_TRY(read_attribute(reader, "/", &format->attributes[i], header, error));
  }
  uint64_t checksum = 0;
  WS_TRY(read_number(reader, "/", "header_checksum", WS_UNSIGNED, &checksum, error));
  if (checksum == ws_header_hash(format, header)) return WAVESIM_OK;
  return WS_DAMAGED(reader, error, "its header does not match its checksum");
}

bool ws_reader_has(const ws_reader *reader, const char *name) {
  return H5Lexists(reader->root, name, H5P_DEFAULT) > 0;
}

// False for a type that wavesim never writes.
static bool describe_type(hid_t id, ws_dataset *dataset) {
  const hid_t type = H5Dget_type(id);
  const H5T_class_t class = H5Tget_class(type);
  dataset->size = (int64_t)H5Tget_size(type);
  bool known = dataset->size == 8;
  if (class == H5T_FLOAT) {
    dataset->kind = WS_REAL;
    known |= dataset->size == 4;
  } else if (class == H5T_INTEGER) {
    dataset->kind = H5Tget_sign(type) == H5T_SGN_NONE ? WS_UNSIGNED : WS_INTEGER;
  } else {
    dataset->kind = WS_STRING;
    known = class == H5T_STRING && H5Tis_variable_str(type) == 0;
  }
  const hid_t native = known ? ws_hdf5_type(dataset->kind, (size_t)dataset->size) : H5I_INVALID_HID;
  dataset->raw_size = H5Tequal(type, native) > 0 ? dataset->size : 0;
  H5Tclose(native);
  H5Tclose(type);
  return known;
}

static bool describe_shape(hid_t id, ws_dataset *dataset) {
  const hid_t space = H5Dget_space(id);
  hsize_t shape[H5S_MAX_RANK];
  dataset->rank = H5Sget_simple_extent_dims(space, shape, NULL);
  H5Sclose(space);
  if (dataset->rank < 0 || dataset->rank > WS_MAX_RANK) return false;
  double bytes = (double)dataset->size;
  for (int axis = 0; axis < dataset->rank; axis++) {
    dataset->shape[axis] = (int64_t)shape[axis];
    bytes *= (double)WS_MAX(shape[axis], 1);
  }
  return bytes <= 0x1p60;
}

wavesim_status ws_reader_find(const ws_reader *reader, const char *name, ws_dataset *dataset,
                              wavesim_error *error) {
  *dataset = (ws_dataset){0};
  snprintf(dataset->name, sizeof dataset->name, "%s", name);
  const hid_t id = H5Dopen2(reader->root, name, H5P_DEFAULT);
  if (id < 0) return unreadable(reader, name, error);
  const bool known = describe_type(id, dataset) && describe_shape(id, dataset);
  dataset->offset = (int64_t)H5Dget_offset(id);
  H5Dclose(id);
  return known ? WAVESIM_OK : WS_DAMAGED(reader, error, "%s has an unknown type or shape", name);
}

wavesim_status ws_reader_member(const ws_reader *reader, const char *group, int64_t index,
                                ws_dataset *dataset, wavesim_error *error) {
  char name[WS_MAX_NAME];
  const int length = snprintf(name, sizeof name, "%s/", group);
  if (H5Lget_name_by_idx(reader->root, group, H5_INDEX_CRT_ORDER, H5_ITER_INC, (hsize_t)index,
                         name + length, sizeof name - (size_t)length, H5P_DEFAULT) < 0) {
    return unreadable(reader, group, error);
  }
  return ws_reader_find(reader, name, dataset, error);
}

// Selects rows from `first` up to `limit` or to the end of their plane, and returns how many.
static int64_t select_rows(hid_t space, const ws_dataset *dataset, int64_t first, int64_t limit) {
  hsize_t starts[1 + WS_MAX_RANK] = {(hsize_t)dataset->slice}, counts[1 + WS_MAX_RANK] = {1};
  hsize_t *start = starts + dataset->is_slice, *count = counts + dataset->is_slice;
  int64_t rows = 1;
  if (dataset->rank > 0) {
    const int row_axis = WS_MAX(dataset->rank - 2, 0);
    count[dataset->rank - 1] = (hsize_t)ws_dataset_columns(dataset);
    for (int axis = row_axis; axis >= 0; axis--) {
      start[axis] = (hsize_t)(first % dataset->shape[axis]);
      count[axis] = 1;
      first /= dataset->shape[axis];
    }
    rows = WS_MIN(limit, dataset->shape[row_axis] - (int64_t)start[row_axis]);
    count[row_axis] = (hsize_t)rows;
  }
  if (dataset->rank > 0 || dataset->is_slice) {
    H5Sselect_hyperslab(space, H5S_SELECT_SET, starts, NULL, counts, NULL);
  }
  return rows;
}

wavesim_status ws_reader_rows(const ws_reader *reader, const ws_dataset *dataset, int64_t first,
                              int64_t count, void *rows, wavesim_error *error) {
  if (first + count > ws_dataset_rows(dataset)) {
    return WS_DAMAGED(reader, error, "%s is too short", dataset->name);
  }
  // A survey takes several small reads for each shot, and HDF5 is slow at those.
  if (dataset->offset >= 0 && dataset->size == dataset->raw_size) {
    const int64_t bytes = ws_dataset_row_bytes(dataset), offset = dataset->offset + first * bytes;
    const wavesim_status status = ws_file_read(&reader->file, offset, rows, count * bytes, error);
    return status == WAVESIM_OK ? status : WAVESIM_DIFFERENT;
  }
  const hid_t id = H5Dopen2(reader->root, dataset->name, H5P_DEFAULT);
  const hid_t type = ws_hdf5_type(dataset->kind, (size_t)dataset->size);
  const hid_t space = H5Dget_space(id);
  wavesim_status status = WAVESIM_OK;
  for (int64_t done = 0; done < count && status == WAVESIM_OK;) {
    const int64_t part = select_rows(space, dataset, first + done, count - done);
    const hsize_t values = (hsize_t)part * (hsize_t)ws_dataset_columns(dataset);
    const hid_t memory = H5Screate_simple(1, &values, NULL);
    char *to = (char *)rows + done * ws_dataset_row_bytes(dataset);
    if (H5Dread(id, type, memory, space, H5P_DEFAULT, to) < 0) {
      status = unreadable(reader, dataset->name, error);
    }
    H5Sclose(memory);
    done += part;
  }
  H5Sclose(space);
  H5Tclose(type);
  H5Dclose(id);
  return status;
}

// Reads block by block into `buffer`, which holds one block, or with `keep` all the rows.
static wavesim_status read_hashed(const ws_reader *reader, const ws_dataset *dataset, int64_t rows,
                                  uint64_t *hash, char *buffer, bool keep, wavesim_error *error) {
  *hash = 0;
  if (!buffer) return WS_OUT_OF_MEMORY(error);
  const int64_t block = ws_dataset_block_rows(dataset);
  for (int64_t row = 0; row < rows; row += block) {
    const int64_t count = WS_MIN(block, rows - row);
    char *to = keep ? buffer + row * ws_dataset_row_bytes(dataset) : buffer;
    WS_TRY(ws_reader_rows(reader, dataset, row, count, to, error));
    *hash += ws_dataset_hash(dataset, row, count, to);
  }
  return WAVESIM_OK;
}

static wavesim_status check_hash(const ws_reader *reader, const ws_dataset *dataset, uint64_t hash,
                                 uint64_t checksum, wavesim_error *error) {
  if (hash == checksum) return WAVESIM_OK;
  return WS_DAMAGED(reader, error, "%s does not match its checksum", dataset->name);
}

wavesim_status ws_reader_hash_rows(const ws_reader *reader, const ws_dataset *dataset, int64_t rows,
                                   uint64_t *checksum, wavesim_error *error) {
  const int64_t block_rows = WS_MIN(ws_dataset_block_rows(dataset), rows);
  char *block = malloc((size_t)(block_rows * ws_dataset_row_bytes(dataset)) + 1);
  const wavesim_status status = read_hashed(reader, dataset, rows, checksum, block, false, error);
  free(block);
  return status;
}

wavesim_status ws_reader_verify_rows(const ws_reader *reader, const ws_dataset *dataset,
                                     int64_t rows, uint64_t checksum, wavesim_error *error) {
  uint64_t hash;
  WS_TRY(ws_reader_hash_rows(reader, dataset, rows, &hash, error));
  return check_hash(reader, dataset, hash, checksum, error);
}

wavesim_status ws_reader_load(const ws_reader *reader, const ws_dataset *dataset, void **data,
                              wavesim_error *error) {
  uint64_t checksum = 0;
  WS_TRY(read_number(reader, dataset->name, "checksum", WS_UNSIGNED, &checksum, error));
  const int64_t rows = ws_dataset_rows(dataset);
  if (!data) return ws_reader_verify_rows(reader, dataset, rows, checksum, error);
  char *whole = calloc((size_t)(rows * ws_dataset_row_bytes(dataset)) + 1, 1);
  uint64_t hash;
  wavesim_status status = read_hashed(reader, dataset, rows, &hash, whole, true, error);
  if (status == WAVESIM_OK) status = check_hash(reader, dataset, hash, checksum, error);
  if (status != WAVESIM_OK) free(whole);
  *data = status == WAVESIM_OK ? whole : NULL;
  return status;
}

wavesim_status ws_reader_load_text(const ws_reader *reader, const char *name, char **text,
                                   wavesim_error *error) {
  ws_dataset dataset;
  WS_TRY(ws_reader_find(reader, name, &dataset, error));
  void *data = NULL;
  WS_TRY(ws_reader_load(reader, &dataset, &data, error));
  *text = data;
  return WAVESIM_OK;
}

wavesim_status ws_reader_axis(const ws_reader *reader, const char *name, ws_array *axis,
                              wavesim_error *error) {
  ws_dataset dataset;
  WS_TRY(ws_reader_find(reader, name, &dataset, error));
  if (dataset.kind != WS_REAL || dataset.size != sizeof(double) || dataset.rank < 1 ||
      dataset.rank > 2) {
    return WS_DAMAGED(reader, error, "%s has the wrong type or shape", name);
  }
  *axis = (ws_array){.type = WS_ARRAY_FLOAT64,
                     .rows = dataset.rank == 2 ? dataset.shape[0] : 1,
                     .columns = dataset.shape[dataset.rank - 1]};
  return ws_reader_load(reader, &dataset, &axis->data, error);
}

typedef struct {
  const ws_reader *reader;
  wavesim_status status;
  wavesim_error *error;
} verification;

static herr_t verify_link(hid_t root, const char *link, const H5L_info_t *info, void *context) {
  verification *job = context;
  if (info->type != H5L_TYPE_HARD) return 0;
  char name[WS_MAX_NAME];
  snprintf(name, sizeof name, "/%s", link);
  const htri_t has_checksum = H5Aexists_by_name(root, link, "checksum", H5P_DEFAULT);
  if (has_checksum < 0) job->status = unreadable(job->reader, name, job->error);
  if (has_checksum > 0) {
    ws_dataset dataset;
    job->status = ws_reader_find(job->reader, name, &dataset, job->error);
    if (job->status == WAVESIM_OK) {
      job->status = ws_reader_load(job->reader, &dataset, NULL, job->error);
    }
  }
  return job->status != WAVESIM_OK;
}

wavesim_status ws_reader_verify_constants(const ws_reader *reader, wavesim_error *error) {
  verification job = {reader, WAVESIM_OK, error};
  if (H5Lvisit(reader->root, H5_INDEX_NAME, H5_ITER_INC, verify_link, &job) < 0) {
    return unreadable(reader, "its list of datasets", error);
  }
  return job.status;
}
