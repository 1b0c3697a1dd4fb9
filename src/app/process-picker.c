#include "app/process-picker.h"

#include "app/background.h"
#include "base/error.h"
#include "base/text.h"
#include "tasks/nodes/processes.h"
#include "widgets/parts.h"

/* One node's answer. */
typedef struct {
  EmProcessPicker *picker;
  EmNodeItem *item;
  gboolean is_shown, is_pending;
  GPtrArray *processes; /* These two belong to the thread while it is pending. */
  GError *error;
} Listing;

typedef struct {
  const Listing *listing;
  const EmRunningProcess *process;
  GtkCheckButton *check;
  GtkWidget *node_label;
} Entry;

struct _EmProcessPicker {
  GtkBox parent_instance;
  GtkEditable *search;
  GtkListBox *list;
  GtkLabel *status;
  GPtrArray *listings, *entries;
  gint32 preset;       /* The pid to tick on the first node, or 0. */
  EmProgress progress; /* Cancelled when the dialog closes. */
};

G_DEFINE_FINAL_TYPE(EmProcessPicker, em_process_picker, GTK_TYPE_BOX)

static void free_listing(gpointer data) {
  g_autofree Listing *listing = data;
  g_object_unref(listing->item);
  g_clear_pointer(&listing->processes, g_ptr_array_unref);
  g_clear_error(&listing->error);
}

static gboolean is_visible(GtkListBoxRow *row, gpointer search) {
  const Entry *entry = g_object_get_data(G_OBJECT(row), "entry");
  return entry->listing->is_shown &&
         em_text_contains(gtk_widget_get_tooltip_text(GTK_WIDGET(row)), gtk_editable_get_text(search));
}

static void show(EmProcessPicker *self) {
  g_autoptr(GString) status = g_string_new(NULL);
  guint shown = 0;
  for (guint i = 0; i < self->listings->len; i++) {
    const Listing *listing = self->listings->pdata[i];
    g_autofree char *title = em_node_title(listing->item->node->name);
    shown += listing->is_shown;
    if (!listing->is_shown || (!listing->is_pending && !listing->error))
      continue;
    g_autofree char *text =
        em_text_printable(listing->is_pending ? _("Connecting…") : listing->error->message);
    g_string_append_printf(status, "%s%s: %s", status->len ? "\n" : "", title, text);
  }
  for (guint i = 0; i < self->entries->len; i++)
    gtk_widget_set_visible(((const Entry *)self->entries->pdata[i])->node_label, shown > 1);
  gtk_label_set_text(self->status, status->str);
  gtk_widget_set_visible(GTK_WIDGET(self->status), status->len > 0);
  gtk_list_box_invalidate_filter(self->list);
}

static void on_toggled(EmProcessPicker *self) {
  g_signal_emit_by_name(self, "changed");
}

static void add_row(EmProcessPicker *self, const Listing *listing, const EmRunningProcess *process) {
  g_autofree char *title = em_node_title(listing->item->node->name),
                  *text = g_strdup_printf("%s %d", process->name, process->pid),
                  *whole = g_strdup_printf("%s  %.300s  (%s)", text, process->cmdline, title),
                  *tooltip = em_text_printable(whole);
  GtkWidget *labels = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12), *name = em_label_new(text, NULL),
            *cmdline = em_label_new(process->cmdline, "dim-label");
  Entry *entry = g_new(Entry, 1);
  *entry = (Entry){listing, process, g_object_new(GTK_TYPE_CHECK_BUTTON, "child", labels, NULL),
                   em_label_new(title, "caption")};
  g_ptr_array_add(self->entries, entry);
  gtk_label_set_ellipsize(GTK_LABEL(name), PANGO_ELLIPSIZE_NONE);
  gtk_label_set_max_width_chars(GTK_LABEL(cmdline), 1);
  gtk_widget_set_hexpand(cmdline, TRUE);
  gtk_box_append(GTK_BOX(labels), name);
  gtk_box_append(GTK_BOX(labels), cmdline);
  gtk_box_append(GTK_BOX(labels), entry->node_label);
  g_signal_connect_swapped(entry->check, "toggled", G_CALLBACK(on_toggled), self);
  GObject *row = g_object_new(GTK_TYPE_LIST_BOX_ROW, "child", entry->check, "activatable", FALSE, "focusable",
                              FALSE, "tooltip-text", tooltip, NULL);
  g_object_set_data(row, "entry", entry);
  /* The newest first, since that is mostly the one, and the kernel's threads last. */
  gtk_list_box_insert(self->list, GTK_WIDGET(row), *process->cmdline ? 0 : -1);
  if (process->pid != self->preset || listing != self->listings->pdata[0])
    return;
  gtk_check_button_set_active(entry->check, TRUE);
  gtk_editable_set_text(self->search, text);
}

