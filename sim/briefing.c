// Rank 0 alone looks for the place to start from, and holds the lock. The others help it to verify
// checkpoints, and are then told what it has found.
#include <unistd.h>

#include "sim/run.h"

typedef struct {
  bool is_damaged;
  wavesim_error why;
} finding;

static void keep_first_damage(void *value, const void *other, WS_UNUSED size_t bytes) {
  if (!((finding *)value)->is_damaged) *(finding *)value = *(const finding *)other;
}

static wavesim_status verify_together(ws_comm *comm, const ws_path *path, finding *found,
                                      wavesim_error *error) {
  const wavesim_status status =
      ws_checkpoint_verify_share(path->text, comm->rank, comm->size, error);
  if (status != WAVESIM_OK && status != WAVESIM_BAD_INPUT) return status;
  // A rank that does not see the file at all has not found it damaged.
  if (!ws_comm_is_root(comm) && access(path->text, R_OK) != 0) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot read %s; all ranks need one file system",
                   path->text);
  }
  *found = (finding){.is_damaged = status != WAVESIM_OK};
  if (found->is_damaged) found->why = *error;
  return ws_comm_allreduce(comm, found, sizeof *found, keep_first_damage, error);
}

wavesim_status ws_origin_verify(ws_run *run, bool *is_sound, wavesim_error *error) {
  finding found;
  WS_TRY(ws_comm_broadcast(run->comm, &run->rig.origin_path, sizeof(ws_path), error));
  WS_TRY(verify_together(run->comm, &run->rig.origin_path, &found, error));
  *is_sound = !found.is_damaged;
  if (found.is_damaged) *error = found.why;
  return WAVESIM_OK;
}

// Verifies the checkpoints that rank 0 names, until it names none.
static wavesim_status help_search(ws_comm *comm, wavesim_error *error) {
  for (;;) {
    ws_path path;
    finding found;
    WS_TRY(ws_comm_broadcast(comm, &path, sizeof path, error));
    if (!path.text[0]) return WAVESIM_OK;
    WS_TRY(verify_together(comm, &path, &found, error));
  }
}

typedef struct {
  ws_path given, output, folder, origin_path;
  bool has_origin, continues;
  size_t config_bytes;
  // The options that steer the loop, in case the ranks' command lines differ.
  int64_t stop_after;
  unsigned sentinels_off;
} briefing;

static wavesim_status brief(ws_run *run, wavesim_error *error) {
  const ws_rig *rig = &run->rig;
  briefing news = {.output = run->output,
                   .folder = run->folder,
                   .origin_path = rig->origin_path,
                   .has_origin = rig->has_origin,
                   .continues = rig->continues,
                   .config_bytes = strlen(rig->config->text) + 1,
                   .stop_after = run->options.stop_after,
                   .sentinels_off = run->options.sentinels_off};
  WS_TRY(ws_path_print(&news.given, error, "%s", run->simulation->path));
  WS_TRY(ws_comm_broadcast(run->comm, &(ws_path){""}, sizeof(ws_path), error));
  WS_TRY(ws_comm_broadcast(run->comm, &news, sizeof news, error));
  return ws_comm_broadcast(run->comm, (char *)rig->config->text, news.config_bytes, error);
}

static wavesim_status refuse_other_run(const ws_run *run, const char *what, wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "%s is not the %s that rank 0 has; the ranks of one mpirun share one run",
                 run->simulation->path, what);
}

// Messages cite the lines of the user's own file, so each rank reads that where there is one.
static wavesim_status take_config(ws_run *run, char *text, size_t bytes, wavesim_error *error) {
  const wavesim *simulation = run->simulation;
  ws_config **config = &run->rig.config;
  WS_TRY(ws_comm_broadcast(run->comm, text, bytes, error));
  if (run->begun || simulation->from_checkpoint) {
    return ws_config_parse(text, simulation->path, (ws_overrides){0}, config, error);
  }
  WS_TRY(ws_simulation_config(simulation, NULL, run->options.output, config, error));
  return strcmp((*config)->text, text) == 0 ? WAVESIM_OK : refuse_other_run(run, "config", error);
}

static wavesim_status be_briefed(ws_run *run, wavesim_error *error) {
  ws_rig *rig = &run->rig;
  briefing news;
  WS_TRY(help_search(run->comm, error));
  WS_TRY(ws_comm_broadcast(run->comm, &news, sizeof news, error));
  if (run->simulation->from_checkpoint && strcmp(run->simulation->path, news.given.text) != 0) {
    return refuse_other_run(run, "checkpoint", error);
  }
  run->output = news.output;
  run->folder = news.folder;
  run->options.stop_after = news.stop_after;
  run->options.sentinels_off = news.sentinels_off;
  rig->origin_path = news.origin_path;
  rig->continues = news.continues;

  char *text = malloc(news.config_bytes);
  if (!text) return WS_OUT_OF_MEMORY(error);
  const wavesim_status status = take_config(run, text, news.config_bytes, error);
  free(text);
  if (status != WAVESIM_OK || !news.has_origin) return status;
  WS_TRY(ws_checkpoint_read(rig->origin_path.text, &rig->origin, error));
  rig->has_origin = true;
  return WAVESIM_OK;
}

wavesim_status ws_origin_find(ws_run *run, wavesim_error *error) {
  if (!ws_comm_is_root(run->comm)) return be_briefed(run, error);
  WS_TRY(ws_on_old_run(run, ws_origin_search(run, error)));
  return brief(run, error);
}
