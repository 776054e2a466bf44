#include "config/spelling.h"

#include <string.h>

#include "base/text.h"

enum { LONGEST = 32 };  // characters that are compared; every valid name is shorter

typedef struct {
  const char *word;
  const char *nearest;
  int distance;
  char all[512];
} search;

static int folded(char character) {
  if (character == '-' || character == ' ') return '_';
  return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

// How many insertions, deletions, changes and swaps of neighbours turn one into the other.
static int edit_distance(const char *a, const char *b) {
  const int rows = (int)strnlen(a, LONGEST);
  const int columns = (int)strnlen(b, LONGEST);
  int cost[LONGEST + 1][LONGEST + 1] = {{0}};
  for (int i = 0; i <= rows; i++) {
    for (int j = 0; j <= columns; j++) {
      int least = i + j;
      if (i > 0 && j > 0) {
        least = cost[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1]));
        least = WS_MIN(least, WS_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
      }
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        least = WS_MIN(least, cost[i - 2][j - 2] + 1);
      }
      cost[i][j] = least;
    }
  }
  return cost[rows][columns];
}

static void consider(search *state, const char *name) {
  const int distance = edit_distance(state->word, name);
  if (!state->nearest || distance < state->distance) {
    state->nearest = name;
    state->distance = distance;
  }
  ws_text_list(state->all, sizeof state->all, name);
}

static void suggest(const search *state, const char *plural, wavesim_error *hint) {
  if (state->nearest && 2 * (size_t)state->distance <= strlen(state->word)) {
    ws_explain(hint, "did you mean \"%s\"? The %s are %s", state->nearest, plural, state->all);
  } else {
    ws_explain(hint, "the %s are %s", plural, state->all);
  }
}

const ws_rule *ws_find_rule(const ws_rule *rules, const char *name, wavesim_error *hint) {
  for (const ws_rule *rule = rules; rule->name; rule++) {
    if (strcmp(rule->name, name) == 0) return rule;
  }
  search state = {.word = name};
  for (const ws_rule *rule = rules; rule->name; rule++) consider(&state, rule->name);
  suggest(&state, "settings here", hint);
  return NULL;
}

const ws_choice *ws_find_choice(const ws_choice *choices, const char *word, wavesim_error *hint) {
  search state = {.word = word};
  for (const ws_choice *choice = choices; choice->name; choice++) {
    consider(&state, choice->name);
    if (state.distance == 0) return choice;
  }
  suggest(&state, "choices", hint);
  return NULL;
}
