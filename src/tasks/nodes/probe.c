#include "tasks/nodes/probe.h"

#include "base/error.h"
#include "base/text.h"
#include "tasks/devices/device.h"
#include "tasks/nodes/connection.h"

static void set_printable(char **field, EmSpan text) {
  g_autofree char *copy = em_span_dup(text);
  g_free(*field);
  *field = em_text_printable(copy ? copy : "");
}

static void take_hello(const EmAgentHello *hello, gpointer data) {
  EmProbe *probe = data;
  set_printable(&probe->host, hello->host);
  set_printable(&probe->kernel, hello->kernel);
  set_printable(&probe->architecture, hello->architecture);
  probe->cpus = hello->cpus;
  probe->memory_kb = hello->memory_kb;
}

static void take_verdict(const EmPartVerdict *verdict, gpointer data) {
  EmCapability *part = &((EmProbe *)data)->parts[verdict->part];
  g_autofree char *detail = NULL;
  set_printable(&detail, verdict->detail);
  /* A part may have several obstacles; the worst verdict holds, and every piece of advice. */
  g_autofree char *earlier = part->advice;
  GString *advice = g_string_new(earlier);
  if (!earlier || verdict->verdict > part->verdict)
    *part = (EmCapability){verdict->verdict, verdict->obstacle};
  if (verdict->obstacle)
    g_string_append_printf(advice, "%s%s", earlier ? ". " : "", _(verdict->obstacle->message));
  if (*detail)
    g_string_append_printf(advice, advice->len ? " (%s)" : "%s", detail);
  part->advice = g_string_free(advice, advice->len == 0);
}

EmProbe *em_probe_node(const EmNode *node, EmProgress *progress, GError **error) {
  if (em_node_is_device(node))
    return em_device_probe(node, progress, error);
  g_autoptr(EmProbe) probe = g_new0(EmProbe, 1);
  /* Nothing is promised that the agent does not vouch for. */
  for (int part = 0; part < EM_N_PARTS; part++)
    probe->parts[part].verdict = EM_PART_UNAVAILABLE;
  const EmAgentStreamSetup setup = {.on_hello = take_hello, .on_verdict = take_verdict, .user_data = probe};
  if (!em_connection_query(node, "--probe", &setup, progress, error))
    return NULL;
  if (probe->host)
    return g_steal_pointer(&probe);
  em_fail(error, EM_ERROR_TASK, _("What the agent sent is damaged."));
  return NULL;
}

void em_probe_free(EmProbe *probe) {
  for (int part = 0; part < EM_N_PARTS; part++)
    g_free(probe->parts[part].advice);
  g_free(probe->host);
  g_free(probe->kernel);
  g_free(probe->architecture);
  g_free(probe);
}
