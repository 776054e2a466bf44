#include "sim/cli/run_report.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "base/text.h"
#include "io/checkpoint.h"
#include "kernels/engine.h"
#include "sim/cli/print.h"
#include "sim/cli/work.h"
#include "sim/solver/sentinels.h"

ws_run_report ws_run_report_open(const ws_call *call) {
  return (ws_run_report){.quiet = ws_given(call, "quiet") || !ws_comm_is_root(call->comm),
                         .terminal = isatty(STDERR_FILENO),
                         .names_ranks = call->comm->size > 1,
                         .replaces = ws_given(call, "force"),
                         .events = json_array()};
}

static void clear_bar(ws_run_report *report) {
  if (report->bar_shown) fputs("\r\033[K", stderr);
  report->bar_shown = false;
}

void ws_run_report_warning(ws_run_report *report, const char *message) {
  clear_bar(report);
  ws_print_warning("%s", message);
}

static void write_log(ws_run_report *report) {
  if (!report->log.text[0] || report->logged == json_array_size(report->events)) return;
  FILE *file = fopen(report->log.text, "ae");
  for (; file && report->logged < json_array_size(report->events); report->logged++) {
    json_dumpf(json_array_get(report->events, report->logged), file, 0);
    fputc('\n', file);
  }
  if (!file || fclose(file) != 0) {
    ws_print_warning("cannot write %s: %s", report->log.text, strerror(errno));
  }
}

static void open_log(ws_run_report *report, const wavesim_summary *summary) {
  wavesim_error ignored;  // the path fits, since the checkpoints' paths are longer
  ws_event_log_path(summary->output, &report->log, &ignored);
  if (report->replaces && !summary->continued) unlink(report->log.text);
  write_log(report);
}

void ws_run_report_start(ws_run_report *report, const wavesim_summary *summary) {
  if (!report->log.text[0]) open_log(report, summary);
  report->progress_at = ws_seconds();
  if (report->quiet) return;
  clear_bar(report);
  if (summary->why_no_gpu[0]) fprintf(stderr, "No GPU, so on the CPU: %s\n", summary->why_no_gpu);
  if (!ws_backend_named("cuda") && ws_has_nvidia_driver()) {
    fputs("This machine has an NVIDIA driver, but this build has no CUDA; ./build.sh adds it.\n",
          stderr);
  }
  if (summary->shots) {
    fprintf(stderr, "Shots: %" PRId64 ", of which %" PRId64 " done. ", summary->shots,
            summary->shots_done);
  }
  fprintf(stderr, "%" PRId64 " x %" PRId64 " cells, steps %" PRId64 " to %" PRId64 ", on %s (%s)",
          summary->nx, summary->ny, summary->first_step, summary->steps, summary->backend,
          summary->device_name);
  if (summary->ranks > 1) fprintf(stderr, " in each of %d ranks", summary->ranks);
  fputc('\n', stderr);
}

static double steps_per_second(const wavesim_summary *summary) {
  const double steps = (double)(ws_work_computed(summary) - ws_work_first(summary));
  return summary->step_seconds > 0 ? steps / summary->step_seconds : 0;
}

static double gigacells_per_second(const wavesim_summary *summary) {
  return 1e-9 * (double)summary->stepped_nx * (double)summary->ny * steps_per_second(summary);
}

static double all_work(const wavesim_summary *summary) {
  return (double)summary->steps * (double)WS_MAX(summary->shots, 1);
}

static double share_done(const wavesim_summary *summary) {
  return (double)ws_work_computed(summary) / all_work(summary);
}

void ws_run_report_progress(ws_run_report *report, const wavesim_summary *summary) {
  enum { BAR_WIDTH = 16 };
  // Lines in a file grow rarer as the run goes on, so that a week's run does not fill it.
  const double interval = report->terminal ? 0.2 : WS_MIN(1 + summary->step_seconds / 8, 600);
  if (report->quiet || steps_per_second(summary) <= 0) return;
  if (ws_seconds() - report->progress_at < interval) return;
  report->progress_at = ws_seconds();
  const double share = share_done(summary);
  const double left = (1 - share) * all_work(summary) / steps_per_second(summary);
  if (report->terminal) {
    fprintf(stderr, "\r[%-*.*s] ", BAR_WIDTH, (int)(share * BAR_WIDTH), "################");
  }
  char place[64];
  if (summary->shots) {
    snprintf(place, sizeof place, "%" PRId64 " of %" PRId64 " shots done", summary->shots_done,
             summary->shots);
  } else {
    snprintf(place, sizeof place, "step %" PRId64, summary->steps_done + summary->steps_ahead);
  }
  fprintf(stderr, "%5.1f%%  %s  %.3g Gcell/s  %s left%s", 100 * share, place,
          gigacells_per_second(summary), ws_duration_text(left).text,
          report->terminal ? "\033[K" : "\n");
  report->bar_shown = report->terminal;
}

