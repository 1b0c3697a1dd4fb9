#include "widgets/chart-legend.h"

#include "base/error.h"
#include "base/text.h"
#include "widgets/canvas.h"
#include "widgets/parts.h"

#define ROWS 2
#define MOST_COLUMNS 8
#define LEAST_ENTRY_WIDTH 140
#define GREATEST_ENTRY_WIDTH 220
#define ENTRY_FRAME 34
#define DETAIL_CHARACTERS 44
#define ROW_HEIGHT 24
#define PAGER_WIDTH 84

/* Entries are never replaced, only filled anew, so they keep the pointer and the focus. */
typedef struct {
  EmChartLegend *legend;
  guint index;
  GtkWidget *box, *color, *sample, *name, *label;
} Entry;

struct _EmChartLegend {
  GtkWidget parent_instance;
  EmChartState *state;
  Entry entries[ROWS * MOST_COLUMNS];
  GtkWidget *pager, *previous, *position, *next, *popover;
  guint columns, page;
  int entry_width; /* What the longest label needs, within limits. */
  guint refill_source;
  const Entry *current; /* The one whose line is highlighted, or NULL. */
};

G_DEFINE_FINAL_TYPE(EmChartLegend, em_chart_legend, GTK_TYPE_WIDGET)

static guint line_of(const Entry *entry) {
  return entry->legend->page * entry->legend->columns * ROWS + entry->index;
}

/* NULL for an entry that is not in use. */
static const EmLineLook *look_of(const Entry *entry) {
  const GArray *looks = entry->legend->state->looks;
  return entry->index < entry->legend->columns * ROWS && line_of(entry) < looks->len
             ? &g_array_index(looks, EmLineLook, line_of(entry))
             : NULL;
}

static EmPick owner_of(const Entry *entry) {
  return entry && look_of(entry) ? look_of(entry)->owner : (EmPick){0};
}

static guint count_columns(const EmChartLegend *self, int width) {
  const guint needed = MAX((self->state->looks->len + ROWS - 1) / ROWS, 1);
  if (needed <= MOST_COLUMNS && (int)needed * self->entry_width <= width)
    return needed;
  return CLAMP((width - PAGER_WIDTH) / self->entry_width, 1, MOST_COLUMNS);
}

static guint count_pages(const EmChartLegend *self) {
  return (MAX(self->state->looks->len, 1) - 1) / (self->columns * ROWS) + 1;
}

static void fill_entry(const Entry *entry) {
  const EmLineLook *look = look_of(entry);
  gtk_widget_set_visible(entry->box, look != NULL);
  if (!look)
    return;
  g_autofree char *label = em_text_printable(entry->legend->state->chart->lines[line_of(entry)].label),
                  *isolate = g_strdup_printf(_("Show only %s"), label);
  gtk_label_set_text(GTK_LABEL(entry->label), label);
  (look->is_hidden ? gtk_widget_add_css_class : gtk_widget_remove_css_class)(entry->label, "hidden-line");
  gtk_accessible_update_property(GTK_ACCESSIBLE(entry->color), GTK_ACCESSIBLE_PROPERTY_LABEL, isolate, -1);
  gtk_accessible_update_state(GTK_ACCESSIBLE(entry->name), GTK_ACCESSIBLE_STATE_PRESSED, !look->is_hidden,
                              -1);
  gtk_widget_queue_draw(entry->sample);
}

static int measure_entries(const EmChartLegend *self) {
  int widest = 0;
  for (guint line = 0; line < self->state->looks->len; line++) {
    g_autofree char *label = em_text_printable(self->state->chart->lines[line].label);
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(self->entries[0].label, label);
    int width = 0;
    pango_layout_get_pixel_size(layout, &width, NULL);
    widest = MAX(widest, width);
  }
  return CLAMP(widest + ENTRY_FRAME, LEAST_ENTRY_WIDTH, GREATEST_ENTRY_WIDTH);
}

