// The state that a process's communicators share. Private to sim/comm/.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "sim/comm/comm.h"

// Internal tags, which follow the callers'.
enum { WS_TAG_COLLECTIVE = WS_COMM_TAGS, WS_TAG_AGREEMENT, WS_TAG_FAILURE, WS_TAGS };

// Each thread that sends has its own context, which is a separate range of tags.
enum { WS_CONTEXT_MAIN, WS_CONTEXT_DUPLICATE, WS_CONTEXT_HEARTBEAT, WS_CONTEXTS };

// The copy that ws_comm_send_buffered keeps until its send is complete.
typedef struct ws_send_buffer {
  struct ws_send_buffer *next;
  ws_request request;
  char data[];
} ws_send_buffer;

typedef struct {
  bool is_running;
  pthread_t thread;
  pthread_cond_t wake;
  ws_comm *client;  // whose pending requests it is testing, or NULL
  double since;     // when it began that, in ws_seconds()
} ws_progress_thread;

typedef struct ws_mpi_state {
  const ws_mpi_calls *calls;
  pthread_mutex_t lock;  // guards `calls` and `progress`
  ws_progress_thread progress;
  ws_send_buffer *buffers;  // of the main context
  atomic_uint activity;
  int64_t in_flight[WS_CONTEXTS];  // messages sent minus messages received, excluding agreements
  ws_member *members;
} ws_mpi_state;
