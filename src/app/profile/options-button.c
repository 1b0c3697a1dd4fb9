#include "app/profile/options-button.h"

#include "analysis/sample-walk.h"
#include "base/error.h"

struct _EmOptionsButton {
  AdwBin parent_instance;
  GtkMenuButton *button;
  GtkCheckButton *invert, *hide_system, *hide_threads, *hide_states, *only_kernel;
  GtkEditable *least, *most;
  GtkLabel *mistake;

  EmStackOptions *options;
  gboolean has_states;
};

G_DEFINE_FINAL_TYPE(EmOptionsButton, em_options_button, ADW_TYPE_BIN)

/* An empty field is 0. */
static gboolean read_count(GtkEditable *field, gint64 least, gint64 *count) {
  const EmSpan text = em_span_trim(em_span(gtk_editable_get_text(field)));
  const gboolean is_valid = em_span_is_empty(text) || (em_span_to_int(text, count) && *count >= least);
  (is_valid ? gtk_widget_remove_css_class : gtk_widget_add_css_class)(GTK_WIDGET(field), "error");
  if (!is_valid || em_span_is_empty(text))
    *count = 0;
  return is_valid;
}

static void on_changed(EmOptionsButton *self) {
  EmStackOptions *options = self->options;
  options->invert = gtk_check_button_get_active(self->invert);
  options->hide_system = gtk_check_button_get_active(self->hide_system);
  options->roots = gtk_check_button_get_active(self->hide_threads) ? EM_ROOTS_PROCESSES : EM_ROOTS_THREADS;
  options->hide_states = gtk_check_button_get_active(self->hide_states);
  options->only_kernel = gtk_check_button_get_active(self->only_kernel);
  const gboolean has_least = read_count(self->least, 0, &options->min_samples),
                 has_most = read_count(self->most, MAX(options->min_samples, 1), &options->max_samples);
  gtk_widget_set_visible(GTK_WIDGET(self->mistake), !has_least || !has_most);

  const int count = options->invert + options->hide_system + (options->roots != EM_ROOTS_THREADS) +
                    (options->hide_states && self->has_states) + options->only_kernel +
                    (options->min_samples || options->max_samples);
  g_autofree char *label = count ? g_strdup_printf(_("Options (%d)"), count) : g_strdup(_("Options"));
  gtk_menu_button_set_label(self->button, label);
  g_signal_emit_by_name(self, "changed");
}

/* A growing recording may get its first wait at any time. */
static void follow_states(EmOptionsButton *self, EmDocument *document) {
  if (self->has_states || !em_samples_have_states(em_document_digest(document)->catalog))
    return;
  self->has_states = TRUE;
  gtk_check_button_set_active(self->hide_states, FALSE);
}

GtkWidget *em_options_button_new(EmDocument *document, EmStackOptions *options) {
  EmOptionsButton *self = g_object_new(EM_TYPE_OPTIONS_BUTTON, NULL);
  self->options = options;
  gtk_check_button_set_active(self->hide_states, TRUE);
  follow_states(self, document);
  g_signal_connect_object(document, "digest-changed", G_CALLBACK(follow_states), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void em_options_button_class_init(EmOptionsButtonClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  g_signal_new("changed", EM_TYPE_OPTIONS_BUTTON, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/io/github/emberline/Emberline/profile/options-button.ui");
  gtk_widget_class_bind_template_child(widget_class, EmOptionsButton, button);
  gtk_widget_class_bind_template_child(widget_class, EmOptionsButton, invert);
  gtk_widget_class_bind_template_child(widget_class, EmOptionsButton, hide_system);
  gtk_widget_class_bind_template_child(widget_class, EmOptionsButton, hide_threads);
  gtk_widget_class_bind_template_child(widget_class, EmOptionsButton, hide_states);
  gtk_widget_class_bind_template_child(widget_class, EmOptionsButton, only_kernel);
  gtk_widget_class_bind_template_child(widget_class, EmOptionsButton, least);
  gtk_widget_class_bind_template_child(widget_class, EmOptionsButton, most);
  gtk_widget_class_bind_template_child(widget_class, EmOptionsButton, mistake);
  gtk_widget_class_bind_template_callback(widget_class, on_changed);
}

static void em_options_button_init(EmOptionsButton *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}
