// Faults that can be injected into an engine, to test the sentinels. Each changes the report only
// as the real fault would.
#pragma once

#include <stdint.h>

typedef enum {
  WS_DAMAGE_FLIP,        // one bit of one of the engine's arrays changes between two passes
  WS_DAMAGE_NAN,         // a pass computes one NaN
  WS_DAMAGE_MISCOMPUTE,  // a pass computes one number with one wrong bit, and seals it
  WS_DAMAGE_STALL,       // the window's remaining passes return at once
  WS_DAMAGE_DEFECT,      // the remaining passes are slightly wrong everywhere
  WS_DAMAGE_HANG,        // the backend does not answer for 25 seconds
  WS_DAMAGE_CRASH,       // a trap on the GPU, a fatal signal on the CPU
  WS_DAMAGE_DEAD,        // the device reports an error
  WS_DAMAGE_HALO,        // one bit of a slab's ghost rows changes on the way from its neighbour
  WS_DAMAGE_KINDS,
} ws_damage_kind;

// The first three kinds affect the state of `step`, and the others the pass that would produce it.
// A step outside the window counts as the nearest one inside. The seed picks the array, the cell
// and the bit. A slab's passes must match its neighbours', so there the first three take effect at
// the end of the pass and the others at its start. Without a cut, WS_DAMAGE_HALO does nothing.
typedef struct {
  ws_damage_kind kind;
  int64_t step;
  uint64_t seed;
} ws_damage;

enum { WS_MAX_DAMAGES = 64 };

typedef struct {
  int count;
  ws_damage list[WS_MAX_DAMAGES];  // in any order
} ws_damages;
