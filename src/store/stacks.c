#include "store/stacks.h"

#include "store/query.h"
#include "store/recording-private.h"

static EmScan scan_kind(EmRecording *recording, EmTrackKind kind) {
  EmTrackId id = em_catalog_count(recording->catalog, EM_TRACKS) - 1;
  while (id && em_catalog_track(recording->catalog, id)->kind != kind)
    id--;
  return em_scan(recording, id, EM_ALL_TIME);
}

/* Reads the frames, and notes each location's last one: the innermost. */
static GArray *load_frames(EmRecording *recording, GArray *innermost) {
  GArray *frames = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmFrameRow)), 1);
  g_auto(EmScan) scan = scan_kind(recording, EM_TRACK_FRAME);
  for (const EmFrameRow *row; (row = em_scan_next(&scan));) {
    if (row->id != frames->len || row->location < 1 || row->location >= innermost->len) {
      em_recording_note_damage(recording);
      break;
    }
    g_array_index(innermost, guint32, row->location) = frames->len;
    g_array_append_vals(frames, row, 1);
  }
  return frames;
}

static gboolean is_blank_frame(const EmFrameRow *frame) {
  return !frame->symbol && (frame->address == EM_UNKNOWN || (!frame->address && !frame->library));
}

static EmStacks *load(EmRecording *recording) {
  g_autoptr(GArray) innermost = g_array_new(FALSE, TRUE, sizeof(guint32));
  g_array_set_size(innermost, em_catalog_count_rows(recording->catalog, EM_TRACK_LOCATION) + 1);
  GArray *frames = load_frames(recording, innermost);
  GArray *nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(EmStackNode)), recording->limits.stacks);

  g_auto(EmScan) scan = scan_kind(recording, EM_TRACK_STACK);
  guint8 *is_blank = g_new0(guint8, recording->limits.stacks);
  gint64 last_id = 0;
  is_blank[0] = TRUE;
  for (const EmStackRow *row; (row = em_scan_next(&scan));) {
    if (row->id <= last_id || row->id >= recording->limits.stacks || row->parent < 0 ||
        row->parent >= row->id || row->location < 0 || row->location >= innermost->len) {
      em_recording_note_damage(recording);
      break;
    }
    const guint32 last = g_array_index(innermost, guint32, row->location);
    EmStackNode node = {row->parent, last};
    is_blank[row->id] = is_blank[row->parent] && is_blank_frame(&g_array_index(frames, EmFrameRow, last));
    while (node.frame > 1 && g_array_index(frames, EmFrameRow, node.frame - 1).location == row->location)
      node.frame--;
    for (; node.frame < last; node.frame++) {
      g_array_append_val(nodes, node);
      node.parent = nodes->len - 1;
    }
    g_array_index(nodes, EmStackNode, last_id = row->id) = node;
  }

  EmStacks *stacks = g_new(EmStacks, 1);
  stacks->node_count = nodes->len;
  stacks->nodes = (void *)g_array_free(nodes, FALSE);
  stacks->frame_count = frames->len;
  stacks->frames = (void *)g_array_free(frames, FALSE);
  stacks->is_blank = is_blank;
  return stacks;
}

const EmStacks *em_recording_stacks(EmRecording *recording) {
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->stacks_mutex);
  if (!recording->stacks)
    recording->stacks = load(recording);
  return recording->stacks;
}

GArray *em_recording_read_locations(EmRecording *recording) {
  GArray *locations = g_array_new(FALSE, TRUE, sizeof(EmLocationRow));
  g_array_set_size(locations, em_catalog_count_rows(recording->catalog, EM_TRACK_LOCATION) + 1);
  g_auto(EmScan) scan = scan_kind(recording, EM_TRACK_LOCATION);
  for (const EmLocationRow *row; (row = em_scan_next(&scan));) {
    if (row->id < 1 || row->id >= locations->len || row->module < 0 ||
        row->module >= em_catalog_count(recording->catalog, EM_MODULES)) {
      em_recording_note_damage(recording);
      break;
    }
    g_array_index(locations, EmLocationRow, row->id) = *row;
  }
  return locations;
}

void em_stacks_free(EmStacks *stacks) {
  g_free(stacks->nodes);
  g_free(stacks->frames);
  g_free(stacks->is_blank);
  g_free(stacks);
}
