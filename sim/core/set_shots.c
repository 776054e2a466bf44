// Checks and copies a caller's shots.
#include <inttypes.h>
#include <math.h>

#include "sim/core/arguments.h"
#include "sim/core/checks.h"

static wavesim_status refuse(const char *member, const char *why, wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "transducer.%s: %s", member, why);
}

static wavesim_status check_transducer(const wavesim_transducer *given, int64_t sources,
                                       wavesim_error *error) {
  if ((unsigned)given->kind > WAVESIM_FORCE)
    return refuse("kind", "is not a wavesim_source_kind", error);
  WS_TRY(ws_check_optional("transducer.element_width", given->element_width, error));
  WS_TRY(ws_check_optional("transducer.focusing_speed", given->focusing_speed, error));
  if (ws_is_given(given->direction) != (given->kind == WAVESIM_FORCE)) {
    return refuse("direction", "a force needs one, and no other kind has one", error);
  }
  if (ws_is_given(given->facing) && given->element_width == 0.0)
    return refuse("facing", "goes only with element_width", error);
  const int aims =
      ws_is_given(given->steer) + ws_is_given(given->focus) + ws_is_given(given->virtual_source);
  const char *aim = ws_is_given(given->steer)   ? "steer"
                    : ws_is_given(given->focus) ? "focus"
                                                : "virtual_source";
  if (aims > 1) return refuse(aim, "give only one of steer, focus and virtual_source", error);
  if (aims > 0 && sources == 1) return refuse(aim, "needs at least two sources in a shot", error);
  return WAVESIM_OK;
}

static wavesim_status check_smoothing(const wavesim_shots *shots, wavesim_error *error) {
  for (int a = 0; a < 2; a++) {
    WS_TRY(ws_check_optional("shots.smoothing_width", shots->smoothing_width[a], error));
    if (shots->smoothing || shots->smoothing_width[a] == 0.0) continue;
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "shots.smoothing_width: goes only with smoothing");
  }
  if (!shots->smoothing || ws_is_given(shots->initial_pressure)) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "shots.smoothing: goes only with initial_pressure");
}

static wavesim_status check_shots(const wavesim_shots *shots, wavesim_error *error) {
  WS_TRY(ws_check_whole("shots.count", shots->count, 1, WS_MAX_SHOTS, error));
  WS_TRY(ws_check_whole("shots.sources", shots->sources,
                        ws_is_given(shots->initial_pressure) ? 0 : 1, WS_MAX_SOURCES, error));
  WS_TRY(ws_check_whole("shots.receivers", shots->receivers, 0, WS_MAX_RECEIVERS, error));
  WS_TRY(ws_check_whole("shots.count * (sources + receivers)",
                        shots->count * (shots->sources + shots->receivers), 0, WS_MAX_SURVEY_POINTS,
                        error));
  WS_TRY(ws_check_whole("shots.samples", shots->samples, 2, INT32_MAX, error));
  WS_TRY(ws_check_positive("shots.dt", shots->dt, error));
  WS_TRY(ws_check_optional("shots.receiver_width", shots->receiver_width, error));
  WS_TRY(check_smoothing(shots, error));
  return check_transducer(&shots->transducer, shots->sources, error);
}

// A position is finite, or is padding.
static wavesim_status fetch_receivers(const ws_array_device *device, wavesim_array given,
                                      ws_array *copy, wavesim_error *error) {
  WS_TRY(ws_copy_argument(device, given, given.count, copy, error));
  for (int64_t i = 0; i < given.count; i++) {
    const double value = ws_array_get(copy, i);
    if (isfinite(value) || (isnan(value) && isnan(ws_array_get(copy, i ^ 1)))) continue;
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s: element %" PRId64 " is %g; it must be finite, unless both x and y are NaN",
                   ws_array_names[WS_RECEIVER_POSITIONS].name, i, value);
  }
  return WAVESIM_OK;
}

// Keeps `given`, which is [blocks][length][lanes], as float64 [blocks * lanes][length].
static wavesim_status keep_as_rows(const ws_array_device *device, int index, wavesim_array given,
                                   int64_t length, int64_t lanes, ws_kept_array *kept,
                                   wavesim_error *error) {
  WS_TRY(ws_array_allocate(&kept->values, WS_ARRAY_FLOAT64, given.count / length, length, error));
  ws_array copy;
  const wavesim_status status =
      index == WS_RECEIVER_POSITIONS
          ? fetch_receivers(device, given, &copy, error)
          : ws_fetch_argument(device, ws_array_names[index].name, given, false, &copy, error);
  double *to = kept->values.data;
  for (int64_t row = 0; status == WAVESIM_OK && row < kept->values.rows; row++) {
    const int64_t first = row / lanes * length * lanes + row % lanes;
    for (int64_t i = 0; i < length; i++) *to++ = ws_array_get(&copy, first + i * lanes);
  }
  ws_array_release(&copy);
  return status == WAVESIM_OK ? ws_kept_back_up(kept, error) : status;
}

