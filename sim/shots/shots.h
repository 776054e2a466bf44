// A survey: many shots over one medium, in one result. Start reading at shots.c.
//
// The caller's run holds what all shots share: config, inputs and medium. Each batch of shots is a
// ws_run of its own, on one rank, with all sentinels and a folder of checkpoints. What a survey has
// done is on the disk alone:
//  - A shot that the result calls finished, and that matches its checksums, is never run again.
//  - A batch that has a checkpoint goes on from there with the same shots, on any rank and backend.
//  - The survey's own checkpoint, of step 0, has no fields. It keeps the config and the inputs, and
//    tells whether a later run has the same model.
#pragma once

#include "sim/run.h"

// All ranks, once ws_origin_find has given them a config with shots. Takes the place of the rig's
// opening and of the loop; the rig is still to be closed.
wavesim_status ws_shots_run(ws_run *run, wavesim_error *error);
