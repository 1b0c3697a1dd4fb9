/* Several files as one recording, on the first one's clock. */
#pragma once

#include "base/progress.h"
#include "ingest/merge/clocks.h"

typedef struct {
  const char *path;
  gboolean has_offset; /* Without one, its clock is related to those of the others. */
  gint64 offset;       /* Nanoseconds that are added to its times. */
} EmMergePart;

/* The files, opened, and where each comes to lie. */
typedef struct {
  GPtrArray *recordings; /* EmRecording */
  GPtrArray *names;
  /* EmClockLink. An unrelated file has the shift that makes it start with the first. */
  GArray *links;
  guint left_out;           /* Files of an archive, for a warning. */
  const EmCatalog *earlier; /* Strings keep the ids that they have there. May be NULL. */
} EmMergePlan;

EmMergePlan *em_merge_plan_new(void);
void em_merge_plan_free(EmMergePlan *plan);
/* Takes `recording`; `part` names it. */
void em_merge_plan_add(EmMergePlan *plan, EmRecording *recording, const EmMergePart *part);
/* Leaves out those that the first file's clock does not reach; without time, all others. */
void em_merge_plan_drop_strangers(EmMergePlan *plan);
/* Opens the files through the cache. The error is one sentence. */
EmMergePlan *em_merge_plan_open(const EmMergePart *parts, guint count, EmProgress *progress, GError **error);
/* `output` is absent or empty. Fails, with the bare cause, if a file is unrelated. */
gboolean em_merge_plan_write(const EmMergePlan *plan, const char *output, EmProgress *progress,
                             GError **error);

/* The same for any `path`, which is whole or untouched. The error is one sentence. */
gboolean em_merge_plan_save(const EmMergePlan *plan, const char *path, EmProgress *progress, GError **error);

/* Opens and saves. */
gboolean em_merge(const EmMergePart *parts, guint count, const char *output, EmProgress *progress,
                  GError **error);

/* An offset as people type it, such as "-1.5s", and back. */
gboolean em_parse_offset(const char *text, gint64 *offset);
char *em_format_offset(gint64 offset);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmMergePlan, em_merge_plan_free)