static void fill(EmChartLegend *self) {
  self->entry_width = measure_entries(self);
  self->columns = count_columns(self, gtk_widget_get_width(GTK_WIDGET(self)));
  const guint pages = count_pages(self);
  self->page = MIN(self->page, pages - 1);
  for (guint i = 0; i < G_N_ELEMENTS(self->entries); i++)
    fill_entry(&self->entries[i]);
  gtk_widget_set_visible(self->pager, pages > 1);
  gtk_label_set_text(GTK_LABEL(self->position), em_label("%u/%u", self->page + 1, pages).text);
  em_chart_state_highlight(self->state, owner_of(self->current));
  gtk_widget_queue_allocate(GTK_WIDGET(self));
}

/* Past either end it starts over, so that neither button ever loses the focus. */
static void turn_page(GtkWidget *button, EmChartLegend *self) {
  const guint pages = count_pages(self);
  self->page = (self->page + (button == self->next ? 1 : pages - 1)) % pages;
  fill(self);
}

static void refill(gpointer data) {
  EmChartLegend *self = data;
  self->refill_source = 0;
  fill(self);
}

static void place(GtkWidget *child, GtkAllocation box) {
  int least = 0;
  if (!gtk_widget_get_visible(child))
    return;
  gtk_widget_measure(child, GTK_ORIENTATION_HORIZONTAL, -1, &least, NULL, NULL, NULL);
  box.x -= MAX(least - box.width, 0);
  box.width = MAX(box.width, least);
  gtk_widget_size_allocate(child, &box, -1);
}

static void size_allocate(GtkWidget *widget, int width, int height, int baseline) {
  EmChartLegend *self = EM_CHART_LEGEND(widget);
  const int columns = (int)self->columns,
            room = width - (gtk_widget_get_visible(self->pager) ? PAGER_WIDTH : 0),
            step = MIN(room / columns, GREATEST_ENTRY_WIDTH);
  for (int i = 0; i < columns * ROWS; i++)
    place(self->entries[i].box,
          (GtkAllocation){i % columns * step, i / columns * height / ROWS, step, height / ROWS});
  place(self->pager, (GtkAllocation){room, 0, PAGER_WIDTH, height});
  gtk_popover_present(GTK_POPOVER(self->popover));
  /* Children may not be shown or hidden during a layout. */
  if (count_columns(self, width) != self->columns && !self->refill_source)
    self->refill_source = g_idle_add_once(refill, self);
}

static void measure(GtkWidget *widget, GtkOrientation orientation, int other, int *least, int *natural,
                    int *least_baseline, int *natural_baseline) {
  int row = 0;
  gtk_widget_measure(EM_CHART_LEGEND(widget)->entries[0].box, GTK_ORIENTATION_VERTICAL, -1, &row, NULL, NULL,
                     NULL);
  *least = *natural =
      orientation == GTK_ORIENTATION_VERTICAL ? ROWS * MAX(row, ROW_HEIGHT) : LEAST_ENTRY_WIDTH + PAGER_WIDTH;
}

static void draw_sample(GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer entry) {
  if (look_of(entry))
    em_look_paint_sample(&(EmPainter){.cr = cr, .theme = em_current_theme()}, look_of(entry),
                         (EmBox){0, 0, width, height});
}