static json_t *event_as_json(const wavesim_event *event, const char *backend) {
  char now[32];
  struct tm parts;
  strftime(now, sizeof now, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &parts));
  json_t *cell = event->has_cell ? json_pack("[i, i]", event->x, event->y) : json_null();
  json_t *shot = event->shots && event->shot >= 0 ? json_integer(event->shot) : json_null();
  const json_int_t first = event->first_shot, last = first + event->shots - 1;
  json_t *batch = event->shots ? json_pack("[I, I]", first, last) : json_null();
  return json_pack("{s:i, s:s, s:I, s:I, s:o, s:o, s:o, s:s, s:s, s:o, s:s, s:i, s:o, s:s}",
                   "format_version", 1, "sentinel", event->sentinel, "step",
                   (json_int_t)event->step, "verified_step", (json_int_t)event->verified_step,
                   "cell", cell, "shot", shot, "batch", batch, "verdict", event->verdict, "action",
                   event->action, "detail", ws_json_text(event->detail), "backend", backend, "rank",
                   event->rank, "host", ws_json_text(event->host), "time", now);
}

void ws_run_report_log(ws_run_report *report, const wavesim_event *event, const char *backend) {
  report->incomplete |= json_array_append_new(report->events, event_as_json(event, backend)) != 0;
  write_log(report);
}

void ws_run_report_event(ws_run_report *report, const wavesim_event *event, const char *backend) {
  char cell[48] = "", rank[96] = "";
  if (report->names_ranks)
    snprintf(rank, sizeof rank, " on rank %d (%s)", event->rank, event->host);
  if (event->has_cell) snprintf(cell, sizeof cell, ", cell (%d, %d)", event->x, event->y);
  char shot[64] = "";
  if (event->shots && event->shot >= 0) {
    snprintf(shot, sizeof shot, " of shot %" PRId64, event->shot);
  } else if (event->shots) {
    snprintf(shot, sizeof shot, " of shots %" PRId64 " to %" PRId64, event->first_shot,
             event->first_shot + event->shots - 1);
  }
  clear_bar(report);
  fprintf(stderr,
          "wavesim: %s fired%s at step %" PRId64 "%s%s: %s. Last verified step: %" PRId64
          ". Verdict: %s. Action: %s.\n",
          event->sentinel, rank, event->step, shot, cell, event->detail, event->verified_step,
          event->verdict, event->action);
  ws_run_report_log(report, event, backend);
}

// The faults that can go unseen because a sentinel is off, or although it is on; or NULL.
static const char *unseen_by(const ws_sentinel *sentinel, unsigned enabled) {
  return enabled & (sentinel->id | sentinel->stand_in) ? sentinel->misses : sentinel->catches;
}

// Of the outputs that were asked for, or of the final field if there is no other.
static void print_errors(const wavesim_summary *summary) {
  const struct {
    bool is_wanted;
    double error;
    const char *name;
  } outputs[] = {{summary->receivers > 0, summary->trace_error, "traces"},
                 {summary->has_snapshots, summary->snapshot_error, "snapshots"},
                 {summary->peak_error > 0.0, summary->peak_error, "peak maps"},
                 {summary->map_error > 0.0, summary->map_error, "maps"}};
  fputs("  error      predicted as ", stderr);
  int shown = 0;
  for (size_t o = 0; o < WS_COUNT(outputs); o++) {
    if (!outputs[o].is_wanted) continue;
    fprintf(stderr, "%s%s in %s", shown++ ? ", " : "", ws_percent_text(outputs[o].error).text,
            outputs[o].name);
  }
  if (!shown)
    fprintf(stderr, "%s in the final field", ws_percent_text(summary->snapshot_error).text);
  if (summary->mask_error > 0.0) {
    fprintf(stderr, "; up to %s if the mask's walls are half a pixel off",
            ws_percent_text(summary->mask_error).text);
  }
  fputc('\n', stderr);
}

