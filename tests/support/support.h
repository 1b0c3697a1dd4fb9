/* What all tests share: a private home, files, the built program, and recordings as rows of text.
 * These functions assert, so a test need not check them. Strings that they return are to be freed. */
#pragma once

#include "store/recording.h"

/* Call first in main(), in place of g_test_init(). It points HOME and the XDG folders of this process and its
 * children into a new temporary folder, which goes when the program ends. */
void em_test_init(int *argc, char ***argv);

/* `name` in a folder of the running test case's own. Nothing is there yet. */
char *em_test_path(const char *name);
/* Writes em_test_path(name) and returns it. A `size` of -1 means up to the NUL. */
char *em_test_write(const char *name, const void *data, gssize size);
/* A file's bytes, with a NUL after them. `size` may be NULL. */
char *em_test_read(const char *path, gsize *size);
/* `name` under tests/fixtures, the top of the source tree, and the top of the build tree. */
char *em_test_fixture(const char *name);
char *em_test_source_path(const char *name);
char *em_test_build_path(const char *name);

typedef struct {
  int status; /* 128 and the signal's number, if one ended it. */
  char *out, *err;
} EmTestRun;

/* Runs any program, with the file `input` as its standard input, or nothing for NULL. */
EmTestRun em_test_spawn(const char *input, const char *const *argv);
/* The same for the built `emberline`. */
EmTestRun em_test_run_with(const char *input, const char *const *arguments);
#define em_test_run(...) em_test_run_with(NULL, (const char *const[]){__VA_ARGS__, NULL})
void em_test_run_clear(EmTestRun *run);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmTestRun, em_test_run_clear)

/* Any supported file, or its content, as a recording. */
EmRecording *em_test_open(const char *path);
EmRecording *em_test_open_bytes(const void *data, gsize size);
EmRecording *em_test_open_text(const char *text);

/* The rows of a query, each ended by a line feed, with "|" between cells and "NULL" for NULL. */
char *em_test_sql(EmRecording *recording, const char *query);
/* The first cell of a query, which must be a number. */
double em_test_sql_number(EmRecording *recording, const char *query);

#define em_assert_rows(recording, query, expected)                                                           \
  G_STMT_START {                                                                                             \
    g_autofree char *rows_of_query = em_test_sql(recording, query);                                          \
    g_assert_cmpstr(rows_of_query, ==, expected);                                                            \
  }                                                                                                          \
  G_STMT_END

#define em_assert_contains(text, part)                                                                       \
  G_STMT_START {                                                                                             \
    if (!strstr(text, part))                                                                                 \
      g_error("%s: “%s” is not in “%s”", G_STRLOC, part, text);                                              \
  }                                                                                                          \
  G_STMT_END
