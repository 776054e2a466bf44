// All that `run` and `restart` tell: progress, events and the summary on standard error, the log of
// events beside the result, and the object for --json.
#pragma once

#include "io/disk.h"
#include "sim/cli/cli.h"

typedef struct {
  bool quiet, terminal;
  bool names_ranks;  // in the text of events
  bool replaces;     // a new result gets a new log
  bool bar_shown;
  double progress_at;  // on the clock: when progress was last printed
  json_t *events;
  bool incomplete;  // memory ran out for one of them
  size_t logged;    // how many are in the log
  ws_path log;      // empty until the run has started
} ws_journal;

ws_journal ws_journal_open(const ws_call *call);

// For each worker that reaches its first step.
void ws_journal_start(ws_journal *journal, const wavesim_summary *summary);
void ws_journal_progress(ws_journal *journal, const wavesim_summary *summary);
void ws_journal_warning(ws_journal *journal, const char *message);

// Both keep an event for the log and the report. ws_journal_event also prints it.
void ws_journal_log(ws_journal *journal, const wavesim_event *event, const char *backend);
void ws_journal_event(ws_journal *journal, const wavesim_event *event, const char *backend);

// Prints the summary of a run that has started, and fills in `json` unless that is NULL. Returns
// false if memory ran out for that.
bool ws_journal_close(ws_journal *journal, const wavesim_summary *summary, wavesim_status status,
                      json_t *json);
