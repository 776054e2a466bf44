// Surveys a state on the host, a cell at a time.
#include "kernels/host/findings.h"
#include "kernels/host/float_mode.h"
#include "kernels/host/host.h"

static void survey_field(const ws_job *job, const char *state, int field, ws_findings *findings) {
  ws_field_findings found = {0};
#pragma omp for nowait
  for (int y = 0; y < job->field[field].height; y++) {
    for (int x = 0; x < job->field[field].width; x++) {
      ws_survey_cell(job, state, field, x, y, &found);
    }
  }
#pragma omp critical(ws_findings)
  ws_add_findings(findings, field, &found);
}

static void survey_energy(const ws_job *job, const char *state, ws_findings *findings) {
  const ws_weights weights = ws_weights_of(&job->stencil);
  double energy = 0;
#pragma omp for nowait
  for (int y = 0; y < job->axis[1].size; y++) {
    for (int x = 0; x < job->axis[0].size; x++) {
      energy += ws_node_energy(job, &weights, job->radius, state, x, y);
    }
  }
#pragma omp atomic
  findings->energy += energy;
}

void WS_TYPED(ws_host_survey)(const ws_job *job, const char *state, bool energy,
                              ws_findings *findings, int threads) {
#pragma omp parallel num_threads(threads)
  {
    const unsigned mode = ws_enter_float_mode(job->precision);
    for (int f = 0; f < WS_FIELDS; f++) {
      if (job->field[f].width > 0) survey_field(job, state, f, findings);
    }
    if (energy) survey_energy(job, state, findings);
    ws_leave_float_mode(mode);
  }
}
