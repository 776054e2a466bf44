// A result of wavesim as an input: its traces are wavelets, and its receivers are positions.
#pragma once

#include "io/read/format.h"

// Whether the reading asks for one of those, and its file is a result.
bool ws_reads_result(const ws_reading *reading);

// Gives traces as [time][receiver], and positions as [receiver][2]. Both are verified.
ws_format_reader ws_read_result;
