#include "app/query/query-page.h"

#include "analysis/lanes.h"
#include "analysis/sql-result.h"
#include "app/background.h"
#include "app/document-view.h"
#include "app/query/schema-list.h"
#include "app/state.h"
#include "base/error.h"
#include "base/text.h"
#include "store/sql.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"
#include "widgets/timeline.h"

#define HISTORY_KEY "queries"
#define HISTORY_LENGTH 20
#define LABEL_CHARACTERS 70

/* The page is weak, so that closing it cancels the job. */
typedef struct {
  EmQueryPage *page;
  EmRecording *recording;
  char *sql;
  EmProgress progress;
  gint64 microseconds;
  EmTable *result;
  GError *error;
  int place;
  guint32 row; /* Whose item is sought. */
  EmItem item;
} Job;

struct _EmQueryPage {
  AdwBin parent_instance;
  GtkTextView *editor;
  GtkLabel *status;
  GtkWidget *run, *stop;
  GtkMenuButton *examples, *history;
  AdwBin *results, *schema;
  EmDocument *document;
  Job *running; /* The query whose answer is awaited, or NULL. */
};

G_DEFINE_FINAL_TYPE(EmQueryPage, em_query_page, ADW_TYPE_BIN)

static Job *new_job(EmQueryPage *self) {
  Job *job = g_new0(Job, 1);
  g_set_weak_pointer(&job->page, self);
  job->recording = em_recording_ref(em_document_digest(self->document)->recording);
  return job;
}

static void free_job(Job *job) {
  g_clear_weak_pointer(&job->page);
  g_clear_pointer(&job->result, em_table_unref);
  g_clear_error(&job->error);
  em_recording_unref(job->recording);
  g_free(job->sql);
  g_free(job);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, free_job)

static void show_status(EmQueryPage *self, const char *text, gboolean is_error) {
  g_autofree char *printable = em_text_printable(text);
  gtk_label_set_text(self->status, printable);
  gtk_widget_set_css_classes(GTK_WIDGET(self->status),
                             (const char *[]){is_error ? "error" : "dim-label", NULL});
  gtk_widget_set_visible(self->run, !self->running);
  gtk_widget_set_visible(self->stop, self->running != NULL);
}

static void find_item(gpointer data) {
  Job *job = data;
  job->item = em_sql_result_item(job->result, job->row);
}

static void show_in_timeline(gpointer data) {
  g_autoptr(Job) job = data;
  GtkWidget *view = job->page ? gtk_widget_get_ancestor(GTK_WIDGET(job->page), EM_TYPE_DOCUMENT_VIEW) : NULL;
  if (!view)
    return;
  GtkStack *pages = em_document_view_pages(EM_DOCUMENT_VIEW(view));
  const EmRange span = em_recording_span(job->recording);
  const gint64 ts = CLAMP(em_sql_result_number(job->result, job->row, "ts"), span.from, span.to),
               dur = CLAMP(em_sql_result_number(job->result, job->row, "dur"), 0, span.to - ts),
               margin = dur ? MIN(dur, EM_TIME_MAX / 4) : (span.to - span.from) / 200 + 1;
  gtk_stack_set_visible_child_name(pages, "timeline");
  em_document_set_view(job->page->document, (EmRange){ts - margin, ts + dur + margin});
  GtkWidget *timeline = em_find_mapped(GTK_WIDGET(pages), EM_TYPE_TIMELINE);
  if (timeline && job->item.track)
    em_timeline_reveal(EM_TIMELINE(timeline), &job->item);
  else if (dur)
    em_document_select_range(job->page->document, (EmRange){ts, ts + dur}, FALSE);
}

static gboolean leads_to_timeline(const EmTable *result, guint32 row) {
  return row < result->links->len && em_sql_result_number(result, row, "ts") != EM_UNKNOWN &&
         em_lanes_are_available(result->recording);
}

static void on_row_activated(EmQueryPage *self, guint row, EmTableView *view) {
  if (!leads_to_timeline(em_table_view_table(view), row))
    return;
  Job *job = new_job(self);
  job->result = em_table_ref((EmTable *)em_table_view_table(view));
  job->row = row;
  em_in_background(find_item, show_in_timeline, job);
}

