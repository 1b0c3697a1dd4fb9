/* What a text finds in a timeline: processes and threads by name or id, and calls by name. It reads every
 * call once, keeps 20 bytes a match, and does not change afterwards. */
#pragma once

#include "analysis/digest.h"
#include "analysis/items.h"

typedef struct {
  gint64 ts;
  EmTrackId track;
  EmStringId name;
} EmCallMatch;

typedef struct {
  EmDigest *digest;
  GArray *owners;                      /* EmPick: the processes, and then the threads, that match. */
  GArray *calls;                       /* EmCallMatch, by track and time. */
  guint32 *order;                      /* Of `calls`, by time. */
  guint8 *names, *processes, *threads; /* A flag for each id. */
} EmSearch;

/* A part of a name matches in either case, and a number matches a whole id. With `is_exact`, only calls with
 * just this name do. */
EmSearch *em_search_new(EmDigest *digest, const char *text, gboolean is_exact);
void em_search_free(EmSearch *search);

/* Matches are numbered with the owners first, and then the calls in time order. */
static inline guint em_search_count(const EmSearch *search) {
  return search->owners->len + search->calls->len;
}

/* The call with that number. */
EmItem em_search_item(const EmSearch *search, guint number);
/* The number of the first call that overlaps the range, on a track that the selection covers; or -1. */
int em_search_first_in(const EmSearch *search, const EmSelection *selection, EmRange range);
/* When the track's first match at or after `ts` starts; G_MAXINT64 if there is none. */
gint64 em_search_next_on(const EmSearch *search, EmTrackId track, gint64 ts);

/* These take ids of later digests too. A thread matches with its process. */
gboolean em_search_has_name(const EmSearch *search, EmStringId name);
gboolean em_search_has_owner(const EmSearch *search, EmPick owner);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmSearch, em_search_free)
