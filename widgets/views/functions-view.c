/* The list of functions, and beside it the callers and callees of the selected one. Activating one of those
 * selects it in the list; activating a row of the list opens its source. */
#include "analysis/views/function-list.h"
#include "base/error.h"
#include "widgets/views/view-parts.h"

#define CALLS_WIDTH 240

/* A list, whose ids are those of its own costs. */
typedef struct {
  EmCosts *costs;
  EmTable *table;
  GArray *ids; /* guint32: each row's function. */
} List;

/* The callers and callees of a function: at first as a question, without lists. */
typedef struct {
  EmCosts *costs; /* May be NULL. */
  guint32 function;
  List *callers, *callees;
} Calls;

typedef struct {
  EmTableView *tables[EM_N_FUNCTION_LISTS];
  GtkWidget *notes[EM_N_FUNCTION_LISTS];
  List *lists[EM_N_FUNCTION_LISTS];
  GtkWidget *calls; /* A view of its own, so that a click in the list waits for no analysis. */
  guint32 chosen;   /* A function of the whole list, or 0. */
} Functions;

static List *list_new(EmCosts *costs, EmFunctionListKind kind, guint32 function) {
  List *list = g_new(List, 1);
  list->costs = em_costs_ref(costs);
  list->ids = g_array_new(FALSE, FALSE, sizeof(guint32));
  list->table = em_function_list_new(costs, kind, function, list->ids);
  return list;
}

