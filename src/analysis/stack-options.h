/* How stacks are changed on their way into a call tree. They apply in this order: the filter, on the whole
 * stack; the focus; pruning; hiding; the scope; inversion; the range of sample counts. stack-filter.h applies
 * them to one stack, up to the scope, and sample-walk.h to all the samples of a selection. */
#pragma once

#include "store/rows.h"

typedef enum { EM_PRUNE_SYMBOL, EM_PRUNE_LIBRARY, EM_HIDE_SYMBOL, EM_HIDE_LIBRARY, EM_FOCUS } EmRuleKind;

/* A symbol may be named without its parameters or template arguments, and a library by its path or its file
 * name. */
typedef struct {
  EmRuleKind kind;
  char *name;
} EmStackRule;

typedef enum {
  EM_ROOTS_THREADS,   /* Each stack stands under its process and thread, */
  EM_ROOTS_PROCESSES, /* or its process alone, */
  EM_ROOTS_NONE,
} EmRoots;

/* The part of the samples that a row of another view stands for. Zero and NULL mean any. */
typedef struct {
  EmUpid upid;
  EmUtid utid;
  char *library;   /* An EmFunction's whole path, or "" for code without a library. */
  char *function;  /* An EmFunction's whole name. */
  gboolean is_own; /* The innermost frame that remains has to match; otherwise any that remains. */
} EmStackScope;

/* The parameter of the action "profile.show-flame": a title that says where the user came from, then upid,
 * utid, library, function and is_own. Make it with
 * g_variant_new(EM_SCOPE_VARIANT, title, upid, utid, library, function, is_own).
 * That of "profile.show-source" is "(ss)": a function's name, and its library or "". */
#define EM_SCOPE_VARIANT "(suumsmsb)"

typedef struct {
  GArray *rules; /* EmStackRule */
  char *filter;  /* May be NULL. */
  EmRoots roots;
  gboolean roots_by_name; /* One level of roots, merged by bare name, as folded files have. */
  gboolean invert, hide_system, only_kernel, hide_states;
  EmStackScope scope;
  gint64 min_samples, max_samples; /* Of a node of the call tree; 0 for no limit. */
  gboolean wall_time;              /* Time on and off a CPU together, where the recording has both. */
  gboolean keeps_blank;            /* See em_stack_is_blank(). */
  gboolean keeps_addresses;        /* Each place in a function is a function of its own. */
  double sketch_share;             /* For one picture of the whole; see EM_SKETCH_NODES. 0 for every node. */
  gboolean untranslated;           /* Names are for programs, and do not depend on the locale. */
} EmStackOptions;

EmStackOptions *em_stack_options_new(void);
EmStackOptions *em_stack_options_copy(const EmStackOptions *options);
/* Makes `options` a copy of `other`, where it stands. */
void em_stack_options_assign(EmStackOptions *options, const EmStackOptions *other);
void em_stack_options_free(EmStackOptions *options);
/* A new focus replaces the old one. */
void em_stack_options_add(EmStackOptions *options, EmRuleKind kind, const char *name);
gboolean em_stack_options_have_focus(const EmStackOptions *options);
/* Whether they can change a function's figures, leaving the scope aside. */
gboolean em_stack_options_filter(const EmStackOptions *options);
/* Copies the scope's texts; NULL is the whole selection. */
void em_stack_options_set_scope(EmStackOptions *options, const EmStackScope *scope);

gboolean em_stack_rule_matches(const EmStackRule *rule, const char *symbol, const char *library);
gboolean em_library_is_system(const char *library);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmStackOptions, em_stack_options_free)
