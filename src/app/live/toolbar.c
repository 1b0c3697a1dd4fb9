#include "app/live/toolbar.h"

#include "app/state.h"
#include "base/error.h"

#define DEFAULT_COLUMNS                                                                                      \
  (1 << EM_TOP_PID | 1 << EM_TOP_TID | 1 << EM_TOP_USER | 1 << EM_TOP_CPU | 1 << EM_TOP_HISTORY |            \
   1 << EM_TOP_MEMORY | 1 << EM_TOP_CPU_TIME | 1 << EM_TOP_STATE | 1 << EM_TOP_BLOCKER |                     \
   1 << EM_TOP_COMMAND)

struct _EmLiveToolbar {
  GtkBox parent_instance;
  GtkEditable *search;
  GtkToggleButton *threads, *tree, *pause;
  GtkSpinButton *interval, *least_cpu, *least_memory, *top;
  GtkDropDown *scale;
  GtkFlowBox *column_checks;
  GtkBox *kind_checks;
  GtkLabel *note;
  guint columns, memory_kinds;
  gboolean is_ready;
};

G_DEFINE_FINAL_TYPE(EmLiveToolbar, em_live_toolbar, GTK_TYPE_BOX)

EmLiveView em_live_toolbar_view(EmLiveToolbar *self) {
  const char *search = gtk_editable_get_text(self->search);
  return (EmLiveView){.columns = self->columns,
                      .has_threads = gtk_toggle_button_get_active(self->threads),
                      .is_tree = gtk_toggle_button_get_active(self->tree),
                      .is_of_all_cores = gtk_drop_down_get_selected(self->scale) == 1,
                      .memory_kinds = self->memory_kinds,
                      .least_cpu = gtk_spin_button_get_value(self->least_cpu),
                      .least_memory = gtk_spin_button_get_value(self->least_memory),
                      .search = *search ? search : NULL,
                      .top = gtk_spin_button_get_value_as_int(self->top)};
}

gint64 em_live_toolbar_interval(EmLiveToolbar *self) {
  return llround(gtk_spin_button_get_value(self->interval) * 1000) * EM_MILLISECOND;
}

gboolean em_live_toolbar_is_paused(EmLiveToolbar *self) {
  return gtk_toggle_button_get_active(self->pause);
}

/* What the popover hides, but the rows depend on. */
static void show_note(EmLiveToolbar *self, const EmLiveView *view) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_autofree char *memory = em_live_memory_title(view->memory_kinds),
                  *counted = g_strdup_printf(_("Memory: %s"), memory);
  if (em_live_toolbar_is_paused(self))
    g_strv_builder_add(builder, _("Paused"));
  if (view->least_cpu > 0)
    g_strv_builder_add(builder, em_label(_("CPU above %.1f%%"), view->least_cpu).text);
  if (view->least_memory > 0)
    g_strv_builder_add(builder, em_label(_("Memory above %.1f%%"), view->least_memory).text);
  if (view->top)
    g_strv_builder_add(builder, em_label(_("Top %u"), view->top).text);
  if (view->memory_kinds)
    g_strv_builder_add(builder, counted);
  g_auto(GStrv) parts = g_strv_builder_end(builder);
  g_autofree char *note = g_strjoinv(" · ", parts);
  gtk_label_set_text(self->note, note);
  gtk_widget_set_tooltip_text(GTK_WIDGET(self->note), note);
}

static void on_changed(EmLiveToolbar *self) {
  if (!self->is_ready)
    return;
  const EmLiveView view = em_live_toolbar_view(self);
  em_state_set("live-columns", (int)view.columns);
  em_state_set("live-tree", view.is_tree);
  em_state_set("live-all-cores", view.is_of_all_cores);
  em_state_set("live-interval", (int)(em_live_toolbar_interval(self) / EM_MILLISECOND));
  show_note(self, &view);
  g_signal_emit_by_name(self, "changed");
}

static void flip_bit(GtkCheckButton *check, guint *bits) {
  *bits ^= GPOINTER_TO_UINT(g_object_get_data(G_OBJECT(check), "bit"));
}

static GtkWidget *make_check(EmLiveToolbar *self, const char *title, const char *help, guint *bits,
                             guint index) {
  GObject *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "label", title, "tooltip-text", help, "active",
                                *bits >> index & 1, NULL);
  g_object_set_data(check, "bit", GUINT_TO_POINTER(1U << index));
  g_signal_connect(check, "toggled", G_CALLBACK(flip_bit), bits);
  g_signal_connect_swapped(check, "toggled", G_CALLBACK(on_changed), self);
  return GTK_WIDGET(check);
}

static void dispose(GObject *object) {
  EM_LIVE_TOOLBAR(object)->is_ready = FALSE;
  G_OBJECT_CLASS(em_live_toolbar_parent_class)->dispose(object);
}

static void em_live_toolbar_class_init(EmLiveToolbarClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = dispose;
  g_signal_new("changed", EM_TYPE_LIVE_TOOLBAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/live/toolbar.ui");
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, search);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, threads);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, tree);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, pause);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, interval);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, least_cpu);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, least_memory);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, top);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, scale);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, column_checks);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, kind_checks);
  gtk_widget_class_bind_template_child(widget_class, EmLiveToolbar, note);
  gtk_widget_class_bind_template_callback(widget_class, on_changed);
}

static void em_live_toolbar_init(EmLiveToolbar *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  self->columns =
      em_state_get("live-columns", DEFAULT_COLUMNS) & EM_TOP_ALL_COLUMNS & ~(1U << EM_TOP_CPU_OF_ALL);
  gtk_toggle_button_set_active(self->tree, em_state_get("live-tree", FALSE) != 0);
  gtk_drop_down_set_selected(self->scale, em_state_get("live-all-cores", FALSE) != 0);
  gtk_spin_button_set_value(self->interval, em_state_get("live-interval", 2000) / 1000.0);
  for (guint i = EM_TOP_PID; i < EM_N_TOP_COLUMNS; i++) {
    const EmColumn *column = &em_table_live.columns[i];
    if (i == EM_TOP_CPU_OF_ALL)
      continue;
    GtkWidget *check = make_check(self, i == EM_TOP_CPU ? _("CPU") : _(column->title),
                                  i == EM_TOP_CPU ? NULL : _(column->help), &self->columns, i);
    gtk_flow_box_append(self->column_checks,
                        g_object_new(GTK_TYPE_FLOW_BOX_CHILD, "child", check, "focusable", FALSE, NULL));
  }
  for (guint kind = 0; kind < EM_N_MAPPING_KINDS; kind++)
    gtk_box_append(self->kind_checks,
                   make_check(self, _(em_mapping_kind_titles[kind]), NULL, &self->memory_kinds, kind));
  self->is_ready = TRUE;
}
