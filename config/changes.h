// Overrides that wavesim makes itself, to put what it has worked out into a config.
#pragma once

#include "config/config.h"

enum { WS_MAX_CHANGES = 12 };

// Starts zeroed.
typedef struct {
  int count;
  char text[WS_MAX_CHANGES][96];
} ws_changes;

// Adds "path=value". A number needs %.17g to keep its bits.
void ws_changes_add(ws_changes *changes, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// A new config, as from ws_config_parse.
wavesim_status ws_config_change(const ws_config *config, const ws_changes *changes,
                                ws_config **changed, wavesim_error *error);

// Whether the config was given this setting of `group`, and did not take the default.
bool ws_config_gives(ws_origin group, const char *member);
