/* The list of samples, and beside it the stack of the selected one. The list is sorted on a thread, so a
 * click on a column's head asks for a new one. */
#include "analysis/views/sample-list.h"
#include "base/error.h"
#include "base/text.h"
#include "widgets/views/view-parts.h"

#define STACK_WIDTH 220

typedef struct {
  EmTableView *samples, *stack;
  GtkWidget *note;
  EmSampleList *list;
  EmTableOrder order; /* Of the list. */
} Samples;

/* A name with the id in the next column. */
static char *format_owner(const EmTable *table, guint32 row, guint column) {
  g_autofree char *name = em_table_format(table, row, column), *id = em_table_format(table, row, column + 1);
  return g_strstrip(g_strjoin(" ", name, id, NULL));
}

static char *format_state(const EmTable *table, guint32 row, guint column) {
  const char *state = em_table_cell(table, row, column).text;
  return em_text_printable(state ? em_sample_state_label(state) : "");
}

/* "parse (inlined)" for the symbol; for the file "reader.c:12", or the library where there is no line. */
static char *format_frame(const EmTable *table, guint32 row, guint column) {
  const char *file = em_table_cell(table, row, EM_STACK_FILE).text,
             *library = em_table_cell(table, row, EM_STACK_LIBRARY).text,
             *kind = em_table_cell(table, row, EM_STACK_KIND).text;
  const double line = em_table_cell(table, row, EM_STACK_LINE).number;
  g_autoptr(GString) text = g_string_new(em_table_cell(table, row, EM_STACK_SYMBOL).text);
  if (kind)
    g_string_append_printf(text, " (%s)", _(kind));
  g_autofree char *name = em_text_printable(text->str);
  if (file && !isnan(line))
    g_string_printf(text, "%s:%.0f", em_text_basename(file), line);
  else
    g_string_assign(text, library ? em_text_basename(library) : "");
  return column == EM_STACK_SYMBOL ? g_steal_pointer(&name) : em_text_printable(text->str);
}

static void show_stack(Samples *self, guint row) {
  g_autoptr(EmTable) stack = em_sample_list_stack(self->list, row);
  em_table_view_set_table(self->stack, stack);
}

static void on_selected(Samples *self, guint row) {
  show_stack(self, row);
  em_table_view_select(self->stack, EM_NO_ROW, TRUE);
}

static EmFunction top_of(const Samples *self, guint row) {
  return em_stack_filter_function(em_sample_walk_filter(self->list->walk),
                                  em_sample_list_get(self->list, row)->function);
}

static EmFunction frame_of(const Samples *self, guint row) {
  const EmTable *stack = em_table_view_table(self->stack);
  return (EmFunction){em_table_cell(stack, row, EM_STACK_SYMBOL).text,
                      em_table_cell(stack, row, EM_STACK_LIBRARY).text};
}

static EmFunction function_at(const Samples *self, const GtkWidget *table, guint row) {
  return table == GTK_WIDGET(self->samples) ? top_of(self, row) : frame_of(self, row);
}

static void on_activated(GtkWidget *table, guint row, Samples *self) {
  const EmFunction function = function_at(self, table, row);
  em_view_show_source(table, function.name, function.library);
}

static void on_menu(GtkWidget *table, guint row, double x, double y, Samples *self) {
  const EmFunction function = function_at(self, table, row);
  em_view_offer_function(table, x, y, function.name, function.library);
}

static gpointer ask(GtkWidget *view) {
  const Samples *self = em_profile_view_state(view);
  const EmTableOrder *order = em_table_view_order(self->samples);
  return g_memdup2(&(EmTableOrder){.column = order->column, .ascending = order->ascending}, sizeof *order);
}

static gpointer compute(const EmRequest *request) {
  return em_sample_list_build(request->digest->recording, request->selection, request->stacks,
                              request->question);
}

/* The selected sample stays selected, but a new order starts at its top. While only the recording grows,
 * nothing scrolls. */
