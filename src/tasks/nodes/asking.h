/* The questions that ssh and sudo ask while a node is connected. Answers are passed on, and never kept. */
#pragma once

#include "base/progress.h"

typedef enum {
  EM_ASK_SECRET,  /* A password, passphrase or code. */
  EM_ASK_CONFIRM, /* Whether to trust a new host key, or the like. The answer is "yes". */
} EmAskKind;

/* Called on the connecting thread, which it may block. Returns the answer, to be freed, or NULL to refuse;
 * it should give up once `progress`, which may be NULL, is cancelled. `prompt` is the asking program's own.
 */
typedef char *(*EmAskFunc)(const char *node, EmAskKind kind, const char *prompt, const EmProgress *progress);

/* Who answers for this process. Without one, questions go to its terminal, or are refused if it has none. */
void em_asking_set_handler(EmAskFunc handler);

/* Puts a question to whoever answers, once no other is open. Returns NULL if it is refused or cancelled.
 * `was_asked` is set to FALSE if there is nobody to ask. */
char *em_ask(const char *node, EmAskKind kind, const char *prompt, const EmProgress *progress,
             gboolean *was_asked);
/* Wipes and frees an answer, which may be NULL. */
void em_answer_free(char *answer);
