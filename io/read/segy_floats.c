// IBM and IEEE floats are both four bytes, and SEG-Y headers often name the wrong one. Any bits are
// valid as either, so this looks for evidence in a fixed sample of the traces.
#include <math.h>

#include "io/read/traces.h"

enum { MOST_TRACES = 64 };

typedef struct {
  double ibm_peak, ieee_peak;  // the largest magnitude, read each way
  bool is_normalised;          // if read as IBM floats, which nearly all writers normalise
  uint32_t least_exponent, most_exponent;  // likewise
} evidence;

static void add_word(uint32_t word, evidence *seen) {
  const unsigned char *bytes = (const unsigned char *)&word;
  if (word << 1 == 0) return;
  const double ibm = ws_decode_one((ws_encoding){WS_IBM_FLOAT, 4, false}, bytes);
  const double ieee = ws_decode_one((ws_encoding){WS_IEEE_FLOAT, 4, false}, bytes);
  seen->ibm_peak = fmax(seen->ibm_peak, fabs(ibm));
  seen->ieee_peak = fmax(seen->ieee_peak, fabs(ieee));
  const uint32_t exponent = word >> 24 & 127;
  if (ibm == 0 || exponent == 0) return;  // some writers leave an exponent in a zero
  seen->is_normalised &= (word & 0xf00000) != 0;
  seen->least_exponent = WS_MIN(seen->least_exponent, exponent);
  seen->most_exponent = WS_MAX(seen->most_exponent, exponent);
}

static wavesim_status sample_traces(const ws_reading *reading, ws_traces words, evidence *seen) {
  *seen = (evidence){.is_normalised = true, .least_exponent = 127};
  words.encoding.kind = WS_UNSIGNED_INT;
  ws_array trace;
  wavesim_status status =
      ws_array_allocate(&trace, WS_ARRAY_FLOAT64, 1, words.samples, reading->error);
  const int64_t stride = ws_divide_up(words.count, MOST_TRACES);
  for (int64_t t = 0; t < words.count && status == WAVESIM_OK; t += stride) {
    status = ws_read_trace(reading, &words, t, 0, words.samples, &trace, 0);
    for (int64_t i = 0; i < words.samples; i++) add_word((uint32_t)ws_array_get(&trace, i), seen);
  }
  ws_array_release(&trace);
  return status;
}

static bool is_usual(const ws_input *input, double peak) {
  return peak > 0 && peak >= input->usual_peak[0] && peak <= input->usual_peak[1];
}

// Whole numbers may be written as IBM floats of one exponent, which are not normalised.
static bool is_doubtful(const ws_input *input, bool says_ibm, const evidence *seen) {
  const bool ibm_is_usual = seen->is_normalised && is_usual(input, seen->ibm_peak);
  const bool ieee_is_usual = is_usual(input, seen->ieee_peak);
  if (!says_ibm) return ibm_is_usual && !ieee_is_usual;
  const bool is_malformed = !seen->is_normalised && seen->least_exponent < seen->most_exponent;
  // Twice the usual peak covers the fastest solids. Read as IBM, those give millions.
  const bool ieee_is_possible = ieee_is_usual || is_usual(input, seen->ieee_peak / 2);
  return is_malformed || (ieee_is_possible && !ibm_is_usual);
}

wavesim_status ws_check_float_kind(const ws_reading *reading, const ws_traces *traces) {
  const bool says_ibm = traces->encoding.kind == WS_IBM_FLOAT;
  const bool says_ieee = traces->encoding.kind == WS_IEEE_FLOAT && traces->encoding.bytes == 4;
  if (reading->input->sample_format || !(says_ibm || says_ieee)) return WAVESIM_OK;
  evidence seen;
  WS_TRY(sample_traces(reading, *traces, &seen));
  if (!is_doubtful(reading->input, says_ibm, &seen)) return WAVESIM_OK;
  return WS_BAD_FILE(reading,
                     "its header says %s floats, but they look like %s: the values reach %.6g as "
                     "IBM and %.6g as IEEE; set sample_format = \"ibm\" or \"ieee\"",
                     says_ibm ? "IBM" : "IEEE", says_ibm ? "IEEE" : "IBM", seen.ibm_peak,
                     seen.ieee_peak);
}
