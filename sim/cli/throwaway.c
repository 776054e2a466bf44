#include "sim/cli/throwaway.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool interrupted;

static void note_interruption(int number) {
  (void)number;
  interrupted = true;
}

// Leaves alone a signal that is being ignored, as under nohup.
static void catch_signals(void) {
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
  const struct sigaction action = {.sa_handler = note_interruption,
                                   .sa_flags = SA_RESTART | SA_RESETHAND};
  for (size_t i = 0; i < WS_COUNT(signals); i++) {
    struct sigaction old;
    sigaction(signals[i], NULL, &old);
    if (old.sa_handler != SIG_IGN) sigaction(signals[i], &action, NULL);
  }
}

bool ws_throwaway_interrupted(void) {
  return interrupted;
}

wavesim_status ws_throwaway_open(ws_path *folder, wavesim_error *error) {
  const char *parent = getenv("TMPDIR");
  if (!parent || !*parent) parent = P_tmpdir;
  WS_TRY(ws_path_print(folder, error, "%s/wavesim-XXXXXX", parent));
  catch_signals();
  if (mkdtemp(folder->text)) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot make a folder in %s: %s; set TMPDIR to another",
                 parent, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)about;
  (void)kind;
  (void)place;
  return remove(path);
}

wavesim_status ws_throwaway_close(const ws_path *folder, wavesim_status status,
                                  wavesim_error *error) {
  enum { MOST_OPEN_FOLDERS = 4 };
  if (nftw(folder->text, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0) {
    return WS_DISK_FAULT(error, "remove", folder->text);
  }
  return interrupted ? WS_FAIL(error, WAVESIM_STOPPED, "stopped on request") : status;
}

wavesim_status ws_throwaway_run(const ws_path *folder, const char *name, const char *config,
                                wavesim_options options, wavesim_summary *summary,
                                wavesim_error *error) {
  ws_path output;
  WS_TRY(ws_path_print(&output, error, "%s/result.h5", folder->text));
  options.output = output.text;
  options.force = options.no_checkpoints = true;
  wavesim *simulation = NULL;
  WS_TRY(wavesim_from_text(config, name, &simulation, error));
  const wavesim_status status = wavesim_run(simulation, &options, summary, error);
  wavesim_free(simulation);
  return status == WAVESIM_STOPPED ? WAVESIM_OK : status;
}
