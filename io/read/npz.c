// Maps from the archives of numpy.savez, which are ZIP files of .npy files.
#include <string.h>
#include <zip.h>

#include "io/read/choice.h"
#include "io/read/npy.h"

static ssize_t read_entry(void *entry, char *buffer, size_t bytes) {
  return zip_fread(entry, buffer, bytes);
}

static int close_entry(void *entry) {
  return zip_fclose(entry);
}

// Makes `member` a reading of one entry, whose file is to be closed.
static wavesim_status open_member(const ws_reading *reading, zip_t *archive, const char *name,
                                  ws_reading *member) {
  zip_stat_t about;
  zip_file_t *entry = zip_stat(archive, name, 0, &about) == 0 ? zip_fopen(archive, name, 0) : NULL;
  if (!entry) return WS_BAD_FILE(reading, "cannot read %s: %s", name, zip_strerror(archive));
  *member = *reading;
  member->is_stream = true;
  member->bytes = (int64_t)about.size;
  member->file =
      fopencookie(entry, "r", (cookie_io_functions_t){.read = read_entry, .close = close_entry});
  if (member->file) return WAVESIM_OK;
  zip_fclose(entry);
  return WS_OUT_OF_MEMORY(reading->error);
}

static wavesim_status offer(const ws_reading *reading, zip_t *archive, const char *name,
                            ws_choice_of_map *choice) {
  const char *ending = name ? strrchr(name, '.') : NULL;
  if (!ending || strcmp(ending, ".npy") != 0) return WAVESIM_OK;
  ws_reading member;
  WS_TRY(open_member(reading, archive, name, &member));
  ws_npy_header header;
  const bool has_shape = ws_read_npy_shape(&member, &header) == WAVESIM_OK;
  fclose(member.file);
  char key[256];
  snprintf(key, sizeof key, "%.*s", (int)(ending - name), name);
  ws_offer_array(reading, choice, key, has_shape ? header.rank : -1, header.shape);
  return WAVESIM_OK;
}

// An entry's checksum is verified when its end is reached.
static wavesim_status read_to_end(const ws_reading *member) {
  for (char rest[1 << 16]; fread(rest, 1, sizeof rest, member->file) == sizeof rest;) continue;
  if (!ferror(member->file)) return WAVESIM_OK;
  return WS_BAD_FILE(member, "is corrupt: its values do not match their checksum");
}

static wavesim_status read_archive(ws_reading *reading, zip_t *archive) {
  ws_choice_of_map choice = {0};
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
    WS_TRY(offer(reading, archive, zip_get_name(archive, (zip_uint64_t)i, 0), &choice));
  }
  const char *key;
  WS_TRY(ws_choose_array(reading, &choice, &key));
  char name[sizeof choice.maps.names + sizeof ".npy"];
  snprintf(name, sizeof name, "%s.npy", key);
  ws_reading member;
  WS_TRY(open_member(reading, archive, name, &member));
  wavesim_status status = ws_read_npy_map(&member);
  if (status == WAVESIM_OK && member.array) status = read_to_end(&member);
  fclose(member.file);
  member.file = reading->file;
  *reading = member;
  return status;
}

wavesim_status ws_read_npz_map(ws_reading *reading) {
  zip_t *archive = zip_open(reading->input->path, ZIP_RDONLY, NULL);
  if (!archive) {
    return WS_BAD_FILE(reading, "is truncated, corrupt or not a .npz file as numpy.savez writes");
  }
  const wavesim_status status = read_archive(reading, archive);
  zip_discard(archive);
  return status;
}
