#include "tasks/nodes/dialogue.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/sandbox.h"
#include "base/text.h"
#include "tasks/nodes/asking.h"
#include "tasks/nodes/askpass.h"
#include "tasks/nodes/faults.h"

#include <errno.h>

/* Seconds of silence. ssh's ConnectTimeout would also count the time that a jump host's question is open. */
#define DEFAULT_TIMEOUT 30
#define NOISE_MAX (64 << 10)
/* For a shell to clear up once its input has closed. */
#define PATIENCE (2 * G_TIME_SPAN_SECOND)

EmDialogue *em_dialogue_new(const EmNode *node, const EmProgress *progress) {
  g_autofree char *random = g_uuid_string_random();
  EmDialogue *dialogue = g_new(EmDialogue, 1);
  *dialogue = (EmDialogue){node, progress, .token = g_strconcat("emberline-", random, NULL), .listener = -1};
  return dialogue;
}

void em_dialogue_free(EmDialogue *dialogue) {
  if (dialogue->listener >= 0)
    close(dialogue->listener);
  if (dialogue->channel)
    em_channel_close(dialogue->channel, dialogue->stage == EM_DIALOGUE_STARTING ? PATIENCE : 0);
  g_free(dialogue->last_prompt);
  g_free(dialogue->token);
  g_free(dialogue);
}

/* Returns the environment in which ssh, be it ours, a jump host's or one in a prefix, puts its questions
 * here. */
static GStrv listen_for_questions(EmDialogue *dialogue, GError **error) {
  g_autofree char *name = g_uuid_string_random(), *own_path = em_path_of_helper("emberline-askpass"),
                  *helper = em_path_for_host(own_path);
  const struct sockaddr_un address = em_askpass_address(name);
  dialogue->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (dialogue->listener < 0 ||
      bind(dialogue->listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
      listen(dialogue->listener, SOMAXCONN) != 0) {
    em_fail(error, EM_ERROR_TASK, _("Cannot start the agent: %s."), g_strerror(errno));
    return NULL;
  }
  GStrv environment = g_environ_setenv(g_get_environ(), EM_ASKPASS_VARIABLE, name, TRUE);
  environment = g_environ_setenv(environment, "SSH_ASKPASS", helper, TRUE);
  return g_environ_setenv(environment, "SSH_ASKPASS_REQUIRE", "force", TRUE);
}

gboolean em_dialogue_start(EmDialogue *dialogue, const char *const *argv, GError **error) {
  const EmNode *node = dialogue->node;
  const gboolean is_local = node->kind == EM_NODE_LOCAL;
  g_auto(GStrv) environment = is_local ? NULL : listen_for_questions(dialogue, error);
  if (!is_local && !environment)
    return FALSE;
  /* The agent ignores Ctrl+C, and pkexec, which becomes the agent, may need the terminal. */
  const gboolean is_detached = !is_local || em_is_sandboxed() || node->elevation == EM_ELEVATION_SUDO;
  g_autoptr(GError) cause = NULL;
  dialogue->channel = em_channel_open(argv, (const char *const *)environment, is_detached, &cause);
  return dialogue->channel || em_fault_not_started(node, argv[0], cause, error);
}

static char *ask(EmDialogue *dialogue, EmAskKind kind, const char *prompt, GError **error) {
  gboolean was_asked;
  const gboolean is_repeated = g_strcmp0(prompt, dialogue->last_prompt) == 0;
  g_autofree char *shown =
      is_repeated ? g_strconcat(_("That was not accepted."), "\n", prompt, NULL) : g_strdup(prompt);
  g_free(dialogue->last_prompt);
  dialogue->last_prompt = g_strdup(prompt);
  char *answer = em_ask(dialogue->node->name, kind, shown, dialogue->progress, &was_asked);
  if (answer && kind == EM_ASK_CONFIRM && (!*answer || g_ascii_tolower(*answer) == 'n'))
    g_clear_pointer(&answer, g_free);
  if (answer)
    return answer;
  if (em_progress_is_cancelled(dialogue->progress))
    em_fault_cancelled(dialogue->node, error);
  else
    em_fault_unanswered(dialogue->node, kind, was_asked, error);
  return NULL;
}

static gboolean answer_ssh(EmDialogue *dialogue, int peer, GError **error) {
  char packet[EM_ASKPASS_PACKET_MAX + 1] = "";
  if (!em_askpass_is_own_user(peer) ||
      setsockopt(peer, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){DEFAULT_TIMEOUT}, sizeof(struct timeval)) !=
          0 ||
      TEMP_FAILURE_RETRY(recv(peer, packet, EM_ASKPASS_PACKET_MAX, 0)) <= 0)
    return TRUE;
  g_autofree char *prompt = g_utf8_make_valid(packet + 1, -1);
  /* ssh gives no hint with its questions about host keys, which it does not translate. */
  const gboolean confirms = *packet == EM_ASKPASS_CONFIRM || strstr(prompt, "(yes/no") ||
                            g_str_has_prefix(prompt, "Please type 'yes'");
  char *answer = ask(dialogue, confirms ? EM_ASK_CONFIRM : EM_ASK_SECRET, prompt, error);
  if (!answer) {
    /* Left without an answer, ssh would try an empty password. */
    em_channel_close(g_steal_pointer(&dialogue->channel), 0);
    return FALSE;
  }
  char *line = g_strconcat(answer, "\n", NULL);
  send(peer, line, strlen(line), MSG_NOSIGNAL);
  em_answer_free(line);
  em_answer_free(answer);
  return TRUE;
}

