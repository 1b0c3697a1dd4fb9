#include "app/command-dialog.h"

#include "app/prompts.h"
#include "base/error.h"
#include "tasks/commands.h"
#include "widgets/parts.h"

#define PAGE_WIDTH 760

struct _EmCommandDialog {
  AdwWindow parent_instance;
  GtkStack *pages;
};

G_DEFINE_FINAL_TYPE(EmCommandDialog, em_command_dialog, ADW_TYPE_WINDOW)

static void on_copy(GtkWidget *button, GtkLabel *command) {
  gdk_clipboard_set_text(gtk_widget_get_clipboard(button), gtk_label_get_text(command));
  em_say(button, _("Copied"));
}

static GtkWidget *make_paragraph(const char *text, const char *css_class) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return g_object_new(GTK_TYPE_LABEL, "label", g_strchomp(valid), "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                      PANGO_WRAP_WORD_CHAR, "selectable", TRUE, "css-classes",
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

static void em_command_dialog_class_init(EmCommandDialogClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/io/github/emberline/Emberline/command-dialog.ui");
  gtk_widget_class_bind_template_child(widget_class, EmCommandDialog, pages);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void em_command_dialog_init(EmCommandDialog *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

GtkWindow *em_command_dialog_new(GtkWindow *parent, const EmTaskSettings *settings) {
  EmCommandDialog *self = g_object_new(EM_TYPE_COMMAND_DIALOG, "transient-for", parent, NULL);
  for (EmTool tool = 0; tool < EM_N_TOOLS; tool++)
    gtk_stack_add_titled(self->pages, make_page(settings, tool), em_tool_name(tool), em_tool_name(tool));
  return GTK_WINDOW(self);
}
