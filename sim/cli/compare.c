// wavesim compare: whether two results or two checkpoints agree, and where they first part.
#include "io/compare.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "sim/cli/cli.h"

typedef struct {
  ws_comparison found;
  double tolerance;  // negative for bit for bit
} judgement;

static bool passes(const judgement *judged, const ws_part_comparison *part) {
  return judged->tolerance < 0 ? part->differing == 0 : part->relative_l2 <= judged->tolerance;
}

// The part that fails at the earliest step, or NULL.
static const ws_part_comparison *first_failure(const judgement *judged) {
  const ws_part_comparison *first = NULL;
  for (int i = 0; i < judged->found.part_count; i++) {
    const ws_part_comparison *part = &judged->found.parts[i];
    if (!passes(judged, part) && (!first || part->first.step < first->first.step)) first = part;
  }
  return first;
}

static bool precisions_clash(const judgement *judged) {
  return judged->tolerance < 0 && !judged->found.same_precision;
}

static bool matches(const judgement *judged) {
  return judged->found.mismatch_count == 0 && !first_failure(judged) && !precisions_clash(judged);
}

static void print_place(const char *title, const ws_difference *place) {
  fputs(title, stdout);
  if (place->shot >= 0) printf(" shot %" PRId64 ",", place->shot);
  printf(" step %" PRId64, place->step);
  if (place->frequency >= 0) printf(", frequency %" PRId64, place->frequency);
  if (place->receiver >= 0) printf(", receiver %" PRId64, place->receiver);
  if (place->row >= 0) printf(", cell (%" PRId64 ", %" PRId64 ")", place->column, place->row);
  printf(": %s and %s\n", ws_number_to_text(place->value[0]).text,
         ws_number_to_text(place->value[1]).text);
}

static void print_part(const ws_part_comparison *part) {
  if (part->differing == 0) {
    printf("%-16s all %" PRId64 " values identical\n", part->name, part->values);
    return;
  }
  printf("%-16s %" PRId64 " of %" PRId64 " values differ; relative L2 %s%.3g\n", part->name,
         part->differing, part->values, part->first.shot >= 0 ? "up to " : "", part->relative_l2);
  print_place("                   first at", &part->first);
  print_place("                   most at", &part->largest);
}

static void print_report(const judgement *judged) {
  const ws_comparison *found = &judged->found;
  if (found->first_step > 0) printf("Compared from step %" PRId64 " on.\n", found->first_step);
  for (int i = 0; i < found->part_count; i++) print_part(&found->parts[i]);
  for (int i = 0; i < found->mismatch_count; i++) {
    printf("Different: %s.\n", found->mismatches[i].message);
  }
  if (precisions_clash(judged)) puts("Different: their precisions are not alike; use --tolerance.");
  const ws_part_comparison *failure = first_failure(judged);
  if (failure) {
    printf("Different: they first part in %s", failure->name);
    print_place(" at", &failure->first);
  } else if (matches(judged) && judged->tolerance < 0) {
    puts("Identical, bit for bit.");
  } else if (matches(judged)) {
    printf("Equal within %g.\n", judged->tolerance);
  }
}

static json_t *index_as_json(int64_t index) {
  return index < 0 ? json_null() : json_integer(index);
}

static json_t *place_as_json(const ws_part_comparison *part, const ws_difference *place) {
  if (part->differing == 0) return json_null();
  json_t *cell = place->row < 0
                     ? json_null()
                     : json_pack("[I, I]", (json_int_t)place->column, (json_int_t)place->row);
  return json_pack("{s:o, s:o, s:I, s:o, s:o, s:o, s:[o, o]}", "dataset", ws_json_text(part->name),
                   "shot", index_as_json(place->shot), "step", (json_int_t)place->step, "receiver",
                   index_as_json(place->receiver), "frequency", index_as_json(place->frequency),
                   "cell", cell, "values", ws_json_number(place->value[0]),
                   ws_json_number(place->value[1]));
}

static json_t *part_as_json(const ws_part_comparison *part) {
  return json_pack("{s:I, s:I, s:o, s:o, s:o}", "values", (json_int_t)part->values, "differing",
                   (json_int_t)part->differing, "relative_l2", ws_json_number(part->relative_l2),
                   "first", place_as_json(part, &part->first), "largest",
                   place_as_json(part, &part->largest));
}

static wavesim_status fill_json(const judgement *judged, json_t *json, wavesim_error *error) {
  const ws_comparison *found = &judged->found;
  json_t *datasets = json_object(), *mismatches = json_array();
  int failed = 0;
  for (int i = 0; i < found->part_count; i++) {
    failed |= json_object_set_new(datasets, found->parts[i].name, part_as_json(&found->parts[i]));
  }
  for (int i = 0; i < found->mismatch_count; i++) {
    failed |= json_array_append_new(mismatches, ws_json_text(found->mismatches[i].message));
  }
  const ws_part_comparison *failure = first_failure(judged);
  failed |= json_object_update_new(
      json,
      json_pack("{s:b, s:b, s:I, s:o, s:o, s:o}", "match", matches(judged), "same_precision",
                found->same_precision, "first_step", (json_int_t)found->first_step,
                "first_difference", failure ? place_as_json(failure, &failure->first) : json_null(),
                "mismatches", mismatches, "datasets", datasets));
  return failed ? WS_OUT_OF_MEMORY(error) : WAVESIM_OK;
}

static wavesim_status compare(const ws_call *call, wavesim_error *error) {
  judgement judged = {.tolerance = ws_given_number(call, "tolerance", -1)};
  WS_TRY(ws_compare(call->operands[0], call->operands[1], ws_given_whole(call, "shot", -1),
                    &judged.found, error));
  // Damage may explain a difference, but it must never pass for a match.
  for (int side = 0; side < 2; side++) {
    const char *damage = judged.found.damage[side].message;
    if (damage[0] && matches(&judged)) return WS_FAIL(error, WAVESIM_BAD_INPUT, "%s", damage);
    if (damage[0]) ws_print_warning("%s", damage);
  }
  if (call->json) {
    WS_TRY(fill_json(&judged, call->json, error));
  } else {
    print_report(&judged);
  }
  error->message[0] = '\0';
  return matches(&judged) ? WAVESIM_OK : WAVESIM_DIFFERENT;
}

const ws_command ws_compare_command = {
    .name = "compare",
    .usage = "A B",
    .summary = "Compare two results or two checkpoints, and say where they first part",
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
