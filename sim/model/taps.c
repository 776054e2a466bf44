#include "sim/model/taps.h"

#include <stdlib.h>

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

static int by_node_then_owner(const void *one, const void *other) {
  const ws_link *a = one, *b = other;
  if (a->node.y != b->node.y) return a->node.y - b->node.y;
  return a->node.x != b->node.x ? a->node.x - b->node.x : a->owner < b->owner ? -1 : 1;
}

// While they are sorted, `owner` holds each link's place, which fixes the order of the sums.
void ws_links_merge(ws_links *links, int64_t first) {
  const int64_t end = links->count;
  if (first == end) return;
  const int64_t owner = links->at[first].owner;
  for (int64_t l = first; l < end; l++) links->at[l].owner = l;
  qsort(links->at + first, (size_t)(end - first), sizeof *links->at, by_node_then_owner);
  links->count = first;
  for (int64_t l = first; l < end; l++) {
    const ws_link link = links->at[l];
    ws_link *last = l > first ? &links->at[links->count - 1] : NULL;
    if (last && last->node.x == link.node.x && last->node.y == link.node.y) {
      last->weight += link.weight;
    } else {
      links->at[links->count++] = (ws_link){link.node, owner, link.weight};
    }
  }
}

// The nodes that links touch, as bits over their bounding box, in the order [shot][y][x]. That
// sorts them, and finds each one's index, in time proportional to the links.
typedef struct {
  ws_rect box;
  struct {
    uint64_t bits;
    int64_t before;  // how many bits earlier words have
  } * word;
} node_set;

static int64_t bit_of(const node_set *set, ws_node node) {
  const ws_rect box = set->box;
  return ((int64_t)node.shot * box.height + node.y - box.y) * box.width + node.x - box.x;
}

static int64_t index_of(const node_set *set, ws_node node) {
  const int64_t bit = bit_of(set, node);
  const uint64_t lower = set->word[bit / 64].bits & ((UINT64_C(1) << bit % 64) - 1);
  return set->word[bit / 64].before + __builtin_popcountll(lower);
}

// Returns the number of bits that the set needs.
static int64_t enclose(const ws_links *links, node_set *set) {
  if (links->count == 0) return 0;
  ws_node low = links->at[0].node, high = low;
  for (int64_t l = 1; l < links->count; l++) {
    const ws_node node = links->at[l].node;
    low = (ws_node){.x = WS_MIN(low.x, node.x), .y = WS_MIN(low.y, node.y)};
    high = (ws_node){WS_MAX(high.x, node.x), WS_MAX(high.y, node.y), WS_MAX(high.shot, node.shot)};
  }
  set->box = (ws_rect){low.x, low.y, high.x - low.x + 1, high.y - low.y + 1};
  return bit_of(set, high) + 1;
}

static wavesim_status list_nodes(const ws_links *links, node_set *set, ws_nodes *nodes,
                                 wavesim_error *error) {
  const int64_t words = enclose(links, set) / 64 + 1;
  set->word = calloc((size_t)words, sizeof *set->word);
  if (!set->word) return WS_OUT_OF_MEMORY(error);
  for (int64_t l = 0; l < links->count; l++) {
    const int64_t bit = bit_of(set, links->at[l].node);
    set->word[bit / 64].bits |= UINT64_C(1) << bit % 64;
  }
  for (int64_t w = 0; w < words; w++) {
    if (set->word[w].bits == 0) continue;
    set->word[w].before = nodes->count;
    nodes->count += __builtin_popcountll(set->word[w].bits);
  }
  nodes->at = malloc((size_t)(nodes->count + 1) * sizeof *nodes->at);
  if (!nodes->at) return WS_OUT_OF_MEMORY(error);
  for (int64_t l = 0; l < links->count; l++) {
    nodes->at[index_of(set, links->at[l].node)] = links->at[l].node;
  }
  return WAVESIM_OK;
}

// A counting sort. It must be stable, because the order of a row's links is the order of its sum.
static wavesim_status sort_taps(const ws_links *links, const node_set *set, bool by_node,
                                ws_taps *taps, wavesim_error *error) {
  taps->first = calloc((size_t)taps->rows + 2, sizeof *taps->first);
  taps->taps = malloc((size_t)(links->count + 1) * sizeof *taps->taps);
  if (!taps->first || !taps->taps) return WS_OUT_OF_MEMORY(error);
  for (int64_t l = 0; l < links->count; l++) {
    taps->first[2 + (by_node ? index_of(set, links->at[l].node) : links->at[l].owner)]++;
  }
  for (int64_t row = 0; row < taps->rows; row++) taps->first[row + 2] += taps->first[row + 1];
  for (int64_t l = 0; l < links->count; l++) {
    const int64_t node = index_of(set, links->at[l].node), owner = links->at[l].owner;
    const int64_t place = taps->first[1 + (by_node ? node : owner)]++;
    taps->taps[place] = (ws_tap){by_node ? owner : node, links->at[l].weight};
  }
  return WAVESIM_OK;
}

static wavesim_status make_matrix(const ws_links *links, bool by_node, ws_nodes *nodes,
                                  ws_taps *taps, wavesim_error *error) {
  node_set set = {0};
  wavesim_status status = list_nodes(links, &set, nodes, error);
  if (by_node) taps->rows = nodes->count;
  if (status == WAVESIM_OK) status = sort_taps(links, &set, by_node, taps, error);
  free(set.word);
  return status;
}

wavesim_status ws_links_by_node(const ws_links *links, ws_nodes *nodes, ws_taps *taps,
                                wavesim_error *error) {
  return make_matrix(links, true, nodes, taps, error);
}

wavesim_status ws_links_by_owner(const ws_links *links, int64_t owners, ws_nodes *nodes,
                                 ws_taps *taps, wavesim_error *error) {
  taps->rows = owners;
  return make_matrix(links, false, nodes, taps, error);
}
