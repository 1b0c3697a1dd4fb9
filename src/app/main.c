/* `emberline-window FILE…`, which `emberline` runs when it is given no command. */
#include "app/application.h"
#include "app/state.h"
#include "app/window.h"
#include "base/error.h"
#include "base/paths.h"
#include "config.h"

#include <stdio.h>

static void on_activate(GtkApplication *application, char **paths) {
  EmWindow *window = em_window_new(application);
  em_window_keep_recent_files(window);
  if (!*paths)
    em_window_restore_task(window);
  for (; *paths; paths++)
    em_window_open_file(window, *paths);
  gtk_window_present(GTK_WINDOW(window));
}

int main(int argc, char **argv) {
  em_init_locale();
  g_set_prgname(EM_APP_ID);
  if (!gtk_init_check()) {
    fprintf(stderr, "emberline: %s\n",
            _("There is no display to open the window on. See “emberline --help” for the commands."));
    return 1;
  }
  g_autoptr(AdwApplication) application = em_application_new();
  g_signal_connect(application, "activate", G_CALLBACK(on_activate), argv + 1);
  const int status = g_application_run(G_APPLICATION(application), 0, NULL);
  em_state_save();
  return status;
}