static void show(GtkWidget *view, gpointer result) {
  Samples *self = em_profile_view_state(view);
  g_autoptr(EmSampleList) old = self->list;
  const EmTableOrder *order = em_table_view_order(self->samples);
  const guint32 before = em_table_view_selected(self->samples);
  const gboolean keeps_order =
      order->column == self->order.column && order->ascending == self->order.ascending;
  self->list = result;
  self->order = *order;
  guint32 row = old && keeps_order && before != EM_NO_ROW
                    ? em_sample_list_find(self->list, em_sample_list_get(old, before))
                    : EM_NO_ROW;
  if (row == EM_NO_ROW && self->list->samples->len > 0)
    row = 0;
  em_table_view_set_long(self->samples, self->list);
  em_table_view_select(self->samples, row, old && old->recording == self->list->recording);
  gtk_widget_set_visible(self->note, row == EM_NO_ROW);
  show_stack(self, row);
}

static void free_samples(gpointer data) {
  g_autofree Samples *self = data;
  g_clear_pointer(&self->list, em_sample_list_unref);
}

GtkWidget *em_samples_view_new(EmDocument *document, const EmStackOptions *options) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)em_sample_list_unref, ask, g_free};
  static const EmColumnLook sample_looks[] = {
      {EM_SAMPLE_TIME, 10},
      {EM_SAMPLE_CPU, 3},
      {EM_SAMPLE_PROCESS, 9, TRUE, format_owner, TRUE},
      {EM_SAMPLE_PID},
      {EM_SAMPLE_THREAD, 9, TRUE, format_owner, TRUE},
      {EM_SAMPLE_TID},
      {EM_SAMPLE_STATE, 8, FALSE, format_state},
      {EM_SAMPLE_SYMBOL, 13, TRUE},
      {EM_SAMPLE_LIBRARY},
      {EM_SAMPLE_WEIGHT},
  };
  static const EmColumnLook stack_looks[] = {
      {EM_STACK_DEPTH},   {EM_STACK_SYMBOL, 12, TRUE, format_frame},
      {EM_STACK_LIBRARY}, {EM_STACK_FILE, 10, TRUE, format_frame, TRUE},
      {EM_STACK_LINE},    {EM_STACK_KIND}};
  Samples *self = g_new0(Samples, 1);
  self->samples = EM_TABLE_VIEW(em_table_view_new(document, &em_table_samples));
  self->stack = EM_TABLE_VIEW(em_table_view_new(document, &em_table_sample_stack));
  em_view_set_looks(self->samples, sample_looks, G_N_ELEMENTS(sample_looks));
  em_view_set_looks(self->stack, stack_looks, G_N_ELEMENTS(stack_looks));
  em_table_view_sort(self->samples, EM_SAMPLE_TIME, TRUE);
  em_table_view_sort(self->stack, EM_STACK_DEPTH, TRUE);
  gtk_column_view_column_set_sorter(em_table_view_column(self->stack, EM_STACK_SYMBOL), NULL);
  gtk_column_view_column_set_sorter(em_table_view_column(self->stack, EM_STACK_FILE), NULL);
  GtkWidget *split = em_view_split_new(em_view_with_note(GTK_WIDGET(self->samples), &self->note),
                                       GTK_WIDGET(self->stack), STACK_WIDTH);
  GtkWidget *view = em_profile_view_new(split, self, free_samples, document, &updates, options);
  g_signal_connect_swapped(self->samples, "row-selected", G_CALLBACK(on_selected), self);
  g_signal_connect_object(self->samples, "order-changed", G_CALLBACK(em_profile_view_invalidate), view,
                          G_CONNECT_SWAPPED);
  EmTableView *const tables[] = {self->samples, self->stack};
  for (guint i = 0; i < G_N_ELEMENTS(tables); i++) {
    g_signal_connect(tables[i], "row-activated", G_CALLBACK(on_activated), self);
    g_signal_connect(tables[i], "row-menu", G_CALLBACK(on_menu), self);
  }
  return view;
}
