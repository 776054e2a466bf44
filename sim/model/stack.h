// A stack is one model with the shots of several media, so that they share a backend's launches.
// Its parts are batches that each hold all the shots of a survey, whose specs differ only in the
// values of their maps; or they are the apertures of one survey's shots. Each part's shots are
// numbered on from those of the one before.
#pragma once

#include "sim/model/model.h"

// Whether the batches of two such surveys can be parts of one stack.
bool ws_models_can_stack(const ws_model *survey, const ws_model *other);

// Each shot has the numbers that it has in its part. The parts must outlive the stack. Release it
// even after a failure.
//
// Its seal is computed from the seals of the parts' planes, so a wrong copy of those is not intact.
// Without `with_planes` the stack is good only for that seal.
wavesim_status ws_model_stack(const ws_model *const *parts, int count, bool with_planes,
                              ws_model *stack, wavesim_error *error);
