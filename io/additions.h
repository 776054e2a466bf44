// Keeps what users have added to a result when that file is rewritten.
#pragma once

#include "base/error.h"

// Copies each dataset, group, link and attribute of the HDF5 file `from` that the file `to` lacks.
// Datasets keep their dimension scales, except scales whose length has changed. Any other reference
// would not survive a copy, and is refused.
wavesim_status ws_copy_additions(const char *from, const char *to, wavesim_error *error);
