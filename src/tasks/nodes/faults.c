#include "tasks/nodes/faults.h"

#include "base/error.h"

/* What ssh says, depending on its version, when a server hangs up before the login. */
static const char *const hangups[] = {"kex_exchange_identification: ", "Connection closed by ",
                                      "Connection reset by "};
static const char *const elevations[EM_N_ELEVATIONS] = EM_ELEVATION_NAMES;

/* Each message has the node's name as its only argument. */
typedef struct {
  const char *clue, *message;
} Diagnosis;

/* ssh does not translate its messages. The first that matches holds. */
static const Diagnosis ssh_diagnoses[] = {
    {"REMOTE HOST IDENTIFICATION HAS CHANGED",
     N_("The host key of “%s” has changed, so the login was not tried: someone may be posing as it. If you know "
        "why it changed, remove the old key with “ssh-keygen -R HOST” and try again.")},
    {"Host key verification failed",
     N_("The host key of “%s” is not trusted, and your SSH configuration forbids asking about it. Add the key to "
        "your known_hosts file.")},
    {"Could not resolve hostname",
     N_("The host name of “%s” is unknown. Check its spelling, and that this machine is on the right network.")},
    {"Connection refused",
     N_("“%s” refused the connection. Check the port, and that an SSH server is running there.")},
    {"No route to host",
     N_("“%s” cannot be reached. Check its address, the network, and that it is switched on.")},
    {"is unreachable",
     N_("“%s” cannot be reached. Check its address, the network, and that it is switched on.")},
    {"timed out", N_("“%s” cannot be reached. Check its address, the network, and that it is switched on.")},
    {"Permission denied (", N_("“%s” refused the login. Check the user name, and the key or password.")},
    {"Too many authentication failures",
     N_("“%s” refused the login. Check the user name, and the key or password.")},
    {"Bad configuration option: stdinnull",
     N_("ssh is too old to reach “%s”. Install OpenSSH 8.7 or later.")},
};

static const Diagnosis sign_diagnoses[] = {
    {EM_SIGN_TERMINAL,
     N_("The way to “%s” leads through a terminal, which would garble the data. Take “-t” out "
        "of the command prefix.")},
    {EM_SIGN_NO_PLACE,
     N_("“%s” has no folder where the agent can be written and run. Set TMPDIR there to one "
        "that has 2 MB free and is not mounted noexec.")},
    {EM_SIGN_DAMAGED,
     N_("The agent did not arrive whole on “%s”. Check that its disk is not full, and that the "
        "connection passes on every byte unchanged.")},
    {EM_SIGN_UNFIT, N_("The agent cannot run on “%s”. It needs Linux 3.7 or later, on 32-bit ARM an ARMv7 "
                       "processor, and a security policy that allows it.")},
};

gboolean em_fault_quote(const char *complaints, GError **error) {
  g_autofree char *words = em_last_words(complaints);
  if (words && error) {
    g_autofree char *sentence = (*error)->message;
    (*error)->message = g_strdup_printf(_("%s Its last words: “%s”."), sentence, words);
  }
  return FALSE;
}

/* `message` is not a literal, so it is not used as a format. */
static gboolean explain(const EmDialogue *dialogue, const char *message, GError **error) {
  g_auto(GStrv) halves = g_strsplit(message, "%s", 2);
  g_autofree char *sentence = g_strjoinv(dialogue->node->name, halves);
  em_fail(error, EM_ERROR_TASK, "%s", sentence);
  return em_fault_quote(dialogue->channel->complaints->str, error);
}

/* Where the first kind that `complaints` has starts, or NULL. */
static const char *find_hangup(const char *complaints) {
  const char *found = NULL;
  for (guint i = 0; i < G_N_ELEMENTS(hangups) && !found; i++)
    found = strstr(complaints, hangups[i]);
  return found;
}

static gboolean lacks_elevator(const EmNode *node, GError **error) {
  return em_fail(error, EM_ERROR_TASK,
                 _("%s is not installed on “%s”. Install it, or change the node’s elevation."),
                 elevations[node->elevation], node->name);
}

gboolean em_fault_not_started(const EmNode *node, const char *program, const GError *cause, GError **error) {
  g_autofree char *found = g_find_program_in_path(program);
  const gboolean is_missing = !found;
  if (is_missing && em_node_uses_ssh(node))
    return em_fail(error, EM_ERROR_TASK,
                   _("“%s” is reached with ssh, which is not installed. Install the OpenSSH client "
                     "(openssh-client)."),
                   node->name);
  if (is_missing && node->kind == EM_NODE_COMMAND)
    return em_fail(
        error, EM_ERROR_TASK,
        _("“%s” is reached with “%s”, which was not found. Install it, or correct the command prefix."),
        node->name, program);
  if (is_missing && node->elevation)
    return lacks_elevator(node, error);
  return em_fail(error, EM_ERROR_TASK, _("Cannot start the agent: %s."), cause->message);
}

