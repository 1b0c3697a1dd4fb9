#include "live/signals.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>

#define SIGNAL_MAX 64

/* The numbers are the node's. They are the same on all architectures that the agent is built for. */
const EmSignalKind em_signal_kinds[] = {{"TERM", 15, N_("Terminate")},
                                        {"KILL", 9, N_("Kill")},
                                        {"INT", 2, N_("Interrupt")},
                                        {"HUP", 1, N_("Hang Up")},
                                        {"QUIT", 3, N_("Quit and Dump Core")},
                                        {"ABRT", 6, N_("Abort")},
                                        {"STOP", 19, N_("Suspend")},
                                        {"CONT", 18, N_("Continue")},
                                        {"USR1", 10, N_("User Signal 1")},
                                        {"USR2", 12, N_("User Signal 2")},
                                        {NULL}};

guint em_signal_parse(const char *text) {
  guint64 number = 0;
  if (g_ascii_string_to_unsigned(text, 10, 1, SIGNAL_MAX, &number, NULL))
    return number;
  const char *name = g_ascii_strncasecmp(text, "SIG", strlen("SIG")) == 0 ? text + strlen("SIG") : text;
  const EmSignalKind *kind = em_signal_kinds;
  while (kind->name && g_ascii_strcasecmp(kind->name, name) != 0)
    kind++;
  return kind->number;
}

static EmLabel name_signal(guint number) {
  for (const EmSignalKind *kind = em_signal_kinds; kind->name; kind++)
    if (kind->number == number)
      return em_label("SIG%s", kind->name);
  return em_label(_("signal %u"), number);
}

char *em_signal_question(const EmSignalRequest *request, const char *process_name) {
  g_autofree char *name = em_text_printable(process_name ? process_name : "");
  return g_strdup_printf(_("Send %s to “%s” (%u)?"), name_signal(request->signal).text, name, request->pid);
}

char *em_signal_describe(const EmSignalRequest *request, EmSignalOutcome outcome) {
  switch (outcome) {
  case EM_SIGNAL_SENT:
    return g_strdup_printf(_("Sent %s to process %u."), name_signal(request->signal).text, request->pid);
  case EM_SIGNAL_GONE:
    return g_strdup_printf(_("Process %u has exited; no signal was sent."), request->pid);
  case EM_SIGNAL_DENIED:
    return g_strdup_printf(_("This user may not signal process %u. Give the node elevation."), request->pid);
  default:
    return g_strdup_printf(_("The node could not send the signal to process %u."), request->pid);
  }
}
