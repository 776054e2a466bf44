// The table of input formats: chooses one for a file, or explains why none fits.
#pragma once

#include "io/read/format.h"

// Chooses the format, and has its reader read the open file.
wavesim_status ws_read_any_format(ws_reading *reading);

// The format that would be chosen, or NULL if the user named an unknown one.
const char *ws_format_name(const ws_input *input, ws_purpose purpose);