static void print_summary(const wavesim_summary *summary) {
  char ran[128] = "";
  for (int i = 0; i < WS_SENTINELS; i++) {
    const ws_sentinel *each = ws_sentinel_table[i];
    if (summary->sentinels & each->id) ws_text_list(ran, sizeof ran, each->name);
  }
  if (summary->shots) {
    fprintf(stderr, "%" PRId64 " of %" PRId64 " shots and %.1f%% of all steps done after",
            summary->shots_done, summary->shots, 100 * share_done(summary));
  } else {
    fprintf(stderr, "Step %" PRId64 " of %" PRId64 " reached in", summary->steps_done,
            summary->steps);
  }
  fprintf(stderr, " %s, at %.3g Gcell/s\n", ws_duration_text(summary->step_seconds).text,
          gigacells_per_second(summary));
  fprintf(stderr, "  result     %s\n", summary->output);
  fprintf(stderr, "  checksum   %016" PRIx64 "\n", summary->checksum);
  print_errors(summary);
  fprintf(stderr, "  sentinels  %s; rollbacks: %" PRId64 "\n", ran[0] ? ran : "none",
          summary->rollbacks);
  const char *label = "unseen";
  for (int i = 0; i < WS_SENTINELS; i++) {
    const ws_sentinel *each = ws_sentinel_table[i];
    if (!unseen_by(each, summary->sentinels)) continue;
    fprintf(stderr, "  %-9s  %s\n", label, unseen_by(each, summary->sentinels));
    label = "";
  }
}

static const char *name_if_run(const ws_sentinel *sentinel, unsigned enabled) {
  return enabled & sentinel->id ? sentinel->name : NULL;
}

// A list of the text that `words` returns for each sentinel.
static json_t *sentinels_as_json(unsigned enabled,
                                 const char *(*words)(const ws_sentinel *, unsigned)) {
  json_t *list = json_array();
  for (int i = 0; i < WS_SENTINELS; i++) {
    const ws_sentinel *each = ws_sentinel_table[i];
    const char *text = words(each, enabled);
    if (!text || json_array_append_new(list, json_string(text)) == 0) continue;
    json_decref(list);
    return NULL;
  }
  return list;
}

static bool fill_json(json_t *json, const wavesim_summary *summary, bool has_checksum,
                      json_t *events) {
  const int64_t saved = summary->checkpoint_step;
  const struct {
    const char *key;
    json_t *value;
  } members[] = {
      {"backend", json_string(summary->backend)},
      {"device", json_integer(summary->device)},
      {"device_name", ws_json_text(summary->device_name)},
      {"kernel_shape", ws_json_text(summary->kernel_shape)},
      {"device_bytes", json_integer((json_int_t)summary->device_bytes)},
      {"ranks", json_integer(summary->ranks)},
      {"output", ws_json_text(summary->output)},
      {"nx", json_integer(summary->nx)},
      {"ny", json_integer(summary->ny)},
      {"dt", ws_json_number(summary->dt)},
      {"steps", json_integer(summary->steps)},
      {"trace_error", ws_json_number(summary->receivers > 0 ? summary->trace_error : NAN)},
      {"snapshot_error", ws_json_number(summary->snapshot_error)},
      {"peak_error", ws_json_unless_zero(summary->peak_error)},
      {"map_error", ws_json_unless_zero(summary->map_error)},
      {"mask_error", ws_json_unless_zero(summary->mask_error)},
      {"first_step", json_integer(summary->first_step)},
      {"steps_done", json_integer(summary->steps_done)},
      {"shots", summary->shots ? json_integer(summary->shots) : json_null()},
      {"shots_done", summary->shots ? json_integer(summary->shots_done) : json_null()},
      {"steps_taken", json_integer(ws_work_done(summary) - ws_work_first(summary))},
      {"checkpoint_step", saved < 0 ? json_null() : json_integer(saved)},
      {"checksum", has_checksum ? ws_json_hex(summary->checksum) : json_null()},
      {"step_seconds", ws_json_number(summary->step_seconds)},
      {"gcells_per_second", ws_json_number(gigacells_per_second(summary))},
      {"windows", json_integer(summary->windows)},
      {"sentinels", sentinels_as_json(summary->sentinels, name_if_run)},
      {"twin", json_boolean(summary->sentinels & WAVESIM_TWIN)},
      {"unseen", sentinels_as_json(summary->sentinels, unseen_by)},
      {"rollbacks", json_integer(summary->rollbacks)},
      {"events", json_incref(events)},
  };
  int failed = 0;
  for (size_t i = 0; i < WS_COUNT(members); i++) {
    failed |= json_object_set_new(json, members[i].key, members[i].value);
  }
  return !failed;
}

bool ws_run_report_close(ws_run_report *report, const wavesim_summary *summary,
                         wavesim_status status, json_t *json) {
  const bool concluded = status != WAVESIM_FAULT && status != WAVESIM_BAD_INPUT;
  clear_bar(report);
  if (concluded && !report->quiet) print_summary(summary);
  bool complete = true;
  if (json && status != WAVESIM_BAD_INPUT) {
    complete = fill_json(json, summary, concluded, report->events) && !report->incomplete;
  }
  json_decref(report->events);
  return complete;
}
