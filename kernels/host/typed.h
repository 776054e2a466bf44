// Calls from untyped code into files that are compiled for each precision; see real.h.
#pragma once

#include "kernels/problem.h"

// Calls the version of a typed function that fits `precision`.
#define WS_BY_PRECISION(precision, name, ...) \
  ((precision) == WS_FLOAT32 ? name##_f32(__VA_ARGS__) : name##_f64(__VA_ARGS__))

#define WS_DECLARE_TYPED(result, name, ...) \
  result name##_f32(__VA_ARGS__);           \
  result name##_f64(__VA_ARGS__)
