// What the files of sim/comm/ share.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "sim/comm/comm.h"

// Tags beside the callers'.
enum { WS_TAG_TREE = WS_COMM_TAGS, WS_TAG_AGREEMENT, WS_TAG_TROUBLE, WS_TAGS };

// Each thread that sends has a channel, whose messages and failures are its own.
enum { WS_CHANNEL_MAIN, WS_CHANNEL_ASIDE, WS_CHANNEL_PULSE, WS_CHANNELS };

// A message that ws_comm_send_buffered keeps until it has gone.
typedef struct ws_parcel {
  struct ws_parcel *next;
  ws_transfer transfer;
  char data[];
} ws_parcel;

typedef struct {
  bool is_running;
  pthread_t thread;
  pthread_cond_t called;
  ws_comm *client;  // whose pending transfers are the courier's for now
  double since;     // on the clock
} ws_courier;

// One for the process, shared by its threads' teams.
typedef struct ws_world {
  const ws_wire *wire;
  pthread_mutex_t lock;  // over the wire, the outbox and the courier
  ws_parcel *outbox;
  ws_courier courier;
  atomic_uint beats;
  int64_t surplus[WS_CHANNELS];  // messages sent, less those received; agreements do not count
  ws_member *members;
} ws_world;

// courier.c. A team dismisses the courier before it touches its pending transfers again.
wavesim_status ws_courier_start(ws_world *world, wavesim_error *error);
void ws_courier_stop(ws_world *world);
void ws_courier_dismiss(const ws_comm *comm);

// Tells every other rank that this one is on its way to an agreement with a failure.
void ws_comm_raise_trouble(ws_comm *comm);

// Cancels the receives that are pending.
void ws_comm_stop_receiving(ws_comm *comm);

// Receives and drops the messages that have arrived, and returns this rank's surplus.
int64_t ws_comm_discard(ws_comm *comm);

// Once their messages have been received, completes the sends that are pending or in the outbox.
void ws_comm_finish_sending(ws_comm *comm);

// All, while none is receiving. Drops every message that is on its way, as MPI demands before it
// stops. The senders' memory may go afterwards.
void ws_comm_drain(ws_comm *comm);

// One transfer that trouble does not break.
void ws_comm_send_anyway(ws_comm *comm, int to, int tag, const void *data, size_t bytes);
void ws_comm_receive_anyway(ws_comm *comm, int from, int tag, void *data, size_t bytes);
