// A subcommand and its options. Each is one file that defines a ws_command, and one entry in
// main.c, which parses its arguments and prints its help, its error and its JSON.
#pragma once

#include "base/basics.h"
#include "base/error.h"
#include "sim/comm/comm.h"
#include "sim/run/json.h"

typedef enum {
  WS_FLAG,    // takes no value
  WS_TEXT,    // any text
  WS_WHOLE,   // a whole number from 0 up, which may be typed 1e8
  WS_NUMBER,  // a finite number from 0 up
} ws_option_kind;

typedef struct {
  const char *name;  // "output" for --output
  ws_option_kind kind;
  const char *value;  // the value's name in the help: "FILE"
  const char *help;
} ws_option;

#define WS_OPTION_JSON \
  { "json", WS_FLAG, NULL, "print one JSON object on standard output" }
#define WS_OPTION_SET \
  { "set", WS_TEXT, "PATH=VALUE", "override a setting of the config; may be repeated" }

enum { WS_MAX_OPTIONS = 64 };  // of one command

typedef struct ws_command ws_command;

// One call of a command. Its values have been checked against their kinds.
typedef struct {
  const ws_command *command;
  ws_comm *comm;  // has one rank, unless the command uses MPI and mpirun launched it
  char **argv;    // the whole command line, as main() got it
  int operand_count;
  const char **operands;  // then NULL
  int given_count;
  const ws_option **given;  // the options, in the order they were typed
  const char **values;      // their values
  // With --json, an object for the command to fill in place of printing to standard output;
  // otherwise NULL. main() adds `exit_code` and, after a failure, `error`, and prints it.
  json_t *json;
} ws_call;

struct ws_command {
  const char *name;
  const char *usage;    // its operands: "A B"
  const char *summary;  // one line for the list of commands
  const char *details;  // more for its --help, or NULL
  int operand_count;
  bool unparsed;             // every argument but --help is an operand, however many there are
  bool uses_mpi;             // under mpirun all ranks run it, and rank 0 prints
  const ws_option *options;  // ends with {0}
  // The status is the exit code. A message left in `error` is printed unless the status is OK.
  wavesim_status (*run)(const ws_call *call, wavesim_error *error);
};

// An option's last value, or else the default.
bool ws_given(const ws_call *call, const char *name);
const char *ws_given_text(const ws_call *call, const char *name, const char *otherwise);
int64_t ws_given_whole(const ws_call *call, const char *name, int64_t otherwise);
int ws_given_int(const ws_call *call, const char *name);  // capped at INT_MAX; by default 0
double ws_given_number(const ws_call *call, const char *name, double otherwise);

// The value of occurrence `index` of a repeatable option, counted from 0; NULL past the last.
const char *ws_given_each(const ws_call *call, const char *name, int index);

// Parses the arguments after the command's name, once in a process. Release `call` even on failure.
wavesim_status ws_call_parse(ws_call *call, wavesim_error *error);
void ws_call_release(ws_call *call);
