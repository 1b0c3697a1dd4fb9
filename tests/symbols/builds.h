/* What the tests of symbols share: builds of kitchen.c, recordings with a sample in each byte of their
 * functions, and addr2line as the reference. Names of files are in the test case's folder. These functions
 * assert. */
#pragma once

#include "import/symbols.h"
#include "support/support.h"

/* The rest of a command that builds kitchen.c into the library "kitchen.so". */
#define KITCHEN " -O2 -g -fPIC -shared -nostdlib -Wl,--build-id \"$1/kitchen.c\" -o kitchen.so "
/* Leaves "full.so", the stripped "kitchen.so", and "symbols/kitchen.debug". */
#define SPLIT                                                                                                \
  " mkdir symbols && cp kitchen.so full.so && objcopy --only-keep-debug kitchen.so symbols/kitchen.debug &&" \
  " strip kitchen.so "

/* Skips the test unless all these programs, separated by spaces, are installed. */
gboolean needs(const char *programs);
/* Runs in the test case's folder, where "$1" is tests/symbols. Returns its output, to be freed. */
char *ask_shell(const char *script);
void shell(const char *script);
char *build_id_of(const char *file);

typedef struct {
  const char *file; /* Has the symbols, and the layout. */
  const char
      *path; /* What the recording calls it; a name in the test case's folder unless it starts with / or [. */
  const char *tools; /* The prefix of nm and addr2line, or NULL. */
  gboolean lacks_build_id, is_vouched_for, has_callers;
  EmModule module; /* Its flags and base; a kernel's base symbol is kitchen_bake. */
  guint64 move;    /* With flags: from the file's addresses to the recorded ones. */
  gint64 pid;      /* If set, it was recorded on this machine, in this process. */
} Subject;

/* Writes "test.emberline" and returns its path. */
char *record_subject(const Subject *subject);
/* Asserts that all samples have the frames that addr2line gives, and that some of those are inlined. */
void assert_as_addr2line(const char *recording_path, const Subject *subject);

/* Asserts success, and returns how many libraries have gained. `skipped` may be NULL if none may be; it gets
 * the lines, to be freed. */
guint import_symbols(const char *recording_path, const char *file_or_folder, char **skipped);
/* The rows of a query, to be freed. */
char *query(const char *path, const char *sql);
EmSymbolState state_of(const char *recording_path);

#define assert_query(path, sql, expected)                                                                    \
  G_STMT_START {                                                                                             \
    g_autofree char *found_rows = query(path, sql);                                                          \
    g_assert_cmpstr(found_rows, ==, expected);                                                               \
  }                                                                                                          \
  G_STMT_END
