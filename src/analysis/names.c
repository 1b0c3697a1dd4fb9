#include "analysis/names.h"

#include "base/error.h"

const char *em_process_name(const EmCatalog *catalog, EmUpid upid) {
  return em_catalog_text(catalog, em_catalog_process(catalog, upid)->name);
}

const char *em_thread_name(const EmCatalog *catalog, EmUtid utid) {
  return em_catalog_text(catalog, em_catalog_thread(catalog, utid)->name);
}

static char *with_id(const char *name, gint64 id) {
  return id == EM_UNKNOWN ? g_strdup(name) : g_strdup_printf("%s %" G_GINT64_FORMAT, name, id);
}

char *em_pick_label(const EmCatalog *catalog, EmPick pick) {
  if (pick.kind == EM_PICK_CPU)
    return g_strdup_printf(_("CPU %u"), pick.id);
  if (pick.kind == EM_PICK_THREAD) {
    const char *name = em_thread_name(catalog, pick.id);
    return with_id(name ? name : _("Thread"), em_catalog_thread(catalog, pick.id)->tid);
  }
  const EmProcess *process = em_catalog_process(catalog, pick.id);
  const char *name = em_process_name(catalog, pick.id), *parent = em_process_name(catalog, process->parent);
  if (process->pid == EM_UNKNOWN && parent)
    return g_strdup_printf(_("Exited children of %s"), parent);
  return with_id(name ? name : _("Process"), process->pid);
}

gboolean em_is_of_qnx(const EmCatalog *catalog) {
  const char *kernel = em_catalog_get(catalog, EM_KEY_KERNEL);
  return kernel && g_str_has_prefix(kernel, "QNX");
}

static const struct {
  const char *state, *label;
  EmStateClass class;
} states[] = {
    {EM_STATE_RUNNING, N_("Running"), EM_STATE_CLASS_RUNNING},
    {"R", N_("Runnable"), EM_STATE_CLASS_RUNNABLE},
    {"R+", N_("Runnable (preempted)"), EM_STATE_CLASS_RUNNABLE},
    {"S", N_("Sleeping"), EM_STATE_CLASS_SLEEPING},
    {"D", N_("Uninterruptible sleep"), EM_STATE_CLASS_BLOCKED},
    {"D|K", N_("Uninterruptible sleep (killable)"), EM_STATE_CLASS_BLOCKED},
    {"DK", N_("Uninterruptible sleep (killable)"), EM_STATE_CLASS_BLOCKED},
    {"D|W", N_("Uninterruptible sleep"), EM_STATE_CLASS_BLOCKED},
    {EM_STATE_UNKNOWN, N_("Unknown"), EM_STATE_CLASS_OTHER},
    {"I", N_("Idle"), EM_STATE_CLASS_SLEEPING},
    {"P", N_("Parked"), EM_STATE_CLASS_SLEEPING},
    {"T", N_("Stopped"), EM_STATE_CLASS_OTHER},
    {"t", N_("Traced"), EM_STATE_CLASS_OTHER},
    {"X", N_("Exited"), EM_STATE_CLASS_SLEEPING},
    {"x", N_("Exited"), EM_STATE_CLASS_SLEEPING},
    {"Z", N_("Exited"), EM_STATE_CLASS_SLEEPING},
    /* QNX's, which keep their names. */
    {"READY", NULL, EM_STATE_CLASS_RUNNABLE},
    {"RECEIVE", NULL, EM_STATE_CLASS_SLEEPING},
    {"NANOSLEEP", NULL, EM_STATE_CLASS_SLEEPING},
    {"CONDVAR", NULL, EM_STATE_CLASS_SLEEPING},
    {"SEM", NULL, EM_STATE_CLASS_SLEEPING},
    {"INTR", NULL, EM_STATE_CLASS_SLEEPING},
    {"SIGWAITINFO", NULL, EM_STATE_CLASS_SLEEPING},
    {"SIGSUSPEND", NULL, EM_STATE_CLASS_SLEEPING},
    {"JOIN", NULL, EM_STATE_CLASS_SLEEPING},
    {"MQ_RECEIVE", NULL, EM_STATE_CLASS_SLEEPING},
    {"PIPE", NULL, EM_STATE_CLASS_SLEEPING},
    {"DEAD", NULL, EM_STATE_CLASS_SLEEPING},
    {"SEND", NULL, EM_STATE_CLASS_HELD},
    {"REPLY", NULL, EM_STATE_CLASS_HELD},
    {"MUTEX", NULL, EM_STATE_CLASS_HELD},
    {"RWLOCK_READ", NULL, EM_STATE_CLASS_HELD},
    {"RWLOCK_WRITE", NULL, EM_STATE_CLASS_HELD},
    {"BARRIER", NULL, EM_STATE_CLASS_HELD},
    {"MQ_SEND", NULL, EM_STATE_CLASS_HELD},
    {"NET_SEND", NULL, EM_STATE_CLASS_HELD},
    {"NET_REPLY", NULL, EM_STATE_CLASS_HELD},
    {"MUON_MUTEX", NULL, EM_STATE_CLASS_HELD},
    {"WAITPAGE", NULL, EM_STATE_CLASS_BLOCKED},
};

EmStateClass em_state_class(const char *state) {
  for (guint i = 0; state && i < G_N_ELEMENTS(states); i++)
    if (g_str_equal(state, states[i].state))
      return states[i].class;
  return EM_STATE_CLASS_OTHER;
}

const char *em_state_label(const char *state) {
  for (guint i = 0; state && i < G_N_ELEMENTS(states); i++)
    if (states[i].label && g_str_equal(state, states[i].state))
      return _(states[i].label);
  return state ? state : _("Unknown");
}
