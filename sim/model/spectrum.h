// The spectra of wavelets and of the initial field, each reduced to a few components.
#pragma once

#include "sim/model/builder.h"
#include "sim/model/initial_contact.h"

enum { WS_MAX_COMPONENTS = 200 };

typedef struct {
  double frequency;
  double power;      // its part of the mean square, while it sounds
  ws_interval time;  // during which it does, if that were at a constant power
  double across;     // in an initial field, the squared cosine of its waves' angle to the x axis
} ws_component;

typedef struct {
  ws_interval time;  // as for a component
  int count;
  ws_component component[WS_MAX_COMPONENTS];
} ws_spectrum;

// Of a source that is not silent, with its delay but for an amplitude of 1.
wavesim_status ws_source_spectrum(const ws_builder *builder, const ws_spec_source *source,
                                  ws_spectrum *spectrum, wavesim_error *error);

void ws_delay_spectrum(ws_spectrum *spectrum, double delay);

// What builder->initial points to.
typedef struct ws_initial_field {
  ws_spectrum spectrum;
  double center[2];  // of its detail, in metres
  bool spans[2];     // the detail is spread along the whole of this axis
  ws_contact contact;
} ws_initial_field;
