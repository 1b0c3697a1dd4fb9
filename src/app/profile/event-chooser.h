/* Chooses what a profile weighs: one event, which belongs to the document's selection, or wall time, which is
 * a stack option. It is visible where there is a choice. Signal: "changed", after it has written to the
 * options. */
#pragma once

#include "analysis/stack-options.h"
#include "widgets/document.h"

#include <adwaita.h>

#define EM_TYPE_EVENT_CHOOSER (em_event_chooser_get_type())
G_DECLARE_FINAL_TYPE(EmEventChooser, em_event_chooser, EM, EVENT_CHOOSER, AdwBin)

/* `options` have to outlast it. */
GtkWidget *em_event_chooser_new(EmDocument *document, EmStackOptions *options);
