/* The Preferences window. Each change is saved at once. */
#pragma once

#include <adwaita.h>

#define EM_TYPE_PREFERENCES_WINDOW (em_preferences_window_get_type())
G_DECLARE_FINAL_TYPE(EmPreferencesWindow, em_preferences_window, EM, PREFERENCES_WINDOW, AdwPreferencesWindow)
