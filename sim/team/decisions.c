// What all ranks do together. Values go up and down a binomial tree of plain messages, because
// MPI's own collective calls cannot be broken off when a rank fails.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "sim/team/world.h"

wavesim_status ws_team_send_sealed(ws_team *team, int to, int tag, const void *data, size_t bytes,
                                   wavesim_error *error) {
  const uint64_t seal = XXH3_64bits(data, bytes);
  ws_team_post(team, to, tag, &seal, sizeof seal);
  return ws_team_send(team, to, tag, data, bytes, error);
}

wavesim_status ws_team_receive_sealed(ws_team *team, int from, int tag, void *data, size_t bytes,
                                      wavesim_error *error) {
  uint64_t seal = 0;
  ws_team_expect(team, from, tag, &seal, sizeof seal);
  WS_TRY(ws_team_receive(team, from, tag, data, bytes, error));
  if (XXH3_64bits(data, bytes) == seal) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_FAULT, "a message from rank %d changed on its way", from);
}

// A rank's children are `rank + distance`, for each power of two below this; its parent is this far
// before it.
static int reach_of(const ws_team *team) {
  int reach = 1;
  while (reach < team->size && !(team->rank & reach)) reach *= 2;
  return reach;
}

static wavesim_status send(ws_team *team, int to, int tag, const void *data, size_t bytes,
                           wavesim_error *error) {
  if (tag != WS_TAG_AGREEMENT) return ws_team_send_sealed(team, to, tag, data, bytes, error);
  ws_team_send_anyway(team, to, tag, data, bytes);
  return WAVESIM_OK;
}

static wavesim_status receive(ws_team *team, int from, int tag, void *data, size_t bytes,
                              wavesim_error *error) {
  if (tag != WS_TAG_AGREEMENT) return ws_team_receive_sealed(team, from, tag, data, bytes, error);
  ws_team_receive_anyway(team, from, tag, data, bytes);
  return WAVESIM_OK;
}

static wavesim_status pass_down(ws_team *team, int tag, void *value, size_t bytes,
                                wavesim_error *error) {
  const int reach = reach_of(team);
  if (team->rank > 0) WS_TRY(receive(team, team->rank - reach, tag, value, bytes, error));
  for (int distance = reach / 2; distance > 0; distance /= 2) {
    const int child = team->rank + distance;
    if (child < team->size) WS_TRY(send(team, child, tag, value, bytes, error));
  }
  return WAVESIM_OK;
}

static wavesim_status pass_up_and_down(ws_team *team, int tag, void *value, void *other,
                                       size_t bytes, ws_merge *merge, wavesim_error *error) {
  const int reach = reach_of(team);
  for (int distance = 1; distance < reach && team->rank + distance < team->size; distance *= 2) {
    WS_TRY(receive(team, team->rank + distance, tag, other, bytes, error));
    merge(value, other, bytes);
  }
  if (team->rank > 0) WS_TRY(send(team, team->rank - reach, tag, value, bytes, error));
  return pass_down(team, tag, value, bytes, error);
}

wavesim_status ws_team_share(ws_team *team, void *value, size_t bytes, wavesim_error *error) {
  return pass_down(team, WS_TAG_TREE, value, bytes, error);
}

wavesim_status ws_team_merge(ws_team *team, void *value, size_t bytes, ws_merge *merge,
                             wavesim_error *error) {
  if (team->size == 1 || bytes == 0) return WAVESIM_OK;
  max_align_t small[64];
  void *other = bytes <= sizeof small ? small : malloc(bytes);
  if (!other) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status =
      pass_up_and_down(team, WS_TAG_TREE, value, other, bytes, merge, error);
  if (other != small) free(other);
  return status;
}

void ws_merge_sum(void *value, const void *other, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(uint64_t); i++) {
    ((uint64_t *)value)[i] += ((const uint64_t *)other)[i];
  }
}

void ws_merge_largest(void *value, const void *other, size_t bytes) {
  double *ours = value;
  const double *theirs = other;
  for (size_t i = 0; i < bytes / sizeof(double); i++) ours[i] = WS_MAX(ours[i], theirs[i]);
}

void ws_merge_any(void *value, const void *other, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) ((uint8_t *)value)[i] |= ((const uint8_t *)other)[i];
}

typedef struct {
  wavesim_status status;
  int rank;
  int alike;         // ranks that bring this very failure
  bool had_pending;  // some rank has given up transfers
  wavesim_error why;
} outcome;

static void merge_outcomes(void *value, const void *other, WS_UNUSED size_t bytes) {
  outcome *ours = value;
  const outcome *theirs = other;
  const bool had_pending = ours->had_pending || theirs->had_pending;
  if (ours->status == WAVESIM_OK) {
    *ours = *theirs;
  } else if (strcmp(ours->why.message, theirs->why.message) == 0) {
    ours->alike += theirs->alike;
  }
  ours->had_pending = had_pending;
}

static void note_failure(ws_team *team, const outcome *agreed) {
  team->failure = agreed->status;
  team->why = agreed->why;
  // Rank 0 looks at the output for all, so its refusals are the job's.
  const bool speaks_for_all = agreed->rank == 0 && agreed->status == WAVESIM_BAD_INPUT;
  if (agreed->alike == team->size || speaks_for_all || !team->world->members) return;
  ws_explain_where(&team->why, "rank %d on %s", agreed->rank,
                   ws_team_member(team, agreed->rank)->host);
}

void ws_team_drain(ws_team *team) {
  for (int64_t on_their_way = 1, theirs; on_their_way != 0;) {
    on_their_way = ws_team_discard(team);
    pass_up_and_down(team, WS_TAG_AGREEMENT, &on_their_way, &theirs, sizeof theirs, ws_merge_sum,
                     NULL);
  }
  ws_team_finish_sending(team);
}

wavesim_status ws_team_agree(ws_team *team, wavesim_status status, wavesim_error *error) {
  if (team->size == 1) return status;
  if (!team->failure) {
    outcome ours = {.status = status, .rank = team->rank, .alike = 1}, theirs;
    ours.had_pending = team->pending_count > 0;
    if (status != WAVESIM_OK) {
      ours.why = *error;
      ws_team_raise_trouble(team);
    }
    ws_team_stop_receiving(team);
    pass_up_and_down(team, WS_TAG_AGREEMENT, &ours, &theirs, sizeof ours, merge_outcomes, error);
    if (ours.status != WAVESIM_OK || ours.had_pending) ws_team_drain(team);
    if (ours.status == WAVESIM_OK) return WAVESIM_OK;
    note_failure(team, &ours);
  }
  *error = team->why;
  return team->failure;
}

void ws_team_regroup(ws_team *team) {
  team->failure = WAVESIM_OK;
  if (team->size > 1) ws_team_drain(team);
}
