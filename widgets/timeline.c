#include "widgets/timeline.h"

#include "base/error.h"
#include "widgets/updater.h"

#define FACTS_ON_HOVER 5

struct _EmTimeline {
  EmTimeCanvas parent_instance;
  EmTimelinePicture picture;
  EmItem item;
  GArray *picks; /* Those that the lanes were built for. */
};

G_DEFINE_FINAL_TYPE(EmTimeline, em_timeline, EM_TYPE_TIME_CANVAS)

static EmTimelinePicture *picture_of(EmTimeline *self) {
  EmDocument *document = em_time_canvas_document(EM_TIME_CANVAS(self));
  self->picture.digest = em_document_digest(document);
  self->picture.selection = em_document_selection(document);
  self->picture.view = em_document_view(document);
  self->picture.width = em_canvas_box(EM_CANVAS(self)).width;
  self->picture.height = em_canvas_box(EM_CANVAS(self)).height;
  self->picture.scroll = gtk_adjustment_get_value(em_canvas_adjustment(EM_CANVAS(self)));
  return &self->picture;
}

static EmAxis get_axis(EmTimeCanvas *canvas) {
  return em_timeline_axis(picture_of(EM_TIMELINE(canvas)));
}

static void paint(EmCanvas *canvas, EmPainter *painter) {
  em_timeline_paint(painter, picture_of(EM_TIMELINE(canvas)));
}

static void paint_overlay(EmCanvas *canvas, EmPainter *painter) {
  const EmTimelinePicture *picture = picture_of(EM_TIMELINE(canvas));
  const EmAxis axis = em_timeline_axis(picture);
  double x = 0, y = 0;
  em_paint_range(painter, &axis, em_time_canvas_range(EM_TIME_CANVAS(canvas)), 0, picture->height);
  em_timeline_paint_outline(painter, picture, &EM_TIMELINE(canvas)->item, painter->theme->text);
  if (!em_canvas_get_pointer(canvas, &x, &y) || em_time_canvas_is_dragging(EM_TIME_CANVAS(canvas)))
    return;
  const EmItem item = em_timeline_item_at(picture, x, y);
  if (!item.track)
    return;
  g_autoptr(GArray) facts = em_facts_of_item(picture->digest->recording, &item);
  em_paint_facts(painter, em_canvas_box(canvas), x, y, facts, FACTS_ON_HOVER);
}

static void resized(EmCanvas *canvas) {
  const EmTimelinePicture *picture = picture_of(EM_TIMELINE(canvas));
  const double page = MAX(picture->height - EM_TIMELINE_RULER, 1);
  gtk_adjustment_configure(em_canvas_adjustment(canvas), picture->scroll, 0,
                           MAX(em_timeline_lanes_height(picture), page), page / 10, page, page);
  em_canvas_invalidate(canvas);
}

static void clicked(EmTimeCanvas *canvas, double x, double y) {
  EmTimeline *self = EM_TIMELINE(canvas);
  EmTimelinePicture *picture = picture_of(self);
  const EmLanePlace *place = em_timeline_place_at(picture, y);
  if (place && g_array_index(picture->lanes, EmLane, place->lane).members) {
    picture->is_open[place->lane] ^= TRUE;
    em_timeline_place_lanes(picture);
    resized(EM_CANVAS(self));
    return;
  }
  self->item = em_timeline_item_at(picture, x, y);
  g_signal_emit_by_name(self, "item-changed");
}

const EmItem *em_timeline_item(EmTimeline *self) {
  return &self->item;
}

void em_timeline_reveal(EmTimeline *self, const EmItem *item) {
  EmTimelinePicture *picture = picture_of(self);
  self->item = *item;
  for (guint32 index = 0, head = 0; index < picture->lanes->len; index++) {
    const EmLane *lane = &g_array_index(picture->lanes, EmLane, index);
    head = lane->members ? index : head;
    picture->is_open[head] |= lane->is_member && lane->track == item->track;
  }
  em_timeline_place_lanes(picture);
  resized(EM_CANVAS(self));
  for (guint index = 0; index < picture->places->len; index++) {
    const EmLanePlace *place = &g_array_index(picture->places, EmLanePlace, index);
    if (g_array_index(picture->lanes, EmLane, place->lane).track == item->track)
      gtk_adjustment_clamp_page(em_canvas_adjustment(EM_CANVAS(self)), place->top,
                                place->top + place->height);
  }
  g_signal_emit_by_name(self, "item-changed");
}

