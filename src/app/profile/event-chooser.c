#include "app/profile/event-chooser.h"

#include "analysis/events.h"
#include "analysis/sample-walk.h"
#include "base/error.h"
#include "base/text.h"

struct _EmEventChooser {
  AdwBin parent_instance;
  EmDocument *document;
  EmStackOptions *options;
  GtkDropDown *list;
  GArray *events;      /* EmEventCount; wall time comes after them in the list. */
  EmStringId followed; /* The selection's event, as last seen. */
};

G_DEFINE_FINAL_TYPE(EmEventChooser, em_event_chooser, ADW_TYPE_BIN)

static EmStringId event_at(const EmEventChooser *self, guint index) {
  return g_array_index(self->events, EmEventCount, index).name;
}

static void on_chosen(EmEventChooser *self) {
  const guint index = gtk_drop_down_get_selected(self->list);
  const gboolean wall_time = index == self->events->len;
  if (self->options->wall_time != wall_time) {
    self->options->wall_time = wall_time;
    g_signal_emit_by_name(self, "changed");
  }
  if (index >= self->events->len)
    return;
  EmSelection *selection = em_selection_copy(em_document_selection(self->document));
  selection->event = self->followed = index ? event_at(self, index) : 0;
  em_document_select(self->document, selection);
}

static guint find_followed(const EmEventChooser *self) {
  for (guint index = 0; index < self->events->len; index++)
    if (event_at(self, index) == self->followed)
      return index;
  return 0;
}

static void follow_selection(EmEventChooser *self) {
  if (self->followed == em_document_selection(self->document)->event)
    return;
  self->followed = em_document_selection(self->document)->event;
  g_signal_handlers_block_by_func(self->list, on_chosen, self);
  gtk_drop_down_set_selected(self->list, find_followed(self));
  g_signal_handlers_unblock_by_func(self->list, on_chosen, self);
  if (self->options->wall_time) {
    self->options->wall_time = FALSE;
    g_signal_emit_by_name(self, "changed");
  }
}

static void list_events(EmEventChooser *self) {
  const EmCatalog *catalog = em_document_digest(self->document)->catalog;
  g_autoptr(GArray) events = em_events_list(catalog);
  if (self->events && self->events->len == events->len &&
      (!events->len || event_at(self, 0) == g_array_index(events, EmEventCount, 0).name))
    return;
  const EmStringId on_cpu = em_wall_time_event(catalog);
  g_autoptr(GtkStringList) names = gtk_string_list_new(NULL);
  g_clear_pointer(&self->events, g_array_unref);
  self->events = g_steal_pointer(&events);
  for (guint i = 0; i < self->events->len; i++) {
    const char *name = em_catalog_text(catalog, event_at(self, i));
    gtk_string_list_take(names, em_text_printable(on_cpu && event_at(self, i) == on_cpu ? _("On CPU")
                                                  : g_strcmp0(name, "off-cpu") == 0     ? _("Off CPU")
                                                  : name                                ? name
                                                                                        : ""));
  }
  if (on_cpu)
    gtk_string_list_append(names, _("Wall Time"));
  g_signal_handlers_block_by_func(self->list, on_chosen, self);
  gtk_drop_down_set_model(self->list, G_LIST_MODEL(names));
  gtk_drop_down_set_selected(self->list, self->options->wall_time ? self->events->len : find_followed(self));
  g_signal_handlers_unblock_by_func(self->list, on_chosen, self);
  gtk_widget_set_visible(GTK_WIDGET(self), self->events->len > 1);
}

GtkWidget *em_event_chooser_new(EmDocument *document, EmStackOptions *options) {
  EmEventChooser *self = g_object_new(EM_TYPE_EVENT_CHOOSER, NULL);
  self->document = g_object_ref(document);
  self->options = options;
  self->followed = em_document_selection(document)->event;
  list_events(self);
  g_signal_connect_object(self->list, "notify::selected", G_CALLBACK(on_chosen), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(document, "digest-changed", G_CALLBACK(list_events), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(document, "selection-changed", G_CALLBACK(follow_selection), self,
                          G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  g_array_unref(EM_EVENT_CHOOSER(object)->events);
  g_object_unref(EM_EVENT_CHOOSER(object)->document);
  G_OBJECT_CLASS(em_event_chooser_parent_class)->finalize(object);
}

static void em_event_chooser_class_init(EmEventChooserClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("changed", EM_TYPE_EVENT_CHOOSER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_event_chooser_init(EmEventChooser *self) {
  self->list = g_object_new(GTK_TYPE_DROP_DOWN, "tooltip-text", _("The sampled event"), NULL);
  adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->list));
}
