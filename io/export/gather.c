#include "io/export/gather.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

// Reads "4" or "4-7" and what separates it from the next; false unless that is what is there.
static bool read_range(const char **text, int64_t range[2]) {
  for (int end = 0; end < 2; end++) {
    char *rest = NULL;
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text)) return false;
    range[end] = range[1] = strtoll(*text, &rest, 10);
    *text = rest + strspn(rest, " ");
    if (**text != '-' || end == 1) break;
    ++*text;
  }
  return range[0] <= range[1] && (**text == '\0' || *(*text)++ == ',');
}

static int64_t count_receivers(const ws_gather *gather) {
  int64_t most = 0;
  for (int i = 0; i < gather->shot_count; i++) {
    const int64_t count = ws_points_in_shot(gather->receiver, gather->shots[i]);
    most = WS_MAX(most, count);
  }
  return most;
}

static wavesim_status add_receivers(ws_gather *gather, const int64_t range[2],
                                    wavesim_error *error) {
  const size_t count = (size_t)(gather->receiver_count + range[1] - range[0] + 1);
  int64_t *longer = realloc(gather->receivers, count * sizeof *longer);
  if (!longer) return WS_OUT_OF_MEMORY(error);
  gather->receivers = longer;
  for (int64_t i = range[0]; i <= range[1]; i++) longer[gather->receiver_count++] = i;
  return WAVESIM_OK;
}

static wavesim_status choose_receivers(ws_gather *gather, const char *list, wavesim_error *error) {
  const int64_t last = count_receivers(gather) - 1;
  const char *path = ws_reader_path(gather->reader);
  const char *where = last + 1 < gather->receiver->columns ? " in the shots to export" : "";
  if (last < 0) return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has no receivers%s", path, where);
  int64_t range[2] = {0, last};
  const char *rest = list;
  do {
    if (list && !read_range(&rest, range)) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT, "'%s' is not a list of receivers such as 0,4-7",
                     list);
    }
    if (range[1] > last) {
      return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has only receivers 0 to %" PRId64 "%s", path,
                     last, where);
    }
    WS_TRY(add_receivers(gather, range, error));
  } while (list && *rest);
  return WAVESIM_OK;
}

static wavesim_status read_points(const ws_gather *gather, const char *const names[2],
                                  ws_array *points, wavesim_error *error) {
  for (int axis = 0; axis < 2; axis++) {
    WS_TRY(ws_result_positions(gather->reader, &gather->whole.header, names[axis], &points[axis],
                               error));
  }
  if (points[0].columns == points[1].columns) return WAVESIM_OK;
  return WS_DAMAGED(gather->reader, error, "%s has the wrong size", names[1]);
}

static wavesim_status read_live_flags(ws_gather *gather, wavesim_error *error) {
  ws_dataset flags;
  if (!ws_reader_has(gather->reader, "/receiver_live")) return WAVESIM_OK;
  WS_TRY(ws_reader_find(gather->reader, "/receiver_live", &flags, error));
  if (flags.kind != WS_INTEGER ||
      ws_dataset_rows(&flags) * ws_dataset_columns(&flags) != ws_array_count(gather->receiver)) {
    return WS_DAMAGED(gather->reader, error, "%s has the wrong size", flags.name);
  }
  return ws_reader_load(gather->reader, &flags, (void **)&gather->live, error);
}

// Adds a shot if it has any traces, or with `whole_only` if they are complete.
static wavesim_status offer_shot(ws_gather *gather, int shot, bool whole_only,
                                 wavesim_error *error) {
  ws_result_contents run;
  WS_TRY(ws_shot_read(gather->reader, &gather->whole, shot, &run, error));
  const bool unfinished = run.commit.step < run.header.steps || ws_awaits_correction(&run);
  if (run.commit.rows[WS_TRACES] == 0 || (unfinished && whole_only)) return WAVESIM_OK;
  gather->shots[gather->shot_count++] = shot;
  gather->stored.count = run.commit.rows[WS_TRACES];
  gather->unfinished = unfinished;
  gather->awaits_correction = ws_awaits_correction(&run);
  return ws_shot_verify_output(gather->reader, &run, gather->quantity->component, error);
}

