/* ssh and prefixes are given the one word "sh", which means the same whether words are passed on or joined,
 * and to any login shell. All else travels through standard input. */
#include "tasks/nodes/login.h"

#include "agent/protocol-start.h"
#include "base/paths.h"
#include "base/sandbox.h"
#include "base/units.h"
#include "tasks/nodes/delivery.h"
#include "tasks/nodes/faults.h"

#define SIGN_SYSTEM "system "
#define SIGN_ELEVATED "elevated"
#define SIGN_SHELL "shell"
#define ATTEMPTS 6
#define PAUSE_STEP (20 * G_TIME_SPAN_MILLISECOND)

/* These come before the user's configuration, and so overrule it. */
static const char *const ssh_options[] = {
    /* A plain stream to a shell. */
    "StdinNull=no", "RequestTTY=no", "RemoteCommand=none", "SessionType=default",
    "ForkAfterAuthentication=no",
    /* Nothing on the side, and nothing that stays. A master that is already running is used. */
    "ClearAllForwardings=yes", "ForwardAgent=no", "ForwardX11=no", "Tunnel=no",
    "GSSAPIDelegateCredentials=no", "PermitLocalCommand=no", "ControlMaster=no",
    /* A dead link is noticed, and a failure is explained. */
    "ServerAliveInterval=5", "ServerAliveCountMax=5", "LogLevel=INFO"};

static void add_ssh_arguments(GStrvBuilder *words, const EmNode *node) {
  for (guint i = 0; i < G_N_ELEMENTS(ssh_options); i++)
    g_strv_builder_add_many(words, "-o", ssh_options[i], NULL);
  if (node->ssh_config)
    g_strv_builder_add_many(words, "-F", node->ssh_config, NULL);
  if (node->identity)
    g_strv_builder_add_many(words, "-i", node->identity, NULL);
  if (node->port)
    g_strv_builder_add_many(words, "-p", em_label("%u", node->port).text, NULL);
  g_strv_builder_add_many(words, "--", node->destination, NULL);
}

/* Whether the user's configuration would have ssh take a new host key unasked. */
static gboolean accepts_new_keys(const EmNode *node) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_add_many(words, "ssh", "-G", NULL);
  add_ssh_arguments(words, node);
  g_auto(GStrv) command = g_strv_builder_end(words),
                argv = em_host_command((const char *const *)command, NULL);
  g_autofree char *settings = NULL;
  return g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                      &settings, NULL, NULL, NULL) &&
         (strstr(settings, "\nstricthostkeychecking false\n") ||
          strstr(settings, "\nstricthostkeychecking accept-new\n"));
}

static void add_ssh(GStrvBuilder *words, const EmNode *node) {
  g_strv_builder_add(words, "ssh");
  if (accepts_new_keys(node)) /* Not always, which would weaken a "yes". */
    g_strv_builder_add_many(words, "-o", "StrictHostKeyChecking=ask", NULL);
  add_ssh_arguments(words, node);
}

static void add_elevator(GStrvBuilder *words, const EmDialogue *dialogue) {
  g_autofree char *prompt = g_strconcat("\n", dialogue->token, " " EM_SIGN_PASSWORD "%p\n", NULL);
  if (dialogue->node->elevation == EM_ELEVATION_SUDO)
    g_strv_builder_add_many(words, "sudo", "-S", "-p", prompt, "--", NULL);
  if (dialogue->node->elevation == EM_ELEVATION_PKEXEC)
    g_strv_builder_add(words, "pkexec");
}

static gboolean start(EmDialogue *dialogue, GStrvBuilder *words, GError **error) {
  g_auto(GStrv) argv = g_strv_builder_end(words);
  return em_dialogue_start(dialogue, (const char *const *)argv, error);
}

static gboolean start_here(EmDialogue *dialogue, GError **error) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_autofree char *agent = em_path_of_helper("emberline-agent"), *folder = g_get_current_dir();
  const EmElevation elevation = dialogue->node->elevation;
  add_elevator(words, dialogue);
  g_strv_builder_add_many(words, agent, EM_AGENT_SERVE, dialogue->token, elevation ? folder : ".", NULL);
  dialogue->stage = elevation ? EM_DIALOGUE_ELEVATING : EM_DIALOGUE_STARTING;
  return start(dialogue, words, error);
}

