// A slab's exchange of ghost rows with its neighbours, and its share of the seal.
//
// The exchange is one more reader of each row that it sends, and the only writer that counts of the
// ghost rows. One look at a message gives both its term in the balance and the sum that travels
// with it, so no moment between the sender's store and the receiver's load goes unsealed.
#pragma once

#include "kernels/channel.h"
#include "kernels/job.h"

typedef struct ws_engine ws_engine;

typedef struct {
  ws_channel channel;
  int rows;      // of each field in a message; 0 unless connected
  size_t bytes;  // of a message: its sum, then the rows of every field that has ghosts
  char *buffers;
  char *sent[2], *received[2];            // within `buffers`; NULL at an end that is not a cut
  uint32_t *column_loads[WS_COVER_USER];  // how many tiles load each 32-bit word of a row
  int row_loads[2][WS_GHOST_ROWS];        // likewise each row received
  uint64_t exchanges;                     // so far; part of a message's sum, to tell a stale one

  // Since ws_halo_begin.
  bool sealed;
  uint64_t balance;            // to add to the ledger's
  uint64_t promised, arrived;  // the sums that came with the messages, and those that they had
  bool spoil;                  // the next message, at the place that the seed picks
  uint64_t seed;
} ws_halo;

void ws_halo_release(ws_engine *engine);

// Opens the accounts of a window or a load.
void ws_halo_begin(ws_halo *halo, bool sealed);

// An exchange is these three in turn. `fetch` waits for the device, and only its failures are the
// device's; the exchange must go on after them. A pass will load a state that is `booked`.
wavesim_status ws_halo_fetch(ws_engine *engine, const char *state, wavesim_error *error);
wavesim_status ws_halo_send(ws_engine *engine, bool booked, wavesim_error *error);
wavesim_status ws_halo_receive(ws_engine *engine, char *state, bool booked, wavesim_error *error);

// Gives a newly loaded base its ghost rows.
wavesim_status ws_halo_fill_base(ws_engine *engine, wavesim_error *error);
