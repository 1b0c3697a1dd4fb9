/* One line of strace's log, taken apart:
 *
 *     [PID] [TIME] [(+ TIME)] [NUMBER] [ADDRESS] name(arguments) = RESULT [<DURATION>]
 */
#pragma once

#include "base/span.h"

typedef enum {
  EM_STRACE_OTHER,    /* Perhaps the rest of a line that other output broke. */
  EM_STRACE_CALL,     /* With or without its result. */
  EM_STRACE_RESUMED,  /* `name` is the call's. */
  EM_STRACE_SIGNAL,   /* `name` is the signal's. */
  EM_STRACE_EXIT,     /* The thread is gone. `other` is the one that takes over its id by execve(), or 0. */
  EM_STRACE_ATTACHED, /* `other` is traced from now on. */
  EM_STRACE_REMARK,   /* Other messages, frames of -k, and dumps. */
} EmStraceKind;

typedef enum { EM_STRACE_NO_TIME, EM_STRACE_TIME_OF_DAY, EM_STRACE_EPOCH, EM_STRACE_RELATIVE } EmStraceClock;

typedef struct {
  EmStraceKind kind;
  gint64 tid, other; /* 0 where none is printed. */
  EmSpan command;    /* Of -Y. */
  EmStraceClock clock;
  gint64 time;
  gboolean is_coarse; /* The time has no fraction. */
  EmSpan name, arguments;
  EmSpan result;          /* Empty if it is yet to come. */
  gint64 dur;             /* -1 where none is printed. */
  gboolean is_unfinished; /* A later line resumes it. */
} EmStraceLine;

EmStraceLine em_strace_parse_line(EmSpan text);
