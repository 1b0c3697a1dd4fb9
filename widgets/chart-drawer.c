#include "widgets/chart-drawer.h"

#include "base/error.h"
#include "base/text.h"
#include "widgets/parts.h"
#include "widgets/row-model.h"

#define WIDTH 272
#define INDENT 16
#define ITEM "em-item"

struct _EmChartDrawer {
  AdwBin parent_instance;
  EmChartState *state;
  EmChart *chart;     /* The one whose ranking is listed. */
  GArray *open;       /* EmPick */
  GPtrArray *columns; /* The EmColumn of each choice. */
  EmRowModel *model;
  GtkWidget *search, *choice, *note, *list, *empty, *count, *reset;
  gboolean is_filling; /* Widgets are being set, not by the user. */
};

G_DEFINE_FINAL_TYPE(EmChartDrawer, em_chart_drawer, ADW_TYPE_BIN)

typedef struct {
  const EmTable *ranking;
  guint32 *positions; /* By track: one more than where it was listed, or 0. */
} Before;

static guint32 track_of(const EmTable *ranking, guint32 row) {
  return (guint32)em_table_cell(ranking, row, EM_RANKING_TRACK).number;
}

/* By the earlier position of the process and then of the row itself; newcomers come last. */
static gint compare_as_before(gconstpointer a, gconstpointer b, gpointer data) {
  const Before *before = data;
  guint32 keys[2][4];
  for (int side = 0; side < 2; side++) {
    const EmShownRow *shown = side ? b : a;
    const guint32 top = shown->depth ? em_table_link(before->ranking, shown->row)->parent : shown->row;
    keys[side][0] = before->positions[track_of(before->ranking, top)] - 1;
    keys[side][1] = top;
    keys[side][2] = shown->depth;
    keys[side][3] = before->positions[track_of(before->ranking, shown->row)] - 1;
  }
  for (int i = 0; i < 4; i++)
    if (keys[0][i] != keys[1][i])
      return keys[0][i] < keys[1][i] ? -1 : 1;
  return 0;
}

static void keep_order(EmChartDrawer *self, const EmTable *old, GArray *rows) {
  const GArray *listed = em_row_model_rows(self->model);
  g_autofree guint32 *positions = g_new0(guint32, em_catalog_count(self->chart->ranking->catalog, EM_TRACKS));
  for (guint i = 0; i < listed->len; i++)
    positions[track_of(old, g_array_index(listed, EmShownRow, i).row)] = i + 1;
  g_array_sort_with_data(rows, compare_as_before, &(Before){self->chart->ranking, positions});
}

/* `old` is the ranking whose order is to be kept, or NULL. */
static void list_rows(EmChartDrawer *self, const EmTable *old) {
  if (!self->chart)
    return;
  GArray *rows =
      em_ranking_list(self->chart->ranking, self->open, gtk_editable_get_text(GTK_EDITABLE(self->search)));
  if (old)
    keep_order(self, old, rows);
  gtk_widget_set_visible(self->empty, rows->len == 0);
  em_row_model_set(self->model, self->chart->ranking, rows);
}

static void on_search_changed(EmChartDrawer *self) {
  list_rows(self, NULL);
}

static gboolean is_in_use(EmChartDrawer *self) {
  return (gtk_widget_get_state_flags(self->list) &
          (GTK_STATE_FLAG_PRELIGHT | GTK_STATE_FLAG_FOCUS_VISIBLE)) != 0;
}

