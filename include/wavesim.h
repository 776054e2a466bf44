// wavesim: a 2D wave solver that checks its own work. docs/library.md has examples.
//
// There are two sets of calls. A `wavesim` runs a config and writes a result file. A
// `wavesim_solver` takes arrays and returns arrays; libwavesim-core has only those calls and
// wavesim_parse_fault.
//
// The library never prints or exits, and installs no signal handler. Unless your HDF5 is built
// thread-safe, use the first set from one thread at a time.
#ifndef WAVESIM_H
#define WAVESIM_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// How a call ended. The values are the command's exit codes.
typedef enum wavesim_status {
  WAVESIM_OK = 0,
  WAVESIM_DIFFERENT = 1,  // a comparison or an inspection found something
  WAVESIM_BAD_INPUT = 2,  // bad usage, config or input file; nothing was changed
  WAVESIM_UNSTABLE = 3,   // the model itself is unstable
  WAVESIM_FAULT = 4,      // a machine or disk fault that could not be overcome
  WAVESIM_STOPPED = 75,   // stopped on request
} wavesim_status;

// Filled in by a call that does not return WAVESIM_OK.
typedef struct wavesim_error {
  char message[1024];
} wavesim_error;

// ---- Describing a simulation. These calls copy their arguments; wavesim_run checks them.

typedef struct wavesim wavesim;

wavesim_status wavesim_from_file(const char *path, wavesim **simulation, wavesim_error *error);

// As if `text` were in a file called `name`: messages cite it, paths are relative to its folder,
// and the default output is named after it.
wavesim_status wavesim_from_text(const char *text, const char *name, wavesim **simulation,
                                 wavesim_error *error);

// Continues from a checkpoint file, or from the newest sound one in a folder. Only the run's length
// and the `checkpoint` and `sentinels` groups can then be set.
wavesim_status wavesim_from_checkpoint(const char *path, wavesim **simulation,
                                       wavesim_error *error);

void wavesim_free(wavesim *simulation);  // takes NULL too

// Overrides a setting: "time.steps=5000", "sources[0].x=12.5".
wavesim_status wavesim_set(wavesim *simulation, const char *assignment, wavesim_error *error);

// The value is the size of a number in bytes.
typedef enum wavesim_type { WAVESIM_FLOAT32 = 4, WAVESIM_FLOAT64 = 8 } wavesim_type;

// Gives "medium.speed", "medium.density", "medium.q", "medium.attenuation" or "initial.pressure"
// as [ny][nx] values, in place of what the config says there. A number there is a placeholder.
wavesim_status wavesim_set_map(wavesim *simulation, const char *setting, const void *values,
                               wavesim_type type, int64_t nx, int64_t ny, wavesim_error *error);

// ---- Running it

typedef enum wavesim_sentinel {
  WAVESIM_PROGRESS = 1 << 0,
  WAVESIM_FINITE = 1 << 1,
  WAVESIM_SEAL = 1 << 2,
  WAVESIM_TWIN = 1 << 3,
  WAVESIM_ENERGY = 1 << 4,
  WAVESIM_REFERENCE = 1 << 5,
  WAVESIM_SUPERPOSITION = 1 << 6,  // in force only without the twin
  WAVESIM_ALL_SENTINELS = (1 << 7) - 1,
} wavesim_sentinel;

// A sentinel fired. docs/faults.md explains the verdicts.
typedef struct wavesim_event {
  char sentinel[16];
  char verdict[16];  // "transient", "device" or "model"
  char action[32];
  int64_t verified_step, step;  // the fault lies after the first, and no later than the second
  bool has_cell;
  int x, y;  // the node in the user's grid; outside it in the PML
  char detail[256];
  int rank;  // under mpirun, where it fired; otherwise 0
  char host[64];
  int64_t first_shot, shots;  // in a survey, the batch that was running; otherwise 0
  int64_t shot;               // the one at fault, or -1
} wavesim_event;

