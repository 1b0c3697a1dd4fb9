/* Keeping other people's text as text, wherever it is shown or written. */
#pragma once

#include <glib.h>

/* A copy to be freed: valid UTF-8, with each control character replaced by a visible stand-in, so that it
 * is one harmless line in a terminal, a label or XML. */
char *em_text_printable(const char *text);
/* The same, cut with an ellipsis where laying it out would hold up the window. */
#define EM_EXCERPT_BYTES 16384
char *em_text_excerpt(const char *text);
/* The terminal columns that printable text takes. */
guint em_text_width(const char *text);
/* Appends a field, quoted as RFC 4180 asks. */
void em_text_append_csv(GString *out, const char *text);
/* Appends a quoted string, or null for NULL. It is also safe inside an XML or HTML script. */
void em_text_append_json(GString *out, const char *text);
/* Whether `text` contains `part`, whatever the case of its ASCII letters. NULL contains nothing. */
gboolean em_text_contains(const char *text, const char *part);
/* What follows the last slash, borrowed from `path`. NULL stays NULL. */
const char *em_text_basename(const char *path);
