// The wavesim command: finds the subcommand, runs it, and prints how it ended.
#include <errno.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "sim/cli/command.h"
#include "sim/cli/print.h"
#include "sim/cli/program.h"
#include "sim/cli/rank_loss.h"
#include "sim/cli/signals.h"
#include "sim/comm/job.h"

// Each X(name) stands for a `const ws_command ws_name_command` in name.c. In the order of --help.
// clang-format off
#define COMMANDS(X) \
  X(run) X(restart) \
  \
  X(check) X(geometry) \
  \
  X(compare) X(info) X(export) X(plot) \
  \
  X(doctor) X(bench) \
  /* end */
// clang-format on

#define DECLARE(name) extern const ws_command ws_##name##_command;
#define ADDRESS(name) &ws_##name##_command,
COMMANDS(DECLARE)
static const ws_command *const commands[] = {COMMANDS(ADDRESS) NULL};

static void print_overview(FILE *to) {
  fputs(
      "wavesim solves 2D wave problems and checks its own work.\n\n"
      "Usage: wavesim COMMAND [arguments]\n\nCommands:\n",
      to);
  for (const ws_command *const *command = commands; *command; command++) {
    fprintf(to, "  %-9s %s\n", (*command)->name, (*command)->summary);
  }
  fputs(
      "\n'wavesim COMMAND --help' describes one; 'wavesim --version' prints the version.\n\n"
      "Exit codes:\n"
      "  0   done, recovered faults included\n"
      "  1   compare found a difference; doctor or info found a fault\n"
      "  2   bad usage, config or input file; nothing was changed\n"
      "  3   the model itself is unstable\n"
      "  4   a machine or disk fault that could not be overcome\n"
      "  75  stopped on request, with a checkpoint\n",
      to);
}

static void print_help(const ws_command *command) {
  printf("Usage: wavesim %s%s%s [options]\n\n%s\n", command->name, command->usage ? " " : "",
         command->usage ? command->usage : "", command->summary);
  if (command->details) printf("\n%s\n", command->details);
  puts("\nOptions:");
  for (const ws_option *option = command->options; option && option->name; option++) {
    char usage[64];
    snprintf(usage, sizeof usage, "--%s %s", option->name, option->value ? option->value : "");
    printf("  %-26s %s\n", usage, option->help);
  }
  printf("  %-26s %s\n", "--help", "print this help");
}

// Whether `word` is among the arguments before any "--".
static bool typed(char **arguments, const char *word) {
  for (; *arguments && strcmp(*arguments, "--") != 0; arguments++) {
    if (strcmp(*arguments, word) == 0) return true;
  }
  return false;
}

static wavesim_status print_json(json_t *object, wavesim_status status, wavesim_error *error) {
  if (ws_print_json(object, status, error->message) || status != WAVESIM_OK) return status;
  return WS_FAIL(error, WAVESIM_FAULT, "cannot print the JSON");
}

static wavesim_status start_mpi(ws_comm *comm, bool wants_json, wavesim_error *error) {
  ws_block_stop_signals();  // MPI can be slow to start; a signal stays pending until the run
  ws_path module;
  if (ws_find_installed_file("wavesim-mpi.so", WAVESIM_BIN_TO_LIBRARY, &module, error) ==
      WAVESIM_OK) {
    WS_TRY(ws_rank_fork(wants_json, error));
    return ws_comm_init(module.text, comm, error);
  }
  ws_explain_where(error, "to run under mpirun, build wavesim with MPI or install wavesim-mpi");
  return WAVESIM_BAD_INPUT;
}

static wavesim_status run_command(const ws_command *command, char **argv, ws_comm *comm,
                                  wavesim_error *error) {
  char **arguments = argv + 2;
  if (typed(arguments, "--help") || typed(arguments, "-h")) {
    print_help(command);
    return WAVESIM_OK;
  }
  ws_call call = {.command = command, .comm = comm, .argv = argv};
  wavesim_status status = WAVESIM_OK;
  const bool wants_json = !command->unparsed && typed(arguments, "--json");
  if (command->uses_mpi && ws_comm_is_launched()) status = start_mpi(comm, wants_json, error);
  if (wants_json && ws_comm_is_root(comm)) {
    call.json = json_object();
    if (!call.json) status = WS_OUT_OF_MEMORY(error);
  }
  if (status == WAVESIM_OK) status = ws_call_parse(&call, error);
  if (status == WAVESIM_OK) status = command->run(&call, error);
  status = ws_comm_agree(comm, status, error);
  if (call.json) status = print_json(call.json, status, error);
  ws_call_release(&call);
  return status;
}

static wavesim_status dispatch(char **argv, ws_comm *comm, wavesim_error *error) {
  const char *name = argv[1];
  if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
    print_overview(stdout);
    return WAVESIM_OK;
  }
  if (strcmp(name, "--version") == 0) {
    puts("wavesim " WAVESIM_VERSION);
    return WAVESIM_OK;
  }
  for (const ws_command *const *command = commands; *command; command++) {
    if (strcmp(name, (*command)->name) == 0) return run_command(*command, argv, comm, error);
  }
  return WS_FAIL(error, WAVESIM_BAD_INPUT, "unknown command '%s'; see 'wavesim --help'", name);
}

int main(int argc, char **argv) {
  if (argc < 2) {
    print_overview(stderr);
    return WAVESIM_BAD_INPUT;
  }
  // wavesim reads files that other programs have open, which this variable could make HDF5 refuse.
  unsetenv("HDF5_USE_FILE_LOCKING");
  omp_set_num_threads(ws_default_threads());
  wavesim_error error = {""};
  ws_comm comm = ws_comm_single();
  wavesim_status status = dispatch(argv, &comm, &error);
  if (fflush(stdout) != 0 && status == WAVESIM_OK) {
    status = WS_FAIL(&error, WAVESIM_FAULT, "cannot write to standard output: %s", strerror(errno));
  }
  if (status != WAVESIM_OK && error.message[0] && ws_comm_is_root(&comm)) {
    fprintf(stderr, "wavesim: %s\n", error.message);
  }
  ws_comm_finalize(&comm);  // after printing, since mpirun ends the job when a rank fails
  return (int)status;
}
