/* The application: its resources, style and About window. Each launch is a process of its own. */
#pragma once

#include <adwaita.h>

AdwApplication *em_application_new(void);
