// Maps from datasets of HDF5 files, which NetCDF-4 and MATLAB 7.3 files are too.
#include <hdf5_hl.h>
#include <string.h>

#include "io/hdf5.h"
#include "io/read/choice.h"
#include "io/read/variable.h"

_Static_assert(H5S_MAX_RANK <= WS_MAX_AXES, "a variable must hold any shape");

static wavesim_status refuse(const ws_reading *reading, const char *what) {
  ws_hdf5_explain(reading->error);
  ws_explain_where(reading->error, "%s", what);
  return WAVESIM_BAD_INPUT;
}

// Negative on failure.
static int shape_of(hid_t dataset, int64_t shape[WS_MAX_AXES]) {
  hsize_t lengths[H5S_MAX_RANK];
  const hid_t space = H5Dget_space(dataset);
  const int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
  H5Sclose(space);
  for (int axis = 0; axis < rank; axis++) shape[axis] = (int64_t)lengths[axis];
  return rank;
}

// ---- A dataset as a variable

static hssize_t count_values(hid_t attribute) {
  const hid_t space = H5Aget_space(attribute);
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  H5Sclose(space);
  return count;
}

static ws_label text_of(const ws_variable *variable, const char *name) {
  ws_label label = {""};
  const hid_t attribute = H5Aopen(variable->id, name, H5P_DEFAULT), type = H5Aget_type(attribute);
  const bool is_text = H5Tget_class(type) == H5T_STRING && count_values(attribute) == 1;
  char *text = NULL;
  if (is_text && H5Tis_variable_str(type) > 0) {
    if (H5Aread(attribute, type, (void *)&text) >= 0 && text) {
      snprintf(label.text, sizeof label.text, "%s", text);
    }
    H5free_memory(text);
  } else if (is_text) {
    const hid_t padded = H5Tcopy(type);
    H5Tset_size(padded, sizeof label.text);
    H5Tset_strpad(padded, H5T_STR_NULLTERM);
    H5Aread(attribute, padded, label.text);
    H5Tclose(padded);
  }
  H5Tclose(type);
  H5Aclose(attribute);
  return label;
}

static ws_numbers numbers_of(const ws_variable *variable, const char *name) {
  if (H5Aexists(variable->id, name) == 0) return (ws_numbers){0};
  const hid_t attribute = H5Aopen(variable->id, name, H5P_DEFAULT), type = H5Aget_type(attribute);
  ws_numbers numbers = {.count = -1, .are_whole = H5Tget_class(type) == H5T_INTEGER};
  const hssize_t count = count_values(attribute);
  if (count >= 1 && count <= WS_MOST_NUMBERS &&
      H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.at) >= 0) {
    numbers.count = (int)count;
  }
  H5Tclose(type);
  H5Aclose(attribute);
  return numbers;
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

static wavesim_status read_values(const ws_reading *reading, const ws_variable *variable,
                                  const int64_t *first, const int64_t *lengths, ws_array *values) {
  hsize_t start[H5S_MAX_RANK], count[H5S_MAX_RANK];
  for (int axis = 0; axis < variable->rank; axis++) {
    start[axis] = (hsize_t)first[axis];
    count[axis] = (hsize_t)lengths[axis];
  }
  const hid_t type = values->type == WS_ARRAY_FLOAT32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const hid_t stored = H5Dget_space(variable->id);
  const hid_t held = H5Screate_simple(variable->rank, count, NULL);
  const bool done = H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
                    H5Dread(variable->id, type, held, stored, H5P_DEFAULT, values->data) >= 0;
  const wavesim_status status = done ? WAVESIM_OK : refuse_values(reading, variable->id);
  H5Sclose(held);
  H5Sclose(stored);
  return status;
}

// Fills in the type and the shape. Returns what is wrong with them, or NULL.
static const char *describe(ws_variable *variable) {
  const hid_t stored = H5Dget_type(variable->id);
  const H5T_class_t class = H5Tget_class(stored);
  const size_t bytes = H5Tget_size(stored);
  const size_t bits = (size_t)H5Tget_offset(stored) + H5Tget_precision(stored);
  const bool is_signed = class == H5T_INTEGER && H5Tget_sign(stored) == H5T_SGN_2;
  H5Tclose(stored);
  // h5py stores booleans as an enumeration.
  if (class != H5T_FLOAT && class != H5T_INTEGER && class != H5T_ENUM) {
    return "the dataset does not hold real numbers";
  }
  if (bytes > 16 || bits > 8 * bytes) return "the dataset's type is corrupt";
  variable->encoding = (ws_encoding){.kind = class == H5T_FLOAT ? WS_IEEE_FLOAT
                                             : is_signed        ? WS_SIGNED_INT
                                                                : WS_UNSIGNED_INT,
                                     .bytes = (int)bytes};
  variable->rank = shape_of(variable->id, variable->shape);
  return variable->rank < 0 ? "the dataset's shape is corrupt" : NULL;
}

static herr_t take_scale(WS_UNUSED hid_t dataset, WS_UNUSED unsigned axis, hid_t scale,
                         void *found) {
  *(hid_t *)found = scale;
  return H5Iinc_ref(scale);
}

// Negative if the axis has none.
static hid_t open_scale(const ws_variable *variable, int axis) {
  hid_t scale = H5I_INVALID_HID;
  H5DSiterate_scales(variable->id, (unsigned)axis, NULL, take_scale, &scale);
  return scale;
}

