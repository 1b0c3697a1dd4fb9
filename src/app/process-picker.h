/* A searchable list of the processes that run on some nodes, with a check box each. Signal: "changed". */
#pragma once

#include "app/node-item.h"
#include "tasks/settings.h"

#include <gtk/gtk.h>

#define EM_TYPE_PROCESS_PICKER (em_process_picker_get_type())
G_DECLARE_FINAL_TYPE(EmProcessPicker, em_process_picker, EM, PROCESS_PICKER, GtkBox)

/* Shows the processes of these nodes (EmNodeItem), asking those that it has not asked before. */
void em_process_picker_set_nodes(EmProcessPicker *self, GPtrArray *nodes);
/* Ticks and shows this process, once the first node that is asked has listed it. */
void em_process_picker_preset(EmProcessPicker *self, gint32 pid);
/* Adds the ticked processes of those nodes to the settings' pids and pid_nodes. */
void em_process_picker_read(EmProcessPicker *self, EmTaskSettings *settings);
