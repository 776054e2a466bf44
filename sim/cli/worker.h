// `run` and `restart` are two processes: a supervisor, which never touches a GPU, and a worker that
// it executes with the same command line. This is what passes between them.
// Under mpirun each rank has a board of its own, and no supervisor.
#pragma once

#include <stdatomic.h>

#include "kernels/damage.h"
#include "sim/cli/cli.h"

// Where a worker computes.
typedef struct {
  char backend[16];
  int device;
} ws_post;

// Memory that both share. It outlives each worker.
typedef struct {
  // From the supervisor.
  ws_post post;
  bool replace;     // a worker before this one had begun to write the result
  double deadline;  // on the clock, at which to stop; 0 for none
  atomic_bool stop;

  // From the worker.
  wavesim_fault faults[WS_MAX_DAMAGES];
  int fault_count;
  wavesim_summary summary;
  atomic_uint beats;            // counts signs of life
  _Atomic double wait_seconds;  // how long the window being computed should take; 0 between them
  _Atomic int64_t wait_step;    // where it ends
  _Atomic double started_at, stepped_at;  // on the clock: the run's first step, and its latest
  bool finished;                          // the next two are set
  wavesim_status status;
  wavesim_error error;
  size_t config_bytes;  // once the run is under way, its config follows the board in their file
} ws_board;

// What the worker sends over its socket, one to a packet.
typedef struct {
  enum { WS_LETTER_STARTED, WS_LETTER_EVENT, WS_LETTER_WARNING } kind;
  wavesim_event event;
  wavesim_error warning;
} ws_letter;

// Marks a worker, and holds the descriptors of the board and of the socket: "4 5".
#define WS_WORKER_VARIABLE "WAVESIM_WORKER"

// orders.c. Free the simulation even after a failure. The options lack their callbacks.
wavesim_status ws_board_take_orders(ws_board *board, const ws_call *call, wavesim_error *error);
wavesim_status ws_describe(const ws_call *call, wavesim **simulation, wavesim_error *error);
wavesim_options ws_board_options(ws_board *board, const ws_call *call);
bool ws_board_wants_stop(const ws_board *board, const wavesim_summary *summary);
void ws_board_note_wait(ws_board *board, int64_t step, double seconds);
wavesim_event ws_board_loss(const ws_board *board,
                            const wavesim_error *loss);  // without its action

// Makes SIGINT, SIGTERM and SIGUSR1 ask for a stop on `board`, and unblocks them.
void ws_catch_stops(ws_board *board);
void ws_block_stops(void);

wavesim_status ws_work(const ws_call *call, const char *descriptors, wavesim_error *error);
wavesim_status ws_supervise(const ws_call *call, wavesim_error *error);
wavesim_status ws_take_part(const ws_call *call, wavesim_error *error);  // as one of its team
