// A shot's aperture is the columns of the grid that it is stepped on: those around its sources and
// live receivers. All apertures of a survey are equally wide, so that their shots can be stacked.
#pragma once

#include "sim/model/builder.h"

// Sets model->aperture_columns, unless the spec has no aperture or some shot needs the whole grid.
ws_build_stage ws_choose_aperture;

// Turns the builder of a batch of one shot, which is a copy of its survey's, into that of a grid
// with only the aperture's columns. It keeps the survey's time step, planes and fit of the loss.
ws_build_stage ws_narrow_to_aperture;

// Frees what such a builder has of its own, even after a failure.
void ws_release_aperture(ws_builder *builder);
