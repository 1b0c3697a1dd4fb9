/* What the tests of nodes share. Like those of support.h, these functions assert. */
#pragma once

#include "base/error.h"
#include "support/sshd.h"
#include "tasks/background.h"
#include "tasks/nodes/asking.h"
#include "tasks/recorder.h"

/* Writes an executable shell script into `folder`, which is made under em_test_path(), and returns that. */
char *write_mock(const char *folder, const char *name, const char *body);
/* A node with that prefix, in which "~" stands for the folder of em_test_path(). */
EmNode *prefix_node(const char *prefix);

/* What a command wrote to its standard output, when a task ran it on the node. */
GString *run_on(const EmNode *node, const EmTaskSettings *settings);
char *run_script_on(const EmNode *node, const char *script);
/* Testing the node fails, with a message that has `part` in it. Returns the message. */
char *explain_failure(const EmNode *node, const char *part);
#define assert_fails(node, part) g_free(explain_failure(node, part))
void assert_reaches(const EmNode *node);
/* No copy of the agent is in the folder. */
void assert_no_copy(const char *folder);

/* Gives these answers in turn; NULL refuses. Returns the log of the questions, which starts afresh. */
const GString *answer_with(const char *const *answers);
#define will_answer(...) answer_with((const char *const[]){__VA_ARGS__})
