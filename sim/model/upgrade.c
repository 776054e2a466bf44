// Version 1 had another PML, whose fields would be a strong source in this one. Each line of nodes
// along a PML's normal is taken to hold one outgoing plane wave, whose angle is fitted. The wave is
// faded out with depth, and given the memories and the increments that keep it outgoing.
#include "sim/model/upgrade.h"

#include "kernels/acoustic/fields.h"
#include "sim/model/builder.h"

// A node of a line, and the face on its outer side. Fluxes count outward.
typedef struct {
  const double *node_filter, *face_filter;
  double fade;      // the factor on the node's fields
  double old_gain;  // of version 1's filter on the face
  double p, v, old_flux;
} line_node;

// One PML, and one line through it: from its last undamped node, at depth 0, to its wall.
typedef struct {
  const ws_problem *problem;
  ws_state *state;
  ws_field field[WS_EVOLVED_FIELDS];
  int axis, outward, width;
  int shot, across;
  line_node *at;  // [depth]
} line;

static ws_node node_at(const line *self, int depth) {
  const int inset = self->width - depth;
  const int along = self->outward < 0 ? inset : self->problem->axis[self->axis].size - 1 - inset;
  return self->axis == 0 ? (ws_node){along, self->across, self->shot}
                         : (ws_node){self->across, along, self->shot};
}

// The depth of the node that holds the filter and the memory of the face outside `depth`.
static int face_holder(const line *self, int depth) {
  return self->outward < 0 ? depth + 1 : depth;
}

// -1 if the field does not cover the node.
static int64_t index_of(const line *self, int field, int depth) {
  const ws_field *shape = &self->field[field];
  const ws_node node = node_at(self, depth);
  const int x = ws_region_index(&self->problem->axis[0], shape->region[0], node.x);
  const int y = ws_region_index(&self->problem->axis[1], shape->region[1], node.y);
  if (shape->width == 0 || x < 0 || y < 0) return -1;
  return ((int64_t)node.shot * shape->height + y) * shape->width + x;
}

static double get(const line *self, int field, int depth) {
  const int64_t index = index_of(self, field, depth);
  return index < 0 ? 0.0 : ws_get(self->problem->precision, self->state->field[field], index);
}

static void put(const line *self, int field, int depth, double value) {
  const int64_t index = index_of(self, field, depth);
  if (index >= 0) ws_put(self->problem->precision, self->state->field[field], index, value);
}

static const double *damping_at(const line *self, int depth) {
  const ws_node node = node_at(self, depth);
  return self->problem->axis[self->axis].damping[self->axis == 0 ? node.x : node.y].term;
}

// Sets what all lines share. `courant` is that of the model's fastest speed. The fade is the new
// layer's damping on the way to a node and back.
static void describe_depths(line *self, double courant) {
  const double width = self->width;
  const double decades = fmin(0.1 * width * width, fmin(10.0, 2.0 + 0.4 * width));
  const double old_sigma = 1.5 * WS_LN10 * decades * courant / width;
  double loss = 0.0;
  for (int depth = 0; depth < self->width; depth++) {
    const double *filter = damping_at(self, face_holder(self, depth)) + WS_FACE_FILTER;
    const double part = (depth + 0.5) / width;
    self->at[depth] = (line_node){.node_filter = damping_at(self, depth) + WS_NODE_FILTER,
                                  .face_filter = filter,
                                  .fade = ws_exp(-2.0 * loss),
                                  .old_gain = ws_exp(-old_sigma * part * part)};
    loss -= filter[WS_GAIN] / (filter[WS_DIRECT] * filter[WS_DIRECT] * courant);
  }
  self->at[self->width] = (line_node){0};
}

// Version 1 kept psi on the faces at order 2, and otherwise on the nodes.
static void read_line(line *self) {
  const int psi = WS_PSI + self->axis;
  for (int depth = 0; depth <= self->width; depth++) {
    self->at[depth].p = get(self, WS_P, depth);
    self->at[depth].v = get(self, WS_V, depth);
  }
  for (int depth = 0; depth < self->width; depth++) {
    line_node *at = &self->at[depth];
    const double memory = self->problem->radius == 1
                              ? get(self, psi, face_holder(self, depth))
                              : 0.5 * (get(self, psi, depth) + get(self, psi, depth + 1));
    at->old_flux = at->old_gain * (at[1].p - at->p) + self->outward * memory;
  }
}

