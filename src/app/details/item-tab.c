/* The facts of the chosen item, its links and buttons, and beside them its arguments or stack. */
#include "analysis/timeline/story.h"
#include "app/details/tabs.h"
#include "base/error.h"
#include "widgets/parts.h"
#include "widgets/updater.h"

#define KEY "em-item-tab"
#define FACT_COLUMNS 2
#define VALUE_CHARACTERS 24

typedef struct {
  EmDetails *details;
  GtkBox *main, *side;
  GtkWidget *side_scroller;
  EmUpdater *updater;
} Tab;

static void reveal(GtkButton *button, EmDetails *details) {
  em_timeline_reveal(details->timeline, g_object_get_data(G_OBJECT(button), KEY));
}

static GtkWidget *lead_to(const Tab *tab, GtkWidget *button, const EmItem *item) {
  g_object_set_data_full(G_OBJECT(button), KEY, g_memdup2(item, sizeof *item), g_free);
  g_signal_connect(button, "clicked", G_CALLBACK(reveal), tab->details);
  return button;
}

static GtkWidget *make_text(const char *text, gboolean is_selectable) {
  GtkWidget *label = em_label_new(text, "numeric");
  g_object_set(label, "selectable", is_selectable, "can-focus", FALSE, "max-width-chars", VALUE_CHARACTERS,
               NULL);
  if (is_selectable && g_utf8_strlen(text, -1) > VALUE_CHARACTERS)
    gtk_widget_set_tooltip_text(label, text);
  return label;
}

static GtkWidget *make_link(const char *text, const char *tooltip) {
  GtkWidget *link = g_object_new(GTK_TYPE_BUTTON, "child", make_text(text, FALSE), "has-frame", FALSE,
                                 "halign", GTK_ALIGN_START, "tooltip-text", tooltip, NULL);
  gtk_widget_add_css_class(link, "fact-link");
  return link;
}

static GtkWidget *make_value(const EmFact *fact) {
  if (!fact->has_link)
    return make_text(fact->value, TRUE);
  GtkWidget *link = make_link(fact->value, _("Select it on all pages"));
  gtk_actionable_set_action_target(GTK_ACTIONABLE(link), "(uu)", fact->link.kind, fact->link.id);
  gtk_actionable_set_action_name(GTK_ACTIONABLE(link), "document.pick");
  return link;
}

static GtkGrid *make_grid(void) {
  return g_object_new(GTK_TYPE_GRID, "row-spacing", 4, "column-spacing", 16, NULL);
}

static GtkWidget *make_facts(const Tab *tab, const EmStory *story) {
  GtkGrid *grid = make_grid();
  const int facts = (int)story->facts->len - 1, count = facts + (int)story->leads->len;
  const int rows = (count + FACT_COLUMNS - 1) / FACT_COLUMNS;
  for (int i = 0; i < count; i++) {
    const EmFact *fact = i < facts ? &g_array_index(story->facts, EmFact, i + 1) : NULL;
    const EmLead *lead = fact ? NULL : &g_array_index(story->leads, EmLead, i - facts);
    GtkWidget *name = em_label_new(fact ? fact->name : lead->name, "dim-label");
    gtk_label_set_ellipsize(GTK_LABEL(name), PANGO_ELLIPSIZE_NONE);
    gtk_widget_set_margin_start(name, i < rows ? 0 : 16);
    gtk_grid_attach(grid, name, i / rows * 2, i % rows, 1, 1);
    gtk_grid_attach(grid,
                    fact ? make_value(fact)
                         : lead_to(tab, make_link(lead->label, _("Show it on the timeline")), &lead->item),
                    i / rows * 2 + 1, i % rows, 1, 1);
  }
  return GTK_WIDGET(grid);
}

static void add_button(GtkWidget *head, GtkWidget *button, const char *action) {
  if (action)
    gtk_actionable_set_detailed_action_name(GTK_ACTIONABLE(button), action);
  gtk_box_append(GTK_BOX(head), button);
}

