// Surveys a state on the host, a cell at a time.
#include "kernels/host/findings.h"
#include "kernels/host/float_mode.h"
#include "kernels/host/host.h"

static void survey_field(const ws_job *job, const char *state, int field, ws_findings *findings) {
  ws_field_findings found = {0};
  const ws_placement *place = &job->field[field];
#pragma omp for collapse(2) nowait
  for (int shot = 0; shot < job->shots; shot++) {
    for (int y = place->own_begin; y < place->own_end; y++) {
      for (int x = 0; x < place->width; x++) ws_survey_cell(job, state, field, shot, x, y, &found);
    }
  }
#pragma omp critical(ws_findings)
  ws_add_findings(findings, field, &found);
}

static void survey_energy(const ws_job *job, const char *state, ws_findings *findings) {
  const ws_weights weights = ws_weights_of(&job->stencil);
  double energy = 0;
  const ws_placement *p = &job->field[WS_P];
#pragma omp for collapse(2) nowait
  for (int shot = 0; shot < job->shots; shot++) {
    for (int y = p->own_begin; y < p->own_end; y++) {
      for (int x = 0; x < p->width; x++) {
        energy += ws_node_energy(job, &weights, job->radius, state + shot * job->shot_bytes, x, y);
      }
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
