// A slab's exchange of ghost rows with its neighbours, and its part of the seal.
//
// In the seal's balance, the exchange is one more reader of each row that it sends, and the only
// writer of the ghost rows. A single read of a message gives both its term in the balance and the
// sum that is sent with it, so the rows are sealed all the way from the sender's store to the
// receiver's load.
#pragma once

#include "kernels/channel.h"
#include "kernels/engine/device.h"

typedef struct {
  // Set these before ws_halo_open.
  const ws_device *device;
  ws_layout *layout;
  ws_channel channel;
  int rows;  // of each field in a message; at most the slab's ghost rows

  size_t bytes;  // of a message: its sum, then the rows of every field that has ghosts
  char *buffers;
  char *sent[2], *received[2];             // within `buffers`; NULL at an end that is not a cut
  uint32_t *column_loads[WS_REGION_USER];  // how many tiles load each 32-bit word of a row
  int row_loads[2][WS_GHOST_ROWS];         // likewise each row received
  uint64_t exchanges;  // so far; part of a message's sum, to detect a stale message

  // Since ws_halo_begin.
  bool sealed;
  uint64_t balance;                 // to add to that of the counters
  uint64_t sent_sum, received_sum;  // of the messages received: as sent, and as they arrived
  bool corrupt;                     // whether to flip a bit of the next message, which `seed` picks
  uint64_t seed;
} ws_halo_exchange;

// Sets the layout's `boundary`, and changes its counts of readers, and `*seal` to match. `x` is the
// problem's x axis. Close the exchange whether or not this succeeds; a zeroed one can be closed
// too.
wavesim_status ws_halo_open(ws_halo_exchange *halo, const ws_axis *x, uint64_t *seal,
                            wavesim_error *error);
void ws_halo_close(ws_halo_exchange *halo);

// Resets the sums, for a window or a load.
void ws_halo_begin(ws_halo_exchange *halo, bool sealed);

// An exchange is these three in turn. `fetch` waits for the device. If it fails, the other two must
// still be called. The rows enter the balance only if a later pass will load them.
wavesim_status ws_halo_fetch(ws_halo_exchange *halo, const char *state, wavesim_error *error);
wavesim_status ws_halo_send(ws_halo_exchange *halo, bool will_be_loaded, wavesim_error *error);
wavesim_status ws_halo_receive(ws_halo_exchange *halo, char *state, bool will_be_loaded,
                               wavesim_error *error);

// Gives a newly loaded state its ghost rows.
wavesim_status ws_halo_fill(ws_halo_exchange *halo, char *state, wavesim_error *error);
