// Maps from datasets of HDF5 files, which NetCDF-4 files are too.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "io/hdf5.h"
#include "io/read/format.h"

// The datasets of a file that could be maps.
typedef struct {
  int count;
  char names[600];
} candidates;

// NetCDF's convention for packed and missing values.
typedef struct {
  double scale, offset, missing[2];
} packing;

static wavesim_status refuse(const ws_reading *reading, const char *what) {
  ws_hdf5_explain(reading->error);
  ws_explain_where(reading->error, "%s", what);
  return WAVESIM_BAD_INPUT;
}

// Negative on failure.
static int shape_of(hid_t dataset, int64_t shape[H5S_MAX_RANK]) {
  hsize_t lengths[H5S_MAX_RANK];
  const hid_t space = H5Dget_space(dataset);
  const int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
  H5Sclose(space);
  for (int axis = 0; axis < rank; axis++) shape[axis] = (int64_t)lengths[axis];
  return rank;
}

// What cannot be opened may be the map, so it counts: otherwise another would be taken in its
// place.
static bool could_be_map(hid_t group, const char *name) {
  const hid_t object = H5Oopen(group, name, H5P_DEFAULT);
  if (object < 0) return true;
  int64_t shape[H5S_MAX_RANK];
  const bool could = H5Iget_type(object) == H5I_DATASET && shape_of(object, shape) >= 2;
  H5Oclose(object);
  return could;
}

static herr_t note_candidate(hid_t group, const char *name, const H5L_info_t *link, void *list) {
  if (link->type != H5L_TYPE_HARD || !could_be_map(group, name)) return 0;
  candidates *found = list;
  found->count++;
  ws_text_list(found->names, sizeof found->names, name);
  return 0;
}

static wavesim_status open_named(const ws_reading *reading, hid_t file, const char *name,
                                 hid_t *dataset) {
  *dataset = H5Dopen2(file, name, H5P_DEFAULT);
  if (*dataset >= 0) return WAVESIM_OK;
  return refuse(reading, "the dataset is corrupt, or needs a newer HDF5 than " H5_PACKAGE_VERSION
                         " (write it without libver=\"latest\")");
}

static wavesim_status open_dataset(const ws_reading *reading, hid_t file, hid_t *dataset) {
  const char *name = reading->input->dataset;
  if (name && H5Oexists_by_name(file, name, H5P_DEFAULT) > 0 && could_be_map(file, name)) {
    return open_named(reading, file, name, dataset);
  }
  candidates found = {0};
  if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note_candidate, &found) < 0) {
    return refuse(reading, "is corrupt");
  }
  if (name) {
    return WS_BAD_FILE(reading, "has no two-dimensional dataset \"%s\"; its maps are: %s", name,
                       found.count ? found.names : "none");
  }
  if (found.count == 0) return WS_BAD_FILE(reading, "has no two-dimensional dataset");
  if (found.count > 1) return WS_BAD_FILE(reading, "set dataset to one of: %s", found.names);
  return open_named(reading, file, found.names, dataset);
}

// Leaves `number` alone if there is no such attribute.
static wavesim_status read_attribute(const ws_reading *reading, hid_t dataset, const char *name,
                                     double *number) {
  const htri_t exists = H5Aexists(dataset, name);
  if (exists == 0) return WAVESIM_OK;
  if (exists < 0) return refuse(reading, "is corrupt");
  const hid_t attribute = H5Aopen(dataset, name, H5P_DEFAULT);
  const hid_t space = H5Aget_space(attribute);
  const bool sound = H5Sget_simple_extent_npoints(space) == 1 &&
                     H5Aread(attribute, H5T_NATIVE_DOUBLE, number) >= 0;
  H5Sclose(space);
  H5Aclose(attribute);
  return sound ? WAVESIM_OK : WS_BAD_FILE(reading, "its attribute %s is not one number", name);
}

static wavesim_status read_packing(const ws_reading *reading, hid_t dataset, packing *packed) {
  *packed = (packing){1, 0, {NAN, NAN}};
  WS_TRY(read_attribute(reading, dataset, "scale_factor", &packed->scale));
  WS_TRY(read_attribute(reading, dataset, "add_offset", &packed->offset));
  WS_TRY(read_attribute(reading, dataset, "_FillValue", &packed->missing[0]));
  return read_attribute(reading, dataset, "missing_value", &packed->missing[1]);
}

