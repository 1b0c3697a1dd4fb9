#include "app/command-dialog.h"

#include "app/prompts.h"
#include "base/error.h"
#include "tasks/commands.h"
#include "widgets/parts.h"

#include <adwaita.h>

#define PAGE_WIDTH 760

static void on_copy(GtkWidget *button, GtkLabel *command) {
  gdk_clipboard_set_text(gtk_widget_get_clipboard(button), gtk_label_get_text(command));
  em_say(button, _("Copied"));
}

static GtkWidget *make_paragraph(const char *text, const char *css_class) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return g_object_new(GTK_TYPE_LABEL, "label", g_strchomp(valid), "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                      PANGO_WRAP_WORD_CHAR, "selectable", TRUE, "focusable", FALSE, "css-classes",
                      (const char *[]){css_class, NULL}, NULL);
}

static GtkWidget *make_page(const EmTaskSettings *settings, EmTool tool) {
  g_autofree char *caveat = NULL, *text = em_task_command(settings, tool, &caveat);
  GtkWidget *page = gtk_box_new(GTK_ORIENTATION_VERTICAL, 12);
  gtk_widget_add_css_class(page, "page");
  if (caveat)
    gtk_box_append(GTK_BOX(page), make_paragraph(caveat, "dim-label"));
  if (text) {
    GtkWidget *command = make_paragraph(text, "command"), *card = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6),
              *copy = g_object_new(GTK_TYPE_BUTTON, "label", _("_Copy"), "use-underline", TRUE, "valign",
                                   GTK_ALIGN_START, NULL);
    gtk_widget_set_hexpand(command, TRUE);
    gtk_widget_set_css_classes(card, (const char *[]){"card", "checks", NULL});
    g_signal_connect(copy, "clicked", G_CALLBACK(on_copy), command);
    gtk_box_append(GTK_BOX(card), command);
    gtk_box_append(GTK_BOX(card), copy);
    gtk_box_append(GTK_BOX(page), card);
  }
  return em_scrolled_page_new(page, PAGE_WIDTH);
}

GtkWindow *em_command_dialog_new(GtkWindow *parent, const EmTaskSettings *settings) {
  GtkWidget *pages = gtk_stack_new(), *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
  for (EmTool tool = 0; tool < EM_N_TOOLS; tool++)
    gtk_stack_add_titled(GTK_STACK(pages), make_page(settings, tool), NULL, em_tool_name(tool));
  gtk_box_append(GTK_BOX(box),
                 g_object_new(ADW_TYPE_HEADER_BAR, "title-widget",
                              g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", pages, NULL), NULL));
  gtk_box_append(GTK_BOX(box), g_object_new(ADW_TYPE_TOAST_OVERLAY, "child", pages, NULL));
  GtkWidget *dialog = g_object_new(ADW_TYPE_WINDOW, "title", _("The Task as a Command"), "transient-for",
                                   parent, "modal", TRUE, "destroy-with-parent", TRUE, "default-width", 720,
                                   "default-height", 440, "content", box, NULL);
  GtkEventController *keys = gtk_shortcut_controller_new();
  gtk_shortcut_controller_add_shortcut(
      GTK_SHORTCUT_CONTROLLER(keys),
      gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Escape, 0), gtk_named_action_new("window.close")));
  gtk_widget_add_controller(dialog, keys);
  return GTK_WINDOW(dialog);
}
