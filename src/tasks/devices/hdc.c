/* hdc joins its arguments again, putting double quotes around each that has a space. The device takes those
 * off a lone argument, so a script arrives unchanged only as one. */
#include "tasks/devices/hdc.h"

#include "base/error.h"
#include "tasks/nodes/faults.h"

#include <sys/stat.h>

#define RECEIVED "FileTransfer finish"
#define PATIENCE (2 * G_TIME_SPAN_SECOND)

/* `command` ends with NULL. */
static EmChannel *call(const EmNode *node, const char **command, GError **error) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  g_strv_builder_add(words, "hdc");
  if (node->target)
    g_strv_builder_add_many(words, "-t", node->target, NULL);
  g_strv_builder_addv(words, command);
  g_auto(GStrv) argv = g_strv_builder_end(words);
  g_autoptr(GError) cause = NULL;
  EmChannel *channel = em_channel_open((const char *const *)argv, NULL, TRUE, &cause);
  if (!channel)
    em_fail(error, EM_ERROR_TASK,
            _("“%s” is reached with hdc, which cannot be run. Add the toolchains folder of the OpenHarmony "
              "SDK to PATH."),
            node->name);
  return channel;
}

EmChannel *em_hdc_shell(const EmNode *node, const char *script, GError **error) {
  return call(node, (const char *[]){"shell", script, NULL}, error);
}

gboolean em_hdc_explain(const EmNode *node, const char *output, GError **error) {
  if (strstr(output, "unauthorized"))
    em_fail(error, EM_ERROR_TASK,
            _("“%s” does not trust this machine yet. Unlock it, and allow debugging on its screen."),
            node->name);
  else if (strstr(output, "need connect-key"))
    em_fail(error, EM_ERROR_TASK,
            _("hdc finds no device for “%s”, or several. Connect it, or give the node a target key from “hdc "
              "list targets”."),
            node->name);
  else if (strstr(output, "Not match target") || strstr(output, "Device not found"))
    em_fail(error, EM_ERROR_TASK,
            _("“%s” is not connected. Check its cable, and its target key against “hdc list targets”."),
            node->name);
  else
    em_fail(error, EM_ERROR_TASK,
            _("hdc could not start a shell on “%s”. Check that “hdc shell” works in a terminal."),
            node->name);
  return em_fault_quote(output, error);
}

static gint64 size_of(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 ? status.st_size : -1;
}

/* hdc says nothing until the end, so the growing file is the sign of life. */
static void await_end(EmChannel *channel, const char *local) {
  const gint64 timeout = em_dialogue_timeout() * G_TIME_SPAN_SECOND;
  for (gint64 size = -1, deadline = g_get_monotonic_time() + timeout;
       channel->output >= 0 && g_get_monotonic_time() < deadline;) {
    em_channel_pump(channel, -1);
    if (size_of(local) != size)
      deadline = g_get_monotonic_time() + timeout;
    size = size_of(local);
  }
}

gboolean em_hdc_receive(const EmNode *node, const char *remote, const char *local, GError **error) {
  EmChannel *channel = call(node, (const char *[]){"file", "recv", remote, local, NULL}, error);
  if (!channel)
    return FALSE;
  await_end(channel, local);
  const gboolean ok = strstr(channel->received->str, RECEIVED) && size_of(local) >= 0;
  if (!ok) {
    em_fail(error, EM_ERROR_TASK, _("hdc could not fetch the result from “%s”."), node->name);
    em_fault_quote(g_string_append(channel->received, channel->complaints->str)->str, error);
  }
  em_channel_close(channel, ok ? PATIENCE : 0);
  return ok;
}
