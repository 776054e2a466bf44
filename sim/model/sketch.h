// A coarse copy of the medium for estimates, which every rank has whole. The stage
// ws_sketch_medium makes it.
#pragma once

#include "sim/model/maps.h"

// The sketch divides the grid into blocks, each around one node.
double ws_block_size(const ws_builder *builder, int axis);

// NaN if the node of the point's block is in an obstacle.
double ws_sketched_property(const ws_builder *builder, ws_property property, ws_point point);

// The last mask that covers any node in a point's block, or WS_BACKGROUND.
int ws_sketched_mask(const ws_builder *builder, ws_point point);

// Of the outlines of the masks that are rigid or absorb, on the grid itself.
typedef struct {
  int64_t faces;    // between a node that a mask covers and one that it does not
  int64_t corners;  // that jut out; a slanted wall has one at each step
} ws_mask_outline;

ws_mask_outline ws_sketched_outline(const ws_builder *builder);

// A uniform medium that stands for a varied one.
typedef struct {
  double speed;             // that gives the same travel time
  double dispersing_speed;  // that gives the same dispersion in that time
  double inverse_q, attenuation;
  double contrast;  // about the share of a wave's amplitude that changes in the medium reflect
} ws_mean_medium;

// The share of amplitude that returns between the ends of a range of impedances.
double ws_contrast_of(ws_interval range);

// The first is over the whole grid.
ws_mean_medium ws_whole_medium(const ws_builder *builder);
ws_mean_medium ws_medium_between(const ws_builder *builder, ws_point from, ws_point to);

// The loss of amplitude, in nepers a second.
double ws_decay_rate(const ws_builder *builder, const ws_mean_medium *medium, double frequency);
