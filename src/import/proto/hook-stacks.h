/* The stacks of OpenHarmony's native hook. By its settings an event holds its frames, or the id of a list of
 * frames' ids or of raw addresses. Tables may come after their first use, so all are read before any stack is
 * asked for. Each process has its own ids. */
#pragma once

#include "import/proto/wire.h"
#include "ingest/ingest.h"

typedef struct EmHookStacks EmHookStacks;

EmHookStacks *em_hook_stacks_new(EmIngest *ingest);
void em_hook_stacks_free(EmHookStacks *stacks);

/* FALSE if the event is no entry of a table. */
gboolean em_hook_stacks_read(EmHookStacks *stacks, const EmProtoField *event);

/* Each gives 0 for what is unknown. */
EmStackId em_hook_stacks_find(EmHookStacks *stacks, guint32 pid, guint32 id);
/* Of the frames that `event` has in the field `number`. */
EmStackId em_hook_stacks_intern(EmHookStacks *stacks, guint32 pid, EmCursor event, guint32 number);
EmStringId em_hook_stacks_thread_name(const EmHookStacks *stacks, guint32 pid, guint32 id);
