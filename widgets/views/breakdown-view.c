/* A pie and a table that drill down. The trail holds each step from the whole selection to what is shown; its
 * buttons, and Backspace, lead back up. The last step's level can be chosen freely. */
#include "base/error.h"
#include "draw/views/pie-picture.h"
#include "widgets/parts.h"
#include "widgets/views/pie-chart.h"
#include "widgets/views/view-parts.h"

#define PIE_WIDTH 220
#define LAST_COLUMN 4

typedef struct {
  EmDrill drill; /* Owns its library. */
  char *label;
} Step;

typedef struct {
  GtkWidget *view, *up, *hint, *note;
  GtkBox *crumbs;
  GtkDropDown *levels;
  GtkStack *stack;
  EmTableView *tables[EM_N_LEVELS];
  EmPieChart *pie;
  const EmStackOptions *options;
  GArray *trail;      /* Step; never empty. */
  EmBreakdown *shown; /* It belongs to an earlier step while `is_moving`. */
  gboolean is_moving;
  char *left; /* The label of the part that was left on the way up, to be selected again. */
} Breakdown;

static const char *const level_names[] = {N_("Process"), N_("Thread"), N_("Library"), N_("Function")};

static void clear_step(gpointer data) {
  Step *step = data;
  g_free((char *)step->drill.library);
  g_free(step->label);
}

static void free_step(gpointer step) {
  clear_step(step);
  g_free(step);
}

static Step *last_step(const Breakdown *self) {
  return &g_array_index(self->trail, Step, self->trail->len - 1);
}

/* "nginx 4120 › libc.so.6": the steps below the first, and then `last` unless it is NULL. */
static char *join_trail(const Breakdown *self, const char *last) {
  GString *text = g_string_new(NULL);
  for (guint i = 1; i < self->trail->len + (last != NULL); i++)
    g_string_append_printf(text, "%s%s", i > 1 ? " › " : "",
                           i < self->trail->len ? g_array_index(self->trail, Step, i).label : last);
  return g_string_free(text, FALSE);
}

static void show_trail(Breakdown *self) {
  em_box_clear(self->crumbs);
  for (guint i = 0; i < self->trail->len; i++) {
    const gboolean is_last = i + 1 == self->trail->len;
    GtkWidget *label = em_label_new(g_array_index(self->trail, Step, i).label, is_last ? "heading" : "body");
    if (i > 0)
      gtk_box_append(self->crumbs, gtk_label_new("›"));
    gtk_widget_set_margin_start(label, is_last ? 10 : 0);
    gtk_box_append(self->crumbs, is_last ? label
                                         : g_object_new(GTK_TYPE_BUTTON, "child", label, "has-frame", FALSE,
                                                        "action-target", g_variant_new_uint32(i),
                                                        "action-name", "breakdown.go", NULL));
  }
  gtk_widget_set_sensitive(self->up, self->trail->len > 1);
  gtk_widget_set_opacity(self->hint, self->trail->len == 1);
  gtk_drop_down_set_selected(self->levels, last_step(self)->drill.level);
}

static void move(Breakdown *self) {
  self->is_moving = TRUE;
  show_trail(self);
  em_profile_view_invalidate(self->view);
}

/* The button that was pressed goes, so the keyboard moves to the table. */
static void go_back_to(Breakdown *self, guint step) {
  if (step + 1 >= self->trail->len)
    return;
  if (!gtk_widget_has_focus(GTK_WIDGET(self->pie)))
    gtk_widget_grab_focus(gtk_stack_get_visible_child(self->stack));
  g_free(self->left);
  self->left = g_strdup(g_array_index(self->trail, Step, step + 1).label);
  g_array_set_size(self->trail, step + 1);
  move(self);
}

static void go(GSimpleAction *action, GVariant *step, gpointer data) {
  go_back_to(data, g_variant_get_uint32(step));
}

static void on_level_chosen(Breakdown *self) {
  if (gtk_drop_down_get_selected(self->levels) == last_step(self)->drill.level)
    return;
  last_step(self)->drill.level = gtk_drop_down_get_selected(self->levels);
  move(self);
}

/* The present drill narrowed to a part, whose library it borrows. FALSE for the part of what is unknown. */
static gboolean narrow(const Breakdown *self, const EmPart *part, EmDrill *drill) {
  *drill = last_step(self)->drill;
  drill->owner = part->owner.id && drill->owner.kind != EM_PICK_THREAD ? part->owner : drill->owner;
  drill->library = part->library ? part->library : drill->library;
  return part->owner.id || part->library;
}

