// Finds the curves that points in any order lie on.
#pragma once

#include "sim/model/elements.h"

// Sets the `twins` of elements that have their `at`.
wavesim_status ws_count_twins(const ws_builder *builder, ws_element *elements, int64_t count,
                              wavesim_error *error);

// Sets their other members, unless they all coincide. Here `at` is in the user's coordinates.
// Points that form no curve are refused.
wavesim_status ws_follow_curve(const ws_builder *builder, ws_element *elements, int64_t count,
                               ws_origin origin, wavesim_error *error);
