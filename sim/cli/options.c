// Parses a command's arguments against its table of options.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/cli/cli.h"

static const ws_option *find_option(const ws_command *command, const char *name, size_t length) {
  for (const ws_option *option = command->options; option && option->name; option++) {
    if (strlen(option->name) == length && strncmp(option->name, name, length) == 0) return option;
  }
  return NULL;
}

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

// Takes "--name", "--name=value" or "--name value", and leaves `*argument` on the last word used.
static wavesim_status take_option(ws_call *call, char ***argument, wavesim_error *error) {
  const char *word = **argument;
  const char *equals = strchrnul(word, '=');
  const ws_option *option =
      word[1] == '-' ? find_option(call->command, word + 2, (size_t)(equals - word - 2)) : NULL;
  if (!option) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "unknown option '%s'; see 'wavesim %s --help'", word,
                   call->command->name);
  }
  const char *value = "";
  if (option->kind != WS_FLAG) {
    value = *equals ? equals + 1 : *++*argument;
    WS_TRY(check_value(option, value, error));
  } else if (*equals) {
    return WS_FAIL(error, WAVESIM_BAD_INPUT, "--%s takes no value", option->name);
  }
  call->given[call->given_count] = option;
  call->values[call->given_count++] = value;
  return WAVESIM_OK;
}

wavesim_status ws_call_parse(ws_call *call, wavesim_error *error) {
  const ws_command *command = call->command;
  size_t words = 2;
  while (call->argv[words]) words++;
  call->operands = calloc(words, sizeof(const char *));
  call->given = calloc(words, sizeof(const ws_option *));
  call->values = calloc(words, sizeof(const char *));
  if (!call->operands || !call->given || !call->values) return WS_OUT_OF_MEMORY(error);

  bool only_operands = command->unparsed;
  for (char **argument = call->argv + 2; *argument; argument++) {
    if (only_operands || (*argument)[0] != '-' || (*argument)[1] == '\0') {
      call->operands[call->operand_count++] = *argument;
    } else if (strcmp(*argument, "--") == 0) {
      only_operands = true;
    } else {
      WS_TRY(take_option(call, &argument, error));
    }
  }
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
