// wavesim run and wavesim restart.
#include <stdlib.h>

#include "sim/cli/ranks.h"
#include "sim/cli/supervisor.h"
#include "sim/cli/worker.h"

// clang-format off
#define SHARED_OPTIONS \
  {"backend", WS_TEXT, "NAME", "auto (the default), cuda, cpu or reference"}, \
  {"device", WS_WHOLE, "N", "the GPU to use, from 0; under mpirun, that of a host's first rank"}, \
  {"threads", WS_WHOLE, "N", "CPU threads; by default one for each core, shared among ranks"}, \
  {"batch", WS_WHOLE, "N", "shots of a survey to run side by side; by default what fills a GPU"}, \
  WS_OPTION_SET, \
  {"stop-after", WS_WHOLE, "STEP", "stop at this step, with a checkpoint and exit code 75"}, \
  {"max-seconds", WS_NUMBER, "S", "likewise, after this much time"}, \
  {"inject", WS_TEXT, "FAULT", "inject KIND@STEP[:SEED][/RANK]; may be repeated"}, \
  {"rank-timeout", WS_NUMBER, "S", "end the job if a rank is silent this long; by default 20"}, \
  {"no-sentinels", WS_FLAG, NULL, "check nothing"}, \
  {"no-stability-check", WS_FLAG, NULL, "accept a dt past the stability limit"}, \
  {"quiet", WS_FLAG, NULL, "print only warnings, events and errors"}, \
  WS_OPTION_JSON
// clang-format on

#define SHARED_DETAILS                                                                        \
  "SIGINT, SIGTERM and SIGUSR1 stop the run with a checkpoint and exit code 75.\n"            \
  "Under 'mpirun -np N' the ranks share the grid, or a survey's shots.\n"                     \
  "The kinds of fault are flip, nan, stall, miscompute, map, table, coefficient, worklist,\n" \
  "derived, check, resident, defect, hang, crash, dead and halo."

static wavesim_status run(const ws_call *call, wavesim_error *error) {
  if (call->comm->size > 1) return ws_run_rank(call, error);
  const char *descriptors = getenv(WS_WORKER_VARIABLE);
  if (!descriptors) return ws_supervise(call, error);
  const wavesim_status status = ws_run_worker(call, descriptors, error);
  if (status == WAVESIM_OK) exit(0);  // the supervisor does the printing
  return status;
}

const ws_command ws_run_command = {
    .name = "run",
    .usage = "CONFIG",
    .summary = "Run a simulation.",
    .details = "The result NAME.h5 has its checkpoints in NAME.checkpoints/.\n" SHARED_DETAILS,
    .operand_count = 1,
    .uses_mpi = true,
    .options =
        (const ws_option[]){
            {"output", WS_TEXT, "FILE", "the result; by default named after the config"},
            {"force", WS_FLAG, NULL, "replace a result that is there"},
            {"resume", WS_FLAG, NULL, "continue the result if there is one, else start it"},
            SHARED_OPTIONS,
            {0},
        },
    .run = run,
};

const ws_command ws_restart_command = {
    .name = "restart",
    .usage = "PATH",
    .summary = "Continue from a checkpoint, or from the newest intact one in a folder.",
    .details =
        "It continues the result beside the folder, and needs neither config nor model files.\n"
        "--set takes time.steps, time.duration, and the checkpoint and sentinels "
        "groups.\n" SHARED_DETAILS,
    .operand_count = 1,
    .uses_mpi = true,
    .options =
        (const ws_option[]){
            {"output", WS_TEXT, "FILE", "write a new result, from the checkpoint's step on"},
            {"force", WS_FLAG, NULL, "let it replace a result, or drop steps that were computed"},
            SHARED_OPTIONS,
            {0},
        },
    .run = run,
};
