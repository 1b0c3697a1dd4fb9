/* Facts as a titled card of a preferences page. */
#pragma once

#include "analysis/facts.h"

#include <adwaita.h>

/* Hidden if there are no facts. Prose is aligned to the left, and other values to the right. */
GtkWidget *em_fact_group_new(const char *title, const GArray *facts, gboolean is_prose);
