// Builds the stages and the tables of a ws_signal_job, for a linear map or for its transpose.
#pragma once

#include "kernels/complex.h"
#include "kernels/signal_job.h"

// The longest signal, for which all indices still fit in 32 bits.
enum { WS_LONGEST_PLANNED = 1 << 28 };

typedef struct {
  int32_t row, column;
  double weight;
} ws_entry;

// Start with all zeros but `is_transposed`, and add the stages of the map itself, in order. It
// remembers a lack of memory, and from then on does nothing.
typedef struct {
  bool is_transposed;
  bool has_failed;
  ws_stages stages;
  char *tables;
  size_t bytes;       // of the tables
  ws_entry *entries;  // of the matrix that is being added
  int64_t entry_count, entry_room;
} ws_plan;

// A matrix is its entries and then its size. A row's entries are summed in the order given.
void ws_plan_entry(ws_plan *plan, int64_t row, int64_t column, double weight);
void ws_plan_matrix(ws_plan *plan, int64_t rows, int64_t columns);

// The entries that multiply a complex number by `factor`. A vector of `size` complex numbers has
// all the real parts first.
void ws_plan_product(ws_plan *plan, int64_t size, int64_t row, int64_t column, ws_complex factor);

// With the bits of ws_workspace_transform.
void ws_plan_fourier(ws_plan *plan, int64_t size);

void ws_plan_release(ws_plan *plan);
