/* Named settings to start a task from. The user's are kept in the library. */
#pragma once

#include "tasks/settings.h"

typedef struct {
  char *name;        /* Translated if it is built in, like the description. */
  char *description; /* For the user's own, what it collects. */
  gboolean is_built_in;
  /* Never with a name, nodes or pids. A built-in one says only what to collect and how: leave the target. */
  EmTaskSettings *settings;
  char *key; /* The same in every language; for the user's own, the name. */
} EmTemplate;

void em_template_free(EmTemplate *template);

/* EmTemplate: the built-in ones, then the user's by name. */
GPtrArray *em_templates_list(GError **error);
/* By key or name. */
EmTemplate *em_templates_find(const char *name, GError **error);
/* Replaces the user's template of that name, if there is one. */
gboolean em_templates_save(const char *name, const EmTaskSettings *settings, GError **error);
gboolean em_templates_remove(const char *name, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmTemplate, em_template_free)
