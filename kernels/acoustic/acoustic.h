// Acoustic waves, for code that builds a problem: set its `physics` to &ws_acoustic, and fill in
// the planes that fields.h describes.
#pragma once

#include "kernels/acoustic/fields.h"
#include "kernels/state.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const ws_physics ws_acoustic;

#ifdef __cplusplus
}
#endif
