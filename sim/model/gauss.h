// The Gauss-Legendre rule from -1/2 to 1/2.
#pragma once

enum { WS_GAUSS_POINTS = 4 };

extern const double ws_gauss_point[WS_GAUSS_POINTS], ws_gauss_weight[WS_GAUSS_POINTS];