// Where a run stands, or how it ended.
typedef struct wavesim_summary {
  char backend[16];
  int device, device_count;
  char device_name[128];
  char kernel_shape[128];
  char why_no_gpu[256];   // if the choice was automatic and this build has CUDA, but it is unused
  uint64_t device_bytes;  // of the backend's memory, the twin's included
  unsigned sentinels;     // the wavesim_sentinel values in force
  int ranks;              // that share the run. The members above describe the first

  char output[4096];  // empty until the run begins to write its result
  bool continued;     // that result was there before, and is being continued
  int64_t nx, ny, receivers;
  double dt;
  int64_t trace_every;
  int64_t first_step, steps_done, steps;  // where this call began; the last verified; the end
  int64_t checkpoint_step;                // of the newest one, or -1
  uint64_t checksum;                      // of the state at `steps_done`, once the run has ended
  int64_t windows, rollbacks;
  double step_seconds;  // from the first step to the last, checks and output included
  bool device_failed;   // behind a WAVESIM_FAULT: resume in a fresh process or on another backend
  int32_t steps_ahead;  // computed past `steps_done`, and not yet verified

  // In a survey; otherwise 0. Until the call returns, the steps above are those of one batch.
  int64_t shots, shots_done;
  int64_t batch_first, batch_shots;
  int64_t work_first, work_done;  // verified steps summed over all shots: at the start, and now

  double trace_error, snapshot_error;  // relative L2 errors, as predicted from the dispersion
  int64_t stepped_nx;  // the columns that a shot is stepped on: `nx`, or fewer with an aperture
  double peak_error, map_error;  // predicted for peak maps and averaged ones; 0 without them
  double mask_error;  // predicted if a rigid mask's walls are half a pixel off; 0 without one
  bool has_snapshots;
} wavesim_summary;

// A fault to inject, to see the sentinels at work. The run notes in it what it has done.
typedef struct wavesim_fault {
  int kind;
  int64_t step;
  uint64_t seed;
  int rank;  // that it strikes
  bool struck;
  char backend[16];  // where it struck
  int device;
} wavesim_fault;

// Parses "KIND@STEP[:SEED][/RANK]".
wavesim_status wavesim_parse_fault(const char *text, wavesim_fault *fault, wavesim_error *error);

// All zeros gives the defaults.
typedef struct wavesim_options {
  const char *backend;  // "auto", "cuda", "cpu" or "reference"
  int device;
  int threads;         // 0 for OpenMP's choice
  int batch_shots;     // how many shots of a survey run side by side; 0 for the backend's choice
  const char *output;  // in place of the config's; from a checkpoint, a new result from that step
  bool force;          // replace a result that is there, unless `resume` can continue it
  bool resume;         // continue the result that is there, which must be of the same model
  bool take_over;      // with `resume`: take the model's files from the checkpoint, not the disk
  int64_t stop_after;  // stop at this step; 0 for none
  unsigned sentinels_off;
  bool no_stability_check;
  bool no_checkpoints;  // write none, even at the end; a stopped run cannot then be continued
  bool supervised;      // the caller answers `device_failed` by resuming in a fresh process
  wavesim_fault *faults;
  int fault_count;  // at most 64

  // Any of these may be NULL. They are called on the thread that called wavesim_run.
  void *context;
  // Before the first step, after each verified window, and several times a second within a long
  // one. Return false to stop the run.
  bool (*on_progress)(void *context, const wavesim_summary *summary);
  void (*on_event)(void *context, const wavesim_event *event);
  void (*on_warning)(void *context, const char *message);
  // For a watchdog: the backend is about to compute up to `step`, which should take some `seconds`.
  // Called again with 0 seconds when it has answered.
  void (*on_wait)(void *context, int64_t step, double seconds);
} wavesim_options;

// Runs to the end and writes the result file. `options` may be NULL. `summary` is filled in however
// the run ends.
wavesim_status wavesim_run(wavesim *simulation, const wavesim_options *options,
                           wavesim_summary *summary, wavesim_error *error);

// The config as run, with overrides and defaults applied, from the first on_progress on; else NULL.
const char *wavesim_config_text(const wavesim *simulation);

// ---- Reading the result of the last wavesim_run

// Fills values[count][receivers] with the samples from `first` on. Sample k is that of step
// k * trace_every.
wavesim_status wavesim_read_traces(const wavesim *simulation, int64_t first, int64_t count,
                                   double *values, wavesim_error *error);

// Fills values[ny][nx] with the pressure at `steps_done` ("final"), or with the accumulated map
// "peak", "peak_negative", "rms", "intensity" or "heating".
wavesim_status wavesim_read_field(const wavesim *simulation, const char *name, double *values,
                                  wavesim_error *error);

// The same for one shot, counted from 0. The two above refuse a survey of more than one.
wavesim_status wavesim_read_shot_traces(const wavesim *simulation, int64_t shot, int64_t first,
                                        int64_t count, double *values, wavesim_error *error);
wavesim_status wavesim_read_shot_field(const wavesim *simulation, int64_t shot, const char *name,
                                       double *values, wavesim_error *error);

// ---- Computing in memory: arrays in, arrays out, and no file
//
// One thread at a time may use a solver; different solvers are independent. After any failure a
// solver is still usable, and keeps the last medium and shots that it accepted.

typedef struct wavesim_solver wavesim_solver;

