// The soundness of a MAT-file of versions 5 to 7.
#pragma once

#include "io/read/format.h"

// Refuses one that is cut short, or, if values are to be read, one that fails a checksum.
wavesim_status ws_check_mat_file(const ws_reading *reading);
