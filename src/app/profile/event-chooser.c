#include "app/profile/event-chooser.h"

#include "analysis/events.h"
#include "analysis/sample-walk.h"
#include "base/error.h"
#include "base/text.h"

/* In place of an event's EmStringId. */
#define WALL_TIME G_MAXUINT32

struct _EmEventChooser {
  AdwBin parent_instance;
  EmDocument *document;
  EmStackOptions *options;
  GtkMenuButton *button;
  GSimpleAction *choose;
  guint event_count;
  EmStringId followed; /* The selection's event, as last seen. */
};

G_DEFINE_FINAL_TYPE(EmEventChooser, em_event_chooser, ADW_TYPE_BIN)

static char *name_choice(const EmCatalog *catalog, EmStringId choice) {
  const char *name = em_catalog_text(catalog, choice);
  return em_text_printable(choice == WALL_TIME                     ? _("Wall Time")
                           : !name                                 ? ""
                           : choice == em_wall_time_event(catalog) ? _("On CPU")
                           : g_str_equal(name, "off-cpu")          ? _("Off CPU")
                                                                   : name);
}

static void show_choice(EmEventChooser *self) {
  const EmCatalog *catalog = em_document_digest(self->document)->catalog;
  const EmStringId choice =
      self->options->wall_time ? WALL_TIME : em_events_choose(catalog, em_document_selection(self->document));
  g_autofree char *name = name_choice(catalog, choice);
  gtk_menu_button_set_label(self->button, name);
  g_simple_action_set_state(self->choose, g_variant_new_uint32(choice));
}

static void set_wall_time(EmEventChooser *self, gboolean wall_time) {
  const gboolean changes = self->options->wall_time != wall_time;
  self->options->wall_time = wall_time;
  show_choice(self);
  if (changes)
    g_signal_emit_by_name(self, "changed");
}

static void on_chosen(EmEventChooser *self, GVariant *parameter) {
  const EmStringId choice = g_variant_get_uint32(parameter);
  if (choice != WALL_TIME) {
    EmSelection *selection = em_selection_copy(em_document_selection(self->document));
    selection->event =
        choice == em_events_choose(em_document_digest(self->document)->catalog, NULL) ? 0 : choice;
    em_document_select(self->document, selection);
  }
  set_wall_time(self, choice == WALL_TIME);
}

static void follow_selection(EmEventChooser *self) {
  if (self->followed == em_document_selection(self->document)->event)
    return;
  self->followed = em_document_selection(self->document)->event;
  set_wall_time(self, FALSE);
}

static void add_choice(GMenu *menu, const EmCatalog *catalog, EmStringId choice) {
  g_autofree char *name = name_choice(catalog, choice);
  g_autoptr(GString) label = g_string_new(name);
  g_string_replace(label, "_", "__", 0); /* Otherwise it marks a mnemonic. */
  g_autoptr(GMenuItem) item = g_menu_item_new(label->str, NULL);
  g_menu_item_set_action_and_target(item, "event.choose", "u", choice);
  g_menu_append_item(menu, item);
}

static void list_events(EmEventChooser *self) {
  const EmCatalog *catalog = em_document_digest(self->document)->catalog;
  g_autoptr(GArray) events = em_events_list(catalog);
  show_choice(self);
  gtk_widget_set_visible(GTK_WIDGET(self), events->len > 1);
  if (self->event_count == events->len)
    return;
  g_autoptr(GMenu) menu = g_menu_new();
  self->event_count = events->len;
  for (guint i = 0; i < events->len; i++)
    add_choice(menu, catalog, g_array_index(events, EmEventCount, i).name);
  if (em_wall_time_event(catalog))
    add_choice(menu, catalog, WALL_TIME);
  gtk_menu_button_set_menu_model(self->button, G_MENU_MODEL(menu));
}

GtkWidget *em_event_chooser_new(EmDocument *document, EmStackOptions *options) {
  EmEventChooser *self = g_object_new(EM_TYPE_EVENT_CHOOSER, NULL);
  self->document = g_object_ref(document);
  self->options = options;
  self->followed = em_document_selection(document)->event;
  list_events(self);
  g_signal_connect_object(document, "digest-changed", G_CALLBACK(list_events), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(document, "selection-changed", G_CALLBACK(follow_selection), self,
                          G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  g_object_unref(EM_EVENT_CHOOSER(object)->choose);
  g_object_unref(EM_EVENT_CHOOSER(object)->document);
  G_OBJECT_CLASS(em_event_chooser_parent_class)->finalize(object);
}

static void em_event_chooser_class_init(EmEventChooserClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("changed", EM_TYPE_EVENT_CHOOSER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_event_chooser_init(EmEventChooser *self) {
  g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
  self->button = g_object_new(GTK_TYPE_MENU_BUTTON, "tooltip-text", _("The sampled event"), NULL);
  self->choose = g_simple_action_new_stateful("choose", G_VARIANT_TYPE_UINT32, g_variant_new_uint32(0));
  g_signal_connect_object(self->choose, "activate", G_CALLBACK(on_chosen), self, G_CONNECT_SWAPPED);
  g_action_map_add_action(G_ACTION_MAP(actions), G_ACTION(self->choose));
  gtk_widget_insert_action_group(GTK_WIDGET(self), "event", G_ACTION_GROUP(actions));
  adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->button));
}
