// Maps from NetCDF files. Those of the classic formats are read here, and NetCDF-4 as HDF5.
#include <inttypes.h>
#include <netcdf.h>
#include <string.h>

#include "io/read/choice.h"
#include "io/read/variable.h"

_Static_assert(NC_MAX_NAME < WS_LABEL_BYTES, "a label must hold any name");

#define IDS(variable) (int)(variable)->file, (int)(variable)->id

static bool is_real(nc_type type) {
  return type == NC_FLOAT || type == NC_DOUBLE;
}

static size_t size_of(int file, nc_type type) {
  size_t size = 0;
  nc_inq_type(file, type, NULL, &size);
  return size;
}

static ws_label text_of(const ws_variable *variable, const char *name) {
  ws_label label = {""};
  size_t length;
  if (nc_inq_attlen(IDS(variable), name, &length) == NC_NOERR && length < sizeof label.text) {
    nc_get_att_text(IDS(variable), name, label.text);
  }
  return label;
}

static ws_numbers numbers_of(const ws_variable *variable, const char *name) {
  nc_type type;
  size_t count;
  if (nc_inq_att(IDS(variable), name, &type, &count) != NC_NOERR) return (ws_numbers){0};
  ws_numbers numbers = {.count = -1, .are_whole = !is_real(type)};
  if (count <= WS_MOST_NUMBERS && nc_get_att_double(IDS(variable), name, numbers.at) == NC_NOERR) {
    numbers.count = (int)count;
  }
  return numbers;
}

static wavesim_status read_values(const ws_reading *reading, const ws_variable *variable,
                                  const int64_t *first, const int64_t *lengths, ws_array *values) {
  size_t start[WS_MAX_AXES], count[WS_MAX_AXES];
  for (int axis = 0; axis < variable->rank; axis++) {
    start[axis] = (size_t)first[axis];
    count[axis] = (size_t)lengths[axis];
  }
  const int status = values->type == WS_ARRAY_FLOAT32
                         ? nc_get_vara_float(IDS(variable), start, count, values->data)
                         : nc_get_vara_double(IDS(variable), start, count, values->data);
  return status == NC_NOERR ? WAVESIM_OK : WS_BAD_FILE(reading, "%s", nc_strerror(status));
}

// Fills in the type and the shape. False unless it is an array of numbers.
static bool describe(ws_variable *variable) {
  nc_type type;
  int dimensions[WS_MAX_AXES];
  if (nc_inq_varndims(IDS(variable), &variable->rank) != NC_NOERR || variable->rank > WS_MAX_AXES ||
      nc_inq_var(IDS(variable), NULL, &type, NULL, dimensions, NULL) != NC_NOERR) {
    return false;
  }
  for (int axis = 0; axis < variable->rank; axis++) {
    size_t length = 0;
    nc_inq_dimlen((int)variable->file, dimensions[axis], &length);
    variable->shape[axis] = (int64_t)length;
  }
  const bool is_signed = type == NC_BYTE || type == NC_SHORT || type == NC_INT || type == NC_INT64;
  variable->encoding = (ws_encoding){.kind = is_real(type) ? WS_IEEE_FLOAT
                                             : is_signed   ? WS_SIGNED_INT
                                                           : WS_UNSIGNED_INT,
                                     .bytes = (int)size_of((int)variable->file, type)};
  return type != NC_CHAR;
}

static bool open_named(const char *name, ws_variable *variable) {
  int id;
  if (nc_inq_varid((int)variable->file, name, &id) != NC_NOERR) return false;
  variable->id = id;
  return describe(variable);
}

static bool open_axis(const ws_variable *variable, int axis, ws_label *name,
                      ws_variable *coordinates) {
  int dimensions[WS_MAX_AXES];
  nc_inq_vardimid(IDS(variable), dimensions);
  nc_inq_dimname((int)variable->file, dimensions[axis], name->text);
  *coordinates = *variable;
  return open_named(name->text, coordinates);
}

