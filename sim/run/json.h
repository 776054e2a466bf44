// JSON values for what Jansson would refuse. Each is NULL only when memory runs out.
#pragma once

#include <jansson.h>

#include "base/basics.h"

// A string in which every byte that is not part of valid UTF-8 has become U+FFFD; null for NULL.
json_t *ws_json_text(const char *text);

// A number, or null for a NaN or an Inf.
json_t *ws_json_number(double value);

// Sixteen hexadecimal digits.
json_t *ws_json_hex(uint64_t value);
