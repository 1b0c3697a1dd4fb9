/* The exchange with whatever stands between this program and the agent: ssh, a shell, sudo.
 *
 * The other side speaks in signs, which are lines that start with a random token; all else is noise. Nothing
 * is sent until a sign says who will read it, so no shell reads ahead into the agent, and a password reaches
 * only the program that asked for it. */
#pragma once

#include "base/progress.h"
#include "tasks/nodes/channel.h"
#include "tasks/nodes/node.h"

/* The sign that sudo is given as its prompt. The user's name follows. */
#define EM_SIGN_PASSWORD "password "

typedef enum { EM_DIALOGUE_REACHING, EM_DIALOGUE_ELEVATING, EM_DIALOGUE_STARTING } EmDialogueStage;

typedef struct {
  const EmNode *node;
  const EmProgress *progress;
  EmChannel *channel;
  EmDialogueStage stage;
  char *token;
  int listener;      /* For `emberline-askpass`, or -1. */
  char *last_prompt; /* NULL before the first question. */
} EmDialogue;

EmDialogue *em_dialogue_new(const EmNode *node, const EmProgress *progress);
/* Ends the child, unless `channel` has been taken. */
void em_dialogue_free(EmDialogue *dialogue);

/* The seconds of silence after which a node counts as unreachable. */
guint em_dialogue_timeout(void);
gboolean em_dialogue_start(EmDialogue *dialogue, const char *const *argv, GError **error);
/* Answers questions until the next sign, and returns what follows its token, printable and to be freed. Fails
 * if the other side ends or stays silent, or if the user refuses or cancels. */
char *em_dialogue_await(EmDialogue *dialogue, GError **error);
/* The same for a sign that must be `expected`. */
gboolean em_dialogue_expect(EmDialogue *dialogue, const char *expected, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmDialogue, em_dialogue_free)
