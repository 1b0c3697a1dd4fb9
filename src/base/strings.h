/* Interned text: equal strings share one id. Ids count up from 1, and 0 means "no text".
 * Every string is valid UTF-8 and lives as long as the pool. Reading is safe from many threads. */
#pragma once

#include "base/span.h"

typedef guint32 EmStringId;
typedef struct EmStrings EmStrings;

EmStrings *em_strings_new(void);
void em_strings_free(EmStrings *strings);

/* Empty text gives 0. */
EmStringId em_strings_intern(EmStrings *strings, EmSpan text);
/* 0 if the text is not there. */
EmStringId em_strings_find(const EmStrings *strings, EmSpan text);
/* NULL for 0 and for ids that do not exist. */
const char *em_strings_get(const EmStrings *strings, EmStringId id);
/* Whether `id` is that text; quicker than finding it. */
gboolean em_strings_is(const EmStrings *strings, EmStringId id, EmSpan text);
/* One more than the highest id. */
guint32 em_strings_count(const EmStrings *strings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmStrings, em_strings_free)
