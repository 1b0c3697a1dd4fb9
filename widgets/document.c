#include "widgets/document.h"

#define NARROWEST_VIEW 100

struct _EmDocument {
  GObject parent_instance;
  EmDigest *digest;
  char *title;
  GPtrArray *history; /* EmSelection */
  guint position;
  EmRange view;
  int work;
};

G_DEFINE_FINAL_TYPE(EmDocument, em_document, G_TYPE_OBJECT)

static void finalize(GObject *object) {
  EmDocument *self = EM_DOCUMENT(object);
  em_digest_unref(self->digest);
  g_free(self->title);
  g_ptr_array_unref(self->history);
  G_OBJECT_CLASS(em_document_parent_class)->finalize(object);
}

static void em_document_class_init(EmDocumentClass *class) {
  static const char *const signals[] = {"digest-changed", "selection-changed", "view-changed",
                                        "status-changed"};
  G_OBJECT_CLASS(class)->finalize = finalize;
  for (guint i = 0; i < G_N_ELEMENTS(signals); i++)
    g_signal_new(signals[i], EM_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void em_document_init(EmDocument *self) {
  self->history = g_ptr_array_new_with_free_func((GDestroyNotify)em_selection_free);
  g_ptr_array_add(self->history, em_selection_new());
}

EmDocument *em_document_new(EmDigest *digest, const char *title) {
  EmDocument *self = g_object_new(EM_TYPE_DOCUMENT, NULL);
  self->digest = em_digest_ref(digest);
  self->title = g_strdup(title);
  self->view = em_recording_span(digest->recording);
  return self;
}

EmDigest *em_document_digest(EmDocument *self) {
  return self->digest;
}

void em_document_set_digest(EmDocument *self, EmDigest *digest) {
  g_autoptr(EmDigest) old = self->digest;
  const EmRange before = em_recording_span(old->recording), span = em_recording_span(digest->recording);
  const gboolean shows_all = self->view.from <= before.from && self->view.to >= before.to;
  self->digest = em_digest_ref(digest);
  em_document_set_view(self, shows_all ? span : self->view);
  g_signal_emit_by_name(self, "digest-changed");
}

const char *em_document_title(EmDocument *self) {
  return self->title;
}

const EmSelection *em_document_selection(EmDocument *self) {
  return g_ptr_array_index(self->history, self->position);
}

void em_document_select(EmDocument *self, EmSelection *selection) {
  if (em_selection_equal(selection, em_document_selection(self))) {
    em_selection_free(selection);
    return;
  }
  g_ptr_array_set_size(self->history, (gint)++self->position);
  g_ptr_array_add(self->history, selection);
  g_signal_emit_by_name(self, "selection-changed");
}

static void view_selection(EmDocument *self) {
  em_document_set_view(self, em_selection_span(em_document_selection(self), self->digest->recording));
}

void em_document_select_range(EmDocument *self, EmRange range, gboolean zoom) {
  EmSelection *selection = em_selection_copy(em_document_selection(self));
  selection->range = range;
  em_selection_set_box(selection, NULL);
  em_document_select(self, selection);
  if (zoom)
    view_selection(self);
}

void em_document_pick(EmDocument *self, EmPick pick) {
  EmSelection *selection = em_selection_copy(em_document_selection(self));
  for (guint i = selection->picks->len; i-- > 0;)
    if ((g_array_index(selection->picks, EmPick, i).kind == EM_PICK_CPU) == (pick.kind == EM_PICK_CPU))
      g_array_remove_index(selection->picks, i);
  em_selection_add(selection, pick);
  em_selection_set_box(selection, NULL);
  em_document_select(self, selection);
}

gboolean em_document_can_go(EmDocument *self, int step) {
  return self->position + step < self->history->len;
}

void em_document_go(EmDocument *self, int step) {
  if (!em_document_can_go(self, step))
    return;
  const EmRange before = em_document_selection(self)->range;
  self->position += step;
  g_signal_emit_by_name(self, "selection-changed");
  if (memcmp(&before, &em_document_selection(self)->range, sizeof before) != 0)
    view_selection(self);
}

EmRange em_document_view(EmDocument *self) {
  return self->view;
}

void em_document_set_view(EmDocument *self, EmRange view) {
  const EmRange span = em_recording_span(self->digest->recording);
  const gint64 width = MIN(MAX(view.to - view.from, NARROWEST_VIEW), span.to - span.from),
               from = CLAMP(view.from, span.from, span.to - width);
  if (from == self->view.from && from + width == self->view.to)
    return;
  self->view = (EmRange){from, from + width};
  g_signal_emit_by_name(self, "view-changed");
}

void em_document_add_work(EmDocument *self, int change) {
  self->work += change;
  g_signal_emit_by_name(self, "status-changed");
}

gboolean em_document_is_busy(EmDocument *self) {
  return self->work > 0;
}
