/* Inputs and checks that the tests of the command line share. Strings that they return are to be freed. */
#pragma once

#include "support/support.h"

/* A name that would be markup, a formula or a terminal's command if it were not kept as text. */
#define HOSTILE "=1+1,\"q\" 'r' <script>&amp ]]> \\ \033c"
#define HOSTILE_SHOWN "=1+1,\"q\" 'r' <script>&amp ]]> \\ ␛c"

#define FOLDED "main;bake;heat 6\nmain;bake 1\nmain;mix;read_[k] 2.5\nmain;mix 0.5\n"

/* The paths of files with this text, a profile of two processes and two events, and a trace of 10 ms. */
char *write_input(const char *text);
char *write_profile(void);
char *write_trace(void);

/* What `emberline` prints, where it has to succeed. */
char *output_of(const char *const *arguments);
#define OUTPUT(...) output_of((const char *const[]){__VA_ARGS__, NULL})

/* The rows of a query on the JSON that `emberline` prints, which is ?1; as em_test_sql() gives them. */
char *query_json(const char *query, const char *const *arguments);

#define assert_text(text, expected)                                                                          \
  G_STMT_START {                                                                                             \
    g_autofree char *actual = text;                                                                          \
    g_assert_cmpstr(actual, ==, expected);                                                                   \
  }                                                                                                          \
  G_STMT_END
#define assert_prints(expected, ...) assert_text(OUTPUT(__VA_ARGS__), expected)
#define assert_json(query, expected, ...)                                                                    \
  assert_text(query_json(query, (const char *const[]){__VA_ARGS__, NULL}), expected)

#define assert_fails(expected, message, ...)                                                                 \
  G_STMT_START {                                                                                             \
    g_auto(EmTestRun) failed = em_test_run(__VA_ARGS__);                                                     \
    g_assert_cmpint(failed.status, ==, expected);                                                            \
    g_assert_cmpstr(failed.out, ==, "");                                                                     \
    em_assert_contains(failed.err, message);                                                                 \
  }                                                                                                          \
  G_STMT_END
