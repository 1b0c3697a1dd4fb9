/* Adding, editing and listing flags. They are saved when an editor closes. */
#include "base/error.h"
#include "widgets/parts.h"
#include "widgets/timeline/private.h"

#include <adwaita.h>
#include <math.h>

#define INDEX_KEY "em-index"
#define SWATCH 16

static void tell(EmTimeline *self, const GError *error) {
  GtkWidget *overlay = gtk_widget_get_ancestor(GTK_WIDGET(self), ADW_TYPE_TOAST_OVERLAY);
  g_autofree char *valid = g_utf8_make_valid(error->message, -1), *markup = g_markup_escape_text(valid, -1);
  if (overlay)
    adw_toast_overlay_add_toast(ADW_TOAST_OVERLAY(overlay), adw_toast_new(markup));
}

/* Flags that cannot be read are not written over. */
static void save(EmTimeline *self) {
  g_autoptr(GError) error = NULL;
  if (!self->are_flags_read)
    return;
  if (em_flags_save(self->flags, self->flags_path, em_timeline_picture(self)->digest->is_growing, &error))
    self->are_flags_changed = FALSE;
  else
    tell(self, error);
}

void em_timeline_read_flags(EmTimeline *self) {
  g_autoptr(GError) error = NULL;
  if (!self->flags_path || self->are_flags_changed)
    return;
  GArray *flags = em_flags_load(self->flags_path, em_timeline_picture(self)->digest->is_growing, &error);
  self->are_flags_read = flags != NULL;
  if (!flags) {
    tell(self, error);
    return;
  }
  g_array_unref(self->flags);
  self->flags = flags;
  em_canvas_invalidate(EM_CANVAS(self));
}

/* Once the recording is finished, reading its flags moves them into it. */
static void on_digest_changed(EmTimeline *self, EmDocument *document) {
  if (self->flags->len && !em_document_digest(document)->is_growing)
    em_timeline_read_flags(self);
}

void em_timeline_keep_flags(EmTimeline *self, const char *path) {
  if (self->flags_path)
    return;
  self->flags_path = g_strdup(path);
  g_signal_connect_object(em_time_canvas_document(EM_TIME_CANVAS(self)), "digest-changed",
                          G_CALLBACK(on_digest_changed), self, G_CONNECT_SWAPPED);
  em_timeline_read_flags(self);
}

const GArray *em_timeline_flags(EmTimeline *self) {
  return self->flags;
}

static guint index_of(gpointer widget) {
  return GPOINTER_TO_UINT(g_object_get_data(widget, INDEX_KEY));
}

static GtkWidget *numbered(GtkWidget *widget, guint index) {
  g_object_set_data(G_OBJECT(widget), INDEX_KEY, GUINT_TO_POINTER(index));
  return widget;
}

static EmFlag *edited_flag(EmTimeline *self) {
  em_canvas_invalidate(EM_CANVAS(self));
  return &g_array_index(self->flags, EmFlag, self->edited_flag);
}

static void on_text_changed(GtkEditable *entry, EmTimeline *self) {
  char **text = index_of(entry) ? &edited_flag(self)->note : &edited_flag(self)->name;
  g_free(*text);
  *text = g_strdup(gtk_editable_get_text(entry));
}

static void on_color_chosen(GtkWidget *button, EmTimeline *self) {
  edited_flag(self)->color = index_of(button);
}

static void close_popover(GtkWidget *child) {
  gtk_popover_popdown(GTK_POPOVER(gtk_widget_get_ancestor(child, GTK_TYPE_POPOVER)));
}

static void on_remove(GtkWidget *button, EmTimeline *self) {
  g_array_remove_index(self->flags, self->edited_flag);
  em_canvas_invalidate(EM_CANVAS(self));
  close_popover(button);
}

static void draw_swatch(GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer color) {
  em_paint_rounded(&(EmPainter){.cr = cr},
                   (EmBox){(width - SWATCH) / 2.0, (height - SWATCH) / 2.0, SWATCH, SWATCH}, SWATCH / 2.0,
                   em_color_of_flag(GPOINTER_TO_UINT(color)), 1);
}

static GtkWidget *make_swatch(guint color) {
  GtkWidget *area =
      g_object_new(GTK_TYPE_DRAWING_AREA, "content-width", SWATCH, "content-height", SWATCH, NULL);
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(area), draw_swatch, GUINT_TO_POINTER(color), NULL);
  return area;
}

static GtkWidget *make_colors(EmTimeline *self, guint chosen) {
  const char *const names[EM_N_FLAG_COLORS] = {_("Red"),   _("Orange"), _("Yellow"),
                                               _("Green"), _("Blue"),   _("Purple")};
  GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2);
  for (guint color = 0; color < EM_N_FLAG_COLORS; color++) {
    GtkWidget *button =
        g_object_new(GTK_TYPE_TOGGLE_BUTTON, "child", make_swatch(color), "has-frame", FALSE, "tooltip-text",
                     names[color], "group", gtk_widget_get_first_child(row), "active", color == chosen, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(button), GTK_ACCESSIBLE_PROPERTY_LABEL, names[color], -1);
    g_signal_connect_object(numbered(button, color), "clicked", G_CALLBACK(on_color_chosen), self, 0);
    gtk_box_append(GTK_BOX(row), button);
  }
  return row;
}

static GtkWidget *make_entry(EmTimeline *self, const char *title, const char *text, gboolean is_note) {
  GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "placeholder-text", title, "text", text, NULL);
  gtk_accessible_update_property(GTK_ACCESSIBLE(entry), GTK_ACCESSIBLE_PROPERTY_LABEL, title, -1);
  g_signal_connect_object(numbered(entry, is_note), "changed", G_CALLBACK(on_text_changed), self, 0);
  g_signal_connect(entry, "activate", G_CALLBACK(close_popover), NULL);
  return entry;
}

