// Masks from PNG pictures: 1 where a pixel is dark and opaque.
#include <png.h>

#include "io/read/format.h"

typedef struct {
  png_byte grey, alpha;
} pixel;

static wavesim_status refuse(const ws_reading *reading, const png_image *image) {
  return WS_BAD_FILE(reading, "is truncated, corrupt or not a PNG: %s", image->message);
}

static wavesim_status threshold(ws_reading *reading, const pixel *pixels) {
  float *mask = reading->array->data;
  bool picture_varies = false;
  bool mask_varies = false;
  for (int64_t i = 0; i < ws_array_count(reading->array); i++) {
    mask[i] = pixels[i].grey < 128 && pixels[i].alpha >= 128 ? 1.0F : 0.0F;
    picture_varies |= pixels[i].grey != pixels[0].grey || pixels[i].alpha != pixels[0].alpha;
    mask_varies |= mask[i] != mask[0];
  }
  if (mask_varies || !picture_varies) return WAVESIM_OK;
  return WS_BAD_FILE(reading, "all of its shades are %s; draw the mask in black on white",
                     mask[0] != 0 ? "dark" : "light or transparent");
}

static wavesim_status read_pixels(ws_reading *reading, png_image *image) {
  if (!png_image_begin_read_from_stdio(image, reading->file)) return refuse(reading, image);
  const int64_t shape[2] = {image->height, image->width};
  WS_TRY(ws_found_map(reading, 2, shape, WS_ARRAY_FLOAT32));
  if (!reading->array) return WAVESIM_OK;
  pixel *pixels = calloc((size_t)ws_array_count(reading->array), sizeof *pixels);
  if (!pixels) return WS_OUT_OF_MEMORY(reading->error);
  image->format = PNG_FORMAT_GA;
  image->flags |=
      PNG_IMAGE_FLAG_16BIT_sRGB;  // so that half of the range is the threshold there too
  const wavesim_status status = png_image_finish_read(image, NULL, pixels, 0, NULL)
                                    ? threshold(reading, pixels)
                                    : refuse(reading, image);
  free(pixels);
  return status;
}

wavesim_status ws_read_png_map(ws_reading *reading) {
  png_image image = {.version = PNG_IMAGE_VERSION};
  const wavesim_status status = read_pixels(reading, &image);
  png_image_free(&image);
  return status;
}
