// Two arrays of complex[size][lanes] that can be Fourier transformed. Long ones may lie in a
// scratch file, and then take only a few megabytes of memory.
#pragma once

#include "sim/signal/fourier.h"

// The longest array that is always held in memory, and transformed there in one piece.
enum { WS_SHORT_ARRAY = 1 << 16 };

// A file that grows as it is written.
typedef struct {
  void *context;
  wavesim_status (*read)(void *context, int64_t offset, void *data, int64_t bytes,
                         wavesim_error *error);
  wavesim_status (*write)(void *context, int64_t offset, const void *data, int64_t bytes,
                          wavesim_error *error);
} ws_scratch;

// It remembers its first failure, and from then on does nothing.
typedef struct {
  int64_t size, lanes;
  ws_complex *memory;  // both arrays, or NULL if they are in `scratch`
  const ws_scratch *scratch;
  wavesim_status status;
  wavesim_error *error;
} ws_workspace;

// `size` comes from ws_fourier_size. `scratch` may be NULL, which changes no bit of any result.
ws_workspace ws_workspace_open(int64_t size, int64_t lanes, const ws_scratch *scratch,
                               wavesim_error *error);
wavesim_status ws_workspace_close(ws_workspace *space);  // returns the failure

// Zeroed room for `rows` rows, from malloc. NULL, with the workspace failed, if there is none.
ws_complex *ws_workspace_rows(ws_workspace *space, int64_t rows);

// These copy `count` rows from row `first` of array 0 or 1.
void ws_workspace_get(ws_workspace *space, int array, int64_t first, int64_t count,
                      ws_complex *rows);
void ws_workspace_put(ws_workspace *space, int array, int64_t first, int64_t count,
                      const ws_complex *rows);

// An array is transformed as a matrix with columns of this height. A short one is a single column.
int64_t ws_column_height(int64_t size);

// As ws_fourier. It overwrites the other array.
void ws_workspace_transform(ws_workspace *space, int array);