void em_timeline_edit_flag(EmTimeline *self, guint index) {
  const EmAxis axis = em_timeline_axis(em_timeline_picture(self));
  const EmFlag *flag = &g_array_index(self->flags, EmFlag, index);
  GtkWidget *form = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6),
            *foot = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6),
            *time = em_label_new(em_format_time(flag->ts - axis.origin, 1).text, "dim-label"),
            *remove = gtk_button_new_with_label(_("Remove")),
            *name = make_entry(self, _("Name"), flag->name, FALSE);
  self->edited_flag = index;
  self->are_flags_changed = TRUE;
  g_object_set(time, "hexpand", TRUE, "margin-start", 6, NULL);
  g_signal_connect_object(remove, "clicked", G_CALLBACK(on_remove), self, 0);
  gtk_box_append(GTK_BOX(foot), time);
  gtk_box_append(GTK_BOX(foot), remove);
  GtkWidget *const rows[] = {name, make_entry(self, _("Note"), flag->note, TRUE),
                             make_colors(self, flag->color), foot};
  for (guint i = 0; i < G_N_ELEMENTS(rows); i++)
    gtk_box_append(GTK_BOX(form), rows[i]);
  GtkPopover *popover =
      em_timeline_pop_up(self, (EmBox){floor(em_axis_x(&axis, flag->ts)), 0, 1, EM_TIMELINE_RULER}, form);
  g_signal_connect_object(popover, "unmap", G_CALLBACK(save), self, G_CONNECT_SWAPPED);
  gtk_widget_grab_focus(name);
}

void em_timeline_add_flag(EmTimeline *self, gint64 ts) {
  guint index = 0;
  while (index < self->flags->len && g_array_index(self->flags, EmFlag, index).ts < ts)
    index++;
  if (index == self->flags->len || g_array_index(self->flags, EmFlag, index).ts != ts)
    g_array_insert_vals(self->flags, index,
                        &(EmFlag){ts, self->flags->len % EM_N_FLAG_COLORS, g_strdup(""), g_strdup("")}, 1);
  em_canvas_invalidate(EM_CANVAS(self));
  em_timeline_edit_flag(self, index);
}

static void on_add(GtkWidget *button, EmTimeline *self) {
  const EmRange view = em_timeline_picture(self)->view;
  const gint64 ts = self->item.track ? self->item.ts : view.from / 2 + view.to / 2;
  close_popover(button);
  em_timeline_show_time(self, ts, 0);
  em_timeline_add_flag(self, ts);
}

static void on_go(GtkWidget *button, EmTimeline *self) {
  close_popover(button);
  if (index_of(button) < self->flags->len)
    em_timeline_show_time(self, g_array_index(self->flags, EmFlag, index_of(button)).ts, 0);
}

static void fill_list(GtkMenuButton *menu, gpointer data) {
  EmTimeline *self = data;
  const EmRange span = em_recording_span(em_timeline_picture(self)->digest->recording);
  GtkWidget *list = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2),
            *add = gtk_button_new_with_label(self->item.track ? _("Flag the Chosen Item") : _("Add a Flag"));
  em_timeline_read_flags(self);
  g_signal_connect_object(add, "clicked", G_CALLBACK(on_add), self, 0);
  gtk_box_append(GTK_BOX(list), add);
  for (guint i = 0; i < self->flags->len; i++) {
    const EmFlag *flag = &g_array_index(self->flags, EmFlag, i);
    if (flag->ts < span.from || flag->ts > span.to)
      continue; /* It is from an earlier file of this name. */
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8),
              *name = em_label_new(*flag->name ? flag->name : _("Flag"), "body"),
              *button = g_object_new(GTK_TYPE_BUTTON, "child", row, "has-frame", FALSE, "tooltip-text",
                                     *flag->note ? flag->note : NULL, NULL);
    g_object_set(name, "hexpand", TRUE, "max-width-chars", 30, NULL);
    gtk_box_append(GTK_BOX(row), make_swatch(flag->color));
    gtk_box_append(GTK_BOX(row), name);
    gtk_box_append(GTK_BOX(row),
                   em_label_new(em_format_time(flag->ts - span.from, EM_MICROSECOND).text, "caption"));
    g_signal_connect_object(numbered(button, i), "clicked", G_CALLBACK(on_go), self, 0);
    gtk_box_append(GTK_BOX(list), button);
  }
  if (gtk_widget_get_last_child(list) == add)
    gtk_box_append(GTK_BOX(list),
                   g_object_new(GTK_TYPE_LABEL, "label", _("A click on the ruler adds a flag"), "margin-top",
                                6, "css-classes", (const char *[]){"caption", "dim-label", NULL}, NULL));
  gtk_popover_set_child(gtk_menu_button_get_popover(menu),
                        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", list, "hscrollbar-policy",
                                     GTK_POLICY_NEVER, "propagate-natural-height", TRUE,
                                     "propagate-natural-width", TRUE, "max-content-height", 360, NULL));
}

GtkWidget *em_timeline_flags_button_new(EmTimeline *self) {
  GtkWidget *button =
      g_object_new(GTK_TYPE_MENU_BUTTON, "label", _("Flags"), "has-frame", FALSE, "popover",
                   gtk_popover_new(), "tooltip-text", _("A click on the ruler adds a flag"), NULL);
  gtk_menu_button_set_create_popup_func(GTK_MENU_BUTTON(button), fill_list, self, NULL);
  return button;
}
