// The table of formats, and what all of them share.
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "io/read/format.h"

typedef enum { MAP, WAVELET, POSITIONS, PURPOSES } purpose;
enum { DATASET = 1, SAMPLE_FORMAT = 2, BYTE_ORDER_SETTING = 4 };
enum { MAX_NODES = (1 << 30) - 1 };

typedef struct {
  const char *name;
  const char *extensions[7];
  ws_format_reader *read[PURPOSES];
  char fastest;       // unless the user says otherwise
  unsigned settings;  // that it takes
} format;

// A file with an unknown extension has the first format that serves its purpose.
static const format formats[] = {
    {"raw", {".f32"}, {ws_read_raw_map}, 0, BYTE_ORDER_SETTING},
    {"text", {".txt", ".csv", ".tsv"}, {NULL, ws_read_text_wavelet, ws_read_text_positions}, 0, 0},
    {"hdf5", {".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4"}, {ws_read_hdf5_map}, 'x', DATASET},
    {"npy", {".npy"}, {ws_read_npy_map, ws_read_npy_wavelet}, 'x', 0},
    {"segy", {".sgy", ".segy"}, {ws_read_segy_map}, 'y', SAMPLE_FORMAT | BYTE_ORDER_SETTING},
    {"png", {".png"}, {ws_read_png_map}, 'x', 0},
    {"wav", {".wav"}, {NULL, ws_read_wav_wavelet}, 0, 0},
};

static bool is_meant(const format *candidate, const ws_input *input) {
  if (input->format) return strcasecmp(input->format, candidate->name) == 0;
  const char *extension = strrchr(basename(input->path), '.');
  for (const char *const *known = candidate->extensions; extension && *known; known++) {
    if (strcasecmp(extension, *known) == 0) return true;
  }
  return input->dataset && (candidate->settings & DATASET);
}

static wavesim_status choose_format(const ws_reading *reading, purpose use, const format **chosen) {
  static const char *const purposes[] = {"a map", "a wavelet", "positions"};
  const format *meant = NULL;
  const format *first = NULL;
  char able[128] = "";
  for (const format *each = formats; each < formats + WS_COUNT(formats); each++) {
    if (is_meant(each, reading->input)) meant = each;
    if (!each->read[use]) continue;
    if (!first) first = each;
    ws_text_list(able, sizeof able, each->name);
  }
  *chosen = meant || reading->input->format ? meant : first;
  if (*chosen && (*chosen)->read[use]) return WAVESIM_OK;
  return WS_BAD_FILE(reading, "%s cannot be read from format \"%s\", only from %s", purposes[use],
                     meant ? meant->name : reading->input->format, able);
}

static wavesim_status check_settings(const ws_reading *reading, const format *chosen) {
  const ws_input *input = reading->input;
  const char *needless = NULL;
  if (input->dataset && !(chosen->settings & DATASET)) needless = "dataset";
  if (input->sample_format && !(chosen->settings & SAMPLE_FORMAT)) needless = "sample_format";
  if (input->byte_order && !(chosen->settings & BYTE_ORDER_SETTING)) needless = "byte_order";
  if (!needless) return WAVESIM_OK;
  return WS_BAD_FILE(reading, "%s does not go with format \"%s\"", needless, chosen->name);
}

wavesim_status ws_given_byte_order(const ws_reading *reading, bool *big) {
  const char *given = reading->input->byte_order;
  if (!given) return WAVESIM_OK;
  *big = strcasecmp(given, "big") == 0;
  if (*big || strcasecmp(given, "little") == 0) return WAVESIM_OK;
  return WS_BAD_FILE(reading, "byte_order must be \"big\" or \"little\", not \"%s\"", given);
}