static void drill_into(Breakdown *self, guint index) {
  const EmPart *part = em_breakdown_part(self->shown, index);
  Step step = {0};
  if (self->is_moving || !narrow(self, part, &step.drill))
    return;
  if (part->symbol) {
    em_view_show_source(self->view, part->symbol, part->library);
    return;
  }
  step.drill.level++;
  if (step.drill.level == EM_BY_THREAD &&
      (part->owner.kind == EM_PICK_THREAD || self->options->roots != EM_ROOTS_THREADS))
    step.drill.level++;
  step.drill.library = g_strdup(step.drill.library);
  step.label = g_strdup(part->label);
  g_array_append_val(self->trail, step);
  move(self);
}

static void show_flame(Breakdown *self, guint index) {
  const EmPart *part = em_breakdown_part(self->shown, index);
  EmDrill drill;
  if (self->is_moving)
    return;
  if (!narrow(self, part, &drill)) {
    gtk_widget_activate_action(self->view, "win.say", "s",
                               _("These samples have no flame graph of their own."));
    return;
  }
  EmStackScope scope = em_drill_scope(&drill);
  scope.function = (char *)part->symbol;
  g_autofree char *path = join_trail(self, part->label),
                  *title = g_strdup_printf(_("%s: %s"), _(level_names[self->shown->level]), path);
  em_view_show_flame(self->view, title, &scope);
}

static void on_row_selected(Breakdown *self, guint row) {
  em_pie_chart_mark(self->pie, row);
}

static void choose_part(Breakdown *self, guint index) {
  em_pie_chart_mark(self->pie, index);
  em_table_view_select(self->tables[self->shown->level], index, TRUE);
}

static gpointer ask(GtkWidget *view) {
  Step *step = g_new0(Step, 1);
  step->drill = last_step(em_profile_view_state(view))->drill;
  step->drill.library = g_strdup(step->drill.library);
  return step;
}

static gpointer compute(const EmRequest *request) {
  return em_breakdown_build(request->digest, request->selection, request->stacks,
                            &((const Step *)request->question)->drill);
}

static guint find_part(const EmBreakdown *breakdown, const char *label) {
  for (guint index = 0; label && index < breakdown->parts->len; index++)
    if (g_str_equal(em_breakdown_part(breakdown, index)->label, label))
      return index;
  return EM_NO_ROW;
}

static void show(GtkWidget *view, gpointer result) {
  Breakdown *self = em_profile_view_state(view);
  g_autoptr(EmBreakdown) old = self->shown;
  g_autofree char *left = g_steal_pointer(&self->left), *path = join_trail(self, NULL);
  const guint32 before =
      old && !self->is_moving ? em_table_view_selected(self->tables[old->level]) : EM_NO_ROW;
  const gboolean had_focus = gtk_widget_get_focus_child(GTK_WIDGET(self->stack)) != NULL;
  self->shown = result;
  EmTableView *table = self->tables[self->shown->level];
  g_autofree char *title = g_strjoin(" · ", _(self->shown->table->spec->title), *path ? path : NULL, NULL);
  guint row = find_part(self->shown, before == EM_NO_ROW ? left : em_breakdown_part(old, before)->label);
  if (row == EM_NO_ROW && self->shown->parts->len > 0)
    row = 0;
  em_table_view_set_table(table, self->shown->table);
  em_table_view_select(table, row, self->is_moving);
  em_pie_chart_set(self->pie, self->shown, title);
  em_pie_chart_mark(self->pie, row);
  gtk_stack_set_visible_child(self->stack, GTK_WIDGET(table));
  gtk_widget_set_visible(self->note, row == EM_NO_ROW);
  if (had_focus && self->is_moving)
    gtk_widget_grab_focus(GTK_WIDGET(table));
  self->is_moving = FALSE;
}

static void set_up_name(GtkListItemFactory *factory, GtkListItem *item) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
  gtk_box_append(GTK_BOX(box), gtk_label_new(NULL));
  gtk_box_append(GTK_BOX(box), em_view_text_new(14));
  gtk_list_item_set_child(item, box);
}

/* The tables of the other levels are out of sight, and out of date. */
static void show_name(GtkWidget *cell, const EmRowItem *item, gpointer data) {
  const EmBreakdown *shown = ((const Breakdown *)data)->shown;
  if (!shown || item->table != shown->table)
    return;
  gtk_label_set_markup(
      GTK_LABEL(gtk_widget_get_first_child(cell)),
      em_label("<span color='#%06x'>●</span>", em_pie_color(em_current_theme(), shown, item->shown.row))
          .text);
  gtk_inscription_set_text(GTK_INSCRIPTION(gtk_widget_get_last_child(cell)),
                           em_breakdown_part(shown, item->shown.row)->label);
}

static void add_table(Breakdown *self, EmDocument *document, EmLevel level) {
  static const EmColumnLook hidden = {LAST_COLUMN}, library = {LAST_COLUMN, 15};
  GtkWidget *table = em_table_view_new(document, &em_breakdown_specs[level]);
  self->tables[level] = EM_TABLE_VIEW(table);
  em_view_set_cells(self->tables[level], 0, G_CALLBACK(set_up_name), show_name, self);
  em_view_set_looks(self->tables[level], level == EM_BY_FUNCTION ? &library : &hidden, 1);
  g_signal_connect_swapped(table, "row-selected", G_CALLBACK(on_row_selected), self);
  g_signal_connect_swapped(table, "row-activated", G_CALLBACK(drill_into), self);
  g_signal_connect_swapped(table, "row-menu", G_CALLBACK(show_flame), self);
  gtk_stack_add_child(self->stack, table);
}

