// What passes between ranks while each runs its own shots, and none waits for another. They send
// rank 0 their scores, events and warnings. It sends each of them one order, to leave off: as soon
// as any rank wants to stop, or else when all have signed off.
#pragma once

#include "sim/comm/comm.h"

// What one rank has done, or several.
typedef struct {
  int64_t work;  // verified steps, summed over the shots
  int64_t lost;  // likewise: those that earlier calls had taken, and that turned out damaged
  int64_t shots_done, windows, rollbacks;
  uint64_t checksum;   // summed over the shots that have come to an end or a stop
  int64_t least_step;  // of any shot; known only at the end
  double seconds;      // from the first step to the latest
} ws_score;

typedef struct {
  ws_comm *comm;
  const wavesim_options *options;  // whose callbacks rank 0 passes things on to
  bool stopping;                   // set it to ask all ranks to stop; set when another has asked

  // Private.
  ws_score *scores;  // [rank]: the latest that rank 0 has of the others
  int signed_off;    // how many ranks have, as far as this one knows
  bool ordered;      // the order has gone out, or come in
  bool asked;        // rank 0 has been told of `stopping`
  double sent_at;
  wavesim_status status;  // of the team; after a failure nothing more is sent
  wavesim_error error;
} ws_relay;

wavesim_status ws_relay_open(ws_relay *relay, ws_comm *comm, const wavesim_options *options,
                             wavesim_error *error);
void ws_relay_close(ws_relay *relay);

void ws_relay_event(ws_relay *relay, const wavesim_event *event);
void ws_relay_warning(ws_relay *relay, const char *message);

// Sends what is due, and takes in what has come.
void ws_relay_tend(ws_relay *relay, const ws_score *own);

// Gives this rank's last score. Go on tending until the relay is over.
void ws_relay_sign_off(ws_relay *relay, const ws_score *own);
bool ws_relay_is_over(const ws_relay *relay);

// On rank 0, `own` with the latest scores of all others; elsewhere `own`.
ws_score ws_relay_total(const ws_relay *relay, const ws_score *own);

// All, once the relay is over. The last scores of all ranks together.
wavesim_status ws_relay_conclude(ws_relay *relay, ws_score *own, wavesim_error *error);
