// Acoustic waves: a medium of speed, density and attenuation, and the pressure as the field.
#pragma once

#include "sim/model/physics.h"

extern const ws_model_physics ws_acoustic_model;
