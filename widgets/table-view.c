#include "widgets/table-view.h"

#include "base/error.h"
#include "widgets/table-cell.h"
#include "widgets/table-columns.h"
#include "widgets/table-marks.h"
#include "widgets/updater.h"

#define MENU_INDENT 60

struct _EmTableView {
  AdwBin parent_instance;
  EmDocument *document;
  const EmTableSpec *spec;
  EmTable *table;
  EmTableOrder order;
  guint8 *open;
  char *filter;
  GtkColumnView *view;
  EmRowModel *model;
  GtkSelectionModel *selection;
  gboolean opens_new_rows;
  gboolean is_replacing; /* Its table, so that changes of the selection are not the user's. */
  EmSampleList *list;    /* Held by the model; NULL unless it stands in for the table. */
};

G_DEFINE_FINAL_TYPE(EmTableView, em_table_view, ADW_TYPE_BIN)

static guint32 row_at(EmTableView *self, guint position) {
  return self->list ? position : g_array_index(em_row_model_rows(self->model), EmShownRow, position).row;
}

static GtkWidget *list_of(EmTableView *self) {
  return gtk_widget_get_last_child(GTK_WIDGET(self->view));
}

static void show_name(GtkWidget *cell, const EmRowItem *item, gpointer data) {
  EmTableView *self = data;
  em_name_cell_show(cell, self->document ? em_document_digest(self->document) : NULL, item,
                    item->table == self->table && self->open[item->shown.row]);
}

static void refresh(EmTableView *self) {
  if (!self->table || self->list)
    return;
  self->order.open = self->open;
  self->order.filter = self->filter;
  em_row_model_set(self->model, self->table, em_table_order(self->table, &self->order));
}

void em_table_view_set_table(EmTableView *self, EmTable *table) {
  g_autoptr(EmTable) old = self->table;
  g_autofree guint8 *old_marks = self->open;
  const GArray *shown = em_row_model_rows(self->model);
  g_autoptr(GtkBitset) before = gtk_selection_model_get_selection(self->selection),
                       after = gtk_bitset_new_empty();
  for (guint position = 0; position < shown->len; position++)
    old_marks[row_at(self, position)] |= gtk_bitset_contains(before, position) ? EM_ROW_SELECTED : 0;
  for (guint32 row = 0; old && self->opens_new_rows && row < old->links->len; row++)
    old_marks[row] |= EM_ROW_SEEN;
  g_autofree guint8 *marks = em_table_carry_marks(old, old_marks, table);
  self->table = em_table_ref(table);
  self->open = g_new0(guint8, table->links->len + 1);
  for (guint32 row = 0; row < table->links->len; row++)
    self->open[row] = marks[row] & EM_ROW_OPEN || (self->opens_new_rows && !(marks[row] & EM_ROW_SEEN));

  self->is_replacing = TRUE;
  refresh(self);
  shown = em_row_model_rows(self->model);
  for (guint position = 0; position < shown->len; position++)
    if (marks[row_at(self, position)] & EM_ROW_SELECTED)
      gtk_bitset_add(after, position);
  g_autoptr(GtkBitset) all = gtk_bitset_new_range(0, shown->len);
  gtk_selection_model_set_selection(self->selection, after, all);
  self->is_replacing = FALSE;
  g_signal_emit_by_name(self, "table-changed");
}

void em_table_view_set_long(EmTableView *self, EmSampleList *list) {
  self->is_replacing = TRUE;
  g_clear_pointer(&self->table, em_table_unref);
  self->table = em_sample_list_slice(list, 0, 0);
  self->list = list;
  em_row_model_set_long(self->model, list);
  self->is_replacing = FALSE;
}

const EmTable *em_table_view_table(EmTableView *self) {
  return self->table;
}

void em_table_view_set_top(EmTableView *self, guint top) {
  self->order.top = top;
  refresh(self);
}

void em_table_view_set_filter(EmTableView *self, const char *text) {
  g_free(self->filter);
  self->filter = g_strdup(text);
  refresh(self);
}

void em_table_view_open_new_rows(EmTableView *self, gboolean opens) {
  self->opens_new_rows = opens;
}

