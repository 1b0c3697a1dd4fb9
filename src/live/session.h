/* Watches a node. A thread of its own talks to the agent, which reads only when it is asked; all calls and
 * signals are the main loop's.
 *
 * Signals: "reading" (EmLiveReading *), which always has rates; "signalled" (const char *message); and, last,
 * "ended" (const GError *, which is NULL after em_live_session_stop()). */
#pragma once

#include "live/reading.h"
#include "tasks/nodes/node.h"

#include <glib-object.h>

#define EM_LIVE_INTERVAL_MIN (100 * EM_MILLISECOND)
#define EM_LIVE_INTERVAL_MAX (86400 * EM_SECOND)

#define EM_TYPE_LIVE_SESSION (em_live_session_get_type())
G_DECLARE_FINAL_TYPE(EmLiveSession, em_live_session, EM, LIVE_SESSION, GObject)

/* Connects at once, and waits to be made active. With `is_eager`, the first reading after a start or a break
 * covers a moment rather than a whole interval. */
EmLiveSession *em_live_session_new(const EmNode *node, gboolean is_eager);
/* It lives, and keeps its connection, until this is called or it fails. */
void em_live_session_stop(EmLiveSession *self);

/* In nanoseconds. */
void em_live_session_set_interval(EmLiveSession *self, gint64 interval);
/* Whether it takes a reading at each interval. */
void em_live_session_set_active(EmLiveSession *self, gboolean is_active);
/* What readings hold from now on. If the last one lacks any of that, another is taken, active or not. */
void em_live_session_set_request(EmLiveSession *self, EmLiveRequest request);
/* Takes a reading now, active or not. */
void em_live_session_refresh(EmLiveSession *self);
void em_live_session_signal(EmLiveSession *self, const EmSignalRequest *request);
