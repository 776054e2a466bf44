// NetCDF's conventions for packed, unsigned and missing values.
#include <math.h>
#include <netcdf.h>
#include <strings.h>

#include "io/read/variable.h"

typedef struct {
  double scale, offset;
  double wrap_at;  // stored whole numbers are taken modulo this, into the range from `least` up
  double least;
  ws_numbers fill, missing;
  double valid[2];
  bool valid_is_unpacked;  // whether `valid` is for the unpacked values
} packing;

static double with_sign(const packing *packed, double value) {
  if (value < packed->least) return value + packed->wrap_at;
  return value >= packed->least + packed->wrap_at ? value - packed->wrap_at : value;
}

static void read_sign(const ws_variable *variable, packing *packed) {
  const ws_label is_unsigned = variable->calls->text(variable, "_Unsigned");
  if (variable->encoding.kind == WS_IEEE_FLOAT || !is_unsigned.text[0]) return;
  packed->wrap_at = ldexp(1, 8 * variable->encoding.bytes);
  packed->least = strcasecmp(is_unsigned.text, "true") == 0 ? 0 : -packed->wrap_at / 2;
}

// Leaves `number` alone if there is no such attribute.
static wavesim_status read_factor(const ws_reading *reading, const ws_variable *variable,
                                  const char *name, double *number) {
  const ws_numbers found = variable->calls->numbers(variable, name);
  if (found.count == 1) *number = found.at[0];
  if (found.count == 0 || found.count == 1) return WAVESIM_OK;
  return WS_BAD_FILE(reading, "its attribute %s is not one number", name);
}

// Reads an attribute that is compared with the values, and converts it as a value would be.
static wavesim_status read_marks(const ws_reading *reading, const ws_variable *variable,
                                 const packing *packed, const char *name, ws_numbers *marks) {
  *marks = variable->calls->numbers(variable, name);
  if (marks->count < 0) return WS_BAD_FILE(reading, "its attribute %s is not a number", name);
  const bool is_float32 = variable->encoding.kind == WS_IEEE_FLOAT && variable->encoding.bytes == 4;
  for (int i = 0; i < marks->count; i++) {
    if (marks->are_whole) marks->at[i] = with_sign(packed, marks->at[i]);
    if (is_float32) marks->at[i] = (float)marks->at[i];
  }
  return WAVESIM_OK;
}

// NetCDF's fill value for unwritten data. Bytes have none. That of floats is too large to be real
// data, so it is honoured in HDF5 files too.
static double default_fill(const ws_variable *variable) {
  static const double whole[2][9] = {
      {[2] = NC_FILL_SHORT, [4] = NC_FILL_INT, [8] = (double)NC_FILL_INT64},
      {[2] = NC_FILL_USHORT, [4] = NC_FILL_UINT, [8] = (double)NC_FILL_UINT64}};
  const ws_encoding stored = variable->encoding;
  if (stored.kind == WS_IEEE_FLOAT) return NC_FILL_FLOAT;
  const double fill = stored.bytes <= 8 ? whole[stored.kind == WS_UNSIGNED_INT][stored.bytes] : 0;
  return variable->is_netcdf && fill != 0 ? fill : NAN;
}

static wavesim_status read_valid_range(const ws_reading *reading, const ws_variable *variable,
                                       packing *packed) {
  ws_numbers range, low, high;
  WS_TRY(read_marks(reading, variable, packed, "valid_range", &range));
  WS_TRY(read_marks(reading, variable, packed, "valid_min", &low));
  WS_TRY(read_marks(reading, variable, packed, "valid_max", &high));
  if (range.count != 0 && range.count != 2) {
    return WS_BAD_FILE(reading, "its attribute valid_range is not two numbers");
  }
  packed->valid[0] = range.count ? range.at[0] : low.count ? low.at[0] : -INFINITY;
  packed->valid[1] = range.count ? range.at[1] : high.count ? high.at[0] : INFINITY;
  // A floating-point range on integer data applies to the unpacked values.
  const ws_numbers *given = range.count ? &range : low.count ? &low : &high;
  packed->valid_is_unpacked = variable->encoding.kind != WS_IEEE_FLOAT && !given->are_whole;
  return WAVESIM_OK;
}

static wavesim_status read_packing(const ws_reading *reading, const ws_variable *variable,
                                   packing *packed) {
  *packed = (packing){.scale = 1};
  read_sign(variable, packed);
  WS_TRY(read_factor(reading, variable, "scale_factor", &packed->scale));
  WS_TRY(read_factor(reading, variable, "add_offset", &packed->offset));
  WS_TRY(read_marks(reading, variable, packed, "_FillValue", &packed->fill));
  WS_TRY(read_marks(reading, variable, packed, "missing_value", &packed->missing));
  // With _Unsigned, the default fill value would lie among the valid values.
  if (packed->fill.count == 0 && packed->wrap_at == 0) {
    packed->fill = (ws_numbers){.count = 1, .at = {default_fill(variable)}};
  }
  return read_valid_range(reading, variable, packed);
}

static bool is_among(const ws_numbers *marks, double value) {
  for (int i = 0; i < marks->count; i++) {
    if (marks->at[i] == value) return true;
  }
  return false;
}

static double unpack(const packing *packed, double stored) {
  const double value = packed->wrap_at > 0 ? with_sign(packed, stored) : stored;
  const double unpacked = value * packed->scale + packed->offset;
  const double judged = packed->valid_is_unpacked ? unpacked : value;
  const bool is_missing = is_among(&packed->fill, value) || is_among(&packed->missing, value);
  return is_missing || judged < packed->valid[0] || judged > packed->valid[1] ? NAN : unpacked;
}

wavesim_status ws_unpacked_type(const ws_reading *reading, const ws_variable *variable,
                                ws_array_type *type) {
  packing packed;
  WS_TRY(read_packing(reading, variable, &packed));
  const bool is_packed = packed.scale != 1 || packed.offset != 0;
  *type = is_packed ? WS_ARRAY_FLOAT64 : ws_type_holding(variable->encoding);
  return WAVESIM_OK;
}

wavesim_status ws_read_unpacked(const ws_reading *reading, const ws_variable *variable,
                                const int64_t *start, const int64_t *count, ws_array *values) {
  packing packed;
  WS_TRY(read_packing(reading, variable, &packed));
  WS_TRY(variable->calls->read(reading, variable, start, count, values));
  for (int64_t i = 0; i < ws_array_count(values); i++) {
    ws_array_set(values, i, unpack(&packed, ws_array_get(values, i)));
  }
  return WAVESIM_OK;
}
