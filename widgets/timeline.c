/* The timeline's type, its painting, and what others ask of it. */
#include "analysis/timeline/flows.h"
#include "base/error.h"
#include "draw/timeline/arrows.h"
#include "draw/timeline/names.h"
#include "draw/timeline/read-ahead.h"
#include "draw/timeline/tips.h"
#include "widgets/timeline/private.h"

#include <math.h>

#define FLOWS_OF_ITEM 32

G_DEFINE_FINAL_TYPE(EmTimeline, em_timeline, EM_TYPE_TIME_CANVAS)

EmTimelinePicture *em_timeline_update_picture(EmTimeline *self) {
  EmDocument *document = em_time_canvas_document(EM_TIME_CANVAS(self));
  self->picture.digest = em_document_digest(document);
  self->picture.selection = em_document_selection(document);
  self->picture.view = em_document_view(document);
  self->picture.width = em_canvas_box(EM_CANVAS(self)).width;
  self->picture.height = em_canvas_box(EM_CANVAS(self)).height;
  self->picture.scroll = gtk_adjustment_get_value(em_canvas_adjustment(EM_CANVAS(self)));
  self->picture.search = self->search;
  return &self->picture;
}

const EmTimelinePicture *em_timeline_picture(EmTimeline *self) {
  return em_timeline_update_picture(self);
}

static EmAxis get_axis(EmTimeCanvas *canvas) {
  return em_timeline_axis(em_timeline_picture(EM_TIMELINE(canvas)));
}

static void run_read_ahead(GTask *task, gpointer source, gpointer plan, GCancellable *cancellable) {
  em_read_ahead_run(plan);
  g_task_return_boolean(task, TRUE);
}

static void end_read_ahead(GObject *source, GAsyncResult *result, gpointer data) {
  g_autoptr(EmTimeline) self = data;
  self->is_reading_ahead = FALSE;
}

/* A recording that grows is read anew every second, on a machine that may be the measured one. */
static void read_ahead(EmTimeline *self) {
  if (self->is_reading_ahead || self->picture.digest->is_growing)
    return;
  self->is_reading_ahead = TRUE;
  g_autoptr(GTask) task = g_task_new(NULL, NULL, end_read_ahead, g_object_ref(self));
  g_task_set_task_data(task, em_read_ahead_new(&self->picture), NULL);
  g_task_run_in_thread(task, run_read_ahead);
}

static void paint(EmCanvas *canvas, EmPainter *painter) {
  EmTimeline *self = EM_TIMELINE(canvas);
  const EmTimelinePicture *picture = em_timeline_picture(self);
  em_timeline_paint(painter, picture);
  em_timeline_paint_selection(painter, picture);
  em_timeline_paint_value(painter, picture, self->marked_track, self->marked_value);
  em_timeline_paint_outline(painter, picture, &self->item);
  g_autoptr(GArray) flows = g_array_new(FALSE, FALSE, sizeof(EmFlowRow));
  if (self->item.track)
    em_flows_of_track(picture->digest->recording, self->item.track,
                      (EmRange){self->item.ts, em_interval_end(self->item.ts, self->item.dur)}, FLOWS_OF_ITEM,
                      flows);
  em_timeline_paint_flows(painter, picture, flows, TRUE);
  em_timeline_paint_arrows(painter, picture, self->arrows);
  if (self->measured.to > self->measured.from)
    em_timeline_paint_measure(painter, picture, self->measured);
  em_timeline_paint_flags(painter, picture, self->flags);
  read_ahead(self);
  if (self->built && !picture->places->len)
    em_paint_text(
        painter, (EmBox){EM_TIMELINE_NAMES, EM_TIMELINE_RULER, picture->width - EM_TIMELINE_NAMES, 64},
        _("No lane matches the filter and the selection"), EM_TEXT_CENTER, painter->theme->dim_text);
}

