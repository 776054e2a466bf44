// wavesim compare: whether two results or two checkpoints agree, and where they first differ.
#include "io/compare.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "sim/cli/command.h"
#include "sim/cli/print.h"

typedef struct {
  ws_comparison found;
  double tolerance;  // negative for bit for bit
} comparison;

static bool passes(const comparison *self, const ws_part_comparison *part) {
  return self->tolerance < 0 ? part->differing == 0 : part->relative_l2 <= self->tolerance;
}

// The part that fails at the earliest step, or NULL.
static const ws_part_comparison *first_failure(const comparison *self) {
  const ws_part_comparison *first = NULL;
  for (int i = 0; i < self->found.part_count; i++) {
    const ws_part_comparison *part = &self->found.parts[i];
    if (!passes(self, part) && (!first || part->first.step < first->first.step)) first = part;
  }
  return first;
}

static bool precisions_clash(const comparison *self) {
  return self->tolerance < 0 && !self->found.same_precision;
}

static bool matches(const comparison *self) {
  return self->found.mismatch_count == 0 && !first_failure(self) && !precisions_clash(self);
}

static void print_difference(const char *title, const ws_output_difference *at) {
  fputs(title, stdout);
  if (at->shot >= 0) printf(" shot %" PRId64 ",", at->shot);
  printf(" step %" PRId64, at->step);
  if (at->frequency >= 0) printf(", frequency %" PRId64, at->frequency);
  if (at->receiver >= 0) printf(", receiver %" PRId64, at->receiver);
  if (at->row >= 0) printf(", cell (%" PRId64 ", %" PRId64 ")", at->column, at->row);
  printf(": %s and %s\n", ws_number_to_text(at->value[0]).text,
         ws_number_to_text(at->value[1]).text);
}

static void print_part(const ws_part_comparison *part) {
  if (part->differing == 0) {
    printf("%-16s all %" PRId64 " values identical\n", part->name, part->values);
    return;
  }
  printf("%-16s %" PRId64 " of %" PRId64 " values differ; relative L2 %s%.3g\n", part->name,
         part->differing, part->values, part->first.shot >= 0 ? "up to " : "", part->relative_l2);
  print_difference("                   first at", &part->first);
  print_difference("                   most at", &part->largest);
}

static void print_report(const comparison *self) {
  const ws_comparison *found = &self->found;
  if (found->first_step > 0) printf("Compared from step %" PRId64 " on.\n", found->first_step);
  for (int i = 0; i < found->part_count; i++) print_part(&found->parts[i]);
  for (int i = 0; i < found->mismatch_count; i++) {
    printf("Different: %s.\n", found->mismatches[i].message);
  }
  if (precisions_clash(self)) puts("Different: their precisions differ; use --tolerance.");
  const ws_part_comparison *failure = first_failure(self);
  if (failure) {
    printf("Different: they first differ in %s", failure->name);
    print_difference(" at", &failure->first);
  } else if (matches(self) && self->tolerance < 0) {
    puts("Identical, bit for bit.");
  } else if (matches(self)) {
    printf("Equal within %g.\n", self->tolerance);
  }
}

static json_t *index_as_json(int64_t index) {
  return index < 0 ? json_null() : json_integer(index);
}

static json_t *difference_as_json(const ws_part_comparison *part, const ws_output_difference *at) {
  if (part->differing == 0) return json_null();
  json_t *cell =
      at->row < 0 ? json_null() : json_pack("[I, I]", (json_int_t)at->column, (json_int_t)at->row);
  return json_pack("{s:o, s:o, s:I, s:o, s:o, s:o, s:[o, o]}", "dataset", ws_json_text(part->name),
                   "shot", index_as_json(at->shot), "step", (json_int_t)at->step, "receiver",
                   index_as_json(at->receiver), "frequency", index_as_json(at->frequency), "cell",
                   cell, "values", ws_json_number(at->value[0]), ws_json_number(at->value[1]));
}

static json_t *part_as_json(const ws_part_comparison *part) {
  return json_pack("{s:I, s:I, s:o, s:o, s:o}", "values", (json_int_t)part->values, "differing",
                   (json_int_t)part->differing, "relative_l2", ws_json_number(part->relative_l2),
                   "first", difference_as_json(part, &part->first), "largest",
                   difference_as_json(part, &part->largest));
}

static wavesim_status fill_json(const comparison *self, json_t *json, wavesim_error *error) {
  const ws_comparison *found = &self->found;
  json_t *datasets = json_object(), *mismatches = json_array();
  int failed = 0;
  for (int i = 0; i < found->part_count; i++) {
    failed |= json_object_set_new(datasets, found->parts[i].name, part_as_json(&found->parts[i]));
  }
  for (int i = 0; i < found->mismatch_count; i++) {
    failed |= json_array_append_new(mismatches, ws_json_text(found->mismatches[i].message));
  }
  const ws_part_comparison *failure = first_failure(self);
  failed |= json_object_update_new(
      json, json_pack("{s:b, s:b, s:I, s:o, s:o, s:o}", "match", matches(self), "same_precision",
                      found->same_precision, "first_step", (json_int_t)found->first_step,
                      "first_difference",
                      failure ? difference_as_json(failure, &failure->first) : json_null(),
                      "mismatches", mismatches, "datasets", datasets));
  return failed ? WS_OUT_OF_MEMORY(error) : WAVESIM_OK;
}

static wavesim_status compare(const ws_call *call, wavesim_error *error) {
  comparison self = {.tolerance = ws_given_number(call, "tolerance", -1)};
  WS_TRY(ws_compare(call->operands[0], call->operands[1], ws_given_whole(call, "shot", -1),
                    &self.found, error));
  // Damage is a warning if the files differ, and an error if they would otherwise match.
  for (int side = 0; side < 2; side++) {
    const char *damage = self.found.damage[side].message;
    if (damage[0] && matches(&self)) return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s", damage);
    if (damage[0]) ws_print_warning("%s", damage);
  }
  if (call->json) {
    WS_TRY(fill_json(&self, call->json, error));
  } else {
    print_report(&self);
  }
  error->message[0] = '\0';
  return matches(&self) ? WAVESIM_OK : WAVESIM_DIFFERENT;
}

const ws_command ws_compare_command = {
    .name = "compare",
    .usage = "A B",
    .summary = "Compare two results or two checkpoints, and say where they first differ",
    .details =
        "They must agree bit for bit, or with --tolerance in the relative L2 norm |A - B| / |B|\n"
        "of each dataset and shot. NaN never matches. They must also end at the same time and be\n"
        "sampled alike; a result that starts later is compared from its first step on.",
    .operand_count = 2,
    .options =
        (const ws_option[]){{"tolerance", WS_NUMBER, "T", "the relative L2 to allow"},
                            {"shot", WS_WHOLE, "N",
                             "only this shot, counted from 0; one file may then be a single run"},
                            WS_OPTION_JSON,
                            {0}},
    .run = compare,
};
