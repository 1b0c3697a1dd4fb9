/* The list of functions, and beside it the callers and callees of the selected one. Activating one of those
 * selects it in the list; activating a row of the list opens its source. */
#include "analysis/views/function-list.h"
#include "base/error.h"
#include "widgets/views/view-parts.h"

#define CALLS_WIDTH 240

typedef struct {
  EmCosts *costs;
  EmTable *table;
  GArray *ids; /* guint32: each row's function. */
} Result;

typedef struct {
  EmTableView *tables[EM_N_FUNCTION_LISTS];
  GArray *ids[EM_N_FUNCTION_LISTS];
  GtkWidget *notes[EM_N_FUNCTION_LISTS];
  EmCosts *costs;
  guint32 chosen; /* A function, or 0. */
} Functions;

static GArray *ids_new(void) {
  return g_array_new(FALSE, FALSE, sizeof(guint32));
}

static void set_list(Functions *self, EmFunctionListKind kind, EmTable *table, GArray *ids) {
  g_clear_pointer(&self->ids[kind], g_array_unref);
  self->ids[kind] = g_array_ref(ids);
  em_table_view_set_table(self->tables[kind], table);
  gtk_widget_set_visible(self->notes[kind], ids->len == 0 && (self->chosen || kind == EM_ALL_FUNCTIONS));
}

static void choose(Functions *self, guint32 function) {
  self->chosen = function;
  for (EmFunctionListKind kind = EM_CALLERS; kind <= EM_CALLEES; kind++) {
    g_autoptr(GArray) ids = ids_new();
    g_autoptr(EmTable) table = em_function_list_new(self->costs, kind, function, ids);
    set_list(self, kind, table, ids);
    em_table_view_select(self->tables[kind], EM_NO_ROW, FALSE);
  }
}

static void go_to(Functions *self, guint32 function, gboolean center) {
  const GArray *ids = self->ids[EM_ALL_FUNCTIONS];
  guint32 row = 0;
  while (row < ids->len && g_array_index(ids, guint32, row) != function)
    row++;
  em_table_view_select(self->tables[EM_ALL_FUNCTIONS], row < ids->len ? row : EM_NO_ROW, center);
  choose(self, function);
}

static guint32 function_at(const Functions *self, const EmTableView *table, guint row) {
  EmFunctionListKind kind = EM_ALL_FUNCTIONS;
  while (kind < EM_CALLEES && self->tables[kind] != table)
    kind++;
  return g_array_index(self->ids[kind], guint32, row);
}

static void on_selected(EmTableView *table, guint row, Functions *self) {
  choose(self, function_at(self, table, row));
}

static void on_activated(EmTableView *table, guint row, Functions *self) {
  const guint32 id = function_at(self, table, row);
  const EmFunction *function = em_costs_function(self->costs, id);
  if (table == self->tables[EM_ALL_FUNCTIONS])
    em_view_show_source(GTK_WIDGET(table), function->name, function->library);
  else
    go_to(self, id, TRUE);
}

static void on_menu(EmTableView *table, guint row, double x, double y, Functions *self) {
  const EmFunction *function = em_costs_function(self->costs, function_at(self, table, row));
  em_view_offer_function(GTK_WIDGET(table), x, y, function->name, function->library);
}

static gpointer compute(const EmRequest *request) {
  Result *result = g_new(Result, 1);
  result->costs = em_costs_build(request->digest->recording, request->selection, request->stacks);
  result->ids = ids_new();
  result->table = em_function_list_new(result->costs, EM_ALL_FUNCTIONS, 0, result->ids);
  return result;
}

static void free_result(gpointer data) {
  g_autofree Result *result = data;
  g_clear_pointer(&result->costs, em_costs_free);
  em_table_unref(result->table);
  g_array_unref(result->ids);
}

/* The function of the first row on the screen, or 0. */
static guint32 find_first(const Functions *self, const EmTable *table) {
  g_autoptr(GArray) rows = em_table_order(table, em_table_view_order(self->tables[EM_ALL_FUNCTIONS]));
  return rows->len ? function_at(self, self->tables[EM_ALL_FUNCTIONS], g_array_index(rows, EmShownRow, 0).row)
                   : 0;
}

static void show(GtkWidget *view, gpointer data) {
  Functions *self = em_profile_view_state(view);
  Result *result = data;
  g_autoptr(EmCosts) old = self->costs;
  self->costs = g_steal_pointer(&result->costs);
  const EmFunction *before = old && self->chosen ? em_costs_function(old, self->chosen) : NULL;
  const guint32 same = before ? em_costs_find(self->costs, before->name, before->library) : 0;
  set_list(self, EM_ALL_FUNCTIONS, result->table, result->ids);
  go_to(self, same ? same : find_first(self, result->table), old && old->recording == self->costs->recording);
  free_result(result);
}

static void free_functions(gpointer data) {
  g_autofree Functions *self = data;
  g_clear_pointer(&self->costs, em_costs_free);
  for (guint kind = 0; kind < EM_N_FUNCTION_LISTS; kind++)
    g_clear_pointer(&self->ids[kind], g_array_unref);
}

static GtkWidget *add_list(Functions *self, EmDocument *document, EmFunctionListKind kind) {
  static const EmColumnLook all_looks[] = {{EM_FUNCTION_SYMBOL, 14, TRUE}, {EM_FUNCTION_LIBRARY, 11}},
                            call_looks[] = {{EM_FUNCTION_SYMBOL, 9, TRUE},
                                            {EM_FUNCTION_OWN},
                                            {EM_FUNCTION_SAMPLES},
                                            {EM_FUNCTION_LIBRARY}};
  GtkWidget *table = em_table_view_new(document, &em_function_list_specs[kind]),
            *noted = em_view_with_note(table, &self->notes[kind]);
  self->tables[kind] = EM_TABLE_VIEW(table);
  if (kind == EM_ALL_FUNCTIONS) {
    em_view_set_looks(self->tables[kind], all_looks, G_N_ELEMENTS(all_looks));
    g_signal_connect(table, "row-selected", G_CALLBACK(on_selected), self);
  } else {
    em_view_set_looks(self->tables[kind], call_looks, G_N_ELEMENTS(call_looks));
    gtk_label_set_text(GTK_LABEL(self->notes[kind]), kind == EM_CALLERS ? _("No callers") : _("No callees"));
  }
  g_signal_connect(table, "row-activated", G_CALLBACK(on_activated), self);
  g_signal_connect(table, "row-menu", G_CALLBACK(on_menu), self);
  return noted;
}

GtkWidget *em_functions_view_new(EmDocument *document, const EmStackOptions *options) {
  static const EmUpdaterClass updates = {compute, show, free_result};
  Functions *self = g_new0(Functions, 1);
  GtkWidget *calls = g_object_new(GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL, "start-child",
                                  add_list(self, document, EM_CALLERS), "end-child",
                                  add_list(self, document, EM_CALLEES), NULL);
  return em_profile_view_new(
      em_view_split_new(add_list(self, document, EM_ALL_FUNCTIONS), calls, CALLS_WIDTH), self, free_functions,
      document, &updates, options);
}
