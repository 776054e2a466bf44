// What the generic code knows of a physics.
#pragma once

typedef struct ws_physics {
  const char *name;
} ws_physics;
