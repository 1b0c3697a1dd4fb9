/* What went wrong on the way to a node, and what to do about it. Those that set an error return FALSE. */
#pragma once

#include "tasks/nodes/asking.h"
#include "tasks/nodes/dialogue.h"

/* The signs with which a node's shell gives up. */
#define EM_SIGN_TERMINAL "terminal"
#define EM_SIGN_NO_ELEVATOR "no-elevator"
#define EM_SIGN_NO_PLACE "no-place"
#define EM_SIGN_DAMAGED "damaged"
#define EM_SIGN_UNFIT "unfit"

/* Adds the end of what a program said to an error that is set. */
gboolean em_fault_quote(const char *complaints, GError **error);

gboolean em_fault_not_started(const EmNode *node, const char *program, const GError *cause, GError **error);
gboolean em_fault_cancelled(const EmNode *node, GError **error);
gboolean em_fault_unanswered(const EmNode *node, EmAskKind kind, gboolean was_asked, GError **error);
gboolean em_fault_silent(const EmDialogue *dialogue, guint seconds, GError **error);
/* The other side has gone before the agent ran. */
gboolean em_fault_ended(const EmDialogue *dialogue, GError **error);
/* It has sent a sign other than the one expected. */
gboolean em_fault_signed(const EmDialogue *dialogue, const char *sign, GError **error);
/* It has gone while the agent ran. */
gboolean em_fault_lost(const EmNode *node, const EmChannel *channel, GError **error);
/* It is still there, but has passed nothing on for that long. */
gboolean em_fault_stalled(const EmNode *node, const EmChannel *channel, guint seconds, GError **error);

/* Whether a server hung up before it said a word, as sshd does when too many log in at once. */
gboolean em_fault_is_crowding(const EmDialogue *dialogue);
