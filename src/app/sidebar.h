/* The list of tasks and open files. Signals: "chosen" and "remove-requested" (EmSource). */
#pragma once

#include "app/source.h"

#include <adwaita.h>

#define EM_TYPE_SIDEBAR (em_sidebar_get_type())
G_DECLARE_FINAL_TYPE(EmSidebar, em_sidebar, EM, SIDEBAR, AdwBin)

void em_sidebar_add(EmSidebar *self, EmSource *source);
void em_sidebar_remove(EmSidebar *self, EmSource *source);
/* Highlights it, or nothing for NULL, without a signal. */
void em_sidebar_select(EmSidebar *self, EmSource *source);
/* EmSource; borrowed. */
GListModel *em_sidebar_sources(EmSidebar *self);
