// What the shapes make of a small rectangle, such as a quarter of a cell.
//
// The rectangle is sampled along WS_LINES lines in each direction, its sides included, with one bit
// for each sample. An obstacle sets at least one bit of every line that crosses it, however thin it
// is. Lines and bits count from the rectangle's origin, so its mirror image has the same samples.
#pragma once

#include "sim/model/patch.h"

enum {
  WS_WORDS = 4,  // on a line: one for each gap between the lines across it
  WS_LINES = WS_WORDS + 1,
  WS_LINE_BITS = 64 * WS_WORDS,
  WS_SAMPLE_WORDS = 2 * WS_LINES * WS_WORDS,
};

typedef struct {
  ws_ray ray[2];
  int cell;  // of the patch, and not at its edge. Maps and masks have their values at its node.
} ws_quadrant;

typedef union {
  uint64_t word[2][WS_LINES][WS_WORDS];  // by the axis along which a line runs
  uint64_t all[WS_SAMPLE_WORDS];
} ws_samples;

// A part of a quadrant that has one medium.
typedef struct {
  ws_samples samples;
  int shape;  // the last that covers it, or WS_BACKGROUND
  ws_obstacle obstacle;
  // Outside obstacles:
  double property[WS_PROPERTIES];  // only those that the model has
  bool is_thin;                    // no node nearby has one of its properties' maps
} ws_piece;

static inline double ws_density_in(const ws_builder *builder, const double *property) {
  return builder->model->has_property[WS_DENSITY] ? property[WS_DENSITY] : 1.0;
}

// Visits the pieces, but for any whose maps have no valid value nearby. The patch must hold the
// values at its nodes.
typedef void ws_piece_visitor(const ws_piece *piece, void *context);
void ws_each_piece(const ws_builder *builder, const ws_medium_patch *patch,
                   const ws_quadrant *quadrant, ws_piece_visitor *visit, void *context);

// Of a line in a mean over the quadrant, by the trapezoid rule.
static inline double ws_line_weight(int line) {
  return (line % WS_WORDS == 0 ? 0.5 : 1.0) / WS_WORDS;
}

// The share of a line, and of the quadrant's area, that samples cover.
double ws_line_share(const uint64_t line[WS_WORDS]);
double ws_area_share(const ws_samples *samples);

// The share of a line that lies before its first set bit, and after its last; INFINITY without one.
double ws_share_before(const uint64_t line[WS_WORDS]);
double ws_share_after(const uint64_t line[WS_WORDS]);

static inline bool ws_line_has(const uint64_t line[WS_WORDS], int bit) {
  return line[bit / 64] >> bit % 64 & 1;
}

// These combine sets of samples. The first two return whether any sample is left.
bool ws_samples_keep(ws_samples *samples, const ws_samples *kept);
bool ws_samples_remove(ws_samples *samples, const ws_samples *removed);
void ws_samples_add(ws_samples *samples, const ws_samples *added);
