// Positions and wavelets from text, as people save it.
#include "io/read/read.h"
#include "tests/config/support.h"
#include "tests/read/fuzz.h"

typedef wavesim_status reader(const ws_input *input, ws_array *array, wavesim_error *error);

static const ws_input input = {.path = "é t.csv"};

static void assert_reads(reader *read, const char *text, const double *values, size_t count,
                         double rate) {
  write_text(input.path, text);
  wavesim_error error;
  ws_array array;
  if (read(&input, &array, &error)) fail_msg("<%s>: %s", text, error.message);
  assert_int_equal(ws_array_count(&array), count);
  assert_int_equal(read == ws_read_wavelet ? array.rows : array.columns - 1, 1);
  assert_memory_equal(array.data, values, count * sizeof *values);
  assert_true(array.rate == rate);
  ws_array_release(&array);
}

static void assert_refused(reader *read, const char *const cases[][2], size_t count) {
  for (size_t i = 0; i < count; i++) {
    write_text(input.path, cases[i][0]);
    wavesim_error error = {"accepted"};
    ws_array array;
    const wavesim_status status = read(&input, &array, &error);
    assert_contains(error.message, cases[i][1]);
    assert_true(status == WAVESIM_BAD_INPUT && !array.data);
    assert_ptr_equal(strstr(error.message, input.path), error.message);
    assert_null(strstr(error.message + 1, input.path));
  }
}

static void positions_in_any_dress(void **state) {
  (void)state;
  static const char *const texts[] = {
      "10,2.5\n30,-4\n",
      "\xEF\xBB\xBFx,y\r\n10,2.5\r\n30,-4",
      "x,y\r10,2.5\r30,-4\r",
      "sep=;\nX;Y\n10;2,5\n;\n\n30;-4;\n",
      "Receivers in x and y\nSurvey of 3 May\n\n\"x\",\"y\"\n\"10\",\"2.5\"\n 3e1 , -4\n",
      "Receivers in x and y\n10,2.5\n30,-4\n",
      "name,depth (m),receiver_x,note\n\"A, \"\"b\"\"\",2.5,10\nB,-4,30,by total station\n",
      ",x,y\n0,10,2.5\n1,30,-4\n",
      "# y x\n  2.5   10\n# moved\n -4\t30\n",
      "x_m\tReceiver Z [metres]\n10\t2,5\n30\t-4\n",
      "z (m) x (m)\n2.5 10\n-4 30\n",
      "x in m,y in m\n10,2.5\n30,-4\n",
      "Receiver positions\n10,2.5\n30,-4\n",
      "# receiver positions\n10 2.5\n30 -4\n",
      "# columns: y, x\n2.5,10\n-4,30\n",
      "# my line\n# moved on Monday, by hand\n10 2.5\n30 -4\n",
  };
  for (size_t i = 0; i < WS_COUNT(texts); i++) {
    assert_reads(ws_read_positions, texts[i], (double[]){10, 2.5, 30, -4}, 4, 0);
  }
}

static void doubtful_positions_are_refused(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "is empty"},
      {"x,y\n", "no row of numbers"},
      {"1O,2\n3,4\n", ":1: is neither a row of numbers nor a header"},
      {",2\n3,4\n", ":1: is neither"},
      {"1,2\n3,four\n", ":2: \"four\" in column 2"},
      {"x,y\n1,2\n\n3\n", ":4: \"\" in column 2"},
      {"1,2\n3,nan\n", "not a finite number"},
      {"1,2\n#N/A,4\n", ":2: \"#N/A\" in column 1"},
      {"x,y\n1,500,2\n", "does a number hold a comma?"},
      {"1,500;2\n", "decimals or thousands"},
      {"1,5;2\n1.500;2\n", "use one of them"},
      {"1,2,3\n", "has 3 columns"},
      {"A,1,2\n", "no header names"},
      {"x,y,z\n1,2,3\n", "more than one column could be y"},
      {"x (km),y (km)\n1,2\n", "the unit is km"},
      {"name,x,y\nA,1,2\nB,3,4\nTotal,4,6\n", ":4: \"Total\" marks a summary"},
      {"x;y;note\n1;2\n1;2;mean:\n", ":3: \"mean:\" marks a summary"},
      {"Receiver z Receiver x\n1 2\n", "do not match the columns"},
      {"depth,range\n20,100\n", ":1: this header is not understood; name one column x, offset"},
      {"RecZ,RecX\n20,100\n", ":1: this header is not understood"},
      {"RecZ RecX\n20 100\n", ":1: this header is not understood"},
      {"RecZ;RecX;note\nLine A\n\n20;100\n", ":1: this header is not understood"},
      {"# RecZ,RecX\n20,100\n", ":1: this header is not understood"},
      {"# rz rx\n20 100\n", ":1: this header is not understood"},
      {"Tiefe Abstand\n20,100\n", ":1: this header is not understood"},
      {"0,1\n100,20\n", "could be labels"},
      {"# depth range\n20 100\n", ":1: this header is not understood"},
      {"Rec depth   Rec range\n20 100\n", ":1: this header is not understood"},
      {"easting\tnorthing\n1\t2\n", ":1: this header is not understood"},
      {"station,x\n1,100\n", ":1: this header is not understood"},
      {"range (km),depth (km)\n0.1,0.02\n", "the unit is km"},
      {"x in mm and y in mm\n100 20\n", "the unit is mm"},
      {"x (millimeters),y (millimeters)\n100,20\n", "the unit is millimeters"},
      {"x (yd) y (yd)\n100 20\n", "\"x (yd)\" is not understood"},
      {"x (in),y (in)\n100,20\n", "\"x (in)\" is not understood"},
      {"x_index,y_index\n100,20\n", "\"x_index\" is not understood"},
      {"source x,source y\n100,20\n", "\"source x\" is not understood"},
  };
  assert_refused(ws_read_positions, cases, WS_COUNT(cases));
}

