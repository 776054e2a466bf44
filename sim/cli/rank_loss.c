#include "sim/cli/rank_loss.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/checkpoint.h"
#include "sim/cli/print.h"
#include "sim/cli/run_report.h"
#include "sim/cli/signals.h"
#include "sim/cli/watchdog.h"

enum { SIGNAL_EXIT = 128 };  // plus the signal's number, as shells and mpirun give it

static ws_rank_status *own;  // lasts as long as the process, since signals write to it

ws_rank_status *ws_own_rank(void) {
  return own;
}

void ws_rank_note_start(bool replaces) {
  const wavesim_summary *summary = &own->shared.summary;
  wavesim_error ignored;  // the path fits, since the checkpoints' paths are longer
  ws_event_log_path(summary->output, &own->log, &ignored);
  struct stat log;
  const bool is_kept = (summary->continued || !replaces) && stat(own->log.text, &log) == 0;
  own->log_start = is_kept ? log.st_size : 0;
}

// This job's events, which rank 0 has logged, up to the first loss of a rank.
static json_t *read_events(const json_t **loss) {
  json_t *events = json_array();
  *loss = NULL;
  FILE *log = fopen(own->log.text, "re");
  if (!log) return events;
  fseeko(log, own->log_start, SEEK_SET);
  for (json_t *event; !*loss && (event = json_loadf(log, JSON_DISABLE_EOF_CHECK, NULL));) {
    const char *sentinel = json_string_value(json_object_get(event, "sentinel"));
    const bool is_loss = sentinel && strcmp(sentinel, "supervisor") == 0;
    if (json_array_append_new(events, event) == 0 && is_loss) *loss = event;
  }
  fclose(log);
  return events;
}

// Returns whether this loss is the first in the log. If several ranks are lost at once, only the
// first is reported.
static bool log_loss(const wavesim_event *event, ws_run_report *report) {
  const json_t *earlier, *first;
  json_decref(read_events(&earlier));
  if (earlier) return false;
  ws_run_report_log(report, event, own->shared.summary.backend);
  json_t *logged = read_events(&first);
  if (!first) {  // there is no log yet, or it cannot be written
    json_decref(logged);
    return true;
  }
  const bool is_first = json_equal(first, json_array_get(report->events, 0));
  json_decref(report->events);
  report->events = logged;  // so that the report has the job's earlier events too
  return is_first;
}

void ws_rank_report_loss(const ws_member *lost, const char *symptom, int exit_code) {
  wavesim_error error;
  ws_explain(&error, "rank %d on %s %s", lost->rank, lost->host, symptom);
  wavesim_event event = ws_loss_event(&own->shared, &error);
  snprintf(event.verdict, sizeof event.verdict, "undecided");
  snprintf(event.action, sizeof event.action, "stop");
  snprintf(event.host, sizeof event.host, "%s", lost->host);
  event.rank = lost->rank;
  ws_run_report report = {.events = json_array(), .log = own->log};
  const bool is_first = log_loss(&event, &report);
  json_t *json = is_first && own->wants_json ? json_object() : NULL;
  wavesim_summary summary = own->shared.summary;
  summary.rollbacks = (int64_t)json_array_size(report.events);
  ws_run_report_close(&report, &summary, WAVESIM_FAULT, json);
  const char *advice = own->log.text[0] ? "; continue from the last checkpoint with --resume"
                                        : " before the first step";
  if (is_first) fprintf(stderr, "wavesim: %s%s\n", error.message, advice);
  if (json) ws_print_json(json, exit_code, error.message);
  fflush(stdout);
}

_Noreturn static void report_own_loss(const char *symptom, int exit_code) {
  ws_member self = ws_comm_single().self;
  self.rank = own->rank;
  ws_rank_report_loss(&self, symptom, exit_code);
  _exit(exit_code);
}

_Noreturn static void await_child(pid_t child) {
  ws_catch_stop_signals(&own->shared.stop);
  int wait_status = 0;
  waitpid(child, &wait_status, 0);
  const int code =
      WIFSIGNALED(wait_status) ? SIGNAL_EXIT + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
  const bool exited_early = own->log.text[0] && !own->shared.finished;
  if (own->shared.finished || (WIFEXITED(wait_status) && !exited_early)) _exit(code);
  report_own_loss(ws_describe_exit(wait_status).message, code);
}

// The parent never writes to the pipe, so reading ends when it has died.
static void *await_parent(void *pipe_end) {
  for (char byte; read(*(int *)pipe_end, &byte, 1) < 0 && errno == EINTR;) continue;
  if (own->shared.finished) _exit(SIGNAL_EXIT + SIGKILL);
  report_own_loss("was killed", SIGNAL_EXIT + SIGKILL);
}

wavesim_status ws_rank_fork(bool wants_json, wavesim_error *error) {
  static int ends[2];
  signal(SIGCHLD, SIG_DFL);  // if it is ignored, waitpid gives no status
  own = mmap(NULL, sizeof *own, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (own == MAP_FAILED) return WS_OUT_OF_MEMORY(error);
  own->parent = getpid();
  own->wants_json = wants_json;
  const pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) return WS_FAIL(error, WAVESIM_FAULT, "cannot start a rank: %s", strerror(errno));
  if (child > 0) await_child(child);
  close(ends[1]);
  pthread_t watcher;
  if (pthread_create(&watcher, NULL, await_parent, &ends[0]) != 0) {
    return WS_FAIL(error, WAVESIM_FAULT, "cannot start a thread to watch the rank's parent");
  }
  pthread_detach(watcher);
  return WAVESIM_OK;
}
