// Everything that `run` and `restart` report: progress, events and the summary on standard error,
// the event log beside the result, and the object for --json.
#pragma once

#include "io/disk.h"
#include "sim/cli/command.h"

typedef struct {
  bool quiet, terminal;
  bool names_ranks;  // in the text of events
  bool replaces;     // a new result gets a new log
  bool bar_shown;
  double progress_at;  // when progress was last printed, in ws_seconds()
  json_t *events;
  bool incomplete;  // an event was dropped for lack of memory
  size_t logged;    // how many events are in the log
  ws_path log;      // empty until the run has started
} ws_run_report;

ws_run_report ws_run_report_open(const ws_call *call);

// Call whenever a worker reaches its first step.
void ws_run_report_start(ws_run_report *report, const wavesim_summary *summary);
void ws_run_report_progress(ws_run_report *report, const wavesim_summary *summary);
void ws_run_report_warning(ws_run_report *report, const char *message);

// Both record an event for the log and the JSON. ws_run_report_event also prints it.
void ws_run_report_log(ws_run_report *report, const wavesim_event *event, const char *backend);
void ws_run_report_event(ws_run_report *report, const wavesim_event *event, const char *backend);

// Prints the summary of a run that has started, and fills in `json` unless that is NULL. Returns
// false if memory ran out for that.
bool ws_run_report_close(ws_run_report *report, const wavesim_summary *summary,
                         wavesim_status status, json_t *json);
