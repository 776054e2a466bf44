#include "kernels/acoustic/acoustic.h"

const ws_physics ws_acoustic = {.name = "acoustic"};
