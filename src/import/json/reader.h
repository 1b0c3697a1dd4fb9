/* Reads JSON as a stream, one value at a time. It does not recurse, and allocates nothing for a value.
 *
 *   g_auto(EmJson) json = em_json(input);
 *   while (em_json_next(&json))                                  // The values at the top.
 *     if (em_json_enter(&json, EM_JSON_OBJECT))
 *       while (em_json_next(&json))                              // Its members, up to its end.
 *         if (em_json_has_key(&json, "pid")) em_json_int(&json, &pid);
 *
 * An object or array that is not entered is skipped. Commas may be missing or left over, and NaN and Infinity
 * pass as numbers. Damage and an early end read as the end of every object and array, so loops need no checks
 * of their own: look at `status` afterwards. */
#pragma once

#include "import/input.h"

typedef enum {
  EM_JSON_NONE,
  EM_JSON_OBJECT,
  EM_JSON_ARRAY,
  EM_JSON_STRING,
  EM_JSON_NUMBER,
  EM_JSON_BOOLEAN,
  EM_JSON_NULL,
} EmJsonKind;

typedef enum {
  EM_JSON_GOOD,
  EM_JSON_CUT,     /* The data ended inside an object, an array or a string. */
  EM_JSON_DAMAGED, /* At em_input_position(). */
} EmJsonStatus;

typedef struct {
  /* The present value. Its spans last until the next call that takes a reader that is not const. */
  EmJsonKind kind;
  EmSpan key;          /* Empty outside an object. */
  EmSpan text;         /* A string without its escapes, or any other scalar as it is spelt. */
  gboolean is_partial; /* A string of megabytes comes in pieces; see em_json_more_text(). */

  EmJsonStatus status;
  guint depth; /* How many objects and arrays have been entered. */

  /* Private. */
  EmInput *input;
  EmSpan whole;
  gboolean in_object;
  GByteArray *outer; /* `in_object` at each lesser depth. */
  GString *plain_key, *plain_text;
  GString *copy;
  const char *copied; /* Up to here. */
} EmJson;

/* Borrows `input`. */
EmJson em_json(EmInput *input);
/* For probes, and other text that is in memory. */
EmJson em_json_of(EmSpan text);
/* Turns a reader into em_json_of(text), without allocating. */
void em_json_restart(EmJson *json, EmSpan text);
void em_json_clear(EmJson *json);

/* Moves to the next value of the object or array that was last entered. At its end, leaves it and fails. */
gboolean em_json_next(EmJson *json);
/* Goes into the present value if it is of that `kind`, which is an object or an array. */
gboolean em_json_enter(EmJson *json, EmJsonKind kind);
/* Skips the rest of the object or array that was last entered, and leaves it. */
void em_json_leave(EmJson *json);
/* Moves on to the member called `key`. If there is none, leaves the object and fails. */
gboolean em_json_find(EmJson *json, const char *key);
/* Takes the present object or array, and appends it as it is spelt. Fails if it is damaged or too large. */
gboolean em_json_copy(EmJson *json, GString *out);
/* Replaces `text` with the next piece of a partial string. */
gboolean em_json_more_text(EmJson *json);
/* After damage: goes on at the next line that starts with an object, as a value of the array at `depth`. */
gboolean em_json_resume(EmJson *json, guint depth);

/* The bytes that follow the present value, from which a caller may take whole members; see plain.h. NULL
 * while some of that value is unread. */
static inline EmSpan *em_json_ahead(EmJson *json) {
  if (json->is_partial || json->kind == EM_JSON_OBJECT || json->kind == EM_JSON_ARRAY)
    return NULL;
  return json->input ? &json->input->waiting : &json->whole;
}

static inline gboolean em_json_has_key(const EmJson *json, const char *key) {
  return em_span_is(json->key, key);
}

/* These read a number, or a string that holds one, and leave `value` alone when they fail. */
gboolean em_json_double(const EmJson *json, double *value);
/* Exactly, in units of 10^-`digits`, rounded to the nearest: 3 turns microseconds into nanoseconds. */
gboolean em_json_fixed(const EmJson *json, int digits, gint64 *value);

static inline gboolean em_json_int(const EmJson *json, gint64 *value) {
  return em_json_fixed(json, 0, value);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmJson, em_json_clear)
