// Any band of rows of a map, in every format and order, is those rows of the map.
#include <hdf5.h>
#include <png.h>

#include "io/read/read.h"
#include "tests/config/support.h"

enum { NX = 11, NY = 9 };

// A pattern of zeros and ones, which every format can hold.
static int value_at(int x, int y) {
  uint64_t seed = (uint64_t)y * NX + (uint64_t)x;
  return (int)random_below(&seed, 2);
}

// The map as a file has it: in lines, along which `fastest` runs.
typedef struct {
  int lines, length;
  uint8_t value[NX * NY];
} stored;

static stored store(char fastest) {
  stored map = {.lines = fastest == 'x' ? NY : NX, .length = fastest == 'x' ? NX : NY};
  for (int cell = 0; cell < NX * NY; cell++) {
    const int line = cell / map.length, along = cell % map.length;
    map.value[cell] = fastest == 'x' ? value_at(along, line) : value_at(line, along);
  }
  return map;
}

static void assert_band(const ws_input *input, int first, int rows) {
  ws_array band;
  wavesim_error error;
  if (ws_read_map_band(input, NX, NY, first, rows, &band, &error)) fail_msg("%s", error.message);
  assert_true(band.rows == rows && band.columns == NX && ws_array_whole_rows(&band) == NY);
  for (int cell = 0; cell < rows * NX; cell++) {
    const int x = cell % NX, y = (first + cell / NX) % NY;
    assert_true(ws_array_get(&band, ws_array_row_start(&band, y) + x) == value_at(x, y));
  }
  ws_array_release(&band);
}

static void write_raw(const char *path, const stored *map) {
  float values[NX * NY];
  for (int cell = 0; cell < NX * NY; cell++) values[cell] = map->value[cell];
  write_bytes(path, values, sizeof values);
}

static void write_npy_as(const char *path, const stored *map, bool fortran) {
  uint8_t file[128 + 2 * NX * NY] = "\x93NUMPY\1\0\x76";
  snprintf((char *)file + 10, 118, "{'descr': '<i2', 'fortran_order': %s, 'shape': (1, %d, %d)}",
           fortran ? "True" : "False", map->lines, map->length);
  for (int cell = 0; cell < NX * NY; cell++) {
    const int place = fortran ? cell % map->length * map->lines + cell / map->length : cell;
    file[128 + 2 * place] = map->value[cell];
  }
  write_bytes(path, file, sizeof file);
}

static void write_npy(const char *path, const stored *map) {
  write_npy_as(path, map, false);
}

static void write_fortran_npy(const char *path, const stored *map) {
  write_npy_as(path, map, true);
}

static void write_hdf5(const char *path, const stored *map) {
  const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(3, (const hsize_t[]){map->lines, 1, map->length}, NULL);
  const hid_t set =
      H5Dcreate2(file, "map", H5T_STD_I16BE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  assert_true(H5Dwrite(set, H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, map->value) >= 0);
  H5Dclose(set);
  H5Sclose(space);
  H5Fclose(file);
}

// Big-endian int16.
static void write_segy(const char *path, const stored *map) {
  uint8_t file[3600 + NX * (240 + 2 * NX)] = {[3221] = map->length, [3225] = 3};
  for (int cell = 0; cell < NX * NY; cell++) {
    file[3600 + 240 * (cell / map->length + 1) + 2 * cell + 1] = map->value[cell];
  }
  write_bytes(path, file, 3600 + 240 * map->lines + 2 * NX * NY);
}

// The shades lie on either side of mid-grey. The interlaced file also has them as linear light.
static void write_png_as(const char *path, const stored *map, int interlace) {
  const int dark = interlace ? 50 : 127, light = interlace ? 60 : 128;
  png_byte shades[NX * NY];
  png_bytep lines[NX];
  for (int cell = 0; cell < NX * NY; cell++) shades[cell] = map->value[cell] ? dark : light;
  for (ptrdiff_t line = 0; line < map->lines; line++) lines[line] = shades + line * map->length;
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file);
  png_set_IHDR(png, info, map->length, map->lines, 8, PNG_COLOR_TYPE_GRAY, interlace, 0, 0);
  if (interlace) png_set_gAMA_fixed(png, info, PNG_FP_1);
  png_set_rows(png, info, lines);
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, NULL);
  png_destroy_write_struct(&png, &info);
  assert_int_equal(fclose(file), 0);
}

static void write_png(const char *path, const stored *map) {
  write_png_as(path, map, PNG_INTERLACE_NONE);
}

static void write_interlaced_png(const char *path, const stored *map) {
  write_png_as(path, map, PNG_INTERLACE_ADAM7);
}

static void bands_of_every_format(void **state) {
  (void)state;
  static const struct {
    const char *path;
    void (*write)(const char *path, const stored *map);
  } formats[] = {
      {"a.f32", write_raw},
      {"a.npy", write_npy},
      {"b.npy", write_fortran_npy},
      {"a.h5", write_hdf5},
      {"a.sgy", write_segy},
      {"a.png", write_png},
      {"b.png", write_interlaced_png},
  };
  static const int bands[][2] = {{0, NY}, {0, 1}, {3, 4}, {5, 4}, {7, 5}, {2, NY}};
  for (size_t i = 0; i < 2 * WS_COUNT(formats); i++) {
    const ws_input input = {formats[i / 2].path, .fastest = "xy"[i % 2]};
    const stored map = store(input.fastest);
    formats[i / 2].write(input.path, &map);
    for (size_t b = 0; b < WS_COUNT(bands); b++) assert_band(&input, bands[b][0], bands[b][1]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(bands_of_every_format)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
