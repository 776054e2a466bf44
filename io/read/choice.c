#include "io/read/choice.h"

#include <string.h>

#include "base/text.h"

void ws_offer_array(const ws_reading *reading, ws_choice_of_map *choice, const char *name, int rank,
                    const int64_t *shape) {
  if (rank == 0 || (rank == 1 && reading->purpose == WS_FOR_MAP)) return;
  int long_axes = 0;
  for (int axis = 0; axis < rank; axis++) long_axes += shape[axis] > 1;
  ws_name_list *list = rank < 0 || long_axes >= 2 ? &choice->maps : &choice->thin;
  list->count++;
  ws_text_list(list->names, sizeof list->names, name);
  choice->has_given |= reading->input->dataset && strcmp(name, reading->input->dataset) == 0;
}

wavesim_status ws_choose_array(const ws_reading *reading, const ws_choice_of_map *choice,
                               const char **name) {
  const char *given = reading->input->dataset;
  const bool prefers_thin = reading->purpose == WS_FOR_LIST && choice->thin.count > 0;
  const ws_name_list *list =
      choice->maps.count == 0 || prefers_thin ? &choice->thin : &choice->maps;
  *name = given ? given : list->names;
  if (choice->has_given) return WAVESIM_OK;
  if (reading->purpose != WS_FOR_MAP && (given || list->count == 0)) {
    return WS_BAD_FILE(reading, "has no array of numbers %s; it has: %s%s%s",
                       given ? given : "at all", choice->maps.names,
                       choice->maps.count && choice->thin.count ? ", " : "",
                       list->count ? choice->thin.names : "none");
  }
  if (given) {
    return WS_BAD_FILE(reading, "has no two-dimensional dataset \"%s\"; its maps are: %s", given,
                       list->count ? list->names : "none");
  }
  if (list->count == 0)
    return WS_BAD_FILE(
        reading, "has no two-dimensional dataset; sparse matrices and cell arrays are not read");
  if (list->count > 1) return WS_BAD_FILE(reading, "set dataset to one of: %s", list->names);
  return WAVESIM_OK;
}
