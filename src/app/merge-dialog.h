/* Chooses the files to merge, shows how their clocks relate, and takes offsets where they do not. */
#pragma once

#include "app/window.h"

#define EM_TYPE_MERGE_DIALOG (em_merge_dialog_get_type())
G_DECLARE_FINAL_TYPE(EmMergeDialog, em_merge_dialog, EM, MERGE_DIALOG, AdwWindow)

/* It starts with the files that are open in `window`, where the result opens. */
GtkWindow *em_merge_dialog_new(EmWindow *window);