static gboolean answer_sudo(EmDialogue *dialogue, const char *user, GError **error) {
  g_autofree char *prompt = g_strdup_printf(_("Password of %s for sudo:"), user);
  char *answer = ask(dialogue, EM_ASK_SECRET, prompt, error);
  if (!answer)
    return FALSE;
  em_channel_send_secret(dialogue->channel, answer);
  em_answer_free(answer);
  return TRUE;
}

/* Removes the first sign from `text`, with all before it. */
static char *take_sign(const EmDialogue *dialogue, GString *text) {
  g_autofree char *opening = g_strconcat("\n", dialogue->token, " ", NULL);
  char *start = memmem(text->str, text->len, opening, strlen(opening));
  char *end = start ? strchr(start + 1, '\n') : NULL;
  if (!end) {
    if (text->len > NOISE_MAX)
      g_string_erase(text, 0, (gssize)(text->len - NOISE_MAX));
    return NULL;
  }
  *end = '\0';
  char *sign = em_text_printable(g_strchomp(start + strlen(opening)));
  g_string_erase(text, 0, end + 1 - text->str);
  return sign;
}

guint em_dialogue_timeout(void) {
  const char *setting = g_getenv("EMBERLINE_CONNECT_TIMEOUT");
  guint64 seconds = DEFAULT_TIMEOUT;
  g_ascii_string_to_unsigned(setting ? setting : "", 10, 1, G_MAXINT32, &seconds, NULL);
  return seconds;
}

char *em_dialogue_await(EmDialogue *dialogue, GError **error) {
  EmChannel *channel = dialogue->channel;
  const guint timeout = em_dialogue_timeout();
  const gboolean elevates = dialogue->stage == EM_DIALOGUE_ELEVATING;
  /* pkexec has a dialog of its own. */
  const gboolean may_linger = elevates && dialogue->node->elevation == EM_ELEVATION_PKEXEC;
  for (gint64 last_event = g_get_monotonic_time();;) {
    g_autofree char *sign = take_sign(dialogue, channel->received);
    if (!sign)
      sign = take_sign(dialogue, channel->complaints);
    if (sign && !(elevates && g_str_has_prefix(sign, EM_SIGN_PASSWORD)))
      return g_steal_pointer(&sign);
    const int peer =
        sign || dialogue->listener < 0 ? -1 : accept4(dialogue->listener, NULL, NULL, SOCK_CLOEXEC);
    const guint unsent = channel->unsent->len;
    gboolean ok = TRUE;
    if (sign) {
      ok = answer_sudo(dialogue, sign + strlen(EM_SIGN_PASSWORD), error);
    } else if (peer >= 0) {
      ok = answer_ssh(dialogue, peer, error);
      close(peer);
    } else if (em_progress_is_cancelled(dialogue->progress)) {
      ok = em_fault_cancelled(dialogue->node, error);
    } else if (channel->output < 0) {
      ok = em_fault_ended(dialogue, error);
    } else if (!may_linger && g_get_monotonic_time() - last_event > timeout * G_TIME_SPAN_SECOND) {
      ok = em_fault_silent(dialogue, timeout, error);
    } else {
      em_channel_pump(channel, dialogue->listener);
    }
    if (!ok)
      return NULL;
    if (sign || peer >= 0 || channel->unsent->len < unsent)
      last_event = g_get_monotonic_time();
  }
}

gboolean em_dialogue_expect(EmDialogue *dialogue, const char *expected, GError **error) {
  g_autofree char *sign = em_dialogue_await(dialogue, error);
  return sign && (g_str_equal(sign, expected) || em_fault_signed(dialogue, sign, error));
}
