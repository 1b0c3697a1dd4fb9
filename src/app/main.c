/* `emberline-window FILE…`, which `emberline` runs when it is given no command. */
#include "app/application.h"
#include "app/state.h"
#include "base/error.h"
#include "base/paths.h"
#include "config.h"

#include <stdio.h>

/* Standard input and other descriptors of this process mean nothing in another. */
static gboolean can_hand_over(char **paths) {
  for (; *paths; paths++)
    if (g_str_equal(*paths, "-") || g_str_has_prefix(*paths, "/dev/") || g_str_has_prefix(*paths, "/proc/"))
      return FALSE;
  return TRUE;
}

int main(int argc, char **argv) {
  em_init_locale();
  g_set_prgname(EM_APP_ID);
  if (!gtk_init_check()) {
    fprintf(stderr, "emberline: %s\n",
            _("There is no display to open the window on. See “emberline --help” for the commands."));
    return 1;
  }
  g_autoptr(AdwApplication) application = em_application_new(can_hand_over(argv + 1));
  const int status = g_application_run(G_APPLICATION(application), argc, argv);
  if (!g_application_get_is_registered(G_APPLICATION(application)) ||
      !g_application_get_is_remote(G_APPLICATION(application)))
    em_state_save();
  return status;
}
