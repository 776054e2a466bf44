// SEG-Y's text header: 40 lines of 80 characters that describe the file.
#pragma once

#include <segyio/segy.h>

#include "io/export/format.h"

typedef struct {
  char text[SEGY_TEXT_HEADER_SIZE + 1];  // in ASCII
} ws_segy_text;

ws_segy_text ws_segy_text_of(const ws_export_job *job);
