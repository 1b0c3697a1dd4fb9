/* What a node is doing right now. It connects when it is first seen, and reads only while it is on the
 * screen. */
#pragma once

#include "tasks/nodes/node.h"

#include <adwaita.h>

#define EM_TYPE_LIVE_PAGE (em_live_page_get_type())
G_DECLARE_FINAL_TYPE(EmLivePage, em_live_page, EM, LIVE_PAGE, AdwBin)

GtkWidget *em_live_page_new(const EmNode *node);
