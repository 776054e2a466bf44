// Faults that can be injected into an engine, to test the sentinels. Each changes the report only
// as the real fault would.
#pragma once

#include <stdint.h>

typedef enum {
  WS_FAULT_FLIP,         // one bit of one of the engine's arrays changes between two passes
  WS_FAULT_NAN,          // a pass computes one NaN
  WS_FAULT_MISCOMPUTE,   // a pass computes one number with one wrong bit, and seals it
  WS_FAULT_STALL,        // the window's remaining passes return at once
  WS_FAULT_DEFECT,       // the remaining passes are slightly wrong everywhere
  WS_FAULT_HANG,         // the backend does not answer for 25 seconds
  WS_FAULT_CRASH,        // a trap on the GPU, a fatal signal on the CPU
  WS_FAULT_DEAD,         // the device reports an error
  WS_FAULT_HALO,         // one bit of a slab's ghost rows changes on the way from its neighbour
  WS_FAULT_MAP,          // a pass computes one of a map's sums with one wrong bit
  WS_FAULT_TABLE,        // one entry of a segment's tables is computed with one wrong bit
  WS_FAULT_COEFFICIENT,  // so is one number of a model or of a constant table, before it is sealed
  WS_FAULT_WORKLIST,     // one bit of the backend's work lists changes, if it has any
  WS_FAULT_DERIVED,      // one number of a final map or of an export is computed with one wrong bit
  WS_FAULT_CHECK,        // one bit of the sum or the sketches of superposition changes
  WS_FAULT_RESIDENT,     // one bit of a state that stays on a GPU's chip, or of its halos, changes
  WS_FAULT_KINDS,
} ws_fault_kind;

// The first three kinds affect the state of `step`, and the others the pass that would produce it.
// A step outside the segment counts as the nearest one inside. The seed picks the array, the cell
// and the bit. A slab's passes must match its neighbours', so there the first three take effect at
// the end of the pass and the others at its start. Without a cut, WS_FAULT_HALO does nothing.
// WS_FAULT_TABLE strikes a probe as it is sampled. A segment takes one each of that kind,
// WS_FAULT_MAP and WS_FAULT_RESIDENT, and neither WS_FAULT_COEFFICIENT nor WS_FAULT_DERIVED.
typedef struct {
  ws_fault_kind kind;
  int64_t step;
  uint64_t seed;
} ws_injection;

enum { WS_MAX_INJECTIONS = 64 };

typedef struct {
  int count;
  ws_injection list[WS_MAX_INJECTIONS];  // in any order
} ws_injections;
