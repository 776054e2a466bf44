// How much a locally reacting wall absorbs. Its admittance, relative to that of the medium, is real
// and the same at all frequencies. An absorption is a share of the incident energy.
#pragma once

// From the absorption at normal incidence, which is from 0 to 1. So is the result.
double ws_admittance_of(double absorption);

// The share of a plane wave's amplitude that returns, by the cosine of its angle to the normal.
double ws_reflection_at(double admittance, double cosine);

// The most that such a wall absorbs of a diffuse field in two dimensions.
#define WS_MOST_DIFFUSE_ABSORPTION 0.9656

// The absorption at normal incidence of the wall that absorbs `diffuse`, which is not negative, of
// such a field. More than the most counts as the most.
double ws_normal_absorption(double diffuse);
