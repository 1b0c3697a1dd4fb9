/* The choices of the Live page. Those that are a matter of taste are remembered. Signal: "changed". */
#pragma once

#include "live/tables.h"

#include <gtk/gtk.h>

#define EM_TYPE_LIVE_TOOLBAR (em_live_toolbar_get_type())
G_DECLARE_FINAL_TYPE(EmLiveToolbar, em_live_toolbar, EM, LIVE_TOOLBAR, GtkBox)

/* Its search lasts until the next change. */
EmLiveView em_live_toolbar_view(EmLiveToolbar *self);
/* In nanoseconds. */
gint64 em_live_toolbar_interval(EmLiveToolbar *self);
gboolean em_live_toolbar_is_paused(EmLiveToolbar *self);
