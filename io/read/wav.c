// Wavelets from sound files. Integer samples are scaled so that full scale is 1.
#include <sndfile.h>

#include "io/read/format.h"

// libsndfile reads a truncated file as a shorter sound, so ask what the header had promised.
static bool is_truncated(SNDFILE *sound, const SF_INFO *about) {
  SF_CHUNK_INFO chunk = {.id = "data", .id_size = 4};
  SF_CHUNK_ITERATOR *found = sf_get_chunk_iterator(sound, &chunk);
  if (!found || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR) return false;
  if (chunk.datalen == UINT32_MAX) return false;  // a stream, whose writer could not know
  const int byte_rate = sf_current_byterate(sound);
  if (byte_rate <= 0 || byte_rate % about->samplerate != 0) return false;  // compressed
  return chunk.datalen / (unsigned)(byte_rate / about->samplerate) > about->frames;
}

// Editors save one sound as two equal channels.
static wavesim_status merge_channels(ws_reading *reading, int64_t frames, int channels) {
  double *samples = reading->array->data;
  for (int64_t i = 0; i < frames * channels; i++) {
    if (samples[i] == samples[i - i % channels]) continue;
    if (reading->input->for_array) return WAVESIM_OK;
    return WS_BAD_FILE(reading, "has %d channels that differ; save one as a mono file", channels);
  }
  for (int64_t frame = 0; frame < frames; frame++) samples[frame] = samples[frame * channels];
  reading->array->columns = 1;
  return WAVESIM_OK;
}

static wavesim_status read_sound(ws_reading *reading, SNDFILE *sound, const SF_INFO *about) {
  if (is_truncated(sound, about)) return WS_BAD_FILE(reading, "is truncated");
  if (about->frames < 1) return WS_BAD_FILE(reading, "holds no samples");
  WS_TRY(ws_found_array(reading, WS_ARRAY_FLOAT64, about->frames, about->channels));
  reading->array->rate = about->samplerate;
  if (sf_readf_double(sound, reading->array->data, about->frames) != about->frames) {
    return WS_BAD_FILE(reading, "is truncated or corrupt");
  }
  return merge_channels(reading, about->frames, about->channels);
}

wavesim_status ws_read_wav_wavelet(ws_reading *reading) {
  SF_INFO about = {0};
  SNDFILE *sound = sf_open(reading->input->path, SFM_READ, &about);
  if (!sound) {
    return WS_BAD_FILE(reading, "is truncated, corrupt or not a WAV file: %s", sf_strerror(NULL));
  }
  const wavesim_status status = read_sound(reading, sound, &about);
  sf_close(sound);
  return status;
}
