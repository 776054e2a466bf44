#include "sim/run/plan.h"

#include <stdlib.h>

typedef struct {
  const ws_model *survey;
  const ws_shot_status *status;
  ws_plan_options options;
  double *load;  // [rank]: steps still to take, over its shots
  int *quota;    // [rank]: how many of the new shots it gets
  bool *is_new;  // [shot]: neither finished nor in a batch that has begun
  ws_plan *plan;
} planner;

static void add_task(ws_plan *plan, ws_batch shots, int64_t step) {
  plan->tasks[plan->count++] = (ws_task){.shots = shots,
                                         .step = step,
                                         .is_due = true,
                                         .may_continue = step > 0,
                                         .reloads.batch = shots};
}

// Gives `steps` to the rank that has the least to do, and returns that rank.
static int assign(const planner *self, double steps) {
  int least_loaded = 0;
  for (int rank = 1; rank < self->options.ranks; rank++) {
    if (self->load[rank] < self->load[least_loaded]) least_loaded = rank;
  }
  self->load[least_loaded] += steps;
  return least_loaded;
}

static void assign_begun_batches(const planner *self) {
  for (int shot = 0; shot < self->survey->shots;) {
    const ws_shot_status *first = &self->status[shot];
    const double steps = (double)first->begun_batch * (double)(self->survey->steps - first->step);
    if (first->begun_batch == 0) {
      self->is_new[shot] = !first->finished;
    } else if (assign(self, steps) == self->options.rank) {
      add_task(self->plan, (ws_batch){shot, first->begun_batch}, first->step);
    }
    shot += WS_MAX(first->begun_batch, 1);
  }
}

// Clears `is_new` but for this rank's share. The shares are consecutive, in the order of the ranks.
static void assign_new_shots(const planner *self) {
  const int shots = self->survey->shots, own = self->options.rank;
  for (int shot = 0; shot < shots; shot++) {
    if (self->is_new[shot]) self->quota[assign(self, (double)self->survey->steps)]++;
  }
  for (int shot = 0, rank = 0; shot < shots; shot++) {
    if (!self->is_new[shot]) continue;
    while (self->quota[rank] == 0) rank++;
    self->quota[rank]--;
    self->is_new[shot] = rank == own;
  }
}

static void batch_new_shots(const planner *self) {
  const int shots = self->survey->shots;
  for (int first = 0; first < shots; first++) {
    int end = first;
    while (end < shots && self->is_new[end]) end++;
    while (first < end) {
      const int alike_end = first + ws_model_batch_size(self->survey, first, end - first);
      for (int count; first < alike_end; first += count) {
        count = ws_even_batch_size(alike_end - first, self->options.max_shots);
        add_task(self->plan, (ws_batch){first, count}, 0);
      }
    }
  }
}

wavesim_status ws_plan_single(ws_plan *plan, wavesim_error *error) {
  *plan = (ws_plan){.tasks = malloc(sizeof *plan->tasks)};
  if (!plan->tasks) return WS_OUT_OF_MEMORY(error);
  add_task(plan, (ws_batch){0}, 0);
  return WAVESIM_OK;
}

wavesim_status ws_plan_make(const ws_model *survey, const ws_shot_status *status,
                            ws_plan_options options, ws_plan *plan, wavesim_error *error) {
  const size_t shots = (size_t)survey->shots, ranks = (size_t)options.ranks;
  *plan = (ws_plan){.tasks = calloc(shots, sizeof *plan->tasks)};
  const planner self = {.survey = survey,
                        .status = status,
                        .options = options,
                        .load = calloc(ranks, sizeof *self.load),
                        .quota = calloc(ranks, sizeof *self.quota),
                        .is_new = calloc(shots, sizeof *self.is_new),
                        .plan = plan};
  const bool is_allocated = plan->tasks && self.load && self.quota && self.is_new;
  if (is_allocated) {
    assign_begun_batches(&self);
    assign_new_shots(&self);
    batch_new_shots(&self);
  }
  free(self.is_new);
  free(self.quota);
  free(self.load);
  return is_allocated ? WAVESIM_OK : WS_OUT_OF_MEMORY(error);
}
