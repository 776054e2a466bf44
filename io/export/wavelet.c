#include "io/export/wavelet.h"

#include <math.h>

static const char dataset[] = "/wavelet";

wavesim_status ws_recorded_wavelet_read(const ws_reader *reader, ws_recorded_wavelet *wavelet,
                                        wavesim_error *error) {
  *wavelet =
      (ws_recorded_wavelet){.has_initial_field = ws_reader_has(reader, "/medium/initial_pressure")};
  // A result of 0.1.0 may have a /wavelet that its user added.
  if (!ws_reader_has(reader, dataset) || !ws_reader_has(reader, "/wavelet_time")) return WAVESIM_OK;
  const struct {
    const char *name;
    double *value;
  } numbers[] = {{"delay", &wavelet->delay},
                 {"low_frequency", &wavelet->band[0]},
                 {"high_frequency", &wavelet->band[1]},
                 {"jump_frequency", &wavelet->jump_frequency},
                 {"points_per_wavelength", &wavelet->points_per_wavelength},
                 {"order", &wavelet->order}};
  for (size_t i = 0; i < WS_COUNT(numbers); i++) {
    WS_TRY(ws_reader_number(reader, dataset, numbers[i].name, numbers[i].value, error));
    if (isfinite(*numbers[i].value)) continue;
    return WS_DAMAGED(reader, error, "the %s of %s is not finite", numbers[i].name, dataset);
  }
  WS_TRY(ws_reader_text(reader, dataset, "description", wavelet->description,
                        sizeof wavelet->description, error));
  return ws_reader_text(reader, dataset, "source_kind", wavelet->source_kind,
                        sizeof wavelet->source_kind, error);
}

wavesim_status ws_recorded_wavelet_require(const ws_reader *reader,
                                           const ws_recorded_wavelet *wavelet,
                                           wavesim_error *error) {
  if (wavelet->description[0]) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s records no wavelet. All sources of all shots must be of one kind and emit one "
                 "signal, which is not reversed, and a "
                 "result of wavesim 0.1.0 must be run again",
                 ws_reader_path(reader));
}

wavesim_status ws_recorded_wavelet_samples(const ws_reader *reader, ws_array *samples,
                                           wavesim_error *error) {
  ws_array times = {0};
  WS_TRY(ws_reader_axis(reader, dataset, samples, error));
  if (samples->columns == 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "the wavelet of %s never ends, or is too long to be recorded",
                   ws_reader_path(reader));
  }
  const wavesim_status status = ws_reader_axis(reader, "/wavelet_time", &times, error);
  if (status == WAVESIM_OK && times.columns > 0) samples->start = ws_array_get(&times, 0);
  ws_array_release(&times);
  return status;
}
