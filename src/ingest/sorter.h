/* Puts records in time order. Equal times keep their order of arrival.
 *
 * Input that is made of sorted stretches, such as one from each CPU's buffer, costs one heap step a record.
 * Beyond a budget of memory, stretches wait in a temporary file. */
#pragma once

#include "base/cursor.h"

typedef struct EmSorter EmSorter;

EmSorter *em_sorter_new(gsize budget);
void em_sorter_free(EmSorter *sorter);

void em_sorter_push(EmSorter *sorter, gint64 ts, const void *record, guint32 size);
/* Takes the earliest record, if it is no later than `limit`. It lasts until the next call on the sorter. */
gboolean em_sorter_pop(EmSorter *sorter, gint64 limit, EmCursor *record);
/* Whether all went well with the temporary file. The error gives the bare cause. */
gboolean em_sorter_check(const EmSorter *sorter, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmSorter, em_sorter_free)