static void list(gpointer job) {
  Listing *listing = job;
  listing->processes =
      em_list_running_processes(listing->item->node, &listing->picker->progress, &listing->error);
}

static void on_listed(gpointer job) {
  Listing *listing = job;
  g_autoptr(EmProcessPicker) self = listing->picker;
  listing->is_pending = FALSE;
  if (em_progress_is_cancelled(&self->progress))
    return;
  for (guint i = 0; listing->processes && i < listing->processes->len; i++)
    add_row(self, listing, listing->processes->pdata[i]);
  show(self);
}

static gboolean is_listing_of(gconstpointer listing, gconstpointer item) {
  return ((const Listing *)listing)->item == item;
}

static void ask(Listing *listing) {
  g_object_ref(listing->picker);
  g_clear_error(&listing->error);
  listing->is_pending = TRUE;
  em_in_background(list, on_listed, listing);
}

/* A node that has failed is asked again when it is ticked anew. */
void em_process_picker_set_nodes(EmProcessPicker *self, GPtrArray *nodes) {
  for (guint i = 0; i < nodes->len; i++) {
    if (g_ptr_array_find_with_equal_func(self->listings, nodes->pdata[i], is_listing_of, NULL))
      continue;
    Listing *listing = g_new(Listing, 1);
    *listing = (Listing){self, g_object_ref(nodes->pdata[i])};
    g_ptr_array_add(self->listings, listing);
  }
  for (guint i = 0; i < self->listings->len; i++) {
    Listing *listing = self->listings->pdata[i];
    const gboolean is_shown = g_ptr_array_find(nodes, listing->item, NULL);
    if (is_shown && !listing->is_shown && !listing->is_pending && !listing->processes)
      ask(listing);
    listing->is_shown = is_shown;
  }
  show(self);
}

void em_process_picker_preset(EmProcessPicker *self, gint32 pid) {
  self->preset = pid;
}

void em_process_picker_read(EmProcessPicker *self, EmTaskSettings *settings) {
  g_autoptr(GStrvBuilder) nodes = g_strv_builder_new();
  for (guint i = 0; i < self->entries->len; i++) {
    const Entry *entry = self->entries->pdata[i];
    if (!entry->listing->is_shown || !gtk_check_button_get_active(entry->check))
      continue;
    g_array_append_vals(settings->pids, &entry->process->pid, 1);
    g_strv_builder_add(nodes, entry->listing->item->node->name);
  }
  if (settings->nodes && g_strv_length(settings->nodes) > 1)
    settings->pid_nodes = g_strv_builder_end(nodes);
}

static void on_unrealize(EmProcessPicker *self) {
  em_progress_cancel(&self->progress);
}

static void finalize(GObject *object) {
  g_ptr_array_unref(EM_PROCESS_PICKER(object)->entries);
  g_ptr_array_unref(EM_PROCESS_PICKER(object)->listings);
  G_OBJECT_CLASS(em_process_picker_parent_class)->finalize(object);
}

static void em_process_picker_class_init(EmProcessPickerClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("changed", EM_TYPE_PROCESS_PICKER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/io/github/emberline/Emberline/process-picker.ui");
  gtk_widget_class_bind_template_child(widget_class, EmProcessPicker, search);
  gtk_widget_class_bind_template_child(widget_class, EmProcessPicker, list);
  gtk_widget_class_bind_template_child(widget_class, EmProcessPicker, status);
  gtk_widget_class_bind_template_callback(widget_class, show);
  gtk_widget_class_bind_template_callback(widget_class, on_unrealize);
}

static void em_process_picker_init(EmProcessPicker *self) {
  self->listings = g_ptr_array_new_with_free_func(free_listing);
  self->entries = g_ptr_array_new_with_free_func(g_free);
  gtk_widget_init_template(GTK_WIDGET(self));
  gtk_list_box_set_filter_func(self->list, is_visible, self->search, NULL);
}
