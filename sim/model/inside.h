// Whether a point lies inside an outline, for estimates and pictures.
#pragma once

#include "sim/model/outline.h"

// A little wider than drawn, so that the thinnest wall has an inside.
ws_box ws_widened_bounds(const ws_builder *builder, const ws_outline *outline);

// A mask counts as filling its bounds.
bool ws_outline_holds(const ws_builder *builder, const ws_outline *outline, ws_point point);
