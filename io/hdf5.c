#include "io/hdf5.h"

#include <stdlib.h>
#include <string.h>

void ws_hdf5_start(void) {
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static herr_t explain_innermost(unsigned depth, const H5E_error2_t *entry, void *error) {
  if (depth > 0 || !entry->desc) return 0;
  // HDF5 describes a failed system call by a dump of its arguments, of which only errno is useful.
  static const char marker[] = "errno = ";
  const char *number = strstr(entry->desc, marker);
  ws_explain(error, "%s",
             number ? strerror((int)strtol(number + strlen(marker), NULL, 10)) : entry->desc);
  return 0;
}

void ws_hdf5_explain(wavesim_error *error) {
  ws_explain(error, "HDF5 failed");
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, explain_innermost, error);
}

hid_t ws_hdf5_access(void) {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_sec2(access);
  H5Pset_file_locking(access, false, true);
  // Files of HDF5 1.8 are read everywhere, and are the first to checksum their metadata.
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  return access;
}

static herr_t note_lock_failure(WS_UNUSED unsigned depth, const H5E_error2_t *entry, void *found) {
  *(bool *)found |= entry->min_num == H5E_CANTLOCKFILE;
  return 0;
}

wavesim_status ws_hdf5_open(const char *path, unsigned mode, hid_t *file, wavesim_error *error) {
  ws_hdf5_start();
  const hid_t access = ws_hdf5_access();
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST);
  *file = H5Fopen(path, mode, access);
  bool is_locked = false;
  if (*file < 0) {
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_lock_failure, &is_locked);
    ws_hdf5_explain(error);
  }
  H5Pclose(access);
  if (!is_locked) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s: cannot take the lock that HDF5_USE_FILE_LOCKING asks for; close the file in "
                 "other programs, or unset that variable",
                 path);
}

hid_t ws_hdf5_type(ws_value_kind kind, size_t size) {
  if (kind == WS_REAL) return H5Tcopy(size == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
  if (kind == WS_INTEGER) return H5Tcopy(H5T_NATIVE_INT64);
  if (kind == WS_UNSIGNED) return H5Tcopy(H5T_NATIVE_UINT64);
  const hid_t text = H5Tcopy(H5T_C_S1);
  H5Tset_size(text, size);
  H5Tset_cset(text, H5T_CSET_UTF8);
  return text;
}
