// Fills structs from a tree of settings, following tables of rules.
#pragma once

#include "config/rule.h"

#define WS_REFUSE(binder, setting, ...) WS_REJECT((binder)->error, (setting), NULL, __VA_ARGS__)

ws_reader ws_bind_number;   // double
ws_reader ws_bind_whole;    // int64_t
ws_reader ws_bind_flag;     // bool
ws_reader ws_bind_choice;   // int or enum, by rule->choices
ws_reader ws_bind_string;   // const char *
ws_reader ws_bind_path;     // const char *, absolute
ws_reader ws_bind_pair;     // two doubles
ws_reader ws_bind_numbers;  // double[rule->most], and their count; a lone number will do
ws_reader ws_bind_points;   // ws_points
ws_reader ws_bind_group;    // a struct, by rule->schema
ws_reader ws_bind_groups;   // a pointer to such structs, and their count

// `path`, relative to the current folder, as an absolute one.
wavesim_status ws_absolute_path(ws_binder *binder, const char *path, const char **absolute);