void em_table_view_fit_height(EmTableView *self, int most) {
  GtkScrolledWindow *scroller = GTK_SCROLLED_WINDOW(adw_bin_get_child(ADW_BIN(self)));
  gtk_scrolled_window_set_propagate_natural_height(scroller, TRUE);
  gtk_scrolled_window_set_max_content_height(scroller, most);
}

void em_table_view_keep_widths(EmTableView *self) {
  gtk_scrollable_set_hscroll_policy(GTK_SCROLLABLE(self->view), GTK_SCROLL_NATURAL);
}

void em_table_view_reveal(EmTableView *self, guint32 row, gboolean select) {
  if (!self->table || row >= self->table->links->len)
    return;
  for (guint32 above = row; (above = em_table_link(self->table, above)->parent) != EM_NO_ROW;)
    self->open[above] = TRUE;
  refresh(self);
  for (guint position = 0; select && position < em_row_model_rows(self->model)->len; position++) {
    if (row_at(self, position) != row)
      continue;
    gtk_selection_model_select_item(self->selection, position, TRUE);
    gtk_widget_activate_action(list_of(self), "list.scroll-to-item", "u", position);
  }
}

/* G_MAXUINT if there is none. */
static guint selected_position(EmTableView *self) {
  g_autoptr(GtkBitset) selected = gtk_selection_model_get_selection(self->selection);
  return gtk_bitset_get_minimum(selected);
}

void em_table_view_select(EmTableView *self, guint32 row, gboolean center) {
  const guint count = g_list_model_get_n_items(G_LIST_MODEL(self->model));
  guint position = self->list ? row : 0;
  while (position < count && row_at(self, position) != row)
    position++;
  self->is_replacing = TRUE;
  if (position < count)
    gtk_selection_model_select_item(self->selection, position, TRUE);
  else
    gtk_selection_model_unselect_all(self->selection);
  self->is_replacing = FALSE;
  if (center)
    em_columns_center_selected(self->view);
}

guint32 em_table_view_selected(EmTableView *self) {
  return selected_position(self) == G_MAXUINT ? EM_NO_ROW : row_at(self, selected_position(self));
}

GtkColumnViewColumn *em_table_view_column(EmTableView *self, guint column) {
  g_autoptr(GtkColumnViewColumn) held_by_view =
      g_list_model_get_item(gtk_column_view_get_columns(self->view), column);
  return held_by_view;
}

void em_table_view_sort(EmTableView *self, guint column, gboolean ascending) {
  /* Otherwise GTK 4.8 leaves the arrow on the column that was sorted before. */
  if (self->order.column != column)
    gtk_column_view_sort_by_column(self->view, NULL, GTK_SORT_ASCENDING);
  self->order.column = column;
  gtk_column_view_sort_by_column(self->view, em_table_view_column(self, column),
                                 ascending ? GTK_SORT_ASCENDING : GTK_SORT_DESCENDING);
}

const EmTableOrder *em_table_view_order(EmTableView *self) {
  return &self->order;
}

EmExportJob *em_table_view_export(EmTableView *self) {
  if (self->list)
    return em_export_job_for_samples(self->list);
  return self->table ? em_export_job_for_table(self->table, &self->order) : NULL;
}

static void toggle_row(GtkWidget *widget, const char *action, GVariant *row) {
  EmTableView *self = EM_TABLE_VIEW(widget);
  if (self->table && g_variant_get_uint32(row) < self->table->links->len)
    self->open[g_variant_get_uint32(row)] ^= TRUE;
  refresh(self);
}

static void open_selected(GtkWidget *widget, const char *action, GVariant *open) {
  EmTableView *self = EM_TABLE_VIEW(widget);
  for (guint position = 0; position < em_row_model_rows(self->model)->len; position++)
    if (gtk_selection_model_is_selected(self->selection, position))
      self->open[row_at(self, position)] = g_variant_get_boolean(open);
  refresh(self);
}

