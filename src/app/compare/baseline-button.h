/* Chooses what a document is compared with: itself, a task's recording on any node, or a file.
 * Signal: "chosen" (EmSource, or NULL for the document itself). */
#pragma once

#include "app/source.h"

#include <adwaita.h>

#define EM_TYPE_BASELINE_BUTTON (em_baseline_button_get_type())
G_DECLARE_FINAL_TYPE(EmBaselineButton, em_baseline_button, EM, BASELINE_BUTTON, AdwBin)
