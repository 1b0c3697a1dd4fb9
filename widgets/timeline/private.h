/* What the files of the timeline widget share. */
#pragma once

#include "draw/timeline/marks.h"
#include "widgets/timeline.h"
#include "widgets/updater.h"

struct _EmTimeline {
  EmTimeCanvas parent_instance;
  EmTimelinePicture picture;
  EmUpdater *updater;
  EmLaneOptions options;
  guint version;              /* Of the options. */
  struct EmBuiltLanes *built; /* What the lanes in the picture were built from. */
  gboolean is_seeking;        /* For this lane, which is not built yet: */
  EmLaneKey sought;
  EmTrackId sought_track;
  EmDocument *sample_document; /* NULL until it is asked for. */
  gboolean is_profile_busy, is_reading_ahead;

  EmItem item;
  EmRange measured;
  GArray *arrows; /* EmArrow */
  EmTrackId marked_track;
  double marked_value;
  EmUtid hovered; /* The thread under the pointer in a CPU lane, which lights up after a moment. */
  guint hover_source;

  GArray *flags; /* EmFlag */
  guint edited_flag;
  char *flags_path; /* NULL while they are not kept. */
  gboolean are_flags_read;
  gboolean are_flags_changed; /* From when an editor opens until they are saved. */

  char *query;
  EmSearch *search; /* NULL until the query is answered. */
  guint search_serial;
  int match; /* The one that is shown, or -1. */
};

/* Brings the picture up to date with the document and the widget. */
EmTimelinePicture *em_timeline_update_picture(EmTimeline *self);
/* Call after the places, and after the options, have changed. */
void em_timeline_relayout(EmTimeline *self);
void em_timeline_rebuild(EmTimeline *self);
void em_timeline_choose(EmTimeline *self, EmItem item);
/* em_timeline_reveal() that leaves the focus where it is. */
void em_timeline_go_to(EmTimeline *self, const EmItem *item);
/* Scrolls to the track's lane, or for track 0 to the first lane of the key's owner. */
void em_timeline_seek(EmTimeline *self, EmLaneKey key, EmTrackId track);
/* Pans until the time is in view. */
void em_timeline_show_time(EmTimeline *self, gint64 ts, gint64 dur);
/* A popover that points at a box of the canvas, and goes when it closes. */
GtkPopover *em_timeline_pop_up(EmTimeline *self, EmBox box, GtkWidget *child);

/* building.c */
void em_timeline_attach_builder(EmTimeline *self);
void em_built_lanes_free(struct EmBuiltLanes *built);

/* input.c */
void em_timeline_attach_input(EmTimeline *self);
void em_timeline_on_click(EmTimeCanvas *canvas, double x, double y);

/* boxing.c */
void em_timeline_on_box(EmTimeCanvas *canvas, EmRange range, double top, double bottom);
void em_timeline_toggle_tick(EmTimeline *self, const EmLane *lane);

/* flag-editor.c */
/* Call before an edit, since another window may have changed them. Unsaved changes stay. */
void em_timeline_read_flags(EmTimeline *self);
void em_timeline_add_flag(EmTimeline *self, gint64 ts);
void em_timeline_edit_flag(EmTimeline *self, guint index);
GtkWidget *em_timeline_flags_button_new(EmTimeline *self);

/* searching.c */
GtkWidget *em_timeline_search_box_new(EmTimeline *self);
