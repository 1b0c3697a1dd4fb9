/* The part of New Task that says what to collect, how and for how long. Signal: "changed". */
#pragma once

#include "tasks/settings.h"

#include <adwaita.h>

#define EM_TYPE_COLLECT_FORM (em_collect_form_get_type())
G_DECLARE_FINAL_TYPE(EmCollectForm, em_collect_form, EM, COLLECT_FORM, GtkBox)

void em_collect_form_show(EmCollectForm *self, const EmTaskSettings *settings);
/* Into settings that have no event yet. */
void em_collect_form_read(EmCollectForm *self, EmTaskSettings *settings);
/* Marks the parts that these nodes (EmNodeItem) cannot collect whole, as far as they have been tested. */
void em_collect_form_mark(EmCollectForm *self, const GPtrArray *nodes);
