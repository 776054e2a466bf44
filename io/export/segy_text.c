#include "io/export/segy_text.h"

#include <stdarg.h>
#include <stdio.h>

enum { LINES = 40, WIDTH = 76, INDENT = 2 };  // the width is that after a line's number

typedef struct {
  char lines[LINES][WIDTH + 1];
  int count;
} page;

// How much of `text` goes on a line: whole words, unless one alone is too long.
static int fitting_length(const char *text, int room) {
  if (strlen(text) <= (size_t)room) return (int)strlen(text);
  const char *space = memrchr(text, ' ', (size_t)room + 1);
  return space && space > text ? (int)(space - text) : room;
}

// Adds a paragraph, on as many lines as it needs. EBCDIC has only ASCII's characters, so any other
// byte is written as \xNN.
__attribute__((format(printf, 2, 3))) static void say(page *header, const char *format, ...) {
  char raw[512], plain[4 * sizeof raw] = "";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(raw, sizeof raw, format, arguments);
  va_end(arguments);
  char *end = plain;
  for (const unsigned char *c = (unsigned char *)raw; *c; c++) {
    end += snprintf(end, 5, *c >= ' ' && *c <= '~' ? "%c" : "\\x%02x", *c);
  }
  for (const char *rest = plain; *rest && header->count < LINES; rest += *rest == ' ') {
    const int indent = rest > plain ? INDENT : 0,
              length = fitting_length(rest, WIDTH - 1 - indent);  // the last column stays blank
    snprintf(header->lines[header->count++], WIDTH + 1, "%*s%.*s", indent, "", length, rest);
    rest += length;
  }
}

static void describe_geometry(page *header, const ws_cdp_bins *bins) {
  say(header, "SHOT: NUMBER FROM 1 IN BYTES 9-12 AND 17-20");
  say(header, "SOURCE, OR THE MIDDLE OF SEVERAL: X 73-76, DEPTH 49-52");
  say(header, "RECEIVER: NUMBER FROM 1 IN 13-16, X 81-84, ELEVATION (MINUS DEPTH) 41-44");
  say(header, "LENGTHS IN METRES, WITH SCALARS IN 69-72; OFFSET 37-40 ROUNDED TO METRES");
  say(header, "CDP: NUMBER 21-24, X OF ITS CENTRE 181-184, TRACE IN IT BY OFFSET 25-28");
  say(header, "CDP BINS OF %.6g M, WITH CDP 1 AT X = %.4f M; HIGHEST FOLD %d", bins->size,
      bins->first_centre, bins->fold);
}

static void describe_wavelet(page *header, const ws_export_job *job) {
  const ws_recorded_wavelet *wavelet = &job->gather->wavelet;
  if (wavelet->description[0]) {
    say(header, "WAVELET OF THE RUN: %s; %s source", wavelet->description, wavelet->source_kind);
    say(header, "WAVELET DELAY: %.9g MS, ROUNDED IN LAG B 107-108",
        1e3 * wavelet->delay * job->gather->stretch);
    say(header, "THAT IS THE PEAK OF A RICKER OR A GAUSSIAN, AND THE START OF OTHER WAVELETS");
  } else {
    say(header, "THE RESULT RECORDS NO WAVELET THAT ALL ITS SOURCES SHARE");
  }
  say(header, "TIME ZERO IS %s; FIRST SAMPLE'S TIME 109-110",
      job->options->remove_delay ? "AT THE WAVELET DELAY" : "THE START OF THE RUN");
}

ws_segy_text ws_segy_text_of(const ws_export_job *job) {
  page header = {0};
  say(&header, "SYNTHETIC DATA FROM WAVESIM " WAVESIM_VERSION);
  say(&header, "RUN %s", job->gather->whole.header.run_id);
  say(&header, "%s, IEEE FLOAT32", job->gather->quantity->description);
  say(&header, "A TRACE FOR EACH SHOT AND RECEIVER, IN SHOT ORDER; CODE 2 IN 29-30 IF DEAD");
  say(&header, "TIMES AND LENGTHS ARE THOSE OF THE RUN TIMES %.9g", job->gather->stretch);
  describe_geometry(&header, job->bins);
  describe_wavelet(&header, job);
  header.count = LINES - 2;
  say(&header, "SEG Y REV1");
  say(&header, "END TEXTUAL HEADER");
  ws_segy_text cards;
  char *end = cards.text;
  for (int i = 0; i < LINES; i++) {
    end += snprintf(end, WIDTH + 5, "C%2d %-*s", i + 1, WIDTH, header.lines[i]);
  }
  return cards;
}
