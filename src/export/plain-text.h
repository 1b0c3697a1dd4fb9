/* Facts and short lists as text: aligned for people, and as members of a JSON object for programs. */
#pragma once

#include "analysis/facts.h"

#include <stdio.h>

/* `cells` run row by row, and need not be printable; it is emptied. `right` has a bit for each column that is
 * aligned on the right. */
void em_write_aligned(FILE *stream, GStrvBuilder *cells, guint columns, guint right);
/* An array of EmFact. */
void em_write_facts(FILE *stream, const GArray *facts);

/* Builds objects and arrays in `text`. */
typedef struct {
  GString *text;
  const char *separator; /* Between members. */
} EmJson;

/* Appends a key, whose value has to follow. NULL is for an item of an array. */
GString *em_json_key(const EmJson *json, const char *key);
/* NULL and EM_UNKNOWN become null. */
void em_json_text(const EmJson *json, const char *key, const char *value);
void em_json_number(const EmJson *json, const char *key, gint64 value);
