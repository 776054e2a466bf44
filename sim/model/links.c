// From footprints to the sparse matrices of the problem.
#include "sim/model/footprint.h"

wavesim_status ws_links_add(ws_links *links, ws_link link, wavesim_error *error) {
  if (links->count == links->capacity) {
    const int64_t capacity = 2 * links->capacity + 64;
    ws_link *grown = realloc(links->at, (size_t)capacity * sizeof *grown);
    if (!grown) return WS_OUT_OF_MEMORY(error);
    links->at = grown;
    links->capacity = capacity;
  }
  links->at[links->count++] = link;
  return WAVESIM_OK;
}

static int compare_nodes(const void *first, const void *second) {
  const ws_node *a = first, *b = second;
  if (a->sheet != b->sheet) return a->sheet - b->sheet;
  return a->y != b->y ? a->y - b->y : a->x - b->x;
}

static wavesim_status list_nodes(const ws_links *links, ws_nodes *nodes, wavesim_error *error) {
  nodes->at = malloc((size_t)(links->count + 1) * sizeof *nodes->at);
  if (!nodes->at) return WS_OUT_OF_MEMORY(error);
  for (int64_t l = 0; l < links->count; l++) nodes->at[l] = links->at[l].node;
  qsort(nodes->at, (size_t)links->count, sizeof *nodes->at, compare_nodes);
  for (int64_t l = 0; l < links->count; l++) {
    if (nodes->count > 0 && compare_nodes(&nodes->at[l], &nodes->at[nodes->count - 1]) == 0)
      continue;
    nodes->at[nodes->count++] = nodes->at[l];
  }
  return WAVESIM_OK;
}

static int64_t index_of(const ws_nodes *nodes, ws_node node) {
  const ws_node *found =
      bsearch(&node, nodes->at, (size_t)nodes->count, sizeof node, compare_nodes);
  return found - nodes->at;
}

// A counting sort, which keeps the links of a row in the order they came: that of the sum.
static wavesim_status make_matrix(const ws_links *links, const ws_nodes *nodes, bool by_node,
                                  ws_taps *taps, wavesim_error *error) {
  taps->first = calloc((size_t)taps->rows + 2, sizeof *taps->first);
  taps->taps = malloc((size_t)(links->count + 1) * sizeof *taps->taps);
  if (!taps->first || !taps->taps) return WS_OUT_OF_MEMORY(error);
  for (int64_t l = 0; l < links->count; l++) {
    taps->first[2 + (by_node ? index_of(nodes, links->at[l].node) : links->at[l].owner)]++;
  }
  for (int64_t row = 0; row < taps->rows; row++) taps->first[row + 2] += taps->first[row + 1];
  for (int64_t l = 0; l < links->count; l++) {
    const int64_t node = index_of(nodes, links->at[l].node), owner = links->at[l].owner;
    const int64_t place = taps->first[1 + (by_node ? node : owner)]++;
    taps->taps[place] = (ws_tap){by_node ? owner : node, links->at[l].weight};
  }
  return WAVESIM_OK;
}

wavesim_status ws_links_by_node(const ws_links *links, ws_nodes *nodes, ws_taps *taps,
                                wavesim_error *error) {
  WS_TRY(list_nodes(links, nodes, error));
  taps->rows = nodes->count;
  return make_matrix(links, nodes, true, taps, error);
}

wavesim_status ws_links_by_owner(const ws_links *links, int64_t owners, ws_nodes *nodes,
                                 ws_taps *taps, wavesim_error *error) {
  WS_TRY(list_nodes(links, nodes, error));
  taps->rows = owners;
  return make_matrix(links, nodes, false, taps, error);
}
