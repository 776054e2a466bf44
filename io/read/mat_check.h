// Checks the integrity of a MAT-file of versions 5 to 7.
#pragma once

#include "io/read/format.h"

// Refuses one that is cut short. If values are to be read, it also tests the checksums, and adds to
// `*unpacked` the bytes that the compressed parts hold.
wavesim_status ws_check_mat_file(const ws_reading *reading, int64_t *unpacked);
