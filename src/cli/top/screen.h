/* `emberline top` on a terminal: it shows readings, and answers keys. */
#pragma once

#include "cli/top/text.h"
#include "live/session.h"

typedef struct EmTopScreen EmTopScreen;

/* Takes the terminal over, until it is freed. Keys change `settings` and the session; quitting stops that. */
EmTopScreen *em_top_screen_new(EmLiveSession *session, EmTopSettings *settings);
void em_top_screen_free(EmTopScreen *screen);
void em_top_screen_show(EmTopScreen *screen, EmLiveReading *reading);

/* Reads "2", "0.5" or "500ms". The error is a sentence. */
gboolean em_top_parse_interval(const char *text, gint64 *interval, GError **error);
