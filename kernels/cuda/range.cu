// Ranges for profilers. NVTX is all in its header, which some toolkits package apart.
#include "kernels/range.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

void ws_range_begin(const char *name) {
  nvtxRangePushA(name);
}

void ws_range_end(void) {
  nvtxRangePop();
}
#else
void ws_range_begin(const char *) {}
void ws_range_end(void) {}
#endif
