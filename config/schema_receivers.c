// The settings of receivers.
#include "config/schema_positions.h"

#define WS_TARGET ws_spec_receiver
static wavesim_status finish_receiver(ws_binder *binder, ws_setting *group, void *target) {
  ws_spec_receiver *receiver = target;
  static const char *const for_files[] = {"format", "dataset", "shot"};
  for (size_t i = 0; i < WS_COUNT(for_files) && !ws_setting_member(group, "file"); i++) {
    const ws_setting *given = ws_setting_member(group, for_files[i]);
    if (given) return WS_REFUSE(binder, given, "goes only with file");
  }
  WS_TRY(ws_finish_face(binder, group, &receiver->face));
  return ws_finish_positions(binder, group, WS_OF_RECEIVERS, &receiver->points, &receiver->array);
}

static const ws_rule receiver_rules[] = {
    WS_POSITION_RULES,
    {WS_LOOSE_RULE("file", ws_bind_path)},
    WS_POSITION_FILE_RULES,
    {0},
};
const ws_schema ws_receiver_schema = WS_SCHEMA(receiver_rules, finish_receiver);
