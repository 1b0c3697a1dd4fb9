/* The Options button: the switches of the stack options, and the range of sample counts.
 * Signal: "changed", after it has written to the options. */
#pragma once

#include "analysis/stack-options.h"
#include "widgets/document.h"

#include <adwaita.h>

#define EM_TYPE_OPTIONS_BUTTON (em_options_button_get_type())
G_DECLARE_FINAL_TYPE(EmOptionsButton, em_options_button, EM, OPTIONS_BUTTON, AdwBin)

/* `options` have to outlast it. States start hidden where every sample is running. */
GtkWidget *em_options_button_new(EmDocument *document, EmStackOptions *options);
