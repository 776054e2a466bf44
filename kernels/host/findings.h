// Where the threads of a survey on the host pool what they found.
#pragma once

#include "kernels/survey.h"

static inline void ws_add_findings(ws_findings *findings, int field,
                                   const ws_field_findings *part) {
  findings->checksum[field] += part->checksum;
  findings->seal += part->seal;
  findings->bad_key = WS_MAX(findings->bad_key, part->bad_key);
  findings->peak_key = WS_MAX(findings->peak_key, part->peak_key);
}
