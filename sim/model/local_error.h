// The errors that arise at one place, and do not grow with distance: at outlines, at walls that
// absorb, and beside a source.
#pragma once

#include "sim/model/dispersion.h"

// The worst of some obstacles' corners.
typedef struct {
  bool exist;
  double thickness;  // of the thinnest obstacle that has one
  double wedge;      // the tangent of the sharpest angle, or 1 if that is less
} ws_corners;

// What a model holds that causes such errors, whatever its spacing.
typedef struct {
  double peak;                               // the highest peak frequency of any shot
  bool has_staircase[2];                     // of another medium, and of an obstacle
  bool has_level, has_curved;                // outlines between two media
  double thinnest;                           // shape of another medium
  bool has_obstacle[WS_OBSTACLE_KINDS];      // with cut cells
  ws_corners corners[WS_OBSTACLE_KINDS][2];  // the second are of those that shade a receiver
} ws_features;

ws_features ws_find_features(const ws_builder *builder, const ws_scene *scenes, int count);

// The relative L2 error of a scene's worst trace, or else of its field.
double ws_local_error(const ws_builder *builder, const ws_features *features, const ws_scene *scene,
                      bool of_traces, double spacing);