// All zeros gives the defaults. Members that wavesim_options also has mean the same there.
typedef struct wavesim_solver_options {
  const char *backend;
  int device, threads, batch_shots;
  // A cudaStream_t of `device`, which must outlive the solver. Arrays on the device are read and
  // written in order with the work that is queued on it. NULL stands for the default stream.
  void *stream;
  unsigned sentinels_off;
  wavesim_fault *faults;  // must outlive the solver, which notes in them what it has done
  int fault_count;

  // Any of these may be NULL. wavesim_forward calls them on the calling thread. They must not close
  // the solver.
  void *context;
  bool (*on_progress)(void *context, const wavesim_summary *summary);
  void (*on_event)(void *context, const wavesim_event *event);
  void (*on_warning)(void *context, const char *message);

  // The most memory that wavefields may take for derivatives; 0 for a share of what is free.
  uint64_t wavefield_bytes;
} wavesim_solver_options;

// `options` may be NULL. On failure `*solver` is NULL.
wavesim_status wavesim_solver_open(const wavesim_solver_options *options, wavesim_solver **solver,
                                   wavesim_error *error);
void wavesim_solver_close(wavesim_solver *solver);  // takes NULL too

// `count` numbers, dense, with the last index fastest.
typedef struct wavesim_array {
  const void *data;
  int64_t count;
  wavesim_type type;
  bool on_device;  // in the memory of the solver's GPU, not the host's
} wavesim_array;

// The same for a result.
typedef struct wavesim_output {
  void *data;
  int64_t count;
  wavesim_type type;
  bool on_device;
} wavesim_output;

typedef enum wavesim_side {
  WAVESIM_ABSORBING,
  WAVESIM_FREE,
  WAVESIM_RIGID,
  WAVESIM_PERIODIC,  // the opposite side must be too
  WAVESIM_WALL,      // absorbs a share of the energy
} wavesim_side;

// Nodes that no wave enters, like a config's mask with an `obstacle`. All zeros gives none.
typedef struct wavesim_obstacles {
  wavesim_array mask;  // [ny][nx], not zero in the obstacles
  wavesim_side kind;   // WAVESIM_RIGID, WAVESIM_FREE or WAVESIM_WALL
  double absorption;   // of a wall; these two are as for a side
  bool diffuse;
} wavesim_obstacles;

// An acoustic medium, in SI units. Node (i, j) is at `origin` + (i dx, j dy), and y points down.
// Members that a config also has mean the same there.
typedef struct wavesim_medium {
  int64_t nx, ny;
  double dx, dy;             // a `dy` of 0 stands for `dx`
  wavesim_array speed;       // [ny][nx]. Its type is the precision of the run and of the traces
  wavesim_array density, q;  // [ny][nx], or all zeros for constant density and for no loss
  double q_frequency;        // at which the speeds hold if there is loss; 0 for the wavelets' peak
  int order;                 // 2, 4, 6 or 8; 0 for 8
  wavesim_side left, right, top, bottom;
  int pml_width;         // the cells that an absorbing side adds outside the grid; 0 for 32
  double absorption[4];  // of the left, right, top and bottom side, where that is a wall
  double max_speed;      // fixes the step and the absorbing layers; 0 for none
  double q_band[2];      // zeros for the wavelets' band
  bool optimized_weights, no_time_correction;
  // If not 0, a batch of media, each of which takes every shot. Each map is then [models][ny][nx],
  // or [ny][nx] for all of them, and traces gain that first axis.
  int64_t models;
  double origin[2];  // (x, y) of node (0, 0)
  double aperture;   // each shot is stepped only this far along x past its points; 0 for no limit
  bool diffuse[4];   // a wall's `absorption` is that of a diffuse field, not at normal incidence
  wavesim_obstacles obstacles;  // of all media. Derivatives take none
} wavesim_medium;

// What a source's wavelet is; docs/arrays.md has the details.
typedef enum wavesim_source_kind {
  WAVESIM_MONOPOLE,  // w(t) of the wave equation
  WAVESIM_PRESSURE,  // the pressure in Pa that an array radiates from its face
  WAVESIM_FORCE,     // a line force in N/m
} wavesim_source_kind;

// Makes each shot's sources the elements of one array, like an entry of a config's `sources`. Its
// members mean the same there. All zeros leaves them separate monopoles.
typedef struct wavesim_transducer {
  wavesim_source_kind kind;
  double element_width;
  double focusing_speed;  // a config's `speed`
  bool reverse;
  bool hann;  // a config's `apodization`
  // Each is for all shots, or has a first axis of shots, or is all zeros if it is not given.
  wavesim_array delays, weights;                   // [sources]
  wavesim_array direction, focus, virtual_source;  // [2]
  wavesim_array steer, facing;                     // one angle, in degrees
} wavesim_transducer;

