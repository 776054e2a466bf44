// The folder of checkpoints: names, publishing, searching and pruning.
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/checkpoint_format.h"

#define FILE_NAME "step-%012" PRId64 ".h5"
#define BATCH_NAME "shots-%06d-%06d"

static const char folder_suffix[] = ".checkpoints";

// The length of `text` without `suffix`, or -1 if it does not end so.
static int stem_length(const char *text, const char *suffix) {
  const int length = (int)strlen(text) - (int)strlen(suffix);
  return length >= 0 && strcmp(text + length, suffix) == 0 ? length : -1;
}

static wavesim_status path_beside(const char *result, const char *suffix, ws_path *path,
                                  wavesim_error *error) {
  const int stem = stem_length(result, ".h5");
  return ws_path_print(path, error, "%.*s%s", stem < 0 ? INT_MAX : stem, result, suffix);
}

static bool is_empty_folder(const char *path) {
  DIR *folder = opendir(path);
  if (!folder) return false;
  int entries = 0;
  while (entries <= 2 && readdir(folder)) entries++;  // the first two are "." and ".."
  closedir(folder);
  return entries <= 2;
}

static wavesim_status find_beside(const char *result, const char *suffix, ws_path *path,
                                  wavesim_error *error) {
  ws_path target, by_link;
  WS_TRY(ws_path_follow(result, &target, error));
  WS_TRY(path_beside(target.text, suffix, path, error));
  WS_TRY(path_beside(result, suffix, &by_link, error));
  const bool would_hide = ws_exists(path->text) && is_empty_folder(by_link.text);
  if (ws_exists(by_link.text) && !would_hide) *path = by_link;
  return WAVESIM_OK;
}

wavesim_status ws_checkpoint_folder(const char *result, ws_path *folder, wavesim_error *error) {
  return find_beside(result, folder_suffix, folder, error);
}

wavesim_status ws_event_log_path(const char *result, ws_path *log, wavesim_error *error) {
  return find_beside(result, ".events.jsonl", log, error);
}

wavesim_status ws_checkpoint_batch_folder(const char *folder, ws_batch batch, ws_path *inner,
                                          wavesim_error *error) {
  return ws_path_print(inner, error, "%s/" BATCH_NAME, folder, batch.first,
                       batch.first + batch.count - 1);
}

// The batch of a folder's name, or a count of 0 for any other name.
static ws_batch batch_named(const char *name) {
  char *rest = NULL, expected[32];
  const long first = strtol(name + strcspn(name, "0123456789"), &rest, 10);
  const long last = *rest ? strtol(rest + 1, NULL, 10) : -1;
  if (last < first || last >= INT_MAX) return (ws_batch){0};
  snprintf(expected, sizeof expected, BATCH_NAME, (int)first, (int)last);
  return strcmp(name, expected) == 0 ? (ws_batch){(int)first, (int)(last - first + 1)}
                                     : (ws_batch){0};
}

// Cuts a batch's folder off the end of a path, and returns whether there was one.
static bool leave_batch(ws_path *folder) {
  char *slash = strrchr(folder->text, '/');
  if (!slash || batch_named(slash + 1).count == 0) return false;
  *slash = '\0';
  return true;
}

wavesim_status ws_checkpoint_result(const char *folder, ws_path *result, wavesim_error *error) {
  ws_path named;
  WS_TRY(ws_path_print(&named, error, "%s", folder));
  for (size_t end = strlen(named.text); end > 1 && named.text[end - 1] == '/'; end--) {
    named.text[end - 1] = '\0';
  }
  leave_batch(&named);
  // The folder may have been given as ".", or through a link.
  if (stem_length(named.text, folder_suffix) < 0 && !realpath(folder, named.text)) {
    ws_explain_errno(error, "read", folder);
    return WAVESIM_BAD_INPUT;
  }
  leave_batch(&named);
  const int stem = stem_length(named.text, folder_suffix);
  if (stem < 0) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT,
                   "%s is not named NAME%s, so it has no result beside it; name a new one with "
                   "--output",
                   folder, folder_suffix);
  }
  // If the result's name does not end in .h5, the folder has that whole name.
  named.text[stem] = '\0';
  WS_TRY(ws_path_print(result, error, "%s.h5", named.text));
  struct stat entry;
  if (!ws_exists(result->text) && stat(named.text, &entry) == 0 && S_ISREG(entry.st_mode)) {
    *result = named;
  }
  return WAVESIM_OK;
}

wavesim_status ws_checkpoint_path(const char *folder, int64_t step, ws_path *path,
                                  wavesim_error *error) {
  return ws_path_print(path, error, "%s/" FILE_NAME, folder, step);
}