static wavesim_status open_and_read(ws_reading *reading, purpose use) {
  const ws_input *input = reading->input;
  struct stat about;
  if (stat(input->path, &about) != 0) return WS_BAD_FILE(reading, "%s", strerror(errno));
  if (!S_ISREG(about.st_mode)) {
    return WS_BAD_FILE(reading, "is %s", S_ISDIR(about.st_mode) ? "a folder" : "not a plain file");
  }
  if (about.st_size == 0) return WS_BAD_FILE(reading, "is empty");
  const format *chosen = NULL;
  WS_TRY(choose_format(reading, use, &chosen));
  WS_TRY(check_settings(reading, chosen));

  reading->bytes = about.st_size;
  reading->fastest = input->fastest ? input->fastest : chosen->fastest;
  reading->file = fopen(input->path, "rbe");
  if (!reading->file) return WS_BAD_FILE(reading, "%s", strerror(errno));
  const wavesim_status status = chosen->read[use](reading);
  fclose(reading->file);
  return status;
}

wavesim_status ws_found_array(ws_reading *reading, ws_array_type type, int64_t rows,
                              int64_t columns) {
  const double needed = (double)rows * (double)columns * type;
  const double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  if (needed > present) {
    return WS_BAD_FILE(reading, "needs %.3g GB of memory, and this machine has %.3g GB",
                       needed / 1e9, present / 1e9);
  }
  return ws_array_allocate(reading->array, type, rows, columns, reading->error);
}

static bool fits_grid(const ws_reading *reading, int64_t nx, int64_t ny) {
  return (reading->nx == 0 || reading->nx == nx) && (reading->ny == 0 || reading->ny == ny);
}

static wavesim_status refuse_shape(const ws_reading *reading, int64_t nx, int64_t ny) {
  char hint[96] = "";
  if (fits_grid(reading, ny, nx)) {
    snprintf(hint, sizeof hint, "; it looks transposed: set fastest = \"%c\", or swap nx and ny",
             reading->fastest == 'x' ? 'y' : 'x');
  }
  return WS_BAD_FILE(reading,
                     "has the wrong size: nx = %" PRId64 " and ny = %" PRId64
                     ", where the grid has nx = %" PRId64 " and ny = %" PRId64 "%s",
                     nx, ny, reading->nx ? reading->nx : nx, reading->ny ? reading->ny : ny, hint);
}

wavesim_status ws_found_map(ws_reading *reading, int rank, const int64_t *shape,
                            ws_array_type type) {
  int64_t kept[2] = {0};
  int count = 0;
  const int y_place = reading->fastest == 'y';
  for (int axis = 0; axis < rank; axis++) {
    if (shape[axis] == 1 && count + rank - axis > 2) continue;
    if (count < 2) kept[count] = shape[axis];
    if (count++ == y_place) reading->y_axis = axis;
  }
  if (count != 2) return WS_BAD_FILE(reading, "is %d-dimensional, and a map has two axes", rank);
  if (WS_MIN(kept[0], kept[1]) < 1 || WS_MAX(kept[0], kept[1]) > MAX_NODES) {
    return WS_BAD_FILE(reading, "has a shape that no grid can have: %" PRId64 " by %" PRId64,
                       kept[0], kept[1]);
  }
  const int64_t nx = kept[!y_place];
  const int64_t ny = kept[y_place];
  if (!fits_grid(reading, nx, ny)) return refuse_shape(reading, nx, ny);
  reading->nx = nx;
  reading->ny = ny;
  if (!reading->array) return WAVESIM_OK;
  if (reading->rows == 0) reading->rows = ny;
  reading->transposed = y_place != reading->column_major;
  return reading->transposed ? ws_found_array(reading, type, nx, reading->rows)
                             : ws_found_array(reading, type, reading->rows, nx);
}

// In bands, so that the rows being read stay in the cache.
static wavesim_status transpose(ws_array *array, wavesim_error *error) {
  enum { BAND = 16 };
  ws_array turned;
  WS_TRY(ws_array_allocate(&turned, array->type, array->columns, array->rows, error));
  for (int64_t first = 0; first < array->rows; first += BAND) {
    for (int64_t column = 0; column < array->columns; column++) {
      for (int64_t row = first; row < WS_MIN(first + BAND, array->rows); row++) {
        ws_array_set(&turned, column * array->rows + row,
                     ws_array_get(array, row * array->columns + column));
      }
    }
  }
  ws_array_release(array);
  *array = turned;
  return WAVESIM_OK;
}