static void fill(EmChartDrawer *self) {
  EmChartState *state = self->state;
  if (!state->chart || !gtk_widget_get_mapped(GTK_WIDGET(self)))
    return;
  g_autoptr(EmChart) old = self->chart;
  self->chart = em_chart_ref(state->chart);
  const EmColumn *column = em_ranking_column(&state->spec);
  guint index = 0;
  g_ptr_array_find(self->columns, column, &index);
  self->is_filling = TRUE;
  gtk_drop_down_set_selected(GTK_DROP_DOWN(self->choice), index);
  self->is_filling = FALSE;
  gtk_label_set_text(GTK_LABEL(self->note),
                     em_column_is_average(column)
                         ? _("Averaged over the whole selection, as 0 before a start and after an exit")
                         : _(column->help));
  g_autofree char *count = g_strdup_printf(state->ticks ? _("%u ticked") : _("Top %u"),
                                           state->ticks ? state->ticks->len : state->chart->count);
  gtk_label_set_text(GTK_LABEL(self->count), count);
  gtk_widget_set_sensitive(self->reset, !em_chart_state_is_default(state));
  if (old && old->ranking == self->chart->ranking)
    em_row_model_touch(self->model);
  else
    list_rows(self, old && state->was_growing && is_in_use(self) && old->spec.rank == self->chart->spec.rank
                        ? old->ranking
                        : NULL);
}

static void on_column_chosen(EmChartDrawer *self) {
  const EmColumn *column =
      g_ptr_array_index(self->columns, gtk_drop_down_get_selected(GTK_DROP_DOWN(self->choice)));
  if (!self->is_filling)
    em_chart_state_rank_by(self->state, column->key);
}

static EmPick owner_of(GtkWidget *row) {
  const EmRowItem *item = g_object_get_data(G_OBJECT(row), ITEM);
  return em_ranking_owner(item->table, item->shown.row);
}

static void set_open(EmChartDrawer *self, EmPick owner, gboolean is_open) {
  em_picks_set(self->open, owner, is_open);
  list_rows(self, self->chart->ranking);
}

static void on_expander_clicked(GtkWidget *expander, EmChartDrawer *self) {
  const EmPick owner = owner_of(gtk_widget_get_parent(expander));
  set_open(self, owner, !em_picks_have(self->open, owner));
}

static void on_toggled(GtkCheckButton *check, EmChartDrawer *self) {
  if (!self->is_filling)
    em_chart_state_tick(self->state, owner_of(gtk_widget_get_parent(GTK_WIDGET(check))),
                        gtk_check_button_get_active(check));
}

static gboolean on_key(EmChartDrawer *self, guint key) {
  GtkWidget *focused = gtk_widget_get_focus_child(self->list);
  if (!focused)
    return FALSE;
  const EmPick owner = owner_of(gtk_widget_get_first_child(focused));
  if (key == GDK_KEY_space)
    em_chart_state_tick(self->state, owner, !em_chart_state_is_ticked(self->state, owner));
  else if (key == GDK_KEY_plus || key == GDK_KEY_Right || key == GDK_KEY_minus || key == GDK_KEY_Left)
    set_open(self, owner, key == GDK_KEY_plus || key == GDK_KEY_Right);
  else
    return FALSE;
  return TRUE;
}

static void on_activate(EmChartDrawer *self, guint position) {
  const guint32 row = g_array_index(em_row_model_rows(self->model), EmShownRow, position).row;
  em_document_pick(self->state->document, em_ranking_owner(self->chart->ranking, row));
}

static void set_up_row(EmChartDrawer *self, GtkListItem *item) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2),
            *expander = em_icon_button_new("pan-end-symbolic", _("Expand or collapse"), NULL),
            *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "can-focus", FALSE, "hexpand", TRUE, "child",
                                  g_object_new(GTK_TYPE_INSCRIPTION, "hexpand", TRUE, "text-overflow",
                                               GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_MIDDLE, NULL),
                                  NULL);
  gtk_widget_add_css_class(expander, "expander");
  gtk_widget_set_can_focus(expander, FALSE);
  g_signal_connect(expander, "clicked", G_CALLBACK(on_expander_clicked), self);
  g_signal_connect(check, "toggled", G_CALLBACK(on_toggled), self);
  gtk_box_append(GTK_BOX(box), expander);
  gtk_box_append(GTK_BOX(box), check);
  gtk_box_append(GTK_BOX(box),
                 g_object_new(GTK_TYPE_LABEL, "css-classes", (const char *[]){"badge", NULL}, "valign",
                              GTK_ALIGN_CENTER, "tooltip-text", _("Its threads that have a line"), NULL));
  gtk_box_append(GTK_BOX(box), g_object_new(GTK_TYPE_LABEL, "css-classes",
                                            (const char *[]){"numeric", "dim-label", NULL}, NULL));
  gtk_list_item_set_child(item, box);
}

