#include "sim/run/simulation.h"

#include <stdlib.h>
#include <string.h>

static wavesim_status create(const char *path, const char *text, bool from_checkpoint,
                             wavesim **simulation, wavesim_error *error) {
  wavesim *made = *simulation = calloc(1, sizeof *made);
  if (!made) return WS_OUT_OF_MEMORY(error);
  made->path = strdup(path);
  made->text = text ? strdup(text) : NULL;
  made->from_checkpoint = from_checkpoint;
  if (made->path && (made->text || !text)) return WAVESIM_OK;
  wavesim_free(made);
  *simulation = NULL;
  return WS_OUT_OF_MEMORY(error);
}

wavesim_status wavesim_from_file(const char *path, wavesim **simulation, wavesim_error *error) {
  return create(path, NULL, false, simulation, error);
}

wavesim_status wavesim_from_text(const char *text, const char *name, wavesim **simulation,
                                 wavesim_error *error) {
  return create(name, text, false, simulation, error);
}

wavesim_status wavesim_from_checkpoint(const char *path, wavesim **simulation,
                                       wavesim_error *error) {
  return create(path, NULL, true, simulation, error);
}

void wavesim_free(wavesim *simulation) {
  if (!simulation) return;
  for (int i = 0; i < simulation->override_count; i++) free(simulation->overrides[i]);
  free(simulation->overrides);
  for (int i = 0; i < WS_REPLACEABLE_MAPS; i++) ws_array_release(&simulation->maps[i]);
  free(simulation->path);
  free(simulation->text);
  free(simulation->config_text);
  free(simulation);
}

const char *wavesim_config_text(const wavesim *simulation) {
  return simulation->config_text;
}

static bool leaves_the_answer_alone(const char *assignment) {
  static const char *const paths[] = {"time.steps", "time.duration", "checkpoint", "sentinels"};
  for (size_t i = 0; i < WS_COUNT(paths); i++) {
    if (ws_override_is_within(assignment, paths[i])) return true;
  }
  return false;
}

static wavesim_status refuse_after_checkpoint(const char *change, wavesim_error *error) {
  return WS_FAIL(error, WAVESIM_BAD_INPUT,
                 "cannot set '%s' on a restart, which takes only time.steps, time.duration and the "
                 "checkpoint and sentinels groups",
                 change);
}

wavesim_status wavesim_set(wavesim *simulation, const char *assignment, wavesim_error *error) {
  if (simulation->from_checkpoint && !leaves_the_answer_alone(assignment)) {
    return refuse_after_checkpoint(assignment, error);
  }
  char **list = reallocarray(simulation->overrides, simulation->override_count + 1, sizeof *list);
  if (!list) return WS_OUT_OF_MEMORY(error);
  simulation->overrides = list;
  list[simulation->override_count] = strdup(assignment);
  if (!list[simulation->override_count]) return WS_OUT_OF_MEMORY(error);
  simulation->override_count++;
  return WAVESIM_OK;
}

wavesim_status wavesim_set_map(wavesim *simulation, const char *setting, const void *values,
                               wavesim_type type, int64_t nx, int64_t ny, wavesim_error *error) {
  if (simulation->from_checkpoint) return refuse_after_checkpoint(setting, error);
  if (!values || nx < 1 || ny < 1 || (type != WAVESIM_FLOAT32 && type != WAVESIM_FLOAT64)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s needs float32 or float64 values, at least 1 by 1",
                   setting);
  }
  const ws_array given = {
      .type = (ws_array_type)type, .rows = ny, .columns = nx, .data = (void *)values};
  for (int i = 0; i < WS_REPLACEABLE_MAPS; i++) {
    if (strcmp(setting, ws_replaceable_maps[i]) != 0) continue;
    ws_array copy;
    WS_TRY(ws_array_copy(&copy, &given, error));
    ws_array_release(&simulation->maps[i]);
    simulation->maps[i] = copy;
    return WAVESIM_OK;
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "'%s' is not a map that can come from memory", setting);
}

// The override that names `output`, whatever characters that has. From malloc.
static char *output_override(const char *output) {
  static const char opening[] = "output.file=\"";
  char *override = malloc(sizeof opening + 2 * strlen(output) + 1);
  if (!override) return NULL;
  char *end = stpcpy(override, opening);
  for (; *output; output++) {
    if (*output == '"' || *output == '\\') *end++ = '\\';
    *end++ = *output;
  }
  stpcpy(end, "\"");
  return override;
}

wavesim_status ws_simulation_config(const wavesim *simulation, const char *saved,
                                    const char *output, ws_config **config, wavesim_error *error) {
  const int count = simulation->override_count;
  const char **list = calloc(count + 1, sizeof *list);
  char *last = output ? output_override(output) : NULL;
  wavesim_status status;
  if (!list || (output && !last)) {
    status = WS_OUT_OF_MEMORY(error);
  } else {
    for (int i = 0; i < count; i++) list[i] = simulation->overrides[i];
    list[count] = last;
    const ws_overrides overrides = {count + (last != NULL), list};
    const char *text = simulation->from_checkpoint ? saved : simulation->text;
    status = text ? ws_config_parse(text, simulation->path, overrides, config, error)
                  : ws_config_load(simulation->path, overrides, config, error);
  }
  free(last);
  free(list);
  return status;
}
