// What the tests of parsers share: a scratch folder, and seeded damage to a valid input.
#pragma once

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/basics.h"

static inline void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("expected <%s> in <%s>", part, text);
}

// A group's set-up and tear-down, which run it in a folder of its own.
static inline int enter_scratch(void **folder) {
  static char name[] = "/tmp/wavesim-test-XXXXXX";
  *folder = mkdtemp(name);
  return *folder ? chdir(name) : -1;
}

static inline int remove_entry(const char *path, const struct stat *about, int kind,
                               struct FTW *walk) {
  (void)about, (void)kind, (void)walk;
  return remove(path);
}

static inline int leave_scratch(void **folder) {
  return nftw(*folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void write_bytes(const char *path, const void *bytes, size_t count) {
  remove(path);  // emptying a file in place makes some file systems sync it
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(bytes, 1, count, file), count);
  assert_int_equal(fclose(file), 0);
}

static inline void write_text(const char *path, const char *text) {
  write_bytes(path, text, strlen(text));
}

// SplitMix64.
static inline uint64_t random_bits(uint64_t *seed) {
  uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

static inline size_t random_below(uint64_t *seed, size_t limit) {
  return random_bits(seed) % limit;
}

// Any normal float64, with every exponent as likely.
static inline double random_number(uint64_t *seed) {
  const uint64_t exponent = 1 + random_below(seed, 2046);
  const uint64_t bits = (random_bits(seed) & UINT64_C(0x800fffffffffffff)) | exponent << 52;
  double number = 0;
  memcpy(&number, &bits, sizeof number);
  return number;
}

// Changes, copies or deletes a few short stretches; returns the new size, which is not larger.
static inline size_t mutate(uint64_t *seed, uint8_t *bytes, size_t size) {
  static const char telling[] = "{}[]()\"';,.=#/*\\@-+e019 \t\r\n\xff";
  for (size_t edits = 1 + random_below(seed, 3); edits > 0 && size > 16; edits--) {
    const size_t length = 1 + random_below(seed, 8);
    const size_t at = random_below(seed, size - length);
    const size_t edit = random_below(seed, 4);
    if (edit == 0) bytes[at] ^= 1U << random_below(seed, 8);
    if (edit == 1) bytes[at] = (uint8_t)telling[random_below(seed, sizeof telling)];
    if (edit == 2) memmove(bytes + at, bytes + random_below(seed, size - length), length);
    if (edit == 3) memmove(bytes + at, bytes + at + length, (size -= length) - at);
  }
  return size;
}