static guint count_thread_lines(const EmChart *chart, EmUpid upid) {
  guint count = 0;
  for (guint line = 0; line < chart->count; line++)
    count += chart->lines[line].owner.kind == EM_PICK_THREAD &&
             em_catalog_thread(chart->ranking->catalog, chart->lines[line].owner.id)->upid == upid;
  return count;
}

static void show_row(GtkWidget *box, const EmRowItem *item, gpointer data) {
  EmChartDrawer *self = data;
  GtkWidget *expander = gtk_widget_get_first_child(box), *check = gtk_widget_get_next_sibling(expander);
  const GArray *rows = em_row_model_rows(self->model);
  const gboolean is_open =
      item->position + 1 < rows->len && g_array_index(rows, EmShownRow, item->position + 1).depth > 0;
  g_autofree char *label =
      em_text_printable(em_table_cell(item->table, item->shown.row, EM_RANKING_LABEL).text);
  guint threads = 0;
  em_table_children(item->table, item->shown.row, &threads);
  g_object_set_data_full(G_OBJECT(box), ITEM, g_object_ref((gpointer)item), g_object_unref);
  const guint thread_lines = threads ? count_thread_lines(self->chart, owner_of(box).id) : 0;
  gtk_label_set_text(GTK_LABEL(gtk_widget_get_next_sibling(check)), em_label("+%u", thread_lines).text);
  gtk_widget_set_visible(gtk_widget_get_next_sibling(check), thread_lines > 0);
  gtk_widget_set_margin_start(expander, (int)item->shown.depth * INDENT);
  gtk_widget_set_opacity(expander, threads > 0);
  gtk_widget_set_can_target(expander, threads > 0);
  gtk_button_set_icon_name(GTK_BUTTON(expander), is_open ? "pan-down-symbolic" : "pan-end-symbolic");
  gtk_inscription_set_text(GTK_INSCRIPTION(gtk_check_button_get_child(GTK_CHECK_BUTTON(check))), label);
  gtk_accessible_update_property(GTK_ACCESSIBLE(check), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
  gtk_label_set_text(GTK_LABEL(gtk_widget_get_last_child(box)),
                     em_format_cell(em_ranking_column(&self->chart->spec)->type,
                                    em_table_cell(item->table, item->shown.row, EM_RANKING_FIGURE).number)
                         .text);
  self->is_filling = TRUE;
  gtk_check_button_set_active(GTK_CHECK_BUTTON(check), em_chart_state_is_ticked(self->state, owner_of(box)));
  self->is_filling = FALSE;
}

static GtkWidget *make_list(EmChartDrawer *self) {
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
  GtkEventController *keys =
      g_object_new(GTK_TYPE_EVENT_CONTROLLER_KEY, "propagation-phase", GTK_PHASE_CAPTURE, NULL);
  g_signal_connect_swapped(factory, "setup", G_CALLBACK(set_up_row), self);
  em_row_factory_follow(factory, show_row, self);
  self->model = g_object_new(EM_TYPE_ROW_MODEL, NULL);
  self->list =
      gtk_list_view_new(GTK_SELECTION_MODEL(gtk_no_selection_new(G_LIST_MODEL(self->model))), factory);
  gtk_accessible_update_property(GTK_ACCESSIBLE(self->list), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                 _("Processes and threads"), -1);
  g_signal_connect_swapped(self->list, "activate", G_CALLBACK(on_activate), self);
  g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
  gtk_widget_add_controller(self->list, keys);
  return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->list, "hscrollbar-policy", GTK_POLICY_NEVER,
                      "vexpand", TRUE, NULL);
}

