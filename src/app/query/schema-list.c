#include "app/query/schema-list.h"

#include "analysis/sql-result.h"
#include "base/error.h"
#include "widgets/parts.h"

static GtkWidget *make_column(const char *name, const char *type) {
  g_autofree char *lower = g_ascii_strdown(type ? type : "", -1);
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), *label = em_label_new(name, "monospace");
  gtk_widget_set_hexpand(label, TRUE);
  gtk_box_append(GTK_BOX(box), label);
  gtk_box_append(GTK_BOX(box), g_object_new(GTK_TYPE_LABEL, "label", lower, "css-classes",
                                            (const char *[]){"dim-label", "caption", NULL}, NULL));
  return g_object_new(GTK_TYPE_BUTTON, "child", box, "has-frame", FALSE, "focus-on-click", FALSE,
                      "action-target", g_variant_new_string(name), "action-name", "query.insert", NULL);
}

GtkWidget *em_schema_list_new(EmRecording *recording) {
  g_autoptr(EmTable) schema = em_sql_result_build(
      recording, "SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c", NULL,
      &(int){0}, NULL);
  GtkWidget *list = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 4,
                                 "css-classes", (const char *[]){"schema", NULL}, NULL),
            *columns = NULL;
  gtk_box_append(GTK_BOX(list), em_label_new(_("Tables"), "heading"));
  for (guint32 row = 0; schema && row < schema->links->len; row++) {
    const char *table = em_table_cell(schema, row, 0).text;
    if (row == 0 || !g_str_equal(table, em_table_cell(schema, row - 1, 0).text)) {
      columns = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
      gtk_box_append(GTK_BOX(list), g_object_new(GTK_TYPE_EXPANDER, "label-widget",
                                                 em_label_new(table, "monospace"), "child", columns, NULL));
    }
    gtk_box_append(GTK_BOX(columns),
                   make_column(em_table_cell(schema, row, 1).text, em_table_cell(schema, row, 2).text));
  }
  return list;
}
