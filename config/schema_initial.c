// The settings of the initial field.
#include "config/schema.h"

#define WS_TARGET WS_TYPE_OF(spec.initial)
static const ws_rule initial_rules[] = {{WS_RULE(pressure, ws_bind_map), .replaceable = true}, {0}};
const ws_schema ws_initial_schema = WS_SCHEMA(initial_rules, NULL);
