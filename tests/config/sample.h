#pragma once

#include <stddef.h>
#include <stdint.h>

// A config with every kind of setting.
extern const char every_setting[];

// Aborts unless the bytes are refused with a message that says where, or give a config whose text
// is a fixed point. This is libFuzzer's entry point too.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