static void boxed(EmTimeCanvas *canvas, EmRange range, double top, double bottom) {
  const EmTimelinePicture *picture = picture_of(EM_TIMELINE(canvas));
  const EmCatalog *catalog = picture->digest->catalog;
  EmSelection *selection = em_selection_copy(picture->selection);
  GArray *box = g_array_new(FALSE, FALSE, sizeof(EmBoxLane));
  for (int y = (int)top; y <= bottom; y++) {
    const EmLanePlace *place = em_timeline_place_at(picture, y);
    const EmLane *lane = place ? &g_array_index(picture->lanes, EmLane, place->lane) : NULL;
    for (guint32 i = 0; lane && i <= lane->members; i++)
      if (lane[i].track)
        g_array_append_vals(
            box, &(EmBoxLane){em_lane_key_of_track(catalog, em_catalog_track(catalog, lane[i].track)), TRUE},
            1);
  }
  selection->range = range;
  em_selection_set_box(selection, box);
  em_document_select(em_time_canvas_document(canvas), selection);
}

EmDocument *em_timeline_sample_document(EmTimeline *self) {
  return em_time_canvas_document(EM_TIME_CANVAS(self));
}

void em_timeline_mark_value(EmTimeline *self, EmTrackId track, double value) {}
void em_timeline_show_arrows(EmTimeline *self, const EmArrow *arrows, guint count) {}
void em_timeline_pin_threads(EmTimeline *self, const EmUtid *threads, guint count) {}
void em_timeline_search(EmTimeline *self, const char *name, EmRange range) {}

static EmExportJob *export(EmCanvas *canvas) {
  return em_export_job_for_timeline(picture_of(EM_TIMELINE(canvas)));
}

static gpointer compute(const EmRequest *request) {
  return em_lanes_build(request->digest, request->selection);
}

/* Unless other processes or CPUs are picked, the lanes stay folded and scrolled as they were. */
static void show(GtkWidget *widget, gpointer result) {
  EmTimeline *self = EM_TIMELINE(widget);
  EmTimelinePicture *picture = picture_of(self);
  g_autoptr(GArray) picks = self->picks;
  self->picks = g_array_copy(picture->selection->picks);
  if (picks && em_picks_equal(picks, self->picks)) {
    em_timeline_renew_lanes(picture, result);
  } else {
    em_timeline_set_lanes(picture, result);
    picture->scroll = 0;
  }
  const double scroll = picture->scroll;
  resized(EM_CANVAS(self));
  gtk_adjustment_set_value(em_canvas_adjustment(EM_CANVAS(self)), scroll);
}

static void finalize(GObject *object) {
  em_timeline_clear(&EM_TIMELINE(object)->picture);
  g_clear_pointer(&EM_TIMELINE(object)->picks, g_array_unref);
  G_OBJECT_CLASS(em_timeline_parent_class)->finalize(object);
}

static void em_timeline_class_init(EmTimelineClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  EM_CANVAS_CLASS(class)->paint = paint;
  EM_CANVAS_CLASS(class)->paint_overlay = paint_overlay;
  EM_CANVAS_CLASS(class)->resized = resized;
  EM_CANVAS_CLASS(class)->export = export;
  EM_TIME_CANVAS_CLASS(class)->get_axis = get_axis;
  EM_TIME_CANVAS_CLASS(class)->clicked = clicked;
  EM_TIME_CANVAS_CLASS(class)->boxed = boxed;
  EM_TIME_CANVAS_CLASS(class)->pan_height = EM_TIMELINE_RULER;
  g_signal_new("item-changed", EM_TYPE_TIMELINE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_timeline_init(EmTimeline *self) {
  em_timeline_set_lanes(&self->picture, g_array_new(FALSE, FALSE, sizeof(EmLane)));
  em_canvas_set_label(EM_CANVAS(self), _("Timeline"));
  gtk_widget_set_size_request(GTK_WIDGET(self), 2 * EM_TIMELINE_NAMES, 120);
}

GtkWidget *em_timeline_new(EmDocument *document) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)g_array_unref};
  GtkWidget *self = g_object_new(EM_TYPE_TIMELINE, NULL);
  em_time_canvas_set_document(EM_TIME_CANVAS(self), document);
  em_updater_attach(self, document, &updates, NULL, NULL);
  return self;
}
