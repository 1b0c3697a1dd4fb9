#include "app/profile/libraries-view.h"

#include "analysis/library-table.h"
#include "base/error.h"
#include "widgets/views/view-parts.h"

/* The last columns are too long for cells, so those of the selected row are spelled out. */
static void show_advice(EmTableView *view, guint row, GtkLabel *label) {
  const EmTable *table = em_table_view_table(view);
  g_autoptr(GString) advice = g_string_new(NULL);
  for (guint column = EM_LIBRARY_REASON; column < EM_N_LIBRARY_COLUMNS; column++) {
    if (!em_table_cell(table, row, column).text)
      continue;
    g_autofree char *text = em_table_format(table, row, column);
    g_string_append_printf(advice, "%s%s", advice->len ? " · " : "", text);
  }
  gtk_label_set_text(label, advice->str);
}

static void on_table_changed(EmTableView *view, GtkLabel *label) {
  if (em_table_view_selected(view) != EM_NO_ROW)
    show_advice(view, em_table_view_selected(view), label);
  else
    gtk_label_set_text(label, _("Select a library to see why it lacks names or lines."));
}

GtkWidget *em_libraries_view_new(EmDocument *document) {
  static const EmColumnLook looks[] = {{EM_LIBRARY_SYMBOLS, 14},
                                       {EM_LIBRARY_REASON, 10, TRUE},
                                       {EM_LIBRARY_FIX},
                                       {EM_LIBRARY_BUILD_ID},
                                       {EM_LIBRARY_PATH}};
  GtkWidget *view = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0),
            *bar = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6),
            *table = em_table_view_new(document, &em_table_libraries),
            *advice =
                g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                             "selectable", TRUE, "hexpand", TRUE, "margin-start", 6, NULL);
  em_view_set_looks(EM_TABLE_VIEW(table), looks, G_N_ELEMENTS(looks));
  gtk_widget_add_css_class(bar, "bar");
  gtk_widget_set_vexpand(table, TRUE);
  gtk_box_append(GTK_BOX(bar), advice);
  gtk_box_append(GTK_BOX(bar), g_object_new(GTK_TYPE_BUTTON, "label", _("Import Symbols…"), "action-name",
                                            "win.import-symbols", "valign", GTK_ALIGN_CENTER, NULL));
  gtk_box_append(GTK_BOX(view), bar);
  gtk_box_append(GTK_BOX(view), table);
  g_signal_connect_object(table, "row-selected", G_CALLBACK(show_advice), advice, 0);
  g_signal_connect_object(table, "table-changed", G_CALLBACK(on_table_changed), advice, 0);
  return view;
}