static void show_result(EmQueryPage *self, const Job *job) {
  const guint rows = job->result->links->len;
  GtkWidget *view = em_table_view_new(self->document, job->result->spec);
  em_table_view_keep_widths(EM_TABLE_VIEW(view));
  em_table_view_set_table(EM_TABLE_VIEW(view), job->result);
  g_signal_connect_swapped(view, "row-activated", G_CALLBACK(on_row_activated), self);
  adw_bin_set_child(self->results, view);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text,
                  job->result->is_lower_bound ? _("Only the first %s rows, in %s; “emberline sql” gives all")
                                              : ngettext("%s row in %s", "%s rows in %s", rows),
                  em_format_count(rows).text,
                  em_format_duration((double)job->microseconds * EM_MICROSECOND).text);
  if (leads_to_timeline(job->result, 0))
    g_string_append_printf(text, " · %s", _("Double-click a row to see it in the timeline"));
  show_status(self, text->str, FALSE);
}

/* Underlines the word at fault, if the text is still the one that was run. */
static void point_at_error(EmQueryPage *self, const Job *job) {
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->editor);
  GtkTextIter start, end;
  if (job->place < 0 || gtk_text_buffer_get_modified(buffer))
    return;
  gtk_text_buffer_get_iter_at_offset(buffer, &start, (int)g_utf8_strlen(job->sql, job->place));
  end = start;
  for (gunichar c; gtk_text_iter_forward_char(&end) &&
                   (g_unichar_isalnum(c = gtk_text_iter_get_char(&end)) || c == '_');) {
  }
  gtk_text_buffer_apply_tag_by_name(buffer, "fault", &start, &end);
  gtk_text_buffer_place_cursor(buffer, &start);
  gtk_text_view_scroll_mark_onscreen(self->editor, gtk_text_buffer_get_insert(buffer));
  gtk_widget_grab_focus(GTK_WIDGET(self->editor));
}

static void remember(const char *sql) {
  g_auto(GStrv) earlier = em_state_get_list(HISTORY_KEY);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add(builder, sql);
  for (guint i = 0; earlier[i] && i + 1 < HISTORY_LENGTH; i++)
    if (!g_str_equal(earlier[i], sql))
      g_strv_builder_add(builder, earlier[i]);
  g_auto(GStrv) queries = g_strv_builder_end(builder);
  em_state_set_list(HISTORY_KEY, queries);
  em_state_save();
}

static void answer(gpointer data) {
  Job *job = data;
  const gint64 start = g_get_monotonic_time();
  job->result = em_sql_result_build(job->recording, job->sql, &job->progress, &job->place, &job->error);
  job->microseconds = g_get_monotonic_time() - start;
}

static void on_answered(gpointer data) {
  g_autoptr(Job) job = data;
  EmQueryPage *self = job->page;
  if (!self || self->running != job)
    return;
  self->running = NULL;
  if (job->result) {
    remember(job->sql);
    show_result(self, job);
    return;
  }
  g_autofree char *text = em_sql_locate_error(job->error->message, job->sql, job->place);
  adw_bin_set_child(self->results, NULL);
  show_status(self, text, job->error->code != EM_ERROR_CANCELLED);
  point_at_error(self, job);
}

static void stop(GtkWidget *widget, const char *action, GVariant *unused) {
  if (EM_QUERY_PAGE(widget)->running)
    em_progress_cancel(&EM_QUERY_PAGE(widget)->running->progress);
}

static void run(GtkWidget *widget, const char *action, GVariant *given) {
  EmQueryPage *self = EM_QUERY_PAGE(widget);
  GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->editor);
  GtkTextIter start, end;
  if (given) {
    /* As a step that can be undone. */
    gtk_text_buffer_begin_user_action(buffer);
    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_text_buffer_delete(buffer, &start, &end);
    gtk_text_buffer_insert(buffer, &start, g_variant_get_string(given, NULL), -1);
    gtk_text_buffer_end_user_action(buffer);
  }
  stop(widget, NULL, NULL);
  gtk_text_buffer_get_bounds(buffer, &start, &end);
  gtk_text_buffer_remove_all_tags(buffer, &start, &end);
  gtk_text_buffer_set_modified(buffer, FALSE);
  self->running = new_job(self);
  self->running->sql = gtk_text_buffer_get_text(buffer, &start, &end, FALSE);
  show_status(self, _("Running…"), FALSE);
  em_in_background(answer, on_answered, self->running);
}

static void insert(GtkWidget *widget, const char *action, GVariant *text) {
  GtkTextView *editor = EM_QUERY_PAGE(widget)->editor;
  gtk_text_buffer_insert_interactive_at_cursor(gtk_text_view_get_buffer(editor),
                                               g_variant_get_string(text, NULL), -1, TRUE);
  gtk_widget_grab_focus(GTK_WIDGET(editor));
}