// An axis's label takes precedence over the name of its dimension scale.
static bool open_axis(const ws_variable *variable, int axis, ws_label *name,
                      ws_variable *coordinates) {
  static const char lacks_values[] = "This is a netCDF dimension but not a netCDF variable";
  H5DSget_label(variable->id, (unsigned)axis, name->text, sizeof name->text);
  const hid_t scale = open_scale(variable, axis);
  if (scale < 0) return false;
  *coordinates = *variable;
  coordinates->id = scale;
  ws_label path = {""};
  H5Iget_name(scale, path.text, sizeof path.text);
  if (!name->text[0]) snprintf(name->text, sizeof name->text, "%s", basename(path.text));
  if (!strstr(text_of(coordinates, "NAME").text, lacks_values) && !describe(coordinates)) {
    return true;
  }
  H5Dclose(scale);
  return false;
}

// It looks only in the variable's own group.
static bool open_along(const ws_variable *variable, int axis, const char *name,
                       ws_variable *numbers) {
  ws_label own = {""};
  H5Iget_name(variable->id, own.text, sizeof own.text);
  char path[2 * WS_LABEL_BYTES];
  snprintf(path, sizeof path, "%.*s%s", (int)(basename(own.text) - own.text), own.text, name);
  *numbers = *variable;
  numbers->id = H5Dopen2(variable->id, path, H5P_DEFAULT);
  const hid_t scale = open_scale(variable, axis);
  const bool lies_along = H5DSis_attached(numbers->id, scale, 0) > 0 && !describe(numbers);
  H5Dclose(scale);
  if (!lies_along) H5Dclose(numbers->id);
  return lies_along;
}

static void close_variable(const ws_variable *variable) {
  H5Dclose(variable->id);
}

static const ws_variable_calls calls = {text_of,   numbers_of, read_values,
                                        open_axis, open_along, close_variable};

// ---- Finding the dataset

typedef struct {
  const ws_reading *reading;
  ws_choice_of_map choice;
} dataset_search;

// 0 for anything but an array of numbers; negative if the object cannot be opened.
static int rank_of(hid_t group, const char *name, int64_t shape[WS_MAX_AXES]) {
  const ws_variable object = {.id = H5Oopen(group, name, H5P_DEFAULT)};
  if (object.id < 0) return -1;
  const bool is_array = H5Iget_type(object.id) == H5I_DATASET &&
                        strcmp(text_of(&object, "MATLAB_class").text, "char") != 0;
  const int rank = is_array ? shape_of(object.id, shape) : 0;
  H5Oclose(object.id);
  return rank;
}

static herr_t offer(hid_t group, const char *name, const H5L_info_t *link, void *context) {
  dataset_search *state = context;
  int64_t shape[WS_MAX_AXES];
  const bool is_matlabs_own = strstr(name, "#refs#/") || strstr(name, "#subsystem#/");
  if (link->type != H5L_TYPE_HARD || is_matlabs_own) return 0;
  ws_offer_array(state->reading, &state->choice, name, rank_of(group, name, shape), shape);
  return 0;
}

// The user's name may be any path to it, through links too.
static wavesim_status open_dataset(const ws_reading *reading, hid_t file, hid_t *dataset) {
  const char *name = reading->input->dataset;
  dataset_search state = {.reading = reading};
  int64_t shape[WS_MAX_AXES];
  const bool exists = name && H5Oexists_by_name(file, name, H5P_DEFAULT) > 0;
  const int rank = exists ? rank_of(file, name, shape) : 0;
  if (rank == 0 || rank == 1) {
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, offer, &state) < 0) {
      return refuse(reading, "is corrupt");
    }
    WS_TRY(ws_choose_array(reading, &state.choice, &name));
  }
  *dataset = H5Dopen2(file, name, H5P_DEFAULT);
  if (*dataset >= 0) return WAVESIM_OK;
  return refuse(reading, "the dataset is corrupt, or needs a newer HDF5 than " H5_PACKAGE_VERSION
                         " (write it without libver=\"latest\")");
}

static wavesim_status read_dataset(ws_reading *reading, ws_variable *variable) {
  const char *flaw = describe(variable);
  if (flaw) return WS_BAD_FILE(reading, "%s", flaw);
  // MATLAB stores an array column by column, so HDF5 sees its axes in reverse.
  if (!reading->input->fastest && H5Aexists(variable->id, "MATLAB_class") > 0) {
    reading->fastest = 'y';
  }
  return ws_read_variable(reading, variable);
}

static wavesim_status read_file(ws_reading *reading, bool is_netcdf) {
  hid_t file;
  WS_TRY(ws_hdf5_open(reading->input->path, H5F_ACC_RDONLY, &file, reading->error));
  if (file < 0) {
    reading->may_be_other = !is_netcdf && !reading->input->format;
    ws_explain_where(reading->error, "is truncated, corrupt or not %s",
                     is_netcdf ? "NetCDF" : "HDF5");
    return WAVESIM_BAD_INPUT;
  }
  ws_variable variable = {.calls = &calls,
                          .is_netcdf = is_netcdf || H5Aexists(file, "_NCProperties") > 0};
  wavesim_status status = open_dataset(reading, file, &variable.id);
  if (status == WAVESIM_OK) {
    status = read_dataset(reading, &variable);
    close_variable(&variable);
  }
  H5Fclose(file);
  return status;
}

wavesim_status ws_read_hdf5_map(ws_reading *reading) {
  return read_file(reading, false);
}

wavesim_status ws_read_netcdf4_map(ws_reading *reading) {
  return read_file(reading, true);
}
