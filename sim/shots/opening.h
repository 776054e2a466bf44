// Starts a survey, or takes it up.
#pragma once

#include "sim/run.h"
#include "sim/shots/plan.h"
#include "sim/shots/relay.h"

// All ranks of `team`, each with a `run` whose team is itself alone. Builds the model, makes this
// rank's plan, and only then touches the disk. `earlier` is what was done before, by all.
wavesim_status ws_survey_open(ws_run *run, ws_comm *comm, ws_plan *plan, ws_score *earlier,
                              wavesim_error *error);

// Makes config, inputs and model again after damage. No batch may be open.
wavesim_status ws_survey_mend(ws_run *run, wavesim_error *error);
