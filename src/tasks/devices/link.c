#include "tasks/devices/link.h"

#include "base/error.h"
#include "base/output.h"
#include "tasks/devices/hdc.h"
#include "tasks/nodes/faults.h"
#include "tasks/nodes/login.h"
#include "tasks/settings.h"

#define SIGN_BEGIN "begin"
#define SIGN_END "end"
#define ANSWER_MAX (16 << 20)
/* For the other side to clear up and leave. */
#define PATIENCE (2 * G_TIME_SPAN_SECOND)
/* QNX's sshd gives a command a short PATH. */
#define QNX_PATH "PATH=$PATH:/proc/boot:/system/bin:/system/xbin:/usr/sbin:/sbin\n"

static gboolean is_hdc(const EmDeviceLink *link) {
  return link->node->kind == EM_NODE_OPENHARMONY;
}

static void send_text(EmDeviceLink *link, const char *text) {
  em_channel_send(link->channel, text, strlen(text));
}

EmDeviceLink *em_device_link_open(const EmNode *node, const EmProgress *progress, GError **error) {
  g_autofree char *random = g_uuid_string_random();
  g_autoptr(EmDeviceLink) link = g_new(EmDeviceLink, 1);
  *link = (EmDeviceLink){node, progress, g_strconcat("emberline-", random, " ", NULL)};
  if (is_hdc(link))
    return em_node_check(node, error) ? g_steal_pointer(&link) : NULL;
  if (!(link->channel = em_log_in(node, progress, error)))
    return NULL;
  send_text(link, QNX_PATH);
  return g_steal_pointer(&link);
}

void em_device_link_free(EmDeviceLink *link) {
  if (link->channel)
    em_channel_close(link->channel, is_hdc(link) ? 0 : PATIENCE);
  g_free(link->token);
  g_free(link);
}

/* Moves what comes before the next sign to `output`, and returns the sign if all of it has arrived. */
static char *take_sign(const EmDeviceLink *link, EmChannel *channel, GString *output) {
  GString *text = channel->received;
  const gsize token_size = strlen(link->token);
  const char *start = memmem(text->str, text->len, link->token, token_size);
  const gsize held = channel->output < 0 ? 0 : MIN(text->len, token_size - 1);
  const gssize plain = start ? start - text->str : (gssize)(text->len - held);
  const char *end = start ? memchr(start, '\n', text->len - plain) : NULL;
  char *sign = end ? g_strstrip(g_strndup(start + token_size, end - start - token_size)) : NULL;
  g_string_append_len(output, text->str, plain);
  g_string_erase(text, 0, end ? end + 1 - text->str : plain);
  return sign;
}

/* hdc complains on its standard output, which `output` has. */
static gboolean fail_lost(const EmDeviceLink *link, EmChannel *channel, const GString *output,
                          GError **error) {
  if (is_hdc(link))
    g_string_append(channel->complaints, output->str);
  return em_fault_lost(link->node, channel, error);
}

/* What comes before the sign goes to `output`, and from there to `stream` unless that is NULL. */
static gboolean await(const EmDeviceLink *link, EmChannel *channel, const char *expected, GString *output,
                      FILE *stream, GError **error) {
  const guint timeout = em_dialogue_timeout();
  const gboolean awaits_hdc = is_hdc(link) && g_str_equal(expected, SIGN_BEGIN);
  for (gint64 last_heard = g_get_monotonic_time();;) {
    g_autofree char *sign = take_sign(link, channel, output);
    const gsize unread = channel->received->len;
    if (stream)
      em_write_text(stream, output);
    if (g_strcmp0(sign, expected) == 0)
      return TRUE;
    if (sign)
      continue;
    if (em_progress_is_cancelled(link->progress))
      return em_fault_cancelled(link->node, error);
    if (channel->output < 0 && awaits_hdc)
      return em_hdc_explain(link->node, g_string_append(output, channel->complaints->str)->str, error);
    if (channel->output < 0 || output->len > ANSWER_MAX)
      return fail_lost(link, channel, output, error);
    if (g_get_monotonic_time() - last_heard > timeout * G_TIME_SPAN_SECOND)
      return em_fault_stalled(link->node, channel, timeout, error);
    em_channel_pump(channel, -1);
    if (channel->received->len > unread)
      last_heard = g_get_monotonic_time();
  }
}

