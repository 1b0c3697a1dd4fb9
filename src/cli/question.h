/* The options that say what to look at, which the analysing subcommands share. */
#pragma once

#include "analysis/call-tree.h"
#include "cli/cli.h"

/* Starts zeroed. The first fields are set by the options, and the last three by em_question_open(). */
typedef struct {
  char *from, *to, *event, *focus, *filter, *min_samples, *max_samples;
  char **picks[3]; /* By EmPickKind. */
  char **rules[4]; /* By EmRuleKind. */
  char **symbols;
  gboolean icicle, debuginfod, invert, hide_system, hide_threads, hide_states, show_states, only_kernel,
      wall_time;

  EmRecording *recording;
  EmSelection *selection;
  EmStackOptions *stacks;
} EmQuestion;

void em_question_add_selection_options(EmQuestion *question, GOptionContext *options);
/* em_cli_options() with the selection options and the stack options too. */
GOptionContext *em_question_stack_options(EmQuestion *question, const EmCommand *command,
                                          const GOptionEntry *entries);
/* A recording that is already set is kept, and `path` is not read. */
gboolean em_question_open(EmQuestion *question, const char *path, GError **error);
/* Says on standard error when the tree is empty, and which event it shows where there is a choice. */
EmCallTree *em_question_build_tree(const EmQuestion *question, GError **error);
/* Writes the flame graph of the input `path`. */
gboolean em_question_export_flame(const EmQuestion *question, const char *path, const char *title,
                                  const char *output, GError **error);
void em_question_clear(EmQuestion *question);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(EmQuestion, em_question_clear)
