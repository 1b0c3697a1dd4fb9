/* GTK 4.8 gives screen readers a class name for icon buttons, menu buttons, search entries and notebook tabs.
 * This names each of them, as it is first shown, by its label, tooltip or placeholder. */
#pragma once

void em_accessible_names_start(void);
