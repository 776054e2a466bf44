#include "io/read/formats.h"

#include <string.h>

#include "base/text.h"
#include "io/read/result.h"

enum { DATASET = 1, SAMPLE_FORMAT = 2, BYTE_ORDER_SETTING = 4 };

typedef struct {
  const char *bytes;
  size_t length;
} signature;

#define STARTS(text) \
  { (text), sizeof(text) - 1 }

typedef struct {
  const char *name;
  const char *extensions[5];
  ws_format_reader *read[WS_PURPOSES];
  char fastest;       // unless the user or the file says otherwise
  unsigned settings;  // that it takes
  signature start;
} format;

// A reader of arrays serves every purpose; see ws_found_map.
#define FOR_ALL(reader) \
  { (reader), (reader), (reader), (reader) }

// A file with an unknown extension is given the first format that can be read for its purpose.
static const format formats[] = {
    {"raw", {".f32"}, {ws_read_raw_map}, 0, BYTE_ORDER_SETTING, {0}},
    {"text",
     {".txt", ".csv", ".tsv"},
     {ws_read_text_map, ws_read_text_wavelet, ws_read_text_positions, ws_read_text_list},
     'x',
     0,
     {0}},
    {"hdf5",
     {".h5", ".hdf5", ".hdf", ".he5"},
     FOR_ALL(ws_read_hdf5_map),
     'x',
     DATASET,
     STARTS("\x89HDF")},
    {"netcdf", {".nc", ".nc4", ".cdf"}, FOR_ALL(ws_read_netcdf_map), 'x', DATASET, STARTS("CDF")},
    {"mat", {".mat"}, FOR_ALL(ws_read_mat_map), 'x', DATASET, STARTS("MATLAB")},
    {"npy", {".npy"}, FOR_ALL(ws_read_npy_map), 'x', 0, STARTS("\x93NUMPY")},
    {"npz", {".npz"}, FOR_ALL(ws_read_npz_map), 'x', DATASET, {0}},
    {"segy",
     {".sgy", ".segy"},
     {ws_read_segy_map, ws_read_segy_wavelet, [WS_FOR_SHOTS] = ws_read_segy_shots},
     'y',
     SAMPLE_FORMAT | BYTE_ORDER_SETTING,
     {0}},
    {"su",
     {".su"},
     {ws_read_su_map, ws_read_su_wavelet, [WS_FOR_SHOTS] = ws_read_su_shots},
     'y',
     BYTE_ORDER_SETTING,
     {0}},
    {"png", {".png"}, {ws_read_png_map}, 'x', 0, STARTS("\x89PNG")},
    {"wav", {".wav"}, {NULL, ws_read_wav_wavelet}, 0, 0, STARTS("RIFF")},
    {"stations", {NULL}, {NULL, NULL, ws_read_stations}, 0, 0, {0}},
};

// Common kinds of file that are not supported, and the advice for each.
typedef struct {
  const char *what, *advice;
  const char *extensions[5];
  signature starts[2];
} other_kind;

static const other_kind other_kinds[] = {
    {"a TIFF picture",
     "save its values as .npy, or a mask as PNG",
     {".tif", ".tiff"},
     {STARTS("II*\0"), STARTS("MM\0*")}},
    {"a BMP picture", "save it as PNG", {".bmp"}, {STARTS("BM")}},
    {"a JPEG picture", "save it as PNG", {".jpg", ".jpeg"}, {STARTS("\xff\xd8\xff")}},
    {"a GIF picture", "save it as PNG", {".gif"}, {STARTS("GIF8")}},
    {"a spreadsheet",
     "save it as CSV",
     {".xlsx", ".xlsm", ".xls", ".ods"},
     {STARTS("\xd0\xcf\x11\xe0")}},
    {"a ZIP archive",
     "unpack it, or if it is from numpy.savez name it .npz",
     {".zip"},
     {STARTS("PK\3\4")}},
    {"compressed with gzip", "unpack it first", {".gz", ".tgz"}, {STARTS("\x1f\x8b\x08")}},
    {"compressed with bzip2", "unpack it first", {".bz2"}, {STARTS("BZh")}},
    {"compressed with xz",
     "unpack it first",
     {".xz"},
     {STARTS("\xfd"
             "7zXZ")}},
    {"compressed with zstd", "unpack it first", {".zst"}, {STARTS("\x28\xb5\x2f\xfd")}},
    {"compressed with lzf", "unpack it first", {".lzf"}, {STARTS("ZV\0"), STARTS("ZV\1")}},
};
// clang-format on

static const format *format_named(const char *name) {
  for (const format *each = formats; each < formats + WS_COUNT(formats); each++) {
    if (strcasecmp(name, each->name) == 0) return each;
  }
  return NULL;
}