static void paint_ruler_hover(EmTimeline *self, EmPainter *painter, double x, double y) {
  const int index = em_timeline_flag_at(&self->picture, self->flags, x);
  if (index < 0) {
    em_timeline_paint_new_flag(painter, x);
    return;
  }
  const EmFlag *flag = &g_array_index(self->flags, EmFlag, index);
  const EmLabel time = em_format_time(flag->ts - em_timeline_axis(&self->picture).origin, 1);
  const EmCardLine lines[] = {{_("Time"), time.text}, {_("Note"), flag->note}};
  em_paint_card(painter, em_canvas_box(EM_CANVAS(self)), x, y, *flag->name ? flag->name : _("Flag"), lines,
                *flag->note ? 2 : 1);
}

static void paint_overlay(EmCanvas *canvas, EmPainter *painter) {
  EmTimeCanvas *time_canvas = EM_TIME_CANVAS(canvas);
  const EmTimelinePicture *picture = em_timeline_picture(EM_TIMELINE(canvas));
  const EmAxis axis = em_timeline_axis(picture);
  double x = 0, y = 0, top = 0, bottom = 0;
  if (em_time_canvas_get_box(time_canvas, &top, &bottom)) {
    const EmLanePlace *first = em_timeline_place_at(picture, top),
                      *last = em_timeline_place_at(picture, bottom);
    const EmRange range = em_time_canvas_range(time_canvas);
    em_paint_range(painter, &axis, range,
                   fmax(first ? em_timeline_box_of(picture, first).y : top, EM_TIMELINE_RULER),
                   last ? em_timeline_box_of(picture, last).y + last->height : bottom);
    em_timeline_paint_measure(painter, picture, range);
  }
  if (!em_canvas_get_pointer(canvas, &x, &y) || em_time_canvas_is_dragging(time_canvas))
    return;
  const EmLanePlace *place = em_timeline_place_at(picture, y);
  if (y < EM_TIMELINE_RULER && x >= axis.x)
    paint_ruler_hover(EM_TIMELINE(canvas), painter, x, y);
  if (place && x < axis.x) {
    em_paint_clip(painter, em_timeline_area(picture, place->is_pinned));
    em_lane_name_paint_hover(painter, picture, place, em_lane_button_at(picture, place, x));
    cairo_restore(painter->cr);
  }
  g_autoptr(GArray) facts = em_timeline_facts_at(picture, x, y);
  if (facts)
    em_paint_facts(painter, em_canvas_box(canvas), x, y, facts, facts->len);
}

void em_timeline_relayout(EmTimeline *self) {
  const EmTimelinePicture *picture = em_timeline_picture(self);
  const double page = fmax(em_timeline_area(picture, FALSE).height, 1);
  gtk_adjustment_configure(em_canvas_adjustment(EM_CANVAS(self)), picture->scroll, 0,
                           fmax(em_timeline_area_content(picture, FALSE), page), page / 10, page, page);
  em_canvas_invalidate(EM_CANVAS(self));
}

static void resized(EmCanvas *canvas) {
  em_timeline_relayout(EM_TIMELINE(canvas));
}

/* The job outlives the search and the pointer. */
static EmExportJob *export(EmCanvas *canvas) {
  EmTimelinePicture picture = *em_timeline_picture(EM_TIMELINE(canvas));
  picture.search = NULL;
  picture.lit = 0;
  return em_export_job_for_timeline(&picture);
}

const EmItem *em_timeline_item(EmTimeline *self) {
  return &self->item;
}

EmRange em_timeline_measured(EmTimeline *self) {
  return self->measured;
}

void em_timeline_choose(EmTimeline *self, EmItem item) {
  self->item = item;
  em_canvas_invalidate(EM_CANVAS(self));
  g_signal_emit_by_name(self, "item-changed");
}

void em_timeline_show_time(EmTimeline *self, gint64 ts, gint64 dur) {
  EmDocument *document = em_time_canvas_document(EM_TIME_CANVAS(self));
  const EmRange view = em_document_view(document);
  const gint64 length = view.to - view.from, from = ts - (length - CLAMP(dur, 0, length / 4 * 3)) / 2;
  if (ts >= view.to || em_interval_end(ts, dur) < view.from)
    em_document_set_view(document, (EmRange){from, from + length});
}

