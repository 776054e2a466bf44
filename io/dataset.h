// What results and checkpoints are made of: a header of attributes, and datasets, with checksums.
#pragma once

#include "base/basics.h"

typedef enum { WS_REAL, WS_INTEGER, WS_UNSIGNED, WS_STRING } ws_value_kind;

enum { WS_MAX_RANK = 4, WS_MAX_NAME = 256 };

// Data is handled in rows, which run along the last axis. With fewer than two axes, each value is a
// row of its own.
typedef struct {
  char name[WS_MAX_NAME];
  ws_value_kind kind;
  int64_t size;  // of one value, in bytes
  int rank;
  int64_t shape[WS_MAX_RANK];
  int64_t offset;    // of the data in the file; -1 unless it lies there raw and in one piece
  int64_t raw_size;  // of a value there, if it was found in this machine's own format; else 0
  bool is_slice;     // if so, the file's dataset has one more leading axis,
  int64_t slice;     // and this is the part at that index
} ws_dataset;

// Stacking adds a leading axis of length `count`. Slicing selects one index of that axis.
ws_dataset ws_dataset_stack(ws_dataset dataset, int64_t count);
ws_dataset ws_dataset_slice(ws_dataset dataset, int64_t index);

int64_t ws_dataset_rows(const ws_dataset *dataset);
int64_t ws_dataset_columns(const ws_dataset *dataset);
int64_t ws_dataset_row_bytes(const ws_dataset *dataset);
double ws_dataset_bytes(const ws_dataset *dataset);  // cannot overflow

// Whether they have one rank, and one shape from `first_axis` on.
bool ws_dataset_same_shape(const ws_dataset *a, const ws_dataset *b, int first_axis);

// How many rows to move at a time: about a megabyte, which stays in cache between hash and write.
int64_t ws_dataset_block_rows(const ws_dataset *dataset);

// Room for that many rows, from malloc, or NULL.
void *ws_dataset_allocate_block(const ws_dataset *dataset);

// A dataset's checksum is the sum over its rows of XXH3 seeded with the row's number, so that parts
// can be added in any grouping. This returns the sum over `count` rows from row `first`.
uint64_t ws_dataset_hash(const ws_dataset *dataset, int64_t first, int64_t count, const void *rows);

// One member of a header struct, stored as an attribute of the root group. Numbers have 8 bytes,
// and text is an array of char.
typedef struct {
  const char *name;
  ws_value_kind kind;
  size_t offset, size;
} ws_attribute;

#define WS_ATTRIBUTE(header, member, kind) \
  { #member, kind, offsetof(header, member), sizeof(((header *)0)->member) }

// A kind of file, whose name and version are the attributes "format" and "format_version".
typedef struct ws_format {
  const char *name;
  int64_t version;
  const ws_attribute *attributes;
  size_t attribute_count;
  const struct ws_format *earlier;  // the version before it, which is still read; or NULL
} ws_format;

uint64_t ws_header_hash(const ws_format *format, const void *header);