static GtkWidget *make_bar(Breakdown *self) {
  const char *const choices[] = {_("By Process"), _("By Thread"), _("By Library"), _("By Function"), NULL};
  GtkWidget *bar = em_view_bar_new(),
            *hint = em_label_new(_("Double-click to drill down, right-click for a flame graph"), "dim-label");
  self->hint = hint;
  self->up = em_icon_button_new("go-up-symbolic", _("Up One Level"), NULL);
  self->crumbs = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0));
  self->levels = GTK_DROP_DOWN(gtk_drop_down_new_from_strings(choices));
  g_object_set(hint, "hexpand", TRUE, "xalign", 1.0, "max-width-chars", 1, NULL);
  gtk_widget_add_css_class(hint, "caption");
  gtk_accessible_update_property(GTK_ACCESSIBLE(self->levels), GTK_ACCESSIBLE_PROPERTY_LABEL, _("Level"), -1);
  gtk_box_append(GTK_BOX(bar), self->up);
  gtk_box_append(GTK_BOX(bar), GTK_WIDGET(self->crumbs));
  gtk_box_append(GTK_BOX(bar), hint);
  gtk_box_append(GTK_BOX(bar), GTK_WIDGET(self->levels));
  return bar;
}

static void go_up(Breakdown *self) {
  go_back_to(self, MAX(self->trail->len, 2) - 2);
}

static gboolean on_backspace(GtkWidget *view, GVariant *arguments, gpointer self) {
  go_up(self);
  return TRUE;
}

static void connect_input(Breakdown *self) {
  static const GActionEntry entry = {"go", go, "u"};
  g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
  GtkEventController *keys = gtk_shortcut_controller_new();
  g_action_map_add_action_entries(G_ACTION_MAP(actions), &entry, 1, self);
  gtk_widget_insert_action_group(self->view, "breakdown", G_ACTION_GROUP(actions));
  gtk_shortcut_controller_add_shortcut(
      GTK_SHORTCUT_CONTROLLER(keys), gtk_shortcut_new(gtk_shortcut_trigger_parse_string("BackSpace|<Alt>Up"),
                                                      gtk_callback_action_new(on_backspace, self, NULL)));
  gtk_widget_add_controller(self->view, keys);
  g_signal_connect_swapped(self->up, "clicked", G_CALLBACK(go_up), self);
  g_signal_connect_swapped(self->levels, "notify::selected", G_CALLBACK(on_level_chosen), self);
  g_signal_connect_swapped(self->pie, "part-chosen", G_CALLBACK(choose_part), self);
  g_signal_connect_swapped(self->pie, "part-activated", G_CALLBACK(drill_into), self);
  g_signal_connect_swapped(self->pie, "part-menu", G_CALLBACK(show_flame), self);
  em_follow_theme(GTK_WIDGET(self->view), G_CALLBACK(em_profile_view_invalidate));
}

static void free_breakdown(gpointer data) {
  g_autofree Breakdown *self = data;
  g_clear_pointer(&self->shown, em_breakdown_unref);
  g_array_unref(self->trail);
  g_free(self->left);
}

GtkWidget *em_breakdown_view_new(EmDocument *document, const EmStackOptions *options) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)em_breakdown_unref, ask, free_step};
  const Step first = {{em_breakdown_first_level(em_document_digest(document)->catalog)},
                      g_strdup(_("All Samples"))};
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
  Breakdown *self = g_new(Breakdown, 1);
  *self = (Breakdown){.stack = GTK_STACK(gtk_stack_new()),
                      .pie = EM_PIE_CHART(em_pie_chart_new()),
                      .options = options,
                      .trail = g_array_new(FALSE, FALSE, sizeof(Step))};
  g_array_set_clear_func(g_array_append_val(self->trail, first), clear_step);
  for (EmLevel level = 0; level < EM_N_LEVELS; level++)
    add_table(self, document, level);
  gtk_box_append(GTK_BOX(box), make_bar(self));
  gtk_box_append(GTK_BOX(box), gtk_separator_new(GTK_ORIENTATION_HORIZONTAL));
  gtk_box_append(GTK_BOX(box), em_view_split_new(em_view_with_note(GTK_WIDGET(self->stack), &self->note),
                                                 GTK_WIDGET(self->pie), PIE_WIDTH));
  self->view = em_profile_view_new(box, self, free_breakdown, document, &updates, options);
  show_trail(self);
  connect_input(self);
  return self->view;
}
