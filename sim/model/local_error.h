// The errors that arise at places, and not on the way: at outlines, at walls that absorb, and
// beside a source.
#pragma once

#include "sim/model/corners.h"
#include "sim/model/reflections.h"

// What a model holds that causes such errors, whatever its spacing.
typedef struct {
  double peak;                           // the highest peak frequency of any shot
  bool has_staircase[2];                 // of another medium, and of an obstacle
  bool has_level, has_curved;            // outlines between two media
  double thinnest;                       // shape of another medium
  bool has_obstacle[WS_OBSTACLE_KINDS];  // with cut cells
  double admittance;                     // the largest of any obstacle
  ws_all_corners corners;
  // The walls of a rigid mask are taken to lie where its pixels put them, unless `counts_pixels`.
  const ws_spec_shape *rigid_mask;  // the first; NULL for none
  double steps;                     // from 0 to 1: how much of those walls is slanted
  bool counts_pixels;
} ws_features;

ws_features ws_find_features(const ws_builder *builder, const ws_scene *scenes, int count);

// The most by which a rigid mask's pixels change the reverberation time of the room that it shows.
double ws_decay_error(const ws_builder *builder, const ws_features *features);

// The errors that the initial pressure has where it meets obstacles and absorbing sides.
typedef struct {
  double abrupt;    // because it is not smoothed there
  double mirrored;  // because its smoothing is mirrored only along rows and columns
} ws_contact_errors;

ws_contact_errors ws_find_contact_errors(const ws_builder *builder, const ws_features *features,
                                         bool of_traces, double spacing);

// The relative L2 error of a scene's worst trace, or else of its field.
double ws_local_error(const ws_builder *builder, const ws_features *features, const ws_scene *scene,
                      const ws_reflections *reflections, bool of_traces, double spacing);