// Positions are (x, y) in metres. Sample k of a wavelet or a trace is at time k dt. A receiver
// outside the grid records zeros, with a warning; so does one at (NaN, NaN), which pads a shot.
typedef struct wavesim_shots {
  int64_t count;
  // In each shot. An initial pressure needs no sources, and only traces need receivers.
  int64_t sources, receivers;
  int64_t samples;  // in each wavelet and each trace; at least 2
  double dt;
  wavesim_array source_positions;    // [count][sources][2]
  wavesim_array receiver_positions;  // [count][receivers][2], or [receivers][2] for all shots
  wavesim_array wavelets;            // [count][samples][sources], or [samples] for all sources
  // Derivatives take none of these.
  wavesim_transducer transducer;
  double
      receiver_width;  // of faces along the receivers' array, which cannot be padded; 0 for points
  bool record_velocity;  // the traces gain a first axis: the pressure, then vx and vy in m/s
  // The field starts from this, at rest: [count][ny][nx], or [ny][nx] for all shots.
  wavesim_array initial_pressure;
  bool smoothing;             // of that pressure, by a Gaussian
  double smoothing_width[2];  // its standard deviation along x and y; zeros for what suits the grid
} wavesim_shots;

// Both copy their arguments, and may be called in either order and any number of times. Whether the
// shots suit the medium is checked by wavesim_forward.
wavesim_status wavesim_set_medium(wavesim_solver *solver, const wavesim_medium *medium,
                                  wavesim_error *error);
wavesim_status wavesim_set_shots(wavesim_solver *solver, const wavesim_shots *shots,
                                 wavesim_error *error);

// Runs every shot, and fills `traces` with the pressure as [count][samples][receivers]. They are
// complete when it returns WAVESIM_OK, and otherwise must not be used. The time step is the shots'
// `dt` over the least whole number that makes it stable. `summary` may be NULL; otherwise it is
// filled in however the call ends.
wavesim_status wavesim_forward(wavesim_solver *solver, const wavesim_output *traces,
                               wavesim_summary *summary, wavesim_error *error);

// Runs every shot, and fills `fields` with the pressure at the time of the last sample, as
// [count][ny][nx]. After a time reversal, that is the image.
wavesim_status wavesim_final_field(wavesim_solver *solver, const wavesim_output *fields,
                                   wavesim_summary *summary, wavesim_error *error);

// The maps that a run accumulates over time. Members mean what they do in a config's `output.maps`.
typedef struct wavesim_maps {
  // Each may have either type, and is skipped if it is all zeros.
  wavesim_output peak, peak_negative, rms, intensity, heating;  // [count][ny][nx]
  wavesim_output amplitude, phase;                              // [count][frequency_count][ny][nx]
  // These point to the host's memory.
  const double *start, *peak_start;  // each a time, or NULL for the default
  const double *frequencies;
  int frequency_count;  // at most 16
} wavesim_maps;

// Runs every shot to the time of the last sample, and fills the maps.
wavesim_status wavesim_field_maps(wavesim_solver *solver, const wavesim_maps *maps,
                                  wavesim_summary *summary, wavesim_error *error);

// ---- Derivatives of the traces, at the solver's present medium and shots; see docs/gradients.md
//
// They need the shots' wavefields. wavesim_linearize keeps those, as far as memory allows, until a
// setter is called. The other calls compute again what is not kept, which changes no bit of their
// results. Results have the type of `speed`; inputs may have either. `summary` is as above.

// As wavesim_forward, with the same bits.
wavesim_status wavesim_linearize(wavesim_solver *solver, const wavesim_output *traces,
                                 wavesim_summary *summary, wavesim_error *error);

// Each has the size of the array that was set, and is skipped if it is all zeros.
typedef struct wavesim_gradients {
  wavesim_output speed, density, q;
  wavesim_output wavelets;  // costs a run of its own
} wavesim_gradients;

// The gradients of the sum of `residual` times the traces, whose shape it has.
wavesim_status wavesim_adjoint(wavesim_solver *solver, const wavesim_array *residual,
                               const wavesim_gradients *gradients, wavesim_summary *summary,
                               wavesim_error *error);

// Each has the size of the map that was set, or is all zeros for no change.
typedef struct wavesim_perturbation {
  wavesim_array speed, density, q;
} wavesim_perturbation;

// Born modelling: the change of the traces to first order.
wavesim_status wavesim_born(wavesim_solver *solver, const wavesim_perturbation *perturbation,
                            const wavesim_output *traces, wavesim_summary *summary,
                            wavesim_error *error);

// The integral over time of (dp/dt)^2, summed over the shots, as [models][ny][nx]. It costs a run
// of its own.
wavesim_status wavesim_illumination(wavesim_solver *solver, const wavesim_output *map,
                                    wavesim_summary *summary, wavesim_error *error);

#ifdef __cplusplus
}
#endif

#endif