static wavesim_status choose_shots(ws_gather *gather, int64_t shot, wavesim_error *error) {
  const ws_result_header *header = &gather->whole.header;
  if (shot >= 0) WS_TRY(ws_shot_check(gather->reader, header, shot, error));
  const int first = (int)WS_MAX(shot, 0), count = shot >= 0 ? 1 : ws_shot_count(header);
  gather->shots = calloc((size_t)count, sizeof *gather->shots);
  if (!gather->shots) return WS_OUT_OF_MEMORY(error);
  for (int i = 0; i < count; i++) WS_TRY(offer_shot(gather, first + i, count > 1, error));
  if (gather->shot_count > 0) return WAVESIM_OK;
  const char *lack = count > 1   ? "no finished shot yet; --shot exports part of one"
                     : shot >= 0 ? "no traces of that shot yet"
                                 : "no traces yet";
  if (ws_dataset_columns(&gather->whole.datasets.output[WS_TRACES]) == 0) {
    lack = "no traces: its config has no receivers";
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s has %s", ws_reader_path(gather->reader), lack);
}

wavesim_status ws_gather_open(const ws_reader *reader, const ws_export_options *options,
                              ws_gather *gather, wavesim_error *error) {
  static const char *const sources[] = {"/source_x", "/source_y"};
  static const char *const receivers[] = {"/receiver_x", "/receiver_y"};
  *gather = (ws_gather){.reader = reader, .quantity = options->quantity};
  WS_TRY(ws_result_read(reader, &gather->whole, error));
  if (options->quantity->component >= ws_component_count(&gather->whole)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s has no velocity; run it with output.record = [\"pressure\", \"velocity\"]",
                   ws_reader_path(reader));
  }
  const bool one_for_all = options->quantity->is_wavelet && gather->whole.header.shots > 0;
  WS_TRY(choose_shots(gather, one_for_all ? WS_MAX(options->shot, 0) : options->shot, error));
  *gather = ws_gather_select(gather, 0);
  WS_TRY(ws_recorded_wavelet_read(reader, &gather->wavelet, error));
  WS_TRY(read_points(gather, sources, gather->source, error));
  if (options->quantity->is_wavelet || options->remove_delay) {
    WS_TRY(ws_recorded_wavelet_require(reader, &gather->wavelet, error));
  }
  if (options->quantity->is_wavelet) {
    WS_TRY(read_points(gather, sources, gather->receiver, error));
    return choose_receivers(gather, "0", error);
  }
  WS_TRY(read_points(gather, receivers, gather->receiver, error));
  if (gather->receiver->columns != gather->traces.shape[1]) {
    return WS_DAMAGED(reader, error, "/receiver_x has the wrong size");
  }
  WS_TRY(read_live_flags(gather, error));
  return choose_receivers(gather, options->receivers, error);
}

wavesim_status ws_gather_stretch(ws_gather *gather, double stretch, wavesim_error *error) {
  const ws_result_header *header = &gather->whole.header;
  const double interval = header->dt * (double)header->trace_every * stretch;
  if (!isnormal(interval) || !isfinite(interval * (double)header->steps)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "cannot stretch time by %g", stretch);
  }
  gather->stored.start = interval * (double)ws_series_first(header, WS_TRACES);
  gather->stored.interval = interval;
  gather->stretch = stretch;
  return WAVESIM_OK;
}

ws_gather ws_gather_select(const ws_gather *gather, int index) {
  ws_gather result = *gather;
  result.shot = gather->shots[index];
  const ws_result_datasets shot = ws_shot_contents(&gather->whole, result.shot).datasets;
  result.traces =
      (gather->awaits_correction ? shot.raw_traces : shot.output)[gather->quantity->component];
  return result;
}

ws_trace_state ws_gather_state(const ws_gather *gather, int64_t index) {
  const int64_t place = gather->shot * gather->receiver->columns + gather->receivers[index];
  if (isnan(ws_array_get(gather->receiver, place))) return WS_TRACE_PADDING;
  return !gather->live || gather->live[place] ? WS_TRACE_LIVE : WS_TRACE_DEAD;
}

ws_missing_traces ws_gather_missing(const ws_gather *gather) {
  ws_missing_traces count = {0};
  for (int i = 0; i < gather->shot_count; i++) {
    const ws_gather shot = ws_gather_select(gather, i);
    const int64_t end = ws_points_in_shot(gather->receiver, shot.shot);
    for (int64_t r = 0; r < shot.receiver_count; r++) {
      const ws_trace_state state = ws_gather_state(&shot, r);
      count.dead += state == WS_TRACE_DEAD;
      count.gaps += state == WS_TRACE_PADDING && shot.receivers[r] < end;
    }
  }
  return count;
}

double ws_gather_highest_frequency(const ws_gather *gather) {
  return gather->wavelet.has_initial_field ? 0 : gather->wavelet.band[1] / gather->stretch;
}

double ws_gather_receiver(const ws_gather *gather, int64_t index, int axis) {
  const ws_array *all = &gather->receiver[axis];
  return ws_array_get(all, gather->shot * all->columns + gather->receivers[index]) *
         gather->stretch;
}

double ws_gather_source(const ws_gather *gather, int axis) {
  const ws_array *all = &gather->source[axis];
  const double *row = (const double *)all->data + gather->shot * all->columns;
  double sum = 0;
  const int64_t count = ws_points_in_shot(all, gather->shot);
  for (int64_t i = 0; i < count; i++) sum += row[i] * gather->stretch;
  return count ? sum / (double)count : 0;
}

void ws_gather_release(ws_gather *gather) {
  free(gather->shots);
  free(gather->receivers);
  free(gather->live);
  for (int axis = 0; axis < 2; axis++) {
    ws_array_release(&gather->receiver[axis]);
    ws_array_release(&gather->source[axis]);
  }
}
