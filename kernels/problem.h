// The discrete problem: everything that the kernels need, in grid units, and nothing of files,
// metres or policy. Its physics defines the step; see kernels/acoustic/fields.h.
//
// A problem may have several shots, or be a slab, but not both.
//
// Shots are independent wavefields over the same axes. Each has its own sources, and all have the
// same number of receivers. They share one medium, or are dealt in equal runs to several: each
// medium then has its own planes, damping and walls' losses, one after another in those arrays.
//
// A slab is some consecutive rows of a larger problem, called the whole. Its y axis consists of
// those rows, which it owns, and at each cut some ghost rows, which are the neighbour's nearest. A
// slab must have:
// - The same number of ghost rows at every cut of the whole: WS_GHOST_ROWS, or fewer if a slab owns
//   fewer of the user's rows than that. So a PML belongs to one slab, and no ghost row lies in it.
//   The minimum is one step's reach beyond the farthest ghost row that a receiver reads. Fewer
//   ghost rows make passes shorter.
// - The whole's planes, walls and source nodes, on ghost rows as on its own. Past a cut the planes'
//   margins are never used, and may hold any finite number. A node's taps keep the whole's order.
// - The whole's damping for its rows, or NULL if it has no PML. Global choices (dt, scales, which
//   planes are NULL) are the same in every slab.
// - The receivers assigned to it, with all their taps in the whole's order. Their nodes may lie on
//   ghost rows, which the engine then steps too. Assigning each receiver to the slab that owns its
//   nearest node keeps those within WS_FRINGE_ROWS.
// A periodic y axis cut into two or more slabs makes a ring, whose first and last slabs meet at a
// cut.
#pragma once

#include "base/basics.h"
#include "base/error.h"
#include "kernels/physics.h"
#include "kernels/wavelet.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  WS_NUMERICS_VERSION = 2,  // rises with any change that alters a result's bits
  WS_MAX_RADIUS = 4,
  WS_MAX_PLANES = 2 + 2 * WS_MAX_RADIUS,
  WS_MECHANISMS = 3,        // relaxation mechanisms in an attenuating medium
  WS_MAX_FREQUENCIES = 16,  // at which amplitude and phase are accumulated
  WS_MAX_HALO = 32,         // the farthest that one pass over memory may reach
  WS_MARGIN = 48,           // cells by which constant tables extend past each end of the grid
  WS_TRANSPOSABLE_WIDTH = 2 * WS_MAX_RADIUS,
  WS_FRINGE_ROWS = 4,  // the farthest past a cut that a receiver is expected to read
  WS_GHOST_ROWS = WS_MAX_HALO + WS_FRINGE_ROWS,  // more would never be used
};

// The value is the size of a number in bytes.
typedef enum { WS_FLOAT32 = 4, WS_FLOAT64 = 8 } ws_precision;

// What lies past the last node of an axis.
typedef enum {
  WS_EDGE_VOID,  // zeros: the far side of a PML
  WS_EDGE_ODD,   // a free surface: the field mirrored about the last node, with its sign changed
  WS_EDGE_EVEN,  // a rigid wall: the field mirrored about the last node
  WS_EDGE_PERIODIC,  // the other end of the axis
  WS_EDGE_CUT,       // a slab's neighbour, in y only; no result depends on what lies there
} ws_edge;

// The PML's coefficients at one node of an axis, and on the face after it; see docs/method.md. The
// flux through each face is filtered, and then its difference across each node. A filter turns x
// into direct x + memory, and then adds gain x - rate memory to its memory.
enum { WS_DIRECT, WS_GAIN, WS_RATE, WS_FILTER_TERMS };
enum {
  WS_NODE_FILTER = 0,  // + WS_DIRECT, WS_GAIN or WS_RATE
  WS_FACE_FILTER = WS_FILTER_TERMS,
  // 1 if the flux has the stencil's order, and 0 if it is a plain difference.
  WS_FULL_ORDER = 2 * WS_FILTER_TERMS,
  WS_REPLACES,    // 1 if the node's filter takes the place of the stencil, and otherwise 0
  WS_ADMITTANCE,  // on the last node, which is an absorbing wall: 1 / its Courant number
  WS_PML_TERMS,
};

