/* The part of New Task that says where and what: nodes and target. Signal: "changed". */
#pragma once

#include "tasks/settings.h"

#include <adwaita.h>

#define EM_TYPE_TARGET_FORM (em_target_form_get_type())
G_DECLARE_FINAL_TYPE(EmTargetForm, em_target_form, EM, TARGET_FORM, GtkBox)

/* Offers these nodes (EmNodeItem), with those named ticked; NULL names this machine. Call it once. */
void em_target_form_set_nodes(EmTargetForm *self, GListModel *nodes, char **ticked);
/* The ticked EmNodeItem, borrowed, in an array to be freed. */
GPtrArray *em_target_form_nodes(EmTargetForm *self);

/* Shows the target. An earlier task's pids are left out, since they may be other processes' by now. */
void em_target_form_show(EmTargetForm *self, const EmTaskSettings *settings);
/* Into settings that have no nodes and target yet. */
gboolean em_target_form_read(EmTargetForm *self, EmTaskSettings *settings, GError **error);
void em_target_form_focus_command(EmTargetForm *self);