static bool open_along(const ws_variable *variable, int axis, const char *name,
                       ws_variable *numbers) {
  int dimensions[WS_MAX_AXES], own;
  nc_inq_vardimid(IDS(variable), dimensions);
  *numbers = *variable;
  return open_named(name, numbers) && numbers->rank == 1 &&
         nc_inq_vardimid(IDS(numbers), &own) == NC_NOERR && own == dimensions[axis];
}

static void close_variable(WS_UNUSED const ws_variable *variable) {}

static const ws_variable_calls calls = {text_of,   numbers_of, read_values,
                                        open_axis, open_along, close_variable};

// ---- The library reads zeros past the end of a truncated file, so the minimum size is computed
// here. Counts take `word` bytes, and names and attributes are padded to a multiple of four.

static double padded(size_t bytes) {
  return (double)ws_round_up((int64_t)bytes, 4);
}

static double bytes_of_attributes(int file, int variable, int word) {
  int count = 0;
  nc_inq_varnatts(file, variable, &count);
  double bytes = 4 + word;
  for (int i = 0; i < count; i++) {
    ws_label name = {""};
    nc_type type = NC_CHAR;
    size_t length = 0;
    nc_inq_attname(file, variable, i, name.text);
    nc_inq_att(file, variable, name.text, &type, &length);
    bytes += 4 + 2 * word + padded(strlen(name.text)) + padded(length * size_of(file, type));
  }
  return bytes;
}

static double least_bytes(int file, int version) {
  const int word = version == 5 ? 8 : 4, offset = version == 1 ? 4 : 8;
  int dimensions = 0, variables = 0;
  nc_inq(file, &dimensions, &variables, NULL, NULL);
  double bytes = 12 + 3 * word + bytes_of_attributes(file, NC_GLOBAL, word);
  ws_label name = {""};
  for (int id = 0; id < dimensions; id++) {
    nc_inq_dimname(file, id, name.text);
    bytes += 2 * word + padded(strlen(name.text));
  }
  for (int id = 0; id < variables; id++) {
    ws_variable variable = {.file = file, .id = id};
    describe(&variable);
    nc_inq_varname(file, id, name.text);
    double values = variable.encoding.bytes;
    for (int axis = 0; axis < WS_MIN(variable.rank, WS_MAX_AXES); axis++) {
      values *= (double)variable.shape[axis];
    }
    bytes += 4 + (3 + variable.rank) * word + offset + padded(strlen(name.text)) +
             bytes_of_attributes(file, id, word) + values;
  }
  return bytes;
}

static wavesim_status read_classic(ws_reading *reading, int file, int version) {
  const double needed = least_bytes(file, version);
  if ((double)reading->bytes < needed) {
    return WS_BAD_FILE(reading, "is truncated: its header promises %.0f bytes, not %" PRId64,
                       needed, reading->bytes);
  }
  ws_choice_of_map choice = {0};
  ws_variable variable = {.calls = &calls, .file = file, .is_netcdf = true};
  for (ws_label name; nc_inq_varname(IDS(&variable), name.text) == NC_NOERR; variable.id++) {
    if (!describe(&variable)) continue;
    ws_offer_array(reading, &choice, name.text, variable.rank, variable.shape);
  }
  const char *chosen;
  WS_TRY(ws_choose_array(reading, &choice, &chosen));
  if (!open_named(chosen, &variable)) return WS_BAD_FILE(reading, "is corrupt");
  return ws_read_variable(reading, &variable);
}

wavesim_status ws_read_netcdf_map(ws_reading *reading) {
  char start[4];
  if (fread(start, sizeof start, 1, reading->file) != 1 || memcmp(start, "CDF", 3) != 0) {
    return ws_read_netcdf4_map(reading);
  }
  int file;
  const int opened = nc_open(reading->input->path, NC_NOWRITE, &file);
  if (opened != NC_NOERR) {
    return WS_BAD_FILE(reading, "is truncated or corrupt: %s", nc_strerror(opened));
  }
  const wavesim_status status = read_classic(reading, file, start[3]);
  nc_close(file);
  return status;
}
