/* How stacks are changed on their way into a call tree. They apply in this order: the filter, on the whole
 * stack; the focus; pruning; hiding; inversion. */
#pragma once

#include <glib.h>

typedef enum { EM_PRUNE_SYMBOL, EM_PRUNE_LIBRARY, EM_HIDE_SYMBOL, EM_HIDE_LIBRARY, EM_FOCUS } EmRuleKind;

/* A symbol may be named without its parameters, and a library by its path or its file name. */
typedef struct {
  EmRuleKind kind;
  char *name;
} EmStackRule;

typedef enum {
  EM_ROOTS_THREADS,   /* Each stack stands under its process and thread, */
  EM_ROOTS_PROCESSES, /* or its process alone, */
  EM_ROOTS_NONE,
} EmRoots;

typedef struct {
  GArray *rules; /* EmStackRule */
  char *filter;  /* May be NULL. */
  EmRoots roots;
  gboolean roots_by_name; /* One level of roots, merged by bare name, as folded files have. */
  gboolean invert, hide_system, only_kernel;
} EmStackOptions;

EmStackOptions *em_stack_options_new(void);
EmStackOptions *em_stack_options_copy(const EmStackOptions *options);
void em_stack_options_free(EmStackOptions *options);
/* A new focus replaces the old one. */
void em_stack_options_add(EmStackOptions *options, EmRuleKind kind, const char *name);

gboolean em_stack_rule_matches(const EmStackRule *rule, const char *symbol, const char *library);
gboolean em_library_is_system(const char *library);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmStackOptions, em_stack_options_free)
