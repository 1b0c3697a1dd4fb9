#include "analysis/stack-options.h"

#include "base/text.h"

#include <string.h>

static void clear_rule(gpointer rule) {
  g_free(((EmStackRule *)rule)->name);
}

EmStackOptions *em_stack_options_new(void) {
  EmStackOptions *options = g_new0(EmStackOptions, 1);
  options->rules = g_array_new(FALSE, FALSE, sizeof(EmStackRule));
  g_array_set_clear_func(options->rules, clear_rule);
  return options;
}

EmStackOptions *em_stack_options_copy(const EmStackOptions *options) {
  EmStackOptions *copy = em_stack_options_new();
  GArray *rules = copy->rules;
  *copy = *options;
  copy->rules = rules;
  copy->filter = g_strdup(options->filter);
  copy->scope = (EmStackScope){0};
  em_stack_options_set_scope(copy, &options->scope);
  for (guint i = 0; i < options->rules->len; i++)
    em_stack_options_add(copy, g_array_index(options->rules, EmStackRule, i).kind,
                         g_array_index(options->rules, EmStackRule, i).name);
  return copy;
}

void em_stack_options_assign(EmStackOptions *options, const EmStackOptions *other) {
  g_autoptr(EmStackOptions) copy = em_stack_options_copy(other);
  const EmStackOptions old = *options;
  *options = *copy;
  *copy = old;
}

void em_stack_options_free(EmStackOptions *options) {
  g_array_unref(options->rules);
  g_free(options->filter);
  em_stack_options_set_scope(options, NULL);
  g_free(options);
}

void em_stack_options_add(EmStackOptions *options, EmRuleKind kind, const char *name) {
  const EmStackRule added = {kind, g_strdup(name)};
  for (guint i = options->rules->len; i-- > 0;) {
    const EmStackRule *rule = &g_array_index(options->rules, EmStackRule, i);
    if (rule->kind == kind && (kind == EM_FOCUS || g_str_equal(rule->name, added.name)))
      g_array_remove_index(options->rules, i);
  }
  g_array_append_val(options->rules, added);
}

gboolean em_stack_options_have_focus(const EmStackOptions *options) {
  for (guint i = 0; i < options->rules->len; i++)
    if (g_array_index(options->rules, EmStackRule, i).kind == EM_FOCUS)
      return TRUE;
  return FALSE;
}

gboolean em_stack_options_filter(const EmStackOptions *options) {
  return options->rules->len || (options->filter && *options->filter) || options->hide_system ||
         options->only_kernel || options->min_samples || options->max_samples || options->wall_time;
}

void em_stack_options_set_scope(EmStackOptions *options, const EmStackScope *scope) {
  const EmStackScope old = options->scope;
  options->scope = scope ? *scope : (EmStackScope){0};
  options->scope.library = g_strdup(options->scope.library);
  options->scope.function = g_strdup(options->scope.function);
  g_free(old.library);
  g_free(old.function);
}

/* The name of a template's instance has its arguments after it, and may have its result's type before. */
static gboolean names_template(const char *name, const char *symbol) {
  const gsize length = strlen(name);
  int depth = 0;
  for (const char *at = symbol; length && *at; at++) {
    if (depth == 0 && (at == symbol || at[-1] == ' ') && strncmp(at, name, length) == 0 &&
        at[length] == '<') {
      /* It may also be the result's type, or the class of a method. */
      int inner = 0;
      const char *end = at + length;
      do
        inner += (*end == '<') - (*end == '>');
      while (*++end && inner > 0);
      if (inner == 0 && (*end == '(' || *end == '\0'))
        return TRUE;
    }
    depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
  }
  return FALSE;
}

gboolean em_stack_rule_matches(const EmStackRule *rule, const char *symbol, const char *library) {
  if (rule->kind == EM_PRUNE_LIBRARY || rule->kind == EM_HIDE_LIBRARY)
    return library &&
           (g_str_equal(library, rule->name) || g_str_equal(em_text_basename(library), rule->name));
  const gsize length = strlen(rule->name);
  return (strncmp(symbol, rule->name, length) == 0 && (symbol[length] == '\0' || symbol[length] == '(')) ||
         names_template(rule->name, symbol);
}

gboolean em_library_is_system(const char *library) {
  static const char *const prefixes[] = {"/lib", "/usr/lib", "/system/", "/apex/", "[vdso]"};
  for (guint i = 0; library && i < G_N_ELEMENTS(prefixes); i++)
    if (g_str_has_prefix(library, prefixes[i]))
      return TRUE;
  return FALSE;
}
