// SIGINT, SIGTERM and SIGUSR1 ask a run to stop. A batch system may send them to any of its
// processes, or to all.
#pragma once

#include <stdatomic.h>

// Makes them set `stop`, which must last as long as the process, and unblocks them.
void ws_catch_stop_signals(atomic_bool *stop);
void ws_block_stop_signals(void);