static GtkWidget *make_details(const Entry *entry, GtkWidget *foot) {
  g_autoptr(GArray) facts = em_facts_of_line(entry->legend->state->chart, line_of(entry));
  GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-spacing", 3, "column-spacing", 14, NULL);
  for (int row = 0; row < (int)facts->len; row++) {
    const EmFact *fact = &g_array_index(facts, EmFact, row);
    GtkWidget *name = em_label_new(fact->name, "dim-label"),
              *value = em_label_new(fact->value, row ? "numeric" : "heading");
    g_object_set(name, "ellipsize", PANGO_ELLIPSIZE_NONE, "yalign", 0.0, NULL);
    if (g_utf8_strlen(fact->value, -1) > DETAIL_CHARACTERS)
      g_object_set(value, "width-chars", DETAIL_CHARACTERS, "max-width-chars", DETAIL_CHARACTERS, "wrap",
                   TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "lines", 4, NULL);
    else
      gtk_label_set_ellipsize(GTK_LABEL(value), PANGO_ELLIPSIZE_NONE);
    gtk_grid_attach(grid, name, 0, row, 1, 1);
    gtk_grid_attach(grid, value, 1, row, 1, 1);
  }
  gtk_widget_set_margin_top(foot, 6);
  gtk_grid_attach(grid, foot, 0, (int)facts->len, 2, 1);
  return GTK_WIDGET(grid);
}

static gboolean on_query_tooltip(Entry *entry, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip) {
  if (!look_of(entry) || gtk_widget_get_visible(entry->legend->popover))
    return FALSE;
  GtkWidget *hint = g_object_new(
      GTK_TYPE_LABEL, "xalign", 0.0, "css-classes", (const char *[]){"caption", "dim-label", NULL}, "label",
      _("Click the name to hide or show the line, and the colour to show it alone.\nRight-click to select it on all pages."),
      NULL);
  gtk_tooltip_set_custom(tooltip, make_details(entry, hint));
  return TRUE;
}

static void open_details(Entry *entry) {
  GtkPopover *popover = GTK_POPOVER(entry->legend->popover);
  GtkAllocation box;
  if (!look_of(entry))
    return;
  GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", _("Select it on all pages"), "action-target",
                                   g_variant_new("(uu)", owner_of(entry).kind, owner_of(entry).id),
                                   "action-name", "document.pick", NULL);
  g_signal_connect_object(button, "clicked", G_CALLBACK(gtk_popover_popdown), popover,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  gtk_widget_get_allocation(entry->box, &box);
  gtk_popover_set_child(popover, make_details(entry, button));
  gtk_popover_set_pointing_to(popover, &box);
  gtk_popover_popup(popover);
}

static gboolean on_menu_key(GtkWidget *box, GVariant *arguments, gpointer entry) {
  open_details(entry);
  return TRUE;
}

static void on_name_clicked(Entry *entry) {
  em_chart_state_toggle_hidden(entry->legend->state, owner_of(entry));
}

static void on_color_clicked(Entry *entry) {
  em_chart_state_toggle_isolated(entry->legend->state, owner_of(entry));
}

/* The focus highlights only while it is drawn, which it is not after a click. */
static void on_flags_changed(Entry *entry) {
  EmChartLegend *self = entry->legend;
  const GtkStateFlags flags =
      gtk_widget_get_state_flags(entry->color) | gtk_widget_get_state_flags(entry->name);
  if (flags & (GTK_STATE_FLAG_PRELIGHT | GTK_STATE_FLAG_FOCUS_VISIBLE))
    self->current = entry;
  else if (self->current == entry)
    self->current = NULL;
  em_chart_state_highlight(self->state, owner_of(self->current));
}

static GtkWidget *add_button(Entry *entry, GtkWidget *child, GCallback on_clicked) {
  GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "child", child, "has-frame", FALSE, NULL);
  g_signal_connect_swapped(button, "clicked", on_clicked, entry);
  gtk_box_append(GTK_BOX(entry->box), button);
  return button;
}

