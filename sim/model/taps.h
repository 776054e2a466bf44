// Builds the sparse matrices that tie nodes to wavelets and to receivers.
#pragma once

#include "kernels/problem.h"

// One entry of such a matrix.
typedef struct {
  ws_node node;
  int64_t owner;  // the wavelet or the receiver
  double weight;
} ws_link;

typedef struct {
  int64_t count, capacity;
  ws_link *at;
} ws_links;

wavesim_status ws_links_add(ws_links *links, ws_link link, wavesim_error *error);

// Adds up those links from `first` on that have the same node. They have one owner and one shot.
void ws_links_merge(ws_links *links, int64_t first);

// The links' distinct nodes, and a matrix with a row for each node or for each of `owners`.
wavesim_status ws_links_by_node(const ws_links *links, ws_nodes *nodes, ws_taps *taps,
                                wavesim_error *error);
wavesim_status ws_links_by_owner(const ws_links *links, int64_t owners, ws_nodes *nodes,
                                 ws_taps *taps, wavesim_error *error);
