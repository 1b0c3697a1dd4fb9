/* The error domain of the whole program. Every message is one translated sentence that names the cause. */
#pragma once

#include <glib.h>
#include <glib/gi18n.h>

#define EM_ERROR (em_error_quark())

typedef enum {
  EM_ERROR_INPUT,      /* A file is unreadable, empty, unknown or damaged. */
  EM_ERROR_OUTPUT,     /* Something could not be written. */
  EM_ERROR_TASK,       /* A recording could not be made, or the library failed. */
  EM_ERROR_USAGE,      /* The request itself is wrong. */
  EM_ERROR_CANCELLED,  /* The user gave up. */
  EM_ERROR_REGRESSION, /* A comparison found more growth than was allowed. */
} EmError;

GQuark em_error_quark(void);

/* Sets `error` and returns FALSE, so that a failure is one statement. */
gboolean em_fail(GError **error, EmError code, const char *format, ...) G_GNUC_PRINTF(3, 4);
