/* Whom the events of a JSON trace belong to. Its ids are not the kernel's: one tid may serve several
 * processes at once, 0 is no idle task, and an id may be text or missing. An owner is one pair of pid and
 * tid, numbered from 1; it becomes a thread or process when that is first asked for. */
#pragma once

#include "import/json/reader.h"
#include "ingest/ingest.h"

typedef struct EmOwners EmOwners;

EmOwners *em_owners_new(EmIngest *ingest);
void em_owners_free(EmOwners *owners);

/* A number for the id that is the present value. 0 stands for a missing one. */
guint32 em_owners_read_id(EmOwners *owners, const EmJson *json);
/* The same for an id that is known to be a number. */
guint32 em_owners_number_id(EmOwners *owners, gint64 number);
/* Without a tid, it is the process's main thread. */
guint32 em_owners_get(EmOwners *owners, guint32 pid, guint32 tid);

EmUtid em_owners_thread(EmOwners *owners, guint32 owner);
EmUpid em_owners_process(EmOwners *owners, guint32 owner);

void em_owners_name_thread(EmOwners *owners, guint32 owner, EmStringId name);
void em_owners_name_process(EmOwners *owners, guint32 owner, EmStringId name);
/* What tells apart processes of one name, such as the title of a page or the number of a GPU. */
void em_owners_label_process(EmOwners *owners, guint32 owner, EmStringId label);
/* Gives the threads and processes their names. */
void em_owners_finish(EmOwners *owners);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmOwners, em_owners_free)
