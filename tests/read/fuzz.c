#include "tests/read/fuzz.h"

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/read/geometry.h"
#include "io/read/read.h"

static void judge(wavesim_status status, ws_array *array, bool must_be_finite) {
  if (status != (ws_array_count(array) > 0 ? WAVESIM_OK : WAVESIM_BAD_INPUT)) abort();
  for (int64_t i = 0; i < ws_array_count(array); i++) {
    if (!isfinite(ws_array_get(array, i)) && must_be_finite) abort();
  }
  ws_array_release(array);
}

static void read_map(const ws_input *input) {
  wavesim_error error;
  ws_array map = {0};
  int64_t nx = 0, ny = 0;
  wavesim_status status = ws_read_map_shape(input, &nx, &ny, &error);
  if (status == WAVESIM_OK) status = ws_read_map_band(input, nx, ny, 0, ny, &map, &error);
  judge(status, &map, false);
}

static void read_shots(const ws_input *input) {
  wavesim_error error;
  ws_array headers;
  const wavesim_status status = ws_read_trace_headers(input, &headers, NULL, &error);
  if (status == WAVESIM_OK) {
    ws_geometry geometry;
    const ws_geometry_options options = {.scale = 1, .every = 1};
    if (ws_geometry_make(&headers, &options, &geometry, &error) == WAVESIM_OK &&
        geometry.traces != headers.rows) {
      abort();
    }
    ws_geometry_release(&geometry);
  }
  judge(status, &headers, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const int file = memfd_create("input", 0);
  if (file < 0 || write(file, bytes, size) != (ssize_t)size) abort();
  char path[64];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  const ws_input text = {path, .format = "text"};
  const ws_input npy = {path, .format = "npy"};
  wavesim_error error;
  ws_array array;
  judge(ws_read_positions(&text, &array, &error), &array, true);
  judge(ws_read_wavelet(&text, &array, &error), &array, true);
  judge(ws_read_wavelet(&npy, &array, &error), &array, true);
  read_map(&npy);
  read_map(&(ws_input){path, .format = "segy"});
  static const char *const others[] = {"text", "su", "npz"};
  for (size_t i = 0; i < WS_COUNT(others); i++) {
    read_map(&(ws_input){path, .format = others[i]});
  }
  judge(ws_read_wavelet(&(ws_input){path, .format = "segy"}, &array, &error), &array, true);
  judge(ws_read_positions(&npy, &array, &error), &array, true);
  judge(ws_read_positions(&(ws_input){path, .format = "stations"}, &array, &error), &array, true);
  read_shots(&(ws_input){path, .format = "segy"});
  read_shots(&(ws_input){path, .format = "su"});
  return close(file);
}