static void wavelets_in_any_dress(void **state) {
  (void)state;
  static const struct {
    const char *text;
    double rate;
  } cases[] = {
      {"0\n0.5\n-1\n", 0},
      {"amplitude\r\n0\r\n\r\n0.5\r\n-1", 0},
      {"0, 0.5, -1\n", 0},
      {"0 0\n0.0003125 0.5\n0.000625 -1\n", 3200},
      {"p;time (s)\n0;0\n0,5;0,001\n-1;0,002\n", 1000},
      {"# Ricker wavelet\n-0.25 0\n0 0.5\n0.25 -1\n", 4},
      {",t,w\n0,0,0\n1,1,0.5\n2,2,-1\n", 1},
  };
  for (size_t i = 0; i < WS_COUNT(cases); i++) {
    assert_reads(ws_read_wavelet, cases[i].text, (double[]){0, 0.5, -1}, 3, cases[i].rate);
  }
}

static void doubtful_wavelets_are_refused(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"0,1\n0.1,2\n0.3,3\n", "equal steps"},
      {"0,5\n0,25\n0,1\n", "decimal commas"},
      {"0,5\n1,25\n2,1\n", "counts in ones"},
      {"0.1 1\n0.2 2\n0.3 3\n", "start at 0.1"},
      {"Druck,Zeit\n0,0\n0.5,1\n", "not understood; name one column time"},
      {"time (min),w\n0,1\n2,2\n", "\"time (min)\" is not understood"},
      {"Time in ms   Amplitude\n0 1\n2 2\n", "the unit is ms"},
      {"# tms amp\n0 1\n2 2\n", ":1: this header is not understood"},
      {"# ms wavelet\n0 1\n2 2\n", ":1: this header is not understood"},
      {"0 1\n-1 2\n-2 3\n", "equal steps"},
      {"t_ms,w\n0,1\n2,2\n", "the unit is ms"},
      {"1 2 3\n4 5 6\n", "has 3 columns"},
      {"time (s)\n0\n0.1\n0.2\n0.3\n", "as times do"},
      {"0.1x\n0.2\n", ":1: is neither"},
      {"1\ninf\n", "not a finite number"},
  };
  assert_refused(ws_read_wavelet, cases, WS_COUNT(cases));
}

static void random_tables_keep_every_bit(void **state) {
  (void)state;
  static const char *const separators[] = {",", ";", "\t", "  ", " , ", "|"};
  static const char *const ends[] = {"\n", "\r\n", "\r", "\n\n"};
  uint64_t seed = 3;
  for (int round = 0; round < 300; round++) {
    const char *separator = separators[random_below(&seed, WS_COUNT(separators))];
    const char *end = ends[random_below(&seed, WS_COUNT(ends))];
    const size_t count = 2 * (1 + random_below(&seed, 20));
    double values[40];
    char text[2048] = "";
    int used = round % 2 ? snprintf(text, sizeof text, "x%sy%s", separator, end) : 0;
    for (size_t i = 0; i < count; i++) {
      values[i] = random_number(&seed);
      used +=
          snprintf(text + used, sizeof text - used, "%.17g%s", values[i], i % 2 ? end : separator);
    }
    assert_reads(ws_read_positions, text, values, count, 0);
  }
}

static void damaged_tables_are_refused_or_finite(void **state) {
  (void)state;
  static const char *const originals[] = {
      "Title\n# note\nname,x,\"y (m)\"\n\"a,b\",1.5,2e3\nc,3,4\n",
      "time;value\n0;0,5\n0,25;1\n0,5;-1\n0,75;0\n"};
  uint64_t seed = 4;
  for (int round = 0; round < 4000; round++) {
    uint8_t bytes[128];
    const size_t size = (size_t)snprintf((char *)bytes, sizeof bytes, "%s", originals[round % 2]);
    assert_int_equal(LLVMFuzzerTestOneInput(bytes, mutate(&seed, bytes, size)), 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(positions_in_any_dress),
      cmocka_unit_test(doubtful_positions_are_refused),
      cmocka_unit_test(wavelets_in_any_dress),
      cmocka_unit_test(doubtful_wavelets_are_refused),
      cmocka_unit_test(random_tables_keep_every_bit),
      cmocka_unit_test(damaged_tables_are_refused_or_finite),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