static void list_free(List *list) {
  em_costs_unref(list->costs);
  em_table_unref(list->table);
  g_array_unref(list->ids);
  g_free(list);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(List, list_free)

/* Takes `list`. */
static void set_list(Functions *self, EmFunctionListKind kind, List *list) {
  g_clear_pointer(&self->lists[kind], list_free);
  self->lists[kind] = list;
  em_table_view_set_table(self->tables[kind], list->table);

  gtk_widget_set_visible(self->notes[kind],
                         list->ids->len == 0 && (self->chosen || kind == EM_ALL_FUNCTIONS));
}

static void free_calls(gpointer data) {
  g_autofree Calls *calls = data;
  g_clear_pointer(&calls->costs, em_costs_unref);
  g_clear_pointer(&calls->callers, list_free);
  g_clear_pointer(&calls->callees, list_free);
}

static gpointer ask_calls(GtkWidget *view) {
  const Functions *self = em_profile_view_state(view);
  const List *all = self->lists[EM_ALL_FUNCTIONS];
  return g_memdup2(&(Calls){all ? em_costs_ref(all->costs) : NULL, self->chosen}, sizeof(Calls));
}

static gpointer compute_calls(const EmRequest *request) {
  const Calls *asked = request->question;
  Calls *calls = g_new0(Calls, 1);
  if (asked->costs) {
    calls->callers = list_new(asked->costs, EM_CALLERS, asked->function);
    calls->callees = list_new(asked->costs, EM_CALLEES, asked->function);
  }
  return calls;
}

static void show_calls(GtkWidget *view, gpointer result) {
  Calls *calls = result;
  if (calls->callers) {
    set_list(em_profile_view_state(view), EM_CALLERS, g_steal_pointer(&calls->callers));
    set_list(em_profile_view_state(view), EM_CALLEES, g_steal_pointer(&calls->callees));
  }
  free_calls(calls);
}

static void follow_choice(Functions *self, gboolean scrolls) {
  for (EmFunctionListKind kind = EM_CALLERS; scrolls && kind <= EM_CALLEES; kind++)
    em_table_view_select(self->tables[kind], EM_NO_ROW, TRUE);
  em_profile_view_invalidate(self->calls);
}

static void on_selected(Functions *self, guint row) {
  self->chosen = g_array_index(self->lists[EM_ALL_FUNCTIONS]->ids, guint32, row);
  follow_choice(self, TRUE);
}

/* To the function of that name, or else to the first on the screen. `function` may be NULL. */
static void go_to(Functions *self, const EmFunction *function, gboolean center) {
  const List *all = self->lists[EM_ALL_FUNCTIONS];
  EmTableView *table = self->tables[EM_ALL_FUNCTIONS];
  self->chosen = function ? em_costs_find(all->costs, function->name, function->library) : 0;
  if (!self->chosen && all->ids->len > 0) {
    g_autoptr(GArray) rows = em_table_order(all->table, em_table_view_order(table));
    self->chosen = g_array_index(all->ids, guint32, g_array_index(rows, EmShownRow, 0).row);
  }
  guint32 row = 0;
  while (row < all->ids->len && g_array_index(all->ids, guint32, row) != self->chosen)
    row++;
  em_table_view_select(table, row, center);
  follow_choice(self, center);
}

static const EmFunction *function_at(const Functions *self, const EmTableView *table, guint row) {
  EmFunctionListKind kind = EM_ALL_FUNCTIONS;
  while (kind < EM_CALLEES && self->tables[kind] != table)
    kind++;
  return em_costs_function(self->lists[kind]->costs, g_array_index(self->lists[kind]->ids, guint32, row));
}

static void on_activated(EmTableView *table, guint row, Functions *self) {
  const EmFunction *function = function_at(self, table, row);
  if (table == self->tables[EM_ALL_FUNCTIONS])
    em_view_show_source(GTK_WIDGET(table), function->name, function->library);
  else
    go_to(self, function, TRUE);
}

static void on_menu(EmTableView *table, guint row, double x, double y, Functions *self) {
  const EmFunction *function = function_at(self, table, row);
  em_view_offer_function(GTK_WIDGET(table), x, y, function->name, function->library);
}

static gpointer compute(const EmRequest *request) {
  g_autoptr(EmCosts) costs = em_costs_build(request->digest->recording, request->selection, request->stacks);
  return list_new(costs, EM_ALL_FUNCTIONS, 0);
}

/* While only the recording grows, nothing scrolls. */
static void show(GtkWidget *view, gpointer result) {
  Functions *self = em_profile_view_state(view);
  g_autoptr(List) old = g_steal_pointer(&self->lists[EM_ALL_FUNCTIONS]);
  List *list = result;
  set_list(self, EM_ALL_FUNCTIONS, list);
  go_to(self, old && self->chosen ? em_costs_function(old->costs, self->chosen) : NULL,
        old && old->costs->recording == list->costs->recording);
}

static void free_functions(gpointer data) {
  g_autofree Functions *self = data;
  for (guint kind = 0; kind < EM_N_FUNCTION_LISTS; kind++)
    g_clear_pointer(&self->lists[kind], list_free);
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
    g_signal_connect_swapped(table, "row-selected", G_CALLBACK(on_selected), self);
  } else {
    em_view_set_looks(self->tables[kind], call_looks, G_N_ELEMENTS(call_looks));
    gtk_label_set_text(GTK_LABEL(self->notes[kind]), kind == EM_CALLERS ? _("No callers") : _("No callees"));
  }
  g_signal_connect(table, "row-activated", G_CALLBACK(on_activated), self);
  g_signal_connect(table, "row-menu", G_CALLBACK(on_menu), self);
  return noted;
}

GtkWidget *em_functions_view_new(EmDocument *document, const EmStackOptions *options) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)list_free},
                              call_updates = {compute_calls, show_calls, free_calls, ask_calls, free_calls};
  Functions *self = g_new0(Functions, 1);
  GtkWidget *calls = g_object_new(GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL, "start-child",
                                  add_list(self, document, EM_CALLERS), "end-child",
                                  add_list(self, document, EM_CALLEES), NULL);
  self->calls = em_profile_view_new(calls, self, NULL, document, &call_updates, NULL);
  return em_profile_view_new(
      em_view_split_new(add_list(self, document, EM_ALL_FUNCTIONS), self->calls, CALLS_WIDTH), self,
      free_functions, document, &updates, options);
}
