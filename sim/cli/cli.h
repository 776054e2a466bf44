// What the commands share. A command is one file that defines a ws_command, and one line in the
// table in main.c, which does its parsing and its --help and prints its error and its JSON.
#pragma once

#include "base/basics.h"
#include "base/error.h"
#include "io/disk.h"
#include "sim/comm/comm.h"
#include "sim/json.h"

typedef enum {
  WS_FLAG,    // takes no value
  WS_TEXT,    // any text
  WS_WHOLE,   // a whole number from 0 up, which may be typed 1e8
  WS_NUMBER,  // a finite number from 0 up
} ws_option_kind;

typedef struct {
  const char *name;  // "output" for --output
  ws_option_kind kind;
  const char *value;  // what the help calls its value: "FILE"
  const char *help;
} ws_option;

#define WS_OPTION_JSON \
  { "json", WS_FLAG, NULL, "print one JSON object on standard output" }
#define WS_OPTION_SET \
  { "set", WS_TEXT, "PATH=VALUE", "override a setting of the config; may be repeated" }

typedef struct ws_command ws_command;

// One call of a command. Its values have been checked against their kinds.
typedef struct {
  const ws_command *command;
  ws_comm *comm;  // of one, unless the command takes a team and mpirun has launched one
  char **argv;    // the whole command line, as main() got it
  int operand_count;
  const char **operands;  // then NULL
  int given_count;
  const ws_option **given;  // the options, in the order they were typed
  const char **values;      // and their values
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
  bool unparsed;             // every argument is an operand, --help too, however many there are
  bool takes_team;           // under mpirun the ranks do it together, and rank 0 prints
  const ws_option *options;  // ends with {0}; may be NULL
  // The status is the exit code. A message left in `error` is printed unless the status is OK.
  wavesim_status (*run)(const ws_call *call, wavesim_error *error);
};

// An option's last value, or else the default.
bool ws_given(const ws_call *call, const char *name);
const char *ws_given_text(const ws_call *call, const char *name, const char *otherwise);
int64_t ws_given_whole(const ws_call *call, const char *name, int64_t otherwise);
double ws_given_number(const ws_call *call, const char *name, double otherwise);

// The value that a repeatable option had the `index`-th time, from 0; NULL past the last.
const char *ws_given_each(const ws_call *call, const char *name, int index);

// Sorts what follows the command's name into `call`, which is to be released even on failure.
wavesim_status ws_call_parse(ws_call *call, wavesim_error *error);
void ws_call_release(ws_call *call);

// The running program, and a file that belongs to it: beside it, as in a build tree, or else in
// `installed_in`/wavesim/ from there.
wavesim_status ws_find_program(ws_path *program, wavesim_error *error);
wavesim_status ws_find_companion(const char *name, const char *installed_in, ws_path *path,
                                 wavesim_error *error);

// Prints "wavesim: warning: ..." and a newline on standard error.
void ws_print_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Adds `exit_code` and, after a failure, `error`; prints the object and releases it. False on
// failure.
bool ws_print_json(json_t *object, int exit_code, const char *message);

// Amounts for people: "1.5 GB", "2 h 05 min". Use as `ws_bytes_text(n).text`.
typedef struct {
  char text[32];
} ws_amount;
ws_amount ws_bytes_text(double bytes);
ws_amount ws_duration_text(double seconds);
