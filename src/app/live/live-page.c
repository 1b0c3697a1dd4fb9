#include "app/live/live-page.h"

#include "app/actions.h"
#include "app/live/live-resources.h"
#include "app/live/process-pane.h"
#include "app/live/system-strip.h"
#include "app/live/task-view.h"
#include "app/live/toolbar.h"
#include "app/node-item.h"
#include "app/prompts.h"

#include "base/error.h"
#include "base/text.h"
#include "live/session.h"
#include "live/signals.h"

#define PANE_HEIGHT 200

struct _EmLivePage {
  AdwBin parent_instance;
  GtkStack *states;
  AdwStatusPage *failure;
  EmSystemStrip *strip;
  EmLiveToolbar *toolbar;
  GtkPaned *paned;
  GtkOverlay *list_bin;
  GtkWidget *no_rows;
  EmTableView *list;
  EmProcessPane *pane;
  GtkWidget *menu;

  EmNode *node;
  EmLiveSession *session; /* NULL until the page is seen, and after a failure. */
  EmLiveReading *reading;
  /* The process of the pane and the actions, and its row's thread or 0. The pid is 0 for none. */
  gint32 pid, tid;
  guint64 start;
  guint tick; /* Set while the page waits to be painted. */
};

G_DEFINE_FINAL_TYPE(EmLivePage, em_live_page, ADW_TYPE_BIN)

/* NULL once it has exited, whoever has its pid now. */
static const EmLiveTask *get_chosen(const EmLivePage *self) {
  const EmLiveTask *process = self->pid && self->reading ? em_live_find(self->reading, self->pid, 0) : NULL;
  return process && process->start == self->start ? process : NULL;
}

static void steer(EmLivePage *self) {
  if (!self->session)
    return;
  EmLiveView view = em_live_toolbar_view(self->toolbar);
  view.sort = em_table_view_order(self->list)->column;
  EmLiveRequest request = em_live_view_request(&view);
  request.focus = get_chosen(self) ? self->pid : 0;
  request.focus_wants = em_process_pane_wants(self->pane);
  em_live_session_set_interval(self->session, em_live_toolbar_interval(self->toolbar));
  em_live_session_set_request(self->session, request);
  em_live_session_set_active(self->session, !self->tick && gtk_widget_get_mapped(GTK_WIDGET(self)) &&
                                                !em_live_toolbar_is_paused(self->toolbar));
}

static void show_chosen(EmLivePage *self) {
  static const char *const actions[] = {"live.snapshot", "live.new-task", "live.ask-signal"};
  const EmLiveTask *process = get_chosen(self);
  for (guint i = 0; i < G_N_ELEMENTS(actions); i++)
    gtk_widget_action_set_enabled(GTK_WIDGET(self), actions[i], process != NULL);
  if (self->pid && !gtk_widget_get_visible(GTK_WIDGET(self->pane)))
    gtk_paned_set_position(self->paned, MAX(gtk_widget_get_height(GTK_WIDGET(self->paned)) - PANE_HEIGHT,
                                            gtk_widget_get_height(GTK_WIDGET(self->paned)) / 2));
  gtk_widget_set_visible(GTK_WIDGET(self->pane), self->pid != 0);
  if (self->pid && self->reading)
    em_process_pane_show(self->pane, self->reading, process,
                         em_live_toolbar_view(self->toolbar).is_of_all_cores);
  steer(self);
}

static void show_rows(EmLivePage *self) {
  const EmLiveView view = em_live_toolbar_view(self->toolbar);
  /* Until threads have been read, the processes stay. */
  if (self->reading && (!view.has_threads || self->reading->request.wants & EM_LIVE_WANTS_THREADS)) {
    em_task_view_show(self->list, self->reading, &view);
    const EmTable *table = em_table_view_table(self->list);
    gtk_widget_set_visible(self->no_rows, table->links->len == 0);
    if (self->pid && (!get_chosen(self) || em_table_view_selected(self->list) == EM_NO_ROW))
      em_table_view_select(
          self->list, get_chosen(self) ? em_live_task_row(table, self->pid, self->tid) : EM_NO_ROW, FALSE);
  }
  show_chosen(self);
}

static void wait_to_be_seen(EmLivePage *self);

static void on_reading(EmLivePage *self, EmLiveReading *reading) {
  g_clear_pointer(&self->reading, em_live_reading_unref);
  self->reading = em_live_reading_ref(reading);
  wait_to_be_seen(self);
  gtk_stack_set_visible_child_name(self->states, "live");
  em_system_strip_show(self->strip, reading);
  show_rows(self);
}

static void disconnect(EmLivePage *self) {
  if (!self->session)
    return;
  g_signal_handlers_disconnect_by_data(self->session, self);
  em_live_session_stop(self->session);
  g_clear_object(&self->session);
}

static void on_ended(EmLivePage *self, const GError *error) {
  g_autofree char *text = em_text_printable(error->message), *markup = g_markup_escape_text(text, -1);
  adw_status_page_set_description(self->failure, markup);
  gtk_stack_set_visible_child_name(self->states, "failure");
  disconnect(self);
}

