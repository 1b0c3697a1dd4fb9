/* The process that the tests of the live view look at; see workload.c. These functions assert. */
#pragma once

#include "support/support.h"

#include <gio/gio.h>

typedef struct {
  GSubprocess *process;
  GDataInputStream *output;
  gint32 pid;
  char id[16], name[16]; /* The pid as text, and a name that no other process has. */
} Subject;

/* Returns once it rests. `argument` follows its name in its command line, and may be NULL. */
Subject subject_start(const char *argument);
/* Ends it, and waits for that. */
void subject_clear(Subject *subject);
/* Has it run for 0.2 s. Returns its CPU time so far, in nanoseconds, once it rests again. */
gint64 subject_burn(const Subject *subject);
/* The next line that it prints is this one. */
void subject_expect(const Subject *subject, const char *line);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)