/* hdc would give a script its own output as its input, and over SSH it would read the scripts that follow. */
static char *frame(const EmDeviceLink *link, const char *script) {
  return g_strdup_printf("echo %s" SIGN_BEGIN "; { %s\n} </dev/null 2>&1; echo %s" SIGN_END "\n", link->token,
                         script, link->token);
}

static gboolean converse(EmDeviceLink *link, const char *script, GString *output, FILE *stream,
                         GError **error) {
  g_autofree char *framed = frame(link, script);
  g_autoptr(GString) noise = g_string_new(NULL);
  EmChannel *channel = is_hdc(link) ? em_hdc_shell(link->node, framed, error) : link->channel;
  if (!channel)
    return FALSE;
  if (!is_hdc(link))
    send_text(link, framed);
  const gboolean ok = await(link, channel, SIGN_BEGIN, noise, NULL, error) &&
                      await(link, channel, SIGN_END, output, stream, error);
  if (is_hdc(link))
    em_channel_close(channel, ok ? PATIENCE : 0);
  return ok;
}

char *em_device_run(EmDeviceLink *link, const char *script, GError **error) {
  g_autoptr(GString) output = g_string_new(NULL);
  return converse(link, script, output, NULL, error) ? g_utf8_make_valid(output->str, (gssize)output->len)
                                                     : NULL;
}

gboolean em_device_fetch(EmDeviceLink *link, const char *remote, const char *local, GError **error) {
  if (is_hdc(link))
    return em_hdc_receive(link->node, remote, local, error);
  g_autofree char *quoted = em_quote_word(remote),
                  *script = g_strconcat("cat ", quoted, " 2>/dev/null", NULL);
  g_autoptr(GString) buffer = g_string_new(NULL);
  g_autoptr(EmOutput) output = em_output_open(local, 0600, error);
  return output && converse(link, script, buffer, output->stream, error) && em_output_commit(output, error);
}

/* hdc's daemon ends the shell with SIGTERM, and an SSH session's shell ends with its input. */
gboolean em_device_start(EmDeviceLink *link, const char *script, const char *farewell, GError **error) {
  g_autofree char *whole = g_strdup_printf("farewell() { %s; }\n%s\n%s\n%s\n", farewell,
                                           is_hdc(link) ? "trap 'farewell; exit' HUP TERM"
                                                        : "trap farewell EXIT; trap exit HUP TERM",
                                           script, is_hdc(link) ? "wait" : "");
  if (is_hdc(link))
    link->channel = em_hdc_shell(link->node, whole, error);
  else
    send_text(link, whole);
  return link->channel != NULL;
}

gboolean em_device_follow(EmDeviceLink *link, FILE *output, char **sign, GError **error) {
  EmChannel *channel = link->channel;
  g_autoptr(GString) text = g_string_new(NULL);
  if (!(*sign = take_sign(link, channel, text)) && channel->output >= 0) {
    em_channel_pump(channel, -1);
    *sign = take_sign(link, channel, text);
  }
  const gboolean ok = *sign || channel->output >= 0 || fail_lost(link, channel, text, error);
  em_write_text(output, text);
  return ok;
}

void em_device_tell(EmDeviceLink *link, const char *command) {
  g_autofree char *quiet = g_strconcat(command, " 2>/dev/null\n", NULL);
  if (is_hdc(link))
    g_free(em_device_run(link, quiet, NULL));
  else
    send_text(link, quiet);
}