static GtkWidget *make_head(EmChartDrawer *self) {
  const EmTableSpec *table = self->state->spec.table;
  GtkStringList *titles = gtk_string_list_new(NULL);
  for (guint i = 0; i < table->column_count; i++) {
    if (!em_column_can_rank(&table->columns[i]))
      continue;
    g_ptr_array_add(self->columns, (gpointer)&table->columns[i]);
    gtk_string_list_append(titles, _(table->columns[i].title));
  }
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 8, NULL);
  GtkWidget *label = gtk_label_new(_("Rank by"));
  self->search = g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text", _("Name, PID or TID"), NULL);
  self->choice = gtk_drop_down_new(G_LIST_MODEL(titles), NULL);
  self->note = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "max-width-chars", 1, "css-classes",
                            (const char *[]){"caption", "dim-label", NULL}, NULL);
  self->empty = g_object_new(GTK_TYPE_LABEL, "label", _("No process or thread matches"), "visible", FALSE,
                             "margin-top", 18, NULL);
  gtk_label_set_mnemonic_widget(GTK_LABEL(label), self->choice);
  gtk_widget_set_hexpand(self->choice, TRUE);
  g_signal_connect_swapped(self->search, "search-changed", G_CALLBACK(on_search_changed), self);
  g_signal_connect_swapped(self->choice, "notify::selected", G_CALLBACK(on_column_chosen), self);
  gtk_grid_attach(grid, self->search, 0, 0, 2, 1);
  gtk_grid_attach(grid, label, 0, 1, 1, 1);
  gtk_grid_attach(grid, self->choice, 1, 1, 1, 1);
  gtk_grid_attach(grid, self->note, 0, 2, 2, 1);
  gtk_grid_attach(grid, self->empty, 0, 3, 2, 1);
  return GTK_WIDGET(grid);
}

static GtkWidget *make_foot(EmChartDrawer *self) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2),
            *none = g_object_new(GTK_TYPE_BUTTON, "label", _("Untick All"), "has-frame", FALSE, NULL);
  self->count = em_label_new("", "dim-label");
  self->reset = g_object_new(GTK_TYPE_BUTTON, "label", _("Reset"), "has-frame", FALSE, "tooltip-text",
                             _("Follow the top 10 of the page’s own column again"), NULL);
  gtk_widget_set_hexpand(self->count, TRUE);
  gtk_widget_add_css_class(box, "foot");
  g_signal_connect_object(none, "clicked", G_CALLBACK(em_chart_state_untick_all), self->state,
                          G_CONNECT_SWAPPED);
  g_signal_connect_object(self->reset, "clicked", G_CALLBACK(em_chart_state_reset), self->state,
                          G_CONNECT_SWAPPED);
  gtk_box_append(GTK_BOX(box), self->count);
  gtk_box_append(GTK_BOX(box), none);
  gtk_box_append(GTK_BOX(box), self->reset);
  return box;
}

GtkWidget *em_chart_drawer_new(EmChartState *state) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
  EmChartDrawer *self =
      g_object_new(EM_TYPE_CHART_DRAWER, "child", box, "width-request", WIDTH, "hexpand", FALSE, NULL);
  self->state = g_object_ref(state);
  gtk_box_append(GTK_BOX(box), make_head(self));
  gtk_box_append(GTK_BOX(box), make_list(self));
  gtk_box_append(GTK_BOX(box), make_foot(self));
  g_signal_connect_object(state, "changed", G_CALLBACK(fill), self, G_CONNECT_SWAPPED);
  g_signal_connect(self, "map", G_CALLBACK(fill), NULL);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  EmChartDrawer *self = EM_CHART_DRAWER(object);
  g_clear_pointer(&self->chart, em_chart_unref);
  g_array_unref(self->open);
  g_ptr_array_unref(self->columns);
  g_object_unref(self->state);
  G_OBJECT_CLASS(em_chart_drawer_parent_class)->finalize(object);
}

static void em_chart_drawer_class_init(EmChartDrawerClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "drawer");
}

static void em_chart_drawer_init(EmChartDrawer *self) {
  self->open = em_picks_new();
  self->columns = g_ptr_array_new();
}
