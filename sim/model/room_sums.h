// The sums that a closed room conserves. But for rounding, a step changes them only thus:
//
//   rate += the sum of the forces;   level += rate
//
// The level is a weighted sum of the primary field, and the rate one of its increment. A rounding
// error in the rate stays for ever, so in float32 the level drifts away. Knowing both from the
// wavelets, a solver can restore them by adding a constant to each field, which changes no wave. A
// room with absorbing walls conserves only its rate, and restoring that lets the walls do the rest.
//
// The calls that take `comm` are collective, and give the same bits for any ranks and threads. A
// shot's bits do not depend on the others in its batch. States must be float32.
#pragma once

#include "sim/model/rooms.h"

// Sets the sums from `state`. An initial state is at rest, so its rates are known exactly.
wavesim_status ws_room_sums_measure(const ws_model *model, ws_comm *comm, const ws_rooms *rooms,
                                    const ws_state *state, bool is_initial, ws_room_sums *sums,
                                    wavesim_error *error);

// What a wavelet's values over some steps add to a rate and to a level.
typedef struct {
  double rate, level;
} ws_wavelet_sums;

// Moves the sums on by `steps`. `wavelets` has an entry for each of the problem's.
wavesim_status ws_room_sums_advance(const ws_model *model, ws_comm *comm, const ws_rooms *rooms,
                                    int64_t steps, const ws_wavelet_sums *wavelets,
                                    ws_room_sums *sums, wavesim_error *error);

// Gives `state` these sums, in each room whose period divides its step.
wavesim_status ws_room_sums_restore(const ws_model *model, ws_comm *comm, const ws_rooms *rooms,
                                    const ws_room_sums *sums, ws_state *state,
                                    wavesim_error *error);

// Gives `state` only the rates of these sums, in every room.
wavesim_status ws_room_rates_restore(const ws_model *model, ws_comm *comm, const ws_rooms *rooms,
                                     const ws_room_sums *sums, ws_state *state,
                                     wavesim_error *error);

// Makes `copy` equal to `sums`, but with `count` rows; any that it adds are zero. It frees what
// `copy` held.
wavesim_status ws_room_sums_copy(const ws_room_sums *sums, int64_t count, ws_room_sums *copy,
                                 wavesim_error *error);

// What `seal` should be.
uint64_t ws_room_sums_hash(const ws_room_sums *sums);