static void unpack(ws_array *array, const packing *packed) {
  for (int64_t i = 0; i < ws_array_count(array); i++) {
    const double value = ws_array_get(array, i);
    const bool missing = value == packed->missing[0] || value == packed->missing[1];
    ws_array_set(array, i, missing ? NAN : value * packed->scale + packed->offset);
  }
}

static wavesim_status choose_type(const ws_reading *reading, hid_t dataset, ws_array_type *type) {
  const hid_t stored = H5Dget_type(dataset);
  const H5T_class_t kind = H5Tget_class(stored);
  const size_t bytes = H5Tget_size(stored);
  const size_t bits = (size_t)H5Tget_offset(stored) + H5Tget_precision(stored);
  H5Tclose(stored);
  // h5py stores booleans as an enumeration.
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) {
    return WS_BAD_FILE(reading, "the dataset does not hold real numbers");
  }
  if (bytes > 16 || bits > 8 * bytes) return WS_BAD_FILE(reading, "the dataset's type is corrupt");
  *type = bytes <= (kind == H5T_FLOAT ? 4U : 3U) ? WS_ARRAY_FLOAT32 : WS_ARRAY_FLOAT64;
  return WAVESIM_OK;
}

// HDF5's own message about a missing filter speaks only of its folder of plugins.
static wavesim_status refuse_values(const ws_reading *reading, hid_t dataset) {
  const wavesim_status status = refuse(reading, "is truncated or corrupt");
  const hid_t creation = H5Dget_create_plist(dataset);
  for (int i = 0; i < H5Pget_nfilters(creation); i++) {
    char name[64] = "";
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
    if (H5Zfilter_avail(filter) > 0) continue;
    ws_explain(reading->error, "needs the HDF5 filter %d (%s), which is not installed; use gzip",
               filter, name);
  }
  H5Pclose(creation);
  return status;
}

static wavesim_status read_rows(const ws_reading *reading, hid_t dataset, int rank,
                                const int64_t *shape) {
  hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK];
  for (int axis = 0; axis < rank; axis++) count[axis] = (hsize_t)shape[axis];
  start[reading->y_axis] = (hsize_t)reading->first_row;
  count[reading->y_axis] = (hsize_t)reading->rows;
  const ws_array *array = reading->array;
  const hid_t type = array->type == WS_ARRAY_FLOAT32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const hid_t stored = H5Dget_space(dataset), held = H5Screate_simple(rank, count, NULL);
  const bool done = H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
                    H5Dread(dataset, type, held, stored, H5P_DEFAULT, array->data) >= 0;
  const wavesim_status status = done ? WAVESIM_OK : refuse_values(reading, dataset);
  H5Sclose(held);
  H5Sclose(stored);
  return status;
}

static wavesim_status read_dataset(ws_reading *reading, hid_t dataset) {
  int64_t shape[H5S_MAX_RANK];
  const int rank = shape_of(dataset, shape);
  if (rank < 0) return WS_BAD_FILE(reading, "the dataset's shape is corrupt");
  ws_array_type type = WS_ARRAY_FLOAT64;
  packing packed;
  WS_TRY(choose_type(reading, dataset, &type));
  WS_TRY(read_packing(reading, dataset, &packed));
  if (packed.scale != 1 || packed.offset != 0) type = WS_ARRAY_FLOAT64;
  WS_TRY(ws_found_map(reading, rank, shape, type));
  if (!reading->array) return WAVESIM_OK;
  WS_TRY(read_rows(reading, dataset, rank, shape));
  unpack(reading->array, &packed);
  return WAVESIM_OK;
}

wavesim_status ws_read_hdf5_map(ws_reading *reading) {
  char start[3];
  if (fread(start, sizeof start, 1, reading->file) == 1 && memcmp(start, "CDF", 3) == 0) {
    return WS_BAD_FILE(reading, "is classic NetCDF; make it NetCDF-4 with `nccopy -k nc4`");
  }
  ws_hdf5_start();
  const hid_t access = ws_hdf5_access();
  H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
  const hid_t file = H5Fopen(reading->input->path, H5F_ACC_RDONLY, access);
  wavesim_status status =
      file >= 0 ? WAVESIM_OK : refuse(reading, "is truncated, corrupt or not HDF5");
  H5Pclose(access);
  WS_TRY(status);
  hid_t dataset = H5I_INVALID_HID;
  status = open_dataset(reading, file, &dataset);
  if (status == WAVESIM_OK) {
    status = read_dataset(reading, dataset);
    H5Dclose(dataset);
  }
  H5Fclose(file);
  return status;
}