// No name is used twice: an NFS client on another host may remember the file that had it before.
static wavesim_status staging_path(const char *folder, ws_path *path, wavesim_error *error) {
  uint64_t bits;
  if (getentropy(&bits, sizeof bits) != 0) return WS_DISK_FAULT(error, "name a file in", folder);
  return ws_path_print(path, error, "%s/next-%016" PRIx64 ".partial", folder, bits);
}

static wavesim_status make_folder(const char *folder, wavesim_error *error) {
  if (mkdir(folder, 0777) != 0 && errno != EEXIST) return WS_DISK_FAULT(error, "create", folder);
  return ws_sync_name(folder, error);
}

wavesim_status ws_checkpoint_lay_out(const char *folder, const ws_checkpoint *checkpoint,
                                     ws_path *staged, wavesim_error *error) {
  ws_path outer;
  WS_TRY(ws_path_print(&outer, error, "%s", folder));
  if (leave_batch(&outer)) WS_TRY(make_folder(outer.text, error));
  WS_TRY(make_folder(folder, error));
  ws_checkpoint_abandon(folder);
  WS_TRY(staging_path(folder, staged, error));
  return ws_checkpoint_create(staged->text, checkpoint, error);
}

wavesim_status ws_checkpoint_publish(const char *folder, const char *staged, int64_t step,
                                     wavesim_error *error) {
  ws_path path;
  WS_TRY(ws_checkpoint_path(folder, step, &path, error));
  if (ws_checkpoint_check_filled(staged, error) == WAVESIM_OK) {
    return ws_publish(staged, path.text, error);
  }
  ws_checkpoint_abandon(folder);
  return WAVESIM_FAULT;
}

void ws_checkpoint_abandon(const char *folder) {
  DIR *entries = opendir(folder);
  if (!entries) return;
  for (const struct dirent *entry; (entry = readdir(entries));) {
    if (fnmatch("next*.partial", entry->d_name, 0) == 0) unlinkat(dirfd(entries), entry->d_name, 0);
  }
  closedir(entries);
}

// The step of a checkpoint's file name, or -1 for any other name.
static int64_t step_named(const char *name) {
  const int64_t step = strtoll(name + strcspn(name, "0123456789"), NULL, 10);
  char expected[32];
  snprintf(expected, sizeof expected, FILE_NAME, step);
  return strcmp(name, expected) == 0 ? step : -1;
}

static int is_checkpoint(const struct dirent *entry) {
  return step_named(entry->d_name) >= 0;
}

static int by_step(const struct dirent **a, const struct dirent **b) {
  const int64_t first = step_named((*a)->d_name), second = step_named((*b)->d_name);
  return (first > second) - (first < second);
}

wavesim_status ws_checkpoint_list(const char *folder, int64_t **steps, int64_t *count,
                                  wavesim_error *error) {
  *steps = NULL;
  *count = 0;
  struct dirent **entries = NULL;
  const int found = scandir(folder, &entries, is_checkpoint, by_step);
  if (found < 0) return errno == ENOENT ? WAVESIM_OK : WS_DISK_FAULT(error, "list", folder);
  *steps = calloc((size_t)found + 1, sizeof **steps);
  for (int i = 0; i < found; i++) {
    if (*steps) (*steps)[(*count)++] = step_named(entries[i]->d_name);
    free(entries[i]);
  }
  free(entries);
  return *steps ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

static int is_batch(const struct dirent *entry) {
  return batch_named(entry->d_name).count > 0;
}

static int by_first_shot(const struct dirent **a, const struct dirent **b) {
  return batch_named((*a)->d_name).first - batch_named((*b)->d_name).first;
}

wavesim_status ws_checkpoint_list_batches(const char *folder, ws_batch **batches, int *count,
                                          wavesim_error *error) {
  *batches = NULL;
  *count = 0;
  struct dirent **entries = NULL;
  const int found = scandir(folder, &entries, is_batch, by_first_shot);
  if (found < 0) return errno == ENOENT ? WAVESIM_OK : WS_DISK_FAULT(error, "list", folder);
  *batches = calloc((size_t)found + 1, sizeof **batches);
  for (int i = 0; i < found; i++) {
    if (*batches) (*batches)[(*count)++] = batch_named(entries[i]->d_name);
    free(entries[i]);
  }
  free(entries);
  return *batches ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}

static wavesim_status read_step(const char *folder, int64_t step, ws_checkpoint *checkpoint,
                                wavesim_error *error) {
  ws_path path;
  WS_TRY(ws_checkpoint_path(folder, step, &path, error));
  WS_TRY(ws_checkpoint_read(path.text, checkpoint, error));
  const int64_t held = checkpoint->progress.step;
  if (held == step) return WAVESIM_OK;
  ws_checkpoint_release(checkpoint);
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s is misnamed: it holds step %" PRId64, path.text,
                 held);
}

