// Binary files built byte by byte, whole and damaged, and the public SEG-Y files.
#include <limits.h>
#include <math.h>

#include "io/read/read.h"
#include "tests/config/support.h"

// Every map here holds 1 + x + 4 y.
enum { NX = 3, NY = 2 };

typedef struct {
  uint8_t bytes[8192];
  size_t size;
} file_image;

static void put(file_image *file, size_t at, uint64_t bits, size_t bytes, bool big) {
  for (size_t i = 0; i < bytes; i++) file->bytes[at + (big ? bytes - 1 - i : i)] = bits >> 8 * i;
  file->size = WS_MAX(file->size, at + bytes);
}

static uint64_t float_bits(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static file_image raw_image(bool big) {
  file_image file = {0};
  for (int x = 0; x < NX; x++) {
    for (int y = 0; y < NY; y++) put(&file, file.size, float_bits(1 + x + 4 * y), 4, big);
  }
  return file;
}

static file_image npy_image(void) {
  static const char start[] =
      "\x93NUMPY\1\0\x3a\0{'descr': '>f4', 'fortran_order': True, 'shape': (2, 3), }";
  const file_image values = raw_image(true);
  file_image file = {.size = sizeof start - 1 + values.size};
  memcpy(file.bytes, start, sizeof start - 1);
  memcpy(file.bytes + sizeof start - 1, values.bytes, values.size);
  return file;
}

// `code` is that of the samples, which the header need not agree with.
static file_image segy_image(int code, size_t bytes, int claimed_code, bool big) {
  file_image file = {.size = 3600};
  put(&file, 3220, NY, 2, big);
  put(&file, 3224, claimed_code, 2, big);
  for (int x = 0; x < NX; x++) {
    file.size += 240;
    for (int y = 0; y < NY; y++) {
      const uint64_t value = 1 + x + 4 * y;
      const uint64_t unnormalised_ibm = 0x46000000 | value;
      const uint64_t bits = code == 1 ? unnormalised_ibm : code == 5 ? float_bits(value) : value;
      put(&file, file.size, bits, bytes, big);
    }
  }
  return file;
}

static file_image wav_image(void) {
  static const char start[] =
      "RIFF\x2c\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1f\0\0\x80\x3e\0\0\2\0\x10\0data\x08\0\0\0";
  file_image file = {.size = sizeof start - 1};
  memcpy(file.bytes, start, file.size);
  for (uint64_t i = 0; i < 4; i++) put(&file, file.size, i << 13, 2, false);
  return file;
}

static ws_array map_of(ws_input input, int64_t nx, int64_t ny) {
  wavesim_error error;
  ws_array map;
  if (ws_read_map_band(&input, nx, ny, 0, ny, &map, &error)) fail_msg("%s", error.message);
  return map;
}

static void assert_map(ws_input input, file_image file) {
  write_bytes(input.path, file.bytes, file.size);
  wavesim_error error;
  int64_t nx = NX;
  int64_t ny = 0;
  if (ws_read_map_shape(&input, &nx, &ny, &error)) fail_msg("%s", error.message);
  ws_array map = map_of(input, nx, ny);
  assert_true(map.rows == NY && map.columns == NX);
  for (int y = 0; y < NY; y++) {
    for (int x = 0; x < NX; x++) assert_true(ws_array_get(&map, y * NX + x) == 1 + x + 4 * y);
  }
  ws_array_release(&map);
}

static void assert_refused(ws_input input, int64_t nx, int64_t ny, const char *message) {
  wavesim_error error = {"accepted"};
  ws_array map;
  const wavesim_status status = ws_read_map_band(&input, nx, ny, 0, ny, &map, &error);
  assert_contains(error.message, message);
  assert_true(status == WAVESIM_BAD_INPUT && !map.data);
}

static void raw_files_need_their_order_and_size(void **state) {
  (void)state;
  const ws_input input = {"a.bin", .fastest = 'y'};
  assert_map((ws_input){"a.bin", .fastest = 'y', .byte_order = "Big"}, raw_image(true));
  assert_map(input, raw_image(false));
  assert_refused((ws_input){.path = "a.bin"}, NX, NY, "needs fastest");
  assert_refused(input, 4, 2, "24 bytes, where nx = 4 by ny = 2 float32 values take 32");
  assert_refused(input, 3, 1, "float64");
  assert_refused(input, 0, 4, "wrong size");
  assert_refused((ws_input){"a.bin", .format = "tiff"}, NX, NY, "only from raw, text, hdf5");
  assert_refused((ws_input){"a.bin", .sample_format = "ibm"}, NX, NY, "does not go with");
  assert_refused((ws_input){.path = "."}, NX, NY, "is a folder");
  assert_refused((ws_input){.path = "absent.npy"}, NX, NY, "absent.npy: No such file");
}

static void a_transposed_array_is_refused_with_a_hint(void **state) {
  (void)state;
  assert_map((ws_input){.path = "a.NPY"}, npy_image());
  assert_refused((ws_input){.path = "a.NPY"}, NY, NX, "looks transposed: set fastest = \"y\"");
}

static void segy_in_each_format_and_byte_order(void **state) {
  (void)state;
  static const int formats[][2] = {{1, 4}, {2, 4}, {3, 2}, {5, 4}, {7, 3}, {8, 1}, {9, 8}, {11, 2}};
  for (size_t i = 0; i < 2 * WS_COUNT(formats); i++) {
    const int *format = formats[i / 2];
    assert_map((ws_input){.path = "a.sgy"}, segy_image(format[0], format[1], format[0], i % 2));
  }
}

static void a_setting_overrides_the_segy_header(void **state) {
  (void)state;
  assert_map((ws_input){"a.sgy", .sample_format = "IEEE"}, segy_image(5, 4, 1, true));
  assert_map((ws_input){"a.sgy", .sample_format = "ieee", .byte_order = "little"},
             segy_image(5, 4, 0, false));
  assert_refused((ws_input){.path = "a.sgy"}, NX, NY, "unknown sample format 0");
}

static wavesim_status read_image(const char *path, const file_image *file, size_t size,
                                 ws_array *array) {
  write_bytes(path, file->bytes, size);
  wavesim_error error;
  const ws_input input = {.path = path};
  return strstr(path, ".wav") ? ws_read_wavelet(&input, array, &error)
                              : ws_read_map_band(&input, NX, NY, 0, NY, array, &error);
}

static void a_sound_gives_its_rate(void **state) {
  (void)state;
  const file_image file = wav_image();
  ws_array samples;
  assert_int_equal(read_image("a.wav", &file, file.size, &samples), WAVESIM_OK);
  assert_true(samples.rate == 8000 && samples.rows == 1 && samples.columns == 4);
  assert_memory_equal(samples.data, ((double[]){0, 0.25, 0.5, 0.75}), 4 * sizeof(double));
  ws_array_release(&samples);
}

static void every_truncation_is_refused_and_no_damage_is_fatal(void **state) {
  (void)state;
  const char *const paths[] = {"b.npy", "b.sgy", "b.wav"};
  const file_image files[] = {npy_image(), segy_image(1, 4, 1, true), wav_image()};
  uint64_t seed = 5;
  for (size_t i = 0; i < WS_COUNT(files); i++) {
    ws_array array;
    for (size_t size = 0; size < files[i].size; size++) {
      assert_int_equal(read_image(paths[i], &files[i], size, &array), WAVESIM_BAD_INPUT);
    }
    for (int round = 0; round < 1500; round++) {
      file_image damaged = files[i];
      const size_t fields = i == 1 ? 3216 : 0;
      size_t size = fields + mutate(&seed, damaged.bytes + fields, i == 1 ? 24 : damaged.size);
      if (round % 2 || i == 1) size = damaged.size;
      const wavesim_status status = read_image(paths[i], &damaged, size, &array);
      assert_int_equal(status, array.data ? WAVESIM_OK : WAVESIM_BAD_INPUT);
      ws_array_release(&array);
    }
  }
}

static ws_array public_map(const char *name, int64_t nx, int64_t ny) {
  const char *folder = getenv("WAVESIM_DATA");
  if (!folder) skip();
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return map_of((ws_input){path, .fastest = 'y'}, nx, ny);
}

static void the_f3_survey_in_five_encodings(void **state) {
  (void)state;
  static const char *const names[] = {"segy/Format1msb.sgy", "segy/Format1lsb.sgy",
                                      "segy/Format5msb.sgy", "segy/Format5lsb.sgy", "segy/f3.sgy"};
  for (size_t i = 0; i < WS_COUNT(names); i++) {
    ws_array map = public_map(names[i], 414, 75);
    assert_true(map.columns == 414 && map.rows == 75);
    double least = 0;
    double most = 0;
    double sum = 0;
    for (int64_t k = 0; k < ws_array_count(&map); k++) {
      least = fmin(least, ws_array_get(&map, k));
      most = fmax(most, ws_array_get(&map, k));
      sum += ws_array_get(&map, k);
    }
    assert_true(least == -10239 && most == 10827 && sum == 780251);
    ws_array_release(&map);
  }
}

static void marmousi_as_ibm_floats_equals_the_raw_file(void **state) {
  (void)state;
  ws_array raw = public_map("marmousi2_vp_500x174_20m.f32", 500, 174);
  ws_array ibm = public_map("segy/marmousi2_vp_ibm.sgy", 500, 174);
  for (int64_t k = 0; k < ws_array_count(&raw); k++) {
    assert_true(fabs(ws_array_get(&ibm, k) / ws_array_get(&raw, k) - 1) <= 8.4e-7);
  }
  ws_array_release(&raw);
  ws_array_release(&ibm);
}

int main(void) {
  // The public files come first, since $WAVESIM_DATA may be relative to the starting folder.
  const struct CMUnitTest public_files[] = {
      cmocka_unit_test(the_f3_survey_in_five_encodings),
      cmocka_unit_test(marmousi_as_ibm_floats_equals_the_raw_file),
  };
  const struct CMUnitTest built_files[] = {
      cmocka_unit_test(raw_files_need_their_order_and_size),
      cmocka_unit_test(a_transposed_array_is_refused_with_a_hint),
      cmocka_unit_test(segy_in_each_format_and_byte_order),
      cmocka_unit_test(a_setting_overrides_the_segy_header),
      cmocka_unit_test(a_sound_gives_its_rate),
      cmocka_unit_test(every_truncation_is_refused_and_no_damage_is_fatal),
  };
  const int failed = cmocka_run_group_tests(public_files, NULL, NULL);
  return failed + cmocka_run_group_tests(built_files, enter_scratch, leave_scratch);
}