/* The shell gives way to sudo, so that a password that comes too late finds no reader. */
static gboolean elevate(EmDialogue *dialogue, GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  add_elevator(builder, dialogue);
  g_strv_builder_add_many(builder, "sh", "-c",
                          "cd \"$1\"; printf '\\n%s " SIGN_ELEVATED "\\n' \"$0\"; exec sh", dialogue->token,
                          NULL);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  g_autoptr(GString) line = g_string_new(NULL);
  g_string_printf(line, "command -v %s >/dev/null && exec", words[0]);
  for (char **word = words; *word; word++) {
    g_autofree char *quoted = g_shell_quote(*word);
    g_string_append_printf(line, " %s", quoted);
  }
  g_string_append_printf(line, " \"$PWD\"; printf '\\n%%s " EM_SIGN_NO_ELEVATOR "\\n' %s; exit\n",
                         dialogue->token);
  dialogue->stage = EM_DIALOGUE_ELEVATING;
  em_channel_send(dialogue->channel, line->str, line->len);
  return em_dialogue_expect(dialogue, SIGN_ELEVATED, error);
}

static gboolean start_shell(EmDialogue *dialogue, GError **error) {
  const EmNode *node = dialogue->node;
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_auto(GStrv) prefix = NULL;
  if (em_node_uses_ssh(node))
    add_ssh(words, node);
  else if (node->command && g_shell_parse_argv(node->command, NULL, &prefix, NULL))
    g_strv_builder_addv(words, (const char **)prefix);
  g_strv_builder_add(words, "sh");
  return start(dialogue, words, error);
}

/* QNX may have neither printf nor uname. */
static gboolean start_on_device(EmDialogue *dialogue, GError **error) {
  if (!start_shell(dialogue, error))
    return FALSE;
  g_autofree char *line = g_strdup_printf("echo; echo %s " SIGN_SHELL "\n", dialogue->token);
  em_channel_send(dialogue->channel, line, strlen(line));
  return TRUE;
}

static gboolean start_there(EmDialogue *dialogue, GError **error) {
  const EmNode *node = dialogue->node;
  if (!start_shell(dialogue, error))
    return FALSE;
  g_autofree char *line = g_strdup_printf("printf '\\n%%s %%s\\n' %s \"$([ -t 0 ] && echo " EM_SIGN_TERMINAL
                                          " || echo " SIGN_SYSTEM "$(uname -sm))\"\n",
                                          dialogue->token);
  em_channel_send(dialogue->channel, line, strlen(line));
  g_autofree char *sign = em_dialogue_await(dialogue, error);
  if (!sign)
    return FALSE;
  if (!g_str_has_prefix(sign, SIGN_SYSTEM))
    return em_fault_signed(dialogue, sign, error);
  g_string_truncate(dialogue->channel->complaints, 0);
  if (node->elevation && !elevate(dialogue, error))
    return FALSE;
  dialogue->stage = EM_DIALOGUE_STARTING;
  return em_deliver_agent(dialogue, sign + strlen(SIGN_SYSTEM), error);
}

/* About a fifth of a second after the first attempt, and twice as long after each further one. */
static void stand_back(int attempt, const EmProgress *progress) {
  for (int steps = g_random_int_range(5, 15) << attempt; steps > 0 && !em_progress_is_cancelled(progress);
       steps--)
    g_usleep(PAUSE_STEP);
}

EmChannel *em_log_in(const EmNode *node, const EmProgress *progress, GError **error) {
  static gint logins;
  const gboolean is_local = node->kind == EM_NODE_LOCAL, is_device = em_node_is_device(node);
  if (!is_local && !em_node_check(node, error))
    return NULL;
  for (int attempt = 0, logins_before = g_atomic_int_get(&logins);; attempt++) {
    /* This machine's own agent is there at once, and is stopped rather than cancelled. */
    g_autoptr(EmDialogue) dialogue = em_dialogue_new(node, is_local && !node->elevation ? NULL : progress);
    g_autoptr(GError) cause = NULL;
    if ((is_local && !em_is_sandboxed() ? start_here
         : is_device                    ? start_on_device
                                        : start_there)(dialogue, &cause) &&
        em_dialogue_expect(dialogue, is_device ? SIGN_SHELL : EM_AGENT_READY, &cause)) {
      g_atomic_int_inc(&logins);
      g_string_truncate(dialogue->channel->complaints, 0);
      return g_steal_pointer(&dialogue->channel);
    }
    /* While others get in, the crowd is thinning, and it is worth trying on. */
    const int logins_now = g_atomic_int_get(&logins);
    if (logins_now != logins_before)
      attempt = MIN(attempt, 1);
    logins_before = logins_now;
    if (attempt + 1 == ATTEMPTS || !em_fault_is_crowding(dialogue)) {
      g_propagate_error(error, g_steal_pointer(&cause));
      return NULL;
    }
    stand_back(attempt, progress);
  }
}