gboolean em_fault_cancelled(const EmNode *node, GError **error) {
  return em_fail(error, EM_ERROR_CANCELLED, _("Connecting to “%s” was cancelled."), node->name);
}

gboolean em_fault_unanswered(const EmNode *node, EmAskKind kind, gboolean was_asked, GError **error) {
  if (was_asked)
    return em_fail(error, EM_ERROR_TASK,
                   kind == EM_ASK_SECRET
                       ? _("“%s” needs a password or passphrase, and none was given.")
                       : _("The host key of “%s” was not accepted, so the login was not tried."),
                   node->name);
  return em_fail(
      error, EM_ERROR_TASK,
      kind == EM_ASK_SECRET
          ? _("“%s” needs a password or passphrase, and there is no terminal to ask on. Run this in a "
              "terminal, or set up a key or sudo rule that needs none.")
          : _("The host key of “%s” is new, and there is no terminal to ask on. Test the node once in "
              "a terminal or in the window."),
      node->name);
}

gboolean em_fault_silent(const EmDialogue *dialogue, guint seconds, GError **error) {
  em_fail(error, EM_ERROR_TASK,
          _("“%s” did not answer within %u s. Check its address, the network, and that it is switched on."),
          dialogue->node->name, seconds);
  return em_fault_quote(dialogue->channel->complaints->str, error);
}

gboolean em_fault_ended(const EmDialogue *dialogue, GError **error) {
  const EmNode *node = dialogue->node;
  if (dialogue->stage == EM_DIALOGUE_ELEVATING)
    return explain(dialogue,
                   node->elevation == EM_ELEVATION_SUDO
                       ? _("sudo refused to run the agent on “%s”. Check the password and the user’s sudo "
                           "rights, or change the node’s elevation.")
                       : _("pkexec refused to run the agent on “%s”. It needs a desktop session or a polkit "
                           "rule there; otherwise use sudo."),
                   error);
  if (dialogue->stage == EM_DIALOGUE_STARTING)
    return em_fault_lost(node, dialogue->channel, error);
  const char *complaints =
      em_node_uses_ssh(node) || strstr(node->command, "ssh") ? dialogue->channel->complaints->str : "";
  for (guint i = 0; i < G_N_ELEMENTS(ssh_diagnoses); i++)
    if (strstr(complaints, ssh_diagnoses[i].clue))
      return explain(dialogue, _(ssh_diagnoses[i].message), error);
  if (find_hangup(complaints))
    return explain(
        dialogue,
        _("“%s” hung up before the login. Check that the port is an SSH server’s, and that it admits this machine."),
        error);
  return explain(
      dialogue,
      em_node_uses_ssh(node)
          ? _("ssh could not start a shell on “%s”. Check that the same login works in a terminal.")
          : _("The command prefix of “%s” ended without starting a shell. It must run “sh” and pass "
              "on standard input, as “podman exec -i NAME” does."),
      error);
}

gboolean em_fault_signed(const EmDialogue *dialogue, const char *sign, GError **error) {
  if (g_str_equal(sign, EM_SIGN_NO_ELEVATOR))
    return lacks_elevator(dialogue->node, error);
  for (guint i = 0; i < G_N_ELEMENTS(sign_diagnoses); i++)
    if (g_str_equal(sign, sign_diagnoses[i].clue))
      return explain(dialogue, _(sign_diagnoses[i].message), error);
  return em_fail(error, EM_ERROR_TASK, _("What the agent sent is not an Emberline stream."));
}

gboolean em_fault_lost(const EmNode *node, const EmChannel *channel, GError **error) {
  if (node->kind == EM_NODE_LOCAL)
    em_fail(error, EM_ERROR_TASK, _("The agent ended unexpectedly."));
  else
    em_fail(error, EM_ERROR_TASK,
            _("The connection to “%s” was lost. Test the node, then run the task again."), node->name);
  return em_fault_quote(channel->complaints->str, error);
}

gboolean em_fault_stalled(const EmNode *node, const EmChannel *channel, guint seconds, GError **error) {
  em_fail(error, EM_ERROR_TASK,
          _("Nothing has come from “%s” for %u s. Test the node, then run the task again."), node->name,
          seconds);
  return em_fault_quote(channel->complaints->str, error);
}

gboolean em_fault_is_crowding(const EmDialogue *dialogue) {
  const EmChannel *channel = dialogue->channel;
  /* A jump host that fails also looks like a hang-up, but has its say before that. */
  return dialogue->stage == EM_DIALOGUE_REACHING && !dialogue->last_prompt && channel &&
         channel->output < 0 && find_hangup(channel->complaints->str) == channel->complaints->str;
}
