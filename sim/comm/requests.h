// MPI requests, made under the lock and counted. Another rank's failure interrupts nothing here.
#pragma once

#include "sim/comm/state.h"

ws_request ws_request_send(const ws_comm *comm, int to, int tag, const void *data, size_t bytes);
ws_request ws_request_receive(const ws_comm *comm, int from, int tag, void *data, size_t bytes);
bool ws_request_test(const ws_comm *comm, ws_request *request);
void ws_request_wait(const ws_comm *comm, ws_request request);
void ws_request_cancel(const ws_comm *comm, ws_request request);  // a receive; also waits for it

// Sends an empty message, which needs no wait.
void ws_request_notify(const ws_comm *comm, int to, int tag);

// A rank whose message with `tag` has arrived, or -1.
int ws_request_probe(const ws_comm *comm, int tag, int *bytes);

// Yields or sleeps between two tests of a wait that began at `since`.
void ws_request_back_off(const ws_comm *comm, double since);

_Noreturn void ws_request_abort(const ws_comm *comm, wavesim_status status);
