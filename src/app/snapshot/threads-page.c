#include "app/snapshot/threads-page.h"

#include "analysis/facts.h"
#include "analysis/names.h"
#include "analysis/snapshot/tables.h"
#include "base/error.h"
#include "base/text.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"
#include "widgets/updater.h"

#define KEY "em-threads-page"
#define DETAILS_WIDTH 360
/* Of a deeper stack the middle is left out, since each frame costs widgets. */
#define STEPS_SHOWN 200

typedef struct {
  EmLooks *looks;
  EmTable *table;
  GArray *rows; /* EmLookGroup */
} Result;

typedef struct {
  EmTableView *view;
  GtkBox *details;
  GtkLabel *summary;
  Result *result;
} Page;

static void free_result(gpointer data) {
  Result *result = data;
  em_table_unref(result->table);
  em_looks_free(result->looks);
  g_array_unref(result->rows);
  g_free(result);
}

static void free_page(gpointer data) {
  Page *page = data;
  g_clear_pointer(&page->result, free_result);
  g_free(page);
}

static GtkWidget *make_text(const char *text, const char *css_class) {
  g_autofree char *printable = em_text_printable(text);
  return g_object_new(GTK_TYPE_LABEL, "label", printable, "xalign", 0.0, "wrap", TRUE, "wrap-mode",
                      PANGO_WRAP_WORD_CHAR, "selectable", TRUE, "can-focus", FALSE, "css-classes",
                      (const char *[]){css_class, NULL}, NULL);
}

static GtkWidget *make_step(const EmStep *step) {
  g_autofree char *place = em_step_place(step);
  if (!place)
    return make_text(step->name, NULL);
  GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12), *name = make_text(step->name, NULL),
            *where = em_label_new(place, "dim-label");
  gtk_widget_set_hexpand(name, TRUE);
  g_object_set(where, "valign", GTK_ALIGN_START, "tooltip-text", place, NULL);
  gtk_box_append(GTK_BOX(row), name);
  gtk_box_append(GTK_BOX(row), where);
  return row;
}

static void add_steps(GtkBox *details, const EmThreadLook *look, EmStepKind kind, const char *title) {
  g_autoptr(GPtrArray) steps = g_ptr_array_new();
  for (guint i = 0; i < look->steps->len; i++)
    if (em_look_step(look, i)->kind == kind)
      g_ptr_array_add(steps, (gpointer)em_look_step(look, i));
  if (steps->len == 0)
    return;
  GtkBox *list = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 3));
  gtk_box_append(list, em_label_new(title, "heading"));
  for (guint i = 0; i < steps->len; i++) {
    if (i == STEPS_SHOWN / 2 && steps->len > STEPS_SHOWN) {
      const guint more = steps->len - STEPS_SHOWN;
      g_autofree char *note = g_strdup_printf(ngettext("%u more frame", "%u more frames", more), more);
      gtk_box_append(list, make_text(note, "dim-label"));
      i += more;
    }
    gtk_box_append(list, make_step(steps->pdata[i]));
  }
  gtk_box_append(details, GTK_WIDGET(list));
}

static void add_id(GArray *facts, const char *name, gint64 id, gint64 inner) {
  const EmLabel outer = em_label("%" G_GINT64_FORMAT, id);
  g_autofree char *both = g_strdup_printf(_("%s (%s inside its container)"), outer.text,
                                          em_label("%" G_GINT64_FORMAT, inner).text);
  em_facts_add(facts, name, id == EM_UNKNOWN ? NULL : inner == EM_UNKNOWN || inner == id ? outer.text : both);
}

/* What all looks of a group have in common. */
static EmThreadLook merge(const EmThreadLook *looks, guint32 count) {
  EmThreadLook all = *looks;
  for (const EmThreadLook *look = looks + 1; look < looks + count; look++) {
    all.realtime = look->realtime == all.realtime ? all.realtime : EM_UNKNOWN;
    all.pid = look->pid == all.pid ? all.pid : EM_UNKNOWN;
    all.tid = look->tid == all.tid ? all.tid : EM_UNKNOWN;
    all.state = g_strcmp0(look->state, all.state) == 0 ? all.state : NULL;
    all.cgroup = g_strcmp0(look->cgroup, all.cgroup) == 0 ? all.cgroup : NULL;
    all.title = g_strcmp0(look->title, all.title) == 0 ? all.title : NULL;
    all.gaps |= look->gaps;
  }
  return all;
}

static GtkWidget *make_facts(const EmThreadLook *look) {
  g_autoptr(GArray) facts = em_facts_new();
  g_autofree char *time = em_look_time(look);
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 3, "column-spacing", 16, NULL);
  em_facts_add(facts, _("Event"), look->title);
  em_facts_add(facts, _("State"), look->state ? em_state_label(look->state) : NULL);
  add_id(facts, _("TID"), look->tid, look->inner_tid);
  add_id(facts, _("PID"), look->pid, look->inner_pid);
  em_facts_add(facts, _("Cgroup"), look->cgroup);
  em_facts_add(facts, _("Time"), time);
  for (int i = 0; i < (int)facts->len; i++) {
    const EmFact *fact = &g_array_index(facts, EmFact, i);
    GtkWidget *name = g_object_new(GTK_TYPE_LABEL, "label", fact->name, "xalign", 0.0, "yalign", 0.0, NULL);
    gtk_widget_add_css_class(name, "dim-label");
    gtk_grid_attach(grid, name, 0, i, 1, 1);
    gtk_grid_attach(grid, make_text(fact->value, "numeric"), 1, i, 1, 1);
  }
  return GTK_WIDGET(grid);
}