wavesim_status ws_checkpoint_read_newest(const char *folder, const ws_checkpoint_search *search,
                                         ws_checkpoint *checkpoint, bool *found,
                                         wavesim_error *error) {
  *checkpoint = (ws_checkpoint){0};
  *found = false;
  int64_t *steps = NULL, count = 0;
  wavesim_status status = ws_checkpoint_list(folder, &steps, &count, error);
  for (int64_t i = count - 1; i >= 0 && status == WAVESIM_OK && !*found; i--) {
    if (steps[i] > search->latest_step) continue;
    status = read_step(folder, steps[i], checkpoint, error);
    *found = status == WAVESIM_OK;
    if (status != WAVESIM_BAD_INPUT) continue;
    if (search->on_damaged) search->on_damaged(search->context, error->message);
    status = WAVESIM_OK;
  }
  free(steps);
  return status;
}

static wavesim_status remove_step(const char *folder, int64_t step, wavesim_error *error) {
  ws_path path;
  WS_TRY(ws_checkpoint_path(folder, step, &path, error));
  if (unlink(path.text) != 0 && errno != ENOENT) return WS_DISK_FAULT(error, "remove", path.text);
  return WAVESIM_OK;
}

wavesim_status ws_checkpoint_prune(const char *folder, const ws_checkpoint_policy *policy,
                                   wavesim_error *error) {
  int64_t *steps = NULL, count = 0;
  wavesim_status status = ws_checkpoint_list(folder, &steps, &count, error);
  for (int64_t i = 0; i < count - WS_MAX(policy->keep, 1) && status == WAVESIM_OK; i++) {
    if (!policy->is_kept(policy->context, steps[i])) status = remove_step(folder, steps[i], error);
  }
  free(steps);
  return status;
}

// A file that is unreadable because of its permissions or its format version is not damaged.
static bool is_damaged(const char *path) {
  wavesim_error ignored;
  ws_reader *reader = NULL;
  ws_checkpoint checkpoint;
  wavesim_status status = ws_reader_open(path, &reader, &ignored);
  if (status == WAVESIM_BAD_INPUT) return ws_reader_lacks_signature(path);
  if (status == WAVESIM_OK) status = ws_checkpoint_verify(reader, &checkpoint, &ignored);
  if (status == WAVESIM_OK) ws_checkpoint_release(&checkpoint);
  ws_reader_close(reader);
  return status == WAVESIM_DIFFERENT;
}

static wavesim_status find_after(const char *folder, int64_t step, ws_path *found,
                                 wavesim_error *error) {
  int64_t *steps = NULL, count = 0;
  wavesim_status status = ws_checkpoint_list(folder, &steps, &count, error);
  for (int64_t i = count - 1; i >= 0 && steps[i] > step && status == WAVESIM_OK; i--) {
    status = ws_checkpoint_path(folder, steps[i], found, error);
    if (status == WAVESIM_OK && !is_damaged(found->text)) break;
    found->text[0] = '\0';
  }
  free(steps);
  return status;
}

wavesim_status ws_checkpoint_find_after(const char *folder, int64_t step, ws_path *found,
                                        wavesim_error *error) {
  found->text[0] = '\0';
  WS_TRY(find_after(folder, step, found, error));
  if (step >= 0) return WAVESIM_OK;
  ws_batch *batches = NULL;
  int count = 0;
  wavesim_status status = ws_checkpoint_list_batches(folder, &batches, &count, error);
  for (int i = 0; i < count && status == WAVESIM_OK && !found->text[0]; i++) {
    ws_path inner;
    status = ws_checkpoint_batch_folder(folder, batches[i], &inner, error);
    if (status == WAVESIM_OK) status = find_after(inner.text, -1, found, error);
  }
  free(batches);
  return status;
}

static wavesim_status remove_after(const char *folder, int64_t step, wavesim_error *error) {
  int64_t *steps = NULL, count = 0;
  wavesim_status status = ws_checkpoint_list(folder, &steps, &count, error);
  for (int64_t i = count - 1; i >= 0 && steps[i] > step && status == WAVESIM_OK; i--) {
    status = remove_step(folder, steps[i], error);
  }
  free(steps);
  ws_checkpoint_abandon(folder);
  if (step < 0) rmdir(folder);
  return status;
}

static wavesim_status remove_batches(const char *folder, wavesim_error *error) {
  ws_batch *batches = NULL;
  int count = 0;
  wavesim_status status = ws_checkpoint_list_batches(folder, &batches, &count, error);
  for (int i = 0; i < count && status == WAVESIM_OK; i++) {
    ws_path inner;
    status = ws_checkpoint_batch_folder(folder, batches[i], &inner, error);
    if (status == WAVESIM_OK) status = remove_after(inner.text, -1, error);
  }
  free(batches);
  return status;
}

wavesim_status ws_checkpoint_remove_after(const char *folder, int64_t step, wavesim_error *error) {
  if (step < 0) WS_TRY(remove_batches(folder, error));
  return remove_after(folder, step, error);
}
