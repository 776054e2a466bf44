// The table of input formats: chooses one for a file, or explains why none fits.
#pragma once

#include "io/read/format.h"

typedef enum { WS_FOR_MAP, WS_FOR_WAVELET, WS_FOR_POSITIONS, WS_PURPOSES } ws_purpose;

// Chooses the format, and has its reader read the open file.
wavesim_status ws_read_any_format(ws_reading *reading, ws_purpose purpose);

// The format that would be chosen, or NULL if the user named an unknown one.
const char *ws_format_name(const ws_input *input, ws_purpose purpose);
