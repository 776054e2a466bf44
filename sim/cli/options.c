// Parses a command's arguments against its table of options.
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/cli/command.h"

static wavesim_status check_value(const ws_option *option, const char *value,
                                  wavesim_error *error) {
  if (!value || !*value) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--%s needs a value: --%s %s", option->name,
                   option->name, option->value);
  }
  if (option->kind == WS_TEXT) return WAVESIM_OK;
  char *end;
  const double number = strtod(value, &end);
  const bool whole = number == floor(number) && number <= 0x1p53;
  if (!*end && isfinite(number) && number >= 0 && (whole || option->kind == WS_NUMBER)) {
    return WAVESIM_OK;
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "--%s takes a %snumber from 0 up, not '%s'",
                 option->name, option->kind == WS_WHOLE ? "whole " : "", value);
}

// What getopt_long returns for an operand, and for the first option of a command's table.
enum { OPERAND = 1, FIRST_OPTION = UCHAR_MAX + 1 };

// `code` is what getopt_long returned for `word`. Abbreviations are refused, so that a new option
// cannot break a script.
static wavesim_status add_option(ws_call *call, const char *word, int code, wavesim_error *error) {
  const int index = (code < FIRST_OPTION ? optopt : code) - FIRST_OPTION;
  const ws_option *option = index < 0 ? NULL : &call->command->options[index];
  if (!option || strcspn(word + 2, "=") != strlen(option->name)) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "unknown option '%s'; see 'wavesim %s --help'", word,
                   call->command->name);
  }
  if (code == '?') return WS_FAIL(error, WAVESIM_BAD_INPUT, "--%s takes no value", option->name);
  if (option->kind != WS_FLAG) WS_TRY(check_value(option, optarg, error));
  call->given[call->given_count] = option;
  call->values[call->given_count++] = optarg ? optarg : "";
  return WAVESIM_OK;
}

// Leaves `optind` after the last word, or after "--".
static wavesim_status add_arguments(ws_call *call, int argc, char **argv, wavesim_error *error) {
  struct option table[WS_MAX_OPTIONS + 1] = {0};
  const ws_option *options = call->command->options;
  for (int i = 0; i < WS_MAX_OPTIONS && options[i].name; i++) {
    const int argument = options[i].kind == WS_FLAG ? no_argument : required_argument;
    table[i] = (struct option){options[i].name, argument, NULL, FIRST_OPTION + i};
  }
  for (;;) {
    const char *word = argv[optind];
    const int code = getopt_long(argc, argv, "-:", table, NULL);  // in order, and without printing
    if (code == -1) return WAVESIM_OK;
    if (code == OPERAND) call->operands[call->operand_count++] = word;
    if (code != OPERAND) WS_TRY(add_option(call, word, code, error));
  }
}

wavesim_status ws_call_parse(ws_call *call, wavesim_error *error) {
  const ws_command *command = call->command;
  char **argv = call->argv + 1;  // from the command's name on
  int argc = 1;
  while (argv[argc]) argc++;
  call->operands = calloc((size_t)argc, sizeof(const char *));
  call->given = calloc((size_t)argc, sizeof(const ws_option *));
  call->values = calloc((size_t)argc, sizeof(const char *));
  if (!call->operands || !call->given || !call->values) return WS_OUT_OF_MEMORY(error);

  if (!command->unparsed) WS_TRY(add_arguments(call, argc, argv, error));
  for (int i = optind; i < argc; i++) call->operands[call->operand_count++] = argv[i];
  if (command->unparsed || call->operand_count == command->operand_count) return WAVESIM_OK;
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "too %s arguments; usage: wavesim %s %s [options]",
                 call->operand_count < command->operand_count ? "few" : "many", command->name,
                 command->usage ? command->usage : "");
}

void ws_call_release(ws_call *call) {
  free(call->operands);
  free(call->given);
  free(call->values);
}

const char *ws_given_each(const ws_call *call, const char *name, int index) {
  for (int i = 0; i < call->given_count; i++) {
    if (strcmp(call->given[i]->name, name) == 0 && index-- == 0) return call->values[i];
  }
  return NULL;
}

const char *ws_given_text(const ws_call *call, const char *name, const char *otherwise) {
  for (int i = call->given_count - 1; i >= 0; i--) {
    if (strcmp(call->given[i]->name, name) == 0) return call->values[i];
  }
  return otherwise;
}

bool ws_given(const ws_call *call, const char *name) {
  return ws_given_text(call, name, NULL) != NULL;
}

double ws_given_number(const ws_call *call, const char *name, double otherwise) {
  const char *text = ws_given_text(call, name, NULL);
  return text ? strtod(text, NULL) : otherwise;
}

int64_t ws_given_whole(const ws_call *call, const char *name, int64_t otherwise) {
  return ws_given(call, name) ? (int64_t)ws_given_number(call, name, 0) : otherwise;
}

int ws_given_int(const ws_call *call, const char *name) {
  return (int)WS_MIN(ws_given_whole(call, name, 0), INT_MAX);
}
