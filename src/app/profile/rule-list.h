/* What was pruned, hidden or focused on: a button with a list, whose ticked entries Reset restores. It is
 * visible while there is an entry. Signal: "changed", after it has taken rules from the options. */
#pragma once

#include "analysis/stack-options.h"

#include <adwaita.h>

#define EM_TYPE_RULE_LIST (em_rule_list_get_type())
G_DECLARE_FINAL_TYPE(EmRuleList, em_rule_list, EM, RULE_LIST, AdwBin)

/* `options` have to outlast it. */
GtkWidget *em_rule_list_new(EmStackOptions *options);
/* Has to follow every change of the rules. */
void em_rule_list_update(EmRuleList *self);

/* "Pruned: read"; to be freed. */
char *em_rule_describe(const EmStackRule *rule);