static void show_row(GtkWidget *widget, guint row) {
  const Page *page = g_object_get_data(G_OBJECT(widget), KEY);
  em_box_clear(page->details);
  if (!page->result || row >= page->result->rows->len)
    return;
  const EmLookGroup group = g_array_index(page->result->rows, EmLookGroup, row);
  const EmThreadLook look = merge(em_looks_get(page->result->looks, group.first), group.count);
  g_autofree char *name = em_looks_name_group(page->result->looks, group),
                  *reason = em_gaps_explain(look.gaps);
  if (name)
    gtk_box_append(page->details, make_text(name, "title-4"));
  gtk_box_append(page->details, make_facts(&look));
  if (reason)
    gtk_box_append(page->details, make_text(reason, "warning"));
  add_steps(page->details, &look, EM_STEP_KERNEL, _("Kernel Stack"));
  add_steps(page->details, &look, EM_STEP_USER, _("User Stack"));
  if (group.count == 1)
    add_steps(page->details, &look, EM_STEP_NOTE, _("Notes"));
  if (look.pid != EM_UNKNOWN || look.tid != EM_UNKNOWN)
    add_steps(page->details, &look, EM_STEP_PROCESS, _("Process Chain"));
}

static gpointer compute(const EmRequest *request) {
  Result *result = g_new(Result, 1);
  result->looks = em_looks_new(request->digest->recording, request->selection);
  result->rows = g_array_new(FALSE, FALSE, sizeof(EmLookGroup));
  result->table = em_looks_tabulate(result->looks, result->rows);
  return result;
}

static void show(GtkWidget *widget, gpointer result) {
  Page *page = g_object_get_data(G_OBJECT(widget), KEY);
  g_clear_pointer(&page->result, free_result);
  page->result = result;
  const guint stacks = page->result->looks->groups->len;
  g_autofree char *summary =
      g_strdup_printf(ngettext("%u distinct stack", "%u distinct stacks", stacks), stacks);
  gtk_label_set_text(page->summary, summary);
  em_table_view_set_table(page->view, page->result->table);
  em_table_view_select(page->view, stacks ? 0 : EM_NO_ROW, FALSE);
  show_row(widget, 0);
}

static void on_filter_changed(GtkEditable *entry, EmTableView *view) {
  em_table_view_set_filter(view, gtk_editable_get_text(entry));
}

static GtkWidget *make_list(Page *page, EmDocument *document) {
  /* The page fills the table, since it needs the looks behind the rows too. */
  static EmTableSpec spec;
  spec = em_table_thread_groups;
  spec.fill = NULL;
  GtkWidget *list = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0),
            *head = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12),
            *filter = g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text", _("Filter threads"), NULL);
  page->view = EM_TABLE_VIEW(em_table_view_new(document, &spec));
  page->summary = GTK_LABEL(em_label_new("", "dim-label"));
  g_object_set(head, "margin-start", 12, "margin-end", 6, "margin-top", 6, "margin-bottom", 6, NULL);
  gtk_widget_set_hexpand(GTK_WIDGET(page->summary), TRUE);
  gtk_widget_set_vexpand(GTK_WIDGET(page->view), TRUE);
  g_signal_connect_object(filter, "search-changed", G_CALLBACK(on_filter_changed), page->view, 0);
  gtk_box_append(GTK_BOX(head), GTK_WIDGET(page->summary));
  gtk_box_append(GTK_BOX(head), filter);
  gtk_box_append(GTK_BOX(list), head);
  gtk_box_append(GTK_BOX(list), GTK_WIDGET(page->view));
  return list;
}

GtkWidget *em_threads_page_new(EmDocument *document) {
  static const EmUpdaterClass updates = {compute, show, free_result};
  Page *page = g_new0(Page, 1);
  page->details = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 12));
  gtk_widget_add_css_class(GTK_WIDGET(page->details), "details");
  GtkWidget *side = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", page->details, "hscrollbar-policy",
                                 GTK_POLICY_NEVER, "width-request", DETAILS_WIDTH, NULL);
  GtkWidget *widget =
      g_object_new(GTK_TYPE_PANED, "start-child", make_list(page, document), "end-child", side,
                   "resize-end-child", FALSE, "shrink-start-child", FALSE, "shrink-end-child", FALSE, NULL);
  g_object_set_data_full(G_OBJECT(widget), KEY, page, free_page);
  g_signal_connect_object(page->view, "row-selected", G_CALLBACK(show_row), widget, G_CONNECT_SWAPPED);
  em_updater_attach(widget, document, &updates, NULL, NULL);
  return widget;
}