static bool has_extension(const char *path, const char *const *extensions) {
  const char *own = strrchr(basename(path), '.');
  for (; own && *extensions; extensions++) {
    if (strcasecmp(own, *extensions) == 0) return true;
  }
  return false;
}

static const format *format_of(const ws_input *input, ws_purpose purpose) {
  if (input->format) return format_named(input->format);
  const format *first = NULL;
  for (const format *each = formats; each < formats + WS_COUNT(formats); each++) {
    if (has_extension(input->path, each->extensions)) return each;
    if (!first && each->read[purpose]) first = each;
  }
  if (input->dataset) return format_named("hdf5");
  const bool is_stations = strncmp(basename(input->path), "STATIONS", strlen("STATIONS")) == 0;
  return purpose == WS_FOR_POSITIONS && is_stations ? format_named("stations") : first;
}

const char *ws_format_name(const ws_input *input, ws_purpose purpose) {
  const format *chosen = format_of(input, purpose);
  return chosen ? chosen->name : NULL;
}

static wavesim_status refuse_format(const ws_reading *reading, const char *name,
                                    ws_purpose purpose) {
  static const char *const purposes[] = {"a map", "a wavelet", "positions", "a list", "shots"};
  char able[128] = "";
  for (const format *each = formats; each < formats + WS_COUNT(formats); each++) {
    if (each->read[purpose]) ws_text_list(able, sizeof able, each->name);
  }
  return WS_BAD_FILE(reading, "%s cannot be read from format \"%s\", only from %s",
                     purposes[purpose], name, able);
}

static wavesim_status refuse_kind(const ws_reading *reading, const other_kind *kind) {
  return WS_BAD_FILE(reading, "is %s, which wavesim does not read; %s", kind->what, kind->advice);
}

static wavesim_status check_extension(const ws_reading *reading) {
  for (size_t i = 0; i < WS_COUNT(other_kinds) && !reading->input->format; i++) {
    if (!has_extension(reading->input->path, other_kinds[i].extensions)) continue;
    return refuse_kind(reading, &other_kinds[i]);
  }
  return WAVESIM_OK;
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

static bool starts_with(const char *head, signature start) {
  return start.length > 0 && memcmp(head, start.bytes, start.length) == 0;
}

static bool is_text(const char *head, size_t length) {
  for (size_t i = 0; i < length; i++) {
    if (!head[i] || ((head[i] < ' ' || head[i] > '~') && !strchr("\t\r\n", head[i]))) return false;
  }
  return true;
}

// Raw and text files have no signature, and may begin with another format's by chance. So
// signatures are only used to explain a failed read.
static wavesim_status explain_failure(const ws_reading *reading, const format *chosen,
                                      ws_purpose purpose) {
  char head[256] = "";
  rewind(reading->file);
  const size_t length = fread(head, 1, sizeof head, reading->file);
  const format *found = is_text(head, length) ? format_named("text") : NULL;
  for (size_t i = 0; i < WS_COUNT(formats) && !found; i++) {
    if (starts_with(head, formats[i].start)) found = &formats[i];
  }
  for (const other_kind *kind = other_kinds; kind < other_kinds + WS_COUNT(other_kinds); kind++) {
    const bool matches = starts_with(head, kind->starts[0]) || starts_with(head, kind->starts[1]);
    if (matches && !found) return refuse_kind(reading, kind);
  }
  if (!found || found == chosen) return WAVESIM_BAD_INPUT;
  if (!found->read[purpose]) return refuse_format(reading, found->name, purpose);
  return WS_BAD_FILE(reading, "looks like %s, not %s; set format = \"%s\"", found->name,
                     chosen->name, found->name);
}

wavesim_status ws_read_any_format(ws_reading *reading) {
  const ws_input *input = reading->input;
  const ws_purpose purpose = reading->purpose;
  WS_TRY(check_extension(reading));
  const format *chosen = format_of(input, purpose);
  if (!chosen || !chosen->read[purpose]) {
    return refuse_format(reading, chosen ? chosen->name : input->format, purpose);
  }
  WS_TRY(check_settings(reading, chosen));
  if (chosen == format_named("hdf5") && ws_reads_result(reading)) return ws_read_result(reading);
  if (input->has_shot) return WS_BAD_FILE(reading, "shot goes only with the result of a survey");
  reading->fastest = input->fastest ? input->fastest : chosen->fastest;
  reading->may_be_other = chosen == format_named("raw") || chosen == format_named("text");
  const wavesim_status status = chosen->read[purpose](reading);
  if (status != WAVESIM_BAD_INPUT || !reading->may_be_other) return status;
  return explain_failure(reading, chosen, purpose);
}
