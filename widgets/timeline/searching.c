/* The search of a timeline: it runs on a thread, and only the answer to the last query is shown. */
#include "base/error.h"
#include "base/text.h"
#include "widgets/parts.h"
#include "widgets/timeline/private.h"

/* A match that is narrower than this many pixels is zoomed to this share of the view. */
#define NARROWEST_MATCH 4
#define ZOOMED_SHARE 12

typedef struct {
  EmTimeline *timeline;
  guint serial;
  EmDigest *digest;
  char *text;
  EmSelection *within; /* Set for an exact name, whose first match in this is wanted. */
  EmSearch *search;
  int first;
} Job;

static void show_match(EmTimeline *self, int match) {
  const EmSearch *search = self->search;
  self->match = match;
  if (match >= 0 && (guint)match < search->owners->len) {
    em_timeline_seek(self, (EmLaneKey){.owner = g_array_index(search->owners, EmPick, match)}, 0);
  } else if (match >= 0) {
    const EmItem item = em_search_item(search, match);
    const EmAxis axis = em_timeline_axis(em_timeline_picture(self));
    if (item.dur > 0 && em_axis_x(&axis, item.ts + item.dur) - em_axis_x(&axis, item.ts) < NARROWEST_MATCH)
      em_document_set_view(
          em_time_canvas_document(EM_TIME_CANVAS(self)),
          (EmRange){item.ts - item.dur * (ZOOMED_SHARE / 2), item.ts + item.dur * (ZOOMED_SHARE / 2)});
    em_timeline_go_to(self, &item);
  }
  em_canvas_invalidate(EM_CANVAS(self));
  g_signal_emit_by_name(self, "search-changed");
}

static void run_job(GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  Job *job = data;
  job->search = em_search_new(job->digest, job->text, job->within != NULL);
  job->first = job->within ? em_search_first_in(job->search, job->within, job->within->range)
               : em_search_count(job->search) ? 0
                                              : -1;
  g_task_return_boolean(task, TRUE);
}

static void on_done(GObject *source, GAsyncResult *result, gpointer data) {
  g_autofree Job *job = data;
  g_autoptr(EmTimeline) self = job->timeline;
  g_autoptr(EmSearch) search = job->search;
  if (job->serial == self->search_serial && gtk_widget_get_root(GTK_WIDGET(self))) {
    self->search = g_steal_pointer(&search);
    show_match(self, job->first);
  }
  em_document_add_work(em_time_canvas_document(EM_TIME_CANVAS(self)), -1);
  em_digest_unref(job->digest);
  g_clear_pointer(&job->within, em_selection_free);
  g_free(job->text);
}

/* Takes `within`. */
static void start(EmTimeline *self, const char *text, EmSelection *within) {
  EmDocument *document = em_time_canvas_document(EM_TIME_CANVAS(self));
  g_autofree char *old = self->query;
  self->query = g_strdup(text);
  self->search_serial++;
  g_clear_pointer(&self->search, em_search_free);
  show_match(self, -1);
  if (!*self->query) {
    g_clear_pointer(&within, em_selection_free);
    return;
  }
  Job *job = g_new(Job, 1);
  *job = (Job){g_object_ref(self), self->search_serial, em_digest_ref(em_document_digest(document)),
               g_strdup(self->query), within};
  em_document_add_work(document, 1);
  g_autoptr(GTask) task = g_task_new(NULL, NULL, on_done, job);
  g_task_set_task_data(task, job, NULL);
  g_task_run_in_thread(task, run_job);
}

void em_timeline_search(EmTimeline *self, const char *name, EmRange range) {
  EmSelection *within = em_selection_copy(em_timeline_picture(self)->selection);
  within->range = range;
  start(self, name ? name : "", within);
}

/* Whether the entry had something new. */
static gboolean take_text(EmTimeline *self, GtkEditable *entry) {
  g_autofree char *shown = em_text_printable(self->query);
  const gboolean is_new = !g_str_equal(gtk_editable_get_text(entry), shown);
  if (is_new)
    start(self, gtk_editable_get_text(entry), NULL);
  return is_new;
}

