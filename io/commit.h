// How a commit is stored: as a row of words in /run/commits.
//
// Every row has the counts and the checksums of the seven outputs of format version 1. Those of the
// later outputs are added only in a result that has one of them. The attribute "later_outputs" of
// /run/commits then names which, since users may have added datasets of the same names.
#pragma once

#include "io/result_format.h"

enum { WS_MAX_COMMIT_WORDS = sizeof(ws_commit) / sizeof(uint64_t) };

// The names of some outputs, each followed by a space.
typedef struct {
  char text[128];
} ws_output_list;

bool ws_is_later_output(int output);
ws_output_list ws_later_outputs(const ws_result_datasets *datasets);  // of those that it has

// The length of a row, which follows from the outputs.
int64_t ws_commit_words(const ws_result_datasets *datasets);

// Sets the commit's checksum too.
void ws_commit_pack(ws_commit *commit, int64_t count, uint64_t *words);

// Returns whether the words match their checksum.
bool ws_commit_unpack(const uint64_t *words, int64_t count, ws_commit *commit);
