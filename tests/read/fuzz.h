#pragma once

#include <stddef.h>
#include <stdint.h>

// Hands the bytes to each parser of this project's own, and aborts unless it gives either a sound
// array or a clean refusal. This is libFuzzer's entry point too.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
