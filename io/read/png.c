// Masks from PNG pictures: 1 where a pixel is dark and opaque. They are decoded a row at a time.
#include <png.h>

#include "io/read/format.h"

typedef struct {
  png_byte grey, alpha;
} pixel;

typedef struct {
  ws_reading *reading;
  png_structp png;
  png_infop info;
  pixel *row;
  // Of the whole picture, whichever rows are wanted.
  pixel first;
  bool begun, picture_varies, mask_varies;
} decoder;

// The pixels of one pass lie 2^shift apart along each axis. Only an interlaced file has several.
typedef struct {
  int64_t start[2], shift[2];
} pass;

static void on_png_error(png_structp png, png_const_charp message) {
  ws_explain(png_get_error_ptr(png), "is truncated, corrupt or not a PNG: %s", message);
  png_longjmp(png, 1);
}

static void on_png_warning(png_structp png, png_const_charp message) {
  (void)png, (void)message;
}

// Requests 8-bit sRGB grey and 8-bit alpha. A file is taken to be sRGB unless it says otherwise.
static void ask_for_pixels(png_structp png, png_infop info) {
  png_set_expand(png);
  png_set_scale_16(png);
  // Asking this of a picture that is grey already would switch off its gamma correction.
  if (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR) {
    png_set_rgb_to_gray_fixed(png, PNG_ERROR_ACTION_NONE, -1, -1);
  }
  png_set_alpha_mode_fixed(png, PNG_ALPHA_PNG, PNG_DEFAULT_sRGB);
  png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
  png_read_update_info(png, info);
}

static bool is_dark(pixel shade) {
  return shade.grey < 128 && shade.alpha >= 128;
}

static void take_pixel(decoder *work, pixel shade, int64_t column, int64_t row) {
  if (!work->begun) work->first = shade;
  work->begun = true;
  work->picture_varies |= shade.grey != work->first.grey || shade.alpha != work->first.alpha;
  work->mask_varies |= is_dark(shade) != is_dark(work->first);
  ws_array *mask = work->reading->array;
  *(work->reading->transposed ? &column : &row) -= work->reading->first_row;
  if (row < 0 || row >= mask->rows || column < 0 || column >= mask->columns) return;
  ws_array_set(mask, row * mask->columns + column, is_dark(shade));
}

static void read_pass(decoder *work, pass part, int64_t width, int64_t height) {
  if (part.start[0] >= width) return;
  for (int64_t row = part.start[1]; row < height; row += 1 << part.shift[1]) {
    png_read_row(work->png, (png_bytep)work->row, NULL);
    const pixel *next = work->row;
    for (int64_t column = part.start[0]; column < width; column += 1 << part.shift[0]) {
      take_pixel(work, *next++, column, row);
    }
  }
}

static void read_passes(decoder *work, int64_t width, int64_t height) {
  if (png_get_interlace_type(work->png, work->info) == PNG_INTERLACE_NONE) {
    read_pass(work, (pass){0}, width, height);
    return;
  }
  for (int p = 0; p < PNG_INTERLACE_ADAM7_PASSES; p++) {
    const pass part = {{PNG_PASS_START_COL(p), PNG_PASS_START_ROW(p)},
                       {PNG_PASS_COL_SHIFT(p), PNG_PASS_ROW_SHIFT(p)}};
    read_pass(work, part, width, height);
  }
}

static wavesim_status decode(decoder *work) {
  ws_reading *reading = work->reading;
  png_init_io(work->png, reading->file);
  png_set_benign_errors(work->png, 1);
  png_read_info(work->png, work->info);
  const int64_t shape[2] = {png_get_image_height(work->png, work->info),
                            png_get_image_width(work->png, work->info)};
  WS_TRY(ws_found_map(reading, 2, shape, WS_ARRAY_FLOAT32));
  if (!reading->array) return WAVESIM_OK;
  ask_for_pixels(work->png, work->info);
  work->row = malloc(png_get_rowbytes(work->png, work->info));
  if (!work->row) return WS_OUT_OF_MEMORY(reading->error);
  read_passes(work, shape[1], shape[0]);
  if (work->mask_varies || !work->picture_varies) return WAVESIM_OK;
  return WS_BAD_FILE(reading, "all of its shades are %s; draw the mask in black on white",
                     is_dark(work->first) ? "dark" : "light or transparent");
}

// libpng leaves by a long jump when it fails.
static wavesim_status try_to_decode(decoder *work) {
  if (setjmp(png_jmpbuf(work->png))) return WAVESIM_BAD_INPUT;
  return decode(work);
}

wavesim_status ws_read_png_map(ws_reading *reading) {
  decoder work = {.reading = reading};
  work.png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, reading->error, on_png_error, on_png_warning);
  work.info = png_create_info_struct(work.png);
  const wavesim_status status = work.info ? try_to_decode(&work) : WS_OUT_OF_MEMORY(reading->error);
  png_destroy_read_struct(&work.png, &work.info, NULL);
  free(work.row);
  return status;
}
