// The tags of the messages that this folder sends between ranks.
#pragma once

#include "sim/solver/exchange.h"

enum { WS_TAG_OUTPUT = WS_FIRST_FREE_TAG, WS_TAG_REPORT, WS_TAG_FINISH };
