#include "widgets/table-cell.h"

#include "base/error.h"
#include "widgets/canvas.h"

#define INDENT 12
#define DOT_WIDTH 14
#define LEAST_CHARACTERS 8
#define TEXT_CHARACTERS 17
#define DEEPEST_INDENT 40

static gboolean on_tooltip(GtkInscription *cell, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip) {
  const char *text = gtk_inscription_get_text(cell);
  gtk_tooltip_set_text(tooltip, text);
  return text && *text;
}

/* Setting a tooltip's text would ask the display for the pointer each time. */
GtkWidget *em_text_cell_new(guint characters) {
  GtkWidget *cell =
      g_object_new(GTK_TYPE_INSCRIPTION, "hexpand", TRUE, "min-chars", characters, "nat-chars", characters,
                   "has-tooltip", TRUE, "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, NULL);
  g_signal_connect(cell, "query-tooltip", G_CALLBACK(on_tooltip), NULL);
  return cell;
}

static void set_up_name(GtkListItemFactory *factory, GtkListItem *item) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4), *expander = gtk_button_new();
  gtk_button_set_has_frame(GTK_BUTTON(expander), FALSE);
  gtk_widget_add_css_class(expander, "expander");
  gtk_widget_set_can_focus(expander, FALSE);
  gtk_accessible_update_property(GTK_ACCESSIBLE(expander), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                 _("Expand or collapse"), -1);
  gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(expander), "table.toggle(uint32 0)");
  gtk_box_append(GTK_BOX(box), expander);
  gtk_box_append(GTK_BOX(box), gtk_label_new(NULL));
  gtk_box_append(GTK_BOX(box), em_text_cell_new(15));
  gtk_list_item_set_child(item, box);
}

void em_name_cell_show(GtkWidget *cell, const EmDigest *digest, const EmRowItem *item, gboolean is_open) {
  GtkWidget *expander = gtk_widget_get_first_child(cell), *dot = gtk_widget_get_next_sibling(expander),
            *name = gtk_widget_get_last_child(cell);
  const EmRowLink *link = em_table_link(item->table, item->shown.row);
  g_autofree char *text = em_table_format(item->table, item->shown.row, 0);
  guint children = 0, top_rows = 0;
  em_table_children(item->table, item->shown.row, &children);
  em_table_children(item->table, EM_NO_ROW, &top_rows);
  gtk_widget_set_margin_start(expander, (int)MIN(item->shown.depth, DEEPEST_INDENT) * INDENT +
                                            (digest && item->shown.depth ? DOT_WIDTH : 0));
  gtk_widget_set_visible(expander, top_rows < item->table->links->len);
  gtk_widget_set_opacity(expander, children > 0);
  gtk_widget_set_can_target(expander, children > 0);
  if (children > 0 || !gtk_button_get_icon_name(GTK_BUTTON(expander))) {
    gtk_button_set_icon_name(GTK_BUTTON(expander), is_open ? "pan-down-symbolic" : "pan-end-symbolic");
    gtk_actionable_set_action_target(GTK_ACTIONABLE(expander), "u", item->shown.row);
  }

  const EmPick owner =
      link->utid ? (EmPick){EM_PICK_THREAD, link->utid} : (EmPick){EM_PICK_PROCESS, link->upid};
  gtk_widget_set_visible(dot, digest && owner.id && item->shown.depth == 0);
  if (digest)
    gtk_label_set_markup(
        GTK_LABEL(dot),
        em_label("<span color='#%06x'>●</span>", em_color_of_owner(em_current_theme(), digest, owner)).text);
  /* Paths and Go's names differ at their ends. */
  gtk_inscription_set_text_overflow(GTK_INSCRIPTION(name), strchr(text, '/')
                                                               ? GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_MIDDLE
                                                               : GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END);
  gtk_inscription_set_text(GTK_INSCRIPTION(name), text);
}

/* Text gives way in a narrow window, so that figures are not cut. */
static void set_up_value(GtkListItemFactory *factory, GtkListItem *item, gpointer data) {
  const EmColumn *column = data;
  GtkWidget *cell = NULL;
  if (em_column_aligns_left(column)) {
    cell = em_text_cell_new(LEAST_CHARACTERS);
    gtk_inscription_set_nat_chars(GTK_INSCRIPTION(cell), TEXT_CHARACTERS);
  } else {
    cell = g_object_new(GTK_TYPE_LABEL, "xalign", 1.0, "width-chars", column->type == EM_COLUMN_ID ? 4 : 6,
                        NULL);
  }
  gtk_widget_add_css_class(cell, "numeric");
  gtk_list_item_set_child(item, cell);
}

static void show_value(GtkWidget *cell, const EmRowItem *item, gpointer column) {
  g_autofree char *text = em_table_format(item->table, item->shown.row, GPOINTER_TO_UINT(column));
  if (GTK_IS_LABEL(cell))
    gtk_label_set_text(GTK_LABEL(cell), text);
  else
    gtk_inscription_set_text(GTK_INSCRIPTION(cell), text);
}

gboolean em_cell_is_name(const EmTableSpec *spec, guint column) {
  return column == 0 && spec->columns[0].type != EM_COLUMN_LITERAL;
}

GtkListItemFactory *em_cell_factory_new(const EmTableSpec *spec, guint column) {
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
  const gboolean is_name = em_cell_is_name(spec, column);
  g_signal_connect(factory, "setup", is_name ? G_CALLBACK(set_up_name) : G_CALLBACK(set_up_value),
                   (gpointer)&spec->columns[column]);
  if (!is_name)
    em_row_factory_follow(factory, show_value, GUINT_TO_POINTER(column));
  return factory;
}
