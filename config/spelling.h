// Looks up names, and suggests the nearest when one is misspelt.
#pragma once

#include "config/rule.h"

// The rule with this name, and the choice that `word` stands for, in any letter case. Each
// gives NULL if there is none, and then a `hint` with the nearest name or all of them.
const ws_rule *ws_find_rule(const ws_rule *rules, const char *name, wavesim_error *hint);
const ws_choice *ws_find_choice(const ws_choice *choices, const char *word, wavesim_error *hint);