static wavesim_status check_aims(const ws_kept_array *fresh, wavesim_error *error) {
  const ws_array *directions = &fresh[WS_DIRECTION].values, *angles = &fresh[WS_STEER].values;
  for (int64_t row = 0; row < directions->rows; row++) {
    const ws_point direction = ((const ws_point *)directions->data)[row];
    if (direction.x == 0.0 && direction.y == 0.0)
      return refuse("direction", "must not be zero", error);
  }
  for (int64_t row = 0; row < angles->rows; row++) {
    if (fabs(ws_array_get(angles, row)) > 90.0)
      return refuse("steer", "must be from -90 to 90 degrees", error);
  }
  return WAVESIM_OK;
}

static wavesim_status copy_transducer(const ws_array_device *device, const wavesim_shots *shots,
                                      ws_kept_array *fresh, wavesim_error *error) {
  const wavesim_transducer *given = &shots->transducer;
  const struct {
    wavesim_array given;
    int64_t length;  // in one shot
  } arrays[WS_KEPT_ARRAYS] = {
      [WS_DELAYS] = {given->delays, shots->sources},
      [WS_WEIGHTS] = {given->weights, shots->sources},
      [WS_DIRECTION] = {given->direction, 2},
      [WS_FOCUS] = {given->focus, 2},
      [WS_VIRTUAL_SOURCE] = {given->virtual_source, 2},
      [WS_STEER] = {given->steer, 1},
      [WS_FACING] = {given->facing, 1},
  };
  for (int a = WS_DELAYS; a < WS_KEPT_ARRAYS; a++) {
    if (!ws_is_given(arrays[a].given)) continue;
    const int64_t length = arrays[a].length;
    if (shots->sources == 0) return WS_REJECT(error, &ws_array_names[a], NULL, "needs sources");
    const int64_t rows = arrays[a].given.count == length ? 1 : shots->count;
    WS_TRY(ws_check_argument(device, ws_array_names[a].name, arrays[a].given, rows * length,
                             "those of each shot; or give one shot's for all", error));
    WS_TRY(keep_as_rows(device, a, arrays[a].given, length, 1, &fresh[a], error));
  }
  return check_aims(fresh, error);
}

// Its size is checked by each call, since that depends on the medium.
static wavesim_status copy_initial_pressure(const ws_array_device *device, wavesim_array given,
                                            ws_kept_array *kept, wavesim_error *error) {
  const char *name = ws_array_names[WS_INITIAL_PRESSURE].name;
  if (!ws_is_given(given)) return WAVESIM_OK;
  WS_TRY(ws_check_argument(device, name, given, WS_MAX(given.count, 1), "the least", error));
  WS_TRY(ws_fetch_argument(device, name, given, false, &kept->values, error));
  return ws_kept_back_up(kept, error);
}

static wavesim_status copy_shots(const ws_array_device *device, const wavesim_shots *shots,
                                 ws_kept_array *fresh, wavesim_error *error) {
  const bool shares_receivers = shots->receiver_positions.count == 2 * shots->receivers;
  const bool shares_wavelet = shots->sources > 0 && shots->wavelets.count == shots->samples;
  const struct {
    int index;
    wavesim_array given;
    int64_t blocks, length, lanes;
    const char *shape;
  } arrays[] = {
      {WS_SOURCE_POSITIONS, shots->source_positions, shots->count * shots->sources, 2, 1,
       "count * sources * 2"},
      {WS_RECEIVER_POSITIONS, shots->receiver_positions,
       (shares_receivers ? 1 : shots->count) * shots->receivers, 2, 1,
       "count * receivers * 2; or give receivers * 2 for all shots"},
      {WS_WAVELETS, shots->wavelets, shares_wavelet ? 1 : shots->count, shots->samples,
       shares_wavelet ? 1 : shots->sources,
       "count * samples * sources; or give one wavelet for all sources"},
  };
  for (size_t a = 0; a < WS_COUNT(arrays); a++) {
    const char *name = ws_array_names[arrays[a].index].name;
    const int64_t count = arrays[a].blocks * arrays[a].length * arrays[a].lanes;
    if (count == 0 && arrays[a].given.count == 0) continue;
    WS_TRY(ws_check_argument(device, name, arrays[a].given, count, arrays[a].shape, error));
    WS_TRY(keep_as_rows(device, arrays[a].index, arrays[a].given, arrays[a].length, arrays[a].lanes,
                        &fresh[arrays[a].index], error));
  }
  if (shots->receiver_width > 0.0 &&
      ws_first_invalid(&fresh[WS_RECEIVER_POSITIONS].values, false) >= 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "shots.receiver_width: does not go with receivers that are NaN");
  }
  WS_TRY(
      copy_initial_pressure(device, shots->initial_pressure, &fresh[WS_INITIAL_PRESSURE], error));
  return copy_transducer(device, shots, fresh, error);
}

wavesim_status ws_arguments_set_shots(ws_arguments *arguments, const ws_array_device *device,
                                      const wavesim_shots *shots, wavesim_error *error) {
  WS_TRY(check_shots(shots, error));
  ws_kept_array fresh[WS_KEPT_ARRAYS] = {0};
  WS_TRY(ws_arguments_keep(arguments, fresh, WS_SOURCE_POSITIONS, WS_KEPT_ARRAYS,
                           copy_shots(device, shots, fresh, error)));
  arguments->shots = *shots;
  arguments->version++;
  return WAVESIM_OK;
}
