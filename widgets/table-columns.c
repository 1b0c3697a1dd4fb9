#include "widgets/table-columns.h"

#include "base/error.h"
#include "widgets/table-cell.h"

#define CENTERING "em-centering"

/* Sorting happens in the core, and GTK 4.8 does not say which column was clicked. So the view's sorter is
 * asked to compare two stand-ins, and the column that it consults first tells. */
static int tell_column(gconstpointer a, gconstpointer b, gpointer column) {
  ((EmRowItem *)a)->shown.row = GPOINTER_TO_UINT(column);
  return -1;
}

gboolean em_columns_read_order(GtkColumnView *view, EmTableOrder *order) {
  g_autoptr(EmRowItem) a = g_object_new(EM_TYPE_ROW_ITEM, NULL);
  g_autoptr(EmRowItem) b = g_object_new(EM_TYPE_ROW_ITEM, NULL);
  const GtkOrdering ordering = gtk_sorter_compare(gtk_column_view_get_sorter(view), a, b);
  if (ordering == GTK_ORDERING_EQUAL)
    return FALSE;
  order->column = a->shown.row;
  order->ascending = ordering == GTK_ORDERING_SMALLER;
  return TRUE;
}

void em_columns_add(GtkColumnView *view, const EmTableSpec *spec, EmShowRow show_name, gpointer data) {
  for (guint index = 0; index < spec->column_count; index++) {
    const EmColumn *described = &spec->columns[index];
    GtkListItemFactory *factory = em_cell_factory_new(spec, index);
    if (em_cell_is_name(spec, index))
      em_row_factory_follow(factory, show_name, data);
    g_autoptr(GtkColumnViewColumn) column =
        gtk_column_view_column_new(described->title ? _(described->title) : described->key, factory);
    g_autoptr(GtkSorter) sorter =
        GTK_SORTER(gtk_custom_sorter_new(tell_column, GUINT_TO_POINTER(index), NULL));
    gtk_column_view_column_set_sorter(column, sorter);
    gtk_column_view_column_set_expand(column, em_cell_is_name(spec, index));
    gtk_column_view_column_set_resizable(column, TRUE);
    gtk_column_view_append_column(view, column);
    if (index == spec->sort_column)
      gtk_column_view_sort_by_column(view, column,
                                     em_column_is_text(described) ? GTK_SORT_ASCENDING : GTK_SORT_DESCENDING);

    GtkWidget *title = gtk_widget_get_last_child(gtk_widget_get_first_child(GTK_WIDGET(view)));
    gtk_widget_set_tooltip_text(title, described->help ? _(described->help) : NULL);
    if (!em_column_aligns_left(described))
      gtk_widget_set_halign(gtk_widget_get_first_child(title), GTK_ALIGN_END);
  }
}

/* Waits until the list has been laid out, and so knows its height. All rows are equally high. */
static gboolean center(GtkWidget *view, GdkFrameClock *clock, gpointer ticks) {
  if ((*(guint *)ticks)++ == 0 || !gtk_widget_get_mapped(view))
    return G_SOURCE_CONTINUE;
  GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(view));
  GtkSelectionModel *model = gtk_column_view_get_model(GTK_COLUMN_VIEW(view));
  g_autoptr(GtkBitset) selected = gtk_selection_model_get_selection(model);
  const guint position = gtk_bitset_get_minimum(selected),
              count = g_list_model_get_n_items(G_LIST_MODEL(model));
  const double middle = position < count ? gtk_adjustment_get_upper(scroll) * (position + 0.5) / count : 0;
  gtk_adjustment_set_value(scroll, middle - gtk_adjustment_get_page_size(scroll) / 2);
  g_object_set_data(G_OBJECT(view), CENTERING, NULL);
  return G_SOURCE_REMOVE;
}

void em_columns_center_selected(GtkColumnView *view) {
  guint *ticks = g_object_get_data(G_OBJECT(view), CENTERING);
  if (!ticks) {
    g_object_set_data(G_OBJECT(view), CENTERING, ticks = g_new(guint, 1));
    gtk_widget_add_tick_callback(GTK_WIDGET(view), center, ticks, g_free);
  }
  *ticks = 0;
}