static wavesim_status check_samples(const ws_reading *reading) {
  for (int64_t i = 0; i < ws_array_count(reading->array); i++) {
    if (isfinite(ws_array_get(reading->array, i))) continue;
    return WS_BAD_FILE(reading, "sample %" PRId64 " is not finite", i);
  }
  return WAVESIM_OK;
}

static wavesim_status read_input(ws_reading *reading, purpose use) {
  if (reading->array) *reading->array = (ws_array){0};
  wavesim_status status = open_and_read(reading, use);
  if (status == WAVESIM_OK && reading->array) {
    if (reading->transposed) status = transpose(reading->array, reading->error);
    if (use == WAVELET) status = check_samples(reading);
  }
  if (status == WAVESIM_OK) return status;
  if (reading->array) ws_array_release(reading->array);
  // The readers of text give the path themselves, with a line.
  const char *path = reading->input->path;
  const char *message = reading->error->message;
  if (strncmp(message, path, strlen(path)) != 0 || message[strlen(path)] != ':') {
    ws_explain_where(reading->error, "%s", path);
  }
  return status;
}

wavesim_status ws_read_map_shape(const ws_input *input, int64_t *nx, int64_t *ny,
                                 wavesim_error *error) {
  ws_reading reading = {.input = input, .error = error, .nx = *nx, .ny = *ny};
  WS_TRY(read_input(&reading, MAP));
  *nx = reading.nx;
  *ny = reading.ny;
  return WAVESIM_OK;
}

wavesim_status ws_read_map(const ws_input *input, int64_t nx, int64_t ny, ws_array *map,
                           wavesim_error *error) {
  return read_input(&(ws_reading){.input = input, .array = map, .error = error, .nx = nx, .ny = ny},
                    MAP);
}

// Puts the first `rows` rows of the map below those of `band`.
static wavesim_status append_top(const ws_input *input, int64_t rows, ws_array *band,
                                 wavesim_error *error) {
  ws_array top;
  ws_reading reading = {.input = input,
                        .array = &top,
                        .error = error,
                        .nx = band->columns,
                        .ny = band->whole_rows,
                        .rows = rows};
  WS_TRY(read_input(&reading, MAP));
  char *joined = realloc(band->data, ws_array_bytes(band) + ws_array_bytes(&top));
  if (joined) {
    memcpy(joined + ws_array_bytes(band), top.data, ws_array_bytes(&top));
    band->data = joined;
    band->rows += rows;
  }
  ws_array_release(&top);
  return joined ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

wavesim_status ws_read_map_band(const ws_input *input, int64_t nx, int64_t ny, int64_t first_row,
                                int64_t rows, ws_array *band, wavesim_error *error) {
  const int64_t to_bottom = WS_MIN(rows, ny - first_row);
  ws_reading reading = {.input = input,
                        .array = band,
                        .error = error,
                        .nx = nx,
                        .ny = ny,
                        .first_row = first_row,
                        .rows = to_bottom};
  WS_TRY(read_input(&reading, MAP));
  if (to_bottom == ny) return WAVESIM_OK;
  band->first_row = first_row;
  band->whole_rows = ny;
  if (to_bottom == rows) return WAVESIM_OK;
  const wavesim_status status = append_top(input, rows - to_bottom, band, error);
  if (status != WAVESIM_OK) ws_array_release(band);
  return status;
}

wavesim_status ws_read_wavelet(const ws_input *input, ws_array *samples, wavesim_error *error) {
  return read_input(&(ws_reading){.input = input, .array = samples, .error = error}, WAVELET);
}

wavesim_status ws_read_positions(const ws_input *input, ws_array *positions, wavesim_error *error) {
  return read_input(&(ws_reading){.input = input, .array = positions, .error = error}, POSITIONS);
}
