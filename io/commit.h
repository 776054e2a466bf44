// How a commit is stored: as a row of words in /run/commits.
//
// Every row has the counts and the checksums of the seven outputs of format version 1. Those of the
// later outputs are added only in a result that has one of them. The attribute "later_outputs" of
// /run/commits then names which, since users may have added datasets of the same names.
#pragma once

#include "io/outputs.h"
#include "io/reader.h"

// A run or a shot has two slots for commits. A commit overwrites the older one, and takes effect
// when /steps_done is set to its step. The current commit is the latest intact one with that step.
typedef struct {
  int64_t number;            // from 1; its parity is its slot
  int64_t step;              // -1 in a shot that has not begun
  int64_t rows[WS_OUTPUTS];  // how many are valid
  uint64_t hash[WS_OUTPUTS];
  uint64_t state_checksum;  // valid only while there are planes
  uint64_t checksum;        // of the words above, as they are stored
} ws_commit;

enum { WS_MAX_COMMIT_WORDS = sizeof(ws_commit) / sizeof(uint64_t) };

// The names of some outputs, each followed by a space.
typedef struct {
  char text[128];
} ws_output_list;

bool ws_is_later_output(int output);
ws_output_list ws_later_outputs(const ws_dataset outputs[WS_OUTPUTS]);  // of those that exist

// The length of a row, which follows from the outputs.
int64_t ws_commit_words(const ws_dataset outputs[WS_OUTPUTS]);

// Sets the commit's checksum too.
void ws_commit_pack(ws_commit *commit, int64_t count, uint64_t *words);

// Returns whether the words match their checksum.
bool ws_commit_unpack(const uint64_t *words, int64_t count, ws_commit *commit);