static void set_up_entry(Entry *entry) {
  GtkEventController *keys = gtk_shortcut_controller_new(),
                     *click = g_object_new(GTK_TYPE_GESTURE_CLICK, "button", GDK_BUTTON_SECONDARY, NULL);
  entry->box =
      g_object_new(GTK_TYPE_BOX, "has-tooltip", TRUE, "visible", FALSE, "halign", GTK_ALIGN_START, NULL);
  entry->sample = g_object_new(GTK_TYPE_DRAWING_AREA, "content-width", 18, NULL);
  entry->label = em_label_new("", NULL);
  entry->color = add_button(entry, entry->sample, G_CALLBACK(on_color_clicked));
  entry->name = add_button(entry, entry->label, G_CALLBACK(on_name_clicked));
  gtk_label_set_ellipsize(GTK_LABEL(entry->label), PANGO_ELLIPSIZE_MIDDLE);
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(entry->sample), draw_sample, entry, NULL);
  gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(keys),
                                       gtk_shortcut_new(gtk_shortcut_trigger_parse_string("Menu|<Shift>F10"),
                                                        gtk_callback_action_new(on_menu_key, entry, NULL)));
  g_signal_connect_swapped(click, "released", G_CALLBACK(open_details), entry);
  g_signal_connect_swapped(entry->box, "query-tooltip", G_CALLBACK(on_query_tooltip), entry);
  g_signal_connect_swapped(entry->color, "state-flags-changed", G_CALLBACK(on_flags_changed), entry);
  g_signal_connect_swapped(entry->name, "state-flags-changed", G_CALLBACK(on_flags_changed), entry);
  gtk_widget_add_controller(entry->box, keys);
  gtk_widget_add_controller(entry->box, click);
  gtk_widget_set_parent(entry->box, GTK_WIDGET(entry->legend));
}

static void set_up_pager(EmChartLegend *self) {
  self->pager = g_object_new(GTK_TYPE_BOX, "visible", FALSE, "halign", GTK_ALIGN_END, NULL);
  self->previous = em_icon_button_new("pan-start-symbolic", _("Previous Lines"), NULL);
  self->position = g_object_new(GTK_TYPE_LABEL, "css-classes", (const char *[]){"numeric", NULL}, NULL);
  self->next = em_icon_button_new("pan-end-symbolic", _("Next Lines"), NULL);
  g_signal_connect(self->previous, "clicked", G_CALLBACK(turn_page), self);
  g_signal_connect(self->next, "clicked", G_CALLBACK(turn_page), self);
  gtk_box_append(GTK_BOX(self->pager), self->previous);
  gtk_box_append(GTK_BOX(self->pager), self->position);
  gtk_box_append(GTK_BOX(self->pager), self->next);
  gtk_widget_set_parent(self->pager, GTK_WIDGET(self));
}

GtkWidget *em_chart_legend_new(EmChartState *state) {
  EmChartLegend *self = g_object_new(EM_TYPE_CHART_LEGEND, "hexpand", TRUE, NULL);
  self->state = g_object_ref(state);
  for (guint i = 0; i < G_N_ELEMENTS(self->entries); i++) {
    self->entries[i] = (Entry){self, i};
    set_up_entry(&self->entries[i]);
  }
  set_up_pager(self);
  self->popover = gtk_popover_new();
  gtk_widget_set_parent(self->popover, GTK_WIDGET(self));
  g_signal_connect_object(state, "changed", G_CALLBACK(fill), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void dispose(GObject *object) {
  g_clear_handle_id(&EM_CHART_LEGEND(object)->refill_source, g_source_remove);
  for (GtkWidget *child; (child = gtk_widget_get_first_child(GTK_WIDGET(object)));)
    gtk_widget_unparent(child);
  g_clear_object(&EM_CHART_LEGEND(object)->state);
  G_OBJECT_CLASS(em_chart_legend_parent_class)->dispose(object);
}

static void em_chart_legend_class_init(EmChartLegendClass *class) {
  G_OBJECT_CLASS(class)->dispose = dispose;
  GTK_WIDGET_CLASS(class)->measure = measure;
  GTK_WIDGET_CLASS(class)->size_allocate = size_allocate;
  gtk_widget_class_set_css_name(GTK_WIDGET_CLASS(class), "legend");
  gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
}

static void em_chart_legend_init(EmChartLegend *self) {
  self->columns = 1;
  self->entry_width = LEAST_ENTRY_WIDTH;
}