// All zero outside the PML, except that the face which leads into it passes its flux on.
typedef struct {
  double term[WS_PML_TERMS];
} ws_damping;

// How many cells wide a node of the PML is to the slowest waves; 0 if it has no filter.
WS_INLINE double ws_node_stretch(const ws_damping *damping) {
  const double *filter = damping->term + WS_NODE_FILTER;
  if (filter[WS_DIRECT] == 0) return 0;
  return 1 / (filter[WS_DIRECT] + filter[WS_GAIN] / filter[WS_RATE]);
}

typedef struct {
  int size;         // nodes, with PMLs and ghosts; at least 2 unless periodic
  ws_edge edge[2];  // low end, high end
  // Nodes added at each void end. The `radius` of them next to the user's grid are undamped, so
  // that no filtered flux depends on the medium inside it.
  int pml[2];
  ws_damping *damping;  // [medium][size], or NULL without a PML
  int ghost[2];         // the nodes at each cut end that a neighbour owns; 0 at other ends
} ws_axis;

// Where a slab lies on the whole's y axis. All zero if the problem is not a slab.
typedef struct {
  int first;   // the whole's row that is the slab's first own one
  int size;    // of the whole's axis
  int pml[2];  // likewise
} ws_whole;

// Node (x, y) of the grid with its PMLs and ghost rows.
typedef struct {
  int x, y;
  int shot;
} ws_node;

typedef struct {
  int x, y, width, height;
} ws_rect;

// A sparse matrix by rows: row r is the taps first[r] up to first[r + 1], summed in that order.
typedef struct {
  int64_t index;
  double weight;
} ws_tap;
typedef struct {
  int64_t rows;
  int64_t *first;  // [rows + 1]; may be NULL without rows
  ws_tap *taps;
} ws_taps;

// Distinct nodes, sorted by shot, then by y, then by x.
typedef struct {
  int64_t count;
  ws_node *at;
} ws_nodes;

// Planes hold one number of the problem's precision for each node, and for WS_MARGIN more on every
// side, where they continue the medium as the edges continue the field, bit for bit.
// `ws_plane_index` gives the layout. A plane that the physics does not need is NULL.
typedef struct {
  void *plane[WS_MAX_PLANES];  // the physics says which is which
} ws_medium;

typedef struct ws_problem {
  const ws_physics *physics;
  ws_precision precision;
  int radius;       // half the order in space
  bool optimized;   // the stencil's weights are fitted to short waves, instead of Taylor's
  double aspect;    // (dx / dy)^2
  double dt;        // for wavelets and the maps' phases only
  ws_axis axis[2];  // x, y
  ws_medium medium;
  ws_whole whole;
  int shots;           // 0 counts as 1; see ws_shots
  int64_t first_shot;  // the number of shot 0 in its survey, which only checksums depend on
  int media;           // 0 counts as 1; it divides the shots
  // The step applies the transpose of the PML's operator, as an adjoint field needs. Every other
  // part of the step is symmetric. Such a problem is no slab and has no maps, and each of its PMLs
  // has at least WS_TRANSPOSABLE_WIDTH damped nodes.
  bool transposed;

  // The relaxation mechanisms of an attenuating medium. Each has a memory variable r that follows r
  // += rate (f - r), and the medium's loss is proportional to the sum of weight r.
  struct {
    double rate, weight;
  } mechanism[WS_MECHANISMS];

  struct {
    ws_nodes nodes;  // listed for shot 0, and the same in all
    double *loss;    // [medium][node]: 2 g / (1 + g)
  } walls;

  struct {
    int64_t count;
    ws_wavelet *wavelets;
    int64_t sample_count;
    double *samples;  // what tabulated wavelets index
    ws_nodes nodes;
    ws_taps taps;  // the force on each node, from the wavelets
  } sources;

  struct {
    int64_t every;  // steps between samples
    ws_nodes nodes;
    ws_taps taps;  // each receiver's sample, from the primary field; rows are [shot][receiver]
  } receivers;

  // Maps accumulated in float64 over the user's grid, from the primary field u at every step from
  // `first_step` (>= 1).
  struct {
    int64_t first_step;
    int64_t peak_lead;  // the steps by which the peaks start before that; may be negative
    bool peak, peak_negative, squares;
    bool lags;  // a ws_lag for each mechanism
    int frequency_count;
    double frequency[WS_MAX_FREQUENCIES];  // sums u cos(2 pi f n dt) and u sin(2 pi f n dt)
  } maps;
} ws_problem;

