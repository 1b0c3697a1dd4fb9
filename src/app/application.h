/* The application: its resources, its launches, and the About and Preferences windows. */
#pragma once

#include <adwaita.h>

/* If it `is_shared`, a launch hands its files to the one that is already running. */
AdwApplication *em_application_new(gboolean is_shared);
