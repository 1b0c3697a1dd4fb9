/* V8's profiles: a .cpuprofile of any age, or the chunks of one in a trace; and a trace's own samples. */
#pragma once

#include "import/json/reader.h"
#include "ingest/ingest.h"

typedef struct EmV8Profile EmV8Profile;

EmV8Profile *em_v8_profile_new(EmIngest *ingest);
void em_v8_profile_free(EmV8Profile *profile);

/* Takes the present object: a profile, a chunk of one, or the arguments of an event that holds either. */
void em_v8_profile_read(EmV8Profile *profile, EmJson *json);
/* For a trace that lists samples beside its events: takes the present object, its "stackFrames". */
void em_v8_profile_read_frames(EmV8Profile *profile, EmJson *json);
/* One of those samples. `frame` is em_chrome_hash() of its key there. */
void em_v8_profile_add(EmV8Profile *profile, EmUtid utid, gint64 ts, guint64 frame);
/* Writes the samples of a profile in a trace. `start` is when it began there, or EM_UNKNOWN to go by its own
 * clock, to which `shift` is then added. */
void em_v8_profile_write(EmV8Profile *profile, EmUtid utid, gint64 start, gint64 shift);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmV8Profile, em_v8_profile_free)