static void connect_node(EmLivePage *self) {
  self->session = em_live_session_new(self->node, TRUE);
  g_signal_connect_swapped(self->session, "reading", G_CALLBACK(on_reading), self);
  g_signal_connect_swapped(self->session, "ended", G_CALLBACK(on_ended), self);
  g_signal_connect_swapped(self->session, "signalled", G_CALLBACK(em_say), self);
}

static gboolean on_seen(GtkWidget *widget, GdkFrameClock *clock, gpointer unused) {
  EmLivePage *self = EM_LIVE_PAGE(widget);
  self->tick = 0;
  if (!gtk_widget_get_mapped(widget))
    return G_SOURCE_REMOVE;
  if (!self->session && g_str_equal(gtk_stack_get_visible_child_name(self->states), "connecting"))
    connect_node(self);
  steer(self);
  return G_SOURCE_REMOVE;
}

/* A window that is minimised, or on Wayland covered, gets no frames. So each reading waits for one. */
static void wait_to_be_seen(EmLivePage *self) {
  if (!self->tick)
    self->tick = gtk_widget_add_tick_callback(GTK_WIDGET(self), on_seen, NULL, NULL);
}

static void on_row_selected(EmLivePage *self, guint row) {
  const EmLiveTask *task = em_task_view_task(self->list, row);
  self->pid = task->pid;
  self->tid = task->tid;
  self->start = task->process_start;
  show_chosen(self);
}

static void on_order_changed(EmLivePage *self) {
  if (em_live_toolbar_view(self->toolbar).top)
    show_rows(self);
}

static void show_menu(EmLivePage *self, gint32 tid, double x, double y, GtkWidget *source) {
  g_autoptr(GMenu) menu = g_menu_new();
  g_menu_append(menu, _("Take _Snapshot"), "live.snapshot(0)");
  if (tid)
    g_menu_append(menu, _("Take Snapshot of _Thread"), em_label("live.snapshot(%d)", tid).text);
  g_menu_append(menu, _("_New Task…"), "live.new-task");
  g_menu_append_submenu(menu, _("Send Si_gnal"), em_process_pane_signal_menu(self->pane));
  g_clear_pointer(&self->menu, gtk_widget_unparent);
  self->menu = gtk_popover_menu_new_from_model(G_MENU_MODEL(menu));
  gtk_widget_set_parent(self->menu, GTK_WIDGET(self));
  gtk_widget_translate_coordinates(source, GTK_WIDGET(self), x, y, &x, &y);
  g_object_set(self->menu, "has-arrow", FALSE, "halign", GTK_ALIGN_START, "pointing-to",
               &(GdkRectangle){(int)x, (int)y, 1, 1}, NULL);
  gtk_popover_popup(GTK_POPOVER(self->menu));
}

static void on_row_menu(EmLivePage *self, guint row, double x, double y) {
  on_row_selected(self, row);
  show_menu(self, self->tid, x, y, GTK_WIDGET(self->list));
}

static void close_pane(GtkWidget *widget, const char *action, GVariant *unused) {
  EmLivePage *self = EM_LIVE_PAGE(widget);
  self->pid = 0;
  em_table_view_select(self->list, EM_NO_ROW, FALSE);
  show_chosen(self);
}

static void take_snapshot(GtkWidget *widget, const char *action, GVariant *target) {
  const EmLivePage *self = EM_LIVE_PAGE(widget);
  const gint32 tid = g_variant_get_int32(target);
  gtk_widget_activate_action(widget, "win.snapshot", "(sxb)", self->node->name,
                             (gint64)(tid ? tid : self->pid), tid == 0);
}

static void new_task(GtkWidget *widget, const char *action, GVariant *unused) {
  const EmLivePage *self = EM_LIVE_PAGE(widget);
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->nodes = g_strdupv((char *[]){self->node->name, NULL});
  settings->target = EM_TARGET_PIDS;
  g_array_append_vals(settings->pids, &self->pid, 1);
  em_ask_for_task(EM_WINDOW(gtk_widget_get_root(widget)), settings);
}

static void on_signal_confirmed(EmLivePage *self, const char *response, GObject *dialog) {
  if (self->session)
    em_live_session_signal(self->session, g_object_get_data(dialog, "request"));
  else
    em_say(GTK_WIDGET(self), _("No signal was sent."));
}

