// Maps from MATLAB's files. Those of version 7.3 are read as HDF5, and older ones here.
#include <matio.h>
#include <string.h>

#include "io/hdf5.h"
#include "io/read/choice.h"
#include "io/read/mat_check.h"
#include "io/read/variable.h"

// Called for each array of numbers. A field of a struct has the path "struct/field".
typedef void visitor(void *context, const char *path, const matvar_t *array);

static void walk(matvar_t *variable, const char *parent, visitor *visit, void *context) {
  ws_label path;
  if (!variable || !variable->name || !variable->dims || variable->rank > WS_MAX_AXES) return;
  const int length =
      snprintf(path.text, sizeof path.text, "%s%s%s", parent, *parent ? "/" : "", variable->name);
  if (length >= (int)sizeof path.text) return;
  if (variable->class_type >= MAT_C_DOUBLE && variable->class_type <= MAT_C_UINT64) {
    visit(context, path.text, variable);
  }
  bool is_one_struct = variable->class_type == MAT_C_STRUCT && variable->data;
  for (int axis = 0; axis < variable->rank; axis++) is_one_struct &= variable->dims[axis] == 1;
  for (unsigned i = 0; is_one_struct && i < Mat_VarGetNumberOfFields(variable); i++) {
    walk(Mat_VarGetStructFieldByIndex(variable, i, 0), path.text, visit, context);
  }
}

typedef struct {
  ws_reading *reading;
  ws_choice_of_map choice;
  const char *chosen;
  int64_t most_values;  // that the file can hold: each takes a byte or more
  wavesim_status status;
} mat_search;

// As the values lie in the file: MATLAB's first axis is the fastest.
static void shape_of(const matvar_t *array, int64_t shape[WS_MAX_AXES]) {
  for (int i = 0; i < array->rank; i++) shape[i] = (int64_t)array->dims[array->rank - 1 - i];
}

static void offer(void *context, const char *path, const matvar_t *array) {
  mat_search *state = context;
  int64_t shape[WS_MAX_AXES];
  shape_of(array, shape);
  ws_offer_array(state->reading, &state->choice, path, array->rank, shape);
}

static ws_encoding encoding_of(const matvar_t *array) {
  const enum matio_classes class = array->class_type;
  const bool is_signed =
      class == MAT_C_INT8 || class == MAT_C_INT16 || class == MAT_C_INT32 || class == MAT_C_INT64;
  const bool is_real = class == MAT_C_DOUBLE || class == MAT_C_SINGLE;
  return (ws_encoding){.kind = is_real     ? WS_IEEE_FLOAT
                               : is_signed ? WS_SIGNED_INT
                                           : WS_UNSIGNED_INT,
                       .bytes = (int)Mat_SizeOfClass(class)};
}

static void take_shape(void *context, const char *path, const matvar_t *array) {
  mat_search *state = context;
  if (strcmp(path, state->chosen) != 0) return;
  int64_t shape[WS_MAX_AXES];
  shape_of(array, shape);
  if (state->reading->array) {
    ws_array_release(state->reading->array);  // a name may come twice
    double values = 1;
    for (int axis = 0; axis < array->rank; axis++) values *= (double)shape[axis];
    if (values > (double)state->most_values) {
      state->status = WS_BAD_FILE(state->reading, "is corrupt: %s has too few values", path);
      return;
    }
  }
  state->status = array->isComplex ? WS_BAD_FILE(state->reading, "%s is complex", path)
                                   : ws_found_map(state->reading, array->rank, shape,
                                                  ws_type_holding(encoding_of(array)));
}

static void take_values(void *context, const char *path, const matvar_t *array) {
  mat_search *state = context;
  if (strcmp(path, state->chosen) != 0 || !array->data || array->isComplex) return;
  state->status = ws_decode_memory(state->reading, encoding_of(array), array->data, array->nbytes);
}

typedef matvar_t *loader(mat_t *file, const char *name);

// Calls `visit`, which sets the status when it finds the chosen array.
static wavesim_status visit_chosen(mat_t *file, loader *load, visitor *visit, mat_search *state) {
  ws_label top;
  snprintf(top.text, sizeof top.text, "%.*s", (int)strcspn(state->chosen, "/"), state->chosen);
  state->status = WS_BAD_FILE(state->reading, "is truncated or corrupt");
  matvar_t *variable = load(file, top.text);
  walk(variable, "", visit, state);
  Mat_VarFree(variable);
  return state->status;
}

static wavesim_status read_arrays(ws_reading *reading, mat_t *file) {
  mat_search state = {.reading = reading, .most_values = reading->bytes};
  if (Mat_GetVersion(file) == MAT_FT_MAT5) WS_TRY(ws_check_mat_file(reading, &state.most_values));
  int count = 0;
  for (matvar_t *variable; (variable = Mat_VarReadNextInfo(file)); count++) {
    walk(variable, "", offer, &state);
    Mat_VarFree(variable);
  }
  if (count == 0) return WS_BAD_FILE(reading, "is truncated, corrupt or empty");
  const char *chosen = "";
  WS_TRY(ws_choose_array(reading, &state.choice, &chosen));
  state.chosen = chosen;
  if (!reading->input->fastest) reading->fastest = 'y';
  WS_TRY(visit_chosen(file, Mat_VarReadInfo, take_shape, &state));
  return reading->array ? visit_chosen(file, Mat_VarRead, take_values, &state) : WAVESIM_OK;
}

wavesim_status ws_read_mat_map(ws_reading *reading) {
  ws_hdf5_start();
  if (H5Fis_hdf5(reading->input->path) > 0) return ws_read_hdf5_map(reading);
  mat_t *file = Mat_Open(reading->input->path, MAT_ACC_RDONLY);
  if (!file) {
    return WS_BAD_FILE(reading,
                       "is truncated, corrupt or not a MAT-file; in Octave, save it with -v7");
  }
  const wavesim_status status = read_arrays(reading, file);
  Mat_Close(file);
  return status;
}