void em_timeline_go_to(EmTimeline *self, const EmItem *item) {
  const EmCatalog *catalog = em_timeline_picture(self)->digest->catalog;
  const EmTrack *track = em_catalog_track(catalog, item->track);
  const EmItem chosen = *item;
  if (chosen.track) {
    em_timeline_show_time(self, chosen.ts, chosen.dur);
    em_timeline_seek(self, em_lane_key_of_track(catalog, track), chosen.track);
  }
  em_timeline_choose(self, chosen);
}

/* A button that asked for this may go with the old item, so the keys come to the lanes. */
void em_timeline_reveal(EmTimeline *self, const EmItem *item) {
  GtkRoot *root = gtk_widget_get_root(GTK_WIDGET(self));
  if (root && GTK_IS_BUTTON(gtk_root_get_focus(root)))
    gtk_widget_grab_focus(GTK_WIDGET(self));
  em_timeline_go_to(self, item);
}

void em_timeline_mark_value(EmTimeline *self, EmTrackId track, double value) {
  const EmCatalog *catalog = em_timeline_picture(self)->digest->catalog;
  self->marked_track = track;
  self->marked_value = value;
  if (track)
    em_timeline_seek(self, em_lane_key_of_track(catalog, em_catalog_track(catalog, track)), track);
  em_canvas_invalidate(EM_CANVAS(self));
}

static void forget_mark(EmTimeline *self) {
  self->marked_track = 0;
}

void em_timeline_show_arrows(EmTimeline *self, const EmArrow *arrows, guint count) {
  g_array_append_vals(g_array_set_size(self->arrows, 0), arrows, count);
  em_canvas_invalidate(EM_CANVAS(self));
}

void em_timeline_pin_threads(EmTimeline *self, const EmUtid *threads, guint count) {
  for (guint i = 0; i < count; i++)
    for (EmLaneKind kind = EM_LANE_STATE; kind <= EM_LANE_CALL; kind++)
      em_lane_keys_set(&self->options.pins, (EmLaneKey){kind, {EM_PICK_THREAD, threads[i]}, 0}, TRUE);
  em_timeline_rebuild(self);
}

static void unparent(gpointer data) {
  g_autoptr(GtkWidget) popover = data;
  if (gtk_widget_get_parent(popover))
    gtk_widget_unparent(popover);
}

/* The keys come back to the lanes. */
static void on_popover_closed(GtkWidget *popover, GtkWidget *timeline) {
  if (gtk_widget_get_mapped(timeline))
    gtk_widget_grab_focus(timeline);
  g_idle_add_once(unparent, g_object_ref(popover));
}

/* Its parent is the box around the canvas, so that its keys do not reach the canvas. */
GtkPopover *em_timeline_pop_up(EmTimeline *self, EmBox box, GtkWidget *child) {
  GtkPopover *popover = g_object_new(GTK_TYPE_POPOVER, "child", child, NULL);
  gtk_widget_set_parent(GTK_WIDGET(popover), gtk_widget_get_parent(GTK_WIDGET(self)));
  gtk_popover_set_pointing_to(popover,
                              &(GdkRectangle){(int)box.x, (int)box.y, (int)box.width, (int)box.height});
  g_signal_connect_object(popover, "closed", G_CALLBACK(on_popover_closed), self, 0);
  /* One that outlived its window would keep the clicks from all others. */
  g_signal_connect_object(self, "unmap", G_CALLBACK(gtk_popover_popdown), popover, G_CONNECT_SWAPPED);
  gtk_popover_popup(popover);
  return popover;
}

static void on_filter_changed(GtkEditable *entry, EmTimeline *self) {
  g_free(self->options.filter);
  self->options.filter = g_strstrip(g_strdup(gtk_editable_get_text(entry)));
  g_clear_pointer(&self->options.wanted, g_array_unref);
  gtk_entry_set_icon_from_icon_name(GTK_ENTRY(entry), GTK_ENTRY_ICON_SECONDARY,
                                    *self->options.filter ? "edit-clear-symbolic" : NULL);
  em_timeline_rebuild(self);
}