static void copy_rows(GtkWidget *widget, const char *action, GVariant *unused) {
  EmTableView *self = EM_TABLE_VIEW(widget);
  g_autoptr(GtkBitset) selected = gtk_selection_model_get_selection(self->selection);
  g_autofree char *text = em_row_model_text(self->model, selected);
  if (*text)
    gdk_clipboard_set_text(gtk_widget_get_clipboard(widget), text);
}

static gboolean request_menu(EmTableView *self, GtkWidget *target, double x, double y) {
  const EmRowItem *item = em_row_item_of_widget(target);
  if (!item || !g_signal_has_handler_pending(self, g_signal_lookup("row-menu", EM_TYPE_TABLE_VIEW), 0, FALSE))
    return FALSE;
  const guint32 row = row_at(self, item->position);
  gtk_selection_model_select_item(self->selection, item->position, TRUE);
  g_signal_emit_by_name(self, "row-menu", row, x, y);
  return TRUE;
}

static void on_right_click(EmTableView *self, int presses, double x, double y, GtkGesture *gesture) {
  if (request_menu(self, gtk_widget_pick(GTK_WIDGET(self), x, y, GTK_PICK_DEFAULT), x, y))
    gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
}

static gboolean on_menu_key(GtkWidget *widget, GVariant *arguments, gpointer unused) {
  GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(widget));
  double x = 0, y = 0;
  return gtk_widget_translate_coordinates(focus, widget, 0, gtk_widget_get_height(focus), &x, &y) &&
         request_menu(EM_TABLE_VIEW(widget), focus, MAX(x, 0) + MENU_INDENT, y);
}

/* The selected row if it has a widget, so that the arrow keys go on from there. */
static gboolean grab_focus(GtkWidget *widget) {
  EmTableView *self = EM_TABLE_VIEW(widget);
  for (GtkWidget *row = gtk_widget_get_first_child(list_of(self)); row;
       row = gtk_widget_get_next_sibling(row))
    if (em_row_item_of_widget(row) && em_row_item_of_widget(row)->position == selected_position(self))
      return gtk_widget_grab_focus(row);
  return gtk_widget_grab_focus(list_of(self));
}

static void on_activate(EmTableView *self, guint position) {
  g_autoptr(EmRowItem) item = g_list_model_get_item(G_LIST_MODEL(self->model), position);
  const guint32 row = row_at(self, position);
  const EmRowLink link = *em_table_link(item->table, item->shown.row);
  g_signal_emit_by_name(self, "row-activated", row);
  if (!self->document)
    return;
  if (link.utid || link.upid)
    em_document_pick(self->document,
                     link.utid ? (EmPick){EM_PICK_THREAD, link.utid} : (EmPick){EM_PICK_PROCESS, link.upid});
  else if (link.function)
    gtk_widget_activate_action(GTK_WIDGET(self), "document.show-function", "s", link.function);
}

static void on_selection_changed(EmTableView *self) {
  g_autoptr(GtkBitset) selected = gtk_selection_model_get_selection(self->selection);
  if (!self->is_replacing && gtk_bitset_get_size(selected) == 1)
    g_signal_emit_by_name(self, "row-selected", row_at(self, gtk_bitset_get_minimum(selected)));
}

static void on_sorter_changed(EmTableView *self) {
  const guint before = self->order.column;
  if (!em_columns_read_order(self->view, &self->order))
    return;
  const gboolean is_new = self->order.column != before;
  if (is_new && self->order.ascending && self->spec->columns[self->order.column].type > EM_COLUMN_ID) {
    /* Of amounts, people want the largest first. This comes back here. */
    em_table_view_sort(self, self->order.column, FALSE);
  } else {
    refresh(self);
    g_signal_emit_by_name(self, "order-changed");
  }
}

static gpointer compute(const EmRequest *request) {
  return em_table_build(request->spec, request->digest->recording, request->selection);
}

static void show(GtkWidget *widget, gpointer result) {
  g_autoptr(EmTable) table = result;
  em_table_view_set_table(EM_TABLE_VIEW(widget), table);
}