static double line_courant(const line *self) {
  const ws_problem *problem = self->problem;
  const ws_node node = node_at(self, 0);
  const void *coupling = problem->medium.plane[ws_coupling(self->axis, 0)];
  const int64_t at = ws_plane_index(ws_plane_pitch(problem->axis[0].size), node.x, node.y);
  const double buoyancy = coupling ? ws_get(problem->precision, coupling, at) : 1.0;
  return sqrt(ws_stiffness_at(problem, node) * buoyancy * (self->axis ? problem->aspect : 1.0));
}

// In an outgoing wave the flux is -cosine v / courant, in any PML.
static double fit_cosine(const line *self, double courant) {
  double product = 0.0, square = 0.0;
  for (const line_node *at = self->at; at < self->at + self->width; at++) {
    const double v = 0.5 * (at->v + at[1].v);
    product -= at->old_flux * v;
    square += v * v;
  }
  return square > 0.0 ? fmin(fmax(courant * product / square, 0.0), 1.0) : 0.0;
}

// Fades the fields, and clears the memories of the line's own axis.
static void fade_line(const line *self) {
  for (int depth = 1 - self->problem->radius; depth <= self->width; depth++) {
    const double fade = depth < 0 ? 1.0 : self->at[depth].fade;
    for (int field = 0; field < WS_EVOLVED_FIELDS; field++) {
      const bool is_own = field == WS_PSI + self->axis || field == WS_ZETA + self->axis;
      put(self, field, depth, is_own ? 0.0 : fade * get(self, field, depth));
    }
  }
}

// A filter's memory is gain / direct times the sum of its past outputs. Where the flux changes, v
// changes with it, so that no incoming wave arises.
static void make_outgoing(const line *self, double courant, double cosine) {
  double inner_change = 0.0;
  for (int depth = 0; depth < self->width; depth++) {
    const line_node *at = &self->at[depth];
    const double *face = at->face_filter, *node = at->node_filter;
    const double p = at->fade * at->p, outer_p = at[1].fade * at[1].p;
    const double psi = face[WS_GAIN] / face[WS_DIRECT] * -cosine * 0.5 * (p + outer_p) / courant;
    const double flux = face[WS_DIRECT] * (outer_p - p) + psi;
    const double outer_change = flux - sqrt(at->fade * at[1].fade) * at->old_flux;
    const double v = at->fade * at->v;
    const double kick = -cosine * courant * 0.5 * (inner_change + outer_change);
    put(self, WS_PSI + self->axis, face_holder(self, depth), self->outward * psi);
    put(self, WS_V, depth, v + kick);
    put(self, WS_ZETA + self->axis, depth,
        node[WS_GAIN] / node[WS_DIRECT] * (cosine * cosine * v + kick) / (courant * courant));
    inner_change = outer_change;
  }
}

static void upgrade_lines(line *self) {
  const int lines = self->problem->axis[!self->axis].size;
  for (self->shot = 0; self->shot < ws_shots(self->problem); self->shot++) {
    for (self->across = 0; self->across < lines; self->across++) {
      const double courant = line_courant(self);
      read_line(self);
      fade_line(self);
      if (courant > 0.0) make_outgoing(self, courant, fit_cosine(self, courant));
    }
  }
}

wavesim_status ws_model_upgrade_state(const ws_model *model, ws_state *state,
                                      wavesim_error *error) {
  const ws_problem *problem = &model->problem;
  line self = {.problem = problem, .state = state, .width = (int)model->spec->boundary.width};
  self.at = calloc((size_t)self.width + 1, sizeof *self.at);
  if (!self.at) return WS_OUT_OF_MEMORY(error);
  for (int field = 0; field < WS_EVOLVED_FIELDS; field++) {
    self.field[field] = ws_field_of(problem, field);
  }
  for (int side = 0; side < 4; side++) {
    self.axis = side / 2;
    self.outward = side % 2 ? 1 : -1;
    if (problem->axis[self.axis].pml[side % 2] == 0) continue;
    describe_depths(&self, model->fastest * model->dt / model->builder->spacing[self.axis]);
    upgrade_lines(&self);
  }
  free(self.at);
  return WAVESIM_OK;
}