static void clear_filter(GtkEditable *entry) {
  gtk_editable_set_text(entry, "");
}

GtkWidget *em_timeline_with_tools(EmTimeline *self) {
  GtkWidget *all = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0),
            *tools = g_object_new(GTK_TYPE_BOX, "spacing", 12, "margin-start", 6, "margin-end", 6,
                                  "margin-top", 3, "margin-bottom", 3, NULL),
            *filter = g_object_new(GTK_TYPE_ENTRY, "placeholder-text", _("Filter lanes"), "width-request",
                                   EM_TIMELINE_NAMES - 12, NULL);
  gtk_accessible_update_property(GTK_ACCESSIBLE(filter), GTK_ACCESSIBLE_PROPERTY_LABEL, _("Filter lanes"),
                                 -1);
  g_signal_connect_object(filter, "changed", G_CALLBACK(on_filter_changed), self, 0);
  g_signal_connect(filter, "icon-release", G_CALLBACK(clear_filter), NULL);
  gtk_box_append(GTK_BOX(tools), filter);
  gtk_box_append(GTK_BOX(tools), em_timeline_search_box_new(self));
  gtk_box_append(GTK_BOX(tools), em_timeline_flags_button_new(self));
  gtk_box_append(GTK_BOX(all), tools);
  gtk_box_append(GTK_BOX(all), gtk_separator_new(GTK_ORIENTATION_HORIZONTAL));
  gtk_box_append(GTK_BOX(all), em_canvas_with_scrollbar(EM_CANVAS(self)));
  gtk_widget_add_css_class(all, "view");
  gtk_widget_add_css_class(tools, "timeline-tools");
  return all;
}

static void finalize(GObject *object) {
  EmTimeline *self = EM_TIMELINE(object);
  em_timeline_clear(&self->picture);
  em_lane_options_clear(&self->options);
  g_clear_pointer(&self->built, em_built_lanes_free);
  g_clear_object(&self->sample_document);
  g_array_unref(self->arrows);
  g_clear_handle_id(&self->hover_source, g_source_remove);
  g_array_unref(self->flags);
  g_free(self->flags_path);
  g_free(self->query);
  g_clear_pointer(&self->search, em_search_free);
  G_OBJECT_CLASS(em_timeline_parent_class)->finalize(object);
}

static void em_timeline_class_init(EmTimelineClass *class) {
  EmCanvasClass *canvas = EM_CANVAS_CLASS(class);
  EmTimeCanvasClass *time_canvas = EM_TIME_CANVAS_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  canvas->paint = paint;
  canvas->paint_overlay = paint_overlay;
  canvas->resized = resized;
  canvas->export = export;
  time_canvas->get_axis = get_axis;
  time_canvas->clicked = em_timeline_on_click;
  time_canvas->boxed = em_timeline_on_box;
  time_canvas->pan_height = EM_TIMELINE_RULER;
  g_signal_new("item-changed", EM_TYPE_TIMELINE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new("search-changed", EM_TYPE_TIMELINE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_timeline_init(EmTimeline *self) {
  em_timeline_set_lanes(&self->picture, g_array_new(FALSE, FALSE, sizeof(EmLane)));
  self->arrows = g_array_new(FALSE, FALSE, sizeof(EmArrow));
  self->flags = em_flags_new();
  self->query = g_strdup("");
  em_canvas_set_label(EM_CANVAS(self), _("Timeline"));
  gtk_widget_set_size_request(GTK_WIDGET(self), 2 * EM_TIMELINE_NAMES, 100);
  em_timeline_attach_input(self);
}

GtkWidget *em_timeline_new(EmDocument *document) {
  EmTimeline *self = g_object_new(EM_TYPE_TIMELINE, NULL);
  em_time_canvas_set_document(EM_TIME_CANVAS(self), document);
  em_timeline_attach_builder(self);
  g_signal_connect_object(document, "selection-changed", G_CALLBACK(forget_mark), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}