GtkWidget *em_table_view_new(EmDocument *document, const EmTableSpec *spec) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)em_table_unref};
  EmTableView *self = g_object_new(EM_TYPE_TABLE_VIEW, NULL);
  g_set_object(&self->document, document);
  self->spec = spec;
  self->order.column = spec->sort_column == EM_UNSORTED ? EM_UNSORTED : 0;
  em_columns_add(self->view, spec, show_name, self);
  GtkWidget *const named[] = {GTK_WIDGET(self->view), gtk_widget_get_last_child(GTK_WIDGET(self->view))};
  for (guint i = 0; i < G_N_ELEMENTS(named); i++)
    gtk_accessible_update_property(GTK_ACCESSIBLE(named[i]), GTK_ACCESSIBLE_PROPERTY_LABEL, _(spec->title),
                                   -1);
  if (spec->fill)
    em_updater_attach(GTK_WIDGET(self), document, &updates, spec, NULL);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  EmTableView *self = EM_TABLE_VIEW(object);
  g_clear_pointer(&self->table, em_table_unref);
  g_clear_object(&self->document);
  g_free(self->open);
  g_free(self->filter);
  G_OBJECT_CLASS(em_table_view_parent_class)->finalize(object);
}

/* The arrows move between rows, and Tab leaves; GTK 4.8 would take it through every row. */
static gboolean move_focus(GtkWidget *widget, GtkDirectionType direction) {
  const gboolean is_tab = direction == GTK_DIR_TAB_FORWARD || direction == GTK_DIR_TAB_BACKWARD;
  return !(is_tab && gtk_widget_get_focus_child(widget)) &&
         GTK_WIDGET_CLASS(em_table_view_parent_class)->focus(widget, direction);
}

static void em_table_view_class_init(EmTableViewClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  widget_class->focus = move_focus;
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("row-selected", EM_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_UINT);
  g_signal_new("row-activated", EM_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
               G_TYPE_UINT);
  g_signal_new("table-changed", EM_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new("order-changed", EM_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new("row-menu", EM_TYPE_TABLE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 3,
               G_TYPE_UINT, G_TYPE_DOUBLE, G_TYPE_DOUBLE);
  widget_class->grab_focus = grab_focus;
  gtk_widget_class_add_binding(widget_class, GDK_KEY_Menu, 0, on_menu_key, NULL);
  gtk_widget_class_add_binding(widget_class, GDK_KEY_F10, GDK_SHIFT_MASK, on_menu_key, NULL);
  gtk_widget_class_install_action(widget_class, "table.toggle", "u", toggle_row);
  gtk_widget_class_install_action(widget_class, "table.open", "b", open_selected);
  gtk_widget_class_install_action(widget_class, "table.copy", NULL, copy_rows);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_c, GDK_CONTROL_MASK, "table.copy", NULL);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_plus, 0, "table.open", "b", TRUE);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_minus, 0, "table.open", "b", FALSE);
}

static void em_table_view_init(EmTableView *self) {
  GtkWidget *scroller = gtk_scrolled_window_new();
  GtkGesture *click = g_object_new(GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY, NULL);
  g_signal_connect_swapped(click, "pressed", G_CALLBACK(on_right_click), self);
  gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(click));
  self->model = g_object_new(EM_TYPE_ROW_MODEL, NULL);
  self->selection = GTK_SELECTION_MODEL(gtk_multi_selection_new(G_LIST_MODEL(self->model)));
  self->view = GTK_COLUMN_VIEW(gtk_column_view_new(self->selection));
  gtk_column_view_set_reorderable(self->view, FALSE);
  gtk_widget_add_css_class(GTK_WIDGET(self->view), "data-table");
  gtk_scrolled_window_set_child(GTK_SCROLLED_WINDOW(scroller), GTK_WIDGET(self->view));
  adw_bin_set_child(ADW_BIN(self), scroller);
  g_signal_connect_swapped(self->view, "activate", G_CALLBACK(on_activate), self);
  g_signal_connect_object(self->selection, "selection-changed", G_CALLBACK(on_selection_changed), self,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(gtk_column_view_get_sorter(self->view), "changed", G_CALLBACK(on_sorter_changed),
                          self, G_CONNECT_SWAPPED);
}
