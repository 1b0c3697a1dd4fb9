#include "export/html/secrets.h"

#include "base/text.h"
#include "store/snapshot.h"

#define STAND_IN "…"

static gint compare_lengths(gconstpointer a, gconstpointer b) {
  const gsize first = strlen(*(const char *const *)a), second = strlen(*(const char *const *)b);
  return (first < second) - (first > second);
}

static void add(GPtrArray *secrets, const char *text) {
  if (text && *text)
    g_ptr_array_add(secrets, em_text_printable(text));
}

/* A program's name alone stays, since every table has it. */
static void add_command(GPtrArray *secrets, const char *text) {
  add(secrets, text && strchr(text, ' ') ? text : NULL);
}

GPtrArray *em_secrets_list(const EmCatalog *catalog) {
  GPtrArray *secrets = g_ptr_array_new_with_free_func(g_free);
  const char *node = em_catalog_get(catalog, EM_KEY_NODE),
             *route = em_catalog_get(catalog, EM_KEY_NODE_ROUTE);
  add(secrets, em_catalog_get(catalog, EM_KEY_HOST));
  add(secrets, route ? node : NULL);
  add(secrets, route);
  add_command(secrets, em_catalog_get(catalog, EM_KEY_TARGET));
  for (EmUpid upid = 1; upid < em_catalog_count(catalog, EM_PROCESSES); upid++) {
    const EmProcess *process = em_catalog_process(catalog, upid);
    add_command(secrets,
                process->cmdline == process->name ? NULL : em_catalog_text(catalog, process->cmdline));
  }
  g_ptr_array_sort(secrets, compare_lengths);
  return secrets;
}

void em_secrets_strike(const GPtrArray *secrets, GString *text) {
  for (guint i = 0; i < secrets->len; i++) {
    const gsize length = strlen(secrets->pdata[i]);
    for (const char *found = text->str; (found = strstr(found, secrets->pdata[i])); found++) {
      const gssize start = found - text->str;
      if ((start && g_ascii_isalnum(found[-1])) || g_ascii_isalnum(found[length]))
        continue;
      g_string_insert(g_string_erase(text, start, (gssize)length), start, STAND_IN);
      found = text->str + start + strlen(STAND_IN) - 1;
    }
  }
}

void em_secrets_hide_frames(EmStackOptions *options) {
  em_stack_options_add(options, EM_HIDE_LIBRARY, EM_CONTEXT_PROCESS);
}

gboolean em_column_is_secret(const EmColumn *column) {
  return g_strv_contains((const char *const[]){"cmdline", "process_chain", NULL}, column->key);
}
