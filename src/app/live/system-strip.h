/* The node as a whole: its CPUs and each core, its memory, and what runs on it. */
#pragma once

#include "live/reading.h"

#include <gtk/gtk.h>

#define EM_TYPE_SYSTEM_STRIP (em_system_strip_get_type())
G_DECLARE_FINAL_TYPE(EmSystemStrip, em_system_strip, EM, SYSTEM_STRIP, GtkBox)

void em_system_strip_show(EmSystemStrip *self, const EmLiveReading *reading);
