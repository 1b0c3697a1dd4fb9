#include "tasks/templates.h"

#include "base/units.h"
#include "tasks/library-database.h"

static const struct {
  const char *key, *name, *description;
  EmCollect collect;
  gint64 duration, interval;
} built_in[] = {
    {"quick-look", N_("Quick look"), N_("Which processes use the CPU, memory and storage"),
     EM_COLLECT_DEFAULT, 60 * EM_SECOND, EM_SECOND},
    {"cpu-profile", N_("CPU profile"), N_("Which functions use the CPU"), EM_COLLECT_CPU | EM_COLLECT_SAMPLES,
     30 * EM_SECOND, EM_SECOND},
    {"latency", N_("Latency and scheduling"), N_("Where threads wait, and what wakes them"),
     EM_COLLECT_CPU | EM_COLLECT_SWITCHES | EM_COLLECT_OFF_CPU | EM_COLLECT_SCHED, 10 * EM_SECOND,
     200 * EM_MILLISECOND},
    {"memory", N_("Memory"), N_("Whose memory grows, and who takes page faults"),
     EM_COLLECT_CPU | EM_COLLECT_MEMORY, 300 * EM_SECOND, EM_SECOND},
    {"io", N_("IO"), N_("Who reads and writes storage, and which code waits for it"),
     EM_COLLECT_CPU | EM_COLLECT_IO | EM_COLLECT_OFF_CPU, 60 * EM_SECOND, EM_SECOND},
};

void em_template_free(EmTemplate *template) {
  g_free(template->name);
  g_free(template->description);
  g_free(template->key);
  em_task_settings_free(template->settings);
  g_free(template);
}

static EmTemplate *make_built_in(guint index) {
  EmTemplate *template = g_new(EmTemplate, 1);
  *template = (EmTemplate){g_strdup(_(built_in[index].name)), g_strdup(_(built_in[index].description)), TRUE,
                           em_task_settings_new(), g_strdup(built_in[index].key)};
  template->settings->collect = built_in[index].collect;
  template->settings->duration = built_in[index].duration;
  template->settings->interval = built_in[index].interval;
  return template;
}

static gboolean read_own(GPtrArray *templates, GError **error) {
  g_autoptr(sqlite3) db = em_library_begin(error);
  g_autoptr(sqlite3_stmt) rows =
      db ? em_database_prepare(db, "SELECT name, settings FROM template ORDER BY name COLLATE NOCASE", error)
         : NULL;
  while (rows && sqlite3_step(rows) == SQLITE_ROW) {
    const char *name = em_database_text(rows, 0);
    EmTaskSettings *settings = em_task_settings_load(em_database_text(rows, 1));
    EmTemplate *template = g_new(EmTemplate, 1);
    *template =
        (EmTemplate){g_strdup(name), em_collect_titles(settings->collect), FALSE, settings, g_strdup(name)};
    g_ptr_array_add(templates, template);
  }
  return rows && em_database_done(rows, error) && em_database_run(db, "COMMIT", error);
}

GPtrArray *em_templates_list(GError **error) {
  g_autoptr(GPtrArray) templates = g_ptr_array_new_with_free_func((GDestroyNotify)em_template_free);
  for (guint i = 0; i < G_N_ELEMENTS(built_in); i++)
    g_ptr_array_add(templates, make_built_in(i));
  g_autoptr(GError) cause = NULL;
  return read_own(templates, &cause) || em_library_explain(cause, error) ? g_steal_pointer(&templates) : NULL;
}

/* Its index, or -1. */
static int find_built_in(const char *name) {
  for (guint i = 0; i < G_N_ELEMENTS(built_in); i++)
    if (g_strv_contains((const char *const[]){built_in[i].key, built_in[i].name, _(built_in[i].name), NULL},
                        name))
      return (int)i;
  return -1;
}

static gboolean fail_missing(const char *name, GError **error) {
  return em_fail(error, EM_ERROR_USAGE,
                 _("There is no template “%s”; “emberline task templates” lists them."), name);
}

EmTemplate *em_templates_find(const char *name, GError **error) {
  const int index = find_built_in(name);
  if (index >= 0)
    return make_built_in(index);
  g_autoptr(GPtrArray) templates = em_templates_list(error);
  for (guint i = 0; templates && i < templates->len; i++)
    if (g_str_equal(((const EmTemplate *)g_ptr_array_index(templates, i))->key, name))
      return g_ptr_array_steal_index(templates, i);
  if (templates)
    fail_missing(name, error);
  return NULL;
}

static gboolean fail_built_in(const char *name, GError **error) {
  return em_fail(error, EM_ERROR_USAGE,
                 _("The template “%s” is built in, and cannot be replaced or removed."), name);
}

/* In `sql`, ?1 is the name and ?2 the settings. */
static gboolean change(const char *sql, const char *name, const char *settings, GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autoptr(sqlite3) db = em_library_begin(&cause);
  if (!db || !em_library_execute(db, &cause, sql, settings ? "tt" : "t", name, settings) ||
      !em_database_run(db, "COMMIT", &cause))
    return em_library_explain(cause, error);
  return sqlite3_changes(db) > 0 ||
         (find_built_in(name) >= 0 ? fail_built_in(name, error) : fail_missing(name, error));
}

gboolean em_templates_save(const char *name, const EmTaskSettings *settings, GError **error) {
  g_autofree char *valid = g_strstrip(g_utf8_make_valid(name, -1));
  if (!*valid)
    return em_fail(error, EM_ERROR_USAGE, _("The name is empty."));
  if (find_built_in(valid) >= 0)
    return fail_built_in(valid, error);
  g_autoptr(EmTaskSettings) kept = em_task_settings_copy(settings);
  g_clear_pointer(&kept->name, g_free);
  g_clear_pointer(&kept->nodes, g_strfreev);
  g_clear_pointer(&kept->pid_nodes, g_strfreev);
  g_array_set_size(kept->pids, 0);
  kept->pids_from = 0;
  g_autofree char *saved = em_task_settings_save(kept);
  return em_task_settings_check_collecting(kept, error) &&
         change("INSERT OR REPLACE INTO template (name, settings) VALUES (?1, ?2)", valid, saved, error);
}

gboolean em_templates_remove(const char *name, GError **error) {
  return change("DELETE FROM template WHERE name = ?1", name, NULL, error);
}
