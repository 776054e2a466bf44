#include "io/commit.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum { FIRST_OUTPUTS = 7, SHORT_ROW = 4 + 2 * FIRST_OUTPUTS };

bool ws_is_later_output(int output) {
  return output == WS_TRACES_VX || output == WS_TRACES_VY || output > WS_SERIES + WS_RESULT_PHASE;
}

ws_output_list ws_later_outputs(const ws_dataset outputs[WS_OUTPUTS]) {
  ws_output_list list = {""};
  for (int i = 0; i < WS_OUTPUTS; i++) {
    if (!ws_is_later_output(i) || outputs[i].rank == 0) continue;
    const size_t length = strlen(list.text);
    snprintf(list.text + length, sizeof list.text - length, "%s ", ws_output_names[i]);
  }
  return list;
}

int64_t ws_commit_words(const ws_dataset outputs[WS_OUTPUTS]) {
  return ws_later_outputs(outputs).text[0] ? WS_MAX_COMMIT_WORDS : SHORT_ROW;
}

// The member that each of `count` words holds.
static void list_members(ws_commit *commit, int64_t count, void **member) {
  *member++ = &commit->number;
  *member++ = &commit->step;
  for (int later = 0; later <= (count > SHORT_ROW); later++) {
    for (int i = 0; i < WS_OUTPUTS; i++) {
      if (ws_is_later_output(i) == later) *member++ = &commit->rows[i];
    }
    for (int i = 0; i < WS_OUTPUTS; i++) {
      if (ws_is_later_output(i) == later) *member++ = &commit->hash[i];
    }
  }
  *member++ = &commit->state_checksum;
  *member = &commit->checksum;
}

static uint64_t checksum_of(const uint64_t *words, int64_t count) {
  return XXH3_64bits(words, (size_t)(count - 1) * sizeof *words);
}

void ws_commit_pack(ws_commit *commit, int64_t count, uint64_t *words) {
  void *member[WS_MAX_COMMIT_WORDS];
  list_members(commit, count, member);
  for (int64_t i = 0; i < count; i++) memcpy(&words[i], member[i], sizeof *words);
  commit->checksum = words[count - 1] = checksum_of(words, count);
}

bool ws_commit_unpack(const uint64_t *words, int64_t count, ws_commit *commit) {
  void *member[WS_MAX_COMMIT_WORDS];
  *commit = (ws_commit){0};
  list_members(commit, count, member);
  for (int64_t i = 0; i < count; i++) memcpy(member[i], &words[i], sizeof *words);
  return commit->checksum == checksum_of(words, count);
}
