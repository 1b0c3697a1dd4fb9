#include "app/application.h"

#include "app-resources.h"
#include "app/ask-dialog.h"
#include "base/error.h"
#include "config.h"

static void show_about(GSimpleAction *action, GVariant *unused, gpointer application) {
  adw_show_about_window(gtk_application_get_active_window(application), "application-name", "Emberline",
                        "application-icon", EM_APP_ID, "version", EM_VERSION, "comments",
                        _("Find out why it is slow: which process, when, and in which function."),
                        "license-type", GTK_LICENSE_GPL_3_0, NULL);
}

AdwApplication *em_application_new(void) {
  static const GActionEntry actions[] = {{"about", show_about}};
  g_resources_register(em_app_get_resource());
  AdwApplication *application = adw_application_new(EM_APP_ID, G_APPLICATION_NON_UNIQUE);
  g_set_application_name("Emberline");
  em_asking_set_handler(em_ask_in_dialog);
  gtk_window_set_default_icon_name(EM_APP_ID);
  g_action_map_add_action_entries(G_ACTION_MAP(application), actions, G_N_ELEMENTS(actions), application);

  return application;
}