static void step(EmTimeline *self, int by) {
  const int count = self->search ? (int)em_search_count(self->search) : 0;
  if (count)
    show_match(self, self->match < 0 && by < 0 ? count - 1 : (self->match + by + count) % count);
}

static void on_next(EmTimeline *self) {
  step(self, 1);
}

static void on_previous(EmTimeline *self) {
  step(self, -1);
}

static void on_activate(EmTimeline *self, GtkEditable *entry) {
  if (!take_text(self, entry))
    step(self, 1);
}

static void on_stop(EmTimeline *self) {
  start(self, "", NULL);
  gtk_widget_grab_focus(GTK_WIDGET(self));
}

/* Only a new query is written, so that what is being typed stays. */
static void show_query(GtkEditable *entry, EmTimeline *self) {
  g_autofree char *printable = em_text_printable(self->query);
  if (!self->search && !g_str_equal(gtk_editable_get_text(entry), printable))
    gtk_editable_set_text(entry, printable);
}

static void show_count(GtkLabel *label, EmTimeline *self) {
  const guint count = self->search ? em_search_count(self->search) : 0;
  g_autofree char *text =
      g_strdup_printf(_("%s of %s"), em_format_count(self->match + 1).text, em_format_count(count).text);
  gtk_label_set_text(label, count ? text : self->search ? _("No matches") : "");
}

static void show_button(GtkWidget *button, EmTimeline *self) {
  gtk_widget_set_sensitive(button, self->search && em_search_count(self->search));
}

static void add_button(EmTimeline *self, GtkWidget *box, GtkWidget *button, GCallback clicked) {
  g_signal_connect_object(button, "clicked", clicked, self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self, "search-changed", G_CALLBACK(show_button), button, G_CONNECT_SWAPPED);
  show_button(button, self);
  gtk_box_append(GTK_BOX(box), button);
}

GtkWidget *em_timeline_search_box_new(EmTimeline *self) {
  GtkWidget *box = g_object_new(GTK_TYPE_BOX, "spacing", 3, "hexpand", TRUE, NULL),
            *count = em_label_new("", "numeric"),
            *entry = g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text",
                                  _("Search calls, threads, processes and ids"), "max-width-chars", 36, NULL);
  GtkEventController *shortcuts = gtk_shortcut_controller_new();
  gtk_event_controller_set_propagation_phase(shortcuts, GTK_PHASE_CAPTURE);
  gtk_shortcut_controller_add_shortcut(
      GTK_SHORTCUT_CONTROLLER(shortcuts),
      gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Return, GDK_SHIFT_MASK),
                       gtk_signal_action_new("previous-match")));
  gtk_widget_add_controller(entry, shortcuts);
  g_signal_connect_object(entry, "search-changed", G_CALLBACK(take_text), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(entry, "activate", G_CALLBACK(on_activate), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(entry, "next-match", G_CALLBACK(on_next), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(entry, "previous-match", G_CALLBACK(on_previous), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(entry, "stop-search", G_CALLBACK(on_stop), self, G_CONNECT_SWAPPED);
  g_signal_connect_object(self, "search-changed", G_CALLBACK(show_query), entry, G_CONNECT_SWAPPED);
  g_signal_connect_object(self, "search-changed", G_CALLBACK(show_count), count, G_CONNECT_SWAPPED);
  gtk_box_append(GTK_BOX(box), entry);
  add_button(self, box, em_icon_button_new("go-up-symbolic", _("Previous Match"), NULL),
             G_CALLBACK(on_previous));
  add_button(self, box, em_icon_button_new("go-down-symbolic", _("Next Match"), NULL), G_CALLBACK(on_next));
  gtk_widget_add_css_class(count, "dim-label");
  gtk_box_append(GTK_BOX(box), count);
  return box;
}