static void ask_signal(GtkWidget *widget, const char *action, GVariant *number) {
  EmLivePage *self = EM_LIVE_PAGE(widget);
  const EmLiveTask *process = get_chosen(self);
  const EmSignalRequest request = {process->start, process->pid, g_variant_get_uint32(number)};
  g_autofree char *question = em_signal_question(&request, process->name),
                  *node = em_node_title(self->node->name),
                  *body = g_strdup_printf(_("Node: %s. The process may end without saving its work."), node);
  AdwMessageDialog *dialog =
      ADW_MESSAGE_DIALOG(adw_message_dialog_new(GTK_WINDOW(gtk_widget_get_root(widget)), question, body));
  adw_message_dialog_add_responses(dialog, "cancel", _("_Cancel"), "send", _("_Send"), NULL);
  adw_message_dialog_set_response_appearance(dialog, "send", ADW_RESPONSE_DESTRUCTIVE);
  g_object_set_data_full(G_OBJECT(dialog), "request", g_memdup2(&request, sizeof request), g_free);
  g_signal_connect_object(dialog, "response::send", G_CALLBACK(on_signal_confirmed), self, G_CONNECT_SWAPPED);
  gtk_window_present(GTK_WINDOW(dialog));
}

static void refresh(GtkWidget *widget, const char *action, GVariant *unused) {
  EmLivePage *self = EM_LIVE_PAGE(widget);
  if (!self->session) {
    gtk_stack_set_visible_child_name(self->states, "connecting");
    connect_node(self);
    steer(self);
  }
  em_live_session_refresh(self->session);
}

static void on_unmap(EmLivePage *self) {
  if (self->session)
    em_live_session_set_active(self->session, FALSE);
}

static void dispose(GObject *object) {
  EmLivePage *self = EM_LIVE_PAGE(object);
  disconnect(self);
  if (self->pane)
    g_signal_handlers_disconnect_by_data(g_steal_pointer(&self->pane), self);
  g_clear_pointer(&self->menu, gtk_widget_unparent);
  g_clear_pointer(&self->reading, em_live_reading_unref);
  g_clear_pointer(&self->node, em_node_free);
  G_OBJECT_CLASS(em_live_page_parent_class)->dispose(object);
}

static void em_live_page_class_init(EmLivePageClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  g_autoptr(GtkCssProvider) style = gtk_css_provider_new();
  G_OBJECT_CLASS(class)->dispose = dispose;
  g_resources_register(em_live_get_resource());
  gtk_css_provider_load_from_resource(style, "/io/github/emberline/Emberline/live/live.css");
  gtk_style_context_add_provider_for_display(gdk_display_get_default(), GTK_STYLE_PROVIDER(style),
                                             GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
  g_type_ensure(EM_TYPE_SYSTEM_STRIP);
  g_type_ensure(EM_TYPE_LIVE_TOOLBAR);
  g_type_ensure(EM_TYPE_PROCESS_PANE);
  gtk_widget_class_set_css_name(widget_class, "live");
  gtk_widget_class_set_template_from_resource(widget_class,
                                              "/io/github/emberline/Emberline/live/live-page.ui");
  gtk_widget_class_bind_template_child(widget_class, EmLivePage, states);
  gtk_widget_class_bind_template_child(widget_class, EmLivePage, failure);
  gtk_widget_class_bind_template_child(widget_class, EmLivePage, strip);
  gtk_widget_class_bind_template_child(widget_class, EmLivePage, toolbar);
  gtk_widget_class_bind_template_child(widget_class, EmLivePage, paned);
  gtk_widget_class_bind_template_child(widget_class, EmLivePage, list_bin);
  gtk_widget_class_bind_template_child(widget_class, EmLivePage, no_rows);
  gtk_widget_class_bind_template_child(widget_class, EmLivePage, pane);
  gtk_widget_class_bind_template_callback(widget_class, show_rows);
  gtk_widget_class_bind_template_callback(widget_class, show_chosen);
  gtk_widget_class_bind_template_callback(widget_class, show_menu);
  gtk_widget_class_bind_template_callback(widget_class, wait_to_be_seen);
  gtk_widget_class_bind_template_callback(widget_class, on_unmap);
  gtk_widget_class_install_action(widget_class, "live.refresh", NULL, refresh);
  gtk_widget_class_install_action(widget_class, "live.close-pane", NULL, close_pane);
  gtk_widget_class_install_action(widget_class, "live.snapshot", "i", take_snapshot);
  gtk_widget_class_install_action(widget_class, "live.new-task", NULL, new_task);
  gtk_widget_class_install_action(widget_class, "live.ask-signal", "u", ask_signal);
  gtk_widget_class_add_binding_action(widget_class, GDK_KEY_Escape, 0, "live.close-pane", NULL);
}

static void em_live_page_init(EmLivePage *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
  self->list = EM_TABLE_VIEW(em_task_view_new());
  gtk_overlay_set_child(self->list_bin, GTK_WIDGET(self->list));
  g_signal_connect_swapped(self->list, "row-selected", G_CALLBACK(on_row_selected), self);
  g_signal_connect_swapped(self->list, "row-menu", G_CALLBACK(on_row_menu), self);
  g_signal_connect_swapped(self->list, "order-changed", G_CALLBACK(on_order_changed), self);
}

GtkWidget *em_live_page_new(const EmNode *node) {
  EmLivePage *self = g_object_new(EM_TYPE_LIVE_PAGE, NULL);
  self->node = em_node_copy(node);
  return GTK_WIDGET(self);
}
