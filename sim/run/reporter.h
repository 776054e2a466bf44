// Passes events and warnings to the caller's callbacks.
//
// In a survey each rank runs its own shots, and none waits for another. They send their counts,
// events and warnings to rank 0. It sends each of them one message, to finish: as soon as any rank
// wants to stop, or else when all are done.
#pragma once

#include "sim/comm/comm.h"

// What one rank has done, or several.
typedef struct {
  int64_t work;  // verified steps, summed over the shots
  int64_t lost;  // likewise: those that earlier runs had taken, and that turned out damaged
  int64_t shots_done, windows, rollbacks;
  uint64_t checksum;   // summed over the shots that have ended or stopped
  int64_t least_step;  // of any shot; known only at the end
  double seconds;      // from the first step to the latest
} ws_counts;

typedef struct {
  const wavesim_options *options;
  ws_comm *comm;  // the ranks that share a survey; otherwise this one alone
  bool stopping;  // set it to ask all ranks to stop; it is also set when another has asked

  // Private.
  ws_counts *counts;      // [rank]: the latest that rank 0 has of the others
  int ranks_done;         // as far as this rank knows
  bool finish_was_sent;   // or has been received
  bool stop_was_sent;     // to rank 0
  double counts_sent_at;  // on the clock
  wavesim_status status;  // of the messages; after a failure no more are sent
  wavesim_error error;
} ws_reporter;

// Makes a reporter of one rank that of a survey's ranks.
wavesim_status ws_reporter_join(ws_reporter *reporter, ws_comm *comm, wavesim_error *error);
void ws_reporter_release(ws_reporter *reporter);

void ws_report_event(ws_reporter *reporter, const wavesim_event *event);
void ws_report_warning(ws_reporter *reporter, const char *message);

// Sends what is due, and receives what has come.
void ws_reporter_poll(ws_reporter *reporter, const ws_counts *own);

// Gives this rank's final counts. Go on polling until the reporter is done.
void ws_reporter_send_last(ws_reporter *reporter, const ws_counts *own);
bool ws_reporter_is_done(const ws_reporter *reporter);

// On rank 0, `own` plus the latest counts of all others; elsewhere `own`.
ws_counts ws_reporter_total(const ws_reporter *reporter, const ws_counts *own);

// Collective, once the reporter is done. Replaces `own` by the total of all ranks.
wavesim_status ws_reporter_conclude(ws_reporter *reporter, ws_counts *own, wavesim_error *error);