static void add_query(GMenu *menu, const char *title, const char *sql) {
  g_autoptr(GString) label = g_string_new(title);
  g_string_replace(label, "_", "__", 0);
  g_autoptr(GMenuItem) item = g_menu_item_new(label->str, NULL);
  g_menu_item_set_action_and_target(item, "query.use", "s", sql);
  g_menu_append_item(menu, item);
}

static void list_examples(GtkMenuButton *button, gpointer self) {
  const EmCatalog *catalog = em_document_digest(EM_QUERY_PAGE(self)->document)->catalog;
  g_autoptr(GMenu) menu = g_menu_new();
  for (const EmSqlExample *example = em_sql_examples; example->title; example++)
    if (!example->needs || em_catalog_count_rows(catalog, example->needs) > 0)
      add_query(menu, _(example->title), example->sql);
  gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));
}

static void list_history(GtkMenuButton *button, gpointer self) {
  g_auto(GStrv) queries = em_state_get_list(HISTORY_KEY);
  g_autoptr(GMenu) menu = g_menu_new();
  for (char **sql = queries; *sql; sql++) {
    const gboolean is_long = g_utf8_strlen(*sql, -1) > LABEL_CHARACTERS;
    g_autofree char *start = g_utf8_substring(*sql, 0, is_long ? LABEL_CHARACTERS : -1);
    g_autofree char *title = g_strconcat(g_strdelimit(start, "\n\r\t", ' '), is_long ? "…" : "", NULL);
    add_query(menu, title, *sql);
  }
  if (!*queries)
    g_menu_append(menu, _("No Queries Yet"), "query.none");
  gtk_menu_button_set_menu_model(button, G_MENU_MODEL(menu));
}

static void on_map(EmQueryPage *self) {
  if (!adw_bin_get_child(self->schema))
    adw_bin_set_child(self->schema, em_schema_list_new(em_document_digest(self->document)->recording));
}

static gboolean grab_focus(GtkWidget *widget) {
  return gtk_widget_grab_focus(GTK_WIDGET(EM_QUERY_PAGE(widget)->editor));
}

static void dispose(GObject *object) {
  stop(GTK_WIDGET(object), NULL, NULL);
  EM_QUERY_PAGE(object)->running = NULL;
  g_clear_object(&EM_QUERY_PAGE(object)->document);
  G_OBJECT_CLASS(em_query_page_parent_class)->dispose(object);
}

static void em_query_page_class_init(EmQueryPageClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = dispose;
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/io/github/emberline/Emberline/query/query-page.ui");
  gtk_widget_class_bind_template_child(widget_class, EmQueryPage, editor);
  gtk_widget_class_bind_template_child(widget_class, EmQueryPage, status);
  gtk_widget_class_bind_template_child(widget_class, EmQueryPage, run);
  gtk_widget_class_bind_template_child(widget_class, EmQueryPage, stop);
  gtk_widget_class_bind_template_child(widget_class, EmQueryPage, examples);
  gtk_widget_class_bind_template_child(widget_class, EmQueryPage, history);
  gtk_widget_class_bind_template_child(widget_class, EmQueryPage, results);
  gtk_widget_class_bind_template_child(widget_class, EmQueryPage, schema);
  gtk_widget_class_install_action(widget_class, "query.run", NULL, run);
  gtk_widget_class_install_action(widget_class, "query.use", "s", run);
  gtk_widget_class_install_action(widget_class, "query.stop", NULL, stop);
  gtk_widget_class_install_action(widget_class, "query.insert", "s", insert);
}

static void em_query_page_init(EmQueryPage *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  gtk_text_buffer_create_tag(gtk_text_view_get_buffer(self->editor), "fault", "underline",
                             PANGO_UNDERLINE_ERROR, "background", "rgba(224, 27, 36, 0.2)", NULL);
  gtk_menu_button_set_create_popup_func(self->examples, list_examples, self, NULL);
  gtk_menu_button_set_create_popup_func(self->history, list_history, self, NULL);
  g_signal_connect_after(self, "map", G_CALLBACK(on_map), NULL);
}

GtkWidget *em_query_page_new(EmDocument *document) {
  EmQueryPage *self = g_object_new(EM_TYPE_QUERY_PAGE, NULL);
  self->document = g_object_ref(document);
  return GTK_WIDGET(self);
}