static GtkWidget *make_head(const Tab *tab, const EmStory *story) {
  const char *name = g_array_index(story->facts, EmFact, 0).value;
  GtkWidget *head = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6), *title = em_label_new(name, "heading");
  g_object_set(title, "selectable", TRUE, "can-focus", FALSE, "tooltip-text", name, "margin-end", 6, NULL);
  gtk_widget_add_css_class(head, "item-head");
  gtk_box_append(GTK_BOX(head), title);
  if (story->counterpart.track)
    add_button(head,
               lead_to(tab,
                       g_object_new(GTK_TYPE_BUTTON, "icon-name", "go-jump-symbolic", "tooltip-text",
                                    story->kind == EM_TRACK_SCHED ? _("Go to the Thread’s Lane")
                                                                  : _("Go to the CPU’s Lane"),
                                    NULL),
                       &story->counterpart),
               NULL);
  if (story->has_states && (story->kind == EM_TRACK_SCHED || story->kind == EM_TRACK_STATE)) {
    add_button(head, gtk_button_new_with_label(_("Get Wakeup List")), "details.wakeups(false)");
    add_button(head,
               g_object_new(GTK_TYPE_BUTTON, "icon-name", "starred-symbolic", "tooltip-text",
                            _("Pin the Lanes of the Wakeup List"), NULL),
               "details.wakeups(true)");
  }
  if (story->has_states && story->kind == EM_TRACK_SPAN && em_timeline_item(tab->details->timeline)->dur != 0)
    add_button(head, gtk_button_new_with_label(_("Why Slow")), "details.why-slow");
  return head;
}

static void fill_side(const Tab *tab, const EmStory *story) {
  GtkGrid *grid = make_grid();
  for (int i = 0; i < (int)story->arguments->len; i++) {
    GtkWidget *text = make_text(g_ptr_array_index(story->arguments, i), TRUE);
    gtk_widget_add_css_class(text, i % 2 ? "numeric" : "dim-label");
    gtk_grid_attach(grid, text, i % 2, i / 2, 1, 1);
  }
  for (int i = 0; i < (int)story->stack->len; i++) {
    GtkWidget *text = make_text(g_ptr_array_index(story->stack, i), TRUE);
    gtk_widget_set_hexpand(text, TRUE);
    gtk_grid_attach(grid, text, 0, i, 1, 1);
  }
  gtk_box_append(tab->side, em_label_new(story->arguments->len           ? _("Arguments")
                                         : story->kind == EM_TRACK_STATE ? _("Stack It Blocked In")
                                                                         : _("Stack"),
                                         "heading"));
  gtk_box_append(tab->side, GTK_WIDGET(grid));
}

static gpointer ask(GtkWidget *widget) {
  const Tab *tab = g_object_get_data(G_OBJECT(widget), KEY);
  return g_memdup2(em_timeline_item(tab->details->timeline), sizeof(EmItem));
}

static gpointer compute(const EmRequest *request) {
  const EmItem *item = request->question;
  return item->track ? em_story_new(request->digest->recording, item) : NULL;
}

static void show(GtkWidget *widget, gpointer result) {
  const Tab *tab = g_object_get_data(G_OBJECT(widget), KEY);
  g_autoptr(EmStory) story = result;
  em_box_clear(tab->main);
  em_box_clear(tab->side);
  gtk_widget_set_visible(tab->side_scroller, story && story->arguments->len + story->stack->len > 0);
  if (!story) {
    gtk_box_append(
        tab->main,
        em_label_new(_("Click an item for its details. Drag to select a range. W and S zoom; A and D pan."),
                     "dim-label"));
    return;
  }
  gtk_box_append(tab->main, make_head(tab, story));
  gtk_box_append(tab->main, make_facts(tab, story));
  fill_side(tab, story);
}

static void invalidate(GtkWidget *widget) {
  em_updater_invalidate(((Tab *)g_object_get_data(G_OBJECT(widget), KEY))->updater);
}

static GtkWidget *make_column(GtkBox **box) {
  *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_VERTICAL, 6));
  gtk_widget_add_css_class(GTK_WIDGET(*box), "details");
  return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", *box, "hscrollbar-policy", GTK_POLICY_NEVER,
                      "propagate-natural-width", TRUE, "hexpand", TRUE, NULL);
}

GtkWidget *em_item_tab_new(EmDetails *details) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)em_story_free, ask, g_free};
  GtkWidget *widget = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
  Tab *tab = g_new0(Tab, 1);
  tab->details = details;
  gtk_box_append(GTK_BOX(widget), make_column(&tab->main));
  gtk_box_append(GTK_BOX(widget), tab->side_scroller = make_column(&tab->side));
  g_object_set_data_full(G_OBJECT(widget), KEY, tab, g_free);
  tab->updater = em_updater_attach(widget, details->document, &updates, NULL, NULL);
  g_signal_connect_object(details->timeline, "item-changed", G_CALLBACK(invalidate), widget,
                          G_CONNECT_SWAPPED);
  return widget;
}