WS_INLINE int ws_shots(const ws_problem *problem) {
  return WS_MAX(problem->shots, 1);
}

WS_INLINE int ws_media(const ws_problem *problem) {
  return WS_MAX(problem->media, 1);
}

WS_INLINE int ws_medium_of(const ws_problem *problem, int shot) {
  return shot / (ws_shots(problem) / ws_media(problem));
}

WS_INLINE bool ws_has_stencil(const ws_field_info *field, bool transposed) {
  return field->has_stencil || (transposed && field->transposed_has_stencil);
}

WS_INLINE bool ws_has_maps(const ws_problem *problem) {
  return problem->maps.peak || problem->maps.peak_negative || problem->maps.squares ||
         problem->maps.lags || problem->maps.frequency_count > 0;
}

WS_INLINE bool ws_is_slab(const ws_problem *problem) {
  return problem->whole.size > 0;
}

// The whole's y axis, also of a problem that is its own whole.
WS_INLINE ws_whole ws_whole_of(const ws_problem *problem) {
  const ws_axis *axis = &problem->axis[1];
  const ws_whole own = {0, axis->size, {axis->pml[0], axis->pml[1]}};
  return ws_is_slab(problem) ? problem->whole : own;
}

// The whole's row that row `y` of a slab stands for; `y` itself in any other problem.
int ws_whole_row(const ws_problem *problem, int y);

WS_INLINE int64_t ws_plane_pitch(int width) {
  return ws_round_up(width + 2 * WS_MARGIN, 16);
}
WS_INLINE int64_t ws_plane_index(int64_t pitch, int x, int y) {
  return (y + WS_MARGIN) * pitch + x + WS_MARGIN;
}
size_t ws_plane_bytes(const ws_problem *problem);  // of one medium

// The node whose value stands at `position`, which may lie past an edge, and the sign that it has
// there. Past a void edge or a cut the sign is 0, and the node is the last one.
int ws_fold(const ws_axis *axis, int position, int *sign);

// The terms that the step uses at any `position` along an axis. They are the axis's `damping`, or
// zero, unless the problem is transposed. Then every undamped position short of a void edge has
// filters that pass their input on, at full order; WS_REPLACES is 1 on all of a PML's nodes; and
// WS_ADMITTANCE includes the wall's node filter, which must have no memory.
ws_damping ws_damping_at(const ws_problem *problem, int axis, int medium, int position);

// The nodes that the problem owns, which are all but the ghost rows; and those of them outside the
// PML.
ws_rect ws_own_grid(const ws_problem *problem);
ws_rect ws_user_grid(const ws_problem *problem);

double ws_stiffness_at(const ws_problem *problem, ws_node node);  // in its shot's medium

// One of the nodes that a receiver reads, near its middle. It must read some.
ws_node ws_receiver_node(const ws_problem *problem, int64_t receiver);

// How many cells one step reaches.
int ws_reach(const ws_problem *problem);

// The weight of the k-th neighbour, k from 1 to the radius, in a second derivative.
double ws_second_derivative_weight(const ws_problem *problem, int k);

// `value` as the state would hold it: rounded, and with no negative zero or float32 denormal.
double ws_rounded(ws_precision precision, double value);
void ws_put(ws_precision precision, void *array, int64_t index, double value);  // rounds so
double ws_get(ws_precision precision, const void *array, int64_t index);

// A hash of every number in the problem and its arrays. It is the sum of the next two: that of the
// planes, with each medium as a block (see kernels/hash.h), and that of all the rest.
uint64_t ws_problem_hash(const ws_problem *problem);
uint64_t ws_planes_hash(const ws_problem *problem);
uint64_t ws_tables_hash(const ws_problem *problem);

uint64_t ws_points_hash(const ws_problem *problem);  // of the sources and receivers alone

// Frees every array, each of which came from malloc, and zeroes the problem.
void ws_problem_release(ws_problem *problem);

#ifdef __cplusplus
}
#endif
