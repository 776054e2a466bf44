// matio returns whatever it could read of a file that is cut short or whose checksum fails.
#include "io/read/mat_check.h"

#include <zlib.h>

#include "io/read/encoding.h"

enum { FILE_HEADER = 128, COMPRESSED = 15 };

// Whether the file's next `bytes` are one zlib stream that matches its checksum.
static bool inflates(FILE *file, int64_t bytes, z_stream *stream) {
  unsigned char packed[1 << 14], unpacked[1 << 16];
  int status = Z_OK;
  while (status == Z_OK) {
    if (stream->avail_in == 0) {
      stream->next_in = packed;
      stream->avail_in = (unsigned)fread(packed, 1, WS_MIN(sizeof packed, (size_t)bytes), file);
      bytes -= stream->avail_in;
    }
    stream->next_out = unpacked;
    stream->avail_out = sizeof unpacked;
    status = inflate(stream, Z_NO_FLUSH);
  }
  stream->next_in = stream->next_out = NULL;
  return status == Z_STREAM_END;
}

static wavesim_status check_compressed(const ws_reading *reading, int64_t bytes,
                                       int64_t *unpacked) {
  z_stream stream = {0};
  if (inflateInit(&stream) != Z_OK) return WS_OUT_OF_MEMORY(reading->error);
  const bool is_intact = inflates(reading->file, bytes, &stream);
  *unpacked += (int64_t)stream.total_out;
  inflateEnd(&stream);
  return is_intact ? WAVESIM_OK : WS_BAD_FILE(reading, "is corrupt: a checksum does not match");
}

// The header ends in "MI" if the file is big-endian. Then come elements, each behind its type and
// its length in bytes.
wavesim_status ws_check_mat_file(const ws_reading *reading, int64_t *unpacked) {
  fseeko(reading->file, FILE_HEADER - 2, SEEK_SET);
  const ws_encoding word = {WS_UNSIGNED_INT, 4, fgetc(reading->file) == 'M'};
  unsigned char tag[8];
  for (int64_t at = FILE_HEADER; at + (int64_t)sizeof tag <= reading->bytes;) {
    if (fseeko(reading->file, at, SEEK_SET) != 0 || fread(tag, sizeof tag, 1, reading->file) != 1) {
      return WS_BAD_FILE(reading, "cannot be read");
    }
    const int64_t bytes = (int64_t)ws_decode_one(word, tag + 4);
    at += (int64_t)sizeof tag + bytes;
    if (at > reading->bytes) return WS_BAD_FILE(reading, "is truncated");
    if (reading->array && ws_decode_one(word, tag) == COMPRESSED) {
      WS_TRY(check_compressed(reading, bytes, unpacked));
    }
  }
  return WAVESIM_OK;
}
