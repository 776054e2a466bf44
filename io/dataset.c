#include "io/dataset.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

ws_dataset ws_dataset_stack(ws_dataset dataset, int64_t count) {
  memmove(dataset.shape + 1, dataset.shape, sizeof(int64_t[WS_MAX_RANK - 1]));
  dataset.shape[0] = count;
  dataset.rank++;
  return dataset;
}

ws_dataset ws_dataset_slice(ws_dataset dataset, int64_t index) {
  memmove(dataset.shape, dataset.shape + 1, sizeof(int64_t[WS_MAX_RANK - 1]));
  dataset.rank--;
  dataset.is_slice = true;
  dataset.slice = index;
  if (dataset.offset >= 0) {
    dataset.offset += index * ws_dataset_rows(&dataset) * ws_dataset_row_bytes(&dataset);
  }
  return dataset;
}

int64_t ws_dataset_rows(const ws_dataset *dataset) {
  const int axes = dataset->rank < 2 ? dataset->rank : dataset->rank - 1;
  int64_t rows = 1;
  for (int axis = 0; axis < axes; axis++) rows *= dataset->shape[axis];
  return rows;
}

int64_t ws_dataset_columns(const ws_dataset *dataset) {
  return dataset->rank < 2 ? 1 : dataset->shape[dataset->rank - 1];
}

int64_t ws_dataset_row_bytes(const ws_dataset *dataset) {
  return ws_dataset_columns(dataset) * dataset->size;
}

double ws_dataset_bytes(const ws_dataset *dataset) {
  double bytes = (double)dataset->size;
  for (int axis = 0; axis < dataset->rank; axis++) bytes *= (double)dataset->shape[axis];
  return bytes;
}

bool ws_dataset_same_shape(const ws_dataset *a, const ws_dataset *b, int first_axis) {
  for (int axis = first_axis; axis < a->rank; axis++) {
    if (a->shape[axis] != b->shape[axis]) return false;
  }
  return a->rank == b->rank;
}

int64_t ws_dataset_block_rows(const ws_dataset *dataset) {
  const int64_t row_bytes = ws_dataset_row_bytes(dataset);
  return ws_divide_up(1 << 20, WS_MAX(row_bytes, 1));
}

void *ws_dataset_allocate_block(const ws_dataset *dataset) {
  return malloc((size_t)(ws_dataset_block_rows(dataset) * ws_dataset_row_bytes(dataset)) + 1);
}

uint64_t ws_dataset_hash(const ws_dataset *dataset, int64_t first, int64_t count,
                         const void *rows) {
  const int64_t bytes = ws_dataset_row_bytes(dataset);
  uint64_t sum = 0;
  for (int64_t row = 0; row < count; row++) {
    sum += XXH3_64bits_withSeed((const char *)rows + row * bytes, (size_t)bytes,
                                (uint64_t)(first + row));
  }
  return sum;
}

uint64_t ws_header_hash(const ws_format *format, const void *header) {
  uint64_t hash = 0;
  for (size_t i = 0; i < format->attribute_count; i++) {
    const ws_attribute *attribute = &format->attributes[i];
    const char *value = (const char *)header + attribute->offset;
    const size_t size = attribute->kind == WS_STRING ? strlen(value) : attribute->size;
    hash = XXH3_64bits_withSeed(value, size, hash);
  }
  return hash;
}
